"""What a changelog entry compares: the last release, or the last step of each lineage."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.breaks import Breaks
from proto_guard.checker.lineages import configured
from proto_guard.checker.plan import Comparison, against_baselines, within_lineage
from proto_guard.checker.settings.files import differs
from proto_guard.checker.settings.loosening import loosening_of
from proto_guard.checker.verdict import write_up
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage
from proto_guard.findings.finding import SafeChange, Verdict
from proto_guard.findings.safe_changes import safe_changes


def since_baselines(workspace: Workspace, *, from_nothing: bool = False) -> Verdict:
    given = [] if from_nothing else resolve_baselines(workspace)
    # An entry tells what is new since the last release, not since each of them.
    last_release = [it for it in given if it.is_release][-1:]
    baselines = last_release + [it for it in given if not it.is_release] or [workspace.at(None)]
    comparisons = against_baselines(workspace, baselines)
    # A version that is new here is best described by how it differs from the one before it.
    arrivals = [it for it in workspace.settings.lineages if it.versions[1:] and _is_new(it.versions[-1], baselines)]
    steps = [_last_step(workspace, lineage)._replace(changed=()) for lineage in arrivals]
    verdict = _verdict(workspace, [*comparisons, *steps])
    told_by_steps = {*verdict.beyond, *(change for step in steps for change in safe_changes(step.changes))}

    def is_news(change: SafeChange) -> bool:
        in_arrival = any(is_within(change.path, lineage.versions[-1]) for lineage in arrivals)
        return not in_arrival or change.noun == "file" or change in told_by_steps

    verdict = verdict._replace(safe_changes=list(filter(is_news, verdict.safe_changes)))
    if reconfigured := [it for it in baselines if it.commit and differs(workspace, it)]:
        loosening = loosening_of(workspace, verdict, baselines, reconfigured)
        notices = [*verdict.notices, *loosening.notices]
        return verdict._replace(loosened=loosening.settings, hidden=loosening.hidden, notices=notices)
    return verdict


def of_lineages(workspace: Workspace) -> Verdict:
    return _verdict(workspace, [_last_step(workspace, lineage) for lineage in configured(workspace.settings)])


def _verdict(workspace: Workspace, comparisons: list[Comparison]) -> Verdict:
    return write_up(workspace, comparisons, Breaks(workspace, comparisons).against_baselines())


def _is_new(version: str, baselines: Sequence[Version]) -> bool:
    in_git = (baseline.snapshot for baseline in baselines if baseline.snapshot.is_from_git)
    return any(not any(is_within(path, version) for path in snapshot.ids) for snapshot in in_git)


def _last_step(workspace: Workspace, lineage: Lineage) -> Comparison:
    # An entry is for the level that was asked for; only a check holds a lineage to its own.
    layer = lineage.layer._replace(level=workspace.options.level or lineage.layer.level)
    return within_lineage(workspace, lineage._replace(layer=layer), *lineage.versions[-2:])
