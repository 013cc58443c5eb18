"""The baseline of the current GitHub Actions or GitLab CI event. Only this module fetches."""

from __future__ import annotations

import os
import re
from typing import Any

from proto_guard.errors import CannotJudge
from proto_guard.snapshots.baselines import Baseline
from proto_guard.snapshots.git import Repository
from proto_guard.snapshots.versions import series, version_order

_DEPTHS = (1, 50, 1000)


def in_known_ci() -> bool:
    return any(os.environ.get(name) for name in ("GITHUB_ACTIONS", "GITHUB_EVENT_NAME", "GITLAB_CI"))


def tag_being_built() -> str | None:
    ref = os.environ.get("GITHUB_REF", "")
    return ref.removeprefix("refs/tags/") if ref.startswith("refs/tags/") else os.environ.get("CI_COMMIT_TAG") or None


def ci_baseline(repository: Repository, head: str | None, notices: list[str]) -> list[Baseline]:
    on_gitlab = any(os.environ.get(name) for name in ("GITLAB_CI", "CI_MERGE_REQUEST_DIFF_BASE_SHA"))
    if not head or not (os.environ.get("GITHUB_EVENT_NAME") or on_gitlab):
        raise CannotJudge(
            "the baseline `ci` needs a GitHub Actions or GitLab CI event, and there is none here",
            "name the baseline instead, for example `--against merge-base:origin/main`",
        )
    finder = _Finder(repository, head, notices)
    return finder.github() if os.environ.get("GITHUB_EVENT_NAME") else finder.gitlab()


def _github_event() -> dict[str, Any]:
    import json

    try:
        with open(os.environ.get("GITHUB_EVENT_PATH", ""), encoding="utf-8") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError) as error:
        raise CannotJudge(
            f"cannot read the event in GITHUB_EVENT_PATH: {error}", "name the baseline with --against"
        ) from error


def _dig(data: Any, *keys: str) -> str:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, str) else ""


class _Finder:
    def __init__(self, repository: Repository, head: str, notices: list[str]) -> None:
        self._repository = repository
        self._head = head
        self._notices = notices
        self._complaint = ""

    def github(self) -> list[Baseline]:
        event = _github_event()
        ref = os.environ.get("GITHUB_REF") or _dig(event, "ref")
        if os.environ["GITHUB_EVENT_NAME"].startswith("pull_request"):
            return [
                self._pull_request(
                    _dig(event, "pull_request", "base", "sha"), _dig(event, "pull_request", "head", "sha")
                )
            ]
        if base := _dig(event, "merge_group", "base_sha"):
            return [self._needed("the merge queue's base", base)]
        if ref.startswith("refs/tags/"):
            return self._release_before(ref.removeprefix("refs/tags/"))
        default = _dig(event, "repository", "default_branch")
        return self._push(_dig(event, "before"), ref.removeprefix("refs/heads/"), default)

    def gitlab(self) -> list[Baseline]:
        variable = os.environ.get
        # The first is set only in a merged-results pipeline, whose checkout already holds the target branch.
        if base := variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
            return [self._needed("the merge request's base", base)]
        if tag := variable("CI_COMMIT_TAG"):
            return self._release_before(tag)
        return self._push(
            variable("CI_COMMIT_BEFORE_SHA", ""), variable("CI_COMMIT_BRANCH", ""), variable("CI_DEFAULT_BRANCH", "")
        )

    def _pull_request(self, base: str, tip: str) -> Baseline:
        parents = self._repository.parents(self._head)
        if (
            len(parents) == 2
            and self._head not in (tip, base)
            and (parents[1] == tip or os.environ["GITHUB_EVENT_NAME"] == "pull_request")
        ):
            return self._needed("the pull request's base", parents[0])  # the event's base.sha can lag behind
        if self._head != tip and (self._head == base or os.environ["GITHUB_EVENT_NAME"] == "pull_request_target"):
            raise CannotJudge(
                "the checkout is the pull request's base, not its changes", "run this on the `pull_request` event"
            )
        return self._fork_point("the pull request's base", base)

    def _push(self, before: str, branch: str, default: str) -> list[Baseline]:
        is_new = bool(before) and not before.strip("0")
        if before and not is_new and self._have(before):
            return [_labelled("before the push", before)]
        if default and branch != default and (tip := self._repository.remote_refs("heads").get(default)):
            return [self._fork_point(f"where this branch left {default}", tip)]
        parents = self._repository.parents(self._head)
        if not parents:
            return [Baseline("the empty repository", None)]
        reason = "the commit before this push is gone" if before and not is_new else "this event has no base commit"
        self._notices.append(
            f"{reason}, so only the last commit was judged; name a baseline with --against to judge more"
        )
        return [self._needed("the parent commit", parents[0])]

    def _release_before(self, tag: str) -> list[Baseline]:
        shallow = self._repository.shallow_edge()
        tags = self._repository.remote_refs("tags") if shallow else self._repository.tags(merged_into=self._head)
        earlier = [name for name in tags if series(name) == series(tag) and version_order(name) < version_order(tag)]
        if not earlier:
            self._notices.append(f"no release comes before {tag}, so nothing was compared with it")
            return []
        name = max(earlier, key=version_order)
        return [Baseline(name, self._needed(name, tags[name]).commit, True)]

    def _have(self, commit: str, depth: int = 1) -> bool:
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise CannotJudge(f'the CI event gives "{commit}" as a commit', "name the baseline with --against")
        if depth > 1 or not self._repository.commit(commit):
            self._complaint = self._repository.fetch(commit, depth=depth) or ""
        return bool(self._repository.commit(commit))

    def _needed(self, what: str, commit: str) -> Baseline:
        if not self._have(commit):
            raise self._lacking(
                f"{what}, {commit[:12]}, is not in this clone and could not be fetched: {self._complaint}"
            )
        return _labelled(what, commit)

    def _fork_point(self, what: str, other: str) -> Baseline:
        self._needed(what, other)
        for depth in _DEPTHS:
            if depth > 1 and self._repository.shallow_edge():
                self._have(other, depth)
                self._have(self._head, depth)
            if base := self._repository.merge_base(self._head, other):
                return _labelled(what, base)
        raise self._lacking(f"this clone lacks the history to find {what}")

    def _lacking(self, cause: str) -> CannotJudge:
        remedy = (
            f"run `git fetch --unshallow --tags {self._repository.remote()}` first, or check out with `fetch-depth: 0`"
        )
        return CannotJudge(cause, remedy)


def _labelled(what: str, commit: str) -> Baseline:
    return Baseline(f"{commit[:12]} ({what})", commit)
