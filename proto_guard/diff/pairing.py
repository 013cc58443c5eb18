"""One pass that pairs every old element with the new one it became, across files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from proto_guard.diff.element_events import Added, Deleted, ElementEvent, Kept
from proto_guard.diff.files import definitions, likeness, pair_files, pair_nearest
from proto_guard.diff.foreign import touched_by_foreign_edits
from proto_guard.diff.members import match, member_events, name_of
from proto_guard.diff.neighbours import Neighbours
from proto_guard.diff.usage import Identity, element_fields, enum_users, extensions_by_message
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.schema.features import PROTO2
from proto_guard.schema.model import Element, Enum, Field, File, Message, Method
from proto_guard.schema.option_libraries import GOGOPROTO
from proto_guard.schema.options import options_differ, options_files_differ, unread_options_differ
from proto_guard.schema.runtime_versions import same_proto

Successor = Callable[[Element, Sequence[Element]], Element | None]  # of a deleted definition, among the added


def no_successor(old: Element, added: Sequence[Element]) -> None:
    return None


class Guidance(NamedTuple):
    """For following elements across more than one step, where their names and shapes prove too little."""

    successor: Successor = no_successor
    numbers_first: bool = False  # members pair by number, then by name


class Changes:
    """The pairing of two sets of files.

    `file_key` says which files are the same file. With `by_name`, the sides' paths have nothing in common, so
    files are known by their import names. With `judges`, edits to the imports that it denies count where they are used.
    """

    def __init__(
        self,
        old: Sequence[File],
        new: Sequence[File],
        file_key: Callable[[File], Hashable] = lambda file: file.path,
        *,
        side_by_side: bool = False,
        by_name: bool = False,
        guidance: Guidance | None = None,
        judges: Callable[[str], bool] | None = None,
        neighbours: Neighbours | None = None,
    ) -> None:
        self.neighbours = neighbours
        self.side_by_side = side_by_side
        self._by_name = by_name
        self._numbers_first = bool(guidance and guidance.numbers_first)
        self._file_key = file_key
        self._sides = {"old": old, "new": new}
        self._extensions: dict[Side, dict[Identity, list[Field]]] = {}
        self.events: list[ElementEvent] = []
        self._became: dict[tuple[str, str], Element] = {}
        self._equal_files: set[str] = set()
        self._in_place: dict[str, File] = {}  # where equal descriptors mean the same, so they need no pairing
        self._deleted: dict[Element, Kept[Any] | None] = {}
        self._added: dict[Element, Kept[Any] | None] = {}
        self._messages: dict[tuple[str, str], Kept[Message]] = {}

        self._touched = touched_by_foreign_edits(old, new, judges) if judges else set()
        self._files, gone, fresh = pair_files(old, new, file_key)
        for before, after in self._files:
            if before.path == after.path and before.path not in self._touched and _same_surroundings(before, after):
                self._in_place[before.path] = after
            if before.path in self._in_place and same_proto(before.proto, after.proto):
                self._equal_files.add(before.path)
            else:
                self._keep(before, after, None)
        self._deleted.update((element, None) for file in gone for element in definitions(file))
        self._added.update((element, None) for file in fresh for element in definitions(file))
        self._pair_moved()
        self._pair_renamed()
        if guidance and self._added:
            self._pair_guided(guidance)
        self._pair_extensions()
        self._finish(gone, fresh)

    def narrow(self, names: Collection[str]) -> None:
        """Keeps only the events of files, of the outermost definitions with these names, and of swapped types."""
        self._enum_users  # noqa: B018  (it is found from all of them)
        self.events = [event for event in self.events if self._concerns(event, names)]

    def _concerns(self, event: ElementEvent, names: Collection[str]) -> bool:
        elements = [getattr(event, side) for side in ("old", "new") if hasattr(event, side)]
        if any(isinstance(it, File) or outermost(it).name in names for it in elements):
            return True
        return any(not self.same_type(old, new) for old, new in _types_used(event))

    def same_type(self, old: Element, new: Element) -> bool:
        if old.full_name != new.full_name and _is_well_known(old) != _is_well_known(new):
            return False  # a well-known type's JSON form comes with its name
        if old.identity in self._became:
            return self._became[old.identity].identity == new.identity
        if old.file.path in self._touched:
            return False
        if self._by_name:
            return (old.file.name, old.full_name) == (new.file.name, new.full_name)
        return old.identity == new.identity

    def same_file(self, old: File, new: File) -> bool:
        return self._file_key(old) == self._file_key(new)

    def became(self, old: Element) -> Element | None:
        if old.identity in self._became or old.file.path not in self._in_place:
            return self._became.get(old.identity)
        namesake = self._in_place[old.file.path].symbols.get(old.full_name)
        return namesake if type(namesake) is type(old) else None

    def users(self, pair: Kept[Enum]) -> list[Kept[Field]]:
        return self._enum_users.get((pair.old.identity, pair.new.identity), [])

    def extensions(self, message: Message, side: Side) -> list[Field]:
        if not message.proto.extension_range:
            return []
        if side not in self._extensions:
            self._extensions[side] = extensions_by_message(self._sides[side])
        return self._extensions[side].get(message.identity, [])

    def wholes(self, part: Message | Enum) -> list[Message | Enum]:
        return [part]

    @cached_property
    def _enum_users(self) -> dict[tuple[Identity, Identity], list[Kept[Field]]]:
        fields = [event for event in self.events if isinstance(event, Kept) and isinstance(event.old, Field)]
        for before, after in self._files:
            for message in filter(_is_declared, before.all_messages):
                if message.identity not in self._messages and isinstance(same := self.became(message), Message):
                    fields += map(Kept, (*message.fields, *message.extensions), (*same.fields, *same.extensions))
            if before.path in self._equal_files:
                fields += map(Kept, before.extensions, after.extensions)
        return enum_users(fields)

    def _keep(self, old: Any, new: Any, parent: Kept[Any] | None) -> None:
        if self._unchanged(old, new):
            return
        pair = Kept(old, new, parent)
        self._became[old.identity] = new
        if isinstance(old, File | Message):
            self._pair_scope(pair, old.messages, new.messages)
            self._pair_scope(pair, old.enums, new.enums)
            self._pair_scope(pair, old.extensions, new.extensions)
        if isinstance(old, File):
            self._pair_scope(pair, old.services, new.services)
        self.events.append(pair)
        if isinstance(old, Message):
            self._messages[old.identity] = pair
        self.events += member_events(pair, numbers_first=self._numbers_first)

    def _unchanged(self, old: Element, new: Element) -> bool:
        """Then nothing in it is paired either."""
        if isinstance(old, File | Field) or old.file.path not in self._in_place or old.identity != new.identity:
            return False
        if old.file.uses_editions and old.features != new.features:
            return False
        return same_proto(old.proto, new.proto)

    def _pair_scope(self, scope: Kept[Any], old: Iterable[Element], new: Iterable[Element]) -> None:
        pairs, deleted, added = match(filter(_is_declared, old), filter(_is_declared, new), name_of)
        for before, after in pairs:
            self._keep(before, after, scope)
        self._deleted.update((element, scope) for element in deleted)
        self._added.update((element, scope) for element in added)

    def _take(self, old: Element, new: Element) -> None:
        del self._added[new]
        self._keep(old, new, self._deleted.pop(old))

    def _pair_moved(self) -> None:
        """A name counts as moved only into a file that newly gained it."""

        def key(element: Element) -> tuple[str, bool, str]:
            in_any_package = self.side_by_side and isinstance(element.parent, File)
            return element.noun, in_any_package, element.name if in_any_package else element.full_name

        def folder_first(one: str, other: str) -> tuple[int, int]:
            return likeness(one, other)[::-1]

        for old, new in pair_nearest(self._deleted, self._added, key, folder_first).items():
            self._take(old, new)

    def _pair_renamed(self) -> None:
        """A deleted type was renamed if a field or RPC now uses, in its place, a new type of the same shape."""
        # By identity, because an importer may hold another copy of the type's file.
        deleted = {element.identity: element for element in self._deleted}
        added = {element.identity: element for element in self._added}
        if not deleted or not added:
            return
        for event in self.events:  # grows as renamed types are paired
            for old, new in _types_used(event):
                if old.identity in deleted and new.identity in added and shape(old) == shape(new):
                    self._take(deleted.pop(old.identity), added.pop(new.identity))

    def _pair_guided(self, guidance: Guidance) -> None:
        """A type may also have moved into a new message, or out of a deleted one."""
        asked: set[Element] = set()
        while waiting := [old for old in with_nested(self._deleted) if old not in asked]:  # a pair may add to them
            asked.update(waiting)
            free = self._unpaired()
            for old in waiting:
                if old.identity not in self._became and (new := guidance.successor(old, free)):
                    self._added.pop(new, None)
                    self._keep(old, new, self._deleted.pop(old, None))
                    free = self._unpaired()

    def _unpaired(self) -> list[Element]:
        taken = set(self._became.values())
        return [new for new in with_nested(self._added) if new not in taken]

    def _pair_extensions(self) -> None:
        """By extended message and number: an extension renamed, or turned into a field or back."""
        lone = [element for element in (*self._deleted, *self._added) if isinstance(element, Field)]
        if not lone:
            return
        dropped = {it.old: it for it in self.events if isinstance(it, Deleted) and isinstance(it.old, Field)}
        gained = {it.new: it for it in self.events if isinstance(it, Added) and isinstance(it.new, Field)}
        old = [*(field for field in lone if field in self._deleted), *dropped]
        new = [*(field for field in lone if field in self._added), *gained]
        old_side = set(old)

        def slot(field: Field) -> Hashable:
            owner = self._became.get(field.owner.identity, field.owner) if field in old_side else field.owner
            return owner.identity, field.number

        spent: set[ElementEvent | None] = set()
        pairs, _, _ = match(old, new, slot)
        for before, after in pairs:
            self._deleted.pop(before, None)
            self._added.pop(after, None)
            spent.update((dropped.get(before), gained.get(after)))
            parent = self._messages.get(before.owner.identity)
            pair = Kept(before, after, parent)
            self.events.append(pair)
            if parent:
                parent.members.append(pair)
        self.events = [event for event in self.events if event not in spent]

    def _finish(self, gone: list[File], fresh: list[File]) -> None:
        files = {file: Deleted(file, None) for file in gone}
        for element, scope in self._deleted.items():
            if element.file in files and scope is None:
                files[element.file].lost.append(element)
            elif not is_group(element):
                self.events.append(Deleted(element, scope))
        self.events += files.values()
        self.events += (Added(element, scope) for element, scope in self._added.items() if not is_group(element))
        self.events += (Added(file, None) for file in fresh)


def _is_declared(element: Element) -> bool:
    return not (isinstance(element, Message) and element.is_map_entry)


def outermost(element: Element) -> Element:
    """The definition at the top of its file that it is, or lies in."""
    while element.parent and element.parent.parent:
        element = element.parent
    return element


def with_nested(elements: Iterable[Element]) -> list[Element]:
    found = list(elements)
    for element in found:
        if isinstance(element, Message):
            found += filter(_is_declared, [*element.messages, *element.enums])
    return found


def _is_well_known(element: Element) -> bool:
    return element.file.package == "google.protobuf"


def is_group(element: Element) -> bool:
    """A group's message comes and goes with its field."""
    return element.file.edition == PROTO2 and element.parent is not None and element in _groups(element.parent)


@remembered
def _groups(scope: Any) -> set[Element]:
    fields = [*getattr(scope, "fields", ()), *scope.extensions]
    return {field.message for field in fields if field.is_group}


def _same_surroundings(old: File, new: File) -> bool:
    """Whether equal descriptors in the two files mean the same."""
    if old.edition != new.edition or old.package != new.package or old.features != new.features:
        return False
    if options_differ(old, new) and GOGOPROTO.is_comparable(old, new):  # its `_all` options are inherited
        return False
    if old.proto.options.java_string_check_utf8 != new.proto.options.java_string_check_utf8:
        return False
    if (old.managed or new.managed) and not _same_under_managed_mode(old, new):
        return False
    if old.opaque_options != new.opaque_options or unread_options_differ(old, new):
        return False
    if options_files_differ(old, new):
        return False
    if (old.may_use_nanopb or new.may_use_nanopb) and not same_proto(old.proto, new.proto):
        return False  # its options are inherited
    return old.visible_paths == new.visible_paths  # with other imports, a name may stand for another type


def _same_under_managed_mode(old: File, new: File) -> bool:
    """It hides an edit to the options that it overrides."""
    before, after = old.as_written.proto, new.as_written.proto
    if "jstype" in old.managed | new.managed:
        return same_proto(before, after)
    return same_proto(before.options, after.options)


def _types_used(event: ElementEvent) -> Iterator[tuple[Element, Element]]:
    if not isinstance(event, Kept):
        return
    if isinstance(event.old, Method):
        yield from ((event.old.request, event.new.request), (event.old.response, event.new.response))
    elif isinstance(event.old, Field):
        old, new = element_fields(event)
        before, after = old.message or old.enum, new.message or new.enum
        if before and after and old.kind == new.kind:
            yield before, after


@remembered
def shape(element: Element) -> frozenset[object]:
    """What a renamed enum, message or extension must have kept."""
    if isinstance(element, Enum):
        return frozenset((value.name, value.number) for value in element.values)
    assert isinstance(element, Message | Field)
    fields = element.fields if isinstance(element, Message) else [element]
    return frozenset((field.name, field.number, field.kind, field.repeated) for field in fields)
