"""Values from the same place in many messages, each knowing the way back to its outermost message."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from proto_guard.findings.effects import Sight
from proto_guard.replay.columns import Aligned, Column, shown


class Hit(NamedTuple):
    """The messages of a batch in which one field is hurt."""

    field: str
    is_refusal: bool
    messages: Collection[int]
    sight: Callable[[int], Sight]  # of one of those; worked out only for an example


class Rows(NamedTuple):
    olds: Sequence[Any]
    news: Sequence[Any]
    holders: Sequence[int]  # for each row, its row in `above`; at the top, its message in the batch
    above: Rows | None = None
    field: str = ""  # the full name of the field that holds the rows
    column: Column | None = None  # None where the rows are just some of those above
    keys: Sequence[Any] | None = None

    def inside(self, column: Column, field: str, aligned: Aligned) -> Rows:
        return Rows(aligned.olds, aligned.news, aligned.holders, self, field, column, aligned.keys)

    def only(self, chosen: Sequence[int]) -> Rows:
        return Rows([self.olds[row] for row in chosen], [self.news[row] for row in chosen], chosen, self, self.field)

    def without(self, left_out: Collection[int]) -> Rows:
        return self.only([row for row in range(len(self.olds)) if row not in left_out]) if left_out else self

    def hit(self, field: str, hurt: Sequence[int], sight: Callable[[int], Sight], *, refusal: bool = False) -> Hit:
        """`sight` describes one of the rows."""
        messages = hurt
        rows: Rows | None = self
        while rows:
            if not isinstance(rows.holders, range):
                messages = list(map(rows.holders.__getitem__, messages))
            rows = rows.above
        return Hit(field, refusal, messages, lambda message: sight(hurt[messages.index(message)]))

    def path(self, row: int, last: str = "") -> str:
        steps = [last] if last else []
        rows: Rows | None = self
        while rows:
            holder = rows.holders[row]
            if rows.column and rows.keys is not None:
                steps.append(f"{rows.column.step}[{shown(rows.keys[row])}]")
            elif rows.column and rows.column.field.repeated:
                steps.append(f"{rows.column.step}[{row - rows.holders.index(holder)}]")
            elif rows.column:
                steps.append(rows.column.step)
            rows, row = rows.above, holder
        return ".".join(reversed(steps))
