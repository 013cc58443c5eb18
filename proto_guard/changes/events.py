"""What happened to each element: it was kept, deleted or added."""

from __future__ import annotations

from typing import Any, Generic, TypeVar

from proto_guard.schema.model import Element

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


Event = Kept[Any] | Deleted[Any] | Added[Any]
