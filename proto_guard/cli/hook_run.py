"""The hook's work once something concerns it: the verdict, then the fixtures, then what pre-commit would hide."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proto_guard.checker.baselines import baselines_to_check, bases
from proto_guard.checker.check import check
from proto_guard.checker.options import Options
from proto_guard.checker.relevance import can_concern
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace, in_repository
from proto_guard.cli.reporting import report
from proto_guard.cli.terminal import has_terminal, show_hidden
from proto_guard.console import ProgressLine
from proto_guard.errors import CannotJudge
from proto_guard.events.detection import is_under_pre_commit
from proto_guard.events.event import Event
from proto_guard.findings.finding import Verdict
from proto_guard.sources.git import Repository

_NO_BASE = (
    "nothing was compared: the work tree is HEAD, and no base was found for this run; "
    "give the hook one, such as `--against merge-base:origin/main` on a branch or `--against HEAD~1`"
)


class Checked(NamedTuple):
    workspace: Workspace
    baselines: Sequence[Version]
    verdict: Verdict


class HookRun:
    def __init__(self, repository: Repository, options: Options) -> None:
        self._repository = repository
        self._options = options

    def check(self, events: Sequence[Event]) -> list[Checked]:
        """Those that concern a schema or a fixture. git pushes all the refs or none, so one refusal settles it."""
        passed = []
        for event in events:
            workspace = in_repository(self._options, self._repository, event, ProgressLine())
            if event.kind == "push" and not self._is_concerned(workspace):
                continue
            baselines = baselines_to_check(workspace)
            verdict = self._verdict(workspace, baselines)
            if not verdict.ok:
                which = [f"this is the push to {event.branch or event.tag}"] if len(events) > 1 else []
                return [Checked(workspace, baselines, verdict._replace(hints=[*which, *verdict.hints]))]
            if self._lacks_a_base(workspace, verdict):
                verdict = verdict._replace(baselines=[], notices=[*verdict.notices, _NO_BASE])
            passed.append(Checked(workspace, baselines, verdict))
        return passed

    def finish(self, checked: Sequence[Checked], notice: str, *, no_write: bool, format: str, verbose: bool) -> int:
        verdict = _as_one([it.verdict for it in checked])
        if notice:
            verdict = verdict._replace(notices=[notice, *verdict.notices])
        if status := report(verdict, format, verbose=verbose):
            return status
        notices: list[str] = []
        for each in () if no_write else checked:
            status, more = _keep_fixtures(each)
            if status:
                return status
            notices += more
        if is_under_pre_commit():
            show_hidden(self._repository.root, verdict, notices)
        return 0

    def _is_concerned(self, workspace: Workspace) -> bool:
        commits = (base.commit for base in bases(workspace))
        return any(can_concern(self._repository, it, workspace.head, self._options.config) for it in commits)

    def _lacks_a_base(self, workspace: Workspace, verdict: Verdict) -> bool:
        """pre-commit.ci sets no variable of its own, but has no terminal and nothing staged."""
        is_work_tree = workspace.event.kind == "commit" and not self._options.staged
        is_itself = workspace.head and verdict.baselines == ["HEAD"] and not verdict.changed_files
        if not (is_work_tree and is_itself and is_under_pre_commit()):
            return False
        return not has_terminal() and not self._repository.touched("HEAD").paths

    def _verdict(self, workspace: Workspace, baselines: Sequence[Version]) -> Verdict:
        try:
            verdict = check(workspace, baselines)
        except CannotJudge as failure:
            named = (path for path in workspace.candidate.snapshot.ids if f"{path}:" in failure.cause)
            if advice := _exclusion_advice(workspace, named):
                raise CannotJudge(failure.cause, f"{failure.remedy}; {advice}") from failure
            raise
        if verdict.ok:
            return verdict
        refused = [finding.path for finding in verdict.findings if verdict.blocks(finding)]
        advice = _exclusion_advice(workspace, [*refused, *(verdict.unjudged if verdict.blocks_unjudged else ())])
        return verdict._replace(hints=[*verdict.hints, advice]) if advice else verdict


def _exclusion_advice(workspace: Workspace, refused: Iterable[str]) -> str | None:
    if not is_under_pre_commit():
        return None

    from proto_guard.cli.hook_entry import exclusion_advice

    return exclusion_advice(workspace, refused)


def _as_one(verdicts: Sequence[Verdict]) -> Verdict:
    """Several refs that all pass make one report, so that every format stays one document."""
    if len(verdicts) == 1:
        return verdicts[0]
    return verdicts[0]._replace(
        findings=list(dict.fromkeys(finding for it in verdicts for finding in it.findings)),
        baselines=list(dict.fromkeys(label for it in verdicts for label in it.baselines)),
        notices=[notice for it in verdicts for notice in it.notices],
        unjudged=sorted({path for it in verdicts for path in it.unjudged}),
        changed_files=sum(it.changed_files for it in verdicts),
        fail_on="warning" if all(it.fail_on == "warning" for it in verdicts) else "error",
    )


def _keep_fixtures(checked: Checked) -> tuple[int, list[str]]:
    """Returns the exit code, and the notices that were printed."""
    workspace = checked.workspace
    if not workspace.settings.fixtures:
        return 0, []

    from proto_guard.cli.fixtures_hook import update_for_commit, verify_pushed

    sys.stdout.flush()
    if workspace.event.kind == "push":
        return verify_pushed(workspace)
    return update_for_commit(workspace, checked.baselines)
