"""Which parts of a changed file may have other generated names. Modelling the rest would only cost time."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import Any

from proto_guard.diff.element_events import Added, ElementEvent, Kept
from proto_guard.languages.area import Area
from proto_guard.languages.names import Generator, Name
from proto_guard.languages.renaming import children
from proto_guard.languages.slices import differing_stems
from proto_guard.memo import remembered
from proto_guard.rules.counterparts import Counterparts
from proto_guard.rules.record import Context
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service
from proto_guard.schema.option_libraries import GOGOPROTO
from proto_guard.schema.options import options_differ, unread_options_differ
from proto_guard.schema.runtime_versions import same_proto


class FileEdit:
    """What a comparison did to one new file."""

    def __init__(self, old: File | None, new: File, events: list[ElementEvent], context: Context) -> None:
        self.old = old
        self.new = new
        self._context = context
        self.counterparts = Counterparts(events, context)

    @cached_property
    def _edited(self) -> list[Kept[Any]]:
        return [pair for pair in self.counterparts.kept.values() if _is_definition(pair.new) and _differs(pair)]

    @cached_property
    def _fresh(self) -> list[Any]:
        return list(dict.fromkeys(inner for element in self.counterparts.added for inner in _definitions_in(element)))

    @cached_property
    def outside(self) -> Area | None:
        """The names outside any class, if the edit can bear on them."""
        old, new = self.old, self.new
        if self._context.pairing.side_by_side:  # each version is judged against its own past
            return None
        # gogoproto's options can give any name, so no spelling says which definitions are at stake.
        if not old or _surroundings_differ(old, new) or GOGOPROTO.is_comparable(old, new):
            return Area(old, new, self.counterparts.follow)
        edited = [side for pair in filter(_reaches_outside, self._edited) for side in (pair.old, pair.new)]
        stems = differing_stems(old, new, [*edited, *self._fresh])
        return Area(old, new, self.counterparts.follow, stems) if stems else None

    @cached_property
    def areas(self) -> list[Area]:
        if self._context.pairing.side_by_side:
            return []
        areas = [self.outside] if self.outside else []
        areas += (Area(pair.old, pair.new, self.counterparts.follow) for pair in self._edited)
        return areas + [Area(None, definition, self.counterparts.follow) for definition in self._fresh]

    def new_in_package(self, generator: Generator) -> dict[tuple[str, str], Name]:
        """Only those of files and definitions: a member's holds its definition's name, which would clash first."""
        before, after = self.outside.names_at_stake(generator) if self.outside else ([], [])
        had = {(name.scope, name.text) for name in before}
        fresh = {}
        for name in after:
            is_outer = len(name.element.location) <= 2 or _is_definition(name.element)
            if name.scope and is_outer and (name.scope, name.text) not in had:
                fresh[name.scope, name.text] = name
        return fresh

    def is_added_too(self, path: str) -> bool:
        return path in _added_paths(self._context)

    def areas_around(self, area: Area, element: Element) -> list[Area]:
        """Those that the element's name bears on."""
        owners = (area.new, element, element.parent, self.new)
        return [other for other in self.areas if any(other.new is owner for owner in owners)]

    def added_to(self, area: Area) -> list[Element]:
        """What may have disturbed its names."""
        added = (inner for element in self.counterparts.added for inner in _with_nested(element))
        inside = [element for element in added if not isinstance(element, File)]
        if isinstance(area.new, File):  # a new definition's members bear on nothing that was there
            return [it for it in inside if _is_definition(it) or it in self.counterparts.added]
        oneofs = [it for it in getattr(area.new, "oneofs", ()) if self.counterparts.is_new(it) and it.name[0] != "_"]
        return [*(it for it in inside if it.parent is area.new), *oneofs]


def _is_definition(element: Element) -> bool:
    return isinstance(element, Enum | Service) or (isinstance(element, Message) and not element.is_map_entry)


def _with_nested(element: Element) -> list[Element]:
    found = [element]
    for outer in found:
        found += children(outer)
    return found


def _definitions_in(element: Element) -> list[Any]:
    """A group's message has no event of its own."""
    outer = element.message if isinstance(element, Field) and element.is_group else element
    return list(filter(_is_definition, _with_nested(outer))) if outer else []


def _differs(pair: Kept[Any]) -> bool:
    if _gogo_options_may_differ(pair.old.file, pair.new.file):
        return True
    return bool(not same_proto(pair.old.proto, pair.new.proto) or pair.old.features != pair.new.features)


@remembered
def _gogo_options_may_differ(old: File, new: File) -> bool:
    """Where a definition's descriptor does not show it."""
    return GOGOPROTO.is_comparable(old, new) and (options_differ(old, new) or unread_options_differ(old, new))


def _surroundings_differ(old: File, new: File) -> bool:
    if old.edition != new.edition or not same_proto(old.proto.options, new.proto.options):
        return True
    if old.proto.extension != new.proto.extension:
        return True
    if [it.name for it in old.public_imports] != [it.name for it in new.public_imports]:
        return True
    before, after = ([it.name for it in children(side)] for side in (old, new))
    shared = set(before).intersection(after)  # of two that clash, the earlier often keeps its name
    return [name for name in before if name in shared] != [name for name in after if name in shared]


def _reaches_outside(pair: Kept[Any]) -> bool:
    """Whether an edit inside a definition can bear on the names outside its class. That of a plain field cannot."""
    if not isinstance(pair.old, Message) or pair.old.features != pair.new.features:
        return True
    for side in (pair.old, pair.new):
        if side.extensions or any(field.oneof or field.has_default or field.entry for field in side.fields):
            return True
    old_types, new_types = ([it.name for it in (*side.messages, *side.enums)] for side in (pair.old, pair.new))
    return old_types != new_types


@remembered
def _events_by_file(context: Context) -> dict[File, list[ElementEvent]]:
    events: dict[File, list[ElementEvent]] = defaultdict(list)
    for event in context.pairing.events:
        if isinstance(event, Kept | Added):
            events[event.new.file].append(event)
    return events


@remembered
def _added_paths(context: Context) -> set[str]:
    return {it.new.path for it in context.pairing.events if isinstance(it, Added) and isinstance(it.new, File)}


@remembered
def file_edit(event: Kept[File] | Added[File], context: Context) -> FileEdit:
    old = event.old if isinstance(event, Kept) else None
    events = _events_by_file(context)[event.new]
    # A new file's definitions have events of their own, and some may only have moved here.
    return FileEdit(old, event.new, [it for it in events if old or it is not event], context)
