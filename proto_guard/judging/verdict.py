"""From comparisons to a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.findings.safe_changes import noun, safe_changes
from proto_guard.findings.waivers import read_waivers
from proto_guard.findings.weighing import Weight, weigh_in_both_homes
from proto_guard.findings.writeup import Writer
from proto_guard.judging.breaches import breaches_of
from proto_guard.judging.plan import Comparison
from proto_guard.judging.remarks import details, remarks
from proto_guard.judging.workspace import Workspace
from proto_guard.levels import RANK, Level
from proto_guard.rules.engine import Breach
from proto_guard.schema.compiler import Request, compile_together


class _Weighed(NamedTuple):
    comparison: Comparison
    breach: Breach
    weight: Weight
    baselines: tuple[str, ...]


def verdict_of(workspace: Workspace, comparisons: Sequence[Comparison], labels: Iterable[str]) -> Verdict:
    """`labels` are the baselines to name."""
    changed = {path for comparison in comparisons for path in comparison.changed if workspace.selects(path)}
    routine = {label for comparison in comparisons if comparison.routine for label in comparison.labels}
    weighed = _weigh_all(workspace, comparisons)
    shown = [it for it in weighed if it.weight.severity]
    findings = _findings(workspace, shown, changed)
    beyond = [
        SafeChange("changed", noun(it.breach.old), it.breach.symbol, it.breach.path, it.breach.headline)
        for it in weighed
        if not it.weight.severity and not routine.issuperset(it.baselines)
    ]
    workspace.progress("")
    return Verdict(
        findings=findings,
        safe_changes=[*_safe_changes(workspace, comparisons, findings), *beyond],
        beyond=beyond,
        levels=_levels(workspace, comparisons, shown),
        baselines=list(dict.fromkeys(labels)),
        changed_files=len(changed),
        notices=list(dict.fromkeys([*workspace.notices, *remarks(workspace, comparisons)])),
        details=details(comparisons),
        fail_on=workspace.settings.fail_on,
        routine=sorted(routine),
    )


def _weigh_all(workspace: Workspace, comparisons: Sequence[Comparison]) -> list[_Weighed]:
    """Each change once, at its gravest, with the baselines against which it has that severity."""
    merged: dict[object, _Weighed] = {}
    for comparison, breach in breaches_of(workspace, comparisons):
        weight = weigh_in_both_homes(breach, workspace.settings, comparison.lineage)
        if not weight:
            continue
        this = _Weighed(comparison, breach, weight, comparison.labels)
        known = merged.get(breach.key, this)
        gravest = this if weight.order <= known.weight.order else known
        if known.weight.severity == weight.severity:
            gravest = gravest._replace(baselines=tuple(dict.fromkeys(known.baselines + this.baselines)))
        merged[breach.key] = gravest
    return list(merged.values())


def _findings(workspace: Workspace, shown: list[_Weighed], changed: set[str]) -> list[Finding]:
    candidate = workspace.compiler()
    present = {it.breach.path for it in shown if it.breach.new}
    # With all files, so that a malformed waiver in an untouched one is reported too.
    paths = candidate.files if workspace.options.all_files else {*changed, *present}
    waivers = read_waivers(candidate, workspace.settings, paths, any_file=any(not it.breach.new for it in shown))
    sides = {it.comparison.new for it in shown}
    compile_together([Request(side, present & side.files.keys(), positions=True) for side in sides], workspace.progress)

    writer = Writer(waivers, workspace.notices)
    findings = []
    for done, it in enumerate(sorted(shown, key=lambda it: it.breach.path)):
        findings.append(writer.finding(it.breach, it.weight, it.baselines, it.comparison.new))
        workspace.progress(f"wrote up {done} of {len(shown)} findings")
    return sorted(findings, key=lambda it: (it.path, it.line or 0, it.column or 0, it.rule, it.symbol, it.change or ""))


def _safe_changes(workspace: Workspace, comparisons: Sequence[Comparison], findings: list[Finding]) -> list[SafeChange]:
    breaking = {finding.symbol for finding in findings if finding.severity == "error"}
    listed = dict.fromkeys(change for it in comparisons if not it.routine for change in safe_changes(it.changes))
    return [
        change
        for change in listed
        if workspace.selects(change.path) and not (change.kind == "added" and change.symbol in breaking)
    ]


def _levels(workspace: Workspace, comparisons: Sequence[Comparison], shown: list[_Weighed]) -> list[Level]:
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
