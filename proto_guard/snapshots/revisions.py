"""Turns the `--against` specs that git can answer into commits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.quick import NamedTuple
from proto_guard.snapshots.git import Incoming, Repository
from proto_guard.snapshots.tags import version_order

KINDS = {"merge-base": "origin/main", "latest": "v*", "tags": "v*"}  # each with an example


class Revision(NamedTuple):
    label: str
    commit: str | None  # None before the first commit
    is_release: bool = False
    pushed_to: str | None = None  # the branch whose tip it was, until the push that CI runs for
    incoming: tuple[Incoming, ...] = ()  # the other sides of a merge, whose own breaks are not this change's


def tag_being_built() -> str | None:
    from proto_guard.snapshots.hosts import current_build

    ref = os.environ.get("GITHUB_REF", "")
    if ref.startswith("refs/tags/"):
        return ref.removeprefix("refs/tags/")
    build = current_build()
    return os.environ.get("CI_COMMIT_TAG") or (build.tag if build else None) or None


def sure_merge_base(repository: Repository, one: str, *others: str) -> str | None:
    """None also where a shallow clone's missing history could hide a later one."""
    base = repository.merge_base(one, *others)
    if not base or base in (one, *others):
        return base
    for edge in filter(repository.parents, repository.shallow_edge()):
        if repository.merge_base(edge, base) != edge and repository.merge_base(edge, one, *others) == edge:
            return None
    return base


class Revisions:
    """`head` is the commit that the candidate is, or will follow. Warnings go to `notices`."""

    def __init__(self, repository: Repository, head: str | None, notices: list[str]) -> None:
        self._repository = repository
        self._head = head
        self._notices = notices

    def resolve(self, spec: str) -> list[Revision]:
        kind, colon, argument = spec.partition(":")
        if spec == "HEAD":
            return [Revision(spec, self._head)]
        if not argument and kind in KINDS and (colon or not self._repository.commit(spec)):
            raise CannotJudge(f"the baseline {spec} is incomplete", f"write it like {kind}:{KINDS[kind]}")
        if colon and kind == "merge-base":
            return [Revision(spec, self._merge_base(argument))]
        if colon and kind in ("latest", "tags") and ":" not in argument:  # no tag's name has a colon
            return self._releases(spec, argument, every=kind == "tags")
        return [Revision(spec, self._commit(spec))]

    def _commit(self, revision: str) -> str:
        if commit := self._repository.commit(revision):
            return commit
        remote = self._repository.remote()
        name = re.split(r"[~^]|@\{", revision)[0]
        if name != "HEAD" and self._repository.commit(f"refs/remotes/{remote}/{name}"):
            raise CannotJudge(
                f"unknown revision {revision}: there is no local branch {name}",
                f"use {shell.command(f'{remote}/{revision}')}",
            )
        wanted, otherwise = "--tags", f"; write a remote's branch as {remote}/BRANCH"
        if name.startswith(f"{remote}/"):
            wanted, otherwise = f"+refs/heads/{name.removeprefix(f'{remote}/')}:refs/remotes/{name}", ""
        elif re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
            wanted, otherwise = name, ""
        if self._repository.history_is_cut():
            fetch = shell.command("git", "fetch", "--unshallow", remote, wanted)
            raise CannotJudge(
                f"unknown revision {revision}: this is a shallow clone, which may lack it",
                f"run `{fetch}` (in GitHub Actions, set `fetch-depth: 0`){otherwise}",
            )
        raise CannotJudge(
            f"unknown revision {revision}",
            f"check its spelling, or run `{shell.command('git', 'fetch', remote, wanted)}`; --against also takes "
            "merge-base:BRANCH, latest:PATTERN, tags:PATTERN, ci, a descriptor set, a folder and grpc://HOST:PORT",
        )

    def _lacking(self, what: str) -> CannotJudge:
        fetch = shell.command("git", "fetch", "--unshallow", "--tags", self._repository.remote())
        return CannotJudge(
            f"this shallow clone lacks the history for {what}",
            f"run `{fetch}` (in GitHub Actions, set `fetch-depth: 0`)",
        )

    def _merge_base(self, revision: str) -> str | None:
        other = self._commit(revision)
        if not self._head:
            return None
        # Once a merge of that branch is committed, this one will have left it at the merged commit.
        tips = [self._head, *self._repository.merging()]
        if base := sure_merge_base(self._repository, other, *tips):
            return base
        if self._repository.history_is_cut():
            raise self._lacking(f"merge-base:{revision}")
        against = shell.command(*shell.option("--against", revision))
        raise CannotJudge(f"HEAD and {revision} have no common ancestor", f"use `{against}` instead")

    def _releases(self, spec: str, pattern: str, *, every: bool) -> list[Revision]:
        def matching(tags: Iterable[str]) -> list[str]:
            return sorted((tag for tag in tags if fnmatchcase(tag, pattern)), key=version_order)

        reachable = self._repository.tags(merged_into=self._head) if self._head else {}
        # A tag's own build would otherwise be compared with itself.
        own = {tag for tag, commit in reachable.items() if commit == self._head} if tag_being_built() else set()
        names = matching(reachable.keys() - own)
        if self._repository.history_is_cut() and (
            every or not names or names[-1] != matching(self._repository.tags().keys() - own)[-1]
        ):
            raise self._lacking(spec)
        if not names:
            earlier = "earlier " if matching(own) else ""
            self._notices.append(
                f"{spec} matches no {earlier}tag that HEAD descends from, so nothing was compared with it; "
                f"if there are releases, run `{shell.command('git', 'fetch', '--tags', self._repository.remote())}`"
            )
        return [Revision(name, self._commit(reachable[name]), True) for name in (names if every else names[-1:])]
