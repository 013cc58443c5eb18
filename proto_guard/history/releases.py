"""The branches and tags that ship, and where a commit stands among them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from proto_guard import shell
from proto_guard.history.graph import commits_between, with_descendants
from proto_guard.history.tags import looks_like_a_version, version_order
from proto_guard.sources.clone import Clone
from proto_guard.sources.git import Branch

TRUNKS = ("main", "master", "trunk", "develop")
RELEASE_WORDS = ("release", "releases", "stable", "prod", "production")
UPSTREAM = "upstream"  # what a fork calls the repository that it came from
TAGS = "tags:"
_RELEASE_BRANCH = re.compile(rf"({'|'.join(RELEASE_WORDS)})(?![A-Za-z])")
_VERSION_BRANCH = re.compile(r"v\d+|v?\d+(\.(\d+|x))+")


class ShippedRef(NamedTuple):
    name: str
    commit: str
    is_tag: bool = False


class Fork(NamedTuple):
    """One of the latest commits that a history shares with what has shipped."""

    commit: str
    ref: ShippedRef  # one that descends from it, or is it


class Standing(NamedTuple):
    """How much of a commit has shipped. One of the three is set."""

    within: ShippedRef | None = None  # all of it, there
    forks: Sequence[Fork] = ()
    doubt: str | None = None  # why nobody can tell, with a remedy


class Releases:
    """Git and the remote are asked only for what is needed.

    `specs` is the setting `shipped`. The event may know the `default` branch, and `reported` tips that no ref marks.
    """

    def __init__(
        self,
        clone: Clone,
        specs: Sequence[str] = (),
        default: str = "",
        reported: Sequence[Branch] = (),
        hidden: Collection[Branch] = (),
    ) -> None:
        self.clone = clone
        self._repository = clone.repository
        self._specs = specs
        self._default = default
        self._reported = reported
        self._hidden = hidden
        self._tag_patterns = [spec.removeprefix(TAGS) for spec in specs if spec.startswith(TAGS)]
        self._branch_patterns = [spec for spec in specs if not spec.startswith(TAGS)]
        self._standings: dict[str, Standing] = {}

    def with_specs(self, specs: Sequence[str]) -> Releases:
        if tuple(specs) == tuple(self._specs):
            return self
        return Releases(self.clone, specs, self._default, self._reported)

    def without(self, branches: Collection[Branch]) -> Releases:
        """As if these were not there."""
        return Releases(self.clone, self._specs, self._default, self._reported, branches)

    def ships(self, name: str) -> bool:
        """Whether a branch of this name does."""
        if self._specs:
            aliases = [name, *(f"{remote}/{name}" for remote in self._remotes)]
            return any(fnmatchcase(alias, pattern) for pattern in self._branch_patterns for alias in aliases)
        return bool(name in TRUNKS or release_word(name) or _VERSION_BRANCH.fullmatch(name) or name in self._defaults)

    def is_mainline(self, name: str) -> bool:
        """Whether work is merged into it: it ships, or it is the trunk, which may not."""
        return self.ships(name) or name in (self._defaults or TRUNKS)

    @cached_property
    def _remotes(self) -> set[str]:
        """Ours. Any other is somebody's fork, whose `main` has shipped nothing of this project."""
        return {self._repository.remote(), self.clone.remote, UPSTREAM}

    @cached_property
    def _in_clone(self) -> list[Branch]:
        def is_named(branch: Branch) -> bool:
            return any(it.startswith(f"{branch.remote}/") for it in self._branch_patterns)

        branches = self._repository.branches()
        return [it for it in branches if not it.remote or it.remote in self._remotes or is_named(it)]

    @cached_property
    def _defaults(self) -> list[str]:
        """The remotes' default branches. A clone of another clone takes whichever that one had checked out."""
        return [self._default] if self._default else [branch.name for branch in self._in_clone if branch.is_default]

    @cached_property
    def _fetched(self) -> tuple[list[Branch], dict[str, str]]:
        """The remote's mainlines and tags as they are now, where a CI job may ask. The clone's refs may be old."""
        if not (refs := self.clone.remote_refs):
            return [], {}
        wanted = {name: commit for name, commit in refs.branches.items() if self.is_mainline(name)}
        self.clone.complete([*wanted.values(), *refs.tags.values()])
        has = self._repository.commit
        branches = [Branch(name, commit, self.clone.remote) for name, commit in wanted.items() if has(commit)]
        return branches, {name: commit for name, commit in refs.tags.items() if has(commit)}

    @cached_property
    def every_branch(self) -> list[Branch]:
        """The local ones first. One of the remote may have several tips: today's, and those that the event names."""
        fetched, _ = self._fetched
        renewed = {branch.name for branch in fetched}
        kept = (branch for branch in self._in_clone if branch.name not in renewed)
        reported = (branch for branch in self._reported if self._repository.commit(branch.commit))
        return [branch for branch in dict.fromkeys([*kept, *fetched, *reported]) if branch not in self._hidden]

    @cached_property
    def every_tag(self) -> dict[str, str]:
        """Each one's commit."""
        _, fetched = self._fetched
        return self._repository.tags() | fetched

    @cached_property
    def trunk(self) -> list[Branch]:
        """Its local and remote tips, whatever `shipped` says."""
        for name in (*self._defaults, *TRUNKS):
            if tips := [branch for branch in self.every_branch if branch.name == name]:
                return tips
        return []

    @cached_property
    def mainlines(self) -> list[Branch]:
        """The trunk, then the branches that ship. git does not record which was cut from which: the order stands in."""
        others = (branch for branch in self.every_branch if branch not in self.trunk and self._has_shipped(branch))
        return [*self.trunk, *sorted(others, key=lambda it: (it.name not in TRUNKS, version_order(it.name)))]

    @cached_property
    def branches(self) -> list[ShippedRef]:
        """Those that ship, the trunk first."""
        return [ShippedRef(branch.label, branch.commit) for branch in self.mainlines if self._has_shipped(branch)]

    def _has_shipped(self, branch: Branch) -> bool:
        return any(_matches(branch, it) for it in self._branch_patterns) if self._specs else self.ships(branch.name)

    @cached_property
    def tags(self) -> list[ShippedRef]:
        """Those that ship, the highest version first."""
        commits = self.every_tag if self._tag_patterns or not self._specs else {}
        names = sorted(filter(self._is_release, commits), key=version_order, reverse=True)
        return [ShippedRef(name, commits[name], is_tag=True) for name in names]

    def _is_release(self, tag: str) -> bool:
        return any(fnmatchcase(tag, it) for it in self._tag_patterns) if self._specs else looks_like_a_version(tag)

    @cached_property
    def refs(self) -> list[ShippedRef]:
        return [*self.branches, *self.tags]

    @cached_property
    def tips(self) -> set[str]:
        """The commits of all that ships, and of the trunk."""
        return {branch.commit for branch in self.mainlines} | {tag.commit for tag in self.tags}

    def succeeded_by(self, commit: str, tags: Mapping[str, str]) -> list[str]:
        """Those of the tags that it descends from, or that are on a branch which left the trunk before it."""
        repository, trunk = self._repository, [tip.commit for tip in self.trunk]
        elsewhere = commits_between(repository, [commit], tags.values())
        found = [name for name in tags if tags[name] not in elsewhere]
        if elsewhere and trunk:
            off_trunk = commits_between(repository, trunk, [commit])
            # On a release branch, its own last release says which of the others are earlier.
            ceiling = max((version_order(name) for name in found if tags[name] in off_trunk), default=None)
            later = {*commits_between(repository, [commit], trunk), *(() if ceiling else off_trunk)}
            shared = {parent for parents in elsewhere.values() for parent in parents} - elsewhere.keys()
            earlier = with_descendants(shared, elsewhere).intersection(elsewhere) - with_descendants(later, elsewhere)
            found += (it for it in tags if tags[it] in earlier and (not ceiling or version_order(it) < ceiling))
        if len(found) < len(tags):  # git says nothing of a lost commit that hides some, unless it must list it
            repository.walk([commit], (), "--quiet")
        return sorted(found, key=version_order)

    def commits_after(self, bases: Iterable[str], tip: str | None) -> set[str]:
        """The commits from the bases to the tip, and all that have shipped with one of them. None is the past."""
        bases = list(bases)
        if not tip or tip in bases:
            return set()
        own = commits_between(self._repository, bases, [tip])
        later = commits_between(self._repository, bases, self.tips)
        return with_descendants(own, later)

    def standing(self, commit: str) -> Standing:
        if commit not in self._standings:
            self._standings[commit] = self._standing(commit)
        return self._standings[commit]

    def _standing(self, commit: str) -> Standing:
        for branch in self._reported:  # first, so that a CI job need fetch no history
            if branch.commit == commit and branch not in self._hidden and self._has_shipped(branch):
                return Standing(within=ShippedRef(branch.label, commit))
        if tip := _at(commit, self.branches) or _at(commit, self.tags):
            return Standing(within=tip)
        if self.doubt:
            return Standing(doubt=self.doubt)
        repository, refs = self._repository, self.refs
        own, shared = repository.beyond(commit, [ref.commit for ref in refs])
        if not own:
            holders = self._holding(commit, refs)
            if not holders[0].is_tag:
                return Standing(within=holders[0])
            # Those tags came later, and may hold the very change that is being judged.
            later = set(holders)
            refs = [ref for ref in refs if ref not in later]
            own, shared = repository.beyond(commit, [ref.commit for ref in refs])
        cut = repository.cut_commits()
        if cut and (self._tag_patterns or not shared or not cut.isdisjoint(own)):
            fetch = shell.command("git", "fetch", "--unshallow", "--tags", self.clone.remote)
            return Standing(doubt=f"this shallow clone lacks the history that tells what has shipped; run `{fetch}`")
        if not shared:
            return Standing(
                doubt="no branch or tag that ships came before this commit; list yours in the setting `shipped`"
            )
        forks = repository.independent(shared)
        return Standing(forks=[Fork(it, _at(it, refs) or self._holding(it, refs)[0]) for it in forks])

    def _holding(self, commit: str, refs: Sequence[ShippedRef]) -> list[ShippedRef]:
        """Those that descend from it: the branches, then the tags from the earliest."""
        holders = with_descendants([commit], commits_between(self._repository, [commit], (it.commit for it in refs)))
        found = [ref for ref in refs if ref.commit in holders]
        return [it for it in found if not it.is_tag] + [it for it in reversed(found) if it.is_tag]

    @cached_property
    def doubt(self) -> str | None:
        """What shows that the clone lacks some of what ships, with a remedy."""
        if not self._specs and not self.trunk:
            return f"the default branch was not found; {self.clone.fetch_advice()}, or set `shipped`"
        for pattern in self._branch_patterns:
            if not any(_matches(branch, pattern) for branch in self.every_branch):
                return f'"{pattern}" in `shipped` matches no branch; correct it, or {self.clone.fetch_advice()}'
        for pattern in self._tag_patterns:
            if not any(fnmatchcase(tag.name, pattern) for tag in self.tags):
                fetch = shell.command("git", "fetch", "--tags", self.clone.remote)
                return f'"{TAGS}{pattern}" in `shipped` matches no tag; correct it, or run `{fetch}`'
        return None


def release_word(branch: str) -> str | None:
    """The first word of the name, if that makes it a release branch by default."""
    found = _RELEASE_BRANCH.match(branch)
    return found[0] if found else None


def _matches(branch: Branch, pattern: str) -> bool:
    return fnmatchcase(branch.name, pattern) or fnmatchcase(branch.label, pattern)


def _at(commit: str, refs: Sequence[ShippedRef]) -> ShippedRef | None:
    return next((ref for ref in refs if ref.commit == commit), None)
