"""Turns `roots`, `include`, `-I` and buf's modules into where one side looks for imports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard.config.globs import is_within
from proto_guard.config.load import load_buf, load_settings
from proto_guard.config.settings import Settings
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.files import path_inside, read_if_present
from proto_guard.memo import remembered
from proto_guard.schema.imports import ImportPaths
from proto_guard.schema.sources import DescribedSource, Source
from proto_guard.snapshots.described import read_descriptor_set
from proto_guard.snapshots.snapshot import Snapshot, read_disk

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace

LookUp = Callable[[str], Source | None]


def import_paths(
    settings: Settings, snapshot: Snapshot, *, is_baseline: bool = False, other: Snapshot | None = None
) -> ImportPaths:
    """What a snapshot holds is read from it, not from the disk. `other` is the side that it is compared with."""
    top = snapshot.root
    roots: list[str] = []
    outside: list[LookUp] = []
    fallback: list[LookUp] = []
    entries = [("-I", path, path_inside(path, top)) for path in settings.import_flags]
    entries += (("roots", settings.base / path, path) for path in settings.roots)
    entries += (("include", settings.base / path, path) for path in settings.include)
    for key, location, relative in entries:
        if relative and any(is_within(path, relative) for path in snapshot.ids):
            roots.append(relative)
        elif location.is_dir():
            # A baseline may hold the same files under another folder, and its own must win over today's.
            moved = is_baseline and key == "roots" and path_inside(location, top)
            theirs = other and _overlap(location, other.root) and not _overlap(location, top)
            (fallback if moved or theirs else outside).append(_folder(location, relative))
        elif (data := _content(snapshot, location, relative)) is not None:
            files = read_descriptor_set(relative or str(location), data).descriptors
            outside.append({name: DescribedSource(file) for name, file in files.items()}.get)
        elif not is_baseline:
            raise CannotJudge(
                f"{key} names {relative or location}, which does not exist", "correct the path, or create it"
            )

    def roots_for(path: str) -> Sequence[str]:
        # The importer's own root comes first, so that two services may each have a file of one name.
        found = sorted(roots, key=lambda root: not is_within(path, root))
        if settings.buf and not settings.roots:
            found += settings.buf.roots_for(path)
        if is_baseline and (settings.roots or settings.buf) and not any(is_within(path, root) for root in found):
            return [*_former_roots(settings.base, snapshot, path), *found]
        return found

    return ImportPaths(roots_for, outside, fallback)


def _content(snapshot: Snapshot, location: Path, relative: str | None) -> bytes | None:
    committed = snapshot.read_any(relative) if relative else None
    return committed or read_if_present(location.parent, location.name)


def _overlap(one: Path, other: Path) -> bool:
    return bool(path_inside(one, other) or path_inside(other, one))


def _former_roots(base: Path, snapshot: Snapshot, path: str) -> Sequence[str]:
    """Where a baseline's own configuration put a file that today's does not place: its root may have moved since."""
    try:
        roots, buf = _own_layout(base, snapshot)
        return sorted(roots, key=lambda root: not is_within(path, root)) or (buf.roots_for(path) if buf else ())
    except Unreadable:
        raise
    except CannotJudge:  # a past mistake in configuration leaves inference to do the work
        return ()


@remembered
def _own_layout(base: Path, snapshot: Snapshot) -> tuple[Sequence[str], BufWorkspace | None]:
    return load_settings(base, snapshot.read_any).roots, load_buf(snapshot)


def _folder(folder: Path, relative: str | None) -> LookUp:
    @cache
    def look_up(name: str) -> Source | None:
        shown = f"{relative or folder.as_posix()}/{name}".removeprefix("./")
        return Source(shown, partial(read_disk, folder, name)) if (folder / name).is_file() else None

    return look_up
