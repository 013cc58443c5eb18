"""Where a change starts: the commits whose settings and waivers it is compared with."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from proto_guard.errors import CannotJudge
from proto_guard.judging.baselines import resolve_baselines
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.snapshots.git import Incoming
from proto_guard.snapshots.revisions import tag_being_built

OWN_START = ("HEAD", "ci")  # the specs that mean the start of the commit, the push or the pull request


def starts_of(workspace: Workspace, baselines: Sequence[Version]) -> list[Version]:
    """A configured release is none, or each commit would answer for all that came since."""
    in_git = [baseline for baseline in baselines if baseline.snapshot.is_from_git]
    starts = [baseline for baseline in in_git if not baseline.is_release]
    if workspace.options.against:
        return starts or in_git[-1:] or [_head(workspace)]
    if any(spec in OWN_START for spec in workspace.settings.against):
        return starts
    # The change may itself have set `against`, and so must not choose what its settings are compared with.
    return [*_own_starts(workspace), *starts]


def brought_to(workspace: Workspace, start: Version) -> Sequence[Incoming]:
    """What a merge, a rebase or a push brings to the start from another side."""
    if start.commit and start.commit == workspace.head and not workspace.candidate.commit:
        return workspace.repository.incoming()
    return start.incoming


def _head(workspace: Workspace) -> Version:
    return workspace.at(workspace.head, "HEAD")


def _own_starts(workspace: Workspace) -> list[Version]:
    from proto_guard.snapshots.ci import in_known_ci

    repository = workspace.repository
    if pushed := workspace.candidate.commit:
        on_remotes = [branch.commit for branch in repository.branches() if branch.remote]
        _, shared = repository.beyond(pushed, on_remotes)
        return [workspace.at(commit) for commit in repository.independent(shared)]
    if in_known_ci() and not workspace.options.staged and not tag_being_built():
        with contextlib.suppress(CannotJudge):  # the verdict does not need the event's base
            return resolve_baselines(workspace.with_options(workspace.options), ["ci"])
    return [_head(workspace)]
