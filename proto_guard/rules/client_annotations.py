"""Rules on the annotations from which client libraries are generated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from proto_guard.diff.element_events import Kept
from proto_guard.memo import remembered
from proto_guard.rules.google_options import DEFAULT_HOST, hosts, records, text, texts
from proto_guard.rules.record import CODE, NAME, Claim, Context, hazard, rule
from proto_guard.schema.model import Element, Field, File, Message, Method, Service
from proto_guard.schema.options import both_values, option_anywhere

_SIGNATURE = "google.api.method_signature"
_RESOURCE, _DEFINITION = "google.api.resource", "google.api.resource_definition"
_CLIENT = 'import "google/api/client.proto";\nmessage Crate { string id = 1; }\n'
_SIGNED = """import "google/api/client.proto";
message Crate { string id = 1; string label = 2; }
service Dock { rpc Get(Crate) returns (Crate) {FIRST
  option (google.api.method_signature) = "id"; } }"""


def _words(listing: str) -> list[str]:
    return [word.strip() for word in listing.split(",") if word.strip()]


def _signatures(value: Any) -> list[str]:
    return [f'"{",".join(_words(signature))}"' for signature in texts(value)]


def _resources(value: Any) -> Iterator[str]:
    for resource in records(value):
        kind = text(resource.get("type"))
        yield from [f"{kind} pattern {pattern}" for pattern in texts(resource.get("pattern"))] or [kind]


def _settings(value: Any) -> list[tuple[str, str]]:
    return [(key, text(setting)) for record in records(value) for key, setting in record.items() if text(setting)]


def _operation(value: Any, element: Element) -> Iterable[str]:
    for key, name in _settings(value):
        yield f"{key} {name.lstrip('.').removeprefix(f'{element.file.package}.')}"


# For each kind of element: its options, each with the way to list the promises that a value makes.
_PROMISES: dict[type, dict[str, Callable[[Any, Element], Iterable[str]]]] = {
    Method: {_SIGNATURE: lambda value, _: _signatures(value), "google.longrunning.operation_info": _operation},
    Service: {
        DEFAULT_HOST: lambda value, _: hosts(value),
        "google.api.oauth_scopes": lambda value, _: _words(text(value)),
    },
    Message: {_RESOURCE: lambda value, _: _resources(value)},
    Field: {"google.api.resource_reference": lambda value, _: map(" ".join, _settings(value))},
    File: {_DEFINITION: lambda value, _: _resources(value)},
}


@remembered
def _defined_in(file: File) -> list[dict[str, Any]]:
    """A resource may move between a message and the file's own definitions."""
    resources = [it for message in file.all_messages for it in records(option_anywhere(message, _RESOURCE))]
    for visible in file.visible:
        resources += records(option_anywhere(visible, _DEFINITION))
    return resources


def _still_defined(file: File) -> set[str]:
    resources = _defined_in(file)
    return {*_resources(resources), *(text(resource.get("type")) for resource in resources)}


@rule(
    "client-annotation-changed", Kept, *_PROMISES, level="package",
    why="Client libraries are generated from google.api.method_signature, default_host, oauth_scopes, resource, "
    "resource_definition and resource_reference, and from google.longrunning.operation_info. "
    "What is removed or changed there takes an overload, a helper, a type or an endpoint from them.",
    fix="Keep the old value, and add the new one after it where the option takes several.",
    before=_CLIENT + 'service Dock { rpc Get(Crate) returns (Crate) { option (google.api.method_signature) = "id"; } }',
    after=_CLIENT + "service Dock { rpc Get(Crate) returns (Crate); }",
)  # fmt: skip
def client_annotation_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    for option, promises in _PROMISES[type(pair.old)].items():
        before, after = both_values(pair.old, pair.new, option)
        if not before or before == after:
            continue
        kept = list(promises(after, pair.new)) if after else []
        lost = [promise for promise in promises(before, pair.old) if promise not in kept]
        if lost and option in (_RESOURCE, _DEFINITION):
            defined = _still_defined(pair.new.file)
            lost = [promise for promise in lost if promise not in defined]
        if lost:
            name, shown = option.rpartition(".")[2], ", ".join(lost)
            gained = ", ".join(promise for promise in kept if promise not in promises(before, pair.old))
            what = f"changed from {shown} to {gained}" if gained else f"lost {shown}"
            change = f"{name}: {shown} -> {gained or '(none)'}"
            yield Claim(f"{name} of {NAME} {what}", f"keep {shown} in ({option})", [CODE], change)


class _Overtaking(NamedTuple):
    entry: str
    overtaken: str  # it was there already, and the entry did not stand before it
    takes_lead: bool  # the overtaken one was the first


def _overtakings(before: list[str], after: list[str]) -> Iterator[_Overtaking]:
    if not set(before) <= set(after):  # a replaced entry is client-annotation-changed
        return
    for place, overtaken in enumerate(before):
        for entry in after[: after.index(overtaken)]:
            if entry not in before[:place]:
                yield _Overtaking(entry, overtaken, place == 0)


def _parameter_types(signature: str, request: Message) -> list[str]:
    """The name stands for the type of a field that cannot be found."""
    types = []
    for path in _words(signature.strip('"')):
        holder: Message | None = request
        field = None
        for name in path.split("."):
            field = next((it for it in holder.fields if it.name == name), None) if holder else None
            holder = field.message if field else None
        types.append("repeated " * field.repeated + field.type_text if field else path)
    return types


def _reordered(what: str, overtakings: list[_Overtaking], breaks: Callable[[_Overtaking], bool]) -> Iterator[Claim]:
    """One claim for a list, about its gravest change."""
    if overtakings:
        gravest = max(overtakings, key=breaks)
        entry, overtaken = gravest.entry, gravest.overtaken
        harm = CODE if breaks(gravest) else hazard("package", "only appending is sure to keep generated clients")
        message = f"{what} {entry} of {NAME} was put before {overtaken}"
        yield Claim(message, f"put {entry} after {overtaken}", [harm], f"{what}: {entry} before {overtaken}")


def _reordered_signatures(pair: Kept[Method]) -> Iterator[Claim]:
    def breaks(it: _Overtaking) -> bool:
        request = pair.new.request
        return it.takes_lead or _parameter_types(it.entry, request) == _parameter_types(it.overtaken, request)

    before, after = map(_signatures, both_values(pair.old, pair.new, _SIGNATURE))
    return _reordered("method_signature", list(_overtakings(before, after)), breaks)


def _reordered_patterns(pair: Kept[Any], option: str) -> Iterator[Claim]:
    before, after = map(records, both_values(pair.old, pair.new, option))
    for old in before:
        if old in after:
            continue
        namesakes = (it for it in (*after, *_defined_in(pair.new.file)) if it.get("type") == old.get("type"))
        if new := next(namesakes, None):
            overtakings = list(_overtakings(texts(old.get("pattern")), texts(new.get("pattern"))))
            yield from _reordered("pattern", overtakings, lambda it: it.takes_lead)


@rule(
    "client-annotation-reordered", Kept, Method, Message, File, level="package",
    why="Client libraries build their plain helpers from the first method_signature and a resource's first pattern, "
    "and of two signatures with the same parameter types they keep the earlier. Taking either place is a break. "
    "Any other entry that is put before an existing one is a warning.",
    fix="Add the new entry after the existing ones.",
    before=_SIGNED.replace("FIRST", ""),
    after=_SIGNED.replace("FIRST", '\n  option (google.api.method_signature) = "label";'),
)  # fmt: skip
def client_annotation_reordered(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    if isinstance(pair.old, Method):
        return _reordered_signatures(pair)
    return _reordered_patterns(pair, _RESOURCE if isinstance(pair.old, Message) else _DEFINITION)
