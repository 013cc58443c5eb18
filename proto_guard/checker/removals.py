"""Whether a deprecation has been out for as long as `removal_after` asks."""

from __future__ import annotations

import datetime
import time
from functools import cached_property

from proto_guard.checker.workspace import Workspace
from proto_guard.history.deprecation import Age, Deprecations
from proto_guard.report.phrases import count
from proto_guard.schema.model import Element

_DAY = 24 * 60 * 60


class Removals:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def age(self, deprecated: Element) -> Age:
        return self._deprecations.age(deprecated)

    def why_not_yet(self, deprecated: Element) -> str | None:
        """None once the time has passed. In doubt, it has not."""
        wait = self._workspace.settings.removal_after
        if not wait:
            return None
        asked = f"its deprecation has been out for {count(wait.amount, wait.unit)}"
        if doubt := self._doubt:
            return f"{asked}, which cannot be told, as {doubt}"
        first, releases, _ = self.age(deprecated)
        if wait.unit == "release":
            return None if releases >= wait.amount else f"{asked} (so far: {releases})"
        if not first:
            return f"{asked} (it has not shipped yet)"
        end = first.time + wait.amount * _DAY
        return None if time.time() >= end else f"{asked} (since {first.name}, so until {day_of(end)})"

    @cached_property
    def _doubt(self) -> str | None:
        workspace = self._workspace
        if not workspace.checkout or not workspace.head:
            return "there is no git history here"
        doubt = workspace.releases.doubt  # first, as a CI job fetches the history for it
        if workspace.repository.history_is_cut():
            return f"this clone is shallow; {workspace.releases.clone.fetch_advice()}"
        return doubt

    @cached_property
    def _deprecations(self) -> Deprecations:
        workspace, releases, head = self._workspace, self._workspace.releases, self._workspace.head
        assert head
        standing = releases.standing(head)
        left = [standing.within] if standing.within else [fork.ref for fork in standing.forks]
        branches = [ref for ref in left if not ref.is_tag] or releases.branches[:1]
        names_releases = any(spec.startswith(("latest:", "tags:")) for spec in workspace.settings.against)
        tips = [] if workspace.every_break_blocks and names_releases else [branch.commit for branch in branches]
        return Deprecations(releases, workspace.past, head, tips)


def day_of(seconds: int) -> str:
    return (datetime.date(1970, 1, 1) + datetime.timedelta(seconds=seconds)).isoformat()
