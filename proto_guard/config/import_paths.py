"""Turns `roots`, `include`, `-I` and buf's modules into where one side looks for imports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard.config.globs import is_within
from proto_guard.config.load import load_buf, load_settings
from proto_guard.config.settings import Settings
from proto_guard.errors import CannotJudge
from proto_guard.schema.imports import ImportPaths
from proto_guard.schema.sources import Source, read_descriptor_set
from proto_guard.snapshots.snapshot import Snapshot, read_disk

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace

LookUp = Callable[[str], Source | None]


def import_paths(
    settings: Settings, snapshot: Snapshot, top: Path, *, is_baseline: bool = False, other_top: Path | None = None
) -> ImportPaths:
    """What a snapshot holds is read from it, not the disk. Its paths start from `top`; in `compare`, the other side's
    start from `other_top`.
    """
    roots: list[str] = []
    outside: list[LookUp] = []
    fallback: list[LookUp] = []
    entries = [("-I", path, None) for path in settings.import_flags]
    named = [(key, settings.base / path, path) for key in ("roots", "include") for path in getattr(settings, key)]
    for key, location, relative in (*entries, *named):
        if relative is None and location.resolve().is_relative_to(top.resolve()):
            relative = location.resolve().relative_to(top.resolve()).as_posix()
        if relative and any(is_within(path, relative) for path in snapshot.ids):
            roots.append(relative)
        elif location.is_dir():
            # A baseline may hold the same files under another folder, and its own must win over today's.
            in_tree = location.resolve().is_relative_to(top.resolve())
            moved = is_baseline and in_tree and key == "roots"
            theirs = other_top and _overlap(location, other_top) and not _overlap(location, top)
            (fallback if moved or theirs else outside).append(_folder(location, relative))
        elif data := (relative and snapshot.read_any(relative)) or (location.is_file() and location.read_bytes()):
            outside.append(read_descriptor_set(relative or str(location), data).get)
        elif location.is_file():
            read_descriptor_set(relative or str(location), b"")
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


def _overlap(one: Path, other: Path) -> bool:
    return one.resolve().is_relative_to(other.resolve()) or other.resolve().is_relative_to(one.resolve())


def _former_roots(base: Path, snapshot: Snapshot, path: str) -> Sequence[str]:
    """Where a baseline's own configuration put a file that today's does not place: its root may have moved since."""
    try:
        roots, buf = _own_layout(base, snapshot)
        return sorted(roots, key=lambda root: not is_within(path, root)) or (buf.roots_for(path) if buf else ())
    except CannotJudge:  # a past mistake in configuration leaves inference to do the work
        return ()


@lru_cache(maxsize=4)
def _own_layout(base: Path, snapshot: Snapshot) -> tuple[Sequence[str], BufWorkspace | None]:
    return load_settings(base, snapshot.read_any).roots, load_buf(snapshot)


def _folder(folder: Path, relative: str | None) -> LookUp:
    @cache
    def look_up(name: str) -> Source | None:
        shown = f"{relative or folder.as_posix()}/{name}".removeprefix("./")
        return Source(shown, partial(read_disk, folder, name)) if (folder / name).is_file() else None

    return look_up
