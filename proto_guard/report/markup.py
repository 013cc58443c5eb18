"""Puts any text into Markdown so that it stays text."""

import re
from collections.abc import Callable

from proto_guard.console import printable

Spelling = Callable[[str], str]  # `escape` or `code`; in plain text, `str`
# An underscore inside a word is no emphasis, and field names are full of them.
_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+>#=]|(?<=\s)#+$")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
# Hosts find mentions, references, links and emoji after rendering, where a backslash no longer protects them.
_LINKED = re.compile(
    r"@(?=[\w.-]|\\[_-])|#(?=\d)|:(?=//)|(?<![^\W_])(?:www(?=\.)|GH(?=-\d))"
    r"|:(?=[\w+-]*[a-z][\w+-]*:|[+-]1:)|(?<!\w):(?=100:|1234:)",
    re.IGNORECASE,
)
_ZERO_WIDTH_SPACE = "&#8203;"


def escape(text: str) -> str:
    """One line of prose."""
    text = printable(text).strip().replace("&", "&amp;").replace("<", "&lt;")
    text = _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", text))
    return _LINKED.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def with_commands(text: str) -> str:
    """Prose whose `commands` stay code. As prose they could get an invisible character, and fail when pasted."""
    first, *rest = re.split(r"(?<= )`([^`]+)`", text)
    pieces = [escape(first)]
    for command, after in zip(rest[::2], rest[1::2], strict=True):
        gap = " " if after.startswith(" ") and after.strip() else ""
        pieces.append(code(command) + gap + escape(after))
    return " ".join(filter(None, pieces))


def code(text: str) -> str:
    """A code span; prose for what renderers disagree on inside one."""
    return escape(text) if re.search(r"[`|<]|\]\(", text) or not text.strip() else f"`{printable(text)}`"
