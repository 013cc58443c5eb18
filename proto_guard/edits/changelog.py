"""Puts an entry at the top of a Markdown changelog, below its title and introduction."""

from __future__ import annotations

import re
from collections.abc import Iterator

from proto_guard.edits.lines import insert_paragraph, lines_of
from proto_guard.files import decode_text, encode_like

_NEW_FILE = "# Schema changelog\n"
_HEADING = re.compile(r"(?P<marks>#{1,6})\s+(?P<words>.*)")
_UNDERLINE = re.compile(r"=+|-{2,}")
_NAMES_A_RELEASE = re.compile(r"\d\.\d|^\W*(v?\d|unreleased)", re.IGNORECASE)


def prepend_entry(name: str, data: bytes, entry: str) -> bytes:
    """Unchanged if the entry is already the first."""
    text = decode_text(data) if data.strip() else _NEW_FILE
    at = _first_entry(text)
    first = re.sub(r"\r*\n|\r", "\n", text[at:]).lstrip("\n")
    return data if first.startswith(entry) else encode_like(name, insert_paragraph(text, at, entry), data)


def _first_entry(text: str) -> int:
    title_end = 0
    for start, end, depth, words in _headings(text):
        if depth > 1 or title_end or _NAMES_A_RELEASE.search(words):
            return start
        title_end = end
    return title_end


def _headings(text: str) -> Iterator[tuple[int, int, int, str]]:
    """(start, end, depth, words), outside front matter, code blocks and HTML comments."""
    at, previous, closer = 0, "", ""
    for line in lines_of(text):
        start, at, words = at, at + len(line), line.strip()
        if closer:
            closer = "" if closer in words else closer
        elif words.startswith(("```", "~~~")) or (words == "---" and not start):
            closer = words[:3]
        elif words.startswith("<!--"):
            closer = "" if "-->" in words else "-->"
        elif heading := _HEADING.match(line):
            yield start, at, len(heading["marks"]), heading["words"]
        elif previous.strip() and _UNDERLINE.fullmatch(words):
            yield start - len(previous), at, 1 if "=" in words else 2, previous
        else:
            previous = line
            continue
        previous = ""
