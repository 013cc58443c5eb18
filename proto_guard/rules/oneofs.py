"""Rules on which fields exclude each other."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.changes.events import Kept
from proto_guard.rules.field_values import presence_hazard
from proto_guard.rules.record import CODE, Breach, Context, Harm, Probe, directions, rule
from proto_guard.schema.model import Field, Oneof


def _exclusive(one: Field, other: Field) -> bool:
    return one.oneof is not None and one.oneof is other.oneof


def _collisions(pair: Kept[Field], others: list[Kept[Field]]) -> Iterator[Harm]:
    """The writer may set two fields of which the reader keeps one."""
    for index, (writer, reader, side) in enumerate(directions(pair)):
        for other_writer, other_reader, _ in (directions(other)[index] for other in others):
            if _exclusive(reader, other_reader) and not _exclusive(writer, other_writer):
                writes = ((writer, None), (other_writer, None))
                yield Harm("wire", side, Probe(writes, reader.owner, (reader, other_reader)))
                break


def _only_renamed(old: Oneof, new: Oneof, others: list[Kept[Field]]) -> bool:
    names = [{field.oneof.name for field in oneof.parent.fields if field.oneof} for oneof in (old, new)]
    same_fields = all((other.old.oneof is old) == (other.new.oneof is new) for other in others)
    return same_fields and old.name not in names[1] and new.name not in names[0]


@rule(
    "field-oneof-changed", Kept, Field, level="wire",
    why="One side may set two fields together, of which the other side keeps only the last (`wire`). "
    "A field that enters or leaves a oneof without meeting another kept field changes only generated code (`package`).",
    fix="Leave existing fields where they are, and put new fields in the oneof.",
    before="message Crate { string road = 1; string rail = 2; }",
    after="message Crate { oneof way { string road = 1; string rail = 2; } }",
)  # fmt: skip
def field_oneof_changed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    old, new = pair.old.oneof, pair.new.oneof
    before, after = old.name if old else "(none)", new.name if new else "(none)"
    if before == after:
        return
    others = [other for other in (pair.parent.members if pair.parent else ()) if other is not pair]
    if old and new and _only_renamed(old, new, others):
        return
    harms = [*_collisions(pair, others), CODE]
    if pair.old.has_presence != pair.new.has_presence:
        harms.append(presence_hazard(pair))
    name = pair.old.name
    what = (
        f"from oneof {before} to {after}" if old and new else f"out of oneof {before}" if old else f"into oneof {after}"
    )
    fix = f"keep {name} in oneof {before}" if old else f"keep {name} outside the oneof"
    yield Breach(f"{name} moved {what}", fix, harms, f"{before} -> {after}")


@rule(
    "oneof-renamed", Kept, Oneof, level="package",
    why="Generated code names its case accessor after the oneof. Data does not hold the name.",
    fix="Keep the oneof's name.",
    before="message Crate { oneof way { string road = 1; string rail = 2; } }",
    after="message Crate { oneof route { string road = 1; string rail = 2; } }",
)  # fmt: skip
def oneof_renamed(pair: Kept[Oneof], context: Context) -> Iterator[Breach]:
    before, after = pair.old.name, pair.new.name
    if before != after:
        yield Breach(
            f"oneof {before} was renamed to {after}", f"keep the name {before}", [CODE], f"{before} -> {after}"
        )
