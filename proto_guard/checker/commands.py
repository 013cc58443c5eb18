"""Gives the commands in a report the arguments with which they see the same findings on the author's branch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from proto_guard import shell
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.findings.finding import Verdict
from proto_guard.urls import without_credentials


def with_working_commands(workspace: Workspace, verdict: Verdict, baselines: Sequence[Version]) -> Verdict:
    shared = [*_baselines(workspace, verdict, baselines), *_flags(workspace)]
    fail_on = ["--fail-on", workspace.options.fail_on] if workspace.options.fail_on else []
    arguments = {"fix": shared, "accept": [*shared, *fail_on]}

    def command(found: re.Match[str]) -> str:
        return shell.command("proto-guard", found[1], *arguments[found[1]])

    def completed(text: str) -> str:
        return re.sub(r"(?<=`)proto-guard (fix|accept)(?=[ `])", command, text)

    accept = shell.command("proto-guard", "accept", *arguments["accept"])
    findings = [finding._replace(fix=completed(finding.fix), accept=accept) for finding in verdict.findings]
    return verdict._replace(findings=findings, hints=list(map(completed, verdict.hints)))


def _baselines(workspace: Workspace, verdict: Verdict, baselines: Sequence[Version]) -> Iterator[str]:
    if workspace.event.kind == "commit" and not workspace.options.against:
        return
    named = {label for finding in verdict.findings if verdict.blocks(finding) for label in finding.baselines}
    # Only a tag's own build leaves that tag out of `latest:` and `tags:`.
    specs = (it.label if it.is_release and workspace.event.tag else it.spec for it in baselines if it.label in named)
    for spec in filter(None, dict.fromkeys(specs)):
        yield from shell.option("--against", without_credentials(spec))


def _flags(workspace: Workspace) -> Iterator[str]:
    options = workspace.options
    given = [("--level", options.level), ("--readers", options.readers), ("--json-readers", options.json_readers)]
    others = [("--config", options.config), *(("-I", folder) for folder in options.imports)]
    listed = [*(("--language", it) for it in options.languages), *(("--shipped", it) for it in options.shipped)]
    for flag, value in (*given, *others, *listed):
        if value:
            yield from shell.option(flag, without_credentials(str(value)))
