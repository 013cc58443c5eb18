"""`proto-guard hook`: the entry that pre-commit, another hook manager or git itself runs."""

from __future__ import annotations

from pathlib import Path

from proto_guard.checker.options import Options
from proto_guard.checker.relevance import can_concern
from proto_guard.events.commit import incoming_sides
from proto_guard.events.detection import detect, detect_pushes, is_committing
from proto_guard.sources.git import Repository


def run(options: Options, remote: str | None, url: str | None, no_write: bool, format: str, verbose: bool) -> int:
    with Repository.discover(Path.cwd()) as repository:
        events, notice = detect_pushes(repository, remote)
        if events is None:
            options = options._replace(staged=is_committing())
            is_concerned = not options.staged or _concerns_the_commit(repository, options)
            events = [detect(repository, staged=options.staged)] if is_concerned else []
        if events:
            # Most commits end before this, and should not pay for its imports.
            from proto_guard.cli.hook_run import HookRun

            hook = HookRun(repository, options)
            if checked := hook.check(events):
                return hook.finish(checked, notice, no_write=no_write, format=format, verbose=verbose)
    if notice:
        from proto_guard.console import tell

        tell("warning", notice)
    if format != "text":
        from proto_guard.findings.finding import Verdict
        from proto_guard.report import render

        print(render(Verdict(), format), end="")
    return 0


def _concerns_the_commit(repository: Repository, options: Options) -> bool:
    if can_concern(repository, "HEAD", None, options.config):
        return True
    # A merge that keeps this side's schemas as they are still undoes what the other side did to them.
    merged = (it for it in incoming_sides(repository) if it.is_parent)
    return any(can_concern(repository, it.base, it.commit, options.config) for it in merged)
