"""The files of versions that are kept side by side."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage, Settings
from proto_guard.errors import CannotJudge


def configured(settings: Settings) -> Sequence[Lineage]:
    """For a command that was asked to work on lineages."""
    if not settings.lineages:
        raise CannotJudge(
            "no lineage is configured", 'add [[lineage]] with versions = ["foo/v1", "foo/v2"] to proto-guard.toml'
        )
    if grown := [lineage for lineage in settings.lineages if len(lineage.versions) > 1]:
        return grown
    only = settings.lineages[0].versions[0]
    raise CannotJudge(f"the lineage of {only} has no second version", "add one, or correct its pattern")


def version_paths(workspace: Workspace, lineage: Lineage, version: str) -> list[str]:
    snapshot = workspace.candidate.snapshot
    nested = [other for other in lineage.versions if other != version and is_within(other, version)]  # foo, foo/v2
    paths = sorted(
        path
        for path in snapshot.ids
        if is_within(path, version) and not any(is_within(path, other) for other in nested)
    )
    if not paths:
        raise CannotJudge(
            f"the lineage names {version}, where {snapshot.label} has no .proto file",
            "correct `versions` in the configuration, or add the file",
        )
    # A version that is excluded as a whole is still a version: the lineage names it on purpose.
    return list(filter(workspace.settings.judges, paths)) or paths
