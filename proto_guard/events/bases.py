"""The commits that an event's change starts from. A push and its build get the same."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event, Incoming
from proto_guard.events.revisions import Revision
from proto_guard.history.graph import commits_between, descends_from, sure_merge_base
from proto_guard.history.releases import UPSTREAM, Releases, ShippedRef
from proto_guard.history.tags import looks_like_a_version, series, version_order
from proto_guard.sources.clone import FULL_CHECKOUT
from proto_guard.sources.git import Branch

_EMPTY = Revision("the empty repository", None)


class Bases:
    """Of a push or a build, whose candidate is the commit `tip`. Warnings go to `notices`."""

    def __init__(self, event: Event, releases: Releases, tip: str, notices: list[str]) -> None:
        self._event = event
        self._releases = releases
        self._clone = releases.clone
        self._repository = releases.clone.repository
        self._tip = tip
        self._notices = notices

    def find(self) -> list[Revision]:
        event = self._event
        if event.base or event.target:
            return [self._of_pull_request()]
        if event.tag and looks_like_a_version(event.tag):
            return self._of_release()
        branch = event.branch or self._unnamed_branch()
        is_mainline = bool(branch) and self._releases.is_mainline(branch)
        if not is_mainline and (sources := self._mainlines()):
            return self._with_tags(self._forks(sources))
        # With no trunk to have left, any branch may be one.
        if event.before and self._clone.has(event.before):
            return self._with_tags([self._old_tip()])
        return self._without_old_tip(branch)

    def _of_pull_request(self) -> Revision:
        event, clone = self._event, self._clone
        what = "the start of the range" if event.kind == "push" else "the pull request's base"
        base = event.base or self._target_tip()
        clone.require(what, base)
        fork: str | None = base
        if not (event.base and event.holds_base):
            fork = sure_merge_base(self._repository, self._tip, base)
            if not fork:
                clone.complete([base])
                fork = sure_merge_base(self._repository, self._tip, base)
        if not fork:
            return self._unrelated(what)
        spec = f"merge-base:{clone.remote}/{event.target}" if event.target else f"merge-base:{fork}"
        return Revision(f"{fork[:12]} ({what})", fork, spec=spec, target=event.target)

    def _target_tip(self) -> str:
        """A clone that is kept between builds may have an old one, so the remote is asked first."""
        target, clone = self._event.target, self._clone
        refs = clone.remote_refs
        tip = refs.branches.get(target) if refs else self._repository.commit(f"refs/remotes/{clone.remote}/{target}")
        if not tip:
            raise CannotJudge(
                f"the pull request's target, {target}, is not a branch of {clone.remote} that this clone can find",
                f"{clone.fetch_advice()} first, or name the baseline with --against",
            )
        return tip

    def _of_release(self) -> list[Revision]:
        """The release before it, and what it left if no branch that ships has it."""
        tag, tags = self._event.tag, self._releases.every_tag
        own = [name for name in tags if series(name) == series(tag) and tags[name] != self._tip]
        earlier = max((it for it in own if version_order(it) < version_order(tag)), key=version_order, default=None)
        sources = self._mainlines()
        forks = [fork for fork in self._forks(sources) if fork.commit != self._tip] if sources else []
        if earlier:
            return [_release(ShippedRef(earlier, tags[earlier])), *(it._replace(is_past=True) for it in forks)]
        has_every_tag = self._clone.remote_refs or (tag in tags and not self._repository.history_is_cut())
        if self._event.kind == "build" and not has_every_tag:
            raise CannotJudge(f"this clone lacks the tags that tell which release comes before {tag}", FULL_CHECKOUT)
        self._notices.append(f"no release comes before {tag}; if there is one, name it with --against")
        return forks

    def _unnamed_branch(self) -> str:
        """A build that names no branch is of the first mainline that has its commit."""
        if self._event.kind != "build":
            return ""
        holding = (it for it in self._mainlines() if descends_from(self._repository, it.commit, self._tip))
        return next((branch.name for branch in holding), "")

    def _mainlines(self, *, or_local: bool = True) -> list[Branch]:
        """The remote's. A local one may already have what is being pushed, and so stands in only for want of any."""
        mainlines = self._releases.mainlines
        on_remote = [branch for branch in mainlines if branch.remote in (self._clone.remote, UPSTREAM)]
        return on_remote or (mainlines if or_local else [])

    def _old_tip(self) -> Revision:
        before = self._event.before
        is_dropped = self._event.kind == "push" and not descends_from(self._repository, self._tip, before)
        what = "the tip that this push replaces" if is_dropped else "before the push"
        return Revision(f"{before[:12]} ({what})", before, spec=self._name_of(before), target=self._event.branch)

    def _without_old_tip(self, branch: str) -> list[Revision]:
        """For a mainline that is new, or whose build does not say where its push began."""
        event, parents = self._event, self._repository.parents(self._tip)
        sources = self._mainlines(or_local=event.kind == "build")
        names = [source.name for source in sources]
        if branch in names:  # a later one may have been cut from this one, and so excuses nothing
            sources = sources[: names.index(branch)]
        forks = [fork._replace(target=branch) for fork in self._forks(sources)] if sources else []
        if event.kind == "push" or not parents:
            return self._with_tags(forks or [_EMPTY])
        if any(fork.commit in (self._tip, parents[0]) for fork in forks):
            return forks
        release = self._last_release()
        if event.before and not (forks or release):
            raise CannotJudge(
                f"the commit before this push, {event.before[:12]}, is not in this clone and could not be fetched, "
                f"as happens after a force push: {self._clone.complaint}",
                f"run `{shell.command('git', 'fetch', self._clone.remote, event.before)}` first, "
                "or name a baseline with --against",
            )
        if not self._clone.has(parents[0]):
            return [self._unrelated("the base of this build")]
        also = f", and what changed since {release.name}" if release else ""
        self._notices.append(
            f"this build does not say where its push began, so only the last commit was checked{also}; "
            "to check more, name a baseline with --against"
        )
        parent = Revision(f"{parents[0][:12]} (the parent commit)", parents[0], spec=parents[0][:12], target=branch)
        return [*([_release(release)] if release else []), *(it._replace(is_past=True) for it in forks), parent]

    def _last_release(self) -> ShippedRef | None:
        """Of several series of tags, the one that was released last."""
        tags = {tag.name: tag.commit for tag in self._releases.tags if tag.commit != self._tip}
        highest = {series(name): name for name in self._releases.succeeded_by(self._tip, tags)}
        by_commit = {tags[name]: name for name in highest.values()}
        newest = self._repository.walk(by_commit, (), "--no-walk=sorted")
        return ShippedRef(by_commit[newest[0]], newest[0]) if newest else None

    def _forks(self, sources: Sequence[Branch]) -> list[Revision]:
        """What the work has merged from these branches, then where it left them. Only the last excuses nothing."""
        repository = self._repository
        own, shared = repository.beyond(self._tip, [branch.commit for branch in sources])
        if not repository.cut_commits().isdisjoint(own) or not (shared or not own):
            return [self._unrelated("the commit at which this branch left a branch that ships")]
        first_shared, unshared = self._tip, set(own)
        while first_shared in unshared and (parents := repository.parents(first_shared)):
            first_shared = parents[0]
        commits = repository.independent(shared) if own else [self._tip]
        names = {commit: self._first_holder(commit, sources) for commit in commits}
        left = min(commits, key=lambda it: (not descends_from(repository, it, first_shared), sources.index(names[it])))
        self._note_unclear(left, sources)
        revisions = []
        for commit in (it for it in commits if it != left):
            others = (Incoming(repository.merge_base(commit, it), it, False) for it in commits if it != commit)
            label = f"{commit[:12]} (merged from {names[commit].name})"
            revisions.append(Revision(label, commit, incoming=tuple(others), spec=self._name_of(commit)))
        label = f"{left[:12]} (where this branch left {names[left].name})"
        return [*revisions, Revision(label, left, spec=self._name_of(left))]

    def _first_holder(self, commit: str, sources: Sequence[Branch]) -> Branch:
        return next(branch for branch in sources if descends_from(self._repository, branch.commit, commit))

    def _note_unclear(self, fork: str, sources: Sequence[Branch]) -> None:
        cut = self._repository.cut_commits()
        for branch in sources if cut else ():
            if not cut.isdisjoint(commits_between(self._repository, [fork], [branch.commit])):
                self._notices.append(
                    f"this clone lacks the history to tell whether this branch was cut from {branch.name}, "
                    f"so a break of what only that branch has may be missed; {FULL_CHECKOUT}"
                )
                return

    def _unrelated(self, what: str) -> Revision:
        if self._repository.history_is_cut():
            raise CannotJudge(
                f"this shallow clone lacks the history to find {what}",
                f"{self._clone.fetch_advice()} first, or {FULL_CHECKOUT}",
            )
        self._notices.append("this branch shares no history with a branch that ships, so all its files count as new")
        return _EMPTY

    def _with_tags(self, bases: list[Revision]) -> list[Revision]:
        """With the last releases among the change's own commits. It can add, tag and revert, and so net nothing."""
        commits = [base.commit for base in bases if base.commit]
        if self._repository.parents(self._tip) == commits or not self._releases.tags:
            return bases
        own = commits_between(self._repository, commits, [self._tip]).keys() - {self._tip}
        tags = {tag.commit: tag for tag in reversed(self._releases.tags) if tag.commit in own}
        return [*(_release(tags[commit]) for commit in self._repository.independent(list(tags))), *bases]

    def _name_of(self, commit: str) -> str:
        """For a command that the author runs. In CI the branch has moved on by then."""
        branches = self._releases.mainlines if self._event.kind == "push" else ()
        tracked = (it.label for it in branches if it.remote and it.commit == commit)
        return next((label for label in tracked if self._repository.commit(label) == commit), commit[:12])


def _release(tag: ShippedRef) -> Revision:
    return Revision(tag.name, tag.commit, is_release=True, spec=tag.name, is_past=True)
