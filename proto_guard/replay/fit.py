"""Recognises data of another type than the one named. Real messages may have some unknown fields."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from google.protobuf import descriptor_pb2, unknown_fields

from proto_guard.errors import CannotJudge
from proto_guard.reading import MIB, read_start
from proto_guard.replay.inputs import Batch, Record, split_delimited
from proto_guard.replay.parsing import Refusal, has_own_json_form, json_of, parse
from proto_guard.replay.reader import Reader
from proto_guard.replay.redaction import Redaction
from proto_guard.schema.model import File, Message
from proto_guard.schema.runtime import is_map
from proto_guard.schema.runtime_versions import is_repeated

_FEW = 8  # of a list's elements, or of a stream's messages: enough to tell
_OPENING = 64  # how many of a stream's messages are held to the type


@dataclass
class _Census:
    """Counts a message's fields, at any depth."""

    known: int = 0
    unknown: int = 0
    clashing: int = 0  # a known number with another wire type

    def add(self, decoded: Any) -> None:
        described = decoded.DESCRIPTOR
        for field, value in decoded.ListFields():
            self.known += 1
            for inner in _inner_messages(field, value):
                self.add(inner)
        strays = {it.field_number: it.wire_type for it in unknown_fields.UnknownFieldSet(decoded)}  # type: ignore[attr-defined]
        for number, wire_type in strays.items():
            field = described.fields_by_number.get(number)
            if field is None and not _is_set_aside(described, number):
                self.unknown += 1
            elif field is None or (field.enum_type and wire_type == 0):  # a value that a closed enum lacks
                self.known += 1
            else:
                self.clashing += 1

    def complaint(self) -> str | None:
        total = self.known + self.unknown + self.clashing
        if self.clashing and self.clashing + self.unknown >= self.known:
            return f"{self.clashing} of its {total} fields have another wire type"
        if self.unknown > 2 * self.known:
            return f"{self.unknown} of its {total} fields are unknown"
        return None


def _inner_messages(field: Any, value: Any) -> Iterator[Any]:
    if not field.message_type:
        return
    if not is_map(field):
        yield from value[:_FEW] if is_repeated(field) else [value]
    elif field.message_type.fields_by_name["value"].message_type:
        keys = (key for key in value if not isinstance(key, bytes))  # the runtime cannot look up what is not UTF-8
        yield from (value[key] for key in sorted(keys)[:_FEW])


def _is_set_aside(described: Any, number: int) -> bool:
    """Reserved, so older data has it, or left to extensions."""
    return any(first <= number <= last for first, last in _set_aside(described))


@lru_cache(maxsize=256)
def _set_aside(described: Any) -> list[tuple[int, int]]:
    """From the file's bytes, as a runtime's descriptor does not tell what is reserved."""
    file = File("", descriptor_pb2.FileDescriptorProto.FromString(described.file.serialized_pb))
    message = file.resolve(described.full_name, Message)
    return message.reserved_ranges + message.extension_ranges


def misfit(record: Record, message_class: Any, types: Any = None, redaction: Redaction | None = None) -> str | None:
    """Why the record seems to be of another type, or None if it fits. `types` is as for `parse`.

    An answer that will be shown needs `redaction`.
    """
    words = redaction.reason if redaction else str
    try:
        decoded = parse(message_class, record.data, record.encoding, skip_unknown=True, types=types)
    except Refusal as refusal:
        return "it does not parse" if record.encoding == "binary" else words(str(refusal))
    census = _Census()
    census.add(decoded)
    if record.encoding == "json":
        _count_keys(census, json_of(record.data), decoded.DESCRIPTOR)
    elif record.encoding == "text" and not census.known:
        try:
            parse(message_class, record.data, "text", types=types)
        except Refusal as refusal:
            return words(str(refusal))
    elif record.encoding == "binary" and census.unknown + census.clashing and _is_stream(record, message_class):
        return "it is a stream of messages, each after its length"
    return census.complaint()


def doubt(record: Record, message_class: Any) -> str | None:
    """Of a record that fits. Two types may agree at the top, and differ only in what they embed."""
    if record.encoding != "binary":
        return None
    try:
        decoded = parse(message_class, record.data, "binary")
    except Refusal:
        return None
    census = _Census()
    census.add(decoded)
    decoded.DiscardUnknownFields()
    if census.clashing:
        why = "a field has another wire type"
    elif census.unknown and 2 * len(decoded.SerializePartialToString()) < len(record.data):
        why = "most of its bytes are unknown fields"
    else:
        return None
    return f"{record.where} may be no {message_class.DESCRIPTOR.full_name}: {why}; check --message"


def _count_keys(census: _Census, document: Any, described: Any) -> None:
    if not has_own_json_form(described):
        names = {name for field in described.fields for name in (field.name, field.json_name)}
        census.unknown = sum(key not in names and not key.startswith("[") for key in document)
        census.known = len(document) - census.unknown


def _is_stream(record: Record, message_class: Any) -> bool:
    """Whether it splits exactly into messages in which every field is known."""
    if record.offset is not None:
        return False
    census = _Census()
    try:
        for batch in split_delimited(io.BytesIO(record.data), record.file):
            for data in batch.messages[:_FEW]:
                census.add(parse(message_class, data, "binary"))
    except (CannotJudge, Refusal):
        return False
    return census.known > 0 and not census.unknown + census.clashing


class TypeCheck:
    """Holds a long run of batches to the type: each stream by its first messages, and the other files together."""

    def __init__(self, readers: Sequence[Reader], redaction: Redaction) -> None:
        self._redaction = redaction
        self._readers = readers
        self._files = 0
        self._strays = 0
        self._first_stray: Record | None = None
        self._examined = 0
        self.doubt: str | None = None  # the first, among the first messages

    def is_stray(self, batch: Batch) -> bool:
        """Whether it is a file of one message that does not fit. Raises for a stream of which most does not."""
        if batch.first_number > 1:
            return False
        opening = list(islice(batch.records(), _OPENING))
        misfits = [it for it in opening if all(misfit(it, reader.root_class, reader) for reader in self._readers)]
        self._look_for_doubt([record for record in opening if record not in misfits])
        if batch.offsets or batch.lines:
            if 2 * len(misfits) > len(opening):
                raise self._wrong_type(misfits[0])
            return False
        self._files += 1
        if misfits:
            self._strays += 1
            self._first_stray = self._first_stray or misfits[0]
        return bool(misfits)

    def _look_for_doubt(self, records: list[Record]) -> None:
        for record in records[: max(0, _OPENING - self._examined)]:
            doubts = [doubt(record, reader.root_class) for reader in self._readers]
            if all(doubts):
                self.doubt = self.doubt or doubts[0]
        self._examined += len(records)

    def finish(self) -> None:
        if self._first_stray and 2 * self._strays > self._files:
            raise self._wrong_type(self._first_stray)

    def _wrong_type(self, record: Record) -> CannotJudge:
        return wrong_type(record, self._readers[0].root_class, self._redaction, self._readers[0])


def wrong_type(record: Record, message_class: Any, redaction: Redaction, types: Any = None) -> CannotJudge:
    name = message_class.DESCRIPTOR.full_name
    why = misfit(record, message_class, types, redaction) or "it lacks a required field"
    return CannotJudge(f"{record.where} does not look like a {name}: {why}", _remedy(record, message_class))


def _remedy(record: Record, message_class: Any) -> str:
    data = record.data
    if data.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer: run `git lfs pull`"
    if record.encoding == "json":
        return "check --message; a .json file holds one message, and a .jsonl file one on each line"
    if record.encoding == "text":
        return "check --message"
    if record.offset is not None:
        if _is_one_message(record.file, message_class):
            return "the file is one message: leave out --delimited"
        return "check --message, and that each message follows its length as a varint"
    if _is_stream(record, message_class):
        return "pass --delimited"
    if data.startswith(b"\x1f\x8b"):
        return "it is compressed: pipe it through `gzip -dc`, and give - as the file"
    if len(data) >= 5 and data[0] in (0, 1) and int.from_bytes(data[1:5], "big") == len(data) - 5:
        return "it is a gRPC frame: remove its first five bytes"
    if data.lstrip().startswith(b"{"):
        return "for JSON, end the file's name in .json or .jsonl"
    return "check --message; pass --delimited for a stream of messages, and end a text file's name in .txtpb"


def _is_one_message(path: str, message_class: Any) -> bool:
    return os.path.isfile(path) and not misfit(Record(read_start(path, MIB), "binary", path), message_class)
