"""Turns `roots`, `include`, `-I` and buf's modules into where one side looks for imports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from proto_guard.config.globs import is_within
from proto_guard.config.settings import Settings
from proto_guard.errors import CannotJudge
from proto_guard.schema.imports import ImportPaths
from proto_guard.schema.sources import Source, read_descriptor_set
from proto_guard.snapshots.snapshot import Snapshot, read_disk

LookUp = Callable[[str], Source | None]


def import_paths(settings: Settings, snapshot: Snapshot, top: Path, *, is_baseline: bool = False) -> ImportPaths:
    """`top` is the folder that the snapshot's paths start from. What a snapshot holds is read from it, not the disk."""
    roots: list[str] = []
    outside: list[LookUp] = []
    entries = [("-I", path, None) for path in settings.import_flags]
    named = [(key, settings.base / path, path) for key in ("roots", "include") for path in getattr(settings, key)]
    for key, location, relative in (*entries, *named):
        if relative is None and location.resolve().is_relative_to(top.resolve()):
            relative = location.resolve().relative_to(top.resolve()).as_posix()
        if relative and any(is_within(path, relative) for path in snapshot.ids):
            roots.append(relative)
        elif location.is_dir():
            outside.append(_folder(location, relative))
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
        own_first = sorted(roots, key=lambda root: not is_within(path, root))
        return [*own_first, *settings.buf.roots_for(path)] if settings.buf and not settings.roots else own_first

    return ImportPaths(roots_for, outside)


def _folder(folder: Path, relative: str | None) -> LookUp:
    @cache
    def look_up(name: str) -> Source | None:
        shown = f"{relative or folder.as_posix()}/{name}".removeprefix("./")
        return Source(shown, partial(read_disk, folder, name)) if (folder / name).is_file() else None

    return look_up
