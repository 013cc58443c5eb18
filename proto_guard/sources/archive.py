"""A .zip or .tar of schemas. It is read in memory, so no member's name or link can reach the disk."""

from __future__ import annotations

import gzip
import io
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path

from proto_guard.errors import Unreadable
from proto_guard.reading import MIB, Limit, read_whole
from proto_guard.sources.snapshot import FolderSnapshot, Reader, Snapshot, _is_tooling, content_id

ARCHIVE = Limit(512 * MIB, "an archive, packed or expanded", "pack only the schemas, or unpack it and name the folder")
MOST_MEMBERS = 200_000
_DEEPEST_LINK = 8  # in a chain of links, or of linked folders
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, tarfile.TarError, zipfile.BadZipFile)
Member = tuple[str, Reader | str, int]  # its name, its content or the name that it links to, and its size


class ArchiveSnapshot(FolderSnapshot):
    def __init__(self, file: Path, label: str, notices: list[str]) -> None:
        Snapshot.__init__(self, label, file)
        self._top = ""  # the folder that wraps it, with its slash
        self._files, self._links = _files_in(file, label, notices)
        self._list()

    def _list(self) -> None:
        schemas = [path for path in self.ending(".proto") if ".git" not in path.split("/")]
        tooling = {path for path in schemas if any(map(_is_tooling, path.split("/")))}
        self._dependencies = {path: partial(self.read, path) for path in sorted(tooling)}
        self.ids = {path: content_id(self.read(path)) for path in schemas if path not in tooling}
        links = {link.removeprefix(self._top): it.removeprefix(self._top) for link, it in self._links.items()}
        self.links = {link: target for link, target in links.items() if link in self.ids}

    def unwrap(self, other: Snapshot) -> None:
        """Leave out the one folder that holds everything, unless imports or the other side's paths start with it."""
        tops = {path.partition("/")[:2] for path in self._files}
        if len(tops) != 1 or not (top := "".join(*tops)).endswith("/"):
            return
        theirs = set(other.ids)
        if isinstance(other, ArchiveSnapshot) and not other._top:  # it may be wrapped too
            theirs.update(path.partition("/")[2] for path in other.ids)
        inner = [path.removeprefix(top) for path in self.ids]
        wrapped, bare = len(theirs.intersection(self.ids)), len(theirs.intersection(inner))
        if bare > wrapped or (bare == wrapped and not self._imports_through(top, inner)):
            self._top = top
            self._list()

    def _imports_through(self, top: str, inner: Collection[str]) -> bool:
        pattern = re.compile(rb"""import\s[\w\s]*["']""" + re.escape(top.encode(errors="surrogateescape")))
        is_repeated = any(path.startswith(top) for path in inner)  # as in depot/depot/crate.proto
        return not is_repeated and any(pattern.search(self.read(path)) for path in self.ids)

    def read(self, path: str) -> bytes:
        try:
            return self._files[self._top + path]()
        except _DAMAGE as error:
            raise _damaged(self.label, error) from error

    def read_any(self, path: str) -> bytes | None:
        return self.read(path) if self._top + path in self._files else None

    def under(self, folder: str) -> list[str]:
        return [path for path in self.ending("") if path.startswith(f"{folder}/")]

    def ending(self, suffix: str) -> list[str]:
        return sorted(path.removeprefix(self._top) for path in self._files if path.endswith(suffix))

    def remote_corners(self) -> Mapping[str, Reader]:
        return self._dependencies


def _files_in(file: Path, label: str, notices: list[str]) -> tuple[dict[str, Reader], dict[str, str]]:
    """Each file's content, also under the name of each link to it; and the targets of those links."""
    data, name = read_whole(file, ARCHIVE, label), file.name.lower()
    files: dict[str, Reader] = {}
    links: dict[str, str] = {}
    sizes: dict[str, int] = {}
    total = 0
    try:
        if name.endswith("gz"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(ARCHIVE.size + 1)
            ARCHIVE.check(label, len(data))
        for count, (given, content, size) in enumerate(_zip(data) if name.endswith(".zip") else _tar(data), 1):
            total += size
            _check_size(label, count, total)
            path = posixpath.normpath(given.replace("\\", "/"))
            if path.startswith("/") or path.split("/")[0] == "..":
                raise Unreadable(f"{label} has a member outside its own folder: {given}", "pack it with relative names")
            if path == "." or path.startswith("__MACOSX/") or posixpath.basename(path).startswith("._"):
                continue  # macOS packs each file's attributes beside it, under its name
            if isinstance(content, str):
                links[path] = posixpath.normpath(content)
            elif not given.endswith("/"):
                files[path], sizes[path] = content, size
    except _DAMAGE as error:
        raise _damaged(label, error) from error
    for path, target in _linked(files, links):
        files[path], sizes[path] = files[target], sizes[target]
        total += sizes[path]
        _check_size(label, len(files), total)
    for link in (it for it in links if it.endswith(".proto") and it not in files):
        notices.append(f"{link} in {label} was left out: it links to nothing in the archive")
    return files, {link: target for link, target in links.items() if link in files}


def _linked(files: Mapping[str, Reader], links: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each further name of a file, with one that it has already. The caller adds it to `files`."""
    names: dict[str, list[str]] = {}  # the links to each file or folder, but none round in a circle
    for link, target in links.items():
        if not f"{link}/".startswith(f"{target}/"):
            names.setdefault(target, []).append(link)
    fresh = list(files) if names else []
    for _ in range(_DEEPEST_LINK):
        known, fresh = fresh, []
        for path in known:
            ends = [at for at, character in enumerate(f"{path}/") if character == "/"]
            for alias in (link + path[end:] for end in ends for link in names.get(path[:end], ())):
                if alias not in files:
                    fresh.append(alias)
                    yield alias, path


def _zip(data: bytes) -> Iterator[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))

    def read(member: zipfile.ZipInfo) -> bytes:
        # Only these two are expanded a piece at a time, so only they can be held to the size that is declared.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{member.filename} is compressed with another method than deflate")
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    for member in archive.infolist():
        name, size = member.filename, member.file_size
        if stat.S_ISLNK(member.external_attr >> 16) and size < 4096:
            yield name, posixpath.join(posixpath.dirname(name), read(member).decode()), size
        else:
            yield name, partial(read, member), size


def _tar(data: bytes) -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=io.BytesIO(data))

    def read(member: tarfile.TarInfo) -> bytes:
        stream = archive.extractfile(member)
        return stream.read() if stream else b""

    for member in archive:
        if member.issym():
            yield member.name, posixpath.join(posixpath.dirname(member.name), member.linkname), 0
        else:  # a folder, a pipe or a device only counts towards the limits
            name = member.name if member.isfile() or member.islnk() else f"{member.name}/"
            yield name, member.linkname if member.islnk() else partial(read, member), member.size
    # tarfile takes a damaged or missing header for the end, and the files after it would pass for deleted.
    if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
        raise EOFError(f"it breaks off at byte {archive.offset}")


def _check_size(label: str, members: int, size: int) -> None:
    ARCHIVE.check(label, size)
    if members > MOST_MEMBERS:
        raise Unreadable(f"{label} is over the limit of {MOST_MEMBERS:,} members for an archive", ARCHIVE.remedy)


def _damaged(label: str, error: Exception) -> Unreadable:
    return Unreadable(f"cannot read the archive {label}: {error}", "check its name and copy it again, or unpack it")
