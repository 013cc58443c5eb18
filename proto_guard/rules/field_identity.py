"""Rules on how a field is found: its number, its names, and whether it is there at all."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.changes.events import Added, Deleted, Kept
from proto_guard.rules.record import CODE, Breach, Context, Harm, Probe, directions, hazard, probe, rule
from proto_guard.rules.retiring import deletion, renumbering
from proto_guard.schema.model import Field, Message

_NAME, _NUMBER, _JSON_NAME = (1,), (3,), (10,)


def missing_required(reader: Field, writer: Message) -> Probe:
    return Probe((), reader.owner, writer=writer)


@rule(
    "field-deleted", Deleted, Field, level="wire",
    why="A number that is not reserved can be given to another field, which then misreads old data (`wire`). "
    "The same holds for the name in JSON (`json`). With both reserved, only code that uses it breaks (`package`).",
    fix="Keep the field and mark it deprecated, or reserve its number and name: `proto-guard fix` does that.",
    before="message Crate { int32 qty = 1; string tag = 2; }",
    after="message Crate { int32 qty = 1; }",
)  # fmt: skip
def field_deleted(event: Deleted[Field], context: Context) -> Iterator[Breach]:
    old = event.old
    if old.is_extension or not event.parent:
        return
    home: Message = event.parent.new
    taker = home.by_number.get(old.number)
    breach = deletion(old, home, taker)
    if old.required:
        harms = [Harm("wire", "old", missing_required(old, home)), *breach.harms]
        message = f"required field {old.name} was deleted, so old code refuses every new message"
        breach = Breach(message, f"keep {old.name}, and keep setting it", harms)
    elif taker:
        breach = breach._replace(harms=[Harm("wire", "new", probe(old, taker)), *breach.harms])
    yield breach


@rule(
    "extension-deleted", Deleted, Field, level="package",
    why="Code that uses the extension stops compiling. Its number cannot be reserved, so it may be used again.",
    fix="Keep the extension and mark it deprecated.",
    before='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }\nextend Crate { optional int32 toll = 100; }',
    after='syntax = "proto2";\nmessage Crate { extensions 100 to 199; }',
)  # fmt: skip
def extension_deleted(event: Deleted[Field], context: Context) -> Iterator[Breach]:
    old = event.old
    if old.is_extension:
        harms = [CODE, hazard("wire", f"number {old.number} of {old.owner.full_name} may be used again")]
        yield Breach(f"extension {old.name} was deleted", f"keep {old.name} and mark it deprecated", harms)


@rule(
    "field-number-changed", Kept, Field, level="wire",
    why="Binary data names a field by its number alone. After a change, its values are lost or land in another field.",
    fix="Give the field its old number back. A new field takes a number that was never used.",
    before="message Crate { string sender = 1; string receiver = 2; }",
    after="message Crate { string sender = 2; string receiver = 1; }",
)  # fmt: skip
def field_number_changed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    old, new = pair.old, pair.new
    if old.number != new.number:
        harms = [Harm("wire", side, probe(writer, reader)) for writer, reader, side in directions(pair)]
        yield renumbering(pair, old.owner.by_number, new.owner.by_number, harms)._replace(part=_NUMBER)


@rule(
    "extension-extendee-changed", Kept, Field, level="wire",
    why="The extension's values in the message that it used to extend are no longer read.",
    fix="Keep the extension where it was, and add another under a new name.",
    before='syntax = "proto2";\nmessage Crate { extensions 100; }\nmessage Lid { extensions 100; }\n'
    "extend Crate { optional int32 toll = 100; }",
    after='syntax = "proto2";\nmessage Crate { extensions 100; }\nmessage Lid { extensions 100; }\n'
    "extend Lid { optional int32 toll = 100; }",
)  # fmt: skip
def extension_extendee_changed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    if not (pair.old.is_extension and pair.new.is_extension):
        return
    before, after = pair.old.owner.full_name, pair.new.owner.full_name
    if before != after and not context.same_type(pair.old.owner, pair.new.owner):
        name = pair.old.name
        harms = [Harm("wire", "new"), Harm("wire", "old")]
        yield Breach(
            f"{name} now extends {after}, not {before}", f"keep {name} on {before}", harms, f"{before} -> {after}"
        )


def _json_key_harms(pair: Kept[Field]) -> list[Harm]:
    harms = []
    for writer, reader, side in directions(pair):
        if writer.json_name not in reader.json_keys:
            harms.append(Harm("json", side, probe(writer, reader, None, "json")))
        elif writer.json_keys[-1] not in reader.json_keys:
            harms.append(Harm("json", side, probe(writer, reader, None, "json-proto-names")))
    return harms


def _label(field: Field) -> str:
    return field.json_name if field.is_extension else field.name


@rule(
    "field-renamed", Kept, Field, level="json",
    why="JSON names a field by its name, so values under the other name are dropped. Keeping json_name is not enough: "
    "writers may use the proto name. An extension's name is its full name, and a field that becomes one is renamed.",
    fix="Keep the name, or add a field under the new name and deprecate this one.",
    before="message Crate { int32 qty = 1; }",
    after="message Crate { int32 amount = 1; }",
)  # fmt: skip
def field_renamed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    before, after = _label(pair.old), _label(pair.new)
    moved_with_version = (
        context.versions and pair.old.name == pair.new.name and pair.old.is_extension == pair.new.is_extension
    )
    if before != after and not moved_with_version and not context.was_retired(pair.new):
        harms = [*_json_key_harms(pair), CODE]
        yield Breach(
            f"{before} was renamed to {after}", f"keep the name {before}", harms, f"{before} -> {after}", part=_NAME
        )


@rule(
    "field-json-name-changed", Kept, Field, level="json",
    why="JSON writers use json_name as the key. A reader that does not know the key drops the value.",
    fix="Keep the field's json_name.",
    before="message Crate { int32 unit_cost = 1; }",
    after='message Crate { int32 unit_cost = 1 [json_name = "cost"]; }',
)  # fmt: skip
def field_json_name_changed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    before, after = pair.old.json_name, pair.new.json_name
    if before != after and _label(pair.old) == _label(pair.new):
        yield Breach(
            f'the JSON name of {pair.old.name} changed from "{before}" to "{after}"',
            f'keep json_name = "{before}"',
            _json_key_harms(pair),
            f"{before} -> {after}",
            part=_JSON_NAME,
        )


@rule(
    "field-json-name-taken", Added, Field, level="wire",
    why="A new field answers to a JSON key that another field had, so that field's values land in it (`json`). "
    "If its json_name is the name of a field declared before it, the upb runtime, which Python, Ruby and PHP use, "
    "refuses to load the schema at all (`wire`).",
    fix="Give the new field a name and a json_name that no other field has had.",
    before="message Crate { int32 unit_cost = 1; }",
    after='message Crate { int32 unit_cost = 1; int32 rebate = 2 [json_name = "unit_cost"]; }',
)  # fmt: skip
def field_json_name_taken(event: Added[Field], context: Context) -> Iterator[Breach]:
    new = event.new
    if new.is_extension or not event.parent:
        return
    for key in new.json_keys:
        if old := event.parent.old.by_json_key.get(key):
            harms = [
                Harm("json", "new", probe(old, new, None, "json" if key == old.json_name else "json-proto-names")),
                Harm("json", "old", probe(new, old, None, "json" if key == new.json_name else "json-proto-names")),
            ]
            message = f'{new.name} takes over the JSON key "{key}" of {old.name}'
            earlier = (field.name for field in new.owner.fields[: new.location[-1]])
            if new.features["json_format"] == "ALLOW" and new.json_name in earlier:
                harms.append(Harm("wire"))
                message += ", and the upb runtime refuses to load the schema"
            yield Breach(message, f"give {new.name} another JSON name", harms, key)
            return


@rule(
    "required-field-added", Added, Field, level="wire",
    why="Old writers do not set the field, so new code refuses all their messages.",
    fix="Make the field optional, and check for it in code.",
    before='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; }',
    after='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; required string tag = 2; }',
)  # fmt: skip
def required_field_added(event: Added[Field], context: Context) -> Iterator[Breach]:
    new = event.new
    if new.required and event.parent and not new.is_extension:
        harms = [Harm("wire", "new", missing_required(new, event.parent.old))]
        yield Breach(f"required field {new.name} was added", f"make {new.name} optional", harms)


@rule(
    "field-required-changed", Kept, Field, level="wire",
    why="The side on which the field is optional may leave it out, and the side that requires it refuses the message.",
    fix="Keep the field's label. To retire a required field, keep setting it until no reader requires it.",
    before='syntax = "proto2";\nmessage Crate { required int32 qty = 1; }',
    after='syntax = "proto2";\nmessage Crate { optional int32 qty = 1; }',
)  # fmt: skip
def field_required_changed(pair: Kept[Field], context: Context) -> Iterator[Breach]:
    if pair.old.required == pair.new.required:
        return
    before, after = ("required", "optional") if pair.old.required else ("optional", "required")
    harms = [
        Harm("wire", side, probe(writer, reader, ())) for writer, reader, side in directions(pair) if reader.required
    ]
    name = pair.old.name
    message = f"{name} is {'now' if pair.new.required else 'no longer'} required"
    yield Breach(message, f"keep {name} {before}", [*harms, CODE], f"{before} -> {after}")
