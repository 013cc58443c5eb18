"""The baseline of the current GitHub Actions or GitLab CI event. Only this module fetches."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text
from proto_guard.reading import CI_EVENT, read_whole
from proto_guard.snapshots.git import Repository
from proto_guard.snapshots.revisions import Revision, sure_merge_base
from proto_guard.snapshots.tags import series, version_order

_DEPTHS = (1, 50, 1000, 2**31 - 1)  # git reads the last as "all"
_USUAL_DEFAULTS = ("main", "master")
_FULL_CHECKOUT = "check out all history (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"


def in_known_ci() -> bool:
    return bool(os.environ.get("GITHUB_ACTIONS") or os.environ.get("GITHUB_EVENT_NAME") or _on_gitlab())


def _on_gitlab() -> bool:
    return bool(os.environ.get("GITLAB_CI") or os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"))


def reading_head_as_ci(specs: Iterable[str]) -> list[str]:
    """In CI the work tree is HEAD, and comparing it with itself would always pass."""
    return ["ci" if spec == "HEAD" else spec for spec in specs]


def ci_baseline(repository: Repository, head: str | None, notices: list[str]) -> list[Revision]:
    if not (os.environ.get("GITHUB_EVENT_NAME") or _on_gitlab()):
        raise CannotJudge(
            "the baseline `ci` needs a GitHub Actions or GitLab CI event, and there is none here",
            "name the baseline instead, for example `--against merge-base:origin/main`",
        )
    if not head:
        raise CannotJudge("the baseline `ci` needs a commit, and none is checked out", "check out the repository first")
    finder = _Finder(repository, head, notices)
    return finder.github() if os.environ.get("GITHUB_EVENT_NAME") else finder.gitlab()


def _github_event() -> dict[str, Any]:
    import json

    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        raise _bad_event("the variable is not set")
    try:
        event = json.loads(decode_text(read_whole(Path(path), CI_EVENT)))
    except CannotJudge as failure:
        raise _bad_event(failure.cause.removeprefix("cannot read ")) from failure
    except (ValueError, RecursionError) as error:
        raise _bad_event(str(error)) from error
    if not isinstance(event, dict):
        raise _bad_event("it is not a JSON object")
    return event


def _bad_event(why: str) -> CannotJudge:
    return CannotJudge(f"cannot read the event in GITHUB_EVENT_PATH: {why}", CI_EVENT.remedy)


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

    def github(self) -> list[Revision]:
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

    def gitlab(self) -> list[Revision]:
        variable = os.environ.get
        # A merged-results pipeline's checkout already holds the target branch; a detached one's does not.
        detached = variable("CI_MERGE_REQUEST_EVENT_TYPE") == "detached"
        target = None if detached else variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
        if base := target or variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
            return [self._needed("the merge request's base", base)]
        if tag := variable("CI_COMMIT_TAG"):
            return self._release_before(tag)
        return self._push(
            variable("CI_COMMIT_BEFORE_SHA", ""), variable("CI_COMMIT_BRANCH", ""), variable("CI_DEFAULT_BRANCH", "")
        )

    def _pull_request(self, base: str, tip: str) -> Revision:
        what, event = "the pull request's base", os.environ["GITHUB_EVENT_NAME"]
        parents = self._repository.parents(self._head)
        events_own = event == "pull_request" and os.environ.get("GITHUB_SHA", self._head) == self._head
        if len(parents) == 2 and self._head not in (tip, base) and (parents[1] == tip or events_own):
            return self._needed(what, parents[0])  # GitHub's trial merge; the event's base.sha can lag behind it
        if self._head != tip and (self._head == base or event == "pull_request_target"):
            raise CannotJudge(
                "the checkout is the pull request's base, not its changes", "run this on the `pull_request` event"
            )
        return self._fork_point(what, base)

    def _push(self, before: str, branch: str, default: str) -> list[Revision]:
        """Also events without a base, such as a scheduled or manual run."""
        moved = bool(before.strip("0"))  # all zeros for a new branch
        if moved and self._have(before):
            return [_labelled("before the push", before)._replace(pushed_to=branch)]
        complaint = self._complaint
        for name in (default,) if default else _USUAL_DEFAULTS:
            if name == branch:
                break
            if tip := self._branch_tip(name):
                return [self._fork_point(f"where this branch left {name}", tip)]
        if moved:
            raise CannotJudge(
                f"the commit before this push, {before[:12]}, is not in this clone and could not be fetched, "
                f"as happens after a force push: {complaint}",
                f"run `git fetch {self._repository.remote()} {before}` first, or name a baseline with --against",
            )
        parents = self._repository.parents(self._head)
        if not parents:
            return [Revision("the empty repository", None)]
        self._notices.append(
            "this event has no base commit, so only the last commit was judged; "
            "name a baseline with --against to judge more"
        )
        return [self._needed("the parent commit", parents[0])]

    def _branch_tip(self, name: str) -> str | None:
        """A full checkout needs no network, and may have no credentials for it."""
        local = self._repository.commit(f"refs/remotes/{self._repository.remote()}/{name}")
        return local if local and not self._repository.shallow_edge() else self._remote_refs("heads").get(name)

    def _remote_refs(self, kind: str) -> dict[str, str]:
        try:
            return self._repository.remote_refs(kind)
        except CannotJudge as failure:
            raise CannotJudge(f"cannot list the remote's {kind}: {failure.cause}", _FULL_CHECKOUT) from failure

    def _release_before(self, tag: str) -> list[Revision]:
        def earlier(tags: dict[str, str]) -> dict[str, str]:
            return {
                name: commit
                for name, commit in tags.items()
                if commit != self._head and series(name) == series(tag) and version_order(name) < version_order(tag)
            }

        repository = self._repository
        if repository.shallow_edge():
            releases = earlier(self._remote_refs("tags"))
        elif not (releases := earlier(repository.tags(merged_into=self._head))):
            try:
                releases = earlier(self._remote_refs("tags"))
            except CannotJudge:
                if tag not in repository.tags():  # a clone that came with its tags has no need of the remote
                    raise
        if not releases:
            self._notices.append(
                f"no release comes before {tag}, so nothing was compared with it; "
                f"if there is one, run `git fetch --tags {repository.remote()}` or name it with --against"
            )
            return []
        name = max(releases, key=version_order)
        return [Revision(name, self._needed(name, releases[name]).commit, True)]

    def _have(self, commit: str) -> bool:
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise CannotJudge(f'the CI event gives "{commit}" as a commit', "name the baseline with --against")
        if not self._repository.commit(commit):
            self._complaint = self._repository.fetch(commit) or ""
        return bool(self._repository.commit(commit))

    def _needed(self, what: str, commit: str) -> Revision:
        if not self._have(commit):
            raise CannotJudge(
                f"{what}, {commit[:12]}, is not in this clone and could not be fetched: {self._complaint}",
                f"run `git fetch {self._repository.remote()} {commit}` first, or {_FULL_CHECKOUT}",
            )
        return _labelled(what, commit)

    def _fork_point(self, what: str, other: str) -> Revision:
        self._needed(what, other)
        repository = self._repository
        for depth in _DEPTHS:
            if depth > 1 and repository.shallow_edge():
                repository.fetch(other, self._head, depth=depth)
            if base := sure_merge_base(repository, self._head, other):
                return _labelled(what, base)
        if repository.history_is_cut():
            raise CannotJudge(
                f"this shallow clone lacks the history to find {what}",
                f"run `git fetch --unshallow {repository.remote()}` first, or {_FULL_CHECKOUT}",
            )
        self._notices.append(f"this branch shares no history with {other[:12]}, so all its files count as new")
        return Revision("the empty repository", None)


def _labelled(what: str, commit: str) -> Revision:
    return Revision(f"{commit[:12]} ({what})", commit)
