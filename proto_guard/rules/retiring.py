"""What fields and enum values share: how a number or name is retired, and what follows when it is not."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.memo import remembered
from proto_guard.reservation import Reservation, Span
from proto_guard.rules.carriers import carried
from proto_guard.rules.record import (
    CODE,
    NAME,
    RULES,
    Claim,
    Context,
    Harm,
    both_readers,
    directions,
    hazard,
    probe,
    rule,
    rule_of_history,
)
from proto_guard.schema.model import Enum, EnumValue, Field, Message, Reserving

Member = Field | EnumValue
_KEPT_BY_PROTOBUF = (19_000, 19_999)


def members(holder: Reserving) -> Sequence[Member]:
    assert isinstance(holder, Message | Enum)
    return holder.fields if isinstance(holder, Message) else holder.values


def reserved_name(name: str, holder: Reserving) -> str:
    """Editions reserve identifiers; proto2 and proto3 reserve strings."""
    return name if holder.file.uses_editions else f'"{name}"'


def deletion(old: Member, home: Reserving, taker: Member | None) -> Claim:
    """`taker` has the number now. An alias that already had it is not passed."""
    assert isinstance(home, Message | Enum)
    what = f"{old.noun} {NAME} was deleted"
    number_open = not home.reserves(old.number) and old.number not in home.by_number
    name_open = old.name not in home.reserved_names
    spans = ((old.number, old.number),) if number_open else ()
    names = (old.name,) if name_open else ()
    reservation = Reservation(spans, names) if spans or names else None
    if taker:
        message = f"{what}, and its number {old.number} now belongs to {taker.name}"
        fix = f"keep number {old.number} for {old.name}, or reserve it"
        return Claim(message, fix, [*both_readers("wire"), CODE], reservation=reservation)
    harms, lacking = [CODE], []
    if number_open:
        harms.append(Harm("wire"))
        lacking.append(f"number {old.number}")
    if name_open:
        harms.append(Harm("json"))
        lacking.append("name")
    message = f"{what} without reserving its {' and '.join(lacking)}" if lacking else what
    return Claim(message, f"keep {old.name} and mark it deprecated", harms, reservation=reservation, removal=True)


def reserved_statements(reservation: Reservation, holder: Reserving) -> str:
    items = [span_text(span, holder) for span in reservation.spans]
    items += (reserved_name(name, holder) for name in reservation.names)
    return " ".join(f"reserved {item};" for item in items)


def renumbering(pair: Kept[Any], old: Mapping[int, Member], new: Mapping[int, Member], harms: list[Harm]) -> Claim:
    """`old` and `new` are each side's members by number."""
    name, before, after = pair.old.name, pair.old.number, pair.new.number
    evicted, successor = old.get(after), new.get(before)
    message = f"{NAME} was renumbered from {before} to {after}"
    if evicted and successor and evicted.name == successor.name:
        message = f"{NAME} swapped numbers with {successor.name}, from {before} to {after}"
    elif successor:
        message = f"{NAME} was shifted from number {before} to {after}, and {before} is now {successor.name}"
    elif evicted:
        message = f"{NAME} was shifted from number {before} to {after}, which was {evicted.name}"
    return Claim(message, f"give {name} number {before} again", harms, f"{before} -> {after}")


def subtract(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    left: list[Span] = []
    remaining = sorted(holes, reverse=True)
    for start, end in sorted(spans):
        while remaining:
            low, high = remaining[-1]
            if low > end:
                break
            if low > start:
                left.append((start, low - 1))
            start = max(start, high + 1)
            if high > end:
                break
            remaining.pop()
        if start <= end:
            left.append((start, end))
    return left


def span_text(span: Span, holder: Reserving) -> str:
    start, end = span
    return str(start) if start == end else f"{start} to {'max' if end == _highest(holder) else end}"


def _dropped_reservations(pair: Kept[Any]) -> tuple[list[Span], list[str]]:
    """What was reserved, and is now neither reserved nor used."""
    old, new = pair.old, pair.new
    if not old.proto.reserved_range and not old.proto.reserved_name:
        return [], []
    used = members(new)
    spans = subtract(old.reserved_ranges, [*new.reserved_ranges, *((member.number,) * 2 for member in used)])
    return spans, sorted(old.reserved_names - new.reserved_names - {member.name for member in used})


@rule(
    "reservation-dropped", Kept, Message, Enum, level="wire", retires=True, precaution=True, repair="restore",
    why="A retired number (`wire`) or name (`json`) is open for reuse again, while old data may still hold it.",
    fix="Restore the reservation: `proto-guard fix` does that.",
    before="message Crate { int32 qty = 1; reserved 2; }",
    after="message Crate { int32 qty = 1; }",
)  # fmt: skip
def reservation_dropped(pair: Kept[Reserving], context: Context) -> Iterator[Claim]:
    spans, names = _dropped_reservations(pair)
    if spans or names:
        dropped = ", ".join([*(span_text(span, pair.old) for span in spans), *names])
        harms = [Harm("wire" if spans else "json")]
        reservation = Reservation(tuple(spans), tuple(names))
        fix = f"add `{reserved_statements(reservation, pair.new)}` again (as `proto-guard fix` does)"
        yield Claim(f"{NAME} no longer reserves {dropped}", fix, harms, dropped, reservation=reservation)


@rule(
    "reservation-reused", Kept, Message, Enum, level="wire",
    why="Old data that holds the retired number (`wire`) or name (`json`) is read as the new member.",
    fix="Restore the reservation, and take a number and a name that were never used.",
    before="message Crate { int32 qty = 1; reserved 2; }",
    after="message Crate { int32 qty = 1; string tag = 2; }",
)  # fmt: skip
def reservation_reused(pair: Kept[Reserving], context: Context) -> Iterator[Claim]:
    old = pair.old
    if not old.proto.reserved_range and not old.proto.reserved_name:
        return
    for member in members(pair.new):
        if what := " and ".join(reused_reservations(member, old)):
            yield Claim(
                f"{NAME} reuses the reserved {what}",
                f"keep the {what} reserved, and choose one that was never used",
                both_readers("wire" if old.reserves(member.number) else "json"),
                f"{member.name} = {member.number}",
                subject=Kept(member, member, pair),
            )


def reused_reservations(member: Member, old: Reserving) -> list[str]:
    """What the member takes of that which `old` reserved, in words."""
    reused = [f"number {member.number}"] if old.reserves(member.number) else []
    if member.name in old.reserved_names:
        reused.append(f"name {member.name}")
    elif isinstance(member, Field) and isinstance(old, Message) and old.reserved_names:
        keys = _retired_keys(old)
        reused += [f"name {keys[key]} in JSON" for key in member.json_keys if key in keys][:1]
    return reused


@remembered  # asked once for each field
def _retired_keys(message: Message) -> dict[str, str]:
    """The reserved names, by each JSON key that their fields had and that no field has kept."""
    keys = {}
    for name in sorted(message.reserved_names):
        first, *rest = name.split("_")
        keys[name] = keys[first + "".join(word[:1].upper() + word[1:] for word in rest)] = name
    return {key: name for key, name in keys.items() if key not in message.by_json_key}


@rule(
    "number-reused", Kept, Field, EnumValue, level="wire", sole=True,
    why="A release, a branch that ships or an earlier commit of one gave the number to another field or enum value. "
    "Data from then is read as the new member. Bringing back the same name with the same type is no reuse.",
    fix="Reserve the retired number, and take one that was never used.",
    before="message Crate { string sender = 1; }\n// then, in a later release:\nmessage Crate { }",
    after="message Crate { string receiver = 1; }",
)  # fmt: skip
def number_reused(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if old.name != new.name and context.was_retired(new):
        if isinstance(old, Field):
            harms = _misread(old, new)
        else:
            users = context.users(pair.parent) if pair.parent else []
            harms = [Harm("wire", side, carried(users, side, old.number)) for _, _, side in directions(pair)]
        message = f"{new.name} reuses number {old.number}, which was retired with {NAME}"
        fix = f"reserve {old.number}, and give {new.name} a number that was never used"
        yield Claim(message, fix, harms, f"{old.name} -> {new.name}")


NUMBER_REUSED = RULES["number-reused"]


def reuse_of_shipped(old: Member | None, new: Member, owner: str, where: str, free: int) -> Claim:
    """`old` is the former `owner`, where its version compiles."""
    harms = _misread(old, new) if isinstance(old, Field) and isinstance(new, Field) else both_readers("wire")
    former = f"{old.type_text} {NAME}" if isinstance(old, Field) and owner == new.name else NAME
    message = f"{new.name} reuses number {new.number}, which was {former if old else owner} in {where}"
    fix = f"give {new.name} number {free}, which no version has used, and reserve {new.number}"
    return Claim(message, fix, harms, f"{owner} -> {new.name}")


def _misread(old: Field, new: Field) -> list[Harm]:
    return [Harm("wire", side, probe(writer, reader)) for writer, reader, side in directions(Kept(old, new))]


NUMBER_TAKEN = rule_of_history(
    "number-taken-on-trunk", level="wire", blocks=False,
    why="Since this branch was cut, the default branch has given the number to something else, or reserved it. Once "
    "the two are merged, each side's data is read as the other's member.",
    fix="Take the next number that is free on both.",
    before="message Crate { }\n// meanwhile, on the default branch:\nmessage Crate { int64 cents = 1; }",
    after="message Crate { string coupon = 1; }",
)  # fmt: skip


def taken_on_trunk(new: Member, owner: str | None, where: str, free: int) -> Claim:
    """With no `owner`, the trunk has reserved it."""
    message = (
        f"{NAME} takes number {new.number}, which {where} has since {f'given to {owner}' if owner else 'reserved'}"
    )
    fix = f"give {new.name} number {free}, the next that is free here and on {where}"
    return Claim(message, fix, [hazard("wire")], str(new.number))


def free_numbers(holder: Message | Enum, taken: Sequence[Span]) -> Iterator[int]:
    """Those above all that it uses, and all single numbers that are `taken` elsewhere."""
    spans = [*taken, *holder.reserved_ranges]
    if isinstance(holder, Message):
        spans += [_KEPT_BY_PROTOBUF, *holder.extension_ranges]
    highest = max([*holder.by_number, *(low for low, high in taken if low == high)])
    limit = _highest(holder)
    for low, high in (*subtract([(highest + 1, limit)], spans), *subtract([(1, highest)], [*spans, *_used(holder)])):
        yield from range(low, high + 1)
    yield from itertools.repeat(limit)


def is_free(number: int, holder: Message | Enum) -> bool:
    """Whether a new member could take it."""
    if isinstance(holder, Message) and (number < 1 or not subtract([(number, number)], holder.extension_ranges)):
        return False
    return abs(number) <= _highest(holder) and number not in holder.by_number and not holder.reserves(number)


def _used(holder: Message | Enum) -> list[Span]:
    return [(number, number) for number in holder.by_number]


def _highest(holder: Reserving) -> int:
    return 2**29 - 1 if isinstance(holder, Message) else 2**31 - 1
