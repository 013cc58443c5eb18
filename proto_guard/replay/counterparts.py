"""Which of today's fields and enum values an application reads in place of the baseline's, and when that is alike."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from google.protobuf import json_format

from proto_guard.replay.framings import Encoding
from proto_guard.rules.encoding import json_form
from proto_guard.schema.model import MAP_KEY, MAP_VALUE, Enum, Field

Same = Callable[[Any, Any], bool]  # of one value as the baseline reads it, and as today's schema does
_FLOATS = ("float", "double")
_TEXTS = ("string", "bytes")


def pair_fields(old: Sequence[Field], new: Sequence[Field]) -> dict[Field, Field]:
    """By name, as code asks for them, so a renumbered field is still itself. The rest by number: they were renamed."""
    by_name = {_name(field): field for field in new}
    pairs = {field: by_name[_name(field)] for field in old if _name(field) in by_name}
    taken = set(pairs.values())
    by_number = {field.number: field for field in new if field not in taken}
    return pairs | {field: by_number[field.number] for field in old if field not in pairs and field.number in by_number}


def _name(field: Field) -> str:
    return f"[{field.full_name}]" if field.is_extension else field.name


def element(field: Field) -> Field:
    """What holds the values: for a map, its entry's second field."""
    return field.entry.by_number[MAP_VALUE] if field.entry else field


def moved_numbers(old: Enum, new: Enum) -> dict[int, int | None]:
    """The old numbers whose meaning has another number now, or none."""
    now: dict[int, set[int]] = {number: set() for number in old.by_number}
    for value in old.values:
        if value.name in new.by_name:
            now[value.number].add(new.by_name[value.name].number)
    renamed = {value.number for value in new.values if value.name not in old.by_name}
    moved: dict[int, int | None] = {number: None for number in new.by_number if old.reserves(number)}
    for number, numbers in now.items():
        if number not in (numbers or renamed):
            moved[number] = min(numbers, default=None)
    return moved


def reads_alike(old: Field, new: Field) -> bool:
    """Whether no data can tell the two apart, leaving aside what is inside their messages."""
    if _traits(old) != _traits(new):
        return False
    if old.entry and new.entry:
        return all(reads_alike(old.entry.by_number[it], new.entry.by_number[it]) for it in (MAP_KEY, MAP_VALUE))
    if not old.enum or not new.enum:
        return True
    before, after = ((it.closed, {(value.name, value.number) for value in it.values}) for it in (old.enum, new.enum))
    return before == after


def _traits(field: Field) -> tuple[object, ...]:
    rivals = {(it.number, _name(it)) for it in field.owner.fields if it.oneof is field.oneof} if field.oneof else set()
    keys = field.number, _name(field), field.json_name, rivals - {(field.number, _name(field))}
    shape = field.repeated, field.required, field.has_presence, bool(field.entry), field.delimited
    return keys, shape, field.kind, repr(field.default), field.message and json_form(field.message)


def sameness(old: Field, new: Field, encoding: Encoding) -> Same | None:
    """For single values. None for two messages, which are compared field by field."""
    if old.message and new.message:
        return None
    if old.message or new.message:
        same = _message_and_scalar(new if old.message else old, encoding)
        return same if old.message else lambda before, after: same(after, before)
    if old.enum and new.enum and (moved := moved_numbers(old.enum, new.enum)):
        return lambda before, after: bool(moved.get(before, before) == after)
    if (old.kind in _TEXTS) != (new.kind in _TEXTS):
        return lambda before, after: not before and not after
    if old.kind in _TEXTS and old.kind != new.kind:
        return lambda before, after: _as_bytes(before) == _as_bytes(after)
    if (old.kind, new.kind) == _FLOATS and encoding != "binary":  # a double only keeps more of the digits
        return lambda before, after: _same_number(before, _as_float(after))
    return _same_number if old.kind in _FLOATS else operator.eq


def same_bytes(before: Any, after: Any) -> bool:
    one, other = (it.SerializePartialToString(deterministic=True) for it in (before, after))
    return bool(one == other)


def _message_and_scalar(scalar: Field, encoding: Encoding) -> Same:
    if encoding == "json":
        return _is_json_form
    if scalar.kind == "bytes":
        return lambda message, data: bool(message.ListFields()) or not data
    return lambda message, value: not value and not message.ByteSize()


def _is_json_form(message: Any, value: Any) -> bool:
    """A wrapper is written as its value, and a Timestamp as a string."""
    if message.DESCRIPTOR.file.name == "google/protobuf/wrappers.proto":
        return _same_number(message.value, value)
    try:
        return bool(json_format.MessageToDict(message) == value)
    except (json_format.Error, ValueError, TypeError):
        return False


def _same_number(before: Any, after: Any) -> bool:
    return bool(before == after or (before != before and after != after))  # NaN differs from itself


def _as_bytes(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


def _as_float(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return value
