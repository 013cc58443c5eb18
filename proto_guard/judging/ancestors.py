"""A baseline that does not compile must neither block its repair nor hide a break: something stands in for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from posixpath import basename
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.judging.relevance import difference
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.diagnosis import MissingTypes
from proto_guard.snapshots.snapshot import MemorySnapshot

MAX_ANCESTORS = 100


class StandIn(NamedTuple):
    version: Version
    paths: set[str]  # the files for which it stands in


class _Sound(NamedTuple):
    """The last point at which the broken files compiled, or were not there."""

    commit: str | None
    successor: str  # the commit that broke them
    paths: list[str]  # those that it has, perhaps in another folder


def stand_ins(
    workspace: Workspace, baseline: Version, broken: Sequence[str], changed: Collection[str]
) -> list[StandIn]:
    failures = workspace.compiler(baseline).failures
    failure = failures[broken[0]]
    detail = failure.cause.splitlines()[: 1 if isinstance(failure, MissingTypes) else 2][-1]
    problem = f"{baseline.label} does not compile ({detail})"
    sound = _nearest_sound(workspace, baseline, broken)
    if not sound:
        raise CannotJudge(
            f"{problem}, nor does any ancestor within reach",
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

    never = [path for path in broken if basename(path) not in map(basename, sound.paths)]
    if lacking := [path for path in never if isinstance(failures[path], MissingTypes)]:
        lent = _with_todays_imports(workspace, baseline, lacking)
        found.append(StandIn(lent, {*lacking, *changed}))
        never = [path for path in never if path not in workspace.compiler(lent).files]
    if never:
        workspace.notices.append(f"{problem}; these never did, and count as new: {', '.join(never)}")
    return found


def _nearest_sound(workspace: Workspace, baseline: Version, broken: Sequence[str]) -> _Sound | None:
    assert baseline.commit
    repository, needed = workspace.repository, workspace.compiler(baseline).needed
    names = set(map(basename, broken))
    involved = names.union(basename(name) for path in broken for name in needed.get(path, ()))
    for successor in repository.history(baseline.commit, involved, MAX_ANCESTORS):
        commit = next(iter(repository.parents(successor)), None)
        if commit and not repository.commit(commit):
            break
        ancestor = workspace.compiler(workspace.at(commit))
        namesakes = (path for path in ancestor.snapshot.ids if basename(path) in names)
        paths = [path for path in namesakes if path in broken or path not in baseline.snapshot.ids]
        compile_together([Request(ancestor, paths)], workspace.progress)
        if not ancestor.failures.keys() & paths:
            return _Sound(commit, successor, paths)
    return None


def _with_todays_imports(workspace: Workspace, baseline: Version, paths: list[str]) -> Version:
    """A file whose import was never in the repository may well be sound, so it must not pass unjudged."""
    before, today = baseline.snapshot, workspace.compiler()
    imported = {file.path for path in paths if path in today.files for file in today.files[path].closure()}
    texts = {path: today.snapshot.read(path) for path in imported.intersection(today.snapshot.ids) - before.ids.keys()}
    lent = Version(baseline.label, MemorySnapshot(before, texts))
    compiler = workspace.compiler(lent)
    compile_together([Request(compiler, paths)], workspace.progress)
    for path in filter(compiler.failures.__contains__, paths):
        earlier = compiler.resolver.source(path).header.imports
        misspelt = path in today.files and not set(today.files[path].proto.dependency).issubset(earlier)
        if not misspelt:
            failure = compiler.failures[path]
            raise CannotJudge(f"in {lent.label}, {failure.cause}", f"{failure.remedy}; or list {path} under `exclude`")
    return lent
