"""Parses the values of custom options without their definitions, so that every field may occur several times."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from proto_guard.schema.limits import MAX_NESTING
from proto_guard.schema.option_statements import Setting

# A name such as `true` is a str, and a quoted string is bytes. A message holds each field's occurrences.
Aggregate = dict[str, list["Written"]]
Written = int | float | str | bytes | Aggregate

_STEP = re.compile(r"\(([\w.]+)\)|(\w+)")
_NAME = re.compile(rb"[A-Za-z_]\w*")
_INTEGER = re.compile(rb"(?P<hex>0[xX][0-9a-fA-F]{1,16})|(?P<octal>0[0-7]{0,22})|[1-9]\d{0,19}")
_FLOAT = re.compile(rb"((?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[fF]?")
_BEFORE_EXPONENT_SIGN = re.compile(rb"[\d.]+[eE]")
_ESCAPE = re.compile(
    rb"(?P<utf16>(?:\\u[0-9a-fA-F]{4})+)|\\U(?P<utf32>000[0-9a-fA-F]{5}|0010[0-9a-fA-F]{4})"
    rb"|\\[xX](?P<hex>[0-9a-fA-F]{1,2})|\\(?P<octal>[0-7]{1,3})|\\(?P<letter>[abfnrtv\\?'\"])"
)
_CONTROLS = bytes.maketrans(b"abfnrtv", b"\a\b\f\n\r\t\v")
_CLOSERS = {b"{": b"}", b"<": b">"}
_QUOTES = (b'"', b"'")
NOT_FINITE = ("inf", "infinity", "nan")


class _Malformed(Exception):
    """No compiler has checked this text."""


def extensions_named(setting: Setting) -> list[str]:
    """As written: the option first, then the extensions of its value's types."""
    return [extension for extension, _ in _STEP.findall(setting.name) if extension]


def occurrences(settings: Iterable[Setting]) -> list[Written]:
    """What these settings of one option add up to: one value, or several of a repeated option."""
    root: list[Written] = []
    for setting in settings:
        steps = [_short(extension or field) for extension, field in _STEP.findall(setting.name)]
        if len(steps) > MAX_NESTING:
            steps[MAX_NESTING:] = [".".join(steps[MAX_NESTING:])]
        place = root
        for step in steps[1:]:
            holder = place[-1] if place else None
            if not isinstance(holder, dict):
                holder = {}
                place.append(holder)
            place = holder.setdefault(step, [])
        place += _values(setting.value)
    return root


def _short(name: str) -> str:
    """An extension goes by its last name, as it does in a compiled value."""
    return name.rpartition(".")[2]


def _values(words: Sequence[bytes]) -> list[Written]:
    parser = _Parser(words)
    try:
        values = parser.values(0)
        parser.expect(b"")
    except _Malformed:
        # Its words still tell whether it was edited.
        return [b" ".join(words).decode(errors="backslashreplace")]
    return values


class _Parser:
    """Protobuf's text format. Past the last word comes the empty one."""

    def __init__(self, words: Sequence[bytes]) -> None:
        self._left = list(reversed(words))

    def values(self, depth: int) -> list[Written]:
        """One value, or those of a list."""
        if not self._skip(b"["):
            return [self._value(depth)]
        items: list[Written] = []
        while not self._skip(b"]"):
            items.append(self._value(depth))
            self._skip(b",")
        return items

    def expect(self, word: bytes) -> None:
        if self._peek() != word:
            raise _Malformed

    def _peek(self) -> bytes:
        return self._left[-1] if self._left else b""

    def _take(self) -> bytes:
        if not self._left:
            raise _Malformed
        return self._left.pop()

    def _skip(self, *words: bytes) -> bool:
        is_there = self._peek() in words
        if is_there:
            self._take()
        return is_there

    def _value(self, depth: int) -> Written:
        if self._peek() in _CLOSERS:
            return self._aggregate(depth + 1)
        if self._peek().startswith(_QUOTES):
            return self._string()
        if self._skip(b"-"):
            return -self._number()
        name = self._peek()
        return self._take().decode() if _NAME.fullmatch(name) else self._number()

    def _aggregate(self, depth: int) -> Aggregate:
        if depth > MAX_NESTING:
            raise _Malformed
        closer = _CLOSERS[self._take()]
        fields: Aggregate = {}
        while not self._skip(closer):
            name = self._field_name()
            self._skip(b":")
            fields.setdefault(name, []).extend(self.values(depth))
            self._skip(b",", b";")
        return fields

    def _field_name(self) -> str:
        if not self._skip(b"["):
            if not _NAME.fullmatch(self._peek()):
                raise _Malformed
            return self._take().decode()
        name = ""
        while not self._skip(b"]"):
            name += self._take().decode(errors="replace")
        is_type_url = "/" in name
        return name if is_type_url else _short(name)

    def _string(self) -> bytes:
        parts = []
        while self._peek().startswith(_QUOTES):
            literal = self._take()
            if len(literal) < 2:  # a quote that nothing closes
                raise _Malformed
            parts.append(_ESCAPE.sub(_unescape, literal[1:-1]))
        return b"".join(parts)

    def _number(self) -> int | float:
        word = self._take()
        if _BEFORE_EXPONENT_SIGN.fullmatch(word):  # `1e-5` is three tokens
            word += self._take() + self._take()
        if integer := _INTEGER.fullmatch(word):
            return int(word, 16 if integer["hex"] else 8 if integer["octal"] else 10)
        if real := _FLOAT.fullmatch(word):
            return float(real[1])
        if word.decode(errors="replace").lower() in NOT_FINITE:
            return float(word)
        raise _Malformed


def _unescape(found: re.Match[bytes]) -> bytes:
    if found["letter"]:
        return found["letter"].translate(_CONTROLS)
    if found["hex"]:
        return bytes([int(found["hex"], 16)])
    if found["octal"]:
        return bytes([int(found["octal"], 8) % 256])
    if found["utf32"]:
        text = chr(int(found["utf32"], 16))
    else:  # decoded together, so that surrogates pair up
        units = bytes.fromhex(found["utf16"].replace(b"\\u", b"").decode())
        text = units.decode("utf-16-be", "surrogatepass")
    return text.encode(errors="surrogatepass")
