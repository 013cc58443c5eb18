"""What every snapshot offers, and the snapshot of a plain folder."""

from __future__ import annotations

import importlib
import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from proto_guard.files import OPTIONS_SUFFIX, read_if_present
from proto_guard.reading import SCHEMA, cannot_read, read_start
from proto_guard.sources.options_files import assign

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

MAX_FILE_BYTES = SCHEMA.size
READ_AHEAD = 60  # as many object ids as fit in the smallest pipe buffer
Reader = Callable[[], bytes]


class Snapshot:
    """The `.proto` files of one side. Paths are relative and use `/`. The base class is empty."""

    is_from_git = False

    def __init__(self, label: str, root: Path = Path()) -> None:
        self.label = label
        self.root = root  # where its paths start
        self.descriptors: Mapping[str, FileDescriptorProto] = {}  # of the files that are already compiled
        self.ids: dict[str, str] = {}  # equal ids mean equal content
        self.links: dict[str, str] = {}  # a symbolic link's path -> its target's

    def read(self, path: str) -> bytes:
        """The content of a file in `ids`."""
        raise KeyError(path)

    @cached_property
    def options_files(self) -> Mapping[str, str]:
        """The path of each schema's `.options` file."""
        return assign(self.ending(OPTIONS_SUFFIX), self.ids, self.links)

    def options_of(self, path: str) -> bytes | None:
        """What a schema's `.options` file holds: nothing if it has none, and None if this side cannot tell."""
        if path in self.options_files:
            return (self.read_any(self.options_files[path]) or b"").replace(b"\r\n", b"\n")
        return b"" if path in self.ids and path not in self.descriptors else None

    @cached_property
    def contents(self) -> Mapping[str, object]:
        """Equal for the schemas that are the same. A schema's `.options` file is part of it."""
        options = {path: text for path in self.options_files if path in self.ids and (text := self.options_of(path))}
        return {**self.ids, **{path: (self.ids[path], text) for path, text in options.items()}} if options else self.ids

    def read_ahead(self, paths: Sequence[str]) -> None:
        """Say which files, `READ_AHEAD` at most, will be read next."""

    def read_any(self, path: str) -> bytes | None:
        """The content of any file, or None if there is none."""
        return None

    def under(self, folder: str) -> list[str]:
        """The paths of the files of any kind in a folder, at any depth."""
        return []

    def skim(self, path: str) -> bytes:
        """Like `read`, for a search: it may be quicker, and line ends may differ."""
        return self.read(path)

    def search(self, words: Collection[str]) -> set[str] | None:
        """At least the files that hold one of the words, or None if reading them all is as quick."""
        return None

    def named(self, name: str) -> list[str]:
        """The paths of the files with this base name."""
        return []

    def ending(self, suffix: str) -> list[str]:
        """The paths of the files of any kind that end so. Outside git, only those beside or above a schema."""
        return []

    def attached(self) -> Mapping[str, Reader]:
        """Importable but not judged: submodules, linked folders and ignored vendor folders."""
        return {}

    def remote_corners(self) -> Mapping[str, Reader]:
        """Importable as a last resort: every other file that git does not track."""
        return {}

    def nearby(self, name: str) -> Reader | None:
        """A file outside the snapshot that an import of this name means."""
        return None

    def unwrap(self, other: Snapshot) -> None:
        """Before it is compared with `other`: leave out a top folder that only its packing added."""

    def pins(self) -> Mapping[str, str]:
        """What each submodule and link stands for."""
        return {}

    def absent_submodules(self) -> list[str]:
        return []


class MemorySnapshot(Snapshot):
    """Given texts, laid over another snapshot. None removes a file that is no schema."""

    def __init__(self, base: Snapshot, texts: Mapping[str, bytes | None]) -> None:
        super().__init__(base.label, base.root)
        self._texts = texts
        self._base = base
        self.is_from_git = base.is_from_git
        self._schemas = {path: text for path, text in texts.items() if text is not None and path.endswith(".proto")}
        self.ids = base.ids | {path: content_id(text) for path, text in self._schemas.items()}
        self.links = base.links
        self.options_files = base.options_files

    def read(self, path: str) -> bytes:
        return self._schemas[path] if path in self._schemas else self._base.read(path)

    def under(self, folder: str) -> list[str]:
        given = [path for path in self._texts if path.startswith(f"{folder}/")]
        removed = {path for path in given if self._texts[path] is None}
        return sorted({*self._base.under(folder), *given} - removed)

    def read_any(self, path: str) -> bytes | None:
        return self._texts[path] if path in self._texts else self._base.read_any(path)

    def named(self, name: str) -> list[str]:
        given = (path for path in self._texts if posixpath.basename(path) == name)
        return [path for path in dict.fromkeys([*self._base.named(name), *given]) if self.read_any(path) is not None]

    def ending(self, suffix: str) -> list[str]:
        return self._base.ending(suffix)

    def attached(self) -> Mapping[str, Reader]:
        return self._base.attached()

    def remote_corners(self) -> Mapping[str, Reader]:
        return self._base.remote_corners()

    def pins(self) -> Mapping[str, str]:
        return self._base.pins()


class DiskSnapshot(Snapshot):
    """A folder of which only what is asked for is read, so it has no `ids`."""

    def __init__(self, root: Path) -> None:
        super().__init__(str(root), root)

    def read_any(self, path: str) -> bytes | None:
        return read_if_present(self.root, path)

    def under(self, folder: str) -> list[str]:
        found: list[str] = []
        for place, folders, names in os.walk(self.root / folder):
            folders[:] = [name for name in folders if name != ".git"]
            prefix = Path(place).relative_to(self.root).as_posix()
            found += (f"{prefix}/{name}" for name in names)
        return sorted(found)


class FolderSnapshot(DiskSnapshot):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        paths = list(walk(root, _is_tooling, (".proto", OPTIONS_SUFFIX)))
        self.ids = {path: content_id(self.read(path)) for path in paths if path.endswith(".proto")}
        for path in self.ids:
            if (root / path).is_symlink() and (target := (root / path).resolve()).is_relative_to(root.resolve()):
                self.links[path] = target.relative_to(root.resolve()).as_posix()
        self.options_files = assign((path for path in paths if path not in self.ids), self.ids, self.links)

    def read(self, path: str) -> bytes:
        return read_disk(self.root, path)

    def named(self, name: str) -> list[str]:
        return [path for path in self.ending(name) if posixpath.basename(path) == name]

    def ending(self, suffix: str) -> list[str]:
        return [path for path in self._neighbours if path.endswith(suffix) and (self.root / path).is_file()]

    @cached_property
    def _neighbours(self) -> list[str]:
        folders = {"", *(str(folder) for path in self.ids for folder in PurePosixPath(path).parents[:-1])}
        return [posixpath.join(it, file.name) for it in sorted(folders) for file in (self.root / it).glob("*")]

    @cached_property
    def _tooling(self) -> dict[str, Reader]:
        return {path: partial(self.read, path) for path in walk(self.root) if path not in self.ids}

    def remote_corners(self) -> Mapping[str, Reader]:
        return self._tooling


class LoneFileSnapshot(Snapshot):
    """One file. Its imports are looked for beside it and in the folders above."""

    def __init__(self, file: Path) -> None:
        super().__init__(str(file), file.parent)
        self.file = file
        self._content = read_disk(self.root, file.name)  # a pipe can be read only once
        self.ids = {file.name: content_id(self._content)}

    def read(self, path: str) -> bytes:
        return self._content

    def options_of(self, path: str) -> bytes | None:
        """A file without one may be a copy that left it behind."""
        return read_if_present(self.root, self.file.stem + OPTIONS_SUFFIX) if path in self.ids else None

    def nearby(self, name: str) -> Reader | None:
        folder = next((folder for folder in self.file.resolve().parents if (folder / name).is_file()), None)
        return partial(read_disk, folder, name) if folder else None


def _is_tooling(folder: str) -> bool:
    return folder in ("node_modules", "site-packages")


def content_id(data: bytes, algorithm: str = "sha1") -> str:
    """The id that git gives this content."""
    digest = _hash_function(algorithm)(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return str(digest.hexdigest())


@cache
def _hash_function(algorithm: str) -> Any:
    """hashlib loads OpenSSL, which takes longer than hashing a few files with CPython's own code."""
    try:
        return getattr(importlib.import_module(f"_{algorithm}"), algorithm)
    except ImportError:
        return getattr(importlib.import_module("hashlib"), algorithm)


def check_size(path: str, size: int) -> None:
    SCHEMA.check(path, size)


def read_disk(root: Path, path: str) -> bytes:
    """At most one byte past the limit: whoever uses the content refuses it, and an unused file does no harm."""
    try:
        return read_start(os.path.join(root, path), MAX_FILE_BYTES + 1)
    except OSError as error:
        raise cannot_read(path, error) from error


def walk(
    root: Path, skip: Callable[[str], bool] = lambda _: False, suffixes: tuple[str, ...] = (".proto",)
) -> Iterator[str]:
    """The files under `root` that end so. Links to folders are followed, but not round in a circle."""

    def visit(folder: str, prefix: str, above: frozenset[str]) -> Iterator[str]:
        real = os.path.realpath(folder)
        if real in above:
            return
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            return
        for entry in entries:
            if os.path.isdir(entry.path):
                if entry.name != ".git" and not skip(entry.name):
                    yield from visit(entry.path, f"{prefix}{entry.name}/", above | {real})
            elif entry.name.endswith(suffixes) and os.path.isfile(entry.path):
                yield prefix + entry.name

    return visit(str(root), "", frozenset())
