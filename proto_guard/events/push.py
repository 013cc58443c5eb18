"""A push of one ref, and how pre-commit describes it in the environment."""

from __future__ import annotations

import os

from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.history.graph import descends_from
from proto_guard.sources.git import Repository

_HEADS, _TAGS = "refs/heads/", "refs/tags/"


def push_event(repository: Repository, tip: str, ref: str, remote: str, old_tip: str | None) -> Event:
    """`remote` is a name or a URL. `old_tip` is None if the ref is new, or this clone lacks that commit."""
    event = Event("push", tip, remote=remote if remote in repository.remotes else "")
    if ref.startswith(_TAGS):
        return event._replace(tag=ref.removeprefix(_TAGS))
    branch = ref.removeprefix(_HEADS)
    fetched = repository.commit(f"refs/remotes/{event.remote}/{branch}") if event.remote else None
    # Where the old tip is unknown, or pre-commit has made one up, the one last fetched stands in.
    is_dropped = old_tip and not descends_from(repository, tip, old_tip)
    if fetched and not is_dropped and not (old_tip and descends_from(repository, tip, fetched)):
        old_tip = fetched
    return event._replace(branch=branch, before=old_tip or "")


def described_by_pre_commit(repository: Repository) -> Event | None:
    """A push, or the range of `pre-commit run --from-ref A --to-ref B`. None if this run is neither."""
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    end = end or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not end:
        return None
    tip, old_tip = repository.commit(end), repository.commit(start) if start else None
    base = repository.merge_base(old_tip, tip) if tip and old_tip else None
    if not tip or (start and not base and (not old_tip or repository.shallow_edge())):
        raise CannotJudge(
            f"this clone lacks the history of the range {start or ''}...{end}",
            "check both revisions, or run `git fetch --unshallow` in a shallow clone",
        )
    ref, remote = (os.environ.get(f"PRE_COMMIT_REMOTE_{part}", "") for part in ("BRANCH", "NAME"))
    if not ref:
        return Event("push", tip, base=base or old_tip or "", holds_base=True)
    on_remote = {branch.name for branch in repository.branches() if branch.remote == remote}
    # For a new branch pre-commit starts where any branch of the remote ends, and anything can be pushed to one.
    is_new = remote and on_remote and ref.removeprefix(_HEADS) not in on_remote
    return push_event(repository, tip, ref, remote, None if is_new else old_tip)
