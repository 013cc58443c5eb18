"""Rules on extensions and the ranges that take them. What an extension holds is judged as a field is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Deleted, Kept
from proto_guard.diff.opaque_types import sameness
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.advice import former_syntax, set_option
from proto_guard.rules.encoding import OPAQUE_HARMS
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, Probe, directions, hazard, rule
from proto_guard.rules.retiring import span_text, subtract
from proto_guard.rules.strict_json import lost_extension_harms
from proto_guard.schema.features import PROTO3
from proto_guard.schema.model import Field, Message

_DECLARING = 'syntax = "proto2";\nmessage Crate { extensions 100 to 199 [declaration = { number: N reserved: true }]; }'


@remembered
def _declarations(message: Message) -> dict[int, Any]:
    return {entry.number: entry for span in message.proto.extension_range for entry in span.options.declaration}


@rule(
    "extension-deleted", Deleted, Field, level="package", loses_data=True,
    why="Code that uses the extension stops compiling. Unless its number is now reserved, it may be used again: "
    "a warning at `wire`. Strict JSON readers refuse old JSON that holds it (`json`).",
    fix="Keep the extension and mark it deprecated.",
    before='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }\nextend Crate { optional int32 toll = 100; }',
    after='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }',
)  # fmt: skip
def extension_deleted(event: Deleted[Field], context: Context) -> Iterator[Claim]:
    old = event.old
    if not old.is_extension:
        return
    harms = [CODE, *lost_extension_harms(old, event.parent, context.pairing)]
    home = context.pairing.became(old.owner)
    if not (isinstance(home, Message) and (home.reserves(old.number) or old.number in _declarations(home))):
        harms.append(hazard("wire", f"number {old.number} of {old.owner.full_name} may be used again"))
    yield Claim(f"extension {NAME} was deleted", f"keep {old.name} and mark it deprecated", harms, removal=True)


@rule(
    "extension-extendee-changed", Kept, Field, level="wire", structural=False,
    why="The extension's values in the message that it used to extend are no longer read.",
    fix="Keep the extension where it was, and add another under a new name.",
    before='syntax = "proto2";\nmessage Crate { extensions 100; }\nmessage Lid { extensions 100; }\n'
    "extend Crate { optional int32 toll = 100; }",
    after='syntax = "proto2";\nmessage Crate { extensions 100; }\nmessage Lid { extensions 100; }\n'
    "extend Lid { optional int32 toll = 100; }",
)  # fmt: skip
def extension_extendee_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if not (old.is_extension and new.is_extension):
        return
    before, after = old.owner.full_name, new.owner.full_name
    if old.owner.is_opaque or new.owner.is_opaque:
        harms = OPAQUE_HARMS[sameness(old.owner, old.file, new.owner, new.file)]
    elif before != after and not context.pairing.same_type(old.owner, new.owner):
        home = context.pairing.became(old.owner) or new.file.find(before)
        lost = Probe(((old, None),), home) if isinstance(home, Message) else None
        harms = [Harm("wire", "new", lost), Harm("wire", "old"), CODE]
    else:
        return
    if harms:
        message = f"{NAME} now extends {'another ' * (before == after)}{after}, not {before}"
        yield Claim(message, f"keep {old.name} on {before}", harms, f"{before} -> {after}")


def _json_refusal(side: Side) -> Harm:
    return hazard("json", f"{side} Python code refuses JSON that holds an extension of it", side)


@rule(
    "message-made-extendable", Kept, Message, level="json", blocks=False,
    why="Python's JSON parser refuses an extension of a message that has no extension range, even when it is told "
    "to ignore unknown fields.",
    fix="Roll out readers before anything writes an extension to JSON.",
    before='syntax = "proto2";\nmessage Crate { }',
    after='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }',
)  # fmt: skip
def message_made_extendable(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    opened = pair.new.proto.extension_range and not pair.old.proto.extension_range
    if opened and not any(kept.new.is_extension for kept in pair.members):  # or field-renamed says more
        fix = "update readers before anything writes an extension"
        yield Claim(f"{NAME} now takes extensions", fix, [_json_refusal("old")])


@rule(
    "extension-range-shrunk", Kept, Message, level="package", precaution=True,
    why="Other schemas that extend the message in the lost range stop compiling. Unless the range is now reserved, "
    "their numbers may be used again: a warning at `wire`.",
    fix="Keep the range.",
    before='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }',
    after='syntax = "proto2";\nmessage Crate { extensions 100 to 149; }',
)  # fmt: skip
def extension_range_shrunk(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    if not pair.old.proto.extension_range:
        return
    became_fields = [(kept.new.number,) * 2 for kept in pair.members if kept.old.is_extension]
    if lost := subtract(pair.old.extension_ranges, [*pair.new.extension_ranges, *became_fields]):
        text = ", ".join(span_text(span, pair.old) for span in lost)
        reusable = subtract(lost, pair.new.reserved_ranges)
        harms = [CODE, hazard("wire", "extensions elsewhere may have used those numbers")] if reusable else [CODE]
        if not pair.new.proto.extension_range:
            harms.append(_json_refusal("new"))
        fix = former_syntax(pair.old) if pair.new.file.edition == PROTO3 else f"keep `extensions {text};`"
        yield Claim(f"{NAME} no longer takes extensions {text}", fix, harms, text)


@rule(
    "extension-declaration-dropped", Kept, Message, level="wire", retires=True, precaution=True,
    why="A declaration keeps an extension number from other uses. Dropping or reusing a reserved one reopens a retired "
    "number. Dropping a live one is a warning, as its extension may be defined where it cannot be seen.",
    fix="Keep the declaration, with `reserved: true` once its extension is gone.",
    before=_DECLARING.replace("N", "100"),
    after=_DECLARING.replace("N", "101"),
)  # fmt: skip
def extension_declaration_dropped(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    if not pair.old.proto.extension_range:
        return
    after = _declarations(pair.new)
    fields = {kept.new.number for kept in pair.members if kept.old.is_extension}
    for number, entry in _declarations(pair.old).items():
        now = after.get(number)
        if pair.new.reserves(number) or number in fields or (now and (now.reserved or not entry.reserved)):
            continue
        verb = "reserves" if entry.reserved else "declares"
        message = f"{NAME} no longer {verb} extension number {number}"
        fix = f"declare number {number} with `reserved: true`"
        if subtract([(number, number)], pair.new.extension_ranges):
            fix = f"add `reserved {number};`"
        yield Claim(message, fix, [Harm("wire", blocks=entry.reserved)], str(number))


@rule(
    "message-set-changed", Kept, Message, level="wire",
    why="message_set_wire_format writes extensions in another layout.",
    fix="Keep the option as it was.",
    before='syntax = "proto2";\nmessage Crate { option message_set_wire_format = true; extensions 4 to 99; }',
    after='syntax = "proto2";\nmessage Crate { extensions 4 to 99; }',
)  # fmt: skip
def message_set_changed(pair: Kept[Message], context: Context) -> Iterator[Claim]:
    before, after = (str(side.proto.options.message_set_wire_format).lower() for side in (pair.old, pair.new))
    if before == after:
        return
    harms = []
    for writer, reader, side in directions(pair):
        written = context.pairing.extensions(writer, "old" if side == "new" else "new")[:1]
        watched = tuple(context.pairing.extensions(reader, side)[:1])
        harms.append(Harm("wire", side, Probe(((written[0], None),), reader, watched) if written else None))
    message = f"message_set_wire_format of {NAME} changed from {before} to {after}"
    fix = set_option(pair.new, "message_set_wire_format", before)
    yield Claim(
        message, former_syntax(pair.old) if pair.new.file.edition == PROTO3 else fix, harms, f"{before} -> {after}"
    )
