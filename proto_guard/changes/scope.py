"""Compiles, on both sides, what a change can reach."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence

from proto_guard.changes.importers import ImportIndex
from proto_guard.changes.reach import reached_by
from proto_guard.config.globs import is_within
from proto_guard.config.load import load_buf
from proto_guard.config.settings import Settings
from proto_guard.console import Progress
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import File
from proto_guard.schema.sources import read_descriptor_set
from proto_guard.snapshots.snapshot import Snapshot

# Up to this many files, source positions come with the first compilation rather than a second.
_FEW_FILES = 40


def differing(old: Snapshot, new: Snapshot) -> set[str]:
    return {path for path, _ in old.ids.items() ^ new.ids.items()}


def alike(one: Snapshot, other: Snapshot, settings: Settings) -> bool:
    """Whether the two have the same schemas and the same dependencies."""
    return one.ids == other.ids and not _swapped_dependencies(one, other, settings)


def _swapped_dependencies(old: Snapshot, new: Snapshot, settings: Settings) -> set[str]:
    """The importable files of each submodule, linked folder and included descriptor set that changed."""
    folders = {path for path, _ in old.pins().items() ^ new.pins().items()}
    found = {path for folder in folders for side in (old, new) for path in side.attached() if is_within(path, folder)}
    for path in settings.include:
        before, after = old.read_any(path), new.read_any(path)
        if before and after and before != after:
            found.update(read_descriptor_set(path, after))
    return found


def _covered(baseline: Snapshot, paths: list[str]) -> set[str]:
    """Those of the paths that the baseline's own buf files did not leave out."""
    buf = load_buf(baseline) if paths else None
    try:
        return {path for path in paths if not buf or (buf.covers(path) and not buf.excludes(path))}
    except CannotJudge:
        return set(paths)


class Scope:
    """The files that one baseline and the candidate are compared on."""

    def __init__(self, old: Compiler, new: Compiler, settings: Settings, only: Collection[str] | None = None) -> None:
        self.old = old
        self.new = new
        self._settings = settings
        edited = differing(old.snapshot, new.snapshot)
        self._edited = edited if only is None else edited.intersection(only)
        vanished = (path for path in self._edited if path not in new.snapshot.ids)
        # A module that moved or went is no longer in buf.yaml, and still counts as what it was.
        self._in_former_module = _covered(old.snapshot, [path for path in vanished if settings.overlooks(path)])
        self.changed = set(filter(self.judges, self._edited))
        self.paths = set(self.changed)
        self.selected: Callable[[str], bool] = lambda _: True  # whose failure to compile ends the run
        self._swapped = _swapped_dependencies(old.snapshot, new.snapshot, settings) if only is None else set()
        self.has_edits = bool(self._edited or self._swapped)
        self._examined: set[str] = set()
        self._queued: set[str] = set()

    def judges(self, path: str) -> bool:
        """A link is judged through its target, unless the link itself changed."""
        old, new = self.old.snapshot, self.new.snapshot
        targets = {side.links.get(path) for side in (old, new) if path in side.ids}
        if len(targets) == 1 and any(target in new.ids for target in targets if target):
            return False
        return self._settings.judges(path) or path in self._in_former_module

    def _on(self, side: Compiler, paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if path in side.snapshot.ids)

    @property
    def broken_before(self) -> list[str]:
        """The files that compile now and did not in the baseline, or did not and are gone."""
        return [
            path
            for path in self._on(self.old, self.paths)
            if path in self.old.failures and path not in self.new.failures
        ]

    @property
    def broken_now(self) -> list[str]:
        """The files that the change broke or left broken, the edited ones first."""
        failing = (path for path in self._on(self.new, self.paths) if path in self.new.failures)
        guilty = (path for path in failing if path in self.changed or path not in self.old.failures)
        return sorted(guilty, key=lambda path: path not in self.changed)

    @property
    def broken_all_along(self) -> list[str]:
        failing = self.paths.intersection(self.old.failures, self.new.failures)
        return sorted(failing - self.changed)

    def files(self) -> tuple[list[File], list[File]]:
        sound = self.paths - self.old.failures.keys() - self.new.failures.keys()
        return [self.old.files[path] for path in self._on(self.old, sound)], [
            self.new.files[path] for path in self._on(self.new, sound)
        ]

    def widen(self, index: ImportIndex, everything: bool) -> bool:
        """Add the files that those compiled so far can reach. Returns whether there are any."""
        self._refuse_dangling_imports()
        present = self.old.snapshot.ids.keys() & self.new.snapshot.ids.keys()
        if everything:
            found = set(filter(self.judges, present))
        elif any(map(self.selected, self.broken_now)) or present <= self.paths:
            return False
        elif self._queued:
            found, self._queued = self._queued, set()
        else:
            # A file that is not judged may still be imported by one that is.
            unjudged = self._edited - self.changed - self._examined
            fresh = (self.paths - self._examined) | unjudged
            self._examined |= fresh

            def wanted(path: str) -> bool:
                return path in present and path not in self.paths and self.judges(path)

            found = reached_by(sorted(fresh), self.old, self.new, index, wanted)
            found.update(filter(wanted, index.importers(self._swapped, transitive=True)))
            if len(found) > 4 * _FEW_FILES:  # one importer that stops compiling ends the run, so try a few first
                found, self._queued = set(sorted(found)[:: len(found) // _FEW_FILES]), found
        grew = bool(found - self.paths)
        self.paths |= found
        return grew

    def _refuse_dangling_imports(self) -> None:
        """A missing import is borne if it may come from a registry, but not if this change deleted its types."""
        before, after = self.old.snapshot, self.new.snapshot
        for path in self.paths.intersection(self.new.files, self.old.files):
            for gone in self.old.files[path].imports:
                if gone.path not in before.ids or gone.path in after.ids or not self._settings.judges(gone.path):
                    continue
                now = next((file.path for file in self.new.files[path].imports if file.name == gone.name), None)
                # A stale copy in ignored build output is no better than none.
                stale = now and now not in after.ids and now not in after.attached() and now in after.remote_corners()
                if (stale or gone.name in self.new.missing.get(path, ())) and not gone.all_extensions:
                    self.new.failures[path] = CannotJudge(
                        f'{path} does not compile: it imports "{gone.name}", but {gone.path} is gone',
                        "remove or correct the import",
                    )

    def requests(self) -> list[tuple[Compiler, list[str], bool]]:
        few = len(self.paths) <= _FEW_FILES
        return [(self.new, self._on(self.new, self.paths), few), (self.old, self._on(self.old, self.paths), False)]


def compile_scopes(
    scopes: Sequence[Scope],
    progress: Progress,
    *,
    everything: bool = False,
    meanwhile: Callable[[], None] | None = None,
) -> None:
    """The scopes share one candidate. With `everything`, every judged file is compiled."""
    if not scopes:
        return
    index = ImportIndex(scopes[0].new.resolver)
    growing = list(scopes)
    while growing:
        requests = [scope.requests() for scope in growing]
        candidate = {path for (_, paths, _), _ in requests for path in paths}
        few = all(positions for (_, _, positions), _ in requests)
        compile_together([(scopes[0].new, candidate, few), *(old for _, old in requests)], progress, meanwhile)
        growing = [scope for scope in growing if scope.widen(index, everything)]
