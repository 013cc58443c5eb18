"""Turns `roots`, `include`, `-I` and buf's modules into where one side looks for imports."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from proto_guard.config.globs import is_within
from proto_guard.config.settings import Settings
from proto_guard.config.table import normal_path
from proto_guard.errors import CannotJudge
from proto_guard.files import path_inside, read_if_present
from proto_guard.schema.imports import ImportPaths, LookUp
from proto_guard.schema.sources import DescribedSource, Source
from proto_guard.sources.described import read_descriptor_set
from proto_guard.sources.snapshot import Snapshot, read_disk


def import_paths(own: Settings, snapshot: Snapshot, today: Settings | None, other: Snapshot | None) -> ImportPaths:
    """By the side's own settings. For a baseline, `today` fills in where they are silent.

    `other` is the side that it is compared with, whose files must not pass for this one's.
    """
    first = _Places(own, snapshot, other, is_baseline=today is not None)
    if not today:
        return ImportPaths(first.roots_for, first.places_for, first.last_resorts)
    second = _Places(today, snapshot, other, is_baseline=True, is_own=False)
    return ImportPaths(
        first.roots_for,
        lambda path: [*first.places_for(path), *second.places_for(path)],
        [*first.last_resorts, *second.last_resorts],
    )


class _Places:
    """What one set of settings names, sorted by whether the snapshot itself holds it."""

    def __init__(
        self, settings: Settings, snapshot: Snapshot, other: Snapshot | None, *, is_baseline: bool, is_own: bool = True
    ) -> None:
        self._settings = settings
        self._roots: list[tuple[str, str]] = []  # each with the folder whose files it serves
        self._outside: list[tuple[str, LookUp]] = []
        self.last_resorts: list[LookUp] = []
        top = snapshot.root
        for key, served, location, relative in _entries(settings, top):
            if relative and any(is_within(path, relative) for path in snapshot.ids):
                self._roots.append((served, relative))
            elif location.is_dir():
                # A baseline may hold the same files under another folder, and its own must win over today's.
                is_todays = is_baseline and (key == "roots" or not is_own) and path_inside(location, top)
                is_others = other and _overlap(location, other.root) and not _overlap(location, top)
                if is_todays or is_others:
                    self.last_resorts.append(_folder(location, relative))
                else:
                    self._outside.append((served, _folder(location, relative)))
            elif (data := _content(snapshot, location, relative)) is not None:
                look_up = _descriptor_set(relative or str(location), data)
                if is_own:
                    self._outside.append((served, look_up))
                else:
                    self.last_resorts.append(look_up)
            elif not is_baseline:
                where = f" in {served}" if served else ""
                raise CannotJudge(
                    f"{key}{where} names {relative or location}, which does not exist", "correct the path, or create it"
                )

    def roots_for(self, path: str) -> list[str]:
        """The file's own root comes first, so that two services may each have a file of one name."""
        serving = (root for served, root in self._roots if is_within(path, served))
        found = sorted(serving, key=lambda root: not is_within(path, root))
        buf = self._settings.buf
        if buf and not any(project.roots for project, _ in self._settings.over(path)):
            found += buf.roots_for(path)
        return found

    def places_for(self, path: str) -> list[str | LookUp]:
        return [*self.roots_for(path), *(look_up for served, look_up in self._outside if is_within(path, served))]


def _entries(settings: Settings, top: Path) -> Iterator[tuple[str, str, Path, str | None]]:
    """Each one's key, the folder whose files it serves, and its place on disk and in the snapshot. Nearest first."""
    yield from (("-I", "", path, path_inside(path, top)) for path in settings.import_flags)
    for project in (*reversed(settings.projects), settings):
        for key, paths in (("roots", project.roots), ("include", project.include)):
            for path in paths:
                yield key, project.folder, project.base / path, normal_path(f"{project.folder or '.'}/{path}")


def _content(snapshot: Snapshot, location: Path, relative: str | None) -> bytes | None:
    committed = snapshot.read_any(relative) if relative else None
    return committed or read_if_present(location.parent, location.name)


def _overlap(one: Path, other: Path) -> bool:
    return bool(path_inside(one, other) or path_inside(other, one))


def _descriptor_set(label: str, data: bytes) -> LookUp:
    files = read_descriptor_set(label, data).descriptors
    sources: dict[str, Source] = {name: DescribedSource(file) for name, file in files.items()}
    return sources.get


def _folder(folder: Path, relative: str | None) -> LookUp:
    @cache
    def look_up(name: str) -> Source | None:
        shown = f"{relative or folder.as_posix()}/{name}".removeprefix("./")
        return Source(shown, partial(read_disk, folder, name)) if (folder / name).is_file() else None

    return look_up
