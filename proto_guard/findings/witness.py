"""Builds a witness: really writes a message with one schema, and reads it with the other."""

from __future__ import annotations

import io
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from google.protobuf.text_encoding import CEscape

from proto_guard.diff.members import label_of
from proto_guard.errors import sparing_the_verdict
from proto_guard.findings.finding import Witness
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.encoding import another, is_writable, telling
from proto_guard.rules.field_values import default_text
from proto_guard.rules.record import Harm, Probe
from proto_guard.samples.values import Sample, Value, minimal
from proto_guard.samples.wire import encode
from proto_guard.schema.model import Field, Message
from proto_guard.schema.runtime import runtime_for
from proto_guard.schema.runtime_versions import is_repeated

_ATTEMPTS = 6
_LONGEST_ERROR = 120
_WIDE = 100  # fields in a message
_least = remembered(minimal)  # a wide message may have a finding on every field


def first_witness(harms: Iterable[Harm], *, strict_json: bool = False) -> tuple[Harm, Witness] | None:
    """Prefers old data read by new code, which cannot be rolled out around."""
    probed = sorted((harm for harm in harms if harm.probe), key=lambda harm: harm.reader != "new")
    for harm in probed[:_ATTEMPTS]:
        with sparing_the_verdict():
            if witness := _run(harm, telling, strict_json) or _run(harm, another, strict_json):
                return harm, witness
    return None


def _run(harm: Harm, choose: Callable[[Field], Value], strict_json: bool) -> Witness | None:
    probe = harm.probe
    assert probe
    writes = tuple((field, [choose(field)] if values is None else values) for field, values in probe.writes)
    probe = probe._replace(writes=writes)
    way_out, way_in = [step for step, _ in probe.via], [step for _, step in probe.via]
    written = [field for field, _ in probe.writes]
    holder = probe.writer or written[0].owner
    writer, reader = (way_out[0].owner, way_in[0].owner) if probe.via else (holder, probe.reader)
    if not all(map(is_writable, [holder, *(step.owner for step in way_out)])):
        return None
    if any(field.holds_opaque for field in (*written, *probe.watch)):  # it may as well be an enum
        return None
    sent = _instance(writer, [*written, *way_out])
    sent.ParseFromString(encode(_sample(probe, holder)))
    received = _instance(reader, [*probe.watch, *way_in])
    if probe.encoding == "binary":
        data = sent.SerializeToString()
        payload, failure = data.hex(), _read_binary(received, data)
    else:
        proto_names = probe.encoding == "json-proto-names"
        payload, failure = _through_json(sent, received, proto_names=proto_names, strict=strict_json)
        if harm.needs_strict_json and not failure:  # only a refusal shows that harm
            return None
    if not failure and not received.IsInitialized():
        failure = f"required field {', '.join(received.FindInitializationErrors())} is missing"
    wrote = _describe(sent, way_out, written)
    if failure:
        read = f"an error: {failure.splitlines()[0][:_LONGEST_ERROR]}"
    else:
        read = _describe(received, way_in, probe.watch)
    if wrote == read or (not failure and (_reordered(sent, received) or _reads_the_same_by_default(probe, received))):
        return None
    encoding: Literal["binary", "json"] = "binary" if probe.encoding == "binary" else "json"
    side: Side = "old" if harm.reader == "new" else "new"
    return Witness(encoding, side, writer.full_name, reader.full_name, payload, wrote, read)


def _reordered(sent: Any, received: Any) -> bool:
    """Two fields that trade numbers show nothing if they hold the same value, as required ones may."""
    wrote, read = sent.ListFields(), received.ListFields()
    same_order = list(_words(wrote)) == list(_words(read))
    return not same_order and list(_words(wrote, by_name=True)) == list(_words(read, by_name=True))


def _reads_the_same_by_default(probe: Probe, received: Any) -> bool:
    """A value that is dropped shows nothing if it is also the reader's default."""
    if len(probe.writes) != 1 or len(probe.watch) != 1:
        return False
    [(written, values)], [watched] = probe.writes, probe.watch
    if not values or written.repeated or watched.default is None or watched.in_map or written.kind != watched.kind:
        return False
    if watched.number in _numbers_set(received, [step for _, step in probe.via]):
        return False
    value = values[0]
    if written.enum and isinstance(value, int):
        return value in written.enum.by_number and written.enum.by_number[value].name == default_text(watched)
    return (value.encode() if isinstance(value, str) else value) == watched.default


def _sample(probe: Probe, holder: Message) -> Sample:
    sample = dict(_least(holder))
    sample.update((field, list(values or ())) for field, values in probe.writes)
    for step, _ in reversed(probe.via):
        sample = {**_least(step.owner), step: [sample]}
    return sample


def _instance(message: Message, fields: Sequence[Field]) -> Any:
    runtime = runtime_for(message.file)
    for field in fields:  # an extension's file may be another than its message's
        runtime.load(field.file)
    return runtime.message_class(message.full_name)()


def _read_binary(received: Any, data: bytes) -> str | None:
    from google.protobuf.message import DecodeError

    try:
        received.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError):
        return "the message does not parse"
    return None


def _through_json(sent: Any, received: Any, *, proto_names: bool, strict: bool) -> tuple[str, str | None]:
    from google.protobuf import json_format

    own_pool, readers_pool = sent.DESCRIPTOR.file.pool, received.DESCRIPTOR.file.pool
    text = json_format.MessageToJson(
        sent, preserving_proto_field_name=proto_names, indent=None, descriptor_pool=own_pool
    )
    # A payload that its own writer cannot read shows nothing about the change, so that failure is not caught.
    json_format.Parse(text, _narrowed(type(sent)(), text), descriptor_pool=own_pool)
    try:
        with warnings.catch_warnings():  # the runtime warns of some values that it still takes
            warnings.simplefilter("ignore")
            target = _narrowed(received, text)
            json_format.Parse(text, target, ignore_unknown_fields=not strict, descriptor_pool=readers_pool)
    except json_format.ParseError as error:
        return text, str(error)
    return text, None


def _narrowed(message: Any, text: str) -> Any:
    """The message, listing only the fields whose JSON names are in the text.

    The runtime's parser indexes every listed field on each call, and a wide message may have a witness for each.
    """
    descriptor = message.DESCRIPTOR
    if len(descriptor.fields) < _WIDE:
        return message
    payload = json.loads(text)
    if not isinstance(payload, dict):
        return message
    by_json_name = _by_json_name(descriptor)
    fields = [by_json_name[key] for key in payload if key in by_json_name]
    return _Overlay(message, DESCRIPTOR=_Overlay(descriptor, fields=fields))


@remembered
def _by_json_name(descriptor: Any) -> dict[str, Any]:
    return {field.json_name: field for field in descriptor.fields}


class _Overlay:
    """Acts as `real`, but for the attributes given."""

    def __init__(self, real: Any, **attributes: Any) -> None:
        vars(self).update(attributes, __real__=real)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__real__, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__real__, name, value)


def _describe(message: Any, via: Sequence[Field], watched: Sequence[Field]) -> str:
    """The message in text format, and what the watched fields read as where they are unset."""
    parts = [" ".join(_words(message.ListFields()))]
    present = _numbers_set(message, via)
    path = "".join(f"{step.name}." for step in via)
    for field in watched:
        if field.number not in present:
            name = path + label_of(field)
            parts.append(f"no {name}" if field.default is None else f"{name}: {default_text(field)} (unset)")
    return ", ".join(filter(None, parts)) or "an empty message"


def _words(fields: Iterable[tuple[Any, Any]], by_name: bool = False) -> Iterator[str]:
    """Text format on one line. The runtime's own printer fails on a map that holds invalid UTF-8."""
    contents = dict(fields)
    order = sorted(contents, key=lambda field: field.name) if by_name else contents
    for field in order:
        name = f"[{field.full_name}]" if field.is_extension else field.name
        content, kind = contents[field], field.message_type
        values = content if is_repeated(field) else [content]
        for value in values:
            if kind:
                is_map = kind.GetOptions().map_entry
                inner = zip(kind.fields, (value, content[value]), strict=True) if is_map else value.ListFields()
                yield from (name, "{", *_words(inner, by_name), "}")
            else:
                yield f"{name}: {_scalar_text(field, value)}"


def _scalar_text(field: Any, value: Any) -> str:
    """The runtime's printer is slow to load, and only a float needs it."""
    if field.enum_type and value in field.enum_type.values_by_number:
        return str(field.enum_type.values_by_number[value].name)
    if isinstance(value, str | bytes):
        content: Any = value  # the runtime's type stubs allow only bytes
        return f'"{CEscape(content, field.type != field.TYPE_BYTES)}"'
    if isinstance(value, int):
        return str(value).lower()

    from google.protobuf import text_format

    text = io.StringIO()
    text_format.PrintFieldValue(field, value, text)
    return text.getvalue()


def _numbers_set(message: Any, via: Sequence[Field]) -> set[int]:
    """Which fields are set in the message at the end of `via`."""
    fields = {field.number: value for field, value in message.ListFields()}
    for step in via:
        if step.number not in fields:
            return set()
        value = fields[step.number]
        if step.entry:
            fields = dict(enumerate(next(iter(value.items())), 1))
        else:
            inner = value[0] if step.repeated else value
            fields = {field.number: content for field, content in inner.ListFields()}
    return set(fields)
