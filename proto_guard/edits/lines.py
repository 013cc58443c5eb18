"""The lines of a text, whichever way they end."""

from __future__ import annotations

import re

_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    return _LINE.findall(text)


def line_end_of(text: str) -> str:
    found = re.search(r"\r\n|\n|\r(?!\r*\n)", text)
    return found[0] if found else "\n"


def insert_paragraph(text: str, at: int, paragraph: str) -> str:
    """Put LF-ended lines at the start of a line or the end of the text, with a blank line on either side."""
    end = line_end_of(text)
    before, after = text[:at], text[at:]
    if before and not before.endswith(("\n", "\r")):
        before += end
    if before and lines_of(before)[-1].strip():
        before += end
    if after and lines_of(after)[0].strip():
        after = end + after
    return before + paragraph.replace("\n", end) + after
