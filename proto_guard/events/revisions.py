"""Turns the `--against` specs that git can answer into commits."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event, Incoming
from proto_guard.history.graph import sure_merge_base
from proto_guard.history.releases import Releases
from proto_guard.history.tags import series, version_order
from proto_guard.sources.clone import Clone

KINDS = {"merge-base": "origin/main", "latest": "v*", "tags": "v*"}  # each with an example


class Revision(NamedTuple):
    label: str
    commit: str | None  # None before the first commit
    is_release: bool = False
    incoming: tuple[Incoming, ...] = ()
    spec: str = ""  # what names it for --against on the author's branch; empty where HEAD does
    target: str = ""  # the branch that the change from it lands on, if it is meant for one
    is_past: bool = False  # the commits since were each a change of their own, and it only stands in for their bases


class Revisions:
    """`head` is the commit that the candidate is, or will follow. Warnings go to `notices`."""

    def __init__(self, event: Event, releases: Releases, head: str | None, notices: list[str]) -> None:
        self._event = event
        self._releases = releases
        self._repository = releases.clone.repository
        self._head = head
        self._notices = notices

    def resolve(self, spec: str) -> list[Revision]:
        kind, colon, argument = spec.partition(":")
        if not argument and kind in KINDS and (colon or not self._repository.commit(spec)):
            raise CannotJudge(f"the baseline {spec} is incomplete", f"write it like {kind}:{KINDS[kind]}")
        if colon and kind == "merge-base":
            return [Revision(spec, self._merge_base(argument), spec=spec, target=self._branch(argument))]
        if colon and kind in ("latest", "tags") and ":" not in argument:  # no tag's name has a colon
            return self._tags(spec, argument, every=kind == "tags")
        return [Revision(spec, self._commit(spec), spec=spec, target=self._branch(spec))]

    def _branch(self, revision: str) -> str:
        """The branch that it names, here or on a remote; empty if it names none."""
        if self._repository.commit(f"refs/heads/{revision}"):
            return revision
        return revision.partition("/")[2] if self._repository.commit(f"refs/remotes/{revision}") else ""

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
        tips = [self._head, *self._event.merged]
        if base := sure_merge_base(self._repository, other, *tips):
            return base
        if self._repository.history_is_cut():
            raise self._lacking(f"merge-base:{revision}")
        against = shell.command(*shell.option("--against", revision))
        raise CannotJudge(f"HEAD and {revision} have no common ancestor", f"use `{against}` instead")

    def _tags(self, spec: str, pattern: str, *, every: bool) -> list[Revision]:
        """The matching releases that the candidate succeeds."""
        tags = self._earlier(self._releases.every_tag, pattern)
        names = self._releases.succeeded_by(self._head, tags) if self._head else []
        is_highest = bool(names) and names[-1] == max(tags, key=version_order)
        if self._repository.history_is_cut() and (every or not is_highest):
            raise self._lacking(spec)
        if not tags:
            self._require_none_on_the_remote(spec, pattern)
        if not names:
            self._notices.append(f"{spec} matches no tag that comes before this, so nothing was compared with it")
        return [Revision(name, tags[name], is_release=True, spec=spec) for name in (names if every else names[-1:])]

    def _earlier(self, tags: Mapping[str, str], pattern: str) -> dict[str, str]:
        """A tag's own build would otherwise be compared with itself, or with what came after it."""
        own = self._event.tag

        def is_earlier(name: str) -> bool:
            is_later = series(name) == series(own) and version_order(name) >= version_order(own)
            return not own or not (is_later or tags[name] == self._head)

        return {name: commit for name, commit in tags.items() if fnmatchcase(name, pattern) and is_earlier(name)}

    def _require_none_on_the_remote(self, spec: str, pattern: str) -> None:
        """A clone without tags looks like a project without a release, and only the remote can tell them apart."""
        if not self._repository.remotes:
            return
        clone = Clone(self._repository, self._event.remote, may_fetch=True)
        refs = clone.remote_refs
        if not refs or self._earlier(refs.tags, pattern):
            there = "has some" if refs else "could not be asked whether it has any"
            raise CannotJudge(
                f"{spec} matches no tag in this clone, and {clone.remote} {there}",
                f"run `{shell.command('git', 'fetch', '--tags', clone.remote)}`, or name another baseline",
            )
