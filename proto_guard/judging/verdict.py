"""From comparisons to a verdict."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence

from proto_guard.config.settings import Settings
from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.findings.remedies import removal_remedy
from proto_guard.findings.safe_changes import is_deprecated, noun, safe_changes
from proto_guard.findings.waivers import read_waivers
from proto_guard.findings.weighing import Weight, is_clean_removal, weigh_in_both_homes
from proto_guard.findings.writeup import Writer
from proto_guard.judging.breaches import breaches_of
from proto_guard.judging.plan import Comparison
from proto_guard.judging.remarks import details, remarks
from proto_guard.judging.shipped import Shipped
from proto_guard.judging.workspace import Workspace
from proto_guard.levels import RANK, Level
from proto_guard.quick import NamedTuple
from proto_guard.rules.engine import Breach
from proto_guard.schema.compiler import Request, compile_together

_NEVER_SHIPPED = " (what this breaks never shipped)"


class _Weighed(NamedTuple):
    comparison: Comparison
    breach: Breach
    weight: Weight
    baselines: tuple[str, ...]
    shipped: str | None = None
    never_shipped: bool = False
    undeprecated_in: str | None = None  # where it last shipped, unless it was deprecated there


def verdict_of(
    workspace: Workspace, comparisons: Sequence[Comparison], labels: Iterable[str], shipped: Shipped | None = None
) -> Verdict:
    """`labels` are the baselines to name. Without `shipped`, every break counts."""
    changed = {path for comparison in comparisons for path in comparison.changed if workspace.selects(path)}
    routine = {label for comparison in comparisons if comparison.routine for label in comparison.labels}
    weighed = _weigh_all(workspace, comparisons, shipped)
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
        changed_files=len(changed | workspace.unjudged),
        unjudged=sorted(workspace.unjudged),
        notices=list(dict.fromkeys([*workspace.notices, *remarks(workspace, comparisons)])),
        details=details(workspace, comparisons),
        fail_on=workspace.settings.fail_on,
        routine=sorted(routine),
    )


def _weigh_all(workspace: Workspace, comparisons: Sequence[Comparison], shipped: Shipped | None) -> list[_Weighed]:
    """Each change once, at its gravest, with the baselines against which it has that severity."""
    merged: dict[object, _Weighed] = {}
    found = breaches_of(workspace, comparisons, beside_trunk=shipped is not None)
    for _, group in itertools.groupby(found, key=lambda pair: id(pair[0])):
        for this in _weigh(workspace, list(group), shipped):
            merged[this.breach.key] = _merge(merged.get(this.breach.key, this), this)
    return list(merged.values())


def _weigh(workspace: Workspace, found: list[tuple[Comparison, Breach]], shipped: Shipped | None) -> Iterator[_Weighed]:
    """The breaches of one comparison."""
    weighed = []
    for comparison, breach in found:
        if weight := weigh_in_both_homes(breach, workspace.settings, comparison.lineage):
            undeprecated_in = None if is_deprecated(breach.old) else comparison.labels[-1]
            weighed.append(_Weighed(comparison, breach, weight, comparison.labels, undeprecated_in=undeprecated_in))
    errors = [it for it in weighed if it.weight.severity == "error"]
    if not shipped or not errors or errors[0].comparison.lineage:
        yield from weighed
        return
    shipments = shipped.shipments(errors[0].comparison, [it.breach for it in errors])
    for it in weighed:
        if it.weight.severity != "error":
            yield it
        elif shipment := shipments.get(it.breach.key):
            yield it._replace(shipped=shipment.place, undeprecated_in=None if shipment.deprecated else shipment.place)
        else:
            yield it._replace(weight=it.weight._replace(severity="warning"), never_shipped=True)


def _merge(earlier: _Weighed, later: _Weighed) -> _Weighed:
    gravest = later if later.weight.order <= earlier.weight.order else earlier
    if earlier.weight.severity != later.weight.severity:
        return gravest
    # Of releases only the last says whether it shipped as deprecated; HEAD cannot speak for them.
    undeprecated_in = later.undeprecated_in if later.comparison.is_release else earlier.undeprecated_in
    baselines = tuple(dict.fromkeys(earlier.baselines + later.baselines))
    return gravest._replace(baselines=baselines, undeprecated_in=undeprecated_in or later.undeprecated_in)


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
    shown = sorted(shown, key=lambda it: it.breach.path)
    for done, it in enumerate(shown):
        finding = writer.finding(it.breach, it.weight, it.baselines, it.comparison.new)
        findings.append(_with_history(finding, it, workspace.settings))
        workspace.progress(f"wrote up {done} of {len(shown)} findings")
    if any(it.comparison.incoming and it.breach.rule.is_collision for it in shown):
        from proto_guard.judging.collisions import Seen, once_each

        seen = [Seen(finding, it.breach, it.comparison) for finding, it in zip(findings, shown, strict=True)]
        findings = once_each(workspace, seen)
    return sorted(findings, key=lambda it: (it.path, it.line or 0, it.column or 0, it.rule, it.symbol, it.change or ""))


def _with_history(finding: Finding, weighed: _Weighed, settings: Settings) -> Finding:
    """What has shipped, and whether as deprecated, bears on its words and on its waiver."""
    breach = weighed.breach
    if weighed.never_shipped:
        fix = "nothing, unless data or code from the unshipped commits is in use"
        message, headline = (text + _NEVER_SHIPPED for text in (finding.message, finding.headline))
        return finding._replace(message=message, headline=headline, fix=fix, reservation=None, never_shipped=True)
    finding = finding._replace(shipped=weighed.shipped)
    if not breach.removal or finding.severity != "error":
        return finding
    is_clean = is_clean_removal(breach, settings, weighed.comparison.lineage) and not breach.reservation
    if settings.allow_removal == "deprecated" and not weighed.undeprecated_in and is_clean:
        reason = f'deprecated in {weighed.shipped or weighed.baselines[-1]}, and allow_removal = "deprecated"'
        return finding._replace(waived=finding.waived or reason)
    return finding._replace(fix=removal_remedy(breach, settings, weighed.comparison.lineage, weighed.undeprecated_in))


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
