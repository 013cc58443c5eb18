"""From comparisons to a verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from proto_guard.checker.breaches import Breaches
from proto_guard.checker.breaks import Break, Breaks, once_each
from proto_guard.checker.plan import Comparison, plan
from proto_guard.checker.remarks import details, remarks
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Settings
from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.findings.remedies import removal_remedy
from proto_guard.findings.safe_changes import noun, safe_changes
from proto_guard.findings.weighing import is_clean_removal
from proto_guard.findings.writeup import Writer
from proto_guard.levels import RANK, Level
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.model import Element

_NEVER_SHIPPED = " (what this breaks never shipped)"


def judge(workspace: Workspace, baselines: Sequence[Version]) -> Verdict:
    """The findings alone, without hints or review."""
    return verdict_of(workspace, plan(workspace, baselines), baselines)


def verdict_of(
    workspace: Workspace,
    comparisons: Sequence[Comparison],
    baselines: Sequence[Version],
    breaches: Breaches | None = None,
) -> Verdict:
    """`breaches` are those of the comparisons, if the caller has found them already."""
    breaks = Breaks(workspace, comparisons)
    verdict = write_up(workspace, comparisons, breaks.against_history(breaches))
    return verdict._replace(baselines=[baseline.label for baseline in baselines], hints=breaks.doubts)


def write_up(workspace: Workspace, comparisons: Sequence[Comparison], breaks: Sequence[Break]) -> Verdict:
    changed = {path for comparison in comparisons for path in comparison.changed if workspace.selects(path)}
    routine = {label for comparison in comparisons if comparison.routine for label in comparison.labels}
    breaks = once_each(breaks)
    shown = [it for it in breaks if it.weight.severity]
    findings = _findings(workspace, shown)
    beyond = [
        SafeChange("changed", noun(it.breach.old), it.breach.symbol, it.breach.path, it.breach.headline)
        for it in breaks
        if not it.weight.severity and not routine.issuperset(it.baselines)
    ]
    workspace.progress("")
    return Verdict(
        findings=findings,
        safe_changes=[*_safe_changes(workspace, comparisons, findings), *beyond],
        beyond=beyond,
        levels=_levels(workspace, comparisons, shown),
        baselines=list(dict.fromkeys(label for comparison in comparisons for label in comparison.labels)),
        changed_files=len(changed | workspace.unjudged),
        unjudged=sorted(workspace.unjudged),
        notices=list(dict.fromkeys([*workspace.notices, *remarks(workspace, comparisons)])),
        details=details(workspace, comparisons),
        fail_on=workspace.settings.fail_on,
        routine=sorted(routine),
    )


def _findings(workspace: Workspace, shown: list[Break]) -> list[Finding]:
    present = {it.breach.path for it in shown if it.breach.new}
    sides = {it.comparison.new for it in shown}
    compile_together([Request(side, present & side.files.keys(), positions=True) for side in sides], workspace.progress)

    writer = Writer()
    findings = []
    wait = _waiting(workspace)
    shown = sorted(shown, key=lambda it: it.breach.path)
    for done, it in enumerate(shown):
        finding = writer.finding(it.breach, it.weight, it.baselines, it.comparison.new)
        finding = finding._replace(may_be_commented=not workspace.settings.waivers_folder)
        findings.append(_with_history(_with_approval(finding, it), it, workspace.settings, wait))
        workspace.progress(f"wrote up {done} of {len(shown)} findings")
    if any(it.comparison.incoming and it.breach.rule.is_collision for it in shown):
        from proto_guard.checker.collisions import Seen, without_mirrors

        seen = [Seen(finding, it.breach, it.comparison) for finding, it in zip(findings, shown, strict=True)]
        findings = without_mirrors(workspace, seen)
    return sorted(findings, key=lambda it: (it.path, it.line or 0, it.column or 0, it.rule, it.symbol, it.change or ""))


def _waiting(workspace: Workspace) -> Callable[[Element], str | None]:
    """Says what the removal of a deprecated element still waits for."""
    if not workspace.settings.removal_after:
        return lambda _: None
    from proto_guard.checker.removals import Removals

    return Removals(workspace).why_not_yet


def _with_approval(finding: Finding, found: Break) -> Finding:
    if found.steps:
        return finding._replace(waived=found.steps[-1].reason, waivers=found.steps)
    inside = (
        finding._replace(rule=it.rule.id, symbol=it.symbol, change=it.change, headline=it.headline)
        for it in found.inside
    )
    return finding._replace(inside=tuple(inside))


def _with_history(finding: Finding, found: Break, settings: Settings, wait: Callable[[Element], str | None]) -> Finding:
    """What has shipped, and whether as deprecated, bears on its words and on its waiver."""
    breach, lineage = found.breach, found.comparison.lineage
    if found.never_shipped:
        fix = "nothing, unless data or code from the unshipped commits is in use"
        message, headline = (text + _NEVER_SHIPPED for text in (finding.message, finding.headline))
        return finding._replace(message=message, headline=headline, fix=fix, reservation=None, never_shipped=True)
    finding = finding._replace(shipped=found.shipped)
    if not breach.removal or finding.severity != "error":
        return finding
    is_clean = is_clean_removal(breach, settings, lineage) and not breach.reservation
    if settings.allow_removal == "deprecated" and not found.undeprecated_in and is_clean:
        if not finding.waived and (condition := wait(breach.old)):
            return finding._replace(fix=f"keep {breach.old.name} until {condition}")
        reason = f'deprecated in {found.shipped or found.baselines[-1]}, and allow_removal = "deprecated"'
        return finding._replace(waived=finding.waived or reason)
    return finding._replace(fix=removal_remedy(breach, settings, lineage, found.undeprecated_in))


def _safe_changes(workspace: Workspace, comparisons: Sequence[Comparison], findings: list[Finding]) -> list[SafeChange]:
    breaking = {finding.symbol for finding in findings if finding.severity == "error"}
    listed = dict.fromkeys(change for it in comparisons if not it.routine for change in safe_changes(it.changes))
    return [
        change
        for change in listed
        if workspace.selects(change.path) and not (change.kind == "added" and change.symbol in breaking)
    ]


def _levels(workspace: Workspace, comparisons: Sequence[Comparison], shown: list[Break]) -> list[Level]:
    """Those at which the changed files and the findings were judged."""
    policy_for = workspace.settings.policy_for
    levels = {policy_for(it.breach.path, it.comparison.lineage).level for it in shown}
    for comparison in comparisons:
        levels.update(
            policy_for(path, comparison.lineage).level for path in filter(workspace.selects, comparison.changed)
        )
    if not levels:
        asked_for = comparisons[0].lineage if comparisons and not comparisons[0].routine else None
        levels.add(policy_for("", asked_for).level)
    return sorted(levels, key=RANK.__getitem__)
