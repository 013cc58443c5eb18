"""The branches and tags that count as shipped, and where a commit's own history leaves them."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from proto_guard import shell
from proto_guard.quick import NamedTuple
from proto_guard.snapshots.git import Branch, Repository
from proto_guard.snapshots.tags import looks_like_a_version, version_order

TRUNKS = ("main", "master", "trunk", "develop")
_RELEASE_BRANCHES = ("release*", "stable*", "prod*")
_TAGS = "tags:"


class Place(NamedTuple):
    name: str
    commit: str
    is_tag: bool = False


class Fork(NamedTuple):
    """One of the latest commits that a history shares with what has shipped."""

    commit: str
    place: Place  # one that descends from it, or is it


class Frontier(NamedTuple):
    """One of the three is set."""

    within: Place | None = None  # the commit has shipped itself, there
    forks: Sequence[Fork] = ()
    doubt: str | None = None  # why nobody can tell, with a remedy


class Places:
    """`specs` is the setting `shipped`; with none, the default applies. Git is asked only for what is needed."""

    def __init__(self, repository: Repository, specs: Sequence[str], branches: Sequence[Branch] | None = None) -> None:
        self._repository = repository
        self._specs = specs
        self._given = branches
        self._tag_patterns = [spec.removeprefix(_TAGS) for spec in specs if spec.startswith(_TAGS)]
        self._branch_patterns = [spec for spec in specs if not spec.startswith(_TAGS)]
        self._frontiers: dict[str, Frontier] = {}

    @cached_property
    def every_branch(self) -> list[Branch]:
        return self._repository.branches() if self._given is None else list(self._given)

    def among(self, branches: Sequence[Branch]) -> Places:
        """As if these were all the branches."""
        return Places(self._repository, self._specs, branches)

    @cached_property
    def _defaults(self) -> list[str]:
        """The remotes' default branches. A clone of another clone takes whichever that one had checked out."""
        return [branch.name for branch in self.every_branch if branch.is_default]

    @cached_property
    def trunk(self) -> list[Branch]:
        """Its local and remote tips, whatever `shipped` says."""
        for name in (*self._defaults, *TRUNKS):
            if tips := [branch for branch in self.every_branch if branch.name == name]:
                return tips
        return []

    def ships(self, name: str) -> bool:
        """Whether a branch of this name does."""
        if self._specs:
            return any(fnmatchcase(alias, it) for it in self._branch_patterns for alias in self._aliases(name))
        return any(fnmatchcase(name, it) for it in (*TRUNKS, *_RELEASE_BRANCHES)) or name in self._defaults

    def ships_by_prefix(self, name: str) -> str | None:
        """The start of the name, if only that makes it ship."""
        if self._specs or name in self._defaults:
            return None
        return next((it.removesuffix("*") for it in _RELEASE_BRANCHES if fnmatchcase(name, it)), None)

    def _aliases(self, name: str) -> list[str]:
        return [name, *(branch.label for branch in self.every_branch if branch.name == name)]

    @cached_property
    def branches(self) -> list[Place]:
        """The trunk first."""
        ordered = dict.fromkeys([*self.trunk, *self.every_branch])
        return [Place(branch.label, branch.commit) for branch in ordered if self._is_named(branch)]

    def _is_named(self, branch: Branch) -> bool:
        return any(_matches(branch, it) for it in self._branch_patterns) if self._specs else self.ships(branch.name)

    @cached_property
    def tags(self) -> list[Place]:
        """The highest version first."""
        commits = self._repository.tags() if self._tag_patterns or not self._specs else {}
        names = sorted(filter(self._is_release, commits), key=version_order, reverse=True)
        return [Place(name, commits[name], is_tag=True) for name in names]

    def _is_release(self, tag: str) -> bool:
        return any(fnmatchcase(tag, it) for it in self._tag_patterns) if self._specs else looks_like_a_version(tag)

    def frontier(self, commit: str) -> Frontier:
        if commit not in self._frontiers:
            self._frontiers[commit] = self._frontier(commit)
        return self._frontiers[commit]

    def _frontier(self, commit: str) -> Frontier:
        tip = _at(commit, self.branches) or _at(commit, self.tags)
        if tip:
            return Frontier(within=tip)
        if doubt := self._lack():
            return Frontier(doubt=doubt)
        places = [*self.branches, *self.tags]
        own, shared = self._repository.beyond(commit, [place.commit for place in places])
        if not own:
            holders = self._holding(commit, places)
            if not holders[0].is_tag:
                return Frontier(within=holders[0])
            # Those tags came later, and may hold the very change that is being judged.
            places = [place for place in places if place not in holders]
            own, shared = self._repository.beyond(commit, [place.commit for place in places])
        cut = {edge for edge in self._repository.shallow_edge() if self._repository.parents(edge)}
        if cut and (self._tag_patterns or not shared or not cut.isdisjoint(own)):
            fetch = shell.command("git", "fetch", "--unshallow", "--tags", self._repository.remote())
            return Frontier(doubt=f"this shallow clone lacks the history that tells what has shipped; run `{fetch}`")
        if not shared:
            return Frontier(doubt="no branch or tag that ships came before this commit; name them with `shipped`")
        forks = self._repository.independent(shared)
        return Frontier(forks=[Fork(it, _at(it, places) or self._holding(it, places)[0]) for it in forks])

    def _holding(self, commit: str, places: Sequence[Place]) -> list[Place]:
        """Those that descend from it: the branches, then the tags from the earliest."""
        tips = self._repository.tips_holding(commit)
        found = [place for place in places if place.commit in tips]
        return [it for it in found if not it.is_tag] + [it for it in reversed(found) if it.is_tag]

    def _lack(self) -> str | None:
        if not self._specs and not self.trunk:
            return f"no trunk was found; {fetch_branches_advice(self._repository)}, or name what ships with `shipped`"
        for pattern in self._branch_patterns:
            if not any(_matches(branch, pattern) for branch in self.every_branch):
                advice = fetch_branches_advice(self._repository)
                return f'"{pattern}" in `shipped` matches no branch; correct it, or {advice}'
        for pattern in self._tag_patterns:
            if not any(fnmatchcase(tag.name, pattern) for tag in self.tags):
                fetch = shell.command("git", "fetch", "--tags", self._repository.remote())
                return f'"{_TAGS}{pattern}" in `shipped` matches no tag; correct it, or run `{fetch}`'
        return None


def fetch_branches_advice(repository: Repository) -> str:
    remote = repository.remote()
    deepen = ["--unshallow"] if repository.history_is_cut() else []
    fetch = shell.command("git", "fetch", *deepen, "--tags", remote, f"+refs/heads/*:refs/remotes/{remote}/*")
    return f"run `{fetch}`"


def _matches(branch: Branch, pattern: str) -> bool:
    return fnmatchcase(branch.name, pattern) or fnmatchcase(branch.label, pattern)


def _at(commit: str, places: Sequence[Place]) -> Place | None:
    return next((place for place in places if place.commit == commit), None)
