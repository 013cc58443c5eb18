"""Where a waiver's comment goes: on lines that the change has edited anyway, so that it adds no merge conflict."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from proto_guard.checker.plan import Comparison
from proto_guard.findings.finding import Finding
from proto_guard.rules.engine import Breach
from proto_guard.schema.model import Element, EnumValue, Field, File, Message, Reserving

# The numbers of `reserved_range` and `reserved_name` in the descriptors of a message and of an enum.
_IN_MESSAGE, _IN_ENUM = (9, 10), (4, 5)
_STEP = b"  "


class Spot(NamedTuple):
    line: int  # from 0: the one that the comment goes above
    indent: bytes


class LineMap:
    """From the lines of one text to those of an edited copy."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old = [line.strip() for line in old.split(b"\n")]
        self._new = [line.strip() for line in new.split(b"\n")]

    @cached_property
    def _steps(self) -> Sequence[tuple[str, int, int, int, int]]:
        return difflib.SequenceMatcher(None, self._old, self._new).get_opcodes()

    def place_of(self, line: int) -> int:
        """For one that is gone, where it stood."""
        for _, old_start, old_end, new_start, new_end in self._steps:
            if old_start <= line < old_end:
                return min(new_start + line - old_start, new_end)
        return len(self._new) - 1


class CommentPlaces:
    def __init__(self) -> None:
        self._spans: dict[File, dict[tuple[int, ...], range]] = {}
        self._maps: dict[tuple[File, File], LineMap] = {}

    def spot(self, finding: Finding, breach: Breach, comparison: Comparison) -> Spot:
        """The finding has a line."""
        assert finding.line
        [file] = comparison.new.compile([finding.path], positions=True)
        if breach.deletes and breach.new:
            if (line := self._reserved_line(file, breach.old, breach.new)) is not None:
                return _above(file, line)
            if spot := self._where_it_stood(file, breach, comparison):
                return spot
        return _above(file, finding.line - 1)

    def _reserved_line(self, file: File, member: Element, parent: Element) -> int | None:
        if not isinstance(member, Field | EnumValue) or not isinstance(parent, Reserving):
            return None
        ranges, names = _IN_MESSAGE if isinstance(parent, Message) else _IN_ENUM
        steps = [(ranges, at) for at, (low, high) in enumerate(parent.reserved_ranges) if low <= member.number <= high]
        steps += ((names, at) for at, name in enumerate(parent.proto.reserved_name) if name == member.name)
        for step in steps:
            if lines := self._lines(file, (*parent.location, *step)):
                return lines[0]
        return None

    def _where_it_stood(self, file: File, breach: Breach, comparison: Comparison) -> Spot | None:
        """Inside its parent, unless that is all on one line."""
        assert breach.new
        assert file.text is not None
        body = range(-1, file.text.count(b"\n") + 1)
        if not isinstance(breach.new, File):
            body = self._lines(file, breach.new.location)
        if len(body) < 2:
            return None
        inside = Spot(body[0] + 1, _above(file, body[0] + 1).indent or _STEP)
        old = breach.old.file
        if old.text is None or old.path not in comparison.old.snapshot.ids:  # the baseline has no source
            return None if isinstance(breach.new, File) else inside
        [old] = comparison.old.compile([old.path], positions=True)
        stood = self._lines(old, breach.old.location)
        if not stood:
            return None
        if (old, file) not in self._maps:
            self._maps[old, file] = LineMap(old.text or b"", file.text)
        line = self._maps[old, file].place_of(stood[0])
        return Spot(min(max(line, body[0] + 1), body[-1]), _above(old, stood[0]).indent)

    def _lines(self, file: File, location: tuple[int, ...]) -> range:
        if file not in self._spans:
            spans = self._spans[file] = {}
            for at in file.source_info.location if file.source_info else ():
                first, _, *last, _ = at.span  # protoc gives the last line only where it is not the first
                spans.setdefault(tuple(at.path), range(first, max([first, *last]) + 1))
        return self._spans[file].get(location, range(0))


def _above(file: File, line: int) -> Spot:
    text = (file.text or b"").split(b"\n")[line]
    return Spot(line, text.removesuffix(text.lstrip(b" \t")))
