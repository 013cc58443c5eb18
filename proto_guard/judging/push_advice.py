"""The next steps after a refused push. Its commits are made, so the remedies of a commit would do nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from posixpath import basename

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.findings.safe_changes import is_deprecated
from proto_guard.judging.baselines import resolve_baselines
from proto_guard.judging.breaches import breaches_of
from proto_guard.judging.check import judge_schemas
from proto_guard.judging.plan import between
from proto_guard.judging.pushes import ships, start_of
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace, in_repository
from proto_guard.snapshots.pushed import Range

_SEARCHED = 20  # the edits of the files concerned among which a deprecation is looked for


def advised(workspace: Workspace, verdict: Verdict, pushed: Range, start: Version) -> Verdict:
    blocking = list(filter(verdict.blocks, verdict.findings))
    fixes = _deprecated_on_the_way(workspace, blocking, pushed, start)
    findings = [it._replace(fix=fixes[it]) if it in fixes else it for it in verdict.findings]
    hints = [*verdict.hints, *_commands(workspace, blocking, pushed, start)]
    return verdict._replace(findings=findings, hints=hints)


def _commands(workspace: Workspace, blocking: Sequence[Finding], pushed: Range, start: Version) -> Iterator[str]:
    named = {label for finding in blocking for label in finding.baselines}
    commits = {start.label: start.commit} | {it.label: it.commit for it in start.incoming}
    sides = [commit for label, commit in commits.items() if commit and label in named]
    if not sides:  # the configured baselines mean the same to every command
        return
    specs = [*(it for it in workspace.settings.against if it != "HEAD"), *(_name(workspace, it) for it in sides)]
    if start.commit == pushed.replaced:
        yield f"this push drops commits that {pushed.target} has on the remote; to keep them, pull before you push"
    against = shell.command(*(word for spec in specs for word in shell.option("--against", spec)))
    accept = f'`proto-guard accept {against}{_narrowing(workspace, blocking, specs)} --reason "REASON"`'
    steps = f"to waive it, run {accept}"
    if any(finding.reservation for finding in blocking):
        steps = f"to reserve what was deleted, run `proto-guard fix {against}`; to waive what is left, {accept}"
    where = "" if workspace.repository.commit("HEAD") == pushed.tip else "check out what you are pushing; "
    yield f"this is already committed, so name the baseline: {where}{steps}; then commit, and push again"


def _name(workspace: Workspace, commit: str) -> str:
    branches = workspace.repository.branches()
    return next((it.label for it in branches if it.remote and it.commit == commit), commit[:12])


def _narrowing(workspace: Workspace, blocking: Sequence[Finding], specs: Sequence[str]) -> str:
    """With `--against`, breaks that the push is not blamed for may block too, and need no waiver."""
    trial = workspace.with_options(workspace.options._replace(against=specs))
    strict = judge_schemas(trial, resolve_baselines(trial))
    symbols = dict.fromkeys(finding.symbol for finding in blocking)
    if all(finding.symbol in symbols for finding in filter(strict.blocks, strict.findings)):
        return ""
    return "".join(f" {shell.command(*shell.option('--symbol', symbol))}" for symbol in symbols)


def _deprecated_on_the_way(
    workspace: Workspace, blocking: Sequence[Finding], pushed: Range, start: Version
) -> dict[Finding, str]:
    """The remedy for each removal whose deprecation is in the same push."""
    if workspace.settings.allow_removal != "deprecated" or not start.commit:
        return {}
    fixes = {}
    waiting = {(finding.rule, finding.symbol): finding for finding in blocking}
    for key in _removed_as_deprecated(workspace, start):  # these are refused for another reason
        waiting.pop(key, None)
    for commit in _before_each_edit(workspace, blocking, pushed.tip, start.commit):
        if not waiting:
            break
        if keys := _removed_as_deprecated(workspace, workspace.at(commit)) & waiting.keys():
            fix = _ship_first(workspace, pushed, commit)
            fixes.update({waiting.pop(key): fix for key in keys})
    return fixes


def _removed_as_deprecated(workspace: Workspace, version: Version) -> set[tuple[str, str]]:
    """By rule and symbol, what it marks deprecated and the candidate lacks."""
    found = breaches_of(workspace, between(workspace, [version], workspace.candidate))
    return {(it.rule.id, it.symbol) for _, it in found if it.removal and is_deprecated(it.old)}


def _before_each_edit(workspace: Workspace, blocking: Sequence[Finding], tip: str, start: str) -> list[str]:
    """The commits of the range that a change to these files directly follows, newest first."""
    repository = workspace.repository
    own = set(repository.beyond(tip, [start])[0])
    edits = repository.history(tip, {basename(finding.path) for finding in blocking}, _SEARCHED)
    return [parent for edit in edits for parent in repository.parents(edit)[:1] if parent in own]


def _ship_first(workspace: Workspace, pushed: Range, commit: str) -> str:
    cause = f"its deprecation, which {commit[:12]} has, must ship before its removal"
    if not _can_ship(workspace, pushed, commit):
        return f"{cause}; keep it until then"
    command = shell.command("git", "push", pushed.remote or "URL", f"{commit[:12]}:refs/heads/{pushed.target}")
    return f"{cause}; run `{command}` first, and push the rest once its users have had time to move"


def _can_ship(workspace: Workspace, pushed: Range, commit: str) -> bool:
    """Whether a push of just that much ships it, needs no force, and passes."""
    repository = workspace.repository
    old_tip = pushed.replaced or pushed.start
    if not old_tip or not ships(workspace, pushed.target) or repository.merge_base(old_tip, commit) != old_tip:
        return False
    try:
        trial = in_repository(workspace.options, repository, commit=commit)
        trial, start = start_of(trial, pushed._replace(start=old_tip, tip=commit, replaced=None))
        return judge_schemas(trial, [start if it.label == "HEAD" else it for it in resolve_baselines(trial)]).ok
    except CannotJudge:
        return False
