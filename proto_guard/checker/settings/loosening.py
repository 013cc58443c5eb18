"""Finds the settings that a change loosens to get its own breaks through, by judging it again without that."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.relevance import difference
from proto_guard.checker.settings.files import changed_inner_files, own_file
from proto_guard.checker.settings.values import Setting, Values, in_force, merged, values_of
from proto_guard.checker.verdict import judge
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import Globs, is_within
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding, Verdict


class _Hidden(NamedTuple):
    """What would stop a change, and today's settings do not."""

    key: object
    words: str


class Loosening(NamedTuple):
    settings: list[str]
    notices: list[str]
    hidden: list[str]  # the breaks that are no finding any more, in words


def loosening_of(
    workspace: Workspace, verdict: Verdict, baselines: Sequence[Version], starts: Sequence[Version]
) -> Loosening:
    settings, notices, unlisted = [], [], list[str]()
    listed = {_key(finding) for finding in verdict.findings if finding.severity == "error"}
    for start in starts:
        try:
            trials = _Trials(workspace, verdict, baselines, start)
            for setting, hidden in trials.blamed().items():
                settings.append(".".join(setting.keys))
                notices.append(trials.notice(setting, hidden))
                unlisted += (it.words for it in hidden if it.key not in listed)
        except CannotJudge as failure:
            if difference(start.snapshot, workspace.candidate.snapshot):
                notices.append(
                    f"this change edits the settings, and whether that hides a break is unknown, "
                    f"because those of {start.label} cannot be read: {_first_line(failure)}"
                )
    return Loosening(*(list(dict.fromkeys(it)) for it in (settings, notices, unlisted)))


def unmatched_overrides(workspace: Workspace, baselines: Sequence[Version] = ()) -> list[str]:
    """The patterns of `[[override]]` that match nothing, and so would silently not apply.

    A file that only a baseline has counts, because the override decides how its deletion is judged.
    """
    paths = [path for version in (workspace.candidate, *baselines) for path in version.snapshot.ids]
    notices = []
    for settings in (workspace.settings, *workspace.settings.projects) if paths else ():
        inner = [path.removeprefix(f"{settings.folder}/") for path in paths if is_within(path, settings.folder)]
        start = settings.folder or "the repository's root"
        for pattern in dict.fromkeys(pattern for globs, _ in settings.overrides for pattern in globs.patterns):
            if not any(map(Globs([pattern]).__contains__, inner)):
                notices.append(
                    f'"{pattern}" under [[override]] matches no .proto file; correct it, or remove it. '
                    f"Paths start at {start}"
                )
    return notices


class _Trials:
    def __init__(self, workspace: Workspace, verdict: Verdict, baselines: Sequence[Version], start: Version) -> None:
        self._workspace = workspace
        self._baselines = baselines
        self._start = start
        self._blocking = {_key(finding) for finding in verdict.findings if verdict.blocks(finding)}
        self._inner_files = changed_inner_files(start.snapshot, workspace.candidate.snapshot)
        self._today = self._values(workspace.candidate)
        self._earlier = self._values(start)

    def blamed(self) -> dict[Setting, list[_Hidden]]:
        if not self._changed():
            return {}
        self._take_in_other_sides()
        changed = self._changed()
        hidden = self._hidden(changed)
        if not hidden:
            return {}
        if len(changed) == 1:
            return {changed[0]: hidden}
        blamed = self._enough_alone(changed, hidden)
        explained = {it.key for found in blamed.values() for it in found}
        if any(it.key not in explained for it in hidden):
            blamed = self._needed_together(changed) | blamed
        if not blamed:
            blamed = dict.fromkeys(changed, hidden)
        # A new or deleted buf file changes its version too, which is seldom the point.
        named = [setting for setting in blamed if setting.keys != ("version",)] or list(blamed)
        return {setting: blamed[setting] for setting in named}

    def _values(self, version: Version) -> Values:
        return values_of(self._workspace, version, self._inner_files)

    def _changed(self) -> list[Setting]:
        return [it for it in {**self._today, **self._earlier} if self._today.get(it) != self._earlier.get(it)]

    def _take_in_other_sides(self) -> None:
        """What a merge brings, or a baseline that has moved on has changed, is not this change's doing."""
        workspace, start = self._workspace, self._start
        repository, head = workspace.repository, workspace.head
        if head and start.commit and start.commit != head:
            fork = repository.merge_base(start.commit, *workspace.parents)
            if fork and fork != start.commit:
                self._earlier = self._values(workspace.at(fork))
        for incoming in start.incoming:
            base, theirs = self._values(workspace.at(incoming.base)), self._values(workspace.at(incoming.commit))
            self._earlier = merged(self._earlier, base, theirs, self._today)

    def _enough_alone(self, changed: list[Setting], hidden: list[_Hidden]) -> dict[Setting, list[_Hidden]]:
        blamed = {}
        for setting in changed:
            with contextlib.suppress(CannotJudge):  # a mixture may be no valid configuration
                left = {it.key for it in self._hidden([other for other in changed if other != setting])}
                if own := [it for it in hidden if it.key not in left]:
                    blamed[setting] = own
        return blamed

    def _needed_together(self, changed: list[Setting]) -> dict[Setting, list[_Hidden]]:
        blamed = {}
        for setting in changed:
            with contextlib.suppress(CannotJudge):
                if own := self._hidden([setting]):
                    blamed[setting] = own
        return blamed

    def _hidden(self, undone: Collection[Setting]) -> list[_Hidden]:
        """What newly stops the change, once these settings have their earlier values."""
        if not undone:
            return []
        values = {setting: value for setting, value in self._today.items() if setting not in undone}
        values.update((setting, value) for setting, value in self._earlier.items() if setting in undone)
        trial = in_force(self._workspace, values, self._inner_files)
        try:
            verdict = judge(trial, self._baselines_of(trial))
        except CannotJudge as failure:
            return [_Hidden(failure.cause, _first_line(failure))]
        fresh = [it for it in verdict.findings if verdict.blocks(it) and _key(it) not in self._blocking]
        return [_Hidden(_key(finding), f"{finding.headline} [{finding.rule}]") for finding in fresh]

    def _baselines_of(self, trial: Workspace) -> Sequence[Version]:
        specs = trial.settings.against
        if specs == self._workspace.settings.against:
            return self._baselines
        baselines: list[Version] = []
        for spec in specs:
            if spec in ("HEAD", "ci"):
                baselines.append(self._start)
            else:
                with contextlib.suppress(CannotJudge):  # a baseline that is gone is rightly dropped
                    baselines += resolve_baselines(trial, [spec])
        return baselines

    def notice(self, setting: Setting, hidden: list[_Hidden]) -> str:
        file, fate = self._file_of(setting)
        more = f", and {len(hidden) - 1} more" if len(hidden) > 1 else ""
        return (
            f"{file}: this change loosens `{'.'.join(setting.keys)}`{fate}, "
            f"which lets through a break that the old setting stops: {hidden[0].words}{more}"
        )

    def _file_of(self, setting: Setting) -> tuple[str, str]:
        """Its name, and words for its coming or going."""
        workspace = self._workspace
        names = []
        for version in (self._start, workspace.candidate):
            if setting.inner_file:
                names.append(None if version.snapshot.read_any(setting.inner_file) is None else setting.inner_file)
            else:
                own = own_file(workspace, version)
                names.append(own.path if own else None)
        before, after = names
        if not after:
            return before or "the configuration", " by deleting this configuration"
        return after, "" if before == after else ", compared with the defaults that applied before this file was added"


def _key(finding: Finding) -> object:
    return finding.rule, finding.symbol, finding.change, finding.path


def _first_line(failure: CannotJudge) -> str:
    return failure.cause.partition("\n")[0].rstrip(":")
