"""`proto-guard fix`: reserves what was deleted, and restores dropped reservations."""

from __future__ import annotations

import difflib
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from proto_guard.changes.lineages import lineage_changes
from proto_guard.cli.comparing import Comparer, judge_project
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import warn
from proto_guard.console import printable
from proto_guard.edits.lines import lines_of
from proto_guard.edits.reservations import reservations
from proto_guard.edits.statements import add_statements
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, inside, write_atomically
from proto_guard.findings.finding import Verdict
from proto_guard.findings.judge import Comparison, breaches_of, read_waivers
from proto_guard.findings.weighing import weigh
from proto_guard.report.phrases import count
from proto_guard.rules.engine import Breach
from proto_guard.snapshots.baselines import Baseline
from proto_guard.snapshots.snapshot import MemorySnapshot, read_disk


def run(arguments: Namespace) -> int:
    project = Project(arguments)
    baselines = project.baselines()
    repairs = _Repairs(project)
    # A repair to one version of a lineage can call for the same in the next.
    while additions := reservations(_repairable(project, baselines)):
        repairs.apply(additions)
    verdict = judge_project(project, baselines)
    warn(verdict.notices)

    if arguments.dry_run:
        for path, data in repairs.edited.items():
            sys.stdout.writelines(_diff(path, repairs.originals[path], data))
    else:
        repairs.write()
    # A dry run's stdout is a patch and nothing else.
    for line in _account(repairs, verdict, arguments.dry_run):
        print(printable(line), file=sys.stderr if arguments.dry_run else sys.stdout)
    return 0


def _repairable(project: Project, baselines: Sequence[Baseline]) -> Iterator[Breach]:
    """A waived deletion still retires its number. A reservation whose dropping is waived stays dropped."""
    settings = project.settings
    comparisons = Comparer(project, baselines).comparisons()
    for lineage in settings.lineages:
        versions = lineage_changes(lineage, project.compiler, settings.judges)
        comparisons += (Comparison((old,), changes, lineage) for old, _, changes in versions)
    breaches = [
        breach
        for comparison, breach in breaches_of(comparisons, settings)
        if breach.reservation
        and project.selected(breach.path)
        and weigh(breach, settings.policy_for(breach.path, comparison.lineage))
    ]
    waivers = read_waivers(project.compiler, settings, {breach.path for breach in breaches})
    return (breach for breach in breaches if breach.rule.repair == "reserve" or not waivers.covering(breach))


class _Repairs:
    """Edits held in memory. The project's candidate becomes the edited text, so that it is compiled and judged."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._work_tree = project.candidate
        self.originals: dict[str, bytes] = {}
        self.edited: dict[str, bytes] = {}
        self.done: list[str] = []

    def apply(self, additions: dict[str, dict[str, list[str]]]) -> None:
        project, links = self._project, self._work_tree.links
        for path, statements in {links.get(path, path): found for path, found in additions.items()}.items():
            inside(project.root, path)
            # From the disk and not from git, whose copy may have other line ends.
            original = self.originals.setdefault(path, read_disk(project.root, path))
            self.edited[path] = add_statements(path, self.edited.get(path, original), statements)
            self.done += (f"{path}: {name}: {' '.join(added)}" for name, added in statements.items())
        texts = {
            path: self.edited[file] for path in self._work_tree.ids if (file := links.get(path, path)) in self.edited
        }
        project.candidate = MemorySnapshot(self._work_tree.label, texts, self._work_tree)
        project.compiler = project.compiler_for(project.candidate)
        try:
            project.compiler.compile(additions)
        except CannotJudge as failure:
            raise CannotJudge(
                f"nothing was written, because after the repair {failure.cause}",
                "add the `reserved` statements that `proto-guard check` shows by hand",
            ) from failure

    def write(self) -> None:
        root = self._project.root
        for path, original in self.originals.items():
            if read_disk(root, path) != original:
                raise CannotJudge(f"nothing was written, because {path} changed meanwhile", "run this again")
        for path, data in self.edited.items():
            write_atomically(inside(root, path), data)


def _diff(path: str, before: bytes, after: bytes) -> Iterator[str]:
    sides = (lines_of(decode_text(data)) for data in (before, after))
    for line in difflib.unified_diff(next(sides), next(sides), f"a/{path}", f"b/{path}"):
        words = line.rstrip("\r\n")
        yield printable(words) + ("\r\n" if line.endswith("\r\n") else "\n")
        if words == line:
            yield "\\ No newline at end of file\n"


def _account(repairs: _Repairs, verdict: Verdict, dry_run: bool) -> Iterator[str]:
    yield from (f"{'would add to' if dry_run else 'added to'} {line}" for line in repairs.done)
    left = list(filter(verdict.blocks, verdict.findings))
    for finding in left:
        place = f"{finding.path}:{finding.line}" if finding.line else finding.path
        yield f"not repaired[{finding.rule}]: {place}: {finding.headline} (breaks: {finding.level})"
    files = count(len(repairs.edited), "file")
    result = f"{'would repair' if dry_run else 'repaired'} {files}" if repairs.edited else "nothing to repair"
    if left:
        result += (
            f"; {count(len(left), 'finding')} left that no reservation mends: "
            "see `proto-guard check` for remedies, or `proto-guard accept`"
        )
    yield f"proto-guard: {result}"
