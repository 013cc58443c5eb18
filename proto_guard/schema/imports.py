"""Which file an import means, and by which name a file is imported. Each side works this out for itself."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.schema.sources import DescribedSource, Source, installed
from proto_guard.sources.snapshot import Reader, Snapshot

_USUAL_ROOTS = ("proto", "protos", "protobuf", "protobufs", "schema", "schemas", "idl", "api", "apis")


LookUp = Callable[[str], Source | None]  # in a folder or a descriptor set outside the snapshot, by import name


class ImportPaths(NamedTuple):
    """What configuration says about imports. Inference covers the rest."""

    roots_for: Callable[[str], Sequence[str]] = lambda _: ()  # those that the side's own settings give a file
    places_for: Callable[[str], Sequence[str | LookUp]] = lambda _: ()  # where a file's imports are, in order
    fallback: Sequence[LookUp] = ()  # for what the snapshot itself lacks
    known_names: Collection[str] = ()  # what the other side calls its files


class _Shelf:
    """Paths by their base name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.by_base: defaultdict[str, list[str]] = defaultdict(list)
        for path in paths:
            self.by_base[path.rpartition("/")[2]].append(path)

    def like(self, name: str) -> list[str]:
        return self.by_base.get(name.rpartition("/")[2], [])


class Resolver:
    def __init__(self, snapshot: Snapshot, paths: ImportPaths) -> None:
        self.snapshot = snapshot
        self._paths = paths
        self._sources: dict[str, Source] = {name: DescribedSource(it) for name, it in snapshot.descriptors.items()}
        self._untracked: dict[str, Reader] = {}
        self._nearby: dict[str, Source] = {}
        self._by_folder: dict[tuple[str, str], str | None] = {}
        self._known = _Shelf(paths.known_names)
        self._resolved: dict[tuple[str, str], Source | None] = {}
        self.roots_used: set[str] = set()

    def source(self, path: str) -> Source:
        if path not in self._sources:
            read = partial(self.snapshot.read, path) if path in self.snapshot.ids else self._untracked[path]
            self._sources[path] = Source(path, read)
        return self._sources[path]

    @cached_property
    def _tracked(self) -> _Shelf:
        return _Shelf(self.snapshot.ids)

    @cached_property
    def _attached(self) -> _Shelf:
        self._untracked.update(self.snapshot.attached())
        return _Shelf(path for path in self.snapshot.attached() if path not in self.snapshot.ids)

    @cached_property
    def _corners(self) -> _Shelf:
        self._untracked = {**self.snapshot.remote_corners(), **self._untracked}
        return _Shelf(self.snapshot.remote_corners())

    def resolve(self, importer: Source, name: str) -> Source | None:
        """None if no file has that name. A tie is an error."""
        key = (importer.path, name)
        if key not in self._resolved:
            found = self._find(importer, name) if is_import_name(name) else self._relative(importer, name)
            self._resolved[key] = found
            if found and (found.path in self.snapshot.ids or found.path in self._untracked):
                self.roots_used.add(_root(found.path, name) or ".")
        return self._resolved[key]

    def _relative(self, importer: Source, name: str) -> Source | None:
        path = relative_path(importer.path, name)
        if path and (path in self.snapshot.ids or path in self._attached.like(path)):
            return self.source(path)
        return None

    def _find(self, importer: Source, name: str) -> Source | None:
        if name in self.snapshot.descriptors:
            return self._sources[name]
        for place in self._paths.places_for(importer.path):
            if found := self._in_root(place, name) if isinstance(place, str) else place(name):
                return found
        return next((found for found in self._inferred(importer, name) if found), None)

    def _in_root(self, root: str, name: str) -> Source | None:
        path = posixpath.normpath(posixpath.join(root, name))
        return self.source(path) if path in self.snapshot.ids or path in self._attached.like(name) else None

    def _inferred(self, importer: Source, name: str) -> Iterator[Source | None]:
        """The places to look, the cheapest and likeliest first."""
        yield self._in_own_root(importer, name)
        tracked = self._ending_with(self._tracked, importer, name)
        if any(_is_under(importer.path, _root(path, name)) for path in tracked):
            yield self._nearest(importer, name, tracked)
        yield self._nearest(importer, name, tracked + self._ending_with(self._attached, importer, name))
        if read := self.snapshot.nearby(name):
            yield self._nearby.setdefault(name, Source(name if name != importer.path else f"../{name}", read))
        yield from (look_up(name) for look_up in self._paths.fallback)
        yield installed(name)
        yield self._without_prefix(importer, name)
        yield self._nearest(importer, name, self._ending_with(self._corners, importer, name))

    def _in_own_root(self, importer: Source, name: str) -> Source | None:
        """The usual case, which a whole folder shares: the nearest file is under a root that holds the importer."""
        key = (importer.path.rpartition("/")[0], name)
        if key not in self._by_folder:
            paths = (path for path in self._tracked.like(name) if f"/{path}".endswith(f"/{name}"))
            best = max(paths, key=partial(_closeness, importer, name), default=None)
            self._by_folder[key] = best if best and _is_under(importer.path, _root(best, name)) else None
        path = self._by_folder[key]
        return self.source(path) if path and path != importer.path else None

    def _ending_with(self, shelf: _Shelf, importer: Source, name: str) -> list[str]:
        found = [path for path in shelf.like(name) if path != importer.path and f"/{path}".endswith(f"/{name}")]
        return [path for path in found if self._may_be_called(path, name, importer)]

    def _may_be_called(self, path: str, name: str, importer: Source) -> bool:
        """buf/validate/validate.proto ends with validate/validate.proto, but its package says it is another file."""
        if _is_under(importer.path, _root(path, name)):
            return True
        if "/" not in name:
            return _may_be_bare_import(importer, self.source(path), name)
        by_package = _name_by_package(self.source(path))
        return by_package is None or len(by_package) <= len(name) or _refers_to(importer, self.source(path))

    def _without_prefix(self, importer: Source, name: str) -> Source | None:
        """Go projects import their own files through the repository's name: `host/org/repo/api/a.proto`."""
        paths = [path for path in self._tracked.like(name) if path != importer.path]
        ranked = sorted(paths, key=lambda path: (-_shared(path.split("/")[::-1], name.split("/")[::-1]), path))
        for path in ranked:
            # The prefix stands for the repository, or for a folder above both files.
            tail = _shared(path.split("/")[::-1], name.split("/")[::-1])
            root = "/".join(path.split("/")[:-tail])
            fits = not root or (tail > 1 and _is_under(importer.path, root))
            if not fits or tail == len(name.split("/")):
                continue
            source = self.source(path)
            # In core/v1/a.proto of the package core.v1, `core` is no root: meta/v1/a.proto is another file.
            dropped = posixpath.basename(root)
            is_other = dropped in source.header.package.split(".") and dropped not in name.split("/")
            if _refers_to(importer, source) and not (dropped and is_other):
                return source
        return None

    def _nearest(self, importer: Source, name: str, paths: list[str]) -> Source | None:
        if len(paths) < 2:
            return self.source(paths[0]) if paths else None
        closeness = partial(_closeness, importer, name)
        best = max(map(closeness, paths))
        tied = [self.source(path) for path in sorted(paths) if closeness(path) == best]
        if len({source.text for source in tied}) > 1:
            tied = [source for source in tied if source.path in self.snapshot.ids] or tied
            tied = [source for source in tied if _refers_to(importer, source)] or tied
        other = next((source for source in tied if source.text != tied[0].text), None)
        if other is None:
            return tied[0]
        if fallback := installed(name):
            return fallback
        raise CannotJudge(
            f'{importer.path} imports "{name}", which could be {tied[0].path} or {other.path}',
            f"say which with `{shell.command('-I', shell.operand(_root(tied[0].path, name) or '.'))}`, "
            "or with `roots` in proto-guard.toml",
        )

    def configured_root(self, path: str) -> str | None:
        """The root in which the side's own settings put the file, if they name one."""
        return next(iter(_roots_holding(path, self._paths.roots_for(path))), None)

    def import_name(self, source: Source) -> str:
        """The name that other files would import this one by."""
        path = source.path
        if source.descriptor:
            return path
        alike = (
            name for name in self._known.like(path) if f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}")
        )
        if known := min(alike, key=lambda name: abs(len(name) - len(path)), default=None):
            return known
        roots = _roots_holding(path, self._paths.places_for(path))
        if not roots and (by_package := _name_by_package(source)):
            return by_package
        roots = roots or self._roots_of_imports(source)
        if not roots:
            folders = path.split("/")[:-1]
            usual = [index for index, folder in enumerate(folders) if folder in _USUAL_ROOTS]
            index = min(usual, key=lambda index: (_USUAL_ROOTS.index(folders[index]) > 3, index), default=-1)
            roots = ["/".join(folders[: index + 1])]
        return path[len(roots[0]) :].lstrip("/")

    def _roots_of_imports(self, source: Source) -> list[str]:
        roots = []
        for name in source.header.imports:
            found = self.resolve(source, name)
            if found and found.path in self.snapshot.ids and f"/{found.path}".endswith(f"/{name}"):
                roots.append(_root(found.path, name))
        return [root for root in roots if _is_under(source.path, root)]


@lru_cache(maxsize=4096)
def is_import_name(name: str) -> bool:
    """Whether protoc takes this name, which then stays inside any folder that it is joined to."""
    return not {"", ".", ".."} & set(name.split("/")) and not re.search(r"^[A-Za-z]:/|[\\\0]", name)


def relative_path(importer: str, name: str) -> str | None:
    """The path that `./a.proto` or `../a.proto` means to protobuf.js. None for other names, and beyond the top."""
    if not name.startswith(("./", "../")):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), name))
    return path if is_import_name(path) else None


def possible_names(paths: Iterable[str]) -> set[str]:
    """Every name that some root would give one of the files."""
    return {path.split("/", cut)[-1] for path in paths for cut in range(path.count("/") + 1)}


def _closeness(importer: Source, name: str, path: str) -> tuple[int, bool]:
    root = _root(path, name)
    return _shared(importer.path.split("/")[:-1], root.split("/")), _is_under(importer.path, root)


def _roots_holding(path: str, places: Sequence[str | LookUp]) -> list[str]:
    roots = ("" if place == "." else place for place in places if isinstance(place, str))
    return [root for root in roots if _is_under(path, root)]


def _root(path: str, name: str) -> str:
    return path.removesuffix(name).rstrip("/") if f"/{path}".endswith(f"/{name}") else ""


def _is_under(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


def _shared(one: list[str], other: list[str]) -> int:
    return next(
        (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )


def _name_by_package(source: Source) -> str | None:
    name = posixpath.join(source.header.package.replace(".", "/"), posixpath.basename(source.path))
    return name if source.header.package and f"/{source.path}".endswith(f"/{name}") else None


def _may_be_bare_import(importer: Source, source: Source, name: str) -> bool:
    """Many unrelated files are called options.proto, so one in another folder needs more than its name."""
    if any(other != name and f"/{source.path}".endswith(f"/{other}") for other in importer.header.imports):
        return False
    if name in importer.header.public or source.header.public:
        return True
    if source.header.package:
        return _refers_to(importer, source)
    return any(declared.encode() in importer.text for declared in source.type_names | source.extension_names)


def _refers_to(importer: Source, source: Source) -> bool:
    """Whether the importer could be using names from the source's package."""
    package = source.header.package
    if not package or package.partition(".")[0] == importer.header.package.partition(".")[0]:
        return True
    return bool(re.search(rb"""(?<![\w./"'])\.?%s\.""" % re.escape(package.encode()), importer.text))
