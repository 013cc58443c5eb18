"""Which version can read what another wrote, worked out from the readers that each harm names."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from proto_guard.config.policy import Policy
from proto_guard.findings.weighing import weigh
from proto_guard.languages.usage import Usage
from proto_guard.levels import RANK, JsonReaders, Level, Side
from proto_guard.rules.engine import Breach
from proto_guard.rules.record import Harm

Answer = Literal["yes", "binary only", "no", "unknown"]
Order = Literal["any order", "readers first", "writers first", "together", "unknown"]


class Reason(NamedTuple):
    rule: str
    symbol: str
    level: Level
    blocks: bool  # False for a caution: the data is read, but something deserves a look
    message: str


class Cell(NamedTuple):
    reasons: list[Reason]
    unjudged: list[str]  # files that do not compile on one side

    @property
    def answer(self) -> Answer:
        broken = {reason.level for reason in self.reasons if reason.blocks}
        return "no" if "wire" in broken else "unknown" if self.unjudged else "binary only" if broken else "yes"

    @property
    def cautioned(self) -> bool:
        return self.answer == "yes" and bool(self.reasons)


class Step(NamedTuple):
    old: str
    new: str
    order: Order
    code_breaks: list[Reason]


class Matrix:
    """Versions come oldest first. It states facts, so a waived break is in it like any other."""

    def __init__(self, versions: Sequence[str], level: Level, json_readers: JsonReaders) -> None:
        self.versions = versions
        self.level = level
        self.json_readers: JsonReaders | Literal["mixed"] = json_readers  # mixed where overrides set the other kind
        self.cells = {pair: Cell([], []) for pair in itertools.product(versions, repeat=2)}  # by (writer, reader)
        self._code_breaks: dict[tuple[str, str], list[Reason]] = {}

    def add(self, old: str, new: str, breach: Breach, policy: Policy, usage: Usage | None) -> None:
        if policy.json_readers != self.json_readers and any(harm.needs_strict_json for harm in breach.harms):
            self.json_readers = "mixed"
        harms = list(_facts(breach, policy, usage))
        on_data = [harm for harm in harms if harm.level in ("wire", "json")]
        effects = [effect for harm in on_data for effect in _effects(breach, harm)]
        for side, pair in (("new", (old, new)), ("old", (new, old))):
            if felt := [harm for harm in effects if harm.reader == side]:
                self.cells[pair].reasons.append(_gravest(breach, felt))
        if on_code := [harm for harm in harms if harm.blocks and harm.level not in ("wire", "json")]:
            self._code_breaks.setdefault((old, new), []).append(_gravest(breach, on_code))

    def add_unjudged(self, old: str, new: str, paths: Sequence[str]) -> None:
        for pair in ((old, new), (new, old)):
            self.cells[pair].unjudged.extend(paths)

    def steps(self) -> Iterator[Step]:
        for old, new in itertools.pairwise(self.versions):
            order = _order(self.cells[old, new], self.cells[new, old])
            yield Step(old, new, order, self._code_breaks.get((old, new), []))


def _facts(breach: Breach, policy: Policy, usage: Usage | None) -> Iterator[Harm]:
    """The harms to the languages and JSON readers in use. Switching a rule off does not change what can be read."""
    in_use = Policy(languages=policy.languages, json_readers=policy.json_readers)
    for harm in breach.harms:
        if RANK[harm.level] <= RANK[policy.level] and (weight := weigh(breach._replace(harms=[harm]), in_use, usage)):
            yield from weight.harms


def _effects(breach: Breach, harm: Harm) -> Iterator[Harm]:
    """The harm, for each reader that feels it. One that names no reader hurts both, unless its rule says more."""
    sides: tuple[Side, ...] = ("new", "old")
    if harm.reader:
        sides = (harm.reader,)
    elif breach.rule.fails_calls:
        sides = ("new",)
    elif breach.rule.retires or harm.in_swap:
        sides, harm = ("new",), harm._replace(blocks=False)
    return (harm._replace(reader=side) for side in sides)


def _gravest(breach: Breach, harms: list[Harm]) -> Reason:
    harm = min(harms, key=lambda it: (not it.blocks, RANK[it.level], not it.needs_strict_json))
    message = f"{breach.message}: {harm.note}" if harm.note else breach.message
    return Reason(breach.rule.id, breach.symbol, harm.level, harm.blocks, message)


def _order(new_reads_old: Cell, old_reads_new: Cell) -> Order:
    if "unknown" in (new_reads_old.answer, old_reads_new.answer):
        return "unknown"
    if new_reads_old.answer == "yes":
        # A caution for old readers alone, such as a value added to a closed enum, is avoided by the order too.
        free = old_reads_new.answer == "yes" and (new_reads_old.cautioned or not old_reads_new.cautioned)
        return "any order" if free else "readers first"
    return "writers first" if old_reads_new.answer == "yes" else "together"
