"""Values to put in fields: typical ones, and those at each type's limits."""

from __future__ import annotations

from proto_guard.schema.model import Field, Message

# A message as each field's occurrences. A map's occurrences are samples of its entry message.
Sample = dict[Field, list["Value"]]
Value = int | float | str | bytes | Sample

_INT32, _UINT32 = (-(2**31), 2**31 - 1), (0, 2**32 - 1)
_INT64, _UINT64 = (-(2**63), 2**63 - 1), (0, 2**64 - 1)
INTEGER_RANGES: dict[str, tuple[int, int]] = {
    "bool": (0, 1),
    "enum": _INT32,
    **dict.fromkeys(("int32", "sint32", "sfixed32"), _INT32),
    **dict.fromkeys(("uint32", "fixed32"), _UINT32),
    **dict.fromkeys(("int64", "sint64", "sfixed64"), _INT64),
    **dict.fromkeys(("uint64", "fixed64"), _UINT64),
}
_MAX_REQUIRED_DEPTH = 32


def typical(field: Field, depth: int = 0) -> Value:
    """A short value that is not the field's default, where the type has one."""
    if field.message:
        return filled(field.message, depth + 1)
    if field.enum:
        return next(
            (value.number for value in field.enum.values if value.number != field.default), field.enum.values[0].number
        )
    if field.kind == "bool":
        return not field.default
    if field.kind in ("string", "bytes"):
        text = "b" if field.default == b"a" else "a"
        return text if field.kind == "string" else text.encode()
    number = 1.5 if field.kind in ("float", "double") else 1
    return number + 1 if field.default == number else number


def minimal(message: Message, depth: int = 0) -> Sample:
    """The least that is valid: the required fields, and a map entry's key and value."""
    if depth > _MAX_REQUIRED_DEPTH:
        return {}
    needed = [field for field in message.fields if field.required or message.is_map_entry]
    return {field: [minimal(field.message, depth + 1) if field.message else typical(field)] for field in needed}


def filled(message: Message, depth: int = 0) -> Sample:
    """`minimal`, with one plain field set so that the message is not empty."""
    sample = minimal(message, depth)
    if not sample and message.full_name != "google.protobuf.Any":  # its first field must name a real type
        plain = next((field for field in message.fields if not field.message), None)
        sample = {plain: [typical(plain)]} if plain else {}
    return sample


def same_scalar(one: object, other: object) -> bool:
    """A text equals its UTF-8 bytes, and NaN equals NaN."""
    one, other = (it.encode() if isinstance(it, str) else it for it in (one, other))
    return one == other or (one != one and other != other)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."
