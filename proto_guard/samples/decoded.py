"""Reads a runtime's message back into a sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf import message_factory

from proto_guard.errors import CannotJudge
from proto_guard.samples.values import Sample, Value
from proto_guard.samples.wire import encode
from proto_guard.schema.model import Field, File, Message

ANY = "google.protobuf.Any"


class TypeUrl(str):
    """The first field of an Any, which remembers what the second holds."""

    message: Message
    sample: Sample


class Carried(bytes):
    """The value of a `bytes` field, which remembers what it encodes."""

    message: Message
    sample: Sample


def carry(message: Message, sample: Sample) -> Carried:
    data = Carried(encode(sample))
    data.message, data.sample = message, sample
    return data


def pack(holder: Message, message: Message, sample: Sample, url: str | None = None) -> Sample:
    """A sample of `holder`, which is Any."""
    name = TypeUrl(url or f"type.googleapis.com/{message.full_name}")
    name.message, name.sample = message, sample
    data = encode(sample)
    return {holder.by_number[1]: [name], holder.by_number[2]: [data] if data else []}


def unreadable_key(holder: str) -> CannotJudge:
    """proto2 lets such a message parse."""
    return CannotJudge(
        f"{holder} has a map key that is not valid UTF-8, which Python's Protobuf runtime cannot look up",
        "leave that message out",
    )


class Decoder:
    """For messages that these files, or their extensions, define."""

    def __init__(self, files: Iterable[File], *, unpack: bool = False) -> None:
        self.files = list(files)
        self._unpack = unpack

    def find(self, name: str) -> Any:
        return next((file.symbols[name] for file in self.files if name in file.symbols), None)

    def sample(self, decoded: Any, message: Message) -> Sample:
        """Maps come in key order, which runtimes do not agree on."""
        sample: Sample = {}
        for described, content in decoded.ListFields():
            field = self.find(described.full_name) if described.is_extension else message.by_number[described.number]
            if not field:
                continue
            if field.entry:
                if any(isinstance(it, bytes) for it in content):
                    raise unreadable_key(f"a message that sets {field.full_name}")
                key, value = field.entry.fields
                sample[field] = [{key: [it], value: [self._value(value, content[it])]} for it in sorted(content)]
            else:
                values = content if field.repeated else [content]
                sample[field] = [self._value(field, it) for it in values]
        if self._unpack and message.full_name == ANY:
            return self._repacked(decoded, message) or sample
        return sample

    def _value(self, field: Field, content: Any) -> Value:
        value: Value = self.sample(content, field.message) if field.message else content
        return value

    def _repacked(self, decoded: Any, holder: Message) -> Sample | None:
        inner = self.find(decoded.type_url.rpartition("/")[2])
        if not isinstance(inner, Message):
            return None
        described = decoded.DESCRIPTOR.file.pool.FindMessageTypeByName(inner.full_name)
        content = message_factory.GetMessageClass(described).FromString(decoded.value)
        return pack(holder, inner, self.sample(content, inner), decoded.type_url)


def occurrences(sample: Sample) -> Iterator[tuple[Field, Value]]:
    """Every value, at any depth."""
    for field, values in sample.items():
        for value in values:
            yield field, value
            if isinstance(value, dict | TypeUrl | Carried):
                yield from occurrences(value if isinstance(value, dict) else value.sample)
