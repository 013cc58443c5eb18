"""The ways in which a stream holds its messages. To add one, write its function and give it a row in `FRAMINGS`."""

from __future__ import annotations

import base64
import io
import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Literal, NamedTuple

from proto_guard.files import sniff_encoding
from proto_guard.reading import MIB

Encoding = Literal["binary", "json", "text"]
Stream = io.BufferedReader
Frames = Iterator[tuple[bytes | None, int]]  # each message, or None for a gap, with the bytes or lines that it takes
CHUNK = 64 * 1024
LARGEST = 256 * MIB  # of one message
_TOO_LARGE = f"over {LARGEST // MIB} MiB, the limit for one message"
_LONGEST_VARINT = 10
_BLANKS = re.compile("[ \t\n\ufeff]*")
# Where we are among JSON records, and where each character that may come next leads.
_JSON_STEPS = {"top": {"{": "top", "[": "start"}, "start": {"{": "item", "]": "top"}}
_JSON_STEPS |= {"item": {",": "comma", "]": "top"}, "comma": {"{": "item"}}


class Damage(Exception):
    """The stream is not framed as was said. The text quotes nothing of it."""


class Framing(NamedTuple):
    split: Callable[[Stream], Frames]
    encoding: Encoding = "binary"
    unit: Literal["byte", "line", "file"] = "byte"  # in which a message's place is given


def whole(stream: Stream) -> Frames:
    data = b"".join(islice(iter(partial(stream.read, CHUNK), b""), LARGEST // CHUNK + 1))
    if len(data) > LARGEST:
        raise Damage(f"it is {_TOO_LARGE}")
    yield data, 0


def _delimited(stream: Stream) -> Frames:
    # Each zero byte of a fixed header would pass for an empty message.
    if (other := framing_of(stream.peek(), ("grpc", "length32"))) is not None:
        raise Damage(f"its lengths are those of --framing {other}")
    while header := stream.read(1):
        while header[-1] > 0x7F and len(header) < _LONGEST_VARINT:
            header += _header(stream.read(1), 1)
        length = header[0] if len(header) == 1 else varint_at(header, 0)[0]
        yield _body(stream, length), len(header) + length


def _length32(stream: Stream) -> Frames:
    while header := stream.read(4):
        length = int.from_bytes(_header(header, 4), "big")
        yield _body(stream, length), 4 + length


def _grpc(stream: Stream) -> Frames:
    while header := stream.read(5):
        if header[0]:
            raise Damage(
                "it is a compressed gRPC frame, which is not read" if header[0] == 1 else "it is not a gRPC frame"
            )
        length = int.from_bytes(_header(header, 5), "big")
        yield _body(stream, length), 5 + length


def _tfrecord(stream: Stream) -> Frames:
    """The checksum after the message is skipped: the standard library has no CRC-32C, and a loop is too slow."""
    while header := stream.read(12):
        if _masked_crc32c(_header(header, 12)[:8]) != header[8:]:
            raise Damage("its length does not match TFRecord's checksum")
        length = int.from_bytes(header[:8], "little")
        yield _body(stream, length + 4)[:length], 16 + length


def _lines(decode: Callable[[str], bytes], stream: Stream) -> Frames:
    for line in iter(partial(_text(stream).readline, LARGEST + 1), ""):
        if len(line) > LARGEST:
            raise Damage(f"it is {_TOO_LARGE}")
        content = line.strip(" \t\n\ufeff")
        yield (decode(content) if content else None), 1


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text.replace("-", "+").replace("_", "/") + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        raise Damage("it is not base64") from None


def _from_hex(text: str) -> bytes:
    try:
        return bytes.fromhex(text[2:] if text.startswith(("\\x", "0x", "0X")) else text)
    except ValueError:
        raise Damage("it is not hex") from None


def from_text(text: str) -> bytes:
    """What was not Unicode stays so, for the parser to refuse."""
    return text.encode(errors="surrogatepass")


def _json(stream: Stream) -> Frames:
    text, decode, skip = _text(stream), json.JSONDecoder().raw_decode, _BLANKS.match
    buffer, at, place = "", 0, "top"
    while True:
        if at == len(buffer):
            buffer, at = text.read(CHUNK), 0
        if not buffer:
            break
        start, at = at, skip(buffer, at).end()  # type: ignore[union-attr]
        if at > start:
            yield None, buffer.count("\n", start, at)
        elif buffer[at] not in _JSON_STEPS[place]:
            raise Damage(f"it is not JSON: expected {' or '.join(_JSON_STEPS[place])}")
        elif buffer[at] != "{":
            place, at = _JSON_STEPS[place][buffer[at]], at + 1
        else:
            try:
                place, at = _JSON_STEPS[place]["{"], decode(buffer, at)[1]
                yield from_text(buffer[start:at]), buffer.count("\n", start, at)
            except (ValueError, RecursionError) as error:
                buffer, at = buffer[at:] + _rest_of_object(text, error, len(buffer) - at), 0
    if place != "top":
        raise Damage("the stream is cut off inside an array")


def _rest_of_object(text: io.TextIOWrapper, error: Exception, size: int) -> str:
    """More of the text, if the parser may have failed only because the buffer ends."""
    if not isinstance(error, json.JSONDecodeError):
        raise Damage("it is nested too deeply, or a number is too long")
    if size > LARGEST:
        raise Damage(f"it is {_TOO_LARGE}")
    is_at_end = error.msg.startswith("Unterminated") or len(error.doc) - error.pos < len(r"\ud83d\ude9a")
    if is_at_end and (more := text.read(max(CHUNK, size))):
        return more
    raise Damage(f"it is cut off, or is not JSON: {error.msg.removesuffix(' at')}")


FRAMINGS = {
    "grpc": Framing(_grpc),
    "length32": Framing(_length32),
    "tfrecord": Framing(_tfrecord),
    "delimited": Framing(_delimited),
    "base64": Framing(partial(_lines, from_base64), "binary", "line"),
    "hex": Framing(partial(_lines, _from_hex), "binary", "line"),
    "json": Framing(_json, "json", "line"),
    "text": Framing(whole, "text", "file"),
}
JSON_LINES = Framing(partial(_lines, from_text), "json", "line")


def framing_of(opening: bytes, names: tuple[str, ...]) -> str | None:
    """The first that finds messages in these bytes. Only ever for an error."""
    for name in names:
        frames = FRAMINGS[name].split(Stream(io.BytesIO(opening)))
        try:
            if list(islice((data for data, _ in frames if data), 8)):
                return name
        except Damage:
            continue
    return None


def _text(stream: Stream) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, sniff_encoding(stream.peek()[:4])[1], "surrogateescape")


def _header(data: bytes, size: int) -> bytes:
    if len(data) < size:
        raise Damage("the stream is cut off inside its length")
    return data


def _body(stream: Stream, length: int) -> bytes:
    if length > LARGEST:
        raise Damage(f"its length is given as {_TOO_LARGE}")
    if len(data := stream.read(length)) < length:
        raise Damage(f"the stream is cut off after {len(data)} of its {length} bytes")
    return data


@lru_cache(maxsize=4096)
def _masked_crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF ^ int.from_bytes(data, "little")
    for _ in range(8 * len(data)):
        crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8 & 0xFFFFFFFF).to_bytes(4, "little")


def varint_at(buffer: bytes, start: int) -> tuple[int, int]:
    """Its value, and where it ends. One that does not end is over any limit, and ends past the buffer."""
    value = shift = 0
    for byte in buffer[start : start + _LONGEST_VARINT]:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, start + shift // 7
    return LARGEST + 1, len(buffer) + 1
