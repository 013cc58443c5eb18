"""The one judgement that the API, the hook, the Action, `accept` and `fix` all make."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.findings.finding import Verdict
from proto_guard.judging.plan import plan
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace


def judge(workspace: Workspace, baselines: Sequence[Version]) -> Verdict:
    comparisons = plan(workspace, baselines)

    # Only now, because the planner loads most of it while protoc runs.
    from proto_guard.judging.shipped import Shipped
    from proto_guard.judging.verdict import verdict_of

    shipped = Shipped(workspace, workspace.places) if workspace.places else None
    verdict = verdict_of(workspace, comparisons, (baseline.label for baseline in baselines), shipped)
    if verdict.ok or not workspace.checkout:
        return verdict
    doubts = dict.fromkeys(shipped.doubts if shipped else ())
    return verdict._replace(hints=[*doubts, *_behind(workspace, baselines)])


def _behind(workspace: Workspace, baselines: Sequence[Version]) -> list[str]:
    """Against a branch that has moved on, what it added since counts as deleted. The advice is tried first."""
    [baseline, *others], head = baselines or [workspace.candidate], workspace.head
    is_named = baseline.label in workspace.settings.against and baseline.commit not in (None, head)
    if others or not is_named or not head or not baseline.commit:
        return []
    base = workspace.repository.merge_base(head, baseline.commit)
    if not base or base == baseline.commit or not judge(workspace, [workspace.at(base)]).ok:
        return []
    return [f"this branch is only behind {baseline.label}; judge it with `--against 'merge-base:{baseline.label}'`"]
