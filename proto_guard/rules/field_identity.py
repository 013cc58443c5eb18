"""Rules on how a field is found: its number, and whether it is there at all."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.element_events import Added, Deleted, Kept
from proto_guard.rules.advice import set_presence
from proto_guard.rules.behaviors import is_required_in_requests
from proto_guard.rules.demands import demands
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, Probe, directions, probe, rule
from proto_guard.rules.refusals import unknown_key
from proto_guard.rules.retiring import deletion, renumbering
from proto_guard.schema.model import Field, Message

_NUMBER = (3,)  # in SourceCodeInfo


def missing_required(reader: Field, writer: Message) -> Probe:
    return Probe((), reader.owner, writer=writer)


def _is_demanded(old: Field, holders: Kept[Message]) -> bool:
    """By an annotation. Of several fields that may serve, one that is kept is enough."""
    if is_required_in_requests(old) and not old.oneof:
        return True
    serving = (demand.fields for demand in demands(holders.old) if old in demand.fields)
    return any(fields.isdisjoint(kept.old for kept in holders.members) for fields in serving)


@rule(
    "field-deleted", Deleted, Field, level="wire", retires=True, loses_data=True, repair="reserve",
    why="A number that is not reserved can be given to another field, which then misreads old data (`wire`). "
    "The same holds for the name in JSON (`json`). With both reserved, only code that uses it breaks (`package`), "
    "unless JSON readers are strict: those refuse old JSON that holds it (`json`). Old code refuses "
    "every message without a field that it requires, by its label or by an annotation (`wire`).",
    fix="Keep the field and mark it deprecated, or reserve its number and name: `proto-guard fix` does that.",
    before="message Crate { int32 qty = 1; string tag = 2; }",
    after="message Crate { int32 qty = 1; }",
)  # fmt: skip
def field_deleted(event: Deleted[Field], context: Context) -> Iterator[Claim]:
    old = event.old
    if old.is_extension or not event.parent:
        return
    home: Message = event.parent.new
    taker = home.by_number.get(old.number)
    claim = deletion(old, home, taker)
    harms = [Harm("wire", "new", probe(old, taker))] if taker else []
    if old.required:
        harms.append(Harm("wire", "old", missing_required(old, home), refuses=True))
        message = f"required field {NAME} was deleted, so old code refuses every new message"
        claim = claim._replace(message=message, fix=f"keep {old.name}, and keep setting it")
    elif _is_demanded(old, event.parent):
        harms.append(Harm("wire", "old", note="old code requires it, and refuses every new message", refuses=True))
    yield claim._replace(harms=[*harms, *claim.harms, *unknown_key(old, home, "new")])


@rule(
    "field-number-changed", Kept, Field, level="wire", renumbers=True,
    why="Binary data names a field by its number alone. After a change, its values are lost or land in another field.",
    fix="Give the field its old number back. A new field takes a number that was never used.",
    before="message Crate { string sender = 1; string receiver = 2; }",
    after="message Crate { string sender = 2; string receiver = 1; }",
)  # fmt: skip
def field_number_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if old.number != new.number:
        harms = [Harm("wire", side, probe(writer, reader)) for writer, reader, side in directions(pair)]
        yield renumbering(pair, old.owner.by_number, new.owner.by_number, harms)._replace(part=_NUMBER)


@rule(
    "required-field-added", Added, Field, level="wire",
    why="Old writers do not set the field, so new code refuses all their messages.",
    fix="Make the field optional, and check for it in code.",
    before='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; }',
    after='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; required string tag = 2; }',
)  # fmt: skip
def required_field_added(event: Added[Field], context: Context) -> Iterator[Claim]:
    new = event.new
    if new.required and event.parent and not new.is_extension:
        harms = [Harm("wire", "new", missing_required(new, event.parent.old), refuses=True)]
        harms += unknown_key(new, event.parent.old, "old")
        yield Claim(f"required field {NAME} was added", set_presence(new, new, "EXPLICIT"), harms)


@rule(
    "field-required-changed", Kept, Field, level="wire", depends_on_data=True,
    why="The side on which the field is optional may leave it out, and the side that requires it refuses the message.",
    fix="Keep the field's label. To retire a required field, keep setting it until no reader requires it.",
    before='syntax = "proto2";\nmessage Crate { required int32 qty = 1; }',
    after='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; }',
)  # fmt: skip
def field_required_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if pair.old.required == pair.new.required:
        return
    before, after = ("required", "optional") if pair.old.required else ("optional", "required")
    ways = directions(pair)
    harms = [Harm("wire", side, probe(writer, reader, ())) for writer, reader, side in ways if reader.required]
    message = f"{NAME} is {'now' if pair.new.required else 'no longer'} required"
    presence = "LEGACY_REQUIRED" if pair.old.required else "EXPLICIT"
    if not pair.old.has_presence and not pair.old.repeated:
        presence = "IMPLICIT"
    yield Claim(message, set_presence(pair.old, pair.new, presence), [*harms, CODE], f"{before} -> {after}")
