"""The one rule against a mistaken type or framing: the input must hold some field of the named type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from proto_guard.errors import CannotJudge
from proto_guard.replay.framings import CHUNK, framing_of
from proto_guard.replay.inputs import Batch, Record
from proto_guard.replay.parsing import Refusal, parse
from proto_guard.replay.redaction import Redaction

NO_FIELD = "it holds none of that type's fields"
Type = tuple[Any, Any]  # a message's class, and `types` as for `parse`


def fit(record: Record, message_class: Any, types: Any = None) -> bool | str:
    """Whether it sets a field. If it is not empty either, why it is not of the type."""
    try:
        decoded = parse(message_class, record.data, record.encoding, skip_unknown=True, types=types)
        if decoded.ListFields():
            return True
        parse(message_class, record.data, record.encoding, types=types)  # it refuses an unknown name
    except Refusal as refusal:
        return "it does not parse" if record.encoding == "binary" else str(refusal)
    return NO_FIELD if decoded.SerializePartialToString() else False


def checked(batches: Iterable[Batch], versions: Sequence[Type], redaction: Redaction) -> Iterator[tuple[Batch, bool]]:
    """Each with whether it is a stray: a file of one message, of another type. Raises for a whole stream of such."""
    is_any_set, first_error = False, None
    for _, of_file in groupby(batches, lambda batch: batch.file):
        is_set, error = False, None
        for batch in of_file:
            for record in batch.records():
                fits = [] if is_set else [fit(record, *version) for version in versions]
                if is_set := is_set or True in fits:
                    break
                if all(fits) and not error:
                    error = wrong_type(record, versions[0][0], str(fits[0]), redaction)
            yield batch, bool(error) and batch.unit == "file"
        if error and not is_set and batch.unit != "file":
            raise error
        is_any_set, first_error = is_any_set or is_set, first_error or error
    if not is_any_set:
        cause = f"there is no message in the input that sets a field of {versions[0][0].DESCRIPTOR.full_name}"
        raise first_error or CannotJudge(cause, "check that the capture was written")


def wrong_type(record: Record, message_class: Any, why: str, redaction: Redaction) -> CannotJudge:
    why = why if record.encoding == "binary" else redaction.reason(why)
    remedy = "check --message, and the flags that say how it is stored: --framing, --confluent and --at"
    if record.data.startswith(b"version https://git-lfs"):
        remedy = "it is a Git LFS pointer: run `git lfs pull`"
    elif record.data.startswith(b"\x1f\x8b"):
        remedy = "it is compressed: end its name in .gz, or pipe it through `gzip -dc`"
    elif record.offset is None and record.line is None:
        name = framing_of(record.data[:CHUNK], ("json", "tfrecord", "grpc", "length32", "hex", "base64", "delimited"))
        remedy = f"if it holds many messages, pass --framing {name}; else check --message" if name else remedy
    return CannotJudge(f"{record.where} does not look like a {message_class.DESCRIPTOR.full_name}: {why}", remedy)
