"""Clashes between the files of one package of a language. Texts are searched first, so that few files are compiled."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from proto_guard.diff.neighbours import Neighbours
from proto_guard.languages.name_conflicts import Clash
from proto_guard.languages.names import Generator, Name
from proto_guard.languages.renaming import folded
from proto_guard.languages.usage import languages_shown_by
from proto_guard.memo import remembered
from proto_guard.rules.name_areas import FileEdit
from proto_guard.schema.model import File

# Each starts with a fixed word, which lets the search skip ahead.
_DECLARED = [
    *(re.compile(rb"%s\s+(\w+)\s*[{=/]" % word) for word in (b"message", b"enum", b"service", b"group")),
    re.compile(rb"""java_outer_classname\s*=\s*["'](\w+)"""),
]
_PACKAGES = re.compile(rb"package[\s=]([^;]{1,300};?[^;\n]{0,100})")
_NAMESPACE = re.compile(rb"""csharp_namespace\s*=\s*["']([\w.]+)""")
_PROTOBUF_PACKAGE = re.compile(rb"package\s+([\w.]+)\s*;")
_DECLARES_MORE = [re.compile(rb"import\s+public\b"), re.compile(rb"extend\s+[\w.]+\s*\{")]  # than its text shows
_SUFFIXES = ("OrBuilder", "OuterClass", "Proto")
_FIRST_WORD = re.compile(r"_*([^_.]*)")
_NO_LETTER = re.compile(r"[\W_]")
_VERSION = re.compile(r"[_.-]?(v?\d+((alpha|beta)\d*)?|old|new|legacy|copy)(?=[_.-])")
_ANY = ""  # the stem of a file that may declare anything
_FEW_SEARCHES = 6


def _stems(name: str) -> set[str]:
    """What two declarations have in common if their generated names clash."""
    if name.isalnum() and not name.endswith(_SUFFIXES):
        return {name.lower()}
    first = _FIRST_WORD.match(name)
    parts = {*(name.removesuffix(suffix) for suffix in _SUFFIXES), first[1] if first else name}
    return {(part if part.isalnum() else _NO_LETTER.sub("", part)).lower() for part in parts}


class _Declarer(NamedTuple):
    path: str
    packages: bytes | None  # its statements that name one; None if it has no text
    namespaces: set[str]  # folded: those that it may lie in


def _by_stem(texts: Iterable[tuple[str, bytes | None]]) -> dict[str, list[_Declarer]]:
    """A file is also listed under each namespace around it, as `_as_namespace` spells it."""
    found = defaultdict(list)
    for path, text in texts:
        namespaces = _NAMESPACE.findall(text or b"") or _PROTOBUF_PACKAGE.findall(text or b"")
        packages = text and b" ".join([*_PACKAGES.findall(text), *namespaces])
        declarer = _Declarer(path, packages, {_as_namespace(name.decode()) for name in namespaces})
        names = [name.decode() for pattern in _DECLARED for name in pattern.findall(text or b"")]
        stems = {stem for name in (*names, posixpath.basename(path).removesuffix(".proto")) for stem in _stems(name)}
        if text is None or any(pattern.search(text) for pattern in _DECLARES_MORE):
            stems = {_ANY}
        for stem in stems.union(*map(_outwards, declarer.namespaces)):
            found[stem].append(declarer)
    return found


def _as_namespace(*parts: str) -> str:
    """Alike for a package and the namespace that is made from it, and like no stem."""
    return folded(".".join(("", *parts)))


def _outwards(namespace: str) -> Iterator[str]:
    while namespace:
        yield namespace
        namespace = namespace.rpartition(".")[0]


class _Declarations:
    """Package by package, until so many are asked for that reading every file once is quicker."""

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._by_folder: dict[str, dict[str, list[_Declarer]]] = {}
        self._by_words: dict[tuple[str, ...], dict[str, list[_Declarer]]] = {}

    @cached_property
    def _everywhere(self) -> dict[str, list[_Declarer]]:
        return _by_stem(self._neighbours.every_text())

    def _holding(self, *words: str) -> dict[str, list[_Declarer]]:
        if words not in self._by_words:
            if len(self._by_words) >= _FEW_SEARCHES:
                return self._everywhere
            self._by_words[words] = _by_stem(self._neighbours.holding(words).items())
        return self._by_words[words]

    def files(self, package_word: str, stems: set[str]) -> set[str]:
        index = self._holding(package_word)
        word = package_word.encode(errors="surrogateescape")
        declarers = (declarer for stem in (*stems, _ANY) for declarer in index.get(stem, ()))
        return {it.path for it in declarers if it.packages is None or word in it.packages}

    def inside(self, package: Name, package_word: str | None = None) -> set[str]:
        """The files in this package or below it. With a word, only those that hold it, which is quicker."""
        index = self._holding(package_word) if package_word else self._everywhere
        return {declarer.path for declarer in index.get(_as_namespace(package.scope, package.text), ())}

    def types_named_like(self, packages: list[Name]) -> dict[Name, set[str]]:
        """For each package, the files that may declare a type in its place."""
        index = self._holding(*(f"{kind} {it.text}" for it in packages for kind in ("message", "enum", "service")))

        def paths(package: Name) -> set[str]:
            declarers = (*index.get(package.text.lower(), ()), *index.get(_ANY, ()))
            around = _as_namespace(package.scope)
            return {it.path for it in declarers if it.packages is None or around in it.namespaces}

        return {package: paths(package) for package in packages}

    @cached_property
    def outer_classes(self) -> dict[str, str]:
        """Those that managed mode gives, by path."""
        side = self._neighbours.side
        return side.managed.outer_classes(side.snapshot.ids) if side.managed else {}

    def in_folder(self, folder: str, stems: set[str]) -> set[str]:
        if folder not in self._by_folder:
            self._by_folder[folder] = _by_stem(self._neighbours.in_folder(folder))
        return {declarer.path for stem in (*stems, _ANY) for declarer in self._by_folder[folder].get(stem, ())}


@remembered
def _declarations(neighbours: Neighbours) -> _Declarations:
    return _Declarations(neighbours)


def clashes_with_neighbours(
    edit: FileEdit, generator: Generator, word: str, fresh: dict[tuple[str, str], Name], neighbours: Neighbours
) -> Iterator[Clash]:
    """Of the names that are `fresh` in their package, with those of other files there. The new one comes first."""
    packages = [name for name in fresh.values() if name.is_package]
    plain = [name for name in fresh.values() if not name.is_package]
    suspects = rivals(edit.new, word, with_origins(generator, plain), neighbours)
    suspects += _nested_rivals(edit, word, plain, packages, neighbours) if generator.nests_packages else []
    for rival in dict.fromkeys(suspects):
        if not _is_copy(rival, edit.new, generator) and not _reports_it(rival, edit):
            theirs = generator.for_files(rival).file_names(rival)
            pairs = (Clash(fresh[it.scope, it.text], it) for it in theirs if (it.scope, it.text) in fresh)
            if clash := next((it for it in pairs if not (it.first.is_package and it.second.is_package)), None):
                yield clash


def with_origins(generator: Generator, names: Iterable[Name]) -> Iterator[str]:
    for name in names:
        yield from (name.text, *generator.origins(name.text))


def _nested_rivals(
    edit: FileEdit, package_word: str, types: list[Name], packages: list[Name], neighbours: Neighbours
) -> list[File]:
    """One file of each package that is named like a new type, and those with a type named like a new package."""
    declarations = _declarations(neighbours)

    def is_first_in(package: Name, word: str | None = None) -> bool:
        others = declarations.inside(package, word) - {edit.new.path}
        return all(path > edit.new.path and edit.is_added_too(path) for path in others)

    below = (declarations.inside(name, package_word) - {edit.new.path} for name in types)
    paths = {min(inside) for inside in below if inside}
    # The innermost comes first. Most new files join a package that is there, and need no further search.
    if packages and is_first_in(packages[0], package_word):
        named_alike = declarations.types_named_like(packages).items()
        paths.update(path for package, own in named_alike if own and is_first_in(package) for path in own)
    return neighbours.compiled(paths) if paths else []


def rivals(file: File, package_word: str, names: Iterable[str], neighbours: Neighbours) -> list[File]:
    """The other files of its package that may generate one of these names."""
    stems = {stem for name in names for stem in _stems(name)}
    paths = _declarations(neighbours).files(package_word, stems)
    if file.managed:
        paths |= _managed_rivals(file, package_word, stems, _declarations(neighbours))
        paths.update(path for path, name in _declarations(neighbours).outer_classes.items() if _stems(name) & stems)
    paths.discard(file.path)
    return neighbours.compiled(paths) if paths else []


def _managed_rivals(file: File, package_word: str, stems: set[str], declarations: _Declarations) -> set[str]:
    """No text names a package that managed mode gives. Mostly it follows the Protobuf package or the folder."""
    if file.package and file.package in package_word:
        return declarations.files(file.package, stems)
    folder = posixpath.dirname(file.name)
    if folder and package_word.endswith(f"/{folder}"):
        return declarations.in_folder(folder, stems)
    return declarations.files("", stems)


def _is_copy(rival: File, file: File, generator: Generator) -> bool:
    """Versions and examples define names again, and are never generated together. Siblings of one package are."""
    if rival.symbols.keys().isdisjoint(file.symbols):
        return False
    is_in_use = all(it.managed or generator.language in languages_shown_by(it) for it in (rival, file))
    is_version = _VERSION.sub("", rival.path) == _VERSION.sub("", file.path)
    return not is_in_use or is_version or posixpath.dirname(rival.path) != posixpath.dirname(file.path)


def _reports_it(rival: File, edit: FileEdit) -> bool:
    """Of two new files, the later does."""
    return rival.path > edit.new.path and not edit.old and edit.is_added_too(rival.path)
