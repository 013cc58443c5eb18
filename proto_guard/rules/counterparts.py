"""Which element of one file's old side is which of its new side, also where no event says so."""

from __future__ import annotations

import posixpath
from functools import cached_property
from typing import Any

from proto_guard.diff.element_events import Added, ElementEvent, Kept
from proto_guard.languages.area import is_guessed
from proto_guard.languages.name_conflicts import Location
from proto_guard.languages.renaming import children
from proto_guard.memo import remembered
from proto_guard.rules.record import Context
from proto_guard.schema.model import Element, File


class Counterparts:
    def __init__(self, events: list[ElementEvent], context: Context) -> None:
        self._context = context
        self.kept = {event.old: event for event in events if isinstance(event, Kept)}
        self.added = [event.new for event in events if isinstance(event, Added)]

    def new_of(self, old: Element) -> Element | None:
        """An unchanged definition has no events, so it is found by name."""
        if old in self.kept:
            new: Element = self.kept[old].new
            return new
        parent = old.parent and self.new_of(old.parent)
        return _children_by_name(parent).get(old.name) if parent else None

    def is_new(self, element: Element) -> bool:
        return self._former(element) is None

    def event_of(self, element: Element) -> Kept[Any] | Added[Any]:
        former = self._former(element)
        return Kept(former, element) if former else Added(element, None)

    def _former(self, new: Element) -> Element | None:
        if new in self._formers or new in self.added:
            return self._formers.get(new)
        parent = new.parent and self._former(new.parent)
        return _children_by_name(parent).get(new.name) if parent else None

    @cached_property
    def _formers(self) -> dict[Element, Element]:
        return {pair.new: old for old, pair in self.kept.items()}

    def follow(self, language: str, old: Element) -> Location | None:
        """Where the element is now, if its names must stay in that language."""
        new = self.new_of(old)
        if not new or type(new) is not type(old) or is_guessed(new) or self._context.breaks_code(old, language):
            return None
        if isinstance(old, File) and posixpath.basename(old.name) != posixpath.basename(new.name):
            return None  # it moved, which has its own rule, or two files are compared whatever their names
        return None if self._is_renamed(old) else new.location

    def _is_renamed(self, old: Element) -> bool:
        """It, or what holds it. That has its own rules, though some of them speak only of data."""
        if not old.parent:
            return False
        new = self.new_of(old)
        return bool(new and new.name != old.name) or self._is_renamed(old.parent)


@remembered
def _children_by_name(element: Element) -> dict[str, Element]:
    return {child.name: child for child in children(element)}
