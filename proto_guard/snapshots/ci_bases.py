"""The base of a build of a branch or a tag, whichever CI system runs it."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.snapshots.ci_clone import DEPTHS, FULL_CHECKOUT, Clone, labelled, likely_defaults
from proto_guard.snapshots.git import Branch, Incoming
from proto_guard.snapshots.mainlines import brought_in, departure, mainlines
from proto_guard.snapshots.places import Places
from proto_guard.snapshots.revisions import Revision
from proto_guard.snapshots.tags import series, version_order


class Bases:
    """`shipped` is the setting."""

    def __init__(self, clone: Clone, shipped: Sequence[str], *, may_fetch: bool = True) -> None:
        self._clone = clone
        self._repository = clone.repository
        self._head = clone.head
        self._notices = clone.notices
        self._places = Places(clone.repository, shipped)
        self._may_fetch = may_fetch

    def push(self, before: str, branch: str, default: str) -> list[Revision]:
        """Also events without a base, such as a scheduled or manual run."""
        moved = bool(before.strip("0"))  # all zeros for a new branch
        if moved and self._clone.have(before):
            return [self._clone.known_on(branch, labelled("before the push", before)._replace(pushed_to=branch))]
        complaint = self._clone.complaint
        for name in [default] if default else likely_defaults(self._repository):
            if name == branch:
                break
            if tip := self._clone.branch_tip(name):
                fork = self._clone.fork_point(f"where this branch left {name}", tip)
                if fork.commit != self._head:
                    return self.off_the_default(branch, name, fork)
                if branch:  # it has no commit of its own
                    return [fork]
                branch = name  # the build names none, and is of this one
                break
        if moved:
            raise CannotJudge(
                f"the commit before this push, {before[:12]}, is not in this clone and could not be fetched, "
                f"as happens after a force push: {complaint}",
                f"run `{shell.command('git', 'fetch', self._repository.remote(), before)}` first, "
                "or name a baseline with --against",
            )
        parents = self._repository.parents(self._head)
        if not parents:
            return [Revision("the empty repository", None)]
        self._notices.append(
            "this event has no base commit, so only the last commit was judged; "
            "name a baseline with --against to judge more"
        )
        return [self._clone.known_on(branch, self._clone.needed("the parent commit", parents[0]))]

    def off_the_default(self, branch: str, default: str, fork: Revision) -> list[Revision]:
        """For a commit that the default branch lacks. `fork` is where it left that, and `branch` may be unknown."""
        lines = self._mainlines(branch, default, fork)
        nearest = departure(self._repository, self._head, lines)
        if not branch and nearest and nearest.commit == self._head:
            branch = nearest.branch.name
        names = [line.name for line in lines]
        ships = branch in names
        if ships:  # a later one may have been cut from this one, and so excuses nothing
            nearest = departure(self._repository, self._head, lines[: names.index(branch)])
        base = fork = self._clone.known_on(default, fork)
        if nearest and nearest.branch.name != default:
            base = self._clone.known_on(
                nearest.branch.name, labelled(f"where this branch left {nearest.branch.name}", nearest.commit)
            )
        if not ships:
            return [*self._merged(base, lines), base]
        if base.commit == self._head:  # it has no commit of its own
            return [fork]
        bases = list(dict.fromkeys([fork, base]))
        parents = self._repository.parents(self._head)
        if not parents or parents[0] in (fork.commit, base.commit):
            return bases
        self._notices.append(
            f"this event has no base commit, so of the changes to what only {branch} has shipped, "
            "only the last commit was judged; name a baseline with --against to judge more"
        )
        return [*bases, self._clone.known_on(branch, self._clone.needed("the parent commit", parents[0]))]

    def _merged(self, base: Revision, lines: Sequence[Branch]) -> list[Revision]:
        """What a topic branch has merged from other branches that ship. It must not break that either."""
        if not base.commit:
            return []
        repository = self._repository
        repository.reported_branches += lines  # they may have been fetched without a ref
        sides = [it.commit for it in brought_in(repository, base.commit, self._head, [it.commit for it in lines])]
        revisions = []
        for side in sides:
            others = [commit for commit in (base.commit, *sides) if commit != side]
            excusing = (Incoming(repository.merge_base(side, other), other, is_parent=False) for other in others)
            revisions.append(labelled("merged into this branch", side)._replace(incoming=tuple(excusing)))
        return revisions

    def _mainlines(self, branch: str, default: str, fork: Revision) -> list[Branch]:
        """Those in the clone, after fetching. The default branch stands at the fork, the built one at HEAD."""
        repository, remote = self._repository, self._repository.remote()
        in_clone = {it.name: it.commit for it in self._places.every_branch if it.remote == remote}
        tips = {**(self._clone.remote_heads or in_clone), default: fork.commit, branch: self._head}
        lines = mainlines(
            self._places, [Branch(name, tip, remote) for name, tip in tips.items() if name and tip], default
        )
        others = [line for line in lines if line.name not in (default, branch)]
        unclear = self._unclear(others, fork)
        for depth in DEPTHS[1:] if self._may_fetch else ():
            if not unclear or self._clone.fetch(self._head, *(line.commit for line in lines), depth=depth):
                break
            unclear = self._unclear(others, fork)
        if unclear:
            self._notices.append(
                f"this clone lacks the history to tell whether this branch was cut from {unclear.name}, "
                f"so a break of what only that has may be missed; {FULL_CHECKOUT}"
            )
        return [line for line in lines if repository.commit(line.commit)]

    def _unclear(self, lines: Sequence[Branch], fork: Revision) -> Branch | None:
        """One for which the clone lacks history, its own or HEAD's, that the fork does not share."""
        repository = self._repository
        cut = set(filter(repository.parents, repository.shallow_edge()))

        def is_cut(tip: str) -> bool:
            own, _ = repository.beyond(tip, filter(None, [fork.commit]))
            return not cut.isdisjoint(own)

        for line in lines:
            if not repository.commit(line.commit):
                return line
            if cut and any(map(is_cut, (line.commit, self._head))):
                return line
        return None

    def release_before(self, tag: str) -> list[Revision]:
        def earlier(tags: dict[str, str]) -> dict[str, str]:
            return {
                name: commit
                for name, commit in tags.items()
                if commit != self._head and series(name) == series(tag) and version_order(name) < version_order(tag)
            }

        repository = self._repository
        if repository.shallow_edge():
            releases = earlier(self._clone.remote_refs("tags"))
        elif not (releases := earlier(repository.tags(merged_into=self._head))):
            try:
                releases = earlier(self._clone.remote_refs("tags"))
            except CannotJudge:
                if tag not in repository.tags():  # a clone that came with its tags has no need of the remote
                    raise
        if not releases:
            self._notices.append(
                f"no release comes before {tag}, so nothing was compared with it; "
                f"if there is one, run `{shell.command('git', 'fetch', '--tags', repository.remote())}` "
                "or name it with --against"
            )
            return []
        name = max(releases, key=version_order)
        return [Revision(name, self._clone.needed(name, releases[name]).commit, True)]
