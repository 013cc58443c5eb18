"""A pushed range may hold commits that the remote already has, after a rebase or a merge. Those are not its own."""

from __future__ import annotations

from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.snapshots.git import Incoming


def past_the_remotes_own(workspace: Workspace, start: Version, target: str, *, pushed_already: bool) -> Version:
    """`start` is the tip of the branch `target` before the push. In CI the remote has the push already."""
    places, repository, tip = workspace.places, workspace.repository, workspace.head
    if not places or not start.commit or not tip:
        return start

    def is_mainline(name: str) -> bool:
        return places.ships(name) or any(branch.name == name for branch in places.trunk)

    if pushed_already and is_mainline(target):
        return start
    # What enters a mainline is excused only by another: anything can be pushed to a topic branch.
    any_branch = not pushed_already and not is_mainline(target)
    sources = [it.commit for it in places.every_branch if it.remote and (any_branch or is_mainline(it.name))]
    own, shared = repository.beyond(tip, [start.commit, *sources])
    incoming = []
    for commit in repository.independent(shared) if own else [tip]:
        base, label = repository.merge_base(start.commit, commit), f"{commit[:12]} (on the remote)"
        if base != commit:
            incoming.append(Incoming(base, commit, True, label))
    if len(incoming) == 1 and incoming[0].base == start.commit:
        return workspace.at(incoming[0].commit, incoming[0].label)
    return start._replace(incoming=tuple(incoming))
