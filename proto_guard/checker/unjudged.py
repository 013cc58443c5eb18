"""The changed files that a check must leave out, each with the notice that says why."""

from __future__ import annotations

import re
from collections.abc import Collection

from proto_guard.checker.missing import unresolved_imports
from proto_guard.checker.relevance import difference
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.schema.compiler import Compiler

_VERSION = re.compile(r"\d+(?:[a-z]+\d*)?")


def note_templates(workspace: Workspace, paths: Collection[str]) -> None:
    for path in paths:
        workspace.leave_unjudged([path], f"{path} was not checked: it is a template; list it under `exclude`")


def note_if_nothing_is_judged(workspace: Workspace, baseline: Version) -> None:
    settings, snapshot = workspace.settings, workspace.candidate.snapshot
    if not snapshot.ids or any(map(settings.judges, snapshot.ids)):
        return
    changed = snapshot.ids.keys() & difference(baseline.snapshot, snapshot).schemas
    path = min(changed or snapshot.ids)
    if any(is_within(path, folder) for folder in settings.included):
        why = "is under `include`, which lists files to import, not files to check"
    elif settings.leaves_out(path):
        why = "is under `exclude`"
    else:
        why = "is ignored by buf's configuration, or in none of its modules"
    workspace.leave_unjudged(changed, f"the settings leave no .proto file to check: {path}, for one, {why}")


def note_absent_submodules(workspace: Workspace, old: Compiler, new: Compiler) -> None:
    """Each whose pin changed, if an import is missing that it may hold."""
    before, after = old.snapshot.pins(), new.snapshot.pins()
    repinned = {folder for folder in before.keys() & after.keys() if before[folder] != after[folder]}
    if not repinned:
        return
    absent = sorted(repinned.intersection(new.snapshot.absent_submodules()))
    if absent and unresolved_imports(new.resolver, filter(workspace.settings.judges, new.snapshot.ids)):
        why = "it is not checked out, and schemas may import from it; run `git submodule update --init`"
        workspace.leave_unjudged(absent, f"the update of the submodule {', '.join(absent)} was not checked: {why}")


def note_versions_beside_lineages(workspace: Workspace, added: Collection[str]) -> None:
    """A new foo/v3 beside foo/v1 and foo/v2 would otherwise pass as a set of new files."""
    listed = [version for lineage in workspace.settings.lineages for version in lineage.versions]
    outside = [path for path in sorted(added) if not any(is_within(path, version) for version in listed)]
    for lineage in workspace.settings.lineages:
        pattern = _VERSION.pattern.join(map(re.escape, _VERSION.split(lineage.versions[-1])))
        for path in outside:
            if found := re.match(rf"{pattern}(?=/|$)", path):
                workspace.leave_unjudged(
                    [path],
                    f"{found[0]} was not compared with {lineage.versions[-1]}: add it to the `versions` of that "
                    f'lineage, or give them as a pattern, such as "{_as_pattern(lineage.versions[-1])}"',
                )


def _as_pattern(version: str) -> str:
    *_, last = _VERSION.finditer(version)
    return f"{version[: last.start()]}*{version[last.end() :]}"
