"""Streams the messages in the files, folders and pipes that the user names."""

from __future__ import annotations

import gzip
import json
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.reading import MIB, Limit, cannot_read
from proto_guard.replay import framings
from proto_guard.replay.framings import FRAMINGS, Damage, Encoding, Framing, varint_at

STDIN = "<stdin>"
EXPANDED = Limit(16 * 1024 * MIB, "what a .gz file expands to", "pipe it through `gzip -dc`, and give - as the file")
_BATCH = 256  # messages: all of a batch are in memory at once, parsed by each schema
_BY_SUFFIX = {
    ".json": Framing(framings.whole, "json", "file"),
    **dict.fromkeys((".jsonl", ".ndjson"), framings.JSON_LINES),
    **dict.fromkeys((".txtpb", ".textproto", ".textpb", ".pbtxt"), FRAMINGS["text"]),
}


class Form(NamedTuple):
    """The flags that say how the messages are stored."""

    framing: str | None = None
    confluent: bool = False
    at: str | None = None


class Record(NamedTuple):
    """One message, as it was stored."""

    data: bytes
    encoding: Encoding
    file: str  # as the user named it
    number: int = 1  # its place among the file's messages, from 1
    offset: int | None = None  # in a binary stream, where its header starts
    line: int | None = None  # in a stream of text

    @property
    def where(self) -> str:
        if self.offset is not None:
            return f"{self.file}, message {self.number} at byte {self.offset}"
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Batch(NamedTuple):
    """Messages that follow each other in one file. A record for each would cost as much as parsing it."""

    messages: list[bytes]
    encoding: Encoding
    file: str
    first_number: int = 1
    unit: str = "file"
    places: Sequence[int] = ()  # in that unit

    def record(self, index: int) -> Record:
        offset, line = (self.places[index] if self.unit == unit else None for unit in ("byte", "line"))
        return Record(self.messages[index], self.encoding, self.file, self.first_number + index, offset, line)

    def records(self) -> Iterator[Record]:
        return map(self.record, range(len(self.messages)))


def read_batches(inputs: Sequence[str], form: Form) -> Iterator[Batch]:
    """Each of `inputs` is a file, a folder or `-`."""
    if form.at is not None and form.framing not in (None, "json"):
        raise CannotJudge(f"--at reads JSON records, not --framing {form.framing}", "leave out one of the two")
    for name in inputs:  # before a long read of those that are there
        if name != "-" and not os.path.exists(name):
            raise CannotJudge(f"{name or 'an empty path'} does not exist", "give a file, a folder, or - for stdin")
    for name in dict.fromkeys(inputs):
        paths = list(_walk(name, frozenset())) if name != "-" and os.path.isdir(name) else [name]
        if not paths:
            raise CannotJudge(
                f"the folder {name} holds no file", "check the path; names that start with a dot are skipped"
            )
        for path in paths:
            yield from _read(path, form)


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


class _Expanded(gzip.GzipFile):
    def readinto(self, buffer: Any) -> int:
        EXPANDED.check(self.name, self.tell())
        return super().readinto(buffer)


def _read(path: str, form: Form) -> Iterator[Batch]:
    label, name = STDIN if path == "-" else path, path.lower()
    framing = _BY_SUFFIX.get(os.path.splitext(name.removesuffix(".gz"))[1])
    if form.framing and not (framing and form.framing == "delimited"):  # with which a folder may hold JSON too
        framing = FRAMINGS[form.framing]
    elif form.at is not None:
        framing = FRAMINGS["json"]
    framing = framing or Framing(framings.whole, "binary", "file")
    try:
        source: Any = sys.stdin.buffer if path == "-" else (_Expanded if name.endswith(".gz") else open)(path, "rb")
        with framings.Stream(source, framings.CHUNK) as stream:  # buffered again, so that `peek` waits for a pipe
            if stream.isatty():
                raise CannotJudge(f"{label} is a terminal", "pipe the messages in, or name a file")
            # An empty file is a message with nothing set, but an empty pipe means that its writer failed.
            if not stream.peek() and (path == "-" or not os.path.isfile(path)):
                raise CannotJudge(f"nothing was written to {label}", "check the command that feeds it")
            yield from _batches(framing.split(stream), Batch([], framing.encoding, label, 1, framing.unit), form)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CannotJudge(
            f"{label} is cut off, or is not a gzip file: {error}", "copy it again, or rename it"
        ) from error
    except OSError as error:
        raise cannot_read(label, error) from error


def _batches(frames: framings.Frames, first: Batch, form: Form) -> Iterator[Batch]:
    messages: list[bytes] = []
    places: list[int] = []
    (_, encoding, label, number, unit, _), (_, confluent, at) = first, form
    place, size, last = int(unit == "line"), 0, encoding
    try:
        for data, step in frames:
            if data is not None:
                if at is not None:
                    data, encoding = _at_key(data, at)
                if confluent and encoding == "binary":
                    data = _after_confluent_header(data)
                if messages and (len(messages) == _BATCH or size > MIB or encoding != last):
                    yield Batch(messages, last, label, number, unit, places)
                    messages, places, number, size = [], [], number + len(messages), 0
                messages.append(data)
                places.append(place)
                size, last = size + len(data), encoding
            place += step
    except (Damage, UnicodeError, EOFError) as damage:
        where = Batch([b""], last, label, number + len(messages), unit, [place]).record(0).where
        remedy = "check the flags that say how it is stored, such as --framing; if it is damaged, capture it again"
        raise CannotJudge(f"{where}: {damage}", remedy) from damage
    if messages:
        yield Batch(messages, last, label, number, unit, places)


def _at_key(record: bytes, keys: str) -> tuple[bytes, Encoding]:
    value = json.loads(record.decode(errors="surrogatepass"))
    for key in keys.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str):
        return framings.from_base64("".join(value.split())), "binary"
    if not isinstance(value, dict):
        raise Damage(f"it has neither an object nor base64 at {keys}")
    return framings.from_text(json.dumps(value, ensure_ascii=False)), "json"


def _after_confluent_header(data: bytes) -> bytes:
    """A zero, the schema's id in four bytes, and a counted list of indexes in zigzag varints."""
    count, end = varint_at(data, 5)
    for _ in range(min(count // 2, len(data))):
        end = varint_at(data, end)[1]
    if end > len(data) or data[0] or count % 2:
        raise Damage("it does not start with the Confluent Schema Registry's header")
    return data[end:]
