"""Finds the fields over which a schema refuses a message. A parser only says that it does."""

from __future__ import annotations

import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf import message_factory, text_format

from proto_guard.findings.effects import Sight
from proto_guard.replay.columns import shown
from proto_guard.replay.framings import Encoding, varint_at
from proto_guard.replay.parsing import BINARY_ERRORS, Refusal, has_own_json_form, json_of
from proto_guard.replay.reader import Reader
from proto_guard.schema.model import File
from proto_guard.schema.runtime import Runtime, is_map
from proto_guard.schema.runtime_versions import is_repeated

_VARINT, _FIXED64, _LENGTH, _START_GROUP, _END_GROUP, _FIXED32 = range(6)
_SUBSCRIPT = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\]')
_PATH_STEP = re.compile(r"\(([\w.]+)\)|(\w+)")
_TEXT_POSITION = re.compile(r"^\d+:\d+ : ('.*': )?")  # in a part, so it is not the file's
_DEEPEST = 100  # as runtimes parse


class Culprit(NamedTuple):
    field: str  # the message's own name, where no field is at fault
    sight: Sight
    unknown_key: str | None = None  # in JSON, with which `field` then ends


class _Part(NamedTuple):
    """One field of a message, cut out."""

    name: str  # the full name to report
    step: str
    described: Any  # the refusing schema's field, if it has one
    alone: bytes  # a message with nothing else
    value: Any
    inner: Sequence[tuple[str, Any]] = ()  # the messages in it, each after its subscript
    unknown_key: str | None = None


def culprits(reader: Reader, message_class: Any, content: Any, encoding: Encoding) -> list[Culprit]:
    """`content` is the bytes, the JSON document or, for text, the baseline's message. Empty if none is found."""
    return list(_culprits(reader, message_class, content, encoding, "", 0))


def _culprits(
    reader: Reader, message_class: Any, content: Any, encoding: Encoding, prefix: str, depth: int
) -> Iterator[Culprit]:
    split = {"binary": _binary_parts, "json": _json_parts, "text": _text_parts}[encoding]
    parts = list(split(message_class.DESCRIPTOR, content)) if depth < _DEEPEST else []
    for part in parts:
        try:
            reader.parse(message_class, part.alone, encoding)
        except Refusal as refusal:
            deeper: list[Culprit] = []
            for subscript, inner in part.inner:
                inner_class = message_factory.GetMessageClass(part.described.message_type)
                deeper += _culprits(reader, inner_class, inner, encoding, f"{prefix}{part.step}{subscript}.", depth + 1)
            reason = _binary_reason(part.described) if encoding == "binary" else _TEXT_POSITION.sub("", str(refusal))
            own = Culprit(part.name, Sight(prefix + part.step, shown(part.value), None, reason), part.unknown_key)
            # A map's key and value are known by the map's name.
            entry = f"{part.described.message_type.full_name}." if _is_map(part.described) else None
            for culprit in deeper or [own]:
                in_entry = entry and culprit.field in (f"{entry}key", f"{entry}value")
                yield culprit._replace(field=part.name) if in_entry else culprit
    if encoding != "binary":
        yield from _rivals(parts, prefix)


def _rivals(parts: list[_Part], prefix: str) -> Iterator[Culprit]:
    members = [part for part in parts if part.described and part.described.containing_oneof and part.value is not None]
    counts = Counter(part.described.containing_oneof.name for part in members)
    for part in members:
        oneof = part.described.containing_oneof.name
        if counts[oneof] > 1:
            reason = f"several fields of the oneof {oneof} are set"
            yield Culprit(part.name, Sight(prefix + part.step, shown(part.value), None, reason))


def _binary_reason(described: Any) -> str:
    if described.type == described.TYPE_STRING:
        return "it is not valid UTF-8"
    return f"it is not a valid {described.message_type.full_name if described.message_type else 'packed list'}"


def _is_map(described: Any) -> bool:
    return bool(described) and is_map(described)


def _step(described: Any) -> str:
    return f"({described.full_name})" if described.is_extension else str(described.name)


def _binary_parts(owner: Any, data: bytes) -> Iterator[_Part]:
    fields = {field.number: field for field in (*owner.fields, *owner.file.pool.FindAllExtensions(owner))}
    seen: Counter[int] = Counter()
    for number, whole, payload in _occurrences(data):
        if described := fields.get(number):
            step = _step(described) + (f"[{seen[number]}]" if is_repeated(described) else "")
            seen[number] += 1
            inner = [("", payload)] if described.message_type else []
            yield _Part(described.full_name, step, described, whole, payload, inner)


def _occurrences(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """The number, whole bytes and payload of each field that has a length or is a group, up to any damage."""
    position = depth = start = body = 0
    while position < len(data):
        tag, after_tag = varint_at(data, position)
        wire_type = tag & 7
        if not depth:
            start, body = position, after_tag
        if wire_type in (_VARINT, _LENGTH):
            length, end = varint_at(data, after_tag)
            end += length if wire_type == _LENGTH else 0
        else:
            end = after_tag + {_FIXED64: 8, _FIXED32: 4}.get(wire_type, 0)
            depth += {_START_GROUP: 1, _END_GROUP: -1}.get(wire_type, 0)
        if end > len(data) or depth < 0 or wire_type > _FIXED32:
            return
        if not depth and wire_type in (_LENGTH, _END_GROUP):
            yield tag >> 3, data[start:end], data[end - length : end] if wire_type == _LENGTH else data[body:position]
        position = end


def _json_parts(owner: Any, document: Any) -> Iterator[_Part]:
    if not isinstance(document, dict) or has_own_json_form(owner):
        return
    fields = {key: field for field in owner.fields for key in (field.name, field.json_name)}
    fields.update((f"[{field.full_name}]", field) for field in owner.file.pool.FindAllExtensions(owner))
    for key, value in document.items():
        alone = json.dumps({key: value}).encode()
        if described := fields.get(key):
            inner: list[tuple[str, Any]] = []
            if _is_map(described) and isinstance(value, dict):
                inner = [(f"[{shown(name)}]", {"value": it}) for name, it in value.items()]
            elif described.message_type and is_repeated(described) and isinstance(value, list):
                inner = [(f"[{index}]", it) for index, it in enumerate(value)]
            elif described.message_type and not is_repeated(described):
                inner = [("", value)]
            yield _Part(described.full_name, _step(described), described, alone, value, inner)
        elif key.startswith("["):  # only a strict reader refuses this, or the next
            yield _Part(key.strip("[]"), f"({key.strip('[]')})", None, alone, value)
        else:
            yield _Part(f"{owner.full_name}.{key}", key, None, alone, value, unknown_key=key)


def _text_parts(owner: Any, decoded: Any) -> Iterator[_Part]:
    for old, content in decoded.ListFields():
        described = None if old.is_extension else owner.fields_by_name.get(old.name)
        values = content if is_repeated(old) else [content]
        if _is_map(old):
            values = [content.GetEntryClass()(key=key, value=content[key]) for key in content]
        text = io.StringIO()
        for value in values:
            text_format.PrintField(old, value, text, as_one_line=True)
        inner = []
        if described and described.message_type and old.message_type:
            inner = [(f"[{index}]" if is_repeated(old) else "", value) for index, value in enumerate(values)]
        yield _Part((described or old).full_name, _step(old), described, text.getvalue().encode(), values[0], inner)


def content_of(data: bytes, encoding: Encoding, baseline_message: Any) -> Any:
    """What `culprits` takes."""
    if encoding == "json":
        return json_of(data)
    return data if encoding == "binary" else baseline_message


class KnownCulprits:
    """Blames binary messages at the runtime's speed, once each field at fault has been found the slow way.

    It keeps copies of the schema in which those fields are `bytes`, and so refuse nothing.
    """

    def __init__(self, reader: Reader, message_class: Any) -> None:
        self._reader = reader
        self._class = message_class
        self._known: set[str] = set()
        self._sparing_all: Any = None
        self._sparing_others: dict[str, Any] = {}

    def fields(self, data: bytes) -> Sequence[str]:
        if self._sparing_all and _parses(self._sparing_all, data):
            if len(self._known) == 1:
                return list(self._known)
            if names := [name for name, copy in self._sparing_others.items() if not _parses(copy, data)]:
                return names
        found = {culprit.field for culprit in culprits(self._reader, self._class, data, "binary")}
        if not found <= self._known:
            self._known |= found
            self._sparing_all = self._sparing(self._known)
            self._sparing_others = {name: self._sparing(self._known - {name}) for name in sorted(self._known)}
        return sorted(found)

    def _sparing(self, names: set[str]) -> Any:
        runtime = Runtime()
        for original in self._reader.files.values():
            file = File(original.path, type(original.proto).FromString(original.proto.SerializeToString()))
            for field in (*file.all_extensions, *(it for message in file.all_messages for it in message.fields)):
                if field.full_name in names:
                    field.proto.type = field.proto.TYPE_BYTES
                    for part in ("type_name", "options", "default_value"):
                        field.proto.ClearField(part)
            runtime.load(file)
        return runtime.message_class(self._class.DESCRIPTOR.full_name)


def _parses(message_class: Any, data: bytes) -> bool:
    try:
        message_class.FromString(data)
    except BINARY_ERRORS:
        return False
    return True


@lru_cache(maxsize=4096)
def field_at(owner: Any, path: str) -> str:
    """The full name of the field at a path that `FindInitializationErrors` gave."""
    name = owner.full_name
    for extension, plain in _PATH_STEP.findall(_SUBSCRIPT.sub("", path)):
        field = owner.file.pool.FindExtensionByName(extension) if extension else owner.fields_by_name.get(plain)
        if not field:
            break
        name = field.full_name
        owner = (field.message_type.fields_by_name["value"] if _is_map(field) else field).message_type
        if not owner:
            break
    return str(name)
