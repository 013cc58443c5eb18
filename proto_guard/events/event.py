"""What is being checked, as git or a CI system describes it."""

from __future__ import annotations

from typing import Literal, NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.history.releases import Releases
from proto_guard.sources.clone import Clone
from proto_guard.sources.git import Branch, Repository


class Incoming(NamedTuple):
    """Another side whose own breaks, those since `base`, are not this change's."""

    base: str | None
    commit: str
    is_parent: bool  # of the commit being made, so it is compared too; a rebase only replays it


class Event(NamedTuple):
    """What is not known is empty. A commit's candidate is the index or the work tree, and a build's the work tree."""

    kind: Literal["commit", "push", "build"] = "commit"
    tip: str | None = None  # the candidate of a push
    branch: str = ""  # that is committed to, pushed to or built
    tag: str = ""  # that is pushed or built
    before: str = ""  # the branch's old tip
    target: str = ""  # the branch that a pull request is to be merged into
    base: str = ""  # a commit of that branch, or the start of a range
    holds_base: bool = False  # the candidate is known to descend from it
    incoming: tuple[Incoming, ...] = ()  # what a merge or a rebase in progress brings
    remote: str = ""  # that is pushed to, or that has the target
    default: str = ""  # that remote's default branch
    may_fetch: bool = False
    problem: CannotJudge | None = None  # why it has no base; only a run that needs one fails

    @property
    def merged(self) -> list[str]:
        """The other parents of the commit being made."""
        return [it.commit for it in self.incoming if it.is_parent]

    def releases(self, repository: Repository) -> Releases:
        """The clone's refs may be old or absent, and must not make unshipped what the event shows on a branch."""
        clone = Clone(repository, self.remote, may_fetch=self.may_fetch)
        built = repository.commit("HEAD") if self.kind == "build" else None
        tips = [(self.branch, self.before), (self.branch, built), (self.target, self.base)]
        reported = [Branch(name, commit, clone.remote) for name, commit in tips if name and commit]
        return Releases(clone, (), self.default, reported)
