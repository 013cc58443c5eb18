"""A baseline that does not compile must neither block its repair nor hide a break: something stands in for it."""

from __future__ import annotations

from posixpath import basename

from proto_guard.changes.scope import Scope, differing
from proto_guard.cli.project import Project
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.diagnosis import MissingTypes
from proto_guard.snapshots.snapshot import MemorySnapshot

MAX_ANCESTORS = 100


def stand_ins(project: Project, label: str, commit: str, scope: Scope) -> list[tuple[str, Scope]]:
    """What to compare the scope's broken files with, by label."""
    broken = scope.broken_before
    failure = scope.old.failures[broken[0]]
    detail = failure.cause.splitlines()[: 1 if isinstance(failure, MissingTypes) else 2][-1]
    problem = f"{label} does not compile ({detail})"
    nearest = _nearest_ancestor(project, commit, scope)
    if not nearest:
        raise CannotJudge(
            f"{problem}, nor does any ancestor within reach",
            "run `git fetch --unshallow` in a shallow clone, name a baseline that compiles with --against, "
            f"or {failure.remedy}",
        )
    ancestor, change, present = nearest
    found = []
    if ancestor and (present or change == commit):
        old = project.compiler_at(ancestor)
        # The commit that broke them may have broken compatibility elsewhere too, and the repair may move things.
        suspects = differing(old.snapshot, project.compiler_at(change).snapshot)
        only = {*broken, *present, *suspects, *(scope.changed if present else ())}
        found.append((f"{ancestor[:12]} (before {label})", Scope(old, project.compiler, project.settings, only)))
        if present:
            project.notices.append(f"{problem}, so its nearest ancestor that does, {ancestor[:12]}, was used")

    never = [path for path in broken if basename(path) not in map(basename, present)]
    if lacking := [path for path in never if isinstance(scope.old.failures[path], MissingTypes)]:
        lent = _with_todays_imports(project, label, scope, lacking)
        found.append((label, Scope(lent, project.compiler, project.settings, {*lacking, *scope.changed})))
        never = [path for path in never if path not in lent.files]
    if never:
        project.notices.append(f"{problem}; these never did, and count as new: {', '.join(never)}")
    return found


def _nearest_ancestor(project: Project, commit: str, scope: Scope) -> tuple[str | None, str, list[str]] | None:
    """The ancestor, the commit after it, and those of the broken files that it has, perhaps in another folder."""
    repository, broken = project.repository, scope.broken_before
    names = set(map(basename, broken))
    involved = names.union(basename(name) for path in broken for name in scope.old.needed.get(path, ()))
    for change in repository.history(commit, involved, MAX_ANCESTORS):
        ancestor = next(iter(repository.parents(change)), None)
        if ancestor and not repository.commit(ancestor):
            break
        old = project.compiler_at(ancestor)
        namesakes = (path for path in old.snapshot.ids if basename(path) in names)
        present = [path for path in namesakes if path in broken or path not in scope.old.snapshot.ids]
        compile_together([(old, present, False)], project.progress)
        if not old.failures.keys() & present:
            return ancestor, change, present
    return None


def _with_todays_imports(project: Project, label: str, scope: Scope, paths: list[str]) -> Compiler:
    """A file whose import was never in the repository may well be sound, so it must not pass unjudged."""
    before, today = scope.old.snapshot, project.compiler
    imported = {file.path for path in paths if path in today.files for file in today.files[path].closure()}
    texts = {path: today.snapshot.read(path) for path in imported.intersection(today.snapshot.ids) - before.ids.keys()}
    lent = project.compiler_for(MemorySnapshot(before.label, texts, before), is_baseline=True)
    compile_together([(lent, paths, False)], project.progress)
    for path in filter(lent.failures.__contains__, paths):
        earlier = lent.resolver.source(path).header.imports
        misspelt = path in today.files and not set(today.files[path].proto.dependency).issubset(earlier)
        if not misspelt:
            failure = lent.failures[path]
            raise CannotJudge(f"in {label}, {failure.cause}", f"{failure.remedy}; or list {path} under `exclude`")
    return lent
