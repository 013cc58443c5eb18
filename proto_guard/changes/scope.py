"""Compiles, on both sides, what a change can reach."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence

from proto_guard.changes.importers import ImportIndex
from proto_guard.changes.reach import reached_by
from proto_guard.config.settings import Settings
from proto_guard.console import Progress
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import File
from proto_guard.snapshots.snapshot import Snapshot

# Up to this many files, source positions come with the first compilation rather than a second.
_FEW_FILES = 40


def differing(old: Snapshot, new: Snapshot) -> set[str]:
    return {path for path, _ in old.ids.items() ^ new.ids.items()}


class Scope:
    """The files that one baseline and the candidate are compared on."""

    def __init__(self, old: Compiler, new: Compiler, settings: Settings, only: Collection[str] | None = None) -> None:
        self.old = old
        self.new = new
        self._settings = settings
        edited = differing(old.snapshot, new.snapshot)
        self._edited = edited if only is None else edited.intersection(only)
        arrivals = {posixpath.basename(path) for path in self._edited if path not in old.snapshot.ids}
        # A module that moved is no longer where buf.yaml says, and is still the baseline of its new home.
        self._moved_in = {
            path
            for path in self._edited
            if path not in new.snapshot.ids and posixpath.basename(path) in arrivals and not settings.excludes(path)
        }
        self.changed = set(filter(self.judges, self._edited))
        self.paths = set(self.changed)
        self.selected: Callable[[str], bool] = lambda _: True  # whose failure to compile ends the run
        self.has_edits = bool(self._edited)
        self._examined: set[str] = set()
        self._queued: set[str] = set()

    def judges(self, path: str) -> bool:
        """A link is judged through its target, unless the link itself changed."""
        old, new = self.old.snapshot, self.new.snapshot
        targets = {side.links.get(path) for side in (old, new) if path in side.ids}
        if len(targets) == 1 and any(target in new.ids for target in targets if target):
            return False
        return self._settings.judges(path) or path in self._moved_in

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
            if len(found) > 4 * _FEW_FILES:  # one importer that stops compiling ends the run, so try a few first
                found, self._queued = set(sorted(found)[:: len(found) // _FEW_FILES]), found
        grew = bool(found - self.paths)
        self.paths |= found
        return grew

    def _refuse_dangling_imports(self) -> None:
        """A missing import is borne if it may come from a registry, but not if this change deleted its types."""
        for path in self.paths.intersection(self.new.missing, self.old.files):
            for gone in self.old.files[path].imports:
                deleted = gone.path in self.old.snapshot.ids and gone.name in self.new.missing[path]
                if deleted and not gone.all_extensions and self._settings.judges(gone.path):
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
