"""What had shipped when a past commit was made."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.history.graph import Graph, with_descendants
from proto_guard.history.releases import Releases
from proto_guard.sources.clone import Clone
from proto_guard.sources.git import Branch


class _Earlier(Releases):
    """With the refs as they stood then."""

    def __init__(
        self, clone: Clone, specs: Sequence[str], trunk: str, branches: list[Branch], tags: dict[str, str]
    ) -> None:
        super().__init__(clone, specs, trunk)
        self.every_branch = branches
        self.every_tag = tags

    def with_specs(self, specs: Sequence[str]) -> Releases:
        if tuple(specs) == tuple(self._specs):
            return self
        return _Earlier(self.clone, specs, self._default, self.every_branch, self.every_tag)


class Timeline:
    """Of the commits from `head` back to `oldest`. git records no ref's past, so dates stand in."""

    def __init__(self, today: Releases, head: str, oldest: str) -> None:
        repository = today.clone.repository
        self._today = today
        self._branches = list(dict.fromkeys([*today.mainlines, *today.with_specs(()).mainlines]))
        self._tag_times = repository.tag_times()
        self._graph: Graph = {}
        self._times: dict[str, int] = {}
        tips = {head, *(branch.commit for branch in self._branches), *today.every_tag.values()}
        before = filter(repository.commit, repository.parents(oldest)[:1])
        for row in repository.walk(tips, before, "--topo-order", "--reverse", "--parents", "--timestamp"):
            time, commit, *parents = row.split()
            self._graph[commit] = parents
            # Whatever its clock said, a commit is no older than its parents.
            self._times[commit] = max([int(time), *(self._times.get(parent, 0) for parent in parents)])

    def before(self, commit: str) -> Releases:
        now = self._times[commit]
        later = with_descendants([commit], self._graph) | {it for it, time in self._times.items() if time > now}

        def rewound(branch: Branch) -> Branch:
            tip = branch.commit
            while tip in later:
                tip = next(iter(self._graph[tip]), "")
            return branch._replace(commit=tip)

        today = self._today
        branches = [branch for branch in map(rewound, self._branches) if branch.commit]
        tags = {
            tag: at for tag, at in today.every_tag.items() if at not in later and self._tag_times.get(tag, 0) <= now
        }
        return _Earlier(today.clone, (), today.trunk[0].name if today.trunk else "", branches, tags)
