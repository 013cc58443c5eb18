"""Runs the rules over events, and over the insides of swapped types."""

from __future__ import annotations

import itertools
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from proto_guard.diff.element_events import Added, Deleted, ElementEvent, Kept, Pairing
from proto_guard.diff.members import member_events
from proto_guard.reservation import Reservation
from proto_guard.rules.carriers import carried, recarried
from proto_guard.rules.encoding import json_form
from proto_guard.rules.record import (
    FULL_NAME,
    LISTENERS,
    NAME,
    Claim,
    Context,
    Harm,
    Probe,
    Rule,
    Slot,
    Swap,
    Via,
    directions,
    routed,
)
from proto_guard.rules.runtime_quirks import closing_languages
from proto_guard.schema.model import Element, Enum, Field, File, Location, Message

_MAX_WITNESS_DEPTH = 90
_HARMS_OF_A_KIND = 3  # the nearest may yield no witness


class Breach(NamedTuple):
    """One change and every harm that it does, before any policy is applied."""

    rule: Rule
    old: Element  # where the symbol is defined; for an addition, the new element
    new: Element | None  # what to point at; None if the file is gone
    message: str
    headline: str  # the message, with the element's full name
    fix: str
    harms: Sequence[Harm]
    change: str | None
    part: tuple[int, ...]
    option: str | None
    reservation: Reservation | None
    removal: bool
    adds: bool
    deletes: bool
    pairing: Pairing  # that it was found in
    inside: Callable[[], list[Breach]] | None = None  # for a swap of types: finds the breaches in the new one
    inner: Location | None = None  # for one of those: where the new type has what it hurts

    @property
    def symbol(self) -> str:
        return self.inner[1] if self.inner else self.old.full_name

    @property
    def homes(self) -> tuple[str, ...]:
        """The files in which a waiver can name it."""
        return self.old.file.path, self.path, *(self.inner or ())[:1]

    @property
    def path(self) -> str:
        return (self.new or self.old).file.path

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        """What makes two breaches the same change."""
        return self.rule.id, self.symbol, self.change, self.path


class _Inside(NamedTuple):
    """What differs between two swapped types' own members."""

    harms: list[Harm]
    swaps: list[Swap]
    breaches: list[Breach]


class _Carried(NamedTuple):
    """The deciding harms between two swapped enums, with the first field that held them."""

    carrier: Kept[Field]
    harms: list[Harm]


class Engine:
    def __init__(
        self,
        pairing: Pairing,
        protected_options: Sequence[str] = (),
        retired: Collection[Slot] = (),
    ) -> None:
        self._pairing = pairing
        self._context = Context(pairing, protected_options, retired)
        self._insides: dict[object, _Inside] = {}
        self._enum_swaps: dict[object, _Carried] = {}
        self._harms_below: dict[object, list[Harm]] = {}

    def breaches(self, *, with_last: bool = True) -> Iterator[Breach]:
        """The rules that run last compare generated names, and take most of the time."""
        for event in self._pairing.events:
            for breach in self._breaches_of(event, last=False):
                self._context.note_harms(breach.old, breach.harms)
                yield breach
        for event in self._pairing.events if with_last else ():
            if isinstance(_element(event), File):
                yield from self._breaches_of(event, last=True)

    def _breaches_of(self, event: ElementEvent, *, last: bool) -> Iterator[Breach]:
        for rule, claim in _claims(event, self._context, last=last):
            harms = list(claim.harms)
            for swap in claim.swaps:
                harms += self._swap_harms(swap)
            if harms:
                change = claim.change or self._changes_inside(claim.swaps)
                breach = breach_of(rule, claim._replace(harms=harms, change=change), event, self._pairing)
                is_swap = claim.change and claim.swaps
                yield breach._replace(inside=partial(self._breaches_inside, breach, claim.swaps)) if is_swap else breach

    def _breaches_inside(self, outer: Breach, swaps: Sequence[Swap]) -> list[Breach]:
        """Each stands where `outer` does, and is named as if the new type had been edited to cause it."""
        queue = [(swap, swap.via) for swap in swaps]
        seen = set(map(_key, swaps))
        found = []
        for swap, via in queue:
            inside, way = self._inside(swap), _way(swap, via)
            for breach in (it for it in inside.breaches if it.harms):
                name = breach.symbol.replace(swap.old.full_name, swap.new.full_name, not breach.adds)
                harms = [routed(harm, way) if len(way) < _MAX_WITNESS_DEPTH else _bare(harm) for harm in breach.harms]
                words = f"{swap.new.full_name} replaces {swap.old.full_name}, and inside it {breach.message}"
                found.append(
                    outer._replace(
                        rule=breach.rule, message=words, headline=f"{outer.symbol}: {words}", fix=breach.fix,
                        harms=harms, change=breach.change, option=breach.option,
                        inside=None, inner=(swap.new.file.path, name),
                    )
                )  # fmt: skip
            for inner in inside.swaps:
                if _key(inner) not in seen and self._harms_below.get(_key(inner)) != []:
                    seen.add(_key(inner))
                    queue.append((inner, (via + inner.via)[: _MAX_WITNESS_DEPTH + 2]))
        return found

    def _changes_inside(self, swaps: Sequence[Swap]) -> str | None:
        """Tells one edit to a type from the next, so that a waiver of the first does not approve the second."""
        queue = list(swaps)
        seen = set(map(_key, queue))
        breaches: list[Breach] = []
        for swap in queue:
            inside = self._inside(swap)
            breaches += (it for it in inside.breaches if it.harms)
            for inner in inside.swaps:
                if _key(inner) not in seen:
                    seen.add(_key(inner))
                    queue.append(inner)
        # What hurts only some readers must not change the name by which every other project waives the rest.
        named = [it for it in breaches if any(map(_hurts_any_reader, it.harms))] or breaches
        changes = {f"{it.symbol} {it.change or it.rule.id}" for it in named}
        if len(changes) < 2:
            return next(iter(changes), None)
        digest = zlib.crc32(repr(sorted(changes)).encode())
        return f"{min(changes)}, and {len(changes) - 1} more ({digest:08x})"

    def breaches_inside_swaps(self) -> list[Breach]:
        """One by one, those that `breaches` has so far summed up under the fields and RPCs that hold them."""
        return [breach for inside in self._insides.values() for breach in inside.breaches]

    def _swap_harms(self, swap: Swap) -> list[Harm]:
        """The data harms in the two types and all that they embed, nearest first."""
        if _key(swap) not in self._harms_below:
            self._harms_below[_key(swap)] = list(self._walk(swap))
        return [routed(harm, _way(swap, swap.via)) for harm in self._harms_below[_key(swap)]]

    def _walk(self, first: Swap) -> Iterator[Harm]:
        """Each pair is visited once, so cycles end. A few harms of each kind decide as all of them would."""
        queue: list[tuple[Swap, Via]] = [(first, ())]
        seen = {_key(first)}
        counts: Counter[object] = Counter()
        for swap, via in queue:
            inside = self._inside(swap)
            way = _way(swap, via)
            for harm in _few_of_a_kind(inside.harms, counts):
                yield routed(harm, way) if len(way) < _MAX_WITNESS_DEPTH else _bare(harm)
            for inner in inside.swaps:
                known_harmless = self._harms_below.get(_key(inner)) == []
                if _key(inner) not in seen and not known_harmless:
                    seen.add(_key(inner))
                    queue.append((inner, (via + inner.via)[: _MAX_WITNESS_DEPTH + 2]))
        if not counts:  # then none of them embeds a harm either, and a large copied API is walked once
            self._harms_below.update((key, []) for key in seen)

    def _inside(self, swap: Swap) -> _Inside:
        if _key(swap) not in self._insides:
            compare = self._compare_enums if isinstance(swap.old, Enum) else self._compare_wholes
            self._insides[_key(swap)] = compare(swap)
        return self._insides[_key(swap)]

    def _compare_enums(self, swap: Swap) -> _Inside:
        """Once for all the fields that hold them: only being required, or closing them, bears on the harms."""
        carrier = Kept(*swap.via[-1])
        traits = tuple((field.required, closing_languages(field)) for field in (carrier.old, carrier.new))
        key = swap.old.identity, swap.new.identity, traits
        if first := self._enum_swaps.get(key):
            return _Inside([recarried(harm, first.carrier, carrier) for harm in first.harms], [], [])
        inside = self._compare_wholes(swap)
        self._enum_swaps[key] = _Carried(carrier, list(_few_of_a_kind(inside.harms, Counter())))
        return inside

    def _compare_wholes(self, swap: Swap) -> _Inside:
        carriers = [Kept(*swap.via[-1])] if swap.via else []
        pairs = itertools.product(self._pairing.wholes(swap.old), self._pairing.wholes(swap.new))
        found = [self._compare(Kept(old, new), carriers) for old, new in pairs]
        # Where a type may stand for several definitions, the swap is sound if any of them allows it.
        return min(found, key=lambda inside: sum(harm.blocks and _hurts_any_reader(harm) for harm in inside.harms))

    def _compare(self, pair: Kept[Any], carriers: list[Kept[Field]]) -> _Inside:
        """As if one type had been edited into the other."""
        extensions = []
        data_levels = ["wire", "json"]
        if isinstance(pair.old, Message):
            extensions = [self._pairing.extensions(pair.old, "old"), self._pairing.extensions(pair.new, "new")]
            if pair.old.is_map_entry or pair.new.is_map_entry:
                data_levels = ["wire"]  # a map's entry has no names in JSON
        inside = _Inside(list(_json_form_harms(pair, carriers)), [], [])
        context = self._context.inside_swap(carriers)
        for event in [pair, *member_events(pair, *extensions)]:
            for rule, claim in _claims(event, context):
                if rule.structural:
                    harms = [harm for harm in claim.harms if harm.level in data_levels]
                    breach = breach_of(rule, claim._replace(harms=harms), event, self._pairing)
                    inside.breaches.append(breach)
                    inside.harms.extend(_placed(harm, breach.message) for harm in harms)
                    inside.swaps.extend(claim.swaps)
        return inside


def _bare(harm: Harm) -> Harm:
    return harm._replace(probe=None)


def _hurts_any_reader(harm: Harm) -> bool:
    return harm.languages is None and not harm.needs_strict_json


def _few_of_a_kind(harms: Iterable[Harm], counts: Counter[object]) -> Iterator[Harm]:
    """Goes on with `counts`, which says how many of each kind came before."""
    for harm in harms:
        kind = harm.kind, harm.probe is None
        counts[kind] += 1
        if counts[kind] <= _HARMS_OF_A_KIND:
            yield harm


def _element(event: ElementEvent) -> Element:
    element: Element = event.new if isinstance(event, Added) else event.old
    return element


def _claims(event: ElementEvent, context: Context, *, last: bool = False) -> list[tuple[Rule, Claim]]:
    found = []
    for rule in LISTENERS.get((type(event), type(_element(event))), ()):
        if rule.runs_last != last:
            continue
        for claim in rule.check(event, context):
            if rule.sole:
                return [(rule, claim)]
            found.append((rule, claim))
    return found


def breach_of(rule: Rule, claim: Claim, event: ElementEvent, pairing: Pairing) -> Breach:
    subject = claim.subject or event
    if isinstance(subject, Added):
        old, new = subject.new, subject.new
    elif isinstance(subject, Deleted):
        old, new = subject.old, subject.parent.new if subject.parent else None
    else:
        old, new = subject.old, subject.new
    template = claim.message.replace(FULL_NAME, old.full_name, 1)
    message = template.replace(NAME, old.name, 1)
    if isinstance(old, File) or FULL_NAME in claim.message:
        headline = message
    elif NAME in template:
        headline = template.replace(NAME, old.full_name, 1)
    else:
        headline = f"{old.full_name}: {message}"
    return Breach(
        rule, old, new, message, headline,
        claim.fix, claim.harms, claim.change, claim.part, claim.option, claim.reservation,
        claim.removal, isinstance(subject, Added), isinstance(subject, Deleted), pairing,
    )  # fmt: skip


def _placed(harm: Harm, message: str) -> Harm:
    note = ": ".join(filter(None, (f"inside it, {message}", harm.note)))
    return harm._replace(note=note, in_swap=True)


def _way(swap: Swap, via: Via) -> Via:
    """An enum's witnesses already hold the field that carries it, and the map around that field."""
    if isinstance(swap.old, Message):
        return via
    return via[:-2] if all(field.in_map for field in swap.via[-1]) else via[:-1]


def _key(swap: Swap) -> object:
    return swap.old.identity, swap.new.identity, swap.via[-1] if isinstance(swap.old, Enum) else None


def _json_form_harms(pair: Kept[Any], carriers: list[Kept[Field]]) -> Iterator[Harm]:
    if json_form(pair.old) != json_form(pair.new):
        for writer, reader, side in directions(pair):
            if isinstance(writer, Enum):
                recipe = carried(carriers, side, writer.values[0].number, "json")
            else:
                plain = [(field, None) for field in writer.fields[:1] if writer.full_name != "google.protobuf.Any"]
                recipe = Probe(tuple(plain), reader, (), "json", writer=writer)
            yield Harm("json", side, recipe, note="their JSON forms differ")
