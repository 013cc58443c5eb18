"""Finds the custom options in schema text, and the element that each is set on."""

from __future__ import annotations

from typing import NamedTuple

from proto_guard.schema.text import tokens

_OPENING, _CLOSING = (b"{", b"[", b"<"), (b"}", b"]", b">")


class Setting(NamedTuple):
    """One `(a.b).c = 1`, as tokens, so that layout and comments are no part of it."""

    name: str  # all that stands before the equals sign
    value: tuple[bytes, ...]


class _Block(NamedTuple):
    owner: str  # what an `option` statement in it is set on
    scope: str  # what its members' names start with


def settings_by_element(text: bytes) -> dict[str, list[Setting]]:
    """By each element's name within the package. The file's own are under the empty name."""
    words = [token.text for token in tokens(text)]
    found: dict[str, list[Setting]] = {}
    blocks = [_Block("", "")]
    head: list[bytes] = []  # the statement so far

    def take(owner: str, start: int, *ends: bytes) -> int:
        end = _end_of_setting(words, start, ends)
        if setting := _custom_setting(words[start:end]):
            found.setdefault(owner, []).append(setting)
        return end

    index = 0
    while index < len(words):
        word = words[index]
        if word == b"option" and not head:
            index = take(blocks[-1].owner, index + 1, b";")
        elif word == b"[":
            member = _within(blocks[-1].scope, _member_name(head))
            while index < len(words) and words[index] != b"]":
                index = take(member, index + 1, b",", b"]")
        elif word in (b";", b"{", b"}"):
            if word == b"{":
                blocks.append(_opened(head, blocks[-1].scope))
            elif word == b"}" and len(blocks) > 1:
                blocks.pop()
            head = []
        else:
            head.append(word)
        index += 1
    return found


def _end_of_setting(words: list[bytes], start: int, ends: tuple[bytes, ...]) -> int:
    depth = 0
    for index in range(start, len(words)):
        word = words[index]
        if depth == 0 and word in ends:
            return index
        depth += (word in _OPENING) - (word in _CLOSING)
    return len(words)


def _custom_setting(words: list[bytes]) -> Setting | None:
    equals = words.index(b"=") if b"=" in words else len(words)
    name = b"".join(words[:equals]).decode(errors="replace")
    return Setting(name, tuple(words[equals + 1 :])) if "(" in name else None


def _member_name(head: list[bytes]) -> bytes:
    """Of a field or an enum value. An extension range has none, and goes by its numbers."""
    if b"=" not in head[1:]:
        return b" ".join(head)
    *before, name = head[: head.index(b"=", 1)]
    return name.lower() if before[-1:] == [b"group"] else name


def _opened(head: list[bytes], scope: str) -> _Block:
    if not head or head[0] == b"extend":
        return _Block(scope, scope)
    if b"=" in head:  # a group
        name = head[head.index(b"=") - 1]
    elif head[0] == b"rpc" and len(head) > 1:
        name = head[1]
    else:
        name = head[-1]
    owner = _within(scope, name)
    return _Block(owner, scope if head[0] == b"oneof" else owner)


def _within(scope: str, name: bytes) -> str:
    own = name.decode(errors="replace")
    return f"{scope}.{own}" if scope else own
