"""Builds a witness: really writes a message with one schema, and reads it with the other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from proto_guard.findings.finding import Witness
from proto_guard.rules.field_values import default_text
from proto_guard.rules.record import Harm, Probe
from proto_guard.samples.values import Sample, minimal, typical
from proto_guard.samples.wire import encode
from proto_guard.schema.model import Field, Message
from proto_guard.schema.runtime import runtime_for

_ATTEMPTS = 6
_LONGEST_ERROR = 120


def first_witness(harms: Iterable[Harm]) -> tuple[Harm, Witness] | None:
    """Prefers old data read by new code, which cannot be rolled out around."""
    probed = sorted((harm for harm in harms if harm.probe), key=lambda harm: harm.reader != "new")
    for harm in probed[:_ATTEMPTS]:
        try:
            if witness := _run(harm):
                return harm, witness
        except Exception:  # whatever the runtime refuses, a verdict stands without its witness
            continue
    return None


def _run(harm: Harm) -> Witness | None:
    probe = harm.probe
    assert probe
    written = [field for field, _ in probe.writes]
    holder = probe.writer or written[0].owner
    writer, reader = (step.owner for step in probe.via[0]) if probe.via else (holder, probe.reader)
    sent = _instance(writer, written)
    sent.ParseFromString(encode(_sample(probe, holder)))
    received = _instance(reader, probe.watch)
    if probe.encoding == "binary":
        data = sent.SerializeToString()
        payload, failure = data.hex(), _read_binary(received, data)
    else:
        payload, failure = _through_json(sent, received, proto_names=probe.encoding == "json-proto-names")
    if not failure and not received.IsInitialized():
        failure = f"required field {', '.join(received.FindInitializationErrors())} is missing"
    wrote = _describe(sent, [step for step, _ in probe.via], written)
    if failure:
        read = f"an error: {failure.splitlines()[0][:_LONGEST_ERROR]}"
    else:
        read = _describe(received, [step for _, step in probe.via], probe.watch)
    if wrote == read:
        return None
    return Witness(
        "binary" if probe.encoding == "binary" else "json",
        "old" if harm.reader == "new" else "new",
        writer.full_name,
        reader.full_name,
        payload,
        wrote,
        read,
    )


def _sample(probe: Probe, holder: Message) -> Sample:
    sample = minimal(holder)
    for field, values in probe.writes:
        sample[field] = [typical(field)] if values is None else list(values)
    for step, _ in reversed(probe.via):
        sample = {**minimal(step.owner), step: [sample]}
    return sample


def _instance(message: Message, fields: Sequence[Field]) -> Any:
    for field in fields:  # an extension's file may be another than its message's
        runtime_for(field.file)
    return runtime_for(message.file).message_class(message.full_name)()


def _read_binary(received: Any, data: bytes) -> str | None:
    from google.protobuf.message import DecodeError

    try:
        received.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError):
        return "the message does not parse"
    return None


def _through_json(sent: Any, received: Any, *, proto_names: bool) -> tuple[str, str | None]:
    from google.protobuf import json_format

    pools = [message.DESCRIPTOR.file.pool for message in (sent, received)]
    text = json_format.MessageToJson(
        sent, preserving_proto_field_name=proto_names, indent=None, descriptor_pool=pools[0]
    )
    try:
        json_format.Parse(text, received, ignore_unknown_fields=True, descriptor_pool=pools[1])
    except json_format.ParseError as error:
        return text, str(error)
    return text, None


def _describe(message: Any, via: Sequence[Field], watched: Sequence[Field]) -> str:
    """The message in text format, and what the watched fields read as where they are unset."""
    from google.protobuf import text_format

    parts = [text_format.MessageToString(message, as_one_line=True, as_utf8=True)]
    present = _numbers_set(message, via)
    path = "".join(f"{step.name}." for step in via)
    for field in watched:
        if field.number not in present:
            name = path + (field.json_name if field.is_extension else field.name)
            parts.append(f"no {name}" if field.default is None else f"{name}: {default_text(field)} (unset)")
    return ", ".join(filter(None, parts)) or "an empty message"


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
            fields = {field.number: held for field, held in (value[0] if step.repeated else value).ListFields()}
    return set(fields)
