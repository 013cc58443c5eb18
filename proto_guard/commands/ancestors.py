"""A baseline that does not compile must neither block its repair nor hide a break: an ancestor stands in for it."""

from __future__ import annotations

import posixpath

from proto_guard.changes.scope import Scope, differing
from proto_guard.commands.project import Project
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import compile_together
from proto_guard.schema.diagnosis import MissingTypes

MAX_ANCESTORS = 100


def stand_in(project: Project, label: str, commit: str, scope: Scope) -> tuple[str, Scope] | None:
    """The nearest ancestor that compiles the scope's broken files, and what to compare with it."""
    repository = project.repository
    broken = scope.broken_before
    failure = scope.old.failures[broken[0]]
    detail = failure.cause.splitlines()[: 1 if isinstance(failure, MissingTypes) else 2][-1]
    problem = f"{label} does not compile ({detail})"
    involved = {posixpath.basename(name) for path in broken for name in (path, *scope.old.needed.get(path, ()))}
    history = repository.history(commit, involved, MAX_ANCESTORS)
    for change in history:
        ancestor = next(iter(repository.parents(change)), None)
        if ancestor and not repository.commit(ancestor):
            break
        old = project.compiler_at(ancestor)
        present = [path for path in broken if path in old.snapshot.ids]
        compile_together([(old, present, False)], project.progress)
        if old.failures.keys() & present:
            continue
        if never := [path for path in broken if path not in present]:
            advice = f"; to judge them, {failure.remedy}" if isinstance(failure, MissingTypes) else ""
            project.notices.append(f"{problem}; these never did, and count as new: {', '.join(never)}{advice}")
        if not ancestor:
            return None
        if present:
            project.notices.append(f"{problem}, so its nearest ancestor that does, {ancestor[:12]}, was used")
        # The commit that broke them may have broken compatibility elsewhere too.
        suspects = differing(old.snapshot, project.compiler_at(change).snapshot) if present or change == commit else ()
        only = {*broken, *suspects}
        return f"{ancestor[:12]} (before {label})", Scope(old, project.compiler, project.settings, only)
    raise CannotJudge(
        f"{problem}, nor does any ancestor within reach",
        "run `git fetch --unshallow` in a shallow clone, name a baseline that compiles with --against, "
        f"or {failure.remedy}",
    )
