"""The one judgement that the API, the hook, the Action, `accept` and `fix` all make."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.findings.finding import Verdict
from proto_guard.judging.plan import Comparison, load_later_stages, plan
from proto_guard.judging.settings.files import differs
from proto_guard.judging.starts import starts_of
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.snapshots.tracked import TrackedSnapshot


def judge(workspace: Workspace, baselines: Sequence[Version]) -> Verdict:
    """The verdict, with what a reviewer should know of the change's waivers and settings."""
    comparisons = plan(workspace, baselines, _load_the_rest)
    is_tracked = isinstance(workspace.candidate.snapshot, TrackedSnapshot)  # else no git, or texts not yet written
    starts = starts_of(workspace, baselines) if is_tracked else []
    reconfigured = [start for start in starts if differs(workspace, start)]
    verdict = _verdict(workspace, baselines, comparisons)
    if not verdict.ok:
        from proto_guard.judging.hints import shipped_only_here

        verdict = verdict._replace(hints=[*verdict.hints, *shipped_only_here(workspace, comparisons, verdict)])
    if not is_tracked:
        return verdict

    from proto_guard.judging.waivers.review import review_waivers

    verdict = review_waivers(workspace, verdict, baselines, comparisons, starts)
    if reconfigured:
        from proto_guard.judging.settings.loosening import loosening_notices

        notices = loosening_notices(workspace, verdict, baselines, reconfigured, judge_schemas)
        verdict = verdict._replace(notices=[*verdict.notices, *notices])
    if reconfigured or workspace.options.all_files:
        from proto_guard.judging.settings.overrides import unmatched_overrides

        verdict = verdict._replace(notices=[*verdict.notices, *unmatched_overrides(workspace, baselines)])
    return verdict


def judge_schemas(workspace: Workspace, baselines: Sequence[Version]) -> Verdict:
    """The same findings, without that review."""
    return _verdict(workspace, baselines, plan(workspace, baselines))


def _load_the_rest() -> None:
    load_later_stages()
    import proto_guard.changes.pairing
    import proto_guard.judging.verdict
    import proto_guard.judging.waivers.review  # noqa: F401


def _verdict(workspace: Workspace, baselines: Sequence[Version], comparisons: Sequence[Comparison]) -> Verdict:
    # Only now, because the planner loads most of it while protoc runs.
    from proto_guard.judging.shipped import Shipped
    from proto_guard.judging.verdict import verdict_of

    shipped = Shipped(workspace, workspace.places) if workspace.places else None
    verdict = verdict_of(workspace, comparisons, (baseline.label for baseline in baselines), shipped)
    if verdict.ok or not workspace.checkout:
        return verdict

    from proto_guard.judging.hints import behind, collided
    from proto_guard.judging.waivers.review import may_follow_a_move

    if may_follow_a_move(workspace, comparisons):
        from proto_guard.judging.waivers.steps import with_accepted_steps

        verdict = with_accepted_steps(workspace, verdict, comparisons)
        if verdict.ok:
            return verdict
    doubts = dict.fromkeys(shipped.doubts if shipped else ())
    hints = [*doubts, *behind(workspace, baselines, verdict, judge_schemas), *collided(workspace, verdict)]
    return verdict._replace(hints=hints)
