"""Where an element stands in its file's text."""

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
        self.lines = file.text.split(b"\n") if file.text is not None else None
        locations = file.source_info.location if file.source_info else ()
        self._spans: dict[tuple[int, ...], Sequence[int]] = {tuple(at.path): at.span for at in reversed(locations)}

    def span(self, location: tuple[int, ...]) -> tuple[int, int, int, int] | None:
        """First line and column, last line and the column after it: all from 0, as protoc counts."""
        span = self._spans.get(location)
        return (span[0], span[1], span[-2] if len(span) == 4 else span[0], span[-1]) if span else None

    def of(self, element: Element, part: tuple[int, ...] = ()) -> Position:
        own = element.location
        places = [own + part] if part else []
        places += [_PACKAGE] if isinstance(element, File) else [own + _NAME, own]
        span = next(filter(None, map(self.span, places)), None)
        if self.lines is None:
            return Position(span[0] + 1, span[1] + 1) if span else Position()
        first, start, last, end = span or (0, 0, 0, 1)
        line = self.lines[first]
        column = character_column(line, start)
        end_column = character_column(line, end) if last == first else len(line.decode(errors="replace")) + 1
        return Position(
            first + 1, column, end_column, line.decode(errors="replace") if len(line) < _LONGEST_LINE else None
        )
