"""The one edit that proto-guard makes to a schema."""

from typing import NamedTuple

Span = tuple[int, int]  # both ends included


class Reservation(NamedTuple):
    """Numbers and names that a message or an enum should reserve."""

    spans: tuple[Span, ...]
    names: tuple[str, ...]
