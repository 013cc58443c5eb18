"""`proto-guard diff`: every change as a changelog entry, with the version bump that it calls for."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from proto_guard.changes.lineages import configured, version_changes, version_paths
from proto_guard.cli.comparing import Comparer
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import remarks, warn
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage
from proto_guard.console import tell
from proto_guard.edits.changelog import prepend_entry
from proto_guard.files import inside, write_atomically
from proto_guard.findings.finding import Verdict
from proto_guard.findings.judge import Comparison, judge
from proto_guard.report import changelog
from proto_guard.snapshots.baselines import Baseline


def run(arguments: Namespace) -> int:
    project = Project(arguments, staged=arguments.staged)
    verdict = _of_lineages(project) if arguments.lineage else _of_baselines(project)
    nothing_asked = not (arguments.lineage or arguments.against) and list(verdict.baselines) == ["HEAD"]
    if nothing_asked and verdict.bump == "none" and project.settings.lineages:
        tell("note", "nothing differs from HEAD, so this is the last step of each lineage, as with --lineage")
        verdict = _of_lineages(project)
    project.progress.clear()
    warn(verdict.notices)
    if arguments.changelog:
        _prepend(project.root, arguments.changelog, verdict, arguments.title)
    sys.stdout.write(changelog.RENDERERS[arguments.format](verdict, arguments.title))
    return 0


def _of_baselines(project: Project) -> Verdict:
    # An entry tells what is new since the last release, not since each of them.
    given = project.baselines()
    baselines = [it for it in given if it.is_release][-1:] + [it for it in given if not it.is_release]
    comparer = Comparer(project, baselines or [Baseline("the empty repository", None)])
    comparisons = comparer.comparisons()
    olds = [scope.old for scope in comparer.scopes]
    # A version that is new here is best described by how it differs from the one before it.
    arrivals = [
        lineage
        for lineage in project.settings.lineages
        if any(not any(is_within(path, lineage.versions[-1]) for path in old.snapshot.ids) for old in olds)
    ]
    comparisons += _last_steps(project, arrivals)
    verdict = judge(comparisons, project.compiler, project.settings, comparer.changed, project.selected)

    def told_by_lineage(path: str, noun: str) -> bool:
        return noun != "file" and any(is_within(path, lineage.versions[-1]) for lineage in arrivals)

    if arrivals:
        steps = judge(comparisons[-len(arrivals) :], project.compiler, project.settings, (), project.selected)
        own = [it for it in verdict.safe_changes if it in steps.safe_changes or not told_by_lineage(it.path, it.noun)]
        verdict = verdict._replace(safe_changes=own)
    notices = remarks([project.compiler, *olds], project.settings, verbose=project.verbose)
    return verdict._replace(notices=[*project.notices, *notices, *verdict.notices])


def _of_lineages(project: Project) -> Verdict:
    settings, compiler = project.settings, project.compiler
    lineages = configured(settings)
    changed: set[str] = set()
    for lineage in lineages:
        old, new = (version_paths(lineage, version, compiler, settings.judges) for version in lineage.versions[-2:])
        if sorted(map(compiler.snapshot.ids.__getitem__, old)) != sorted(map(compiler.snapshot.ids.__getitem__, new)):
            changed.update(new)
    steps = _last_steps(project, lineages)
    verdict = judge(steps, compiler, settings, changed, project.selected)
    return verdict._replace(
        level=settings.policy_for("", steps[0].lineage).level,
        notices=[*remarks([compiler], settings, verbose=project.verbose), *verdict.notices],
    )


def _last_steps(project: Project, lineages: Sequence[Lineage]) -> list[Comparison]:
    settings = project.settings
    steps = []
    for lineage in lineages:
        old, new = lineage.versions[-2:]
        # An entry is for the level that was asked for; only a check holds a lineage to its own.
        layer = lineage.layer._replace(level=settings.flags.level or lineage.layer.level)
        changes = version_changes(lineage, old, new, project.compiler, settings.judges)
        steps.append(Comparison((old,), changes, lineage._replace(layer=layer)))
    return steps


def _prepend(root: Path, file: Path, verdict: Verdict, title: str) -> None:
    target = Path(os.path.abspath(file))
    if target.is_relative_to(root):  # a link in the repository must not lead the write out of it
        target = inside(root, target.relative_to(root).as_posix())
    before = target.read_bytes() if target.exists() else b""
    if verdict.bump == "none":
        tell("note", f"nothing changed, so {file} was left alone")
    elif (after := prepend_entry(before, changelog.markdown(verdict, title))) == before:
        tell("note", f"{file} already starts with this entry")
    else:
        write_atomically(target, after)
        tell("note", f"put the entry at the top of {file}")
