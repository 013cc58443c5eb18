"""Which unchanged files a change can reach: those that may stop compiling, change meaning, or bear on a verdict.

The answer may hold too many files, never too few. `check --all` is the reference it is tested against.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Element, Enum, Field, File, Message
from proto_guard.schema.text import rough_header, tidy
from proto_guard.snapshots.snapshot import Snapshot

_EXTENDS_OPTIONS = re.compile(rb"extend\b[^{;]*Options\b")
_WORD = re.compile(rb"\w+")


class ImportIndex:
    """Who may import whom, from one quick read of every file."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def _tables(self) -> tuple[Mapping[str, list[tuple[str, str, bool]]], Mapping[str, list[str]], set[str]]:
        importers, packages, option_files = defaultdict(list), defaultdict(list), set()
        for path in self._snapshot.ids:
            text = self._text(path)
            own_packages, imports = rough_header(text)
            for package in own_packages or [""]:
                packages[package].append(path)
            for name, public in imports:
                importers[name.rpartition("/")[2]].append((path, name, public))
            if _EXTENDS_OPTIONS.search(text):
                option_files.add(path)
        return importers, packages, option_files

    def _text(self, path: str) -> bytes:
        try:
            text = self._snapshot.skim(path)
        except CannotJudge:
            text = self._snapshot.read(path)
        return tidy(text) if b"\0" in text[:4] or b"\r" in text[:200] else text

    def importing_name_of(self, path: str) -> list[tuple[str, str, bool]]:
        """(importer, import name, is public) for each import with this file's base name."""
        return self._tables[0].get(posixpath.basename(path), [])

    def importers(self, paths: Iterable[str], *, transitive: bool = False) -> set[str]:
        """The files that can use these files' names or, if `transitive`, that depend on them at all."""
        found: set[str] = set()
        queue = list(paths)
        queued = set(queue)
        for path in queue:
            folder = posixpath.basename(posixpath.dirname(path))
            for importer, name, public in self.importing_name_of(path):
                # An import may also carry a prefix that the repository lacks, or go through a link.
                fits = "/" not in name or not folder or name.split("/")[-2] == folder or self._has_linked_folders
                if fits and importer != path:
                    found.add(importer)
                    if (transitive or public) and importer not in queued:
                        queued.add(importer)
                        queue.append(importer)
        return found

    @cached_property
    def _has_linked_folders(self) -> bool:
        return bool(self._snapshot.attached())

    def near_package(self, package: str) -> set[str]:
        """The files in this package, or in one above or below it."""
        related = (name for name in self._tables[1] if _nested(name, package) or _nested(package, name))
        return {path for name in related for path in self._tables[1][name]}

    @property
    def option_files(self) -> set[str]:
        return self._tables[2]

    def mentioning(self, paths: Iterable[str], names: set[str]) -> set[str]:
        if not names:
            return set()
        wanted = {name.encode() for name in names}
        if len(wanted) > 20:
            return {path for path in paths if not wanted.isdisjoint(_WORD.findall(self._text(path)))}
        patterns = [re.compile(rb"%s\b(?<!\w%s)" % (word, word)) for word in wanted]
        texts = ((path, self._text(path)) for path in paths)
        return {path for path, text in texts if any(pattern.search(text) for pattern in patterns)}


def _nested(inner: str, outer: str) -> bool:
    return not outer or f"{inner}.".startswith(f"{outer}.")


def reached_by(
    paths: Iterable[str], old: Compiler, new: Compiler, index: ImportIndex, wanted: Callable[[str], bool]
) -> set[str]:
    """The files that the changes in `paths`, already compiled, can reach directly."""
    found: set[str] = set()
    for path in paths:
        before, after = old.files.get(path), new.files.get(path)
        if (path in old.snapshot.ids) != (path in new.snapshot.ids):
            importers = index.importing_name_of(path)
            found.update(file for file, name, _ in importers if wanted(file) and _resolves_anew(file, name, old, new))
        elif before and after:
            found |= _reached_by_edit(before, after, index)
        else:
            found |= index.importers([path], transitive=True)
    return set(filter(wanted, found))


def _resolves_anew(importer: str, name: str, *sides: Compiler) -> bool:
    try:
        meanings = [side.resolver.resolve(side.resolver.source(importer), name) for side in sides]
    except CannotJudge:
        return True
    return len({source and source.path for source in meanings}) > 1


def _reached_by_edit(old: File, new: File, index: ImportIndex) -> set[str]:
    here = [new.path]
    same_imports = [file.path for file in old.imports] == [file.path for file in new.imports]
    if same_imports and old.proto == new.proto:
        return set()
    if _extensions(old) != _extensions(new):  # a number may now be taken twice in some importer
        return index.importers(here, transitive=True)
    found: set[str] = set()
    if _outline(old) != _outline(new):
        found = index.importers(here)

    before, after = _definitions(old), _definitions(new)
    differing = {name for name in before.keys() | after.keys() if _differs(before.get(name), after.get(name))}
    if differing:
        found |= index.mentioning(index.importers(here) - found, {name.rpartition(".")[2] for name in differing})

    # A new name, or a new import's names, may be defined a second time among an importer's other imports.
    known = {file.path for file in old.closure()}
    arrivals = [] if same_imports else [file for file in new.closure() if file.path not in known]
    for file in (new, *arrivals):
        names = _top_names(file) - (_top_names(old) if file is new and old.package == new.package else set())
        if names and (dependants := index.importers(here, transitive=True)):
            rivals = index.mentioning(index.near_package(file.package) - {file.path}, names)
            found |= dependants & (rivals | index.importers(rivals, transitive=True))

    # Option values name fields and enum values of files that they need not import.
    if lost := _option_words(old) - _option_words(new):
        option_files = index.option_files & (index.importers(here, transitive=True) | {new.path})
        found |= index.mentioning(index.importers(option_files), {word[0] for word in lost})
    return found


def _outline(file: File) -> object:
    """What matters to every importer."""
    lite = file.proto.options.optimize_for == 3
    return file.package, {exported.path for exported in file.exported}, lite, file.features["default_symbol_visibility"]


def _extensions(file: File) -> set[tuple[str, bytes]]:
    return {(field.full_name, field.proto.SerializePartialToString()) for field in file.all_extensions}


def _definitions(file: File) -> dict[str, Element]:
    """Enum values are named in their enum's scope, where they can shadow too."""
    values = {
        f"{enum.parent.scope}.{value.name}": value for enum in file.all_enums if enum.parent for value in enum.values
    }
    return {**values, **file.symbols}


def _top_names(file: File) -> set[str]:
    elements = [*file.messages, *file.enums, *file.services, *file.extensions]
    return {element.name for element in elements} | {value.name for enum in file.enums for value in enum.values}


def _differs(old: Element | None, new: Element | None) -> bool:
    if isinstance(old, Enum) and isinstance(new, Enum):
        # Its users decide the verdict and carry the witness, unless it is open and only gained numbers at its end.
        before, after = ([(value.name, value.number) for value in enum.values] for enum in (old, new))
        harmless = before == after or (not new.closed and after[: len(before)] == before)
        return not harmless or old.closed != new.closed or old.proto.visibility != new.proto.visibility
    if isinstance(old, Message) and isinstance(new, Message):
        return _message_outline(old) != _message_outline(new)
    return type(old) is not type(new)


def _message_outline(message: Message) -> object:
    ranges = [span.SerializePartialToString() for span in message.proto.extension_range]
    return ranges, message.is_map_entry, message.proto.visibility, message.proto.options.message_set_wire_format


def _option_words(file: File) -> set[tuple[str, object]]:
    """What an option value may rely on, each with a word that such a value would hold."""
    words: set[tuple[str, object]] = set()
    for message in file.all_messages:
        for field in message.fields:
            words.add((field.name, (message.full_name, _field_form(field))))
    words.update((value.name, enum.full_name) for enum in file.all_enums for value in enum.values)
    return words


def _field_form(field: Field) -> object:
    proto = field.proto
    return proto.type, proto.type_name, proto.label, field.oneof and field.oneof.name
