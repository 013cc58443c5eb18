"""Waivers as steps from one state of an element to another. A break is approved when such steps add up to it.

Only a waiver of the element itself is followed. One for the deletion of a file or message that it moved into proves
nothing: it may have left again, and a move back often needs no waiver.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from proto_guard.config.settings import Waiver
from proto_guard.diff.files import definitions
from proto_guard.diff.pairing import with_nested
from proto_guard.rules import RULES
from proto_guard.rules.engine import Breach
from proto_guard.rules.retiring import NUMBER_REUSED
from proto_guard.schema.model import Element, EnumValue, Field, File, Location
from proto_guard.schema.text import joined, scopes
from proto_guard.waivers.reading import plain_change

Steps = tuple[Waiver, ...]  # in the order in which they were taken
Has = Callable[[Location], bool]
_DELETIONS = ("message-deleted", "enum-deleted")
_ARROW = re.compile(r'(?P<label>[^"]*?: )?(?P<before>.*?) -> (?P<after>.*)')


def _has_nothing(location: Location) -> bool:
    return False


class History:
    """No step leads into a name that the baseline has, or the waivers of that namesake would count."""

    def __init__(
        self, waivers: Iterable[Waiver], baseline_has: Has = _has_nothing, candidate_has: Has = _has_nothing
    ) -> None:
        self._baseline_has = baseline_has
        self._candidate_has = candidate_has
        self._by_symbol: defaultdict[str, list[Waiver]] = defaultdict(list)
        self._renamings: dict[str, Waiver] = {}  # of types, by the former name
        self._reuses: defaultdict[tuple[str, str], list[Waiver]] = defaultdict(list)  # by holder and new member
        self._last_words: set[tuple[str, str]] = set()  # each waiver's rule, and the end of its symbol
        self._trails: dict[Location, dict[Location, Steps]] = {}
        self.consulted: set[Waiver] = set()  # each that was a step, also where another step lacked its waiver
        for waiver in waivers:
            self._by_symbol[waiver.symbol].append(waiver)
            holder, _, word = waiver.symbol.rpartition(".")
            self._last_words.add((waiver.rule, word))
            if waiver.rule == "type-renamed":
                self._renamings[waiver.symbol] = waiver
            elif waiver.rule == NUMBER_REUSED.id:
                self._reuses[holder, _states(waiver.change)[1]].append(waiver)

    @property
    def renames_types(self) -> bool:
        return bool(self._renamings)

    def approval(self, breach: Breach, also_at: Iterable[Location] = ()) -> Steps:
        """The waivers that add up to the breach, or none. `also_at` are other locations that its holder has had."""
        if not self._by_symbol:
            return ()
        steps = self.direct_approval(breach)
        if not steps and not breach.adds and not breach.inner:  # those have today's name, which no trail starts from
            steps = self._after_moves(breach, self._naming(breach.symbol, breach.homes), also_at)
        self.consulted.update(steps)
        return steps

    def direct_approval(self, breach: Breach) -> Steps:
        """The same, without following any move."""
        steps = self._leading_to(breach, self._naming(breach.symbol, breach.homes))
        self.consulted.update(steps)
        return steps

    def names_a_namesake_of(self, breach: Breach) -> bool:
        """Whether other locations of its holder are worth looking for."""
        return (breach.rule.id, breach.old.name) in self._last_words

    def waives_deletion(self, definition: Element) -> bool:
        return any(it.rule in _DELETIONS for it in self._naming(definition.full_name, [definition.file.path]))

    def incomplete(self, breach: Breach) -> Waiver | None:
        """A waiver that would approve the breach, if it named the change."""
        own = self._naming(breach.symbol, breach.homes) if breach.change else ()
        return next((it for it in own if it.rule == breach.rule.id and not it.change), None)

    def successor(self, old: Element, free: Sequence[Element]) -> Element | None:
        """The new definition that waived moves lead to. A renamed type that also changed would look deleted."""
        trail = self.trail(old.identity)
        heirs = [new for new in free if type(new) is type(old) and trail.get(new.identity)] if len(trail) > 1 else []
        return heirs[0] if len(heirs) == 1 else None

    def trail(self, start: Location) -> dict[Location, Steps]:
        """It and the locations after it, with the moves that lead there. None is made twice: `a -> a.v1` has no end."""
        if start not in self._trails:
            ways = self._trails[start] = {start: ()}
            found = [start]
            for location in found:
                for move, later in self.moves_from(location):
                    if move not in ways[location] and later not in ways and not self._baseline_has(later):
                        ways[later] = (*ways[location], move)
                        found.append(later)
        return self._trails[start]

    def moves_from(self, location: Location) -> Iterator[tuple[Waiver, Location]]:
        path, name = location
        for symbol in (path, *scopes(name)):
            for waiver in self._by_symbol.get(symbol, ()):
                if RULES[waiver.rule].relocates and (later := _after(waiver, location)):
                    yield waiver, later

    def leaves(self, inner: Element, home: Element) -> bool:
        """Whether a move takes it out of that file or message, wherever that went."""
        homes = self.trail(location_of(home))
        return not all(
            any(path == there and (isinstance(home, File) or _is_within(name, outer)) for there, outer in homes)
            for path, name in self.trail(inner.identity)
        )

    def _naming(self, symbol: str, paths: Sequence[str]) -> list[Waiver]:
        """A deleted file cannot hold the comment that waives its deletion, so that one may stand in any file."""
        waivers = self._by_symbol.get(symbol, ())
        return [it for it in waivers if it.path in (None, *paths) or (it.line and it.rule == "file-deleted")]

    def _after_moves(self, breach: Breach, own: list[Waiver], also_at: Iterable[Location]) -> Steps:
        holder = holder_of(breach.old)
        trail = self.trail(location_of(holder))
        self.consulted.update(move for way in trail.values() for move in way)
        if breach.rule.relocates and (way := trail.get(location_of(breach.new or holder))):
            return way
        if breach.deletes and breach.old is holder and self._lost_more_elsewhere(holder, breach):
            return ()
        homes = [location_of(holder), *self._later_homes(holder, breach, trail)]
        homes += (later for location in also_at if not self._baseline_has(location) for later in self.trail(location))
        if breach.old is not holder:
            waivers = self._of_member(breach, homes)
        else:
            waivers = [
                it for path, name in homes for it in self._naming(path if isinstance(holder, File) else name, [path])
            ]
        return self._leading_to(breach, [*own, *waivers]) or _replacement(breach, [*own, *waivers])

    def _later_homes(self, holder: Element, breach: Breach, trail: dict[Location, Steps]) -> list[Location]:
        """Where another definition stands today, the waivers are that one's. A harmless move has no waiver."""
        homes = [location for location, way in trail.items() if way and not self._candidate_has(location)]
        today = breach.pairing.became(holder)
        if today and location_of(today) != location_of(holder) and not self._baseline_has(location_of(today)):
            homes.append(location_of(today))
        return homes

    def _of_member(self, breach: Breach, homes: Sequence[Location]) -> list[Waiver]:
        """Its waivers under each name that it has had, in each of its holder's locations."""
        old, new = breach.old, breach.new
        taken = _member_names(old)
        names = [old.name]
        if new and not breach.deletes and new.name not in taken:
            names.append(new.name)
        found: list[Waiver] = []
        for name in names:
            for path, holder in homes:
                for waiver in self._naming(f"{holder}.{name}", [path]):
                    found.append(waiver)
                    later = _states(waiver.change)[1] if RULES[waiver.rule].renames_member else None
                    if later and later not in taken and later not in names:
                        self.consulted.add(waiver)
                        names.append(later)
        return [*found, *self._handed_on(found, homes)]

    def _handed_on(self, waivers: Sequence[Waiver], homes: Sequence[Location]) -> list[Waiver]:
        """The waivers that gave a member's number away, then those that gave it away again."""
        found = [it for it in waivers if it.rule == NUMBER_REUSED.id]
        for reuse in found:
            heir = _states(reuse.change)[1]
            later = (it for path, holder in homes for it in self._naming(f"{holder}.{heir}", [path]))
            if onward := [it for it in later if it.rule == NUMBER_REUSED.id and it not in found]:
                self.consulted.add(reuse)
                found += onward
        return found

    def _lost_more_elsewhere(self, home: Element, breach: Breach) -> bool:
        """What had left it and is gone too did not go with it."""
        inner = with_nested(definitions(home) if isinstance(home, File) else [home])
        return any(not breach.pairing.became(it) and self.leaves(it, home) for it in inner)

    def _leading_to(self, breach: Breach, waivers: Sequence[Waiver]) -> Steps:
        """Those of the element's waivers that make this very change, alone or one after another."""
        change = plain_change(breach.change)
        same_rule = [waiver for waiver in waivers if waiver.rule == breach.rule.id]
        for waiver in reversed(same_rule):
            if plain_change(waiver.change) == change:
                return (waiver,)
        if breach.rule.id == "type-renamed" and (deletions := [it for it in waivers if it.rule in _DELETIONS]):
            return (deletions[-1],)  # its own commit showed it as deleted, since nothing held it
        if breach.rule is NUMBER_REUSED:  # the number may have had other owners
            by_heir = self._reuses.get((breach.symbol.rpartition(".")[0], _states(change)[1]), ())
            return tuple(it for it in by_heir if it.path in (None, *breach.homes))[:1]
        if breach.rule.repair == "restore":
            return _covering_parts(change, same_rule)
        start, goal = _states(change)
        ways: dict[str, Steps] = {start: ()}
        states = [start]
        for state in states if goal else ():
            onward = [waiver for waiver in same_rule if _states(waiver.change)[0] == state]
            # A field that holds a renamed type has changed no further.
            onward += filter(None, [self._renamings.get(state) if ways[state] else None])
            for waiver in onward:
                self.consulted.add(waiver)
                if (later := _states(waiver.change)[1]) not in ways:
                    ways[later] = (*ways[state], waiver)
                    states.append(later)
        return ways.get(goal, ())


def location_of(element: Element) -> Location:
    """A file has a name in its package that no definition can have, so only moves of the whole file take it along."""
    return (element.path, joined(element.package, "*")) if isinstance(element, File) else element.identity


def turned_round(reuse: Waiver) -> Waiver:
    """The waiver of the same clash of numbers, had the two members come in the other order."""
    owner, heir = _states(reuse.change)
    holder = reuse.symbol.rpartition(".")[0]
    return reuse._replace(symbol=f"{holder}.{heir}", change=f"{heir} -> {owner}", path=None, line=None)


def _states(change: str | None) -> tuple[str, str]:
    """What a change leads from and to. In `go_package: a -> b` the label belongs to both."""
    found = _ARROW.fullmatch(plain_change(change))
    if not found:
        return "", ""
    label = found["label"] or ""
    return label + found["before"], label + found["after"]


def _covering_parts(change: str, waivers: Sequence[Waiver]) -> Steps:
    """For a change that is a list."""
    by_part = {part: waiver for waiver in waivers for part in plain_change(waiver.change).split(", ")}
    parts = change.split(", ")
    return tuple(dict.fromkeys(by_part[part] for part in parts)) if all(part in by_part for part in parts) else ()


def _replacement(breach: Breach, waivers: Sequence[Waiver]) -> Steps:
    """Approved steps that ended the old member, where a comparison of the two ends pairs it otherwise."""
    old, new = breach.old, breach.new
    if not isinstance(old, Field | EnumValue):
        return ()
    if breach.deletes:  # renamed and renumbered, one after the other
        renamed = [it for it in waivers if RULES[it.rule].renames_member]
        renumbered = [it for it in waivers if RULES[it.rule].renumbers and _states(it.change)[0] == str(old.number)]
        return (renamed[0], renumbered[0]) if renamed and renumbered and not _is_number_taken(breach) else ()
    if not isinstance(new, Field | EnumValue):
        return ()
    if old.number != new.number:  # deleted, and its name used again
        return tuple(it for it in waivers if RULES[it.rule].repair == "reserve")[:1]
    # A number that was freed and given away is approved by that waiver alone, and never by the deletion's.
    reuses = (it for it in waivers if it.rule == NUMBER_REUSED.id)
    return tuple(it for it in reuses if _states(it.change)[1] == new.name)[:1]


def _is_number_taken(breach: Breach) -> bool:
    return getattr(breach.old, "number", None) in getattr(breach.new, "by_number", ())


def _member_names(member: Element) -> set[str]:
    parent = member.parent
    return {it.name for kind in ("fields", "values", "methods") for it in getattr(parent, kind, ())} | {member.name}


def _after(move: Waiver, location: Location) -> Location | None:
    """None if the move is of something else."""
    path, name = location
    before, after = _states(move.change)
    if move.rule == "file-moved":
        return (after, name) if move.symbol == before == path else None
    if move.rule == "package-changed":
        old, new = ("" if package == "(none)" else f"{package}." for package in (before, after))
        return (path, new + name.removeprefix(old)) if move.symbol == path and name.startswith(old) else None
    if move.rule == "definition-moved":
        return (after, name) if before == path else None
    is_here = move.symbol == before and move.path in (None, path)
    return (path, after + name.removeprefix(before)) if is_here else None


def holder_of(element: Element) -> Element:
    """The definition or file that it is, or is a member of."""
    while element.parent and element.full_name not in element.file.symbols:
        element = element.parent
    return element


def _is_within(name: str, outer: str) -> bool:
    return f"{name}.".startswith(f"{outer}.")
