"""The harms that only strict JSON readers feel: they refuse a whole message over a key or a name that they lack."""

from __future__ import annotations

from proto_guard.diff.element_events import Kept
from proto_guard.levels import Side
from proto_guard.rules.carriers import carried
from proto_guard.rules.record import Encoding, Harm, Probe
from proto_guard.schema.model import Enum, EnumValue, Field, Message


def refusal(side: Side, recipe: Probe | None, what: str) -> Harm:
    note = f"strict JSON readers in {side} code refuse {what}"
    return Harm("json", side, recipe, note=note, needs_strict_json=True, refuses=True)


def unknown_key(writer: Field, reader: Message | None, side: Side) -> list[Harm]:
    """For a field that the reader's message lacks. `reader` is None where that message is not at hand."""
    known = reader.by_json_key if reader else {}
    key = next((key for key in writer.json_keys if key not in known), None)
    if key is None or describes_schemas(writer):
        return []
    encoding: Encoding = "json" if key == writer.json_name else "json-proto-names"
    recipe = Probe(((writer, None),), reader, (), encoding) if reader else None
    return [refusal(side, recipe, f'the key "{key}"')]


def unknown_name(value: EnumValue, reader: Enum, users: list[Kept[Field]], side: Side) -> list[Harm]:
    """No writer uses a later alias."""
    if value.parent.by_number[value.number] is not value or value.name in reader.by_name:
        return []
    return [refusal(side, carried(users, side, value.number, "json"), f'"{value.name}"')]


def describes_schemas(field: Field) -> bool:
    """A custom option is set in schemas, and is in no message that a service writes."""
    return field.is_extension and field.owner.file.package == "google.protobuf"
