"""Rules on which fields exclude each other."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.element_events import Kept
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.field_values import presence_hazard
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, Probe, directions, rule
from proto_guard.schema.model import Element, Field, Message, Oneof

_Mates = dict[Oneof | None, dict[Element, Kept[Field]]]


@remembered  # asked once for each field that moved
def _mates(message: Kept[Message]) -> dict[Side, _Mates]:
    """For each oneof of a side, one of its kept fields from each oneof of the other. A field in none stands alone."""
    mates: dict[Side, _Mates] = {"new": {}, "old": {}}
    for kept in message.members:
        for writer, reader, side in directions(kept):
            mates[side].setdefault(reader.oneof, {}).setdefault(writer.oneof or writer, kept)
    return mates


def _collisions(pair: Kept[Field], mates: dict[Side, _Mates]) -> Iterator[Harm]:
    """The writer may set two fields of which the reader keeps one."""
    for writer, reader, side in directions(pair):
        rivals = mates[side].get(reader.oneof, {}) if reader.oneof else {}
        if rival := next((kept for group, kept in rivals.items() if group is not (writer.oneof or writer)), None):
            other_writer, other_reader = (rival.old, rival.new) if side == "new" else (rival.new, rival.old)
            writes = ((writer, None), (other_writer, None))
            yield Harm("wire", side, Probe(writes, reader.owner, (reader, other_reader)))


@remembered
def _names(message: Message) -> set[str]:
    return {field.oneof.name for field in message.fields if field.oneof}


def _only_renamed(old: Oneof, new: Oneof, mates: dict[Side, _Mates]) -> bool:
    same_fields = len(mates["old"][old]) == len(mates["new"][new]) == 1
    return same_fields and old.name not in _names(new.parent) and new.name not in _names(old.parent)


@rule(
    "field-oneof-changed", Kept, Field, level="wire", depends_on_data=True,
    why="One side may set two fields together, of which the other side keeps only the last (`wire`). "
    "A field that enters or leaves a oneof without meeting another kept field changes only generated code (`package`).",
    fix="Leave existing fields where they are, and put new fields in the oneof.",
    before="message Crate { string road = 1; string rail = 2; }",
    after="message Crate { oneof way { string road = 1; string rail = 2; } }",
)  # fmt: skip
def field_oneof_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old.oneof, pair.new.oneof
    before, after = old.name if old else "(none)", new.name if new else "(none)"
    if before == after:
        return
    mates = _mates(pair.parent or Kept(pair.old.owner, pair.new.owner))
    if old and new and _only_renamed(old, new, mates):
        return
    harms = [*_collisions(pair, mates), CODE]
    if pair.old.has_presence != pair.new.has_presence:
        harms.append(presence_hazard(pair))
    name = pair.old.name
    what = f"into oneof {after}"
    if old:
        what = f"from oneof {before} to {after}" if new else f"out of oneof {before}"
    fix = f"keep {name} in oneof {before}" if old else f"keep {name} outside the oneof"
    yield Claim(f"{NAME} moved {what}", fix, harms, f"{before} -> {after}")


@rule(
    "oneof-renamed", Kept, Oneof, level="package", renames_member=True,
    why="Generated code names its case accessor after the oneof. Data does not hold the name.",
    fix="Keep the oneof's name.",
    before="message Crate { oneof way { string road = 1; string rail = 2; } }",
    after="message Crate { oneof route { string road = 1; string rail = 2; } }",
)  # fmt: skip
def oneof_renamed(pair: Kept[Oneof], context: Context) -> Iterator[Claim]:
    before, after = pair.old.name, pair.new.name
    if before != after:
        yield Claim(f"oneof {NAME} was renamed to {after}", f"keep the name {before}", [CODE], f"{before} -> {after}")
