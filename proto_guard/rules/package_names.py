"""Clashes between the files of one Go or Java package. Texts are searched first, so that few files are compiled."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from proto_guard.diff.neighbours import Neighbours
from proto_guard.languages.generators import GENERATORS
from proto_guard.languages.name_conflicts import Clash
from proto_guard.languages.names import Generator
from proto_guard.languages.usage import languages_shown_by
from proto_guard.memo import remembered
from proto_guard.quick import NamedTuple, regex
from proto_guard.rules.name_areas import FileEdit
from proto_guard.rules.record import Context
from proto_guard.schema.model import File

# Each starts with a fixed word, which lets the search skip ahead.
_DECLARED = [
    *(regex(rb"%s\s+(\w+)\s*[{=/]" % word) for word in (b"message", b"enum", b"service", b"group")),
    regex(rb"""java_outer_classname\s*=\s*["'](\w+)"""),
]
_PACKAGES = regex(rb"package[\s=]([^;]{1,300};?[^;\n]{0,100})")
_DECLARES_MORE = [regex(rb"import\s+public\b"), regex(rb"extend\s+[\w.]+\s*\{")]  # than its text shows
_SUFFIXES = ("OrBuilder", "OuterClass", "Proto")
_FIRST_WORD = regex(r"_*([^_.]*)")
_NO_LETTER = regex(r"[\W_]")
_VERSION = regex(r"[_.-]?(v?\d+((alpha|beta)\d*)?|old|new|legacy|copy)(?=[_.-])")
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


def _by_stem(texts: Iterable[tuple[str, bytes | None]]) -> dict[str, list[_Declarer]]:
    found = defaultdict(list)
    for path, text in texts:
        declarer = _Declarer(path, text and b" ".join(_PACKAGES.findall(text)))
        names = [name.decode() for pattern in _DECLARED for name in pattern.findall(text or b"")]
        stems = {stem for name in (*names, posixpath.basename(path).removesuffix(".proto")) for stem in _stems(name)}
        if text is None or any(pattern.search(text) for pattern in _DECLARES_MORE):
            stems = {_ANY}
        for stem in stems:
            found[stem].append(declarer)
    return found


class _Declarations:
    """Package by package, until so many are asked for that reading every file once is quicker."""

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._by_package: dict[str, dict[str, list[_Declarer]]] = {}
        self._by_folder: dict[str, dict[str, list[_Declarer]]] = {}

    @cached_property
    def _everywhere(self) -> dict[str, list[_Declarer]]:
        return _by_stem(self._neighbours.every_text())

    def files(self, package_word: str, stems: set[str]) -> set[str]:
        if package_word not in self._by_package and len(self._by_package) < _FEW_SEARCHES:
            self._by_package[package_word] = _by_stem(self._neighbours.holding([package_word]).items())
        index = self._by_package.get(package_word)
        if index is None:
            index = self._everywhere
        word = package_word.encode(errors="surrogateescape")
        declarers = (declarer for stem in (*stems, _ANY) for declarer in index.get(stem, ()))
        return {path for path, packages in declarers if packages is None or word in packages}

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


def clashes_with_neighbours(edit: FileEdit, context: Context) -> Iterator[tuple[Generator, Clash]]:
    """Of a name that is new in its package, with that of another file there. The new one comes first."""
    neighbours = context.pairing.neighbours
    for generator in GENERATORS:
        word = generator.package_word(edit.new) if edit.outside else None
        fresh = edit.new_in_package(generator) if word else {}
        if not neighbours or not word or not fresh:
            continue
        for rival in rivals(edit.new, word, (text for _, text in fresh), neighbours):
            if not _is_copy(rival, edit.new, generator) and not _reports_it(rival, edit):
                names = generator.for_files(rival).file_names(rival)
                theirs = (name for name in names if (name.scope, name.text) in fresh)
                if name := next(theirs, None):
                    yield generator, Clash(fresh[name.scope, name.text], name)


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
    return rival.path > edit.new.path and not edit.old and edit.is_added_too(rival)
