"""Streams the messages in the files, folders and pipes that the user names."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Literal

from proto_guard.errors import CannotJudge
from proto_guard.files import sniff_encoding
from proto_guard.quick import NamedTuple
from proto_guard.reading import MIB, Limit, cannot_read

Encoding = Literal["binary", "json", "text"]
STDIN = "<stdin>"
MESSAGE = Limit(256 * MIB, "one message", "if it holds many, pass --delimited or name it NAME.jsonl")
_CHUNK = 64 * 1024
_BATCH = 256  # messages: all of a batch are in memory at once, parsed by each schema
_LONGEST_VARINT = 10
_JSON_LINES = (".jsonl", ".ndjson")
_TEXT = (".txtpb", ".textproto", ".textpb", ".pbtxt")
_NO_STREAM = "if the file holds one message with no length before it, leave out --delimited"


class Record(NamedTuple):
    """One message, as it was stored."""

    data: bytes
    encoding: Encoding
    file: str  # as the user named it
    number: int = 1  # its place among the file's messages, from 1
    offset: int | None = None  # in a delimited stream, where its length starts
    line: int | None = None  # in JSON Lines

    @property
    def where(self) -> str:
        if self.offset is not None:
            return _in_stream(self.file, self.number, self.offset)
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Batch(NamedTuple):
    """Messages that follow each other in one file. A record for each would cost as much as parsing it."""

    messages: list[bytes]
    encoding: Encoding
    file: str
    first_number: int = 1
    offsets: Sequence[int] = ()
    lines: Sequence[int] = ()

    def record(self, index: int) -> Record:
        offset = self.offsets[index] if self.offsets else None
        line = self.lines[index] if self.lines else None
        return Record(self.messages[index], self.encoding, self.file, self.first_number + index, offset, line)

    def records(self) -> Iterator[Record]:
        return map(self.record, range(len(self.messages)))


def read_records(inputs: Sequence[str], *, delimited: bool) -> Iterator[Record]:
    """Each of `inputs` is a file, a folder or `-`. Raises if they hold no message at all."""
    for batch in read_batches(inputs, delimited=delimited):
        yield from batch.records()


def read_batches(inputs: Sequence[str], *, delimited: bool) -> Iterator[Batch]:
    names = list(dict.fromkeys(inputs))
    for name in names:  # before a long read of those that are there
        if name != "-" and not os.path.exists(name):
            raise CannotJudge(f"{name or 'an empty path'} does not exist", "give a file, a folder, or - for stdin")
    is_empty = True
    for name in names:
        for path in _files(name):
            for batch in _batches(path, delimited):
                is_empty = False
                yield batch
    if is_empty:
        labels = ", ".join(STDIN if name == "-" else name for name in names)
        raise CannotJudge(f"there is no message in {labels}", "check that the capture was written")


def _files(name: str) -> Iterator[str]:
    if name == "-" or not os.path.isdir(name):
        yield name
        return
    is_empty = True
    for path in _walk(name, frozenset()):
        is_empty = False
        yield path
    if is_empty:
        raise CannotJudge(f"the folder {name} holds no file", "check the path; names that start with a dot are skipped")


def _walk(folder: str, above: frozenset[str]) -> Iterator[str]:
    """Links are followed, but not round in a circle."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError as error:
        raise cannot_read(folder, error) from error
    for name in names:
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from _walk(path, above | {real})
        elif os.path.isfile(path):
            yield path
        else:  # a pipe that nobody writes to would be waited on for ever
            raise CannotJudge(f"{path} is a broken link, a pipe or a device", "remove it, or name the other files")


def _batches(path: str, delimited: bool) -> Iterator[Batch]:
    label = STDIN if path == "-" else path
    suffix = os.path.splitext(path)[1].lower()
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            if stream.isatty():
                raise CannotJudge(f"{label} is a terminal", "pipe the messages in, or name a file")
            if suffix in _JSON_LINES:
                yield from _json_lines(stream, label)
            elif suffix == ".json":
                yield Batch([_whole(stream, label)], "json", label)
            elif suffix in _TEXT:
                yield Batch([_whole(stream, label)], "text", label)
            elif delimited:
                yield from split_delimited(stream, label)
            # An empty file is a message with nothing set, but an empty pipe means that its writer failed.
            elif (data := _whole(stream, label)) or (path != "-" and os.path.isfile(path)):
                yield Batch([data], "binary", label)
            else:
                raise CannotJudge(f"nothing was written to {label}", "check the command that feeds it")
    except OSError as error:
        raise cannot_read(label, error) from error


def _whole(stream: BinaryIO, label: str) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        MESSAGE.check(label, size)
        chunks.append(chunk)
    return b"".join(chunks)


def _json_lines(stream: BinaryIO, label: str) -> Iterator[Batch]:
    import io

    start = stream.peek(4)[:4] if isinstance(stream, io.BufferedReader) else b""
    # Surrogates carry bytes that are not UTF-8 through unchanged, for the parser to refuse.
    text = io.TextIOWrapper(stream, sniff_encoding(start)[1], "surrogateescape")
    messages: list[bytes] = []
    lines: list[int] = []
    number, line_number, size = 1, 0, 0
    try:
        while line := text.readline(MESSAGE.size + 1):
            line_number += 1
            MESSAGE.check(f"{label}:{line_number}", len(line))
            if content := line.removeprefix("\ufeff").strip(" \t\n"):
                messages.append(content.encode(errors="surrogateescape"))
                lines.append(line_number)
                size += len(content)
            if len(messages) == _BATCH or size > MIB:
                yield Batch(messages, "json", label, number, lines=lines)
                messages, lines, number, size = [], [], number + len(messages), 0
    except UnicodeError as error:
        raise CannotJudge(f"{label} is not valid {text.encoding}", "save it as UTF-8") from error
    if messages:
        yield Batch(messages, "json", label, number, lines=lines)


def split_delimited(stream: BinaryIO, label: str) -> Iterator[Batch]:
    """Each message follows its length, a varint."""
    buffer = b""
    passed = 0  # the bytes before the buffer
    number = 1
    missing = 0
    while chunk := stream.read(max(_CHUNK, missing)):
        buffer += chunk
        messages, offsets, used = _whole_messages(buffer, passed)
        for at in range(0, len(messages), _BATCH):
            yield Batch(messages[at : at + _BATCH], "binary", label, number + at, offsets[at : at + _BATCH])
        buffer, passed, number = buffer[used:], passed + used, number + len(messages)
        length, body = varint_at(buffer, 0)
        if length > MESSAGE.size:
            raise CannotJudge(
                f"{_in_stream(label, number, passed)}: its length is given as over {MESSAGE.size // MIB} MiB, "
                "so this is no delimited stream, or a damaged one",
                _NO_STREAM,
            )
        missing = body + length - len(buffer)
    if buffer:
        length, body = varint_at(buffer, 0)
        got = f"after {len(buffer) - body} of its {length} bytes" if body <= len(buffer) else "inside its length"
        keep = f"capture it again, or keep only the first {passed} bytes; " if passed else ""
        raise CannotJudge(f"{_in_stream(label, number, passed)}: the stream is cut off {got}", keep + _NO_STREAM)


def _whole_messages(buffer: bytes, passed: int) -> tuple[list[bytes], list[int], int]:
    """Those that end within the buffer, their offsets in the stream, and how many bytes they take."""
    messages, offsets = [], []
    start, size = 0, len(buffer)
    while start < size:
        length, body = buffer[start], start + 1
        if length > 0x7F:
            length, body = varint_at(buffer, start)
        end = body + length
        if end > size:
            break
        messages.append(buffer[body:end])
        offsets.append(passed + start)
        start = end
    return messages, offsets, start


def varint_at(buffer: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends: past the buffer, if it does not. One that is too long is over any limit."""
    length = shift = 0
    for byte in buffer[start : start + _LONGEST_VARINT]:
        length |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return length, start + shift // 7
    is_endless = shift == 7 * _LONGEST_VARINT
    return (MESSAGE.size + 1 if is_endless else 0), len(buffer) + 1


def _in_stream(label: str, number: int, offset: int) -> str:
    return f"{label}, message {number} at byte {offset}"
