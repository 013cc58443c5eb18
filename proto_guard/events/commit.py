"""The commit that is being made, or that the work tree would make."""

from __future__ import annotations

import os

from proto_guard.errors import Unreadable
from proto_guard.events.event import Event, Incoming
from proto_guard.files import read_if_present
from proto_guard.sources.git import Repository
from proto_guard.sources.listing import decode_path


def commit_event(repository: Repository) -> Event:
    repository.commit("HEAD")  # which says best what is wrong with a damaged one
    return Event(branch=repository.current_branch(), incoming=incoming_sides(repository))


def incoming_sides(repository: Repository) -> tuple[Incoming, ...]:
    """What a merge or a rebase in progress brings."""
    if (others := _merged(repository)) and (head := repository.commit("HEAD")):
        return tuple(Incoming(repository.merge_base(head, other), other, is_parent=True) for other in others)
    is_rebasing = any((repository.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
    if is_rebasing and (replayed := repository.commit("REBASE_HEAD")):
        return (Incoming(next(iter(repository.parents(replayed)), None), replayed, is_parent=False),)
    return ()


def _merged(repository: Repository) -> list[str]:
    merge_head = read_if_present(repository.git_dir, "MERGE_HEAD")
    if merge_head is None:
        # git runs pre-merge-commit before it writes that file.
        named = (name.removeprefix("GITHEAD_").lower() for name in os.environ if name.startswith("GITHEAD_"))
        return [commit for commit in named if repository.commit(commit) == commit != repository.commit("HEAD")]
    commits = [repository.commit(name) for name in decode_path(merge_head).split()]
    if not commits or None in commits:
        raise Unreadable(
            "git cannot read MERGE_HEAD, the other side of this merge", "run `git merge --abort`, and merge again"
        )
    return list(filter(None, commits))
