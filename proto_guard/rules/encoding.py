"""Whether a value written as one type is read as the same value by another: the relation behind every type change."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.opaque_types import Sameness
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.record import CODE, Harm, hazard, probe
from proto_guard.rules.runtime_quirks import bad_text_refused, closing_languages, java_verifies, unnamed_numbers_lost
from proto_guard.samples.values import INTEGER_RANGES, Value, typical
from proto_guard.schema.model import Enum, Field, Message

# Kinds in one family lay out the same number in the same bytes.
_FAMILY = {
    **dict.fromkeys(("int32", "int64", "uint32", "uint64", "bool", "enum"), "varint"),
    **dict.fromkeys(("sint32", "sint64"), "zigzag"),
    **dict.fromkeys(("fixed32", "sfixed32"), "fixed32"),
    **dict.fromkeys(("fixed64", "sfixed64"), "fixed64"),
    **dict.fromkeys(("string", "bytes", "message"), "length"),
    "float": "float",
    "double": "double",
}
_TELLING_NUMBERS = (5_000_000_000, 3_000_000_000, 10**19)
_MOST_REQUIRED_MESSAGES = 2000
_WRAPPERS = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
_OWN_JSON_FORM = ("Any", "Duration", "FieldMask", "ListValue", "NullValue", "Struct", "Timestamp", "Value")
_JSON_FORMS = {
    **{f"google.protobuf.{name}Value": "the wrapped value" for name in _WRAPPERS},
    **{f"google.protobuf.{name}": name for name in _OWN_JSON_FORM},
}
NOT_UTF8 = b"\xff"
UNKNOWN_STRUCTURE = Harm("wire", note="an import is missing, so the structure of the type is unknown")
OPAQUE_HARMS: dict[Sameness, list[Harm]] = {
    "same": [],
    "unsure": [hazard("wire", "an import is missing, so it is unknown whether the two are one type")],
    "other": [UNKNOWN_STRUCTURE, CODE],
}


def json_form(kind: Message | Enum) -> str | None:
    """Which of ProtoJSON's special forms a well-known type has."""
    return _JSON_FORMS.get(kind.full_name)


@remembered
def is_writable(message: Message) -> bool:
    """Whether its required messages come to an end, and soon, and none is opaque."""
    needed = [message]
    for holder in needed:
        if holder.is_opaque:
            return False
        fields = (field for field in holder.fields if field.required or holder.is_map_entry)
        needed += (field.message for field in fields if field.message)
        if len(needed) > _MOST_REQUIRED_MESSAGES:
            return False
    return True


def telling(field: Field) -> Value:
    """A value that is really written, even for an open enum that names only zero."""
    if field.enum and not field.enum.closed and len(field.enum.by_number) == 1 and not json_form(field.enum):
        return unused_number(field.enum)
    return typical(field) if not field.message or is_writable(field.message) else {}


def another(field: Field) -> Value:
    """A value that is not the telling one, where the type has two."""
    first = telling(field)
    if field.message:
        return first
    if field.enum:
        return next((value.number for value in reversed(field.enum.values) if value.number != first), first)
    others: dict[str, tuple[Value, ...]] = {"string": ("b", "c"), "bytes": (b"b", b"c"), "bool": (False, True)}
    return next(value for value in others.get(field.kind, (2, 3)) if value != first)


def same_family(one: Field, other: Field) -> bool:
    return _FAMILY[one.kind] == _FAMILY[other.kind]


def value_harms(writer: Field, reader: Field, side: Side) -> Iterator[Harm]:
    """For two fields of different kinds. Two messages or two enums are compared by structure instead."""
    value = _misread(writer, reader)
    if value is not None:
        yield Harm("wire", side, probe(writer, reader, [value]))
        return
    if reader.kind == "string":
        replaced = hazard("wire", "runtimes that keep strings as Unicode replace bytes that are not UTF-8", side)
        yield replaced._replace(blocks_under_buf=side == "new")
    if java_verifies(reader):
        yield bad_text_refused(side)
    if (languages := closing_languages(reader)) and not _names_all(reader, writer):
        yield unnamed_numbers_lost(languages, side)
    numbers = reader.kind in INTEGER_RANGES and "bool" not in (writer.kind, reader.kind) and not writer.enum
    if not numbers or (reader.enum and json_form(reader.enum)):
        yield Harm("json", side, probe(writer, reader, [typical(writer)] if writer.enum else None, "json"))


def _names_all(reader: Field, writer: Field) -> bool:
    """Whether the reader's enum has a name for every number that the writer's scalar can hold."""
    return bool(writer.kind == "bool" and reader.enum and reader.enum.by_number.keys() >= {0, 1})


def _misread(writer: Field, reader: Field) -> Value | None:
    """A value that the reader gets wrong in binary, if there is one."""
    if not same_family(writer, reader) or writer.delimited != reader.delimited:
        return telling(writer)
    if _FAMILY[writer.kind] == "length":
        if reader.kind == "bytes" or (writer.kind == "bytes" and reader.kind == "string" and not reader.verifies_utf8):
            return None
        return NOT_UTF8 if writer.kind == "bytes" else telling(writer)
    if writer.enum and writer.enum.closed:
        return _first_beyond(writer.enum, reader.kind)
    return next((number for number in _numbers(writer, reader) if not holds(reader, number)), None)


@remembered  # thousands of fields may hold one enum
def _first_beyond(enum: Enum, kind: str) -> int | None:
    low, high = INTEGER_RANGES[kind]
    return next((number for number in enum.by_number if not low <= number <= high), None)


def _numbers(writer: Field, reader: Field) -> list[int]:
    """Numbers that the writer may write: if the reader holds these, it holds all."""
    candidates = [2, *_TELLING_NUMBERS, -1, *INTEGER_RANGES[writer.kind]]
    if reader.enum:
        candidates.insert(0, unused_number(reader.enum))
    return [number for number in candidates if holds(writer, number)]


def holds(field: Field, number: int) -> bool:
    if field.enum and field.enum.closed:
        return number in field.enum.by_number
    low, high = INTEGER_RANGES[field.kind]
    return low <= number <= high


@remembered
def unused_number(*enums: Enum) -> int:
    return next(number for number in range(1, 2**31) if all(number not in enum.by_number for enum in enums))
