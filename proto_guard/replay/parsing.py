"""Reads one stored message with one schema, as an application would."""

from __future__ import annotations

import json
import re
from typing import Any

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from proto_guard.files import decode_text, to_utf8
from proto_guard.replay.framings import Encoding
from proto_guard.samples.scalars import FILES_WITH_JSON_FORM

NOT_JSON = "it is not JSON"  # starts a reason that quotes nothing of the message
# The pure-Python runtime raises the last two for bad UTF-8 and deep nesting.
BINARY_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)
# The JSON and text parsers let these through for values of the wrong shape.
_TEXT_ERRORS = (ValueError, TypeError, KeyError, AttributeError, OverflowError)
_STRING_COMMENT_OR_CR = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#[^\r\n]*|\r\n?""")


class Refusal(Exception):
    """The schema does not read the message. Its text says why."""


def text_of(data: bytes) -> str:
    """Text format with LF line ends, as only those end a comment. A CR inside a string is data, and stays."""
    text = decode_text(data)
    if "\r" not in text:
        return text
    return _STRING_COMMENT_OR_CR.sub(lambda found: "\n" if found[0][0] == "\r" else found[0], text)


def json_of(data: bytes) -> Any:
    try:
        text = to_utf8(data).decode()
        document = json.loads(text)
        if "\\u" in text:  # an escape can spell half of a surrogate pair, on which the runtime fails
            json.dumps(document, ensure_ascii=False).encode()
    except (UnicodeDecodeError, UnicodeEncodeError) as error:
        raise Refusal(f"{NOT_JSON}: it holds text that is not valid Unicode ({error.reason})") from error
    except (ValueError, RecursionError) as error:
        raise Refusal(f"{NOT_JSON}: {error}") from error
    return document


def has_own_json_form(described: Any) -> bool:
    """Of a runtime's message descriptor: whether its JSON is anything but an object of its fields."""
    return described.file.name in FILES_WITH_JSON_FORM


def parse(message_class: Any, data: bytes, encoding: Encoding, *, skip_unknown: bool = False, types: Any = None) -> Any:
    """Required fields are not asked for: see `IsInitialized`.

    For JSON and text, `skip_unknown` passes over unknown names, and `types` is the pool that has an Any's type.
    """
    decoded = message_class()
    pool = types or message_class.DESCRIPTOR.file.pool
    try:
        if encoding == "binary":
            decoded.MergeFromString(data)
        elif encoding == "json":
            document = json_of(data)
            if not isinstance(document, dict) and not has_own_json_form(message_class.DESCRIPTOR):
                raise Refusal("it is not a JSON object")
            json_format.ParseDict(document, decoded, ignore_unknown_fields=skip_unknown, descriptor_pool=pool)
        else:
            text_format.Parse(
                text_of(data),
                decoded,
                descriptor_pool=pool,
                allow_unknown_field=skip_unknown,
                allow_unknown_extension=skip_unknown,
            )
    except (json_format.Error, text_format.Error, *BINARY_ERRORS, *_TEXT_ERRORS) as error:
        raise Refusal(str(error).partition("\n")[0][:300] or type(error).__name__) from error
    return decoded
