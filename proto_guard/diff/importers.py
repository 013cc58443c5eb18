"""Who may import whom, and who mentions a name. Answers may hold too many files, never too few."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.schema.imports import Resolver, possible_names
from proto_guard.schema.text import rough_header, tidy

_EXTENDS_OPTIONS = re.compile(rb"extend\b[^{;]*Options\b")
_WORD = re.compile(rb"\w+")
_FEW_WORDS = 12


class Import(NamedTuple):
    importer: str
    name: str
    public: bool


class _Tables(NamedTuple):
    imports: dict[str, list[Import]]  # by the base name of what is imported
    packages: dict[str, list[str]]  # the files of each


class ImportIndex:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._snapshot = resolver.snapshot

    @cached_property
    def _tables(self) -> _Tables:
        """This reads every file, so the other methods put it off."""
        imports, packages = defaultdict(list), defaultdict(list)
        for path in self._snapshot.ids:
            own_packages, own_imports = rough_header(self._text(path))
            for package in own_packages or [""]:
                packages[package].append(path)
            for name, public in own_imports:
                imports[posixpath.basename(name)].append(Import(path, name, public))
        return _Tables(imports, packages)

    def _text(self, path: str) -> bytes:
        text = self._snapshot.skim(path)
        return tidy(text) if b"\0" in text[:4] or b"\r" in text[:200] else text

    def importing_name_of(self, path: str) -> list[Import]:
        return self._tables.imports.get(posixpath.basename(path), [])

    def importers(self, paths: Iterable[str], *, transitive: bool = False) -> set[str]:
        """The files that can use these files' names or, if `transitive`, that depend on them at all."""
        found: set[str] = set()
        queue = list(paths)
        queued = set(queue)
        for path in queue:
            for alias in (path, *self._links.get(path, ())):
                for importer, name, public in self.importing_name_of(alias):
                    if importer != path and self._may_mean(name, alias):
                        found.add(importer)
                        if (transitive or public) and importer not in queued:
                            queued.add(importer)
                            queue.append(importer)
        return found

    @cached_property
    def _links(self) -> dict[str, list[str]]:
        aliases = defaultdict(list)
        for link, target in self._snapshot.links.items():
            aliases[target].append(link)
        return aliases

    def _may_mean(self, name: str, path: str) -> bool:
        """An import may also carry a prefix that the repository lacks, or go through a linked folder."""
        pairs = zip(reversed(name.split("/")), reversed(path.split("/")), strict=False)
        if all(one == other for one, other in pairs):
            return True
        # Where some file's path simply ends with the name, no prefix or link need be guessed.
        return name not in self._tails or bool(self._snapshot.attached())

    @cached_property
    def _tails(self) -> set[str]:
        return possible_names(self._snapshot.ids)

    def in_package(self, package: str, names: Collection[str]) -> set[str]:
        """The files where one of the package's top-level names could be defined again, or be a package."""
        packages = self._tables.packages
        below = tuple(f"{package}.{name}.".lstrip(".") for name in names)
        return {path for name in packages if name == package or f"{name}.".startswith(below) for path in packages[name]}

    def anyone_mentions(self, words: Collection[str], apart_from: Collection[str]) -> bool:
        """A search that is much quicker than reading every file. True also where it cannot tell."""
        suspects = self._snapshot.search(words) if len(words) <= _FEW_WORDS else None
        return suspects is None or bool(self.mentioning(suspects.difference(apart_from), words))

    def mentioning(self, paths: Iterable[str], words: Collection[str]) -> set[str]:
        if not words:
            return set()
        wanted = {word.encode(errors="surrogateescape") for word in words}
        texts = ((path, self._text(path)) for path in paths)
        if len(wanted) > _FEW_WORDS:
            return {path for path, text in texts if not wanted.isdisjoint(_WORD.findall(text))}
        # Starting with the word itself lets the search skip ahead.
        patterns = [re.compile(rb"%s(?!\w)(?<!\w%s)" % (word, word)) for word in map(re.escape, wanted)]
        return {path for path, text in texts if any(pattern.search(text) for pattern in patterns)}

    def option_files_using(self, path: str) -> list[str]:
        """The files that define custom options and depend on this one, or are it."""
        return self._option_closures.get(path, [])

    @cached_property
    def _option_closures(self) -> dict[str, list[str]]:
        suspects = self._snapshot.search(["extend"])
        users = defaultdict(list)
        paths = self._snapshot.ids if suspects is None else suspects
        for path in paths:
            if _EXTENDS_OPTIONS.search(self._text(path)):
                for needed in self._closure(path):
                    users[self._snapshot.links.get(needed, needed)].append(path)
        return users

    def _closure(self, path: str) -> list[str]:
        queue = [self._resolver.source(path)]
        try:
            for source in queue:
                imported = (self._resolver.resolve(source, name) for name in source.header.imports)
                queue += (found for found in imported if found and found not in queue)
        except Unreadable:
            raise
        except CannotJudge:
            pass  # such a file compiles on neither side
        return [source.path for source in queue]
