"""A baseline that does not compile must neither block its repair nor hide a break: something stands in for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from posixpath import basename
from typing import NamedTuple

from proto_guard.checker.relevance import difference
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.outline import Outline
from proto_guard.schema.text import tidy
from proto_guard.sources.snapshot import Snapshot

MAX_ANCESTORS = 100


class StandIn(NamedTuple):
    version: Version
    paths: set[str]  # the files for which it stands in


class _Sound(NamedTuple):
    """The last point at which the broken files compiled, or were not there."""

    commit: str | None
    successor: str  # the commit that broke them
    paths: list[str]  # those that it has, perhaps in another folder or under another name
    names: dict[str, set[str]]  # the base names that each broken file has had


def stand_ins(
    workspace: Workspace, baseline: Version, broken: Sequence[str], changed: Collection[str]
) -> list[StandIn]:
    failure = workspace.compiler(baseline).failures[broken[0]]
    detail = failure.cause.splitlines()[:2][-1]
    problem = f"{baseline.label} does not compile ({detail})"
    sound = _nearest_sound(workspace, baseline, broken)
    if not sound:
        raise CannotJudge(
            f"{problem}, nor does any earlier commit that was tried",
            "run `git fetch --unshallow` in a shallow clone, name a baseline that compiles with --against, "
            f"or {failure.remedy}",
        )
    found = []
    if sound.commit and (sound.paths or sound.successor == baseline.commit):
        ancestor = workspace.at(sound.commit, f"{sound.commit[:12]} (before {baseline.label})")
        # The commit that broke them may have broken compatibility elsewhere too, and the repair may move things.
        paths = difference(ancestor.snapshot, workspace.at(sound.successor).snapshot).schemas.union(broken)
        if sound.paths:
            paths.update(sound.paths, changed)
            workspace.notices.append(f"{problem}, so its nearest ancestor that does, {sound.commit[:12]}, was used")
        found.append(StandIn(ancestor, paths))

    never = [path for path in broken if sound.names[path].isdisjoint(map(basename, sound.paths))]
    if never:
        present = workspace.candidate.snapshot.ids.keys() & never
        workspace.leave_unjudged(
            present, f"{problem}; these files never compiled, and count as new: {', '.join(never)}"
        )
    return found


def _nearest_sound(workspace: Workspace, baseline: Version, broken: Sequence[str]) -> _Sound | None:
    assert baseline.commit
    repository, needed = workspace.repository, workspace.compiler(baseline).needed
    names = {path: {basename(path)} for path in broken}
    imported = {basename(name) for path in broken for name in needed.get(path, ())}
    start = baseline.commit
    for _ in range(MAX_ANCESTORS):
        known = set().union(*names.values())
        successor = next(iter(repository.history(start, known | imported, 1)), None)
        if not successor:
            return None
        commit = next(iter(repository.parents(successor)), None)
        if commit and not repository.commit(commit):
            return None
        ancestor = workspace.compiler(workspace.at(commit))
        for own in names.values():
            own.update(_former_names(own, ancestor.snapshot, workspace.at(successor).snapshot))
        known = known.union(*names.values())
        namesakes = (path for path in ancestor.snapshot.ids if basename(path) in known)
        paths = [path for path in namesakes if path in broken or path not in baseline.snapshot.ids]
        compile_together([Request(ancestor, paths)], workspace.progress)
        if not commit or not ancestor.failures.keys() & paths:
            return _Sound(commit, successor, paths, names)
        start = commit
    return None


def _former_names(names: Collection[str], before: Snapshot, after: Snapshot) -> set[str]:
    """Where one step adds the file, it may be a new name for any deleted one that declares one of its types."""
    added = [path for path in after.ids.keys() - before.ids.keys() if basename(path) in names]
    types = {name for path in added for name in _type_names(after, path)}
    deleted = before.ids.keys() - after.ids.keys() if types else ()
    return {basename(path) for path in deleted if types & _type_names(before, path)}


def _type_names(snapshot: Snapshot, path: str) -> set[str]:
    """Without the package, which may have changed with the file's name."""
    return Outline(tidy(snapshot.read(path)), "").types
