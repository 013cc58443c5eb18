"""Runs the rules over events, and over the insides of swapped types."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from proto_guard.changes.events import Added, Deleted, Event, Kept
from proto_guard.changes.members import member_events
from proto_guard.changes.pairing import Changes
from proto_guard.levels import Side
from proto_guard.rules.carriers import carried
from proto_guard.rules.encoding import json_form
from proto_guard.rules.record import LISTENERS, RULES, Breach, Harm, Probe, Rule, Swap, directions, routed
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message

# These are about a type's name and place, which a swap changes by definition; a field's default has its own rule.
_NOT_STRUCTURAL = (
    "type-renamed",
    "definition-moved",
    "extension-extendee-changed",
    "enum-default-changed",
    "protected-option-changed",
)
_MAX_WITNESS_DEPTH = 90
_HARMS_OF_A_KIND = 3  # the nearest may yield no witness
Slot = tuple[str, str, int]
Via = tuple[tuple[Field, Field], ...]


class Hit(NamedTuple):
    """A breach, with the elements that it is about."""

    rule: Rule
    breach: Breach
    symbol: str
    old: Element  # where the symbol is defined; for an addition, the new element
    new: Element | None  # what to point at; None if the file is gone

    @property
    def path(self) -> str:
        return (self.new or self.old).file.path

    @property
    def key(self) -> tuple[str, str, str | None, str]:
        """What makes two hits the same change."""
        return self.rule.id, self.symbol, self.breach.change, self.path


class Engine:
    """`retired` holds the slots that a later baseline lacked."""

    def __init__(self, changes: Changes, protected_options: Sequence[str] = (), retired: Collection[Slot] = ()) -> None:
        self._changes = changes
        self._retired = retired
        self._carrier: list[Kept[Field]] | None = None
        self._insides: dict[object, tuple[list[Harm], list[Swap]]] = {}
        self._reached: dict[object, list[Harm]] = {}
        self.versions = changes.versions
        self.protected_options = protected_options

    def same_type(self, old: Element, new: Element) -> bool:
        return self._changes.same_type(old, new)

    def same_file(self, old: File, new: File) -> bool:
        return self._changes.same_file(old, new)

    def users(self, pair: Kept[Enum]) -> list[Kept[Field]]:
        return self._changes.users(pair) if self._carrier is None else self._carrier

    def became(self, old: Element) -> Element | None:
        return self._changes.became(old)

    def extensions(self, message: Message, side: Side) -> list[Field]:
        return self._changes.extensions(message, side)

    def was_retired(self, element: Element) -> bool:
        return bool(self._retired) and isinstance(element, Field | EnumValue) and slot(element) in self._retired

    def hits(self) -> Iterator[Hit]:
        for event in self._changes.events:
            for rule, breach in self._breaches(event):
                harms = [*breach.harms, *(harm for swap in breach.swaps for harm in self.swap_harms(swap))]
                if harms:
                    yield _hit(rule, breach._replace(harms=harms), breach.subject or event)

    def _breaches(self, event: Event) -> Iterator[tuple[Rule, Breach]]:
        element = event.new if isinstance(event, Added) else event.old
        rules = LISTENERS.get((type(event), type(element)), ())
        if isinstance(event, Kept) and self.was_retired(event.new) and event.old.name != event.new.name:
            rules = [RULES["number-reused"]]  # the two are strangers, so how else they differ is no second change
        for rule in rules:
            for breach in rule.check(event, self):
                yield rule, breach

    def swap_harms(self, swap: Swap) -> list[Harm]:
        """The data harms in all that the two types reach, nearest first."""
        if _key(swap) not in self._reached:
            self._reached[_key(swap)] = list(self._reach(swap))
        return [routed(harm, _way(swap, swap.via)) for harm in self._reached[_key(swap)]]

    def _reach(self, first: Swap) -> Iterator[Harm]:
        """Each pair is visited once, so cycles end. A few harms of each kind decide as all of them would."""
        queue: list[tuple[Swap, Via]] = [(first, ())]
        seen = {_key(first)}
        counts: Counter[object] = Counter()
        for swap, via in queue:
            harms, inner_swaps = self._inside(swap)
            way = _way(swap, via)
            for harm in harms:
                counts[kind := (harm.level, harm.reader, harm.blocks, harm.probe is None)] += 1
                if counts[kind] <= _HARMS_OF_A_KIND:
                    yield routed(harm, way) if len(way) < _MAX_WITNESS_DEPTH else harm._replace(probe=None)
            for inner in inner_swaps:
                if _key(inner) not in seen and self._reached.get(_key(inner)) != []:
                    seen.add(_key(inner))
                    queue.append((inner, (via + inner.via)[: _MAX_WITNESS_DEPTH + 2]))
        if not counts:  # then none of them reaches a harm either, and a large copied API is walked once
            self._reached.update((key, []) for key in seen)

    def _inside(self, swap: Swap) -> tuple[list[Harm], list[Swap]]:
        if _key(swap) not in self._insides:
            pair: Kept[Any] = Kept(swap.old, swap.new)
            self._carrier = [Kept(*swap.via[-1])] if swap.via else []
            extensions = []
            if isinstance(swap.old, Message) and isinstance(swap.new, Message):
                extensions = [self.extensions(swap.old, "old"), self.extensions(swap.new, "new")]
            events = [pair, *member_events(pair, *extensions)]
            found = [
                breach for event in events for rule, breach in self._breaches(event) if rule.id not in _NOT_STRUCTURAL
            ]
            harms = list(_json_form_harms(pair, self._carrier))
            self._carrier = None
            # A map's entry has no names in JSON, and no type of its own to keep reservations in.
            entry = any(isinstance(side, Message) and side.is_map_entry for side in (swap.old, swap.new))
            for breach in found:
                data = (harm for harm in breach.harms if harm.level == "wire" or (harm.level == "json" and not entry))
                note = f"inside it, {breach.message}"
                harms += (harm._replace(note=f"{note}: {harm.note}" if harm.note else note) for harm in data)
            inner = [nested for breach in found for nested in breach.swaps]
            self._insides[_key(swap)] = harms, inner
        return self._insides[_key(swap)]


def slot(member: Field | EnumValue) -> Slot:
    holder = member.owner if isinstance(member, Field) else member.parent
    return *holder.identity, member.number


def _way(swap: Swap, via: Via) -> Via:
    """An enum's witnesses already hold the field that carries it, and the map around that field."""
    if isinstance(swap.old, Message):
        return via
    return via[:-2] if all(field.in_map for field in swap.via[-1]) else via[:-1]


def _key(swap: Swap) -> object:
    return swap.old.identity, swap.new.identity, swap.via[-1] if isinstance(swap.old, Enum) else None


def _json_form_harms(pair: Kept[Any], carrier: list[Kept[Field]]) -> Iterator[Harm]:
    if json_form(pair.old) != json_form(pair.new):
        for writer, reader, side in directions(pair):
            if isinstance(writer, Enum):
                recipe = carried(carrier, side, writer.values[0].number, "json")
            else:
                plain = [(field, None) for field in writer.fields[:1] if writer.full_name != "google.protobuf.Any"]
                recipe = Probe(tuple(plain), reader, (), "json", writer=writer)
            yield Harm("json", side, recipe, note="their JSON forms differ")


def _hit(rule: Rule, breach: Breach, event: Event) -> Hit:
    if isinstance(event, Added):
        return Hit(rule, breach, event.new.full_name, event.new, event.new)
    if isinstance(event, Deleted):
        return Hit(rule, breach, event.old.full_name, event.old, event.parent.new if event.parent else None)
    return Hit(rule, breach, event.old.full_name, event.old, event.new)
