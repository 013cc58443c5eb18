"""What a reviewer should know beside the findings: the waivers that a change adds, and the settings that it loosens."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.baselines import starts
from proto_guard.checker.plan import Comparison
from proto_guard.checker.settings.files import differs
from proto_guard.checker.versions import Version
from proto_guard.checker.waivers_in_force import added_since, commented_waivers
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.findings.finding import Verdict
from proto_guard.sources.tracked import TrackedSnapshot
from proto_guard.waivers.reading import placeholder_notices


def reviewed(
    workspace: Workspace, verdict: Verdict, baselines: Sequence[Version], comparisons: Sequence[Comparison]
) -> Verdict:
    if not isinstance(workspace.candidate.snapshot, TrackedSnapshot):  # no git, or texts that are not yet written
        return verdict
    own_starts = starts(workspace, baselines)
    changed = {path for comparison in comparisons for path in comparison.changed}
    commented = commented_waivers(workspace, workspace.compiler().files if workspace.options.all_files else changed)
    waivers = [*workspace.settings.waivers, *commented]
    new = [waiver for start in own_starts for waiver in _new_waivers(workspace, start, waivers)]
    notices = [*verdict.notices, *placeholder_notices(waivers if workspace.options.all_files else [*commented, *new])]
    reconfigured = [start for start in own_starts if differs(workspace, start)]
    if reconfigured or workspace.options.all_files:
        from proto_guard.checker.settings.loosening import loosening_of, unmatched_overrides

        loosening = loosening_of(workspace, verdict, baselines, reconfigured)
        verdict = verdict._replace(loosened=loosening.settings)
        notices += loosening.notices
        notices += unmatched_overrides(workspace, baselines)
    labels, fresh = {start.label for start in own_starts}, set(new)
    waived = (it for it in verdict.findings if it.waivers)
    explained = {it for it in waived if labels.isdisjoint(it.baselines) and fresh.isdisjoint(it.waivers)}
    return verdict._replace(
        notices=list(dict.fromkeys(notices)), new_waivers=list(dict.fromkeys(new)), explained=explained
    )


def _new_waivers(workspace: Workspace, start: Version, waivers: list[Waiver]) -> list[Waiver]:
    """Those that neither the start has, nor what a merge brings."""
    merged = (incoming.commit for incoming in start.incoming if incoming.is_parent)
    return added_since(workspace, [start.commit, *merged], waivers)
