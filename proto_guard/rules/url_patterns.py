"""The requests that a route of google.api.http matches, and those that two routes share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

ONE, MANY = "*", "**"
_WILDCARDS = (ONE, MANY)
_VARIABLE = re.compile(r"{[^}=]*(?:=([^}]*))?}")


class Pattern(NamedTuple):
    """`**` stands for one segment or more: with none it is the collection, which no client asks for as an item."""

    segments: tuple[str, ...]  # the HTTP method comes first, and may be a wildcard too
    verb: str  # the custom one, after a colon

    def __str__(self) -> str:
        return f"{self.segments[0]} /{'/'.join(self.segments[1:])}{':' * bool(self.verb)}{self.verb}"

    @property
    def literals(self) -> int:
        return sum(segment not in _WILDCARDS for segment in self.segments)


def pattern_of(method: str, template: str) -> Pattern:
    path = _VARIABLE.sub(lambda variable: variable[1] or ONE, template)
    *first, last = path.removeprefix("/").split("/")
    last, _, verb = last.partition(":")
    return Pattern((method, *first, last), verb)


def fixed_words(pattern: Pattern) -> Iterator[tuple[int, str]]:
    """What each matching request has at an index of its segments. After a `**`, that counts from the end."""
    for places in (range(len(pattern.segments)), range(-1, -len(pattern.segments) - 1, -1)):
        for place in places:
            if pattern.segments[place] == MANY:
                break
            if pattern.segments[place] != ONE:
                yield place, pattern.segments[place]


def _shared_segment(one: str, other: str) -> str | None:
    if one in _WILDCARDS:
        return ONE if other in _WILDCARDS else other or None
    return one if one == other or (one and other in _WILDCARDS) else None


def shared(one: Pattern, other: Pattern) -> Pattern | None:
    """The shortest requests that both match. Clients escape a colon in a variable, so no wildcard matches a verb."""
    if one.verb != other.verb:
        return None
    ends = len(one.segments), len(other.segments)
    queue = [(0, 0)]
    matched: dict[tuple[int, int], tuple[str, ...]] = {(0, 0): ()}  # by how far each pattern has come
    for here, there in queue:
        if here == ends[0] or there == ends[1]:
            continue
        segment = _shared_segment(one.segments[here], other.segments[there])
        if segment is None:
            continue
        steps = [(here + 1, there + 1)]
        if one.segments[here] == MANY:
            steps.append((here, there + 1))
        if other.segments[there] == MANY:
            steps.append((here + 1, there))
        for step in steps:
            if step not in matched:
                matched[step] = (*matched[here, there], segment)
                queue.append(step)
    return Pattern(matched[ends], one.verb) if ends in matched else None


def covers(wide: Pattern, narrow: Pattern) -> bool:
    """Whether the first matches every request that the second does."""
    reached = {0}  # how many of the narrow one's segments may be matched so far
    for segment in wide.segments:
        waiting = [at for at in reached if at < len(narrow.segments)]
        if segment == MANY and waiting:
            reached = set(range(min(waiting) + 1, len(narrow.segments) + 1))
        else:
            reached = {at + 1 for at in waiting if _covers_segment(segment, narrow.segments[at])}
    return wide.verb == narrow.verb and len(narrow.segments) in reached


def _covers_segment(wide: str, narrow: str) -> bool:
    return wide == narrow or (wide == ONE and narrow not in (MANY, ""))


def yields_to(one: Pattern, other: Pattern) -> bool:
    """Whether a router that prefers the more specific route gives the other what the two share."""
    if covers(one, other) or covers(other, one):
        return not covers(other, one)
    return _vagueness(one) > _vagueness(other)


def _vagueness(pattern: Pattern) -> list[int]:
    return [{ONE: 1, MANY: 2}.get(segment, 0) for segment in pattern.segments]
