"""Where an element lies in its file's text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from proto_guard.schema.model import Element, File
from proto_guard.schema.text import character_column

_NAME, _PACKAGE = (1,), (2,)
_LONGEST_LINE = 400


class Position(NamedTuple):
    line: int | None = None
    column: int | None = None
    end_column: int | None = None
    source_line: str | None = None


class Positions:
    """Of one file that was compiled with positions."""

    def __init__(self, file: File) -> None:
        self._lines = file.text.split(b"\n") if file.text is not None else None
        locations = file.source_info.location if file.source_info else ()
        self._spans: dict[tuple[int, ...], Sequence[int]] = {tuple(at.path): at.span for at in reversed(locations)}

    def of(self, element: Element, part: tuple[int, ...] = ()) -> Position:
        own = element.location
        places = [own + part] if part else []
        places += [_PACKAGE] if isinstance(element, File) else [own + _NAME, own]
        span = next(filter(None, map(self._spans.get, places)), None)
        # protoc counts from 0, and gives the last line only where it is not the first.
        first, start, *last, end = span or (0, 0, 1)
        if self._lines is None:
            return Position(first + 1, start + 1) if span else Position()
        line = self._lines[first]
        text = line.decode(errors="replace")
        end_column = character_column(line, end) if last in ([], [first]) else len(text) + 1
        shown = text if len(line) < _LONGEST_LINE else None
        return Position(first + 1, character_column(line, start), end_column, shown)
