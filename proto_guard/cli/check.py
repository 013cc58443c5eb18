"""`proto-guard check`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from proto_guard.cli.comparing import judge_project
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import report
from proto_guard.findings.finding import Verdict
from proto_guard.snapshots.baselines import Baseline


def run(arguments: Namespace) -> int:
    project = Project(arguments, staged=arguments.staged)
    return report(check(project, project.baselines(), everything=arguments.all), arguments.format)


def check(project: Project, baselines: Sequence[Baseline], *, everything: bool = False) -> Verdict:
    verdict = judge_project(project, baselines, everything=everything)
    if verdict.blocked and list(project.settings.against) == ["HEAD"] and baselines[0].commit:
        from proto_guard.cli.unreleased import unreleased_hints

        return verdict._replace(hints=unreleased_hints(project, baselines[0].commit, verdict))
    return verdict
