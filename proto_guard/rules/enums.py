"""Rules on enums and their values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Added, Deleted, Kept
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.advice import set_feature
from proto_guard.rules.carriers import carried, whose_required
from proto_guard.rules.demands import takes_only_defined_values
from proto_guard.rules.encoding import unused_number
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, directions, hazard, rule
from proto_guard.rules.refusals import unknown_name
from proto_guard.rules.retiring import deletion, renumbering
from proto_guard.rules.runtime_quirks import closing_languages, harm_in
from proto_guard.schema.model import Enum, EnumValue, Field

_NUMBER = (2,)  # in SourceCodeInfo


@remembered  # asked once for each of an enum's values
def _requiring(enums: Kept[Enum], side: Side, context: Context) -> list[Kept[Field]]:
    return [user for user in context.users(enums) if getattr(user, side).required]


def _unknown_to_closed(value: EnumValue, enums: Kept[Enum], side: Side, context: Context) -> Harm:
    """A closed enum treats a number that it lacks as an unknown field, which leaves a required field unset."""
    if required := _requiring(enums, side, context):
        note = f"{side} code refuses a message {whose_required(required[0])} {value.name}"
        return Harm("wire", side, carried(required, side, value.number), note=note, refuses=True)
    note = f"the enum is closed, so {side} code reads {value.name} as unset"
    return hazard("wire", note, side, carried(context.users(enums), side, value.number))


@remembered
def _closing_users(enums: Kept[Enum], side: Side, context: Context) -> dict[tuple[tuple[str, ...], bool], Kept[Field]]:
    """The first user for each set of languages that treats the open enum as closed, required or not."""
    found: dict[tuple[tuple[str, ...], bool], Kept[Field]] = {}
    for user in context.users(enums):
        reader: Field = getattr(user, side)
        if languages := closing_languages(reader):
            found.setdefault((languages, reader.required), user)
    return found


def unknown_number_harms(value: EnumValue, enums: Kept[Enum], side: Side, context: Context) -> list[Harm]:
    """Of a value whose number the enum lacks on that side. None where every runtime takes it for open."""
    if getattr(enums, side).closed:
        return [_unknown_to_closed(value, enums, side, context)]
    harms = []
    for (languages, required), user in _closing_users(enums, side, context).items():
        effect = f"reads {value.name} as unset"
        if required:
            effect = f"refuses a message {whose_required(user)} {value.name}"
        # Inside a swap, the finding is about the one user, and its harms are shared with other fields.
        where = f" in {_holder_name(user)}" if context.pairing.same_type(enums.old, enums.new) else ""
        harm = harm_in(languages, side, f"treats the enum as closed{where}, and {effect}", blocks=required)
        harms.append(harm._replace(refuses=required))
    return harms


def _holder_name(user: Kept[Field]) -> str:
    field = user.new
    return field.owner.parent.full_name if field.in_map and field.owner.parent else field.owner.full_name


def _enums(event: Any) -> Kept[Enum]:
    pair: Kept[Enum] = event.parent
    return pair


@rule(
    "enum-value-deleted", Deleted, EnumValue, level="wire", retires=True, loses_data=True, repair="reserve",
    why="A number that is not reserved can be given to another value, which then misreads old data (`wire`). "
    "The same holds for the name in JSON (`json`). With both reserved, code that uses the value breaks (`package`), "
    "and so do a required field of a closed enum, a defined_only constraint (`wire`) and strict JSON readers (`json`).",
    fix="Keep the value and mark it deprecated, or reserve its number and name: `proto-guard fix` does that.",
    before="enum Tone { TONE_NONE = 0; TONE_RED = 1; }",
    after="enum Tone { TONE_NONE = 0; }",
)  # fmt: skip
def enum_value_deleted(event: Deleted[EnumValue], context: Context) -> Iterator[Claim]:
    old, enums = event.old, _enums(event)
    holder = enums.new.by_number.get(old.number)
    earlier = holder and enums.old.by_name.get(holder.name)
    taker = holder if earlier and earlier.number != old.number else None
    claim = deletion(old, enums.new, taker)
    harms = list(claim.harms)
    users = context.users(enums)
    if taker:
        harms.append(Harm("wire", "new", carried(users, "new", old.number)))
    elif not holder:
        for unknown in unknown_number_harms(old, enums, "new", context):
            harms.append(unknown._replace(blocks=unknown.blocks or not enums.new.reserves(old.number)))
        if any(takes_only_defined_values(user.new) for user in users):
            harms.append(Harm("wire", "new", note="a defined_only constraint refuses old data with it", refuses=True))
    if enums.old.by_number[old.number] is old:
        lost = carried(users, "new", old.number, "json")
        # Only a value that is properly retired is meant to be dropped. While an alias keeps it alive, it is lost.
        retired = not holder and old.name in enums.new.reserved_names
        harms.append(Harm("json", "new", lost, not retired, "new code drops it from JSON" if retired else None))
        harms += unknown_name(old, enums.new, users, "new")
    yield claim._replace(harms=harms)


@rule(
    "enum-value-number-changed", Kept, EnumValue, level="wire", renumbers=True,
    why="Binary data holds an enum's number alone. After a change it is read as another value, or as none.",
    fix="Give the value its old number back. A new value takes a number that was never used.",
    before="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; TONE_RED = 1; TONE_BLUE = 2; }",
    after="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; TONE_RED = 2; TONE_BLUE = 1; }",
)  # fmt: skip
def enum_value_number_changed(pair: Kept[EnumValue], context: Context) -> Iterator[Claim]:
    if pair.old.number != pair.new.number:
        users = context.users(_enums(pair))
        harms = [Harm("wire", side, carried(users, side, writer.number)) for writer, _, side in directions(pair)]
        yield renumbering(pair, pair.old.parent.by_number, pair.new.parent.by_number, harms)._replace(part=_NUMBER)


@rule(
    "enum-value-renamed", Kept, EnumValue, level="json", renames_member=True,
    why="JSON holds an enum value's name, and of aliases the first. A reader that does not know it drops the value.",
    fix="Keep the name. To offer another, add it as an alias after the old one.",
    before="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; TONE_BLUE = 1; }",
    after="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; TONE_NAVY = 1; }",
)  # fmt: skip
def enum_value_renamed(pair: Kept[EnumValue], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if old.number != new.number:
        return
    first = new.parent.by_number[new.number]
    if old.name != new.name:
        users = context.users(_enums(pair))
        harms = [
            Harm("json", side, carried(users, side, old.number, "json"))
            for writer, _, side in directions(pair)
            if writer.parent.by_number[old.number] is writer  # no writer uses a later alias
        ]
        if old.parent.by_number[old.number] is not old and old.name not in new.parent.reserved_names:
            harms.append(Harm("json", "new"))
        change = f"{old.name} -> {new.name}"
        yield Claim(f"{NAME} was renamed to {new.name}", f"keep the name {old.name}", [*harms, CODE], change)
    elif old.parent.by_number[old.number] is old and first.name not in old.parent.by_name:
        harms = [Harm("json", "old", carried(context.users(_enums(pair)), "old", old.number, "json"))]
        message = f"{NAME} is now written to JSON as its new alias {first.name}"
        yield Claim(message, f"put {first.name} after {old.name}", harms, f"{old.name} -> {first.name}")


@rule(
    "closed-enum-value-added", Added, EnumValue, level="wire",
    why="Old code treats a number that its closed enum lacks as an unknown field. That is a warning, "
    "unless a required field holds the enum: then old code refuses the whole message, as strict JSON readers do too. "
    "Java and C++ also treat an open enum as closed, in a field of a proto2 file or one with legacy_closed_enum.",
    fix="Roll out readers before writers. For a required field, add a new optional field instead.",
    before='syntax = "proto2";\nmessage Crate { required Tone tone = 1; }\nenum Tone { TONE_RED = 1; }',
    after='syntax = "proto2";\nmessage Crate { required Tone tone = 1; }\nenum Tone { TONE_RED = 1; TONE_BLUE = 2; }',
)  # fmt: skip
def closed_enum_value_added(event: Added[EnumValue], context: Context) -> Iterator[Claim]:
    new, enums = event.new, _enums(event)
    if new.number not in enums.old.by_number and (harms := unknown_number_harms(new, enums, "old", context)):
        fix = f"update readers before anything writes {new.name}"
        if any(harm.blocks for harm in harms):
            fix = "put the value in a new field that is not required"
        harms += unknown_name(new, enums.old, context.users(enums), "old")
        yield Claim(f"{NAME} was added to {enums.new.name}", fix, harms)


_EDITION = 'edition = "2023";\nmessage Crate { Tone tone = 1; }\n'


@rule(
    "enum-openness-changed", Kept, Enum, level="wire", depends_on_data=True,
    why="An open enum may hold any number. A closed one (proto2's) treats a number that it lacks as an unknown field.",
    fix="Keep the enum open or closed as it was; an edition can with features.enum_type.",
    before=_EDITION + "enum Tone { option features.enum_type = CLOSED; TONE_NONE = 0; }",
    after=_EDITION + "enum Tone { TONE_NONE = 0; }",
)  # fmt: skip
def enum_openness_changed(pair: Kept[Enum], context: Context) -> Iterator[Claim]:
    if pair.old.closed != pair.new.closed:
        side: Side = "old" if pair.old.closed else "new"
        before, after = ("closed", "open") if pair.old.closed else ("open", "closed")
        harms = [Harm("wire", side, carried(context.users(pair), side, unused_number(pair.old, pair.new))), CODE]
        fix = set_feature(pair.old, pair.new, "enum_type", before.upper())
        yield Claim(f"{NAME} changed from {before} to {after}", fix, harms, f"{before} -> {after}")


@rule(
    "enum-default-changed", Kept, Enum, level="wire", depends_on_data=True, structural=False,
    why="An enum's first value is the default of every field that names no other, so the two sides disagree on an "
    "unset field. It is a warning when the fields that hold the enum are all known not to rely on it.",
    fix="Keep the first value first.",
    before='syntax = "proto2";\nmessage Crate { optional Tone tone = 1; }\nenum Tone { TONE_RED = 1; TONE_BLUE = 2; }',
    after='syntax = "proto2";\nmessage Crate { optional Tone tone = 1; }\nenum Tone { TONE_BLUE = 2; TONE_RED = 1; }',
)  # fmt: skip
def enum_default_changed(pair: Kept[Enum], context: Context) -> Iterator[Claim]:
    old, new = pair.old.values[0], pair.new.values[0]
    if old.number == new.number or old.name == new.name:
        return
    users = context.users(pair)
    relying = [user for user in users if not any(_has_own_value(field) for field in (user.old, user.new))]
    harms = [Harm("wire", side, carried(relying, side, None)) for _, _, side in directions(pair)]
    if users and not relying:
        harms = [hazard("wire", "no field here relies on it, but one elsewhere may")]
    message = f"the first value of {NAME}, its default, changed from {old.name} to {new.name}"
    yield Claim(message, f"keep {old.name} first", harms, f"{old.name} -> {new.name}")


def _has_own_value(field: Field) -> bool:
    return field.repeated or field.has_default or field.required
