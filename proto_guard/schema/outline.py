"""The types that a schema's text declares and uses, read without compiling it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from proto_guard.schema.text import Token, joined, tokens

SCALARS = frozenset(
    (
        "double", "float", "int32", "int64", "uint32", "uint64", "sint32", "sint64",
        "fixed32", "fixed64", "sfixed32", "sfixed64", "bool", "string", "bytes",
    )
)  # fmt: skip
_MODIFIERS = ("optional", "required", "repeated", "export", "local")
_HOLDS_FIELDS = ("message", "group", "oneof", "extend")


class TypeUse(NamedTuple):
    written: str
    scope: str  # the full name of the message or package in which it is written
    field: str = ""  # the full name of the field that has this type, if it is a field
    options: tuple[Token, ...] = ()  # that field's, with their brackets


class _Block(NamedTuple):
    keyword: str
    scope: str


class Outline:
    """Of a text that does not compile, it holds what could be made out."""

    def __init__(self, text: bytes, package: str) -> None:
        self.types: set[str] = set()  # the full names of messages and enums
        self.extensions: set[str] = set()
        self.uses: list[TypeUse] = []
        self.enum_ends: list[int] = []  # the offset of each enum's closing brace
        self._blocks = [_Block("file", package)]
        for statement, end in _statements(text):
            if end.text == b"}":
                self._close(end)
            else:
                self._read(statement, opens=end.text == b"{")

    def _close(self, brace: Token) -> None:
        if len(self._blocks) > 1 and self._blocks.pop().keyword == "enum":
            self.enum_ends.append(brace.start)

    def _read(self, statement: list[Token], *, opens: bool) -> None:
        block = self._blocks[-1]
        words = [token.text.decode(errors="replace") for token in statement]
        if words and words[0] in _MODIFIERS:
            del words[0]
        keyword = words[0] if words else ""
        if keyword == "rpc" and block.keyword == "service":
            self.uses += (TypeUse(written, block.scope) for written in _rpc_types(words))
        elif block.keyword in _HOLDS_FIELDS and keyword != "option" and "=" in words[2:]:
            self._read_field(words[: words.index("=", 2)], statement, block)
        if opens:
            self._open(keyword, words[1:], block.scope)

    def _read_field(self, head: list[str], statement: list[Token], block: _Block) -> None:
        *kind, name = head
        if "[" in head:  # the options of an extension range
            return
        if block.keyword == "extend":
            self.extensions.add(joined(block.scope, name.lower() if kind == ["group"] else name))
        written = "".join(kind[4:-1] if kind[:2] == ["map", "<"] else kind)
        if written not in SCALARS and written != "group":
            bracket = next((index for index, token in enumerate(statement) if token.text == b"["), len(statement))
            self.uses.append(TypeUse(written, block.scope, joined(block.scope, name), tuple(statement[bracket:])))

    def _open(self, keyword: str, rest: list[str], scope: str) -> None:
        if keyword in ("message", "enum", "group") and rest:
            scope = joined(scope, rest[0])
            self.types.add(scope)
        elif keyword == "extend":
            self.uses.append(TypeUse("".join(rest), scope))
        self._blocks.append(_Block(keyword, scope))


def _statements(text: bytes) -> Iterator[tuple[list[Token], Token]]:
    """Each with the `;`, `{` or `}` that ends it. Braces in an option's value end nothing."""
    statement: list[Token] = []
    depth = 0
    for token in tokens(text):
        word = token.text
        starts_value = word == b"{" and bool(statement) and statement[-1].text == b"="
        if not depth and not starts_value and word in (b";", b"{", b"}"):
            yield statement, token
            statement = []
            continue
        statement.append(token)
        if word in (b"[", b"{"):
            depth += 1
        elif word in (b"]", b"}") and depth:
            depth -= 1


def _rpc_types(words: list[str]) -> Iterator[str]:
    for start, word in enumerate(words):
        if word == "(" and ")" in words[start:]:
            inside = words[start + 1 : words.index(")", start)]
            yield "".join(inside[1:] if inside[:1] == ["stream"] else inside)
