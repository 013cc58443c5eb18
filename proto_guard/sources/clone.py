"""What the remote has and this clone may lack, as a CI job's does. Only this module uses the network for git."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.sources.git import Repository
from proto_guard.sources.listing import decode_path

FULL_CHECKOUT = "check out all history and branches (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
# Under the earlier protocol, the default of some versions of git, a server may refuse a commit that is no tip.
_FETCH = ("-c", "protocol.version=2", "fetch")
_ALL_HISTORY = 2**31 - 1
_BAD_USAGE = 129  # git's exit status for an unknown option
_AT_ONCE = 500  # commits, which fit on any system's command line


class RemoteRefs(NamedTuple):
    """Each one's commit, by name."""

    branches: dict[str, str]
    tags: dict[str, str]


class Clone:
    """It fetches commits and never a ref, so later steps of a job find the branches and tags that they had."""

    def __init__(self, repository: Repository, remote: str = "", *, may_fetch: bool = False) -> None:
        self.repository = repository
        self.complaint = ""  # git's, at the last request that failed
        self._remote = remote
        self._may_fetch = may_fetch

    @cached_property
    def remote(self) -> str:
        return self._remote or self.repository.remote()

    @cached_property
    def remote_refs(self) -> RemoteRefs | None:
        """None if the remote may not be asked, or does not answer."""
        if not self._may_fetch:
            return None
        command = self.repository.start("ls-remote", "--heads", "--tags", "--", self.remote)
        if (listed := command.attempt()) is None:
            self.complaint = command.complaint
            return None
        refs = RemoteRefs({}, {})
        for commit, ref in map(str.split, decode_path(listed).splitlines()):
            _, kind, name = ref.split("/", 2)
            # An annotated tag's commit comes second, under NAME^{}.
            (refs.branches if kind == "heads" else refs.tags)[name.removesuffix("^{}")] = commit
        return refs

    def has(self, commit: str) -> bool:
        """After fetching just that one, if need be."""
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise CannotJudge(f'the CI event gives "{commit}" as a commit', "name the baseline with --against")
        if not self.repository.commit(commit):
            self._fetch([commit], depth=1)
        return bool(self.repository.commit(commit))

    def require(self, what: str, commit: str) -> None:
        if not self.has(commit):
            fetch = shell.command("git", "fetch", self.remote, commit)
            why = f" and could not be fetched: {self.complaint}" if self.complaint else ""
            raise CannotJudge(
                f"{what}, {commit[:12]}, is not in this clone{why}", f"run `{fetch}` first, or {FULL_CHECKOUT}"
            )

    def complete(self, commits: Iterable[str]) -> None:
        """Fetches these with all their history, and the history that a shallow clone lacks."""
        is_cut = self.repository.history_is_cut()
        wanted = [commit for commit in dict.fromkeys(commits) if is_cut or not self.repository.commit(commit)]
        for start in range(0, len(wanted), _AT_ONCE):
            self._fetch(wanted[start : start + _AT_ONCE], depth=_ALL_HISTORY)

    def fetch_advice(self) -> str:
        """The command that brings all branches and tags, with their history."""
        deepen = ["--unshallow"] if self.repository.history_is_cut() else []
        branches = f"+refs/heads/*:refs/remotes/{self.remote}/*"
        return f"run `{shell.command('git', 'fetch', *deepen, '--tags', self.remote, branches)}`"

    def _fetch(self, commits: list[str], depth: int) -> None:
        """A full clone is never made shallow."""
        if not self._may_fetch:
            return
        repository = self.repository
        limit = (f"--depth={depth}",) if repository.shallow_edge() else ()
        quietly = ("--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--quiet")
        request = (*quietly, *limit, "--", self.remote, *commits)
        command = repository.start(*_FETCH, "--no-write-fetch-head", *request)
        command.attempt()
        if command.process.returncode == _BAD_USAGE:  # git before 2.29 always writes FETCH_HEAD
            command = repository.start(*_FETCH, *request)
            command.attempt()
        if command.process.returncode:
            self.complaint = command.complaint
        repository.notice_new_objects()
