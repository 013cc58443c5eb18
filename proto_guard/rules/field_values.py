"""Rules on what a kept field holds: its type, encoding, cardinality and default."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.element_events import Kept
from proto_guard.diff.opaque_types import may_hold_the_same, sameness
from proto_guard.languages.known import KNOWN
from proto_guard.levels import Side
from proto_guard.rules.advice import set_default, set_encoding, set_feature, set_presence
from proto_guard.rules.encoding import (
    NOT_UTF8,
    OPAQUE_HARMS,
    UNKNOWN_STRUCTURE,
    another,
    same_family,
    telling,
    value_harms,
)
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, Swap, directions, hazard, probe, routed, rule
from proto_guard.samples.values import Value
from proto_guard.schema.model import MAP_KEY, Field

_TYPE, _TYPE_NAME, _LABEL, _DEFAULT = (5,), (6,), (4,), (7,)  # in SourceCodeInfo


def _slots(pair: Kept[Field]) -> list[tuple[Kept[Field], tuple[tuple[Field, Field], ...]]]:
    """The field itself, or a map's key and value, each with the way down to it."""
    old, new = pair.old, pair.new
    if old.entry and new.entry:
        return [(Kept(*inner), ((old, new),)) for inner in zip(old.entry.fields, new.entry.fields, strict=True)]
    return [(pair, ())]


@rule(
    "field-type-changed", Kept, Field, level="wire", depends_on_data=True,
    why="A value written as one type is cut short, misread, dropped or refused when it is read as another. "
    "Two message or enum types are compared by structure, so the level is the one at which they really differ. "
    "That covers an edit to a type in an excluded file or a submodule. A type whose import was not found is "
    "unresolved: its structure is unknown, so a change to or from one breaks `wire`, or is a warning if both names "
    "can mean one type.",
    fix="Keep the field's type, and add a new field with the new one.",
    before="message Crate { int64 qty = 1; }",
    after="message Crate { int32 qty = 1; }",
)  # fmt: skip
def field_type_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    harms: list[Harm] = []
    unknown: list[Harm] = []
    swaps = []
    for slot, via in _slots(pair):
        old, new = slot.old.message or slot.old.enum, slot.new.message or slot.new.enum
        if any(kind and kind.is_opaque for kind in (old, new)):  # then not even its kind is known
            unknown = OPAQUE_HARMS[sameness(old, slot.old.file, new, slot.new.file)]
        elif slot.old.kind != slot.new.kind:
            harms += [routed(harm, via) for way in directions(slot) for harm in value_harms(*way)]
        elif old and new and not context.pairing.same_type(old, new):
            swaps.append(Swap(old, new, (*via, (slot.old, slot.new))))
        elif old and new and bool(slot.old.entry) != bool(slot.new.entry):
            swaps.append(Swap(old, new, ((slot.old, slot.new),)))
    if unknown:
        yield _opaque_type_changed(pair, [*harms, *unknown, CODE] if harms else unknown)
        return
    if not harms and not swaps:
        return
    if _presence_changed(pair) and (pair.old.kind == "message") != (pair.new.kind == "message"):
        harms.append(presence_hazard(pair))  # an empty message is read as no bytes at all
    before, after = pair.old.type_text, pair.new.type_text
    if before == after and harms:  # a message became an enum of the same name, or the other way round
        slot = next(slot for slot, _ in _slots(pair) if slot.old.kind != slot.new.kind)
        before, after = f"{slot.old.kind} {before}", f"{slot.new.kind} {after}"
    if before == after and swaps[-1].old.file.path == swaps[-1].new.file.path:
        change, what = None, f"with its type, {before} of {swaps[-1].new.file.path}"
    elif before == after:
        old_home, new_home = swaps[-1].old.file.path, swaps[-1].new.file.path
        change, what = f"{old_home} -> {new_home}", f"from the {before} of {old_home} to that of {new_home}"
    else:
        change, what = f"{before} -> {after}", f"from {before} to {after}"
        # Becoming or ceasing to be a map is field-cardinality-changed; only a difference in the entries counts here.
        if not swaps or bool(pair.old.entry) == bool(pair.new.entry):
            harms.append(CODE)
    name = pair.old.name
    fix = f"keep {name} as {before} and add a new field" if change else f"keep {before} compatible with what it was"
    part = _TYPE_NAME if pair.new.proto.type_name else _TYPE
    yield Claim(f"{NAME} changed {what}", fix, harms, change, swaps, part)


def _opaque_type_changed(pair: Kept[Field], harms: list[Harm]) -> Claim:
    before, after = pair.old.type_text, pair.new.type_text
    what = f"from {before} to {'another ' * (before == after)}{after}"
    fix = f"keep {pair.old.name} as {before} and add a new field"
    part = _TYPE_NAME if pair.new.proto.type_name else _TYPE
    return Claim(f"{NAME} changed {what}", fix, harms, f"{before} -> {after}", part=part)


@rule(
    "field-encoding-changed", Kept, Field, level="wire",
    why="A message field is either length-prefixed or delimited (a group). A reader that expects one skips the other.",
    fix="Keep the field's message_encoding.",
    before='edition = "2023";\nmessage Crate { Lid lid = 1; }\nmessage Lid { int32 width = 1; }',
    after='edition = "2023";\nmessage Crate { Lid lid = 1 [features.message_encoding = DELIMITED]; }\n'
    "message Lid { int32 width = 1; }",
)  # fmt: skip
def field_encoding_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if pair.old.kind == pair.new.kind and pair.old.delimited != pair.new.delimited:
        before, after = ("delimited" if field.delimited else "length-prefixed" for field in (pair.old, pair.new))
        harms = [Harm("wire", side, probe(writer, reader)) for writer, reader, side in directions(pair)]
        fix = set_encoding(pair.old, pair.new)
        yield Claim(f"{NAME} changed from {before} to {after}", fix, harms, f"{before} -> {after}")


def _in_keys(field: Field, via: object) -> str | None:
    return "in its keys" if via and field.number == MAP_KEY else None


@rule(
    "field-utf8-changed", Kept, Field, level="wire", depends_on_data=True,
    why="A string that is not verified (proto2's default) may hold any bytes. "
    "A reader that verifies UTF-8 refuses the whole message over them.",
    fix="Keep utf8_validation as it was, or waive this if the field only ever held valid UTF-8.",
    before='edition = "2023";\nmessage Crate { string tag = 1 [features.utf8_validation = NONE]; }',
    after='edition = "2023";\nmessage Crate { string tag = 1; }',
)  # fmt: skip
def field_utf8_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    harms = [
        routed(Harm("wire", side, probe(writer, reader, [NOT_UTF8]), note=_in_keys(writer, via)), via)
        for slot, via in _slots(pair)
        for writer, reader, side in directions(slot)
        if writer.kind == "string" and reader.verifies_utf8 and not writer.verifies_utf8
    ]
    if harms:
        now_checked = harms[0].reader == "new"
        before, after = ("NONE", "VERIFY") if now_checked else ("VERIFY", "NONE")
        message = f"{NAME} is {'now' if now_checked else 'no longer'} checked for valid UTF-8"
        fix = set_feature(pair.old, pair.new, "utf8_validation", before)
        yield Claim(message, fix, harms, f"{before} -> {after}")


def _cardinality(field: Field) -> str:
    if field.entry:
        return "map"
    return "repeated" if field.repeated else "singular"


def _two_values(field: Field) -> list[Value]:
    first = telling(field)
    if field.entry and isinstance(first, dict):
        key = field.entry.by_number[MAP_KEY]
        return [first, {**first, key: [another(key)]}]
    return [first, another(field)]


def _cardinality_harm(writer: Field, reader: Field, side: Side) -> Harm:
    # Only a list takes in all that the others write: a singular field keeps one value, and a map one per key.
    if writer.repeated and (reader.entry or not reader.repeated):
        return Harm("wire", side, probe(writer, reader, [telling(writer)] * 2 if reader.entry else _two_values(writer)))
    return Harm("json", side, probe(writer, reader, None, "json"))


@rule(
    "field-cardinality-changed", Kept, Field, level="wire", depends_on_data=True,
    why="A singular field keeps only the last of several values, or none if they are packed, and a map keeps one "
    "entry per key. In JSON a value, a list and a map cannot stand in for each other.",
    fix="Keep the field as it was, and add a new one.",
    before="message Crate { repeated string tag = 1; }",
    after="message Crate { string tag = 1; }",
)  # fmt: skip
def field_cardinality_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    before, after = _cardinality(pair.old), _cardinality(pair.new)
    if before != after:
        name = pair.old.name
        harms = [*(_cardinality_harm(*way) for way in directions(pair)), CODE]
        fix = f"keep {name} {'a map' if pair.old.entry else before} and add a new field"
        yield Claim(f"{NAME} changed from {before} to {after}", fix, harms, f"{before} -> {after}", part=_LABEL)


@rule(
    "field-presence-changed", Kept, Field, level="package",
    why="Generated code gains or loses its has-accessor, and in Go the field becomes or stops being a pointer. "
    "The bytes stay readable, but code without presence drops an explicit zero when it passes a message on.",
    fix="Keep the field's `optional` or field_presence as it was.",
    before="message Crate { optional int32 qty = 1; }",
    after="message Crate { int32 qty = 1; }",
)  # fmt: skip
def field_presence_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if old.holds_opaque or new.holds_opaque:
        yield from _opaque_presence_changed(old, new)
        return
    told_elsewhere = old.oneof or new.oneof or old.required or new.required
    if not _presence_changed(pair) or told_elsewhere or (old.kind == "message") != (new.kind == "message"):
        return
    before, after = ("explicit", "implicit") if old.has_presence else ("implicit", "explicit")
    code = CODE if old.has_presence else _presence_gained(new)
    harms = [code] if old.in_map or new.in_map else [code, presence_hazard(pair)]
    fix = set_presence(old, new, before.upper())
    yield Claim(f"{NAME} changed from {before} to {after} presence", fix, harms, f"{before} -> {after}")


_RETYPING = tuple(language.name for language in KNOWN if language.optional_has_own_type)


def _presence_gained(new: Field) -> Harm:
    """Most languages only gain an accessor. Go's open structs get a pointer, and others another type."""
    is_pointer = new.kind != "bytes" and new.owner.features["go.api_level"] != "API_OPAQUE"
    languages = ("go",) * is_pointer + _RETYPING * new.proto.proto3_optional
    return Harm("package", languages=languages) if languages else CODE._replace(counts="unless named")


def _opaque_presence_changed(old: Field, new: Field) -> Iterator[Claim]:
    if any(it.oneof or it.repeated or it.required for it in (old, new)) or not may_hold_the_same(old, new):
        return
    before, after = _presence_of_an_enum(old), _presence_of_an_enum(new)
    is_message = any(it.message and not it.message.is_opaque for it in (old, new))
    if before != after and not is_message:
        harm = hazard("package", "an import is missing, and this matters only if the type is an enum")
        fix = set_presence(old, new, before.upper())
        yield Claim(f"{NAME} changed from {before} to {after} presence", fix, [harm], f"{before} -> {after}")


def _presence_of_an_enum(field: Field) -> str:
    """What the field has if its type is one."""
    if field.proto.proto3_optional or field.is_extension:
        return "explicit"
    written = field.file.opaque_options.get((field.full_name, "features.field_presence"))
    return (written or field.features["field_presence"]).lower()


def _presence_changed(pair: Kept[Field]) -> bool:
    return not (pair.old.repeated or pair.new.repeated) and pair.old.has_presence != pair.new.has_presence


def presence_hazard(pair: Kept[Field]) -> Harm:
    side = "new" if pair.old.has_presence else "old"
    return hazard(
        "wire", f"{side} code cannot tell an explicit zero from no value, and drops it when it passes the message on"
    )


def default_text(field: Field) -> str:
    value = field.default
    if field.enum and isinstance(value, int):
        return field.proto.default_value or field.enum.values[0].name
    if isinstance(value, bytes):
        # With both kinds of quote in front, repr always picks the same one.
        escaped = repr(b"'\"" + value).removeprefix("b'\\'\"").removesuffix("'")
        return '"' + escaped.replace('"', '\\"') + '"'
    return str(value).lower()


@rule(
    "field-default-changed", Kept, Field, level="wire", depends_on_data=True,
    why="A default is never written. Each reader fills in its own, so the two sides disagree on an unset field.",
    fix="Keep the default, and set the value in code.",
    before='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; }',
    after='syntax = "proto2";\nmessage Crate { optional int32 qty = 1 [default = 9]; }',
)  # fmt: skip
def field_default_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if old.holds_opaque or new.holds_opaque:
        yield from _opaque_default_changed(old, new)
        return
    if not (old.has_default or new.has_default or old.enum or new.enum) or old.default is None or new.default is None:
        return
    before, after = default_text(old), default_text(new)
    # NaN differs from itself, and -0.0 equals 0.0, so those are told by their text.
    if before == after or (old.default == new.default and not isinstance(old.default, float)):
        return
    if not same_family(old, new):
        return  # field-type-changed: no value at all gets across
    implied = not (old.has_default or new.has_default)
    if implied and old.enum and new.enum and context.pairing.same_type(old.enum, new.enum):
        return  # enum-default-changed
    ways = directions(pair)
    harms = [Harm("wire", side, probe(writer, reader, ())) for writer, reader, side in ways if not writer.required]
    if not harms:
        harms = [hazard("package", "a required field is always written, so only new instances differ")]
    message = f"the default of {NAME} changed from {before} to {after}"
    fix = f"keep the default {before}" if implied else set_default(old, new, before if old.has_default else None)
    yield Claim(message, fix, harms, f"{before} -> {after}", part=_DEFAULT)


def _opaque_default_changed(old: Field, new: Field) -> Iterator[Claim]:
    """Only an enum has a default. The numbers behind its names are unknown."""
    written = (it.file.opaque_options.get((it.full_name, "default")) or it.proto.default_value for it in (old, new))
    before, after = (default or "none" for default in written)
    if before != after and may_hold_the_same(old, new):
        message = f"the default of {NAME} changed from {before} to {after}"
        fix = set_default(old, new, None if before == "none" else before)
        yield Claim(message, fix, [UNKNOWN_STRUCTURE], f"{before} -> {after}")
