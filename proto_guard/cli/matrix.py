"""`proto-guard matrix`: which releases can read which."""

from __future__ import annotations

import glob
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from proto_guard.changes.lineages import configured, version_changes
from proto_guard.changes.pairing import Changes
from proto_guard.changes.scope import Scope, compile_scopes, differing
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import remarks, warn
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage
from proto_guard.errors import CannotJudge
from proto_guard.findings.judge import Comparison, breaches_of
from proto_guard.findings.readability import Matrix
from proto_guard.report.matrix import RENDERERS
from proto_guard.schema.compiler import Compiler
from proto_guard.snapshots.baselines import Baselines
from proto_guard.snapshots.versions import series


def run(arguments: Namespace) -> int:
    project = Project(arguments)
    specs = [] if arguments.lineage else arguments.against or _release_specs(project)
    if not specs and (arguments.lineage or project.settings.lineages):
        matrices = [_of_lineage(project, lineage) for lineage in configured(project.settings)]
    else:
        matrices = [_of_releases(project, _versions(project, specs or ["tags:v*"]))]
    project.progress.clear()
    warn(project.notices)
    sys.stdout.write(RENDERERS[arguments.format](matrices))
    return 0


def _release_specs(project: Project) -> list[str]:
    """The tag patterns of the configuration, else the longest series of version tags."""
    parts = (spec.partition(":") for spec in project.settings.against)
    if patterns := [pattern for kind, _, pattern in parts if kind in ("tags", "latest")]:
        return [f"tags:{pattern}" for pattern in patterns]
    tags = project.repository.tags(merged_into=project.head) if project.head else {}
    prefixes = Counter(series(tag) for tag in sorted(tags, reverse=True) if series(tag) != tag)
    specs = [f"tags:{glob.escape(prefix)}[0-9]*" for prefix, _ in prefixes.most_common()]
    if len(specs) > 1:
        project.notices.append(f"showing {specs[0]}; for another series of tags, pass --against '{specs[1]}'")
    return specs[:1]


def _versions(project: Project, specs: Sequence[str]) -> dict[str, Compiler]:
    """The baselines, then the work tree if it has a schema that the last of them lacks."""
    baselines = Baselines(project.repository, project.head, project.notices).resolve(specs)
    versions = {baseline.label: project.compiler_at(baseline.commit) for baseline in baselines}
    versions = versions or {"HEAD": project.compiler_at(project.head)}
    edited = differing(list(versions.values())[-1].snapshot, project.candidate)
    if any(project.settings.judges(path) and project.selected(path) for path in edited):
        versions["work tree"] = project.compiler
    paths = {path for compiler in versions.values() for path in compiler.snapshot.ids}
    for wanted in project.selection or ["."]:
        if not any(is_within(path, wanted) for path in paths):
            raise CannotJudge(f"no version has a .proto file in {wanted}", "check the path, and --against")
    return versions


def _of_releases(project: Project, versions: dict[str, Compiler]) -> Matrix:
    settings, names = project.settings, list(versions)
    matrix = Matrix(names, settings.policy_for("").level)
    for index, new in enumerate(names):
        project.progress.update(f"compared {index} of {len(names)} versions")
        scopes = {old: Scope(versions[old], versions[new], settings) for old in names[:index]}
        compile_scopes(list(scopes.values()), project.progress)
        for old, scope in scopes.items():
            broken = {path: side for side in (old, new) for path in scope.paths & versions[side].failures.keys()}
            unjudged = sorted(filter(project.selected, broken.keys() - set(scope.broken_all_along)))
            matrix.add_unjudged(old, new, unjudged)
            for path in unjudged:
                failure = versions[broken[path]].failures[path]
                if versions[broken[path]] is project.compiler:
                    raise failure
                project.notices.append(f"in {broken[path]}, {failure}")
        _fill(project, matrix, new, [Comparison((old,), Changes(*scope.files())) for old, scope in scopes.items()])
    project.notices += remarks(list(reversed(versions.values())), settings, verbose=project.verbose)
    return matrix


def _of_lineage(project: Project, lineage: Lineage) -> Matrix:
    settings = project.settings
    matrix = Matrix(lineage.versions, settings.flags.level or settings.policy_for("", lineage).level)
    for index, new in enumerate(lineage.versions):
        comparisons = [
            Comparison((old,), version_changes(lineage, old, new, project.compiler, settings.judges), lineage)
            for old in lineage.versions[:index]
        ]
        _fill(project, matrix, new, comparisons)
    project.notices += remarks([project.compiler], settings, verbose=project.verbose)
    return matrix


def _fill(project: Project, matrix: Matrix, new: str, comparisons: list[Comparison]) -> None:
    """`comparisons` are of every earlier version with `new`, oldest first, which is how a reused number shows."""
    settings = project.settings
    for comparison, breach in breaches_of(comparisons, settings):
        if project.selected(breach.path) or project.selected(breach.old.file.path):
            policy = settings.policy_for(breach.path, comparison.lineage)
            # Switching a rule off changes what blocks a commit, not what can be read.
            matrix.add(comparison.labels[0], new, breach, settings.flags.level or policy.level)
