"""What happened to each element: it was kept, deleted or added."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypeVar

from proto_guard.diff.neighbours import Neighbours
from proto_guard.levels import Side
from proto_guard.schema.model import Element, Enum, Field, File, Message

E = TypeVar("E", bound=Element)


class Kept(Generic[E]):
    """An old element and the new one that it became."""

    __slots__ = ("members", "new", "old", "parent")

    def __init__(self, old: E, new: E, parent: Kept[Any] | None = None) -> None:
        self.old = old
        self.new = new
        self.parent = parent
        self.members: list[Kept[Any]] = []  # a message's kept fields, or an enum's kept values


class Deleted(Generic[E]):
    """Only the outermost deleted element is an event."""

    __slots__ = ("lost", "old", "parent")

    def __init__(self, old: E, parent: Kept[Any] | None) -> None:
        self.old = old
        self.parent = parent
        self.lost: list[Element] = []  # for a file: the definitions that went with it


class Added(Generic[E]):
    """Only the outermost added element is an event."""

    __slots__ = ("new", "parent")

    def __init__(self, new: E, parent: Kept[Any] | None) -> None:
        self.new = new
        self.parent = parent


ElementEvent = Kept[Any] | Deleted[Any] | Added[Any]


class Pairing(Protocol):
    """Which old element became which new one: between two sets of files, or along a fixture's history."""

    events: list[ElementEvent]
    side_by_side: bool  # the sides are a lineage's versions, whose file and package names are meant to differ
    neighbours: Neighbours | None  # the new side's other files, where it has any

    def same_type(self, old: Element, new: Element) -> bool:
        """Whether the two are one definition, whose own changes are reported where it is defined."""

    def same_file(self, old: File, new: File) -> bool:
        """Whether the comparison takes the two for one file, whatever they are called."""

    def became(self, old: Element) -> Element | None:
        """The new definition, if the old one is among those compared and was kept."""

    def users(self, pair: Kept[Enum]) -> list[Kept[Field]]:
        """The fields that hold this enum on both sides."""

    def extensions(self, message: Message, side: Side) -> list[Field]:
        """The message's extensions in the compared files and their imports."""

    def wholes(self, part: Message | Enum) -> Sequence[Message | Enum]:
        """The whole definitions that a type may stand for. Only a fixture keeps part of one."""
