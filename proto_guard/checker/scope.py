"""Compiles, on two sides whose files pair by path, what the change between them can reach."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from proto_guard.checker.layout import layout_change
from proto_guard.checker.lost_imports import lost_import
from proto_guard.checker.relevance import difference
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.importers import ImportIndex
from proto_guard.diff.reach import reached_by
from proto_guard.schema.compiler import Compiler, Request, compile_together
from proto_guard.schema.model import File
from proto_guard.schema.text import is_template, tidy

# Up to this many files, source positions come with the first compilation rather than a second.
_FEW_FILES = 40


class Broken(NamedTuple):
    """The files that could not be compared, because they do not compile."""

    now: Sequence[str] = ()  # the change broke them or left them broken; the edited ones come first
    before: Sequence[str] = ()  # only on the old side
    all_along: Sequence[str] = ()  # on both sides, and unchanged
    templates: Sequence[str] = ()  # changed, and never a schema


class Scope:
    """The files that two sides are compared on. `only` narrows the edits that it starts from."""

    def __init__(self, workspace: Workspace, old: Compiler, new: Compiler, only: Collection[str] | None = None) -> None:
        self.old = old
        self.new = new
        self._workspace = workspace
        self._settings = settings = workspace.settings
        self._layout = layout_change(workspace, old, new, only)
        self._edited, self._dependencies = difference(old.snapshot, new.snapshot, settings.included)
        if only is not None:
            self._edited, self._dependencies = self._edited.intersection(only), set()
        vanished = self._edited - new.snapshot.ids.keys()
        earlier = workspace.settings_of(old.snapshot)
        self._never_judged = set(filter(earlier.excludes, vanished))  # its entry may have gone with it
        # A module that moved or went is no longer in buf.yaml, and still counts as what it was.
        self._in_former_module = {
            path
            for path in vanished
            if settings.drops(path, earlier) or (settings.overlooks(path) and earlier.judges(path))
        }
        self.changed = {*filter(self._judges, self._edited), *self._layout.renamed, *self._layout.dropped}
        self.changed.update(self._layout.remanaged)
        self.paths: set[str] = set()
        if dropped := sorted(filter(workspace.selects, self._layout.dropped)):
            workspace.notices.append(
                f"buf's configuration no longer builds {dropped[0]}, so it counts as deleted; "
                "to only stop checking a file, list it under `breaking.ignore`, or under `exclude` in proto-guard.toml"
            )

    def _judges(self, path: str) -> bool:
        if path in self._never_judged or self._is_judged_through_its_target(path):
            return False
        return self._settings.judges(path) or path in self._in_former_module

    def _has_strict_json(self, path: str) -> bool:
        return self._settings.policy_for(path).json_readers == "strict"

    def _is_judged_through_its_target(self, path: str) -> bool:
        """Not where the link itself changed."""
        old, new = self.old.snapshot, self.new.snapshot
        targets = {side.links.get(path) for side in (old, new) if path in side.ids}
        target = targets.pop() if len(targets) == 1 else None
        return target is not None and target in new.ids and self._settings.judges(target)

    def on(self, side: Compiler, paths: Iterable[str] | None = None) -> list[str]:
        """Those of the paths, by default the scope's, that the side has."""
        present = side.snapshot.ids.keys() & (self.paths if paths is None else paths)
        return sorted(present.difference(self._layout.dropped) if side is self.new else present)

    @property
    def broken(self) -> Broken:
        failed_before = self.paths.intersection(self.old.failures)
        fail_now = self.paths.intersection(self.new.failures)
        all_along = (failed_before & fail_now) - self.changed
        templates = {path for path in fail_now - all_along if _is_template(path, self.old, self.new)}
        now = sorted(fail_now - all_along - templates, key=lambda path: (path not in self.changed, path))
        before = [path for path in failed_before - fail_now if not _is_template(path, self.old)]
        return Broken(now, sorted(before), sorted(all_along), sorted(templates & self.changed))

    def files(self, side: Compiler) -> list[File]:
        sound = self.paths - self.old.failures.keys() - self.new.failures.keys()
        return [side.files[path] for path in self.on(side, sound)]

    def grow(self, index: ImportIndex) -> Iterator[Scope]:
        """Widens `paths` step by step. After each step it waits for the caller to compile them."""
        present = self.old.snapshot.ids.keys() & self.new.snapshot.ids.keys()

        def wanted(path: str) -> bool:
            return path in present and path not in self.paths and self._judges(path)

        yield from self._add(self.changed)
        if self._workspace.options.all_files:
            yield from self._add(set(filter(wanted, present)))
            return
        if redirected := self._layout.redirected:
            affected = {*redirected, *index.importers(redirected, transitive=True)}
            yield from self._add(set(filter(wanted, affected)))
        latest = self._edited  # also those that are not judged: a judged file may import them
        # Their edits count where a judged field holds their types, at any depth.
        left_out = (present & self._edited) - self.changed - self.new.snapshot.links.keys()
        foreign = self._dependencies | left_out
        while not self._has_failed() and not present <= self.paths:
            reached = reached_by(sorted(latest), self.old, self.new, index, wanted, self._has_strict_json)
            reached.update(filter(wanted, index.importers(foreign, transitive=True)))
            if not reached:
                return
            if len(reached) > 4 * _FEW_FILES:  # one importer that stops compiling ends the run, so try a few first
                yield from self._add(set(sorted(reached)[:: len(reached) // _FEW_FILES]))
            if not self._has_failed():
                yield from self._add(reached)
            latest = reached

    def _add(self, paths: set[str]) -> Iterator[Scope]:
        self.paths |= paths
        yield self
        for path in paths.intersection(self.new.files):
            if failure := lost_import(path, self.old, self.new, self._settings.judges):
                self.new.failures[path] = failure

    def _has_failed(self) -> bool:
        return any(map(self._workspace.selects, self.broken.now))


def _is_template(path: str, *sides: Compiler) -> bool:
    """A schema that was turned into a template is a broken schema."""
    texts = (side.snapshot.read(path) for side in sides if path in side.snapshot.ids)
    return all(is_template(tidy(text)) for text in texts)


def compile_scopes(workspace: Workspace, scopes: Sequence[Scope], meanwhile: Callable[[], None]) -> None:
    """The scopes share their new side. They grow in step, so that their compilations run side by side."""
    if not scopes:
        return
    new = scopes[0].new
    index = ImportIndex(new.resolver)
    growths = [scope.grow(index) for scope in scopes]
    while grown := list(filter(None, (next(growth, None) for growth in growths))):
        new_paths = {path for scope in grown for path in scope.on(new)}
        few = all(len(scope.paths) <= _FEW_FILES for scope in grown)
        requests = [Request(new, new_paths, positions=few)]
        requests += (Request(scope.old, scope.on(scope.old)) for scope in grown)
        compile_together(requests, workspace.progress, meanwhile)
