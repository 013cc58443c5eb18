"""The rules on protovalidate and protoc-gen-validate constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from proto_guard.diff.element_events import Added, Kept
from proto_guard.memo import remembered
from proto_guard.rules.demands import Demand, as_rules, demands, runs_cel_on_zero
from proto_guard.rules.dialects import Path, common_path, in_common_form
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.constraint_options import CONSTRAINT_OPTIONS
from proto_guard.schema.model import Element, Field, Message, Oneof
from proto_guard.schema.options import both_values, may_hide, option_anywhere
from proto_guard.schema.runtime_versions import same_proto

_EXEMPTIONS = {"ignore", "ignore_empty", "skip", "skipped", "disabled", "ignored"}
_IGNORED_NOTHING = ("IGNORE_UNSPECIFIED", False, None)
_FORMER_NAMES = {
    "IGNORE_EMPTY": "IGNORE_IF_ZERO_VALUE",
    "IGNORE_IF_UNPOPULATED": "IGNORE_IF_ZERO_VALUE",
    "IGNORE_DEFAULT": "IGNORE_IF_DEFAULT_VALUE",
}
_LOWER, _UPPER = ("gt", "gte"), ("lt", "lte")
_DEFINITIONS = """
// file: validate/validate.proto
syntax = "proto2";
package validate;
import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { optional FieldRules rules = 1071; }
message FieldRules { optional StringRules string = 14; optional MessageRules message = 17; }
message StringRules { optional uint64 max_len = 3; }
message MessageRules { optional bool required = 2; }"""
_IMPORT = 'import "validate/validate.proto";\n'


class _Seconds(float):
    """A duration or a timestamp: compared as a number, and shown by its fields."""

    fields: dict[str, Any]

    def __new__(cls, fields: dict[str, Any]) -> _Seconds:
        seconds = super().__new__(cls, fields.get("seconds", 0) + fields.get("nanos", 0) / 1e9)
        seconds.fields = fields
        return seconds


def _flatten(value: Any, path: Path) -> dict[Path, Any]:
    if value is None or path[-1] == "example":
        return {}
    if path[-1] == "ignore" and isinstance(value, str):
        return {path: _FORMER_NAMES.get(value, value)}
    if not isinstance(value, dict):
        return {path: value}
    if path[-2:-1] in (("duration",), ("timestamp",)) and _are_numbers(*value.values()):
        return {path: _Seconds(value)}
    return {leaf: limit for key, inner in value.items() for leaf, limit in _flatten(inner, (*path, key)).items()}


def _are_numbers(*values: Any) -> bool:
    """No compiler has checked a constraint that was read from the text, so a limit may be anything."""
    return all(isinstance(value, int | float) for value in values)


def _bound(rules: dict[Path, Any], scope: Path, names: tuple[str, str]) -> tuple[Any, bool] | None:
    """A limit that sorts higher as it gets tighter."""
    sign = 1 if names is _LOWER else -1
    for name in names:
        limit = rules.get((*scope, name))
        if limit is not None and _are_numbers(limit):
            strict = name in ("gt", "lt")
            # Among integers, more than 0 is at least 1.
            return (sign * limit + strict, False) if isinstance(limit, int) else (sign * limit, strict)
    return None


def _is_tighter(path: Path, before: dict[Path, Any], after: dict[Path, Any]) -> bool:
    name, old, new = path[-1], before.get(path), after.get(path)
    if name in _EXEMPTIONS:
        return old not in _IGNORED_NOTHING and new not in (old, "IGNORE_ALWAYS")
    if name == "strict":  # the one switch that is on when unset
        return old is False and new is not False
    if new is None or new == old:
        return False
    for names in (_LOWER, _UPPER):
        if name in names:
            was, now = _bound(before, path[:-1], names), _bound(after, path[:-1], names)
            return was is None or now is None or now > was
    if name.startswith("min_") and _are_numbers(new, old or 0):
        return bool(new > (old or 0))
    if old is None:
        return new is not False or name == "const"
    if (name.startswith("max_") or name == "within") and _are_numbers(new, old):
        return bool(new < old)
    if isinstance(new, list) and isinstance(old, list):
        if name == "in":
            return any(item not in new for item in old)
        return any(_essence(item) not in map(_essence, old) for item in new)
    return new is not False or name == "const"


def _essence(item: Any) -> Any:
    """A CEL rule's id and message do not change what it accepts."""
    return item.get("expression", item) if isinstance(item, dict) else item


def _disabled(rules: dict[Path, Any]) -> bool:
    return any(path[1:] == ("ignore",) and value == "IGNORE_ALWAYS" for path, value in rules.items())


def _written(value: Any, path: Path) -> str:
    from proto_guard.rules.constraint_text import written  # few runs have such a finding

    return written(value.fields if isinstance(value, _Seconds) else value, path)


def _steps(
    paths: list[Path], before: dict[Path, Any], after: dict[Path, Any], spell: Callable[[Any, Path], str]
) -> str:
    steps = []
    for path in paths:
        old, new = (spell(rules[path], path) if path in rules else "(none)" for rules in (before, after))
        steps.append(f"{'.'.join(path[1:] or path)}: {old} -> {new}")
    return ", ".join(steps)


def _flat(value: Any, option: str) -> dict[Path, Any]:
    return _flatten(value, (option.rpartition(".")[2],))


def _tighter(before: dict[Path, Any], after: dict[Path, Any]) -> list[Path]:
    """By name, because only the definitions know another order."""
    return [path for path in sorted({**before, **after}) if _is_tighter(path, before, after)]


def _of_other_validator(element: Element, option: str) -> list[str]:
    return [other for other in _options(element) if other.startswith("buf.") != option.startswith("buf.")]


def _enforced_by_other(pair: Kept[Any], option: str) -> dict[Path, Any]:
    """What the other validator asked of the old element, in the form that the two have in common."""
    old = pair.old
    if isinstance(old.parent, Message) and not isinstance(old, Message):
        values = (option_anywhere(old.parent, name) for name in _of_other_validator(old.parent, option))
        if any(value is True or as_rules(value).get("disabled") for value in values):
            return {}
    flats = (_flat(option_anywhere(old, name, pair.new), name) for name in _of_other_validator(old, option))
    rules = in_common_form({path: value for flat in flats for path, value in flat.items()})
    return {("", "ignore"): "IGNORE_ALWAYS"} if _disabled(rules) else rules


def _is_taken_over(new: Element, option: str) -> bool:
    """Whether only the other validator has rules for it now. Those are then held to the old ones."""
    parts = [new, *new.oneofs, *new.fields] if isinstance(new, Message) else [new]
    stated = {name.startswith("buf.") for it in parts for name in _options(it) if option_anywhere(it, name) is not None}
    if isinstance(new, Field) and not new.message:  # nothing is left for an exemption to spare
        return True
    return stated == {not option.startswith("buf.")}


def _was_demanded(old: Element) -> bool:
    """As by a `min_len`, which `required` restates."""
    return isinstance(old, Field) and any(demand.fields == {old} for demand in demands(old.owner))


def _is_now_required(pair: Kept[Any]) -> bool:
    """Then another rule says so."""
    holders = pair if isinstance(pair.new, Message) else pair.parent
    return bool(holders and isinstance(holders.new, Message) and pair.new in _unmet(holders))


@rule(
    "constraint-tightened", Kept, *CONSTRAINT_OPTIONS, level="wire", blocks=False, annotated=True,
    why="A protovalidate or protoc-gen-validate constraint now refuses values that old writers may send. "
    "Where its definitions cannot be imported, it is read from the text. "
    "One that is restated for the other of the two validators is no change.",
    fix="Check that no stored data and no old client has such values.",
    before=_IMPORT + "message Crate { string tag = 1 [(validate.rules).string.max_len = 64]; }" + _DEFINITIONS,
    after=_IMPORT + "message Crate { string tag = 1 [(validate.rules).string.max_len = 16]; }" + _DEFINITIONS,
)  # fmt: skip
def constraint_tightened(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    for option in _options(pair.old):
        before, after = (_flat(value, option) for value in both_values(pair.old, pair.new, option))
        tighter = _tighter(before, after)
        if not tighter or (not after and _is_taken_over(pair.new, option)):
            continue
        if other := _enforced_by_other(pair, option):
            restated = in_common_form(after)
            if before:
                tighter = [
                    it for it in tighter if it[-1] in _EXEMPTIONS or _is_tighter(common_path(it), other, restated)
                ]
            else:
                before, after = other, restated
                tighter = [it for it in _tighter(before, after) if it[-1] != "required" or not _was_demanded(pair.old)]
        if tighter and not _disabled(after) and not _is_now_required(pair):
            message = f"the constraints on {NAME} were tightened ({_steps(tighter, before, after, _written)})"
            # Committed waivers name the change in this spelling.
            change = _steps(tighter, before, after, lambda value, path: str(value))
            yield Claim(message, "check that old writers meet them", [hazard("wire", None, "new")], change)


@remembered
def _unmet(pair: Kept[Message]) -> dict[Element, Demand]:
    """The demands that a message which was valid before may fail, by the element that states each."""
    old, new = pair.old, pair.new
    if not new.file.unread_options and old.features == new.features and same_proto(old.proto, new.proto):
        return {}
    if not demands(new) or any(may_hide(it, name) for it in (old, *old.oneofs, *old.fields) for name in _options(it)):
        return {}
    became = {kept.old: kept.new for kept in pair.members}
    always_set = [{became.get(field) for field in demand.fields} for demand in demands(old)]
    always_set += ({became.get(field)} for field in old.fields if field.required)
    return {it.element: it for it in demands(new) if not any(fields <= it.fields for fields in always_set)}


def _options(element: Element) -> tuple[str, ...]:
    return CONSTRAINT_OPTIONS[type(element)]


def _claims(pair: Kept[Message], *, of_new_fields: bool) -> Iterator[Claim]:
    formerly: dict[Element, Element] = {kept.new: kept.old for kept in pair.members}
    for element, demand in _unmet(pair).items():
        if demand.fields.isdisjoint(formerly) != of_new_fields:
            continue
        old: Element | None = formerly.get(element)
        if isinstance(element, Oneof):
            old = next((it for it in pair.old.oneofs if it.name == element.name), None)
        subject = pair if element is pair.new else Kept(old, element, pair) if old else Added(element, pair)
        names = ", ".join(sorted(field.name for field in demand.fields))
        harms = [Harm("wire", "new", refuses=True)]
        if not isinstance(element, Field):
            message = f"{element.noun} {NAME} now requires one of {names}"
            yield Claim(message, "remove that `required` constraint", harms, names, subject=subject)
        elif of_new_fields:
            message = f"new field {NAME} has a constraint that an unset field does not meet"
            yield Claim(message, _letting_be_unset(element), harms, subject=subject)
        else:
            message = f"{NAME} now has a constraint that an unset field does not meet"
            yield Claim(message, _letting_be_unset(element), harms, subject=subject)


def _letting_be_unset(field: Field) -> str:
    if field.has_presence:
        return f"let {field.name} be unset: remove its `required` constraint"
    is_protovalidate = option_anywhere(field, "buf.validate.field") is not None
    exemption = "(buf.validate.field).ignore = IGNORE_IF_ZERO_VALUE" if is_protovalidate else "ignore_empty: true"
    return f"let {field.name} be unset: allow its zero value, or use `{exemption}`, with no `required`"


@rule(
    "constrained-field-added", Kept, Message, level="wire", annotated=True,
    why="A new field or oneof has a protovalidate or protoc-gen-validate constraint that is not met while it is unset. "
    "Old writers never set it, so all their messages are refused. That is `required` or, on a field without presence, "
    "any constraint that refuses zero or empty, such as min_len, gt: 0 or email. "
    "CEL is not evaluated, and is a warning.",
    fix="Let the constraint pass when the field is unset.",
    before=_IMPORT + "message Crate { }" + _DEFINITIONS,
    after=_IMPORT + "message Crate { Crate inner = 1 [(validate.rules).message.required = true]; }" + _DEFINITIONS,
)  # fmt: skip
def constrained_field_added(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    yield from _claims(pair, of_new_fields=True)
    if len(pair.members) < len(pair.new.fields):
        told = {*(kept.new for kept in pair.members), *_unmet(pair)}
        for field in pair.new.fields:
            if field not in told and runs_cel_on_zero(field):
                message = f"new field {NAME} has a CEL constraint, which also runs while the field is unset"
                fix = f"check that it accepts the zero value of {field.name}"
                yield Claim(message, fix, [hazard("wire", None, "new")], subject=Added(field, pair))


@rule(
    "constraint-required-added", Kept, Message, level="wire", annotated=True,
    why="protovalidate or protoc-gen-validate now refuses a message that leaves a field or a oneof unset, as old "
    "writers may. The constraints that do so are those of constrained-field-added.",
    fix="Let the constraint pass when the field is unset, or waive this if every writer has always set it.",
    before=_IMPORT + "message Crate { Crate inner = 1; }" + _DEFINITIONS,
    after=_IMPORT + "message Crate { Crate inner = 1 [(validate.rules).message.required = true]; }" + _DEFINITIONS,
)  # fmt: skip
def constraint_required_added(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    return _claims(pair, of_new_fields=False)
