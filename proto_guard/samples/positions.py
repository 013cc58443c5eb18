"""The places inside a message that its samples fill: one for each type that it reaches, and some more."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from proto_guard.samples.scalars import has_json_form
from proto_guard.samples.values import Value
from proto_guard.schema.model import Field, Location, Message

MOST_FIELDS = 10_000
MOST_LEVELS = 48
_FURTHER_FIELDS = 150  # in the second and later positions of types


class Choices(Protocol):
    """What the project says of its fields."""

    def fields(self, message: Message) -> Sequence[Field]:
        """Those that can be set, with the extensions, in number order."""

    def given(self, field: Field) -> list[Value] | None:
        """The values that it must have."""

    def payloads(self, field: Field) -> Sequence[Message]:
        """What it carries, if it is a `bytes` or an Any that is declared to."""


class Position:
    def __init__(self, message: Message, parent: Position | None = None, levels: int = 0, rank: int = 0) -> None:
        self.message = message
        self.parent = parent
        self.levels = levels  # of nesting, in which a map's entry counts too
        self.rank = rank  # among the positions of its type
        self.inner: dict[tuple[Field, Location], Position] = {}

    @property
    def recursions(self) -> int:
        """How many of the positions around it have its type."""
        count, outer = 0, self.parent
        while outer:
            count += outer.message.identity == self.message.identity
            outer = outer.parent
        return count


class Positions:
    """Those of a root lie at any depth. Any other message has only its own."""

    def __init__(self, message: Message, choices: Choices, *, is_root: bool) -> None:
        self.top = Position(message)
        self.all = [self.top]  # the nearest first
        self.left_out: dict[Location, Message] = {}  # beyond the limits
        self._choices = choices
        self._is_root = is_root
        self._counts = Counter([message.identity])
        room = MOST_FIELDS
        for outer, field, inner in self._openings():
            if inner.identity in self._counts:
                continue
            if len(inner.fields) > room or outer.levels + 2 >= MOST_LEVELS:
                self.left_out[inner.identity] = inner
            else:
                room -= len(inner.fields)
                self._add(outer, field, inner)

    def add_further(self) -> None:
        """So that a decoder cannot drop `shipping.zip` and keep `billing.zip`. A type holds itself once."""
        room = _FURTHER_FIELDS
        for outer, field, inner in self._openings():
            is_shallow = outer.levels < MOST_LEVELS // 2 and not outer.recursions
            if is_shallow and 0 < len(inner.fields) <= room and inner.identity not in self.left_out:
                room -= len(inner.fields)
                self._add(outer, field, inner)

    def _openings(self) -> Iterator[tuple[Position, Field, Message]]:
        """Also those of the positions that are added meanwhile."""
        for outer in self.all if self._is_root else ():
            for field in self._choices.fields(outer.message):
                for inner in contents(field, self._choices):
                    if (field, inner.identity) not in outer.inner:
                        yield outer, field, inner

    def _add(self, outer: Position, field: Field, message: Message) -> None:
        position = Position(message, outer, outer.levels + (2 if field.entry else 1), self._counts[message.identity])
        self._counts[message.identity] += 1
        outer.inner[field, message.identity] = position
        self.all.append(position)


def contents(field: Field, choices: Choices) -> Sequence[Message]:
    """The messages whose fields lie behind this one."""
    if field.kind not in ("message", "bytes") or choices.given(field) is not None:
        return ()
    inner = value_field(field).message
    return [inner] if inner and not has_json_form(inner) else choices.payloads(field)


def value_field(field: Field) -> Field:
    """The field itself, or a map's value."""
    return field.entry.fields[1] if field.entry else field


def is_settable(field: Field) -> bool:
    if field.is_extension and field.owner.proto.options.message_set_wire_format:
        return False
    inner = value_field(field).message if field.kind == "message" else None
    return not inner or can_exist(inner)


def can_exist(message: Message) -> bool:
    """False if its required fields lead round in a circle, or to an opaque type."""
    sound: set[Message] = set()
    path = [message]
    while path:
        if path[-1].is_opaque:
            return False
        needed = (field.message for field in path[-1].fields if field.kind == "message" and field.required)
        following = next((inner for inner in needed if inner not in sound), None)
        if following in path:
            return False
        if following:
            path.append(following)
        else:
            sound.add(path.pop())
    return True
