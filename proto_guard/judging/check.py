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
    from proto_guard.judging.verdict import verdict_of

    verdict = verdict_of(workspace, comparisons, (baseline.label for baseline in baselines))
    if not verdict.ok and workspace.checkout and verdict.baselines == ["HEAD"] and baselines[0].commit:
        from proto_guard.judging.unreleased import unreleased_hints

        return verdict._replace(hints=unreleased_hints(workspace, baselines[0].commit, verdict))
    return verdict
