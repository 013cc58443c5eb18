"""Rules on google.api.field_behavior."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.element_events import Added, Kept
from proto_guard.rules.google_options import texts
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Field
from proto_guard.schema.options import both_values, option_anywhere

_BEHAVIOR = "google.api.field_behavior"
_FIELD = 'import "google/api/field_behavior.proto";\n'


def _gained_behaviors(pair: Kept[Field]) -> set[str]:
    before, after = both_values(pair.old, pair.new, _BEHAVIOR)
    return set(texts(after)) - set(texts(before))


def _undoing(field: Field) -> str:
    return f"remove `({_BEHAVIOR}) = REQUIRED` from {field.name}"


def is_required_in_requests(field: Field) -> bool:
    behaviors = texts(option_anywhere(field, _BEHAVIOR))
    return "REQUIRED" in behaviors and "OUTPUT_ONLY" not in behaviors


@rule(
    "behavior-required-added", Kept, Field, level="wire", annotated=True,
    why="With google.api.field_behavior = REQUIRED the server refuses requests that leave the field out, "
    "as old clients may.",
    fix="Leave the field optional, and give its absence a meaning.",
    before=_FIELD + "message Crate { string id = 1; }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = REQUIRED]; }",
)  # fmt: skip
def behavior_required_added(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if "REQUIRED" in _gained_behaviors(pair):
        yield Claim(f"{NAME} is now REQUIRED", _undoing(pair.new), [Harm("wire", "new")])


@rule(
    "behavior-required-field-added", Added, Field, level="wire", annotated=True,
    why="Old clients cannot set a new field, so a server that requires it refuses all their requests.",
    fix="Make the field optional, and give its absence a meaning.",
    before=_FIELD + "message Crate { }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = REQUIRED]; }",
)  # fmt: skip
def behavior_required_field_added(event: Added[Field], context: Context) -> Iterator[Claim]:
    new = event.new
    if new.is_extension or not event.parent or not is_required_in_requests(new):
        return
    # One more way to fill an existing oneof asks nothing of old clients.
    if not new.oneof or all(oneof.name != new.oneof.name for oneof in event.parent.old.oneofs):
        yield Claim(f"REQUIRED field {NAME} was added", _undoing(new), [Harm("wire", "new")])


@rule(
    "behavior-restricted", Kept, Field, level="wire", blocks=False, annotated=True,
    why="The server now ignores the field in requests (OUTPUT_ONLY), refuses to change it (IMMUTABLE) or no longer "
    "returns it (INPUT_ONLY). Often the annotation only writes down what was always so.",
    fix="Check that the server already behaved this way.",
    before=_FIELD + "message Crate { string id = 1; }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = IMMUTABLE]; }",
)  # fmt: skip
def behavior_restricted(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if gained := ", ".join(sorted(_gained_behaviors(pair) & {"OUTPUT_ONLY", "IMMUTABLE", "INPUT_ONLY"})):
        yield Claim(f"{NAME} is now {gained}", "check that no old client relies on more", [hazard("wire")], gained)


@rule(
    "behavior-removed", Kept, Field, level="wire", blocks=False, annotated=True,
    why="The server ignored the field in requests (OUTPUT_ONLY), or on creation (IDENTIFIER). Now it may act on a "
    "value that old clients only send back, or clear one that they leave out. "
    "A change from OUTPUT_ONLY to IDENTIFIER is safe.",
    fix="Keep the annotation, and add a new field for the input.",
    before=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = OUTPUT_ONLY]; }",
    after=_FIELD + "message Crate { string id = 1; }",
)  # fmt: skip
def behavior_removed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    before, after = map(texts, both_values(pair.old, pair.new, _BEHAVIOR))
    if "IDENTIFIER" in after:  # it says all that OUTPUT_ONLY said of a name
        return
    if lost := ", ".join(word for word in ("IDENTIFIER", "OUTPUT_ONLY") if word in before and word not in after):
        fix = f"keep {lost}, or check that old clients may send {pair.old.name} back or leave it out"
        yield Claim(f"{NAME} is no longer {lost}", fix, [hazard("wire")], lost)
