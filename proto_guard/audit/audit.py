"""The whole audit. A part that cannot be made leaves a notice, and the others are still made."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from proto_guard import shell
from proto_guard.audit.commits import Replayed, open_past, replay, settings_to_try
from proto_guard.audit.due import Deprecated, deprecations, last_release, since_release
from proto_guard.audit.uses import keys_by_use
from proto_guard.checker.freed import Freed, freed_numbers
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Settings
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Verdict


class Audit:
    """A part that was not made is None."""

    def __init__(self, workspace: Workspace, commits: int) -> None:
        self.workspace = workspace
        self.tried: dict[str, Settings] = {}
        self.replayed: list[Replayed] = []
        self.release: str | None = None
        self.unreleased: Verdict | None = None
        self.freed: list[Freed] | None = None
        self.deprecated: list[Deprecated] | None = None
        if not workspace.head:
            return
        open_past(workspace)
        self._note_limits()
        with self._part(
            "deleted numbers that lack a reservation were not looked for"
        ):  # first, as it reads every file's past in one walk
            self.freed = freed_numbers(workspace)
        with self._part("past commits were not checked"):
            self.tried = settings_to_try(workspace, keys_by_use(workspace))
            self.replayed = list(replay(workspace, self.tried, commits))
        with self._part("deprecations were not looked for"):
            self.deprecated = deprecations(workspace)
        with self._part("nothing was compared with the last release"):
            self.release = last_release(workspace)
            self.unreleased = since_release(workspace, self.release) if self.release else None
        workspace.progress("")

    def _note_limits(self) -> None:
        workspace = self.workspace
        if workspace.repository.history_is_cut():
            workspace.notices.append(
                "this clone is shallow, so commits, releases and deleted numbers may be missing, and a deprecation "
                f"may be older than shown; {workspace.releases.clone.fetch_advice()}"
            )
        if set(workspace.settings.against) != {"HEAD"} or workspace.settings.lineages:
            workspace.notices.append(
                "each commit was compared with its parent only; the settings `against` and [[lineage]] were not used"
            )

    @contextlib.contextmanager
    def _part(self, otherwise: str) -> Iterator[None]:
        try:
            yield
        except CannotJudge as failure:
            self.workspace.notices.append(f"{otherwise}: {failure}")

    @property
    def reserving(self) -> str | None:
        """The command that reserves the freed numbers."""
        return shell.command("proto-guard", "fix", "--all", *self._places(self.freed)) if self.freed else None

    def _places(self, freed: Sequence[Freed]) -> list[str]:
        """Until a configuration leaves them out, `fix` would edit examples and other people's schemas too."""
        settings, root = self.workspace.settings, self.workspace.root
        left_out = [] if settings.file else list(filter(settings.leaves_out, self.workspace.candidate.snapshot.ids))
        places = set()
        for path in {it.holder.file.path for it in freed} if left_out else ():
            widest_first = [*map(str, reversed(PurePosixPath(path).parents)), path]
            places.add(next(it for it in widest_first if not any(is_within(other, it) for other in left_out)))
        return [shell.operand(os.path.relpath(root / place).replace(os.sep, "/")) for place in sorted(places)]
