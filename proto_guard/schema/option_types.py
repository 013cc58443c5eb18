"""Makes of an option's written value the plain data that its compiled form gives, as far as its types are known."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from proto_guard.memo import remembered
from proto_guard.schema.model import MAP_KEY, MAP_VALUE, Enum, Field, File, Message, as_text
from proto_guard.schema.option_literals import NOT_FINITE, Aggregate, Written

_TRUTHS: dict[object, bool] = {"true": True, "True": True, "false": False, "False": False}
_TRUTHS_OF_A_BOOL = {**_TRUTHS, "t": True, 1: True, "f": False, 0: False}


class Typing(NamedTuple):
    """What is known of one field in an option's value. The defaults say that nothing is."""

    kind: str = ""  # as `Field.kind`
    repeated: bool = False
    rank: float = math.inf  # its place among the fields of its message
    enum_names: Mapping[Any, str] = {}  # by number and by alias
    field: Field | None = None  # its definition


Path = tuple[str, ...]  # field names, from the option down
Types = Callable[[Path], Typing]


def no_types(path: Path) -> Typing:
    return Typing()


def defined_types(option: Field, user: File) -> Types:
    """`user` sets the option, and so sees the extensions that its value may name."""

    def typing(path: Path) -> Typing:
        field: Field | None = option
        for name in path:
            field = _members(field.message, user).get(name) if field and field.message else None
        if not field:
            return Typing()
        return Typing(field.kind, field.repeated, field.number, _names(field.enum) if field.enum else {}, field)

    return typing


@remembered
def _members(message: Message, user: File) -> dict[str, Field]:
    extensions = (field for file in user.visible for field in file.all_extensions)
    own = [field for field in extensions if field.proto.extendee == f".{message.full_name}"]
    return {field.name: field for field in (*own, *message.fields)}


@remembered
def _names(enum: Enum) -> dict[Any, str]:
    return {key: enum.by_number[value.number].name for value in enum.values for key in (value.number, value.name)}


def plain(written: list[Written], types: Types, path: Path = ()) -> Any:
    """None if it is not set. Of an unknown field, a list of one is its item: the text need not tell them apart."""
    typing = types(path)
    items = [_single(item, typing, types, path) for item in written]
    if not items:
        return None
    if typing.field and typing.field.entry and all(isinstance(item, dict) for item in items):
        return _map(items, typing.field.entry)
    return items if typing.repeated or len(items) > 1 else items[0]


def _single(item: Written, typing: Typing, types: Types, path: Path) -> Any:
    if isinstance(item, dict):
        return _message(item, types, path)
    if isinstance(item, bytes) and typing.kind == "string":
        return as_text(item)
    if isinstance(item, bytes):
        return item if typing.kind == "bytes" else _text(item)
    if typing.kind == "enum":
        return typing.enum_names.get(item, item)
    if typing.kind in ("float", "double"):
        return _real(item, typing.kind)
    if typing.kind == "bool":
        return _TRUTHS_OF_A_BOOL.get(item, item)
    if isinstance(item, float):
        return int(item) if item.is_integer() else item
    return _TRUTHS.get(item, item) if isinstance(item, str) else item


def _message(fields: Aggregate, types: Types, path: Path) -> dict[str, Any]:
    typings = {name: types((*path, name)) for name in fields}
    message = {}
    for name in sorted(fields, key=lambda name: (typings[name].rank, name)):
        value = plain(fields[name], types, (*path, name))
        field = typings[name].field
        is_implied = field is not None and not field.has_presence and value == _zero(field)
        if value is not None and not is_implied:
            message[name] = value
    return message


def _map(entries: list[dict[str, Any]], entry: Message) -> dict[Any, Any] | list[dict[str, Any]]:
    no_key, no_value = _zero(entry.by_number[MAP_KEY]), _zero(entry.by_number[MAP_VALUE])
    keys = [item.get("key", no_key) for item in entries]
    if any(type(key) is not type(no_key) for key in keys):  # it does not fit this definition
        return entries
    values = {key: item.get("value", no_value) for key, item in zip(keys, entries, strict=True)}
    return {key: values[key] for key in sorted(values)}


def _zero(field: Field) -> Any:
    if field.enum:
        return field.enum.values[0].name
    zeros = {"message": {}, "string": "", "bytes": b"", "bool": False, "float": 0.0, "double": 0.0}
    return zeros.get(field.kind, 0)


def _text(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _real(item: int | float | str, kind: str) -> float | str:
    if isinstance(item, str) and item.lower() not in NOT_FINITE:
        return item
    number = float(item)
    if kind == "double":
        return number
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
