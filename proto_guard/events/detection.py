"""Tells which event a run is for. Only this and the modules that it calls read the hook's and CI's variables."""

from __future__ import annotations

import os

from proto_guard.errors import CannotJudge
from proto_guard.events.ci import build_event
from proto_guard.events.commit import commit_event
from proto_guard.events.event import Event
from proto_guard.events.push import described_by_pre_commit
from proto_guard.files import SCHEMA_PATTERNS
from proto_guard.sources.git import Repository


def detect(repository: Repository, *, staged: bool = False) -> Event:
    """For the index or the work tree. In CI the work tree is HEAD, and comparing the two would always pass."""
    build = None if staged else build_event(repository)
    return build if build and not _is_scratch(repository) else commit_event(repository)


def _is_scratch(repository: Repository) -> bool:
    """Whether a job has made this repository for itself, as a test does. Its checkout has a remote, or no edits."""
    return not repository.remotes and bool(repository.disk_status(*SCHEMA_PATTERNS) or repository.touched("HEAD").paths)


def is_under_pre_commit() -> bool:
    return os.environ.get("PRE_COMMIT") == "1"


def is_committing() -> bool:
    return bool(os.environ.get("GIT_INDEX_FILE"))


def detect_pushes(repository: Repository, remote: str | None) -> tuple[list[Event] | None, str]:
    """For the hook: one for each pushed ref, or None if this is no push; and a notice on how they were found."""
    # Any other caller's stdin may be meant for its next command. git exports these to every hook.
    is_run_by_git = "GIT_EXEC_PATH" in os.environ and "GIT_PREFIX" in os.environ
    may_be_a_push = remote or (is_run_by_git and not is_committing())
    if not remote and (event := described_by_pre_commit(repository)):
        return [event], ""
    if may_be_a_push and not is_under_pre_commit():
        from proto_guard.events.pre_push import announced_push

        if push := announced_push(repository, remote, is_commit=is_committing()):
            return push.events, push.notice
    if remote:
        raise CannotJudge(
            f"the hook was given {remote}, but takes arguments only from git's pre-push hook",
            "pass it no file names; under pre-commit, set `pass_filenames: false`",
        )
    return None, ""
