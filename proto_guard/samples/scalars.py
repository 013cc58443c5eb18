"""The values that samples give to scalars and to well-known types."""

from __future__ import annotations

from typing import Literal

from proto_guard.samples.values import INTEGER_RANGES, Sample, Value
from proto_guard.schema.model import Element, Field, Message

Style = Literal["typical", "lowest", "highest", "zeros", "partial"]
LARGEST_FLOAT = 3.4028234663852886e38
_LARGEST = {"float": LARGEST_FLOAT, "double": 1.7976931348623157e308}
_LONG_TEXT = 256  # past a length of one byte
_SMALLEST = {"float": 2.0**-149, "double": 5e-324}
# Seconds and nanoseconds at each end of what the type allows.
_TIME_LIMITS = {
    "Timestamp": {"lowest": (-62_135_596_800, 0), "highest": (253_402_300_799, 999_999_999)},
    "Duration": {"lowest": (-315_576_000_000, 0), "highest": (315_576_000_000, 0)},
}
FILES_WITH_JSON_FORM = {
    f"google/protobuf/{name}.proto" for name in ("any", "duration", "field_mask", "struct", "timestamp", "wrappers")
}


def has_json_form(element: Element) -> bool:
    """Whether it belongs to a well-known type that ProtoJSON writes as one value."""
    return element.file.name in FILES_WITH_JSON_FORM


def has_limits(field: Field) -> bool:
    """Whether its lowest and highest values say more than a typical one."""
    if not field.message:
        return field.kind not in ("bool", "enum", "bytes")
    name = field.message.name
    return name in _TIME_LIMITS or (name.endswith("Value") and name not in ("BoolValue", "BytesValue", "ListValue"))


def scalar(kind: str, name: str, style: Style, serial: int) -> Value:
    """Typical values differ wherever `serial` does, and a 64-bit one does not fit in 32 bits."""
    if kind == "string":
        long = f"{name} {serial} {'.' * _LONG_TEXT} 🚚"
        return {"typical": f"{name} {serial} Aé世", "lowest": f' "{serial}",\t\\\n', "highest": long}.get(style, "")
    if kind == "bytes":
        return b"" if style == "zeros" else b"\x00\xff\r\n%d" % serial
    if kind == "bool":
        return style != "zeros"
    if kind in _LARGEST:
        typical = serial + (0.5 if kind == "float" else 0.1)
        return {"typical": typical, "lowest": -_LARGEST[kind], "highest": _LARGEST[kind]}.get(style, 0.0)
    low, high = INTEGER_RANGES[kind]
    return {"typical": serial + (5_000_000_000 if high > 2**32 else 200), "lowest": low, "highest": high}.get(style, 0)


def further_limits(kind: str, style: Style) -> list[Value]:
    """What a list holds beside the limit itself."""
    if kind not in _LARGEST or style not in ("lowest", "highest"):
        return []
    return [_SMALLEST[kind], float("inf" if style == "highest" else "-inf")]


def well_known(message: Message, style: Style, serial: int) -> Sample | None:
    """A valid value of a type whose fields cannot take just any, or None for other types. Any is the caller's."""
    if message.file.package != "google.protobuf":
        return None
    field = message.by_number
    if message.name in _TIME_LIMITS:
        typical = (serial + (1_700_000_000 if message.name == "Timestamp" else 90), 250_000_000)
        seconds, nanos = {"typical": typical, **_TIME_LIMITS[message.name]}.get(style, (0, 0))
        return {field[number]: [value] for number, value in ((1, seconds), (2, nanos)) if value}
    if message.name == "FieldMask":
        return {} if style == "zeros" else {field[1]: [f"path{serial}.inner_name", "name"]}
    if message.name == "Value":
        arms: dict[Style, Sample] = {
            "typical": {field[3]: [scalar("string", "value", style, serial)]},
            "lowest": {field[2]: [-serial - 0.5]},
            "highest": {field[4]: [True]},
            "zeros": {field[1]: [0]},
        }
        return arms[style]
    if message.name in ("Struct", "ListValue"):
        entry = field[1].entry
        holder = (entry.fields[1] if entry else field[1]).message
        assert holder
        styles: tuple[Style, ...] = () if style == "zeros" else ("highest", "lowest", "typical", "zeros")
        values = {it: well_known(holder, it, serial) or {} for it in styles}
        if entry:
            return {field[1]: [{entry.fields[0]: [key], entry.fields[1]: [value]} for key, value in values.items()]}
        return {field[1]: list(values.values())}
    return None
