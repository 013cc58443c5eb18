"""The remedy for a removal whose deprecation is in the same push, and so has not shipped."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import basename

from proto_guard import shell
from proto_guard.checker.breaches import breaches_of
from proto_guard.checker.plan import between
from proto_guard.checker.verdict import judge
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.findings.safe_changes import is_deprecated
from proto_guard.findings.weighing import is_clean_removal
from proto_guard.history.graph import commits_between, descends_from

_SEARCHED = 20  # the edits of the files concerned among which a deprecation is looked for


def with_deprecation_advice(workspace: Workspace, verdict: Verdict, baselines: Sequence[Version]) -> Verdict:
    start = baselines[-1] if baselines else None
    is_pushed = workspace.event.kind == "push" and workspace.event.branch
    if workspace.settings.allow_removal != "deprecated" or not is_pushed or not start or not start.commit:
        return verdict
    blocking = list(filter(verdict.blocks, verdict.findings))
    refused_anyway = _removed_as_deprecated(workspace, start)
    waiting = {(finding.rule, finding.symbol) for finding in blocking} - refused_anyway
    fixes: dict[tuple[str, str], str] = {}
    for commit in _before_each_edit(workspace, blocking, start.commit):
        if keys := waiting and waiting & _removed_as_deprecated(workspace, workspace.at(commit)):
            fixes |= dict.fromkeys(keys, _ship_first(workspace, start, commit))
            waiting -= keys
    findings = [it._replace(fix=fixes.get((it.rule, it.symbol), it.fix)) for it in verdict.findings]
    return verdict._replace(findings=findings)


def _removed_as_deprecated(workspace: Workspace, version: Version) -> set[tuple[str, str]]:
    """By rule and symbol, what it marks deprecated and the candidate lacks."""
    [(_, breaches)] = breaches_of(workspace, between(workspace, [version], workspace.candidate))
    removals = (breach for breach in breaches if is_clean_removal(breach, workspace.settings))
    return {(breach.rule.id, breach.symbol) for breach in removals if is_deprecated(breach.old)}


def _before_each_edit(workspace: Workspace, blocking: Sequence[Finding], start: str) -> list[str]:
    """The commits of the push that a change to these files directly follows, newest first."""
    repository, tip = workspace.repository, workspace.head
    assert tip
    own = commits_between(repository, [start], [tip])
    edits = repository.history(tip, {basename(finding.path) for finding in blocking}, _SEARCHED)
    return [parent for edit in edits for parent in repository.parents(edit)[:1] if parent in own]


def _ship_first(workspace: Workspace, start: Version, commit: str) -> str:
    event = workspace.event
    cause = f"its deprecation, which {commit[:12]} has, must ship before its removal"
    if not _can_ship(workspace, start, commit):
        return f"{cause}; keep it until then"
    command = shell.command("git", "push", event.remote or "URL", f"{commit[:12]}:refs/heads/{event.branch}")
    return f"{cause}; run `{command}` first, and push the rest once its users have had time to move"


def _can_ship(workspace: Workspace, start: Version, commit: str) -> bool:
    """Whether a push of just that much ships it, needs no force, and passes."""
    assert start.commit
    is_forward = descends_from(workspace.repository, commit, start.commit)
    if not is_forward or not workspace.releases.ships(workspace.event.branch):
        return False
    try:
        return judge(workspace.of_commit(commit, workspace.settings_of(workspace.at(commit).snapshot)), [start]).ok
    except CannotJudge:
        return False
