"""Which commits descend from which. It goes by commits, since in CI what ships may have no ref in the clone."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from proto_guard.sources.git import Repository

Graph = dict[str, list[str]]  # each commit's parents; a parent comes before its children


def commits_between(repository: Repository, known: Iterable[str], tips: Iterable[str]) -> Graph:
    """Those that a tip has and no known commit has."""
    rows = repository.walk(tips, known, "--topo-order", "--reverse", "--parents")
    return {commit: parents for commit, *parents in map(str.split, rows)}


def with_descendants(commits: Collection[str], graph: Graph) -> set[str]:
    found = set(commits)
    for commit, parents in graph.items():
        if not found.isdisjoint(parents):
            found.add(commit)
    return found


def descends_from(repository: Repository, commit: str, ancestor: str) -> bool:
    """Also if the two are one."""
    return repository.merge_base(commit, ancestor) == ancestor


def sure_merge_base(repository: Repository, one: str, *others: str) -> str | None:
    """None also where a shallow clone's missing history could hide a later one."""
    base = repository.merge_base(one, *others)
    if not base or base in (one, *others):
        return base
    for edge in repository.cut_commits():
        if not descends_from(repository, base, edge) and repository.merge_base(edge, one, *others) == edge:
            return None
    return base
