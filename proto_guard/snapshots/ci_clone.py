"""A CI job's clone, which may be shallow or stale. Only this module fetches."""

from __future__ import annotations

import re

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.snapshots.git import Branch, Repository
from proto_guard.snapshots.listing import decode_path
from proto_guard.snapshots.places import TRUNKS
from proto_guard.snapshots.revisions import Revision, sure_merge_base

DEPTHS = (1, 50, 1000, 2**31 - 1)  # git reads the last as "all"
FULL_CHECKOUT = "check out all history and branches (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
# Under the earlier protocol, the default of some versions of git, a server may refuse a commit that is no tip.
_FETCH = ("-c", "protocol.version=2", "fetch")
_BAD_USAGE = 129  # git's exit status for an unknown option


class Clone:
    """It `may_be_stale` where an agent keeps it between builds, and fetches only what it builds."""

    def __init__(self, repository: Repository, head: str, notices: list[str], *, may_be_stale: bool = False) -> None:
        self.repository = repository
        self.head = head
        self.notices = notices
        self.complaint = ""  # git's, at the last commit that it could not fetch
        self.remote_heads: dict[str, str] = {}  # empty until the remote has been asked, and has answered
        self._may_be_stale = may_be_stale

    def have(self, commit: str) -> bool:
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise CannotJudge(f'the CI event gives "{commit}" as a commit', "name the baseline with --against")
        if not self.repository.commit(commit):
            self.complaint = self.fetch(commit) or ""
        return bool(self.repository.commit(commit))

    def needed(self, what: str, commit: str) -> Revision:
        if not self.have(commit):
            raise CannotJudge(
                f"{what}, {commit[:12]}, is not in this clone and could not be fetched: {self.complaint}",
                f"run `{shell.command('git', 'fetch', self.repository.remote(), commit)}` first, or {FULL_CHECKOUT}",
            )
        return labelled(what, commit)

    def fork_point(self, what: str, other: str) -> Revision:
        self.needed(what, other)
        repository = self.repository
        for depth in DEPTHS:
            if depth > 1 and repository.shallow_edge():
                self.fetch(other, self.head, depth=depth)
            if base := sure_merge_base(repository, self.head, other):
                return labelled(what, base)
        if repository.history_is_cut():
            raise CannotJudge(
                f"this shallow clone lacks the history to find {what}",
                f"run `{shell.command('git', 'fetch', '--unshallow', repository.remote())}` first, or {FULL_CHECKOUT}",
            )
        self.notices.append(f"this branch shares no history with {other[:12]}, so all its files count as new")
        return Revision("the empty repository", None)

    def known_on(self, branch: str, base: Revision) -> Revision:
        """The branch has had this base. The clone's ref for it may be old or absent, and must not make it unshipped."""
        if branch and base.commit:
            self.repository.reported_branches.append(Branch(branch, base.commit, self.repository.remote()))
        return base

    def branch_tip(self, name: str) -> str | None:
        """A full checkout needs no network, and may have no credentials for it."""
        local = tip_in_clone(self.repository, name)
        if local and not self._may_be_stale and not self.repository.shallow_edge():
            return local
        try:
            self.remote_heads = self.remote_heads or self.remote_refs("heads")
            return self.remote_heads.get(name)
        except CannotJudge:
            if not local:
                raise
            return local

    def remote_refs(self, kind: str) -> dict[str, str]:
        """The commit of each of the remote's "heads" or "tags"."""
        try:
            listed = self.repository.start("ls-remote", f"--{kind}", "--", self.repository.remote()).output()
        except CannotJudge as failure:
            raise CannotJudge(f"cannot list the remote's {kind}: {failure.cause}", FULL_CHECKOUT) from failure
        words = decode_path(listed).split()
        # An annotated tag's commit comes second, under NAME^{}.
        names = (ref.removeprefix(f"refs/{kind}/").removesuffix("^{}") for ref in words[1::2])
        return dict(zip(names, words[::2], strict=True))

    def fetch(self, *wanted: str, depth: int = 1) -> str | None:
        """Fetch commits or refs; returns git's complaint on failure. A full clone is never made shallow."""
        repository = self.repository
        limit = (f"--depth={depth}",) if repository.shallow_edge() else ()
        quietly = ("--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--quiet")
        request = (*quietly, *limit, "--", repository.remote(), *wanted)
        command = repository.start(*_FETCH, "--no-write-fetch-head", *request)
        failed = command.attempt() is None
        if command.process.returncode == _BAD_USAGE:  # git before 2.29 always writes FETCH_HEAD
            command = repository.start(*_FETCH, *request)
            failed = command.attempt() is None
        repository.notice_new_objects()
        return command.complaint if failed else None


def likely_defaults(repository: Repository) -> list[str]:
    prefix = f"refs/remotes/{repository.remote()}/"
    marked = repository.link_target(f"{prefix}HEAD").removeprefix(prefix)
    return [marked] if marked else list(TRUNKS)


def tip_in_clone(repository: Repository, branch: str) -> str | None:
    return repository.commit(f"refs/remotes/{repository.remote()}/{branch}")


def labelled(what: str, commit: str) -> Revision:
    return Revision(f"{commit[:12]} ({what})", commit)
