"""What a replay of real messages found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Sight(NamedTuple):
    """One value in one message."""

    path: str  # from the outermost message, as in `lines[2].qty`
    old: str | None
    new: str | None  # None where today's schema has no such field, or refuses the message
    reason: str | None = None  # of a refusal


class Example(NamedTuple):
    where: str
    file: str
    number: int
    offset: int | None
    line: int | None
    sight: Sight


@dataclass
class Effect:
    """How many messages one thing happened to, and the first."""

    count: int = 0
    first: Example | None = None


@dataclass
class FieldEffects:
    changed: Effect = field(default_factory=Effect)
    refused: Effect = field(default_factory=Effect)


@dataclass
class Outcome:
    """Against one baseline. A message counts in one of the three totals at most."""

    baseline: str
    old_name: str
    new_name: str
    changed: int = 0
    refused: int = 0
    unreadable: Effect = field(default_factory=Effect)  # by the baseline itself
    fields: dict[str, FieldEffects] = field(default_factory=dict)
    touched: Counter[str] = field(default_factory=Counter)  # each field that differs, with how many messages set it


class Replay(NamedTuple):
    message: str
    total: int
    outcomes: Sequence[Outcome]
    notices: Sequence[str]
    details: Sequence[str]  # for --verbose

    @property
    def ok(self) -> bool:
        return not any(outcome.changed or outcome.refused for outcome in self.outcomes)
