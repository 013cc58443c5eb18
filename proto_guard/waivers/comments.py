"""Adds and removes waiver comments in a schema's own line ends and encoding."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

from proto_guard.config.settings import Waiver
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, sniff_encoding, to_utf8
from proto_guard.schema.text import comments, tidy, tokens
from proto_guard.waivers.reading import Written, inline_waivers, subject, waiver_comment, written_waivers

_BLANKS = b" \t\r\f\v"


class Comment(NamedTuple):
    line: int  # from 0: the one that it goes above
    indent: bytes
    text: str


class _Text:
    """A file's bytes, in UTF-8 unless they are in an 8-bit encoding."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._mark, self._encoding = sniff_encoding(data)
        self.text = to_utf8(data)
        # Lines that end in a lone CR are read as if it were LF, which moves nothing.
        self.view = self.text if b"\n" in self.text else self.text.replace(b"\r", b"\n")
        self.is_latin = decode_text(data).encode() != self.text
        if self._saved(self.text) != data:
            name = self._encoding.upper()
            raise CannotJudge(f"{path} is not valid {name}, so an edit would damage it", "save it as UTF-8")

    def _saved(self, text: bytes) -> bytes:
        return self._mark + (text if self._encoding == "utf-8" else text.decode().encode(self._encoding))

    def edited(self, replacements: Sequence[tuple[int, int, bytes]]) -> bytes:
        """Each is a start, an end and what goes between. Only comments may change."""
        pieces: list[bytes] = []
        done = 0
        for start, end, added in sorted(replacements, key=lambda replacement: replacement[0]):
            pieces += (self.text[done:start], added)
            done = max(done, end)
        data = self._saved(b"".join([*pieces, self.text[done:]]))
        before, after = (_code(view) for view in (self.view, _Text(self._path, data).view))
        if before != after:
            raise CannotJudge(
                f"nothing was written, because the edit would change more than comments in {self._path}",
                "edit its waivers by hand",
            )
        return data


def can_be_comment(rule: str, symbol: str, change: str | None, reason: str) -> bool:
    """Whether the comment would be one line that reads back as this waiver."""
    text = waiver_comment(rule, symbol, change, reason)
    if any(unicodedata.category(it) in ("Cc", "Cs", "Zl", "Zp") for it in text.replace("\t", " ")):
        return False
    try:
        [read] = inline_waivers("", text.encode())
    except CannotJudge:
        return False
    return read.reason == reason and subject(read) == subject(read._replace(symbol=symbol, change=change))


def add_comments(path: str, data: bytes, additions: Sequence[Comment]) -> bytes:
    """Each stands between blank lines, above any documentation: generators copy a comment that touches an element."""
    file = _Text(path, data)
    view = file.view
    starts = [0, *(found.end() for found in re.finditer(rb"\n", view))]
    covered = {}  # for a line that a comment runs into or stands right above: where that comment's first line starts
    for comment in comments(view):
        first = view.rfind(b"\n", 0, comment.start) + 1
        following = bisect_right(starts, comment.end) + (not view[first : comment.start].strip())
        covered.update(dict.fromkeys(starts[bisect_right(starts, first) : following], first))
    by_place: dict[int, list[bytes]] = {}
    for addition in additions:
        at = starts[min(addition.line, len(starts) - 1)]
        while at in covered and _line_at(view, at).strip() not in (b"", b"}"):
            at = covered[at]
        by_place.setdefault(at, []).append(addition.indent + _encoded(path, addition.text, file))
    insertions = []
    for at, lines in by_place.items():
        above = [b""] if at and _line_at(view, view.rfind(b"\n", 0, at - 1) + 1).strip() else []
        below = [b""] if _line_at(view, at).strip() not in (b"", b"}") else []
        insertions.append((at, at, b"".join(line + _line_end(file, at) for line in (*above, *lines, *below))))
    return file.edited(insertions)


def _line_at(view: bytes, start: int) -> bytes:
    return view[start : view.find(b"\n", start) + 1 or len(view)]


def remove_comments(path: str, data: bytes, waivers: Collection[Waiver]) -> bytes:
    """A line that holds nothing else goes with its waiver."""
    file = _Text(path, data)
    # The waivers were read from the tidy text, which has the same comments in UTF-8.
    pairs = zip(inline_waivers(path, tidy(data)), written_waivers(path, file.view), strict=True)
    cuts = [_cut(file.view, written) for waiver, written in pairs if waiver in waivers]
    if len(cuts) < len(waivers):
        raise CannotJudge(f"nothing was written, because {path} changed meanwhile", "run this again")
    return file.edited(cuts)


def _cut(view: bytes, written: Written) -> tuple[int, int, bytes]:
    comment, row = written.comment, written.row
    start, end = row.start, row.start + len(row.text.rstrip(b"\r"))
    is_whole = row == comment
    # A block of several lines keeps what opens and closes it.
    if not is_whole and row.start == comment.start:
        return start + len(row.text.partition(b"proto-guard")[0].rstrip()), end, b""
    if not is_whole and row.end == comment.end:
        return start + len(row.text) - len(row.text.lstrip()), end - len(b"*/"), b""
    line_start = view.rfind(b"\n", 0, start) + 1
    line_end = view.find(b"\n", end) + 1 or len(view)
    before, after = view[line_start:start], view[end:line_end]
    if not before.strip() and not after.strip():
        return *_with_its_blank_lines(view, line_start, line_end), b""
    if not before.strip():
        return start, end + len(after) - len(after.lstrip(_BLANKS)), b""
    # Between two words a comment is a space.
    gap = b" " if after[:1].strip() else b""
    return line_start + len(before.rstrip(_BLANKS)), end, gap


def _with_its_blank_lines(view: bytes, start: int, end: int) -> tuple[int, int]:
    """Of those around a line, one stays to part its neighbours, and none at the top of a block."""
    above = view.rfind(b"\n", 0, max(start - 1, 0)) + 1
    below = _line_at(view, end)
    if view[above:start].strip() or below.strip():
        return start, end
    return above if view[max(above - 3, 0) : above].rstrip().endswith(b"{") else start, end + len(below)


def _encoded(path: str, text: str, file: _Text) -> bytes:
    try:
        return text.encode("latin-1" if file.is_latin else "utf-8")
    except UnicodeEncodeError as error:
        raise CannotJudge(
            f"{path} is not in Unicode, so a comment in it cannot hold {error.object[error.start]}",
            "word the reason without it, save the file as UTF-8, or leave out --inline",
        ) from error


def _line_end(file: _Text, at: int) -> bytes:
    """That of the line which starts here, else of the one before."""
    end = file.view.find(b"\n", at) + 1 or at
    if not end:
        return b"\n"
    return b"\r\n" if file.text.endswith(b"\r\n", 0, end) else file.text[end - 1 : end]


def _code(view: bytes) -> list[bytes]:
    return [token.text for token in tokens(view)]
