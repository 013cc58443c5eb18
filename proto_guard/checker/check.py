"""The one judgement that the API, the hook, the Action, `accept` and `fix` all make."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.baselines import baselines_to_check
from proto_guard.checker.plan import load_later_stages, plan
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.findings.finding import Verdict


def check(workspace: Workspace, baselines: Sequence[Version] | None = None) -> Verdict:
    """The verdict on the workspace's event, with what its author and a reviewer should know."""
    if baselines is None:
        baselines = baselines_to_check(workspace)
    comparisons = plan(workspace, baselines, _load_the_rest)

    from proto_guard.checker.review import reviewed
    from proto_guard.checker.verdict import verdict_of

    verdict = verdict_of(workspace, comparisons, baselines)
    if not verdict.ok and workspace.checkout:
        from proto_guard.checker.hints import with_hints
        from proto_guard.checker.past_commits import with_past_approvals

        verdict = with_past_approvals(workspace, verdict, baselines)
        verdict = with_hints(workspace, verdict, baselines, comparisons)
    return reviewed(workspace, verdict, baselines, comparisons)


def _load_the_rest() -> None:
    """Called while protoc runs, which hides the cost of these imports."""
    load_later_stages()
    import proto_guard.checker.review
    import proto_guard.checker.verdict  # noqa: F401
