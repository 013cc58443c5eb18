"""Reads nanopb's options: the lines of an `.options` file, and the values that any place may hold."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from proto_guard.files import decode_text
from proto_guard.memo import remembered
from proto_guard.schema.option_literals import occurrences
from proto_guard.schema.option_statements import Setting
from proto_guard.schema.text import tokens

Options = dict[str, Any]
UNREADABLE = "unreadable"  # stands among the options of whatever an unreadable line may be about

_STORAGE = dict(enumerate(("FT_DEFAULT", "FT_CALLBACK", "FT_STATIC", "FT_IGNORE", "FT_POINTER", "FT_INLINE")))
_WIDTHS = {0: "IS_DEFAULT", 8: "IS_8", 16: "IS_16", 32: "IS_32", 64: "IS_64"}
_TYPES = (
    "DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 ENUM SFIXED32 SFIXED64 "
    "SINT32 SINT64"
)
_ENUMS: dict[str, dict[Any, str]] = {
    "type": _STORAGE,
    "fallback_type": _STORAGE,
    "int_size": _WIDTHS,
    "mangle_names": dict(enumerate(("M_NONE", "M_STRIP_PACKAGE", "M_FLATTEN", "M_PACKAGE_INITIALS"))),
    "type_override": {number: f"TYPE_{name}" for number, name in enumerate(_TYPES.split(), 1)},
    "label_override": {1: "LABEL_OPTIONAL", 2: "LABEL_REQUIRED", 3: "LABEL_REPEATED"},
}
_NUMBERS = ("max_size", "max_length", "max_count", "msgid")
_TEXTS = ("package", "callback_datatype")
_SWITCHES = (
    "fixed_length", "fixed_count", "long_names", "skip_message", "no_unions", "anonymous_oneof", "proto3",
    "proto3_singular_msgs", "enum_to_string", "enum_validate", "submsg_callback", "discard_deprecated",
)  # fmt: skip
_NOT_JUDGED = (
    "packed_struct", "packed_enum", "enum_intsize", "callback_function", "descriptorsize", "default_has", "include",
    "exclude", "sort_by_tag", "initializer", "discard_unused_automatic_types",
)  # fmt: skip
_TRUTHS = {"true": True, "True": True, "t": True, 1: True, "false": False, "False": False, "f": False, 0: False}
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*""", re.DOTALL
)
_PATTERN = re.compile(r"[\w.*?/\[\]!-]+")
_MEANT_FOR_NANOPB = re.compile(
    r"max_(size|length|count)\b|\b(FT|IS)_[A-Z\d]|^[\w*]*[.*][\w.*]*[ \t]+\w+:", re.MULTILINE
)


class Line(NamedTuple):
    text: str
    pattern: str  # of names, with a shell's wildcards
    options: Options


@remembered
def lines_of(content: bytes) -> list[Line]:
    """No lines if the file is another program's."""
    text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), decode_text(content))
    if "\0" in text:  # a git filter has scrambled it
        return [Line("(not text)", "*", {UNREADABLE: True})]
    lines = [_line(it.strip()) for it in text.splitlines() if it.strip()]
    is_ours = any(UNREADABLE not in line.options for line in lines) or _MEANT_FOR_NANOPB.search(text)
    return lines if is_ours else []


def _line(text: str) -> Line:
    pattern, *rest = text.split(None, 1)
    if not _PATTERN.fullmatch(pattern):
        return Line(text, "*", {UNREADABLE: True})
    words = [token.text for token in tokens(" ".join(rest).encode())]
    [written] = occurrences([Setting("(nanopb)", (b"{", *words, b"}"))])
    if not written or not isinstance(written, dict):
        return Line(text, pattern, {UNREADABLE: True})
    return Line(text, pattern, understood(written))


def understood(written: dict[str, Any]) -> Options:
    """Each value in one spelling. No compiler may have checked them."""
    options: Options = {}
    for name, given in written.items():
        if name not in _NOT_JUDGED:
            value = _value(name, given[-1] if given and isinstance(given, list) else given)
            options.update({UNREADABLE: True} if value is None else {name: value})
    return options


def _value(name: str, value: Any) -> Any:
    if name in _TEXTS and isinstance(value, str | bytes):
        return decode_text(value) if isinstance(value, bytes) else value
    if not isinstance(value, str | int):
        return None
    if name in _ENUMS:
        return value if value in _ENUMS[name].values() else _ENUMS[name].get(value)
    if name in _SWITCHES:
        return _TRUTHS.get(value)
    return value if name in _NUMBERS and isinstance(value, int) else None
