"""Turns `--against` specs into commits."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.snapshots.git import Repository
from proto_guard.snapshots.versions import version_order


class Baseline(NamedTuple):
    label: str
    commit: str | None  # None before the first commit
    is_release: bool = False


class Baselines:
    """`head` is the commit that the candidate is, or will follow. Warnings go to `notices`."""

    def __init__(self, repository: Repository, head: str | None, notices: list[str]) -> None:
        self._repository = repository
        self._head = head
        self._notices = notices

    def resolve(self, specs: Iterable[str]) -> list[Baseline]:
        """Releases first, oldest to newest; then the others as given."""
        found = {baseline.label: baseline for spec in specs for baseline in self._one(spec)}.values()
        releases = sorted(
            (baseline for baseline in found if baseline.is_release), key=lambda it: version_order(it.label)
        )
        return releases + [baseline for baseline in found if not baseline.is_release]

    def _one(self, spec: str) -> list[Baseline]:
        kind, colon, argument = spec.partition(":")
        if spec == "HEAD":
            return [Baseline(spec, self._head)]
        if spec == "ci":
            from proto_guard.snapshots.ci import ci_baseline

            return ci_baseline(self._repository, self._head, self._notices)
        if colon and kind == "merge-base":
            return [Baseline(spec, self._merge_base(argument))]
        if colon and kind in ("latest", "tags"):
            return self._releases(spec, argument, every=kind == "tags")
        return [Baseline(spec, self._commit(spec))]

    def _commit(self, revision: str) -> str:
        if commit := self._repository.commit(revision):
            return commit
        remote = self._repository.remote()
        if revision.startswith(f"{remote}/"):
            branch = revision.removeprefix(f"{remote}/")
            wanted = shlex.quote(f"+refs/heads/{branch}:refs/remotes/{revision}")
        else:
            wanted = "--tags"
        if self._history_is_cut():
            raise CannotJudge(
                f"unknown revision {revision}: this is a shallow clone, which may lack it",
                f"run `git fetch --unshallow {remote} {wanted}` (in GitHub Actions, set `fetch-depth: 0`)",
            )
        raise CannotJudge(
            f"unknown revision {revision}",
            f"check its spelling, or run `git fetch {remote} {wanted}`; --against also takes "
            "merge-base:BRANCH, latest:PATTERN, tags:PATTERN and ci",
        )

    def _history_is_cut(self) -> bool:
        return any(self._repository.parents(commit) for commit in self._repository.shallow_edge())

    def _lacking(self, what: str) -> CannotJudge:
        return CannotJudge(
            f"this shallow clone lacks the history for {what}",
            f"run `git fetch --unshallow --tags {self._repository.remote()}` (in GitHub Actions, set `fetch-depth: 0`)",
        )

    def _merge_base(self, revision: str) -> str | None:
        other = self._commit(revision)
        if not self._head:
            return None
        # Once a merge of that branch is committed, this one will have left it at the merged commit.
        tips = [self._head, *(commit for _, commit, is_parent in self._repository.incoming() if is_parent)]
        if base := self._repository.merge_base(other, *tips):
            return base
        if self._history_is_cut():
            raise self._lacking(f"merge-base:{revision}")
        raise CannotJudge(f"HEAD and {revision} have no common ancestor", f"use `--against {revision}` instead")

    def _releases(self, spec: str, pattern: str, *, every: bool) -> list[Baseline]:
        from proto_guard.snapshots.ci import tag_being_built

        def matching(tags: Iterable[str]) -> list[str]:
            return sorted((tag for tag in tags if fnmatchcase(tag, pattern)), key=version_order)

        reachable = self._repository.tags(merged_into=self._head) if self._head else {}
        own = {tag for tag, commit in reachable.items() if commit == self._head} if tag_being_built() else set()
        names = matching(reachable.keys() - own)
        if self._history_is_cut() and (
            every or not names or names[-1] != matching(self._repository.tags().keys() - own)[-1]
        ):
            raise self._lacking(spec)
        if not names:
            self._notices.append(
                f"{spec} matches no tag that HEAD descends from, so nothing was compared with it; "
                f"if there are releases, run `git fetch --tags {self._repository.remote()}`"
            )
        return [Baseline(name, self._commit(reachable[name]), True) for name in (names if every else names[-1:])]
