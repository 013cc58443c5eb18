"""Pairs what is inside two messages, enums or services: by name first, so that renumbering shows, then by number."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from proto_guard.diff.element_events import Added, Deleted, ElementEvent, Kept
from proto_guard.schema.model import Element, Enum, Field, Message, Service

E = TypeVar("E", bound=Element)
Matched = tuple[list[tuple[E, E]], list[E], list[E]]  # the pairs, and what is left of each side


def match(old: Iterable[E], new: Iterable[E], *keys: Callable[[E], Hashable]) -> Matched[E]:
    """Pair by each key in turn."""
    pairs: list[tuple[E, E]] = []
    old_left, new_left = list(old), list(new)
    for key in keys:
        if not old_left or not new_left:
            break
        free: dict[Hashable, list[E]] = {}
        for element in reversed(new_left):
            free.setdefault(key(element), []).append(element)
        found = {element: twins.pop() for element in old_left if (twins := free.get(key(element)))}
        taken = set(found.values())
        pairs += found.items()
        old_left = [element for element in old_left if element not in found]
        new_left = [element for element in new_left if element not in taken]
    return pairs, old_left, new_left


def name_of(element: Element) -> str:
    return element.name


def label_of(field: Field) -> str:
    """An extension goes by its full name, in brackets."""
    return field.json_name if field.is_extension else field.name


def _number_of(element: Any) -> Hashable:
    return int(element.number)


def member_events(
    pair: Kept[Any],
    old_extensions: Sequence[Field] = (),
    new_extensions: Sequence[Field] = (),
    *,
    numbers_first: bool = False,
) -> Iterator[ElementEvent]:
    """Also fills `pair.members`. The extensions given are paired as if they were fields."""
    if isinstance(pair.old, Message):
        old, new = [*pair.old.fields, *old_extensions], [*pair.new.fields, *new_extensions]
        keys = _keys(label_of, numbers_first)
        if not numbers_first and (retired := _retired_in_place(old, new)):
            keys.insert(0, lambda field: field.number if field.number in retired else field)
        yield from _events(pair, old, new, *keys)
        yield from _oneofs(pair)
    elif isinstance(pair.old, Enum):
        yield from _events(pair, pair.old.values, pair.new.values, *_keys(name_of, numbers_first))
    elif isinstance(pair.old, Service):
        yield from _events(pair, pair.old.methods, pair.new.methods, name_of)


def _keys(name: Callable[[Any], Hashable], numbers_first: bool) -> list[Callable[[Any], Hashable]]:
    return [_number_of, name] if numbers_first else [name, _number_of]


def _retired_in_place(old: Sequence[Field], new: Sequence[Field]) -> set[int]:
    """The numbers that kept their type under a new name, while the old name went to a new number and another type.

    With one type on both numbers, that is just as well a field shifted by an insertion, so the names decide.
    """
    old_labels = set(map(label_of, old))
    old_by_number = {field.number: field for field in old}
    new_by_label = {label_of(field): field for field in new}
    retired: set[int] = set()
    for newly_named in (field for field in new if label_of(field) not in old_labels):
        # A field that is replaced a second time may hand its name on: `tags` to `old_tags`, and that to `older_tags`.
        chain: set[int] = set()
        keeper = newly_named
        while former := old_by_number.get(keeper.number):
            heir = new_by_label.get(label_of(former))
            if not heir or _type_of(keeper) != _type_of(former) or _type_of(heir) == _type_of(former):
                break
            if keeper.number in chain:  # two extensions may claim one number
                break
            chain.add(keeper.number)
            keeper = heir
        else:
            retired |= chain
    return retired


def _type_of(field: Field) -> Hashable:
    """Without the file's own package, in which a lineage's versions differ."""
    if field.entry:
        return tuple(map(_type_of, field.entry.fields))
    return field.repeated, field.kind, field.type_text.removeprefix(f"{field.file.package}.")


def _events(
    pair: Kept[Any], old: Sequence[E], new: Sequence[E], *keys: Callable[[E], Hashable]
) -> Iterator[ElementEvent]:
    pairs, deleted, added = match(old, new, *keys)
    pair.members = [Kept(before, after, pair) for before, after in pairs]
    yield from pair.members
    yield from (Deleted(element, pair) for element in deleted)
    yield from (Added(element, pair) for element in added)


def _oneofs(pair: Kept[Message]) -> Iterator[ElementEvent]:
    """A oneof is kept under its name, or renamed with the same kept fields. Otherwise its fields tell the story."""
    if not (pair.old.proto.oneof_decl and pair.new.proto.oneof_decl):
        return iter(())
    members: dict[Element, set[Field]] = {}
    for kept in pair.members:
        for oneof in filter(None, (kept.old.oneof, kept.new.oneof)):
            members.setdefault(oneof, set()).add(kept.old)
    old = dict.fromkeys(field.oneof for field in pair.old.fields if field.oneof)
    new = dict.fromkeys(field.oneof for field in pair.new.fields if field.oneof)
    pairs, _, _ = match(old, new, name_of, lambda oneof: frozenset(members[oneof]) if oneof in members else oneof)
    return (Kept(before, after, pair) for before, after in pairs)
