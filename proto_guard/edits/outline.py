"""Where the bodies of messages and enums lie in a schema's text. The text is known to compile."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from proto_guard.schema.text import Token, tokens


class Statement(NamedTuple):
    first: Token
    last: Token


class Body(NamedTuple):
    head: Token  # the first word of the definition
    opening: Token
    closing: Token
    statements: list[Statement]


def bodies(text: bytes) -> dict[str, Body]:
    """Each message, group and enum by its name without the package, as in `Crate.Lid`."""
    found: dict[str, Body] = {}
    _read_body(tokens(text), (), found)
    return found


def top_level(text: bytes) -> Iterator[list[bytes]]:
    """The words of each outermost statement, with its body. This takes any text, also one that does not compile."""
    words: list[bytes] = []
    depth = 0
    for token in tokens(text):
        words.append(token.text)
        depth += (token.text == b"{") - (token.text == b"}")
        if depth <= 0 and token.text in (b";", b"}"):
            yield words
            words = []
    if words:
        yield words


def _read_body(
    stream: Iterator[Token], scope: tuple[str, ...], found: dict[str, Body]
) -> tuple[list[Statement], Token | None]:
    """Reads through the closing brace. Returns the statements and that brace, which a file's top level lacks."""
    statements: list[Statement] = []
    for first in stream:
        if first.text == b"}":
            return statements, first
        *words, last = _head(first, stream)
        if last.text == b"{":
            name = _defined_name([word.text for word in words])
            inner = (*scope, name) if name else scope  # a oneof or an `extend` opens no scope
            members, closing = _read_body(stream, inner, found)
            if name and closing:
                found[".".join(inner)] = Body(first, last, closing, members)
            last = closing or last
        statements.append(Statement(first, last))
    return statements, None


def _head(first: Token, stream: Iterator[Token]) -> list[Token]:
    """A statement through its `;`, or through the brace that opens its body. Option values have braces too."""
    words, depth = [first], 0
    ends = (b";",) if first.text == b"option" else (b";", b"{")
    while depth or words[-1].text not in ends:
        depth += (words[-1].text in (b"[", b"{")) - (words[-1].text in (b"]", b"}"))
        word = next(stream, None)
        if word is None:
            break
        words.append(word)
    return words


def _defined_name(words: list[bytes]) -> str | None:
    if b"=" in words:  # only a group has both a number and a body
        return words[words.index(b"=") - 1].decode()
    return words[-1].decode() if words[-2:-1] in ([b"message"], [b"enum"]) else None
