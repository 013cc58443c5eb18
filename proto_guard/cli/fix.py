"""`proto-guard fix`: reserves what was deleted, and restores dropped reservations."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterator

from proto_guard.checker.baselines import baselines_to_check
from proto_guard.checker.check import check
from proto_guard.checker.freed import Freed, freed_numbers
from proto_guard.checker.options import Options
from proto_guard.checker.repairs import Repairs
from proto_guard.checker.workspace import Workspace, open_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine, printable
from proto_guard.edits.lines import lines_of
from proto_guard.files import decode_text
from proto_guard.findings.finding import Verdict
from proto_guard.report.phrases import count


def run(options: Options, dry_run: bool, every_freed: bool, verbose: bool) -> int:
    with open_repository(options, ProgressLine()) as workspace:
        baselines = baselines_to_check(workspace)
        repairs = Repairs(workspace, baselines, _freed(workspace) if every_freed else ())
        verdict = check(repairs.workspace, baselines)
    warn(verdict.notices, verdict.details if verbose else ())

    if dry_run:
        for path, data in repairs.edited.items():
            sys.stdout.writelines(_diff(path, repairs.originals[path], data))
    else:
        repairs.write()
    # A dry run's stdout is a patch and nothing else.
    for line in _account(repairs, verdict, dry_run):
        print(printable(line), file=sys.stderr if dry_run else sys.stdout)
    return 0


def _freed(workspace: Workspace) -> list[Freed]:
    if workspace.repository.history_is_cut():
        advice = workspace.releases.clone.fetch_advice()
        workspace.notices.append(
            f"numbers that were deleted before this shallow clone begins were not reserved; {advice}"
        )
    return freed_numbers(workspace)


def _diff(path: str, before: bytes, after: bytes) -> Iterator[str]:
    sides = (lines_of(decode_text(data)) for data in (before, after))
    for line in difflib.unified_diff(next(sides), next(sides), f"a/{path}", f"b/{path}"):
        words = line.rstrip("\r\n")
        yield printable(words) + ("\r\n" if line.endswith("\r\n") else "\n")
        if words == line:
            yield "\\ No newline at end of file\n"


def _account(repairs: Repairs, verdict: Verdict, dry_run: bool) -> Iterator[str]:
    yield from (f"{'would add to' if dry_run else 'added to'} {line}" for line in repairs.done)
    left = list(filter(verdict.blocks, verdict.findings))
    for finding in left:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        yield f"not repaired[{finding.rule}]: {place}: {finding.headline} (breaks: {finding.level})"
    files = count(len(repairs.edited), "file")
    result = f"{'would repair' if dry_run else 'repaired'} {files}" if repairs.edited else "nothing to repair"
    if left:
        result += (
            f"; {count(len(left), 'finding')} left that `reserved` cannot fix: "
            "see `proto-guard check` for remedies, or `proto-guard accept`, each with the same flags"
        )
    yield f"proto-guard: {result}"
