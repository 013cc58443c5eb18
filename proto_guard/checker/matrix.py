"""What a matrix compares: every release, or every version of a lineage, with each one before it."""

from __future__ import annotations

import glob
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from proto_guard import shell
from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.breaches import breaches_of
from proto_guard.checker.lineages import configured
from proto_guard.checker.plan import Comparison, between, within_lineage
from proto_guard.checker.relevance import difference
from proto_guard.checker.remarks import details, remarks
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.policy import Layer, Policy
from proto_guard.config.settings import Lineage
from proto_guard.errors import CannotJudge
from proto_guard.findings.readability import Matrix
from proto_guard.history.tags import series, version_order
from proto_guard.report.phrases import baseline_names


class Matrices(NamedTuple):
    tables: list[Matrix]
    notices: list[str]
    details: list[str]


def matrices(workspace: Workspace, *, of_lineages: bool) -> Matrices:
    specs = [] if of_lineages else workspace.options.against or _release_specs(workspace)
    filler = _Filler(workspace)
    if of_lineages or (workspace.settings.lineages and not specs):
        tables = [filler.of_lineage(lineage) for lineage in configured(workspace.settings)]
    else:
        tables = [filler.of_versions(_versions(workspace, specs or ["tags:v*"]))]
    workspace.progress("")
    return Matrices(
        tables, [*workspace.notices, *remarks(workspace, filler.last_row)], details(workspace, filler.last_row)
    )


def _release_specs(workspace: Workspace) -> list[str]:
    """The tag patterns of the configuration, else the longest series of version tags."""
    parts = (spec.partition(":") for spec in workspace.settings.against)
    if patterns := [pattern for kind, _, pattern in parts if kind in ("tags", "latest")]:
        return [f"tags:{pattern}" for pattern in patterns]
    tags = workspace.repository.tags()
    prefixes = Counter(series(tag) for tag in sorted(tags, reverse=True) if series(tag) != tag)
    specs = [f"tags:{glob.escape(prefix)}[0-9]*" for prefix, _ in prefixes.most_common()]
    if len(specs) > 1:
        against = shell.command("--against", specs[1])
        workspace.notices.append(f"showing {specs[0]}; for another series of tags, pass {against}")
    return specs[:1]


def _versions(workspace: Workspace, specs: Sequence[str]) -> list[Version]:
    """The baselines, then the work tree unless its schemas are those of the last of them."""
    versions = _releases(workspace, specs) or [workspace.at(workspace.head, "HEAD")]
    last = versions[-1].snapshot
    edited = difference(last, workspace.candidate.snapshot).schemas
    if not last.is_from_git or any(workspace.settings.judges(path) and workspace.selects(path) for path in edited):
        versions.append(workspace.candidate._replace(label="work tree"))
    paths = {path for version in versions for path in version.snapshot.ids}
    for wanted in workspace.selection or ["."]:
        if not any(is_within(path, wanted) for path in paths):
            raise CannotJudge(f"no version has a .proto file in {wanted}", "check the path, and --against")
    return versions


def _releases(workspace: Workspace, specs: Sequence[str]) -> list[Version]:
    """It names the matching tags that come after HEAD, or beside it."""
    versions = resolve_baselines(workspace, specs)
    patterns = [spec.removeprefix("tags:") for spec in specs if spec.startswith("tags:")]
    matching = {tag for tag in workspace.releases.every_tag if any(fnmatchcase(tag, it) for it in patterns)}
    if left_out := sorted(matching.difference(version.label for version in versions), key=version_order):
        workspace.notices.append(
            f"left out, because they do not come before HEAD: {baseline_names(left_out)}; "
            "to include one, name every version with --against, oldest first"
        )
    return versions


class _Filler:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.last_row: list[Comparison] = []  # it has every version on one side or the other

    def of_versions(self, versions: list[Version]) -> Matrix:
        workspace = self._workspace
        policy = self._policy("")
        matrix = Matrix([version.label for version in versions], policy.level, policy.json_readers)
        for index, new in enumerate(versions):
            workspace.progress(f"compared {index} of {len(versions)} versions")
            comparisons = between(workspace, versions[:index], new)
            for comparison in comparisons:
                matrix.add_unjudged(comparison.labels[0], new.label, self._unjudged(comparison, new))
            self._fill(matrix, new.label, comparisons)
        return matrix

    def of_lineage(self, lineage: Lineage) -> Matrix:
        workspace = self._workspace
        policy = self._policy("", lineage)
        matrix = Matrix(lineage.versions, policy.level, policy.json_readers)
        for index, new in enumerate(lineage.versions):
            self._fill(matrix, new, [within_lineage(workspace, lineage, old, new) for old in lineage.versions[:index]])
        return matrix

    def _unjudged(self, comparison: Comparison, new: Version) -> list[str]:
        workspace, broken = self._workspace, comparison.broken
        for path in filter(workspace.selects, broken.now):
            if new.snapshot is workspace.candidate.snapshot:
                raise comparison.new.failures[path]
            workspace.notices.append(f"in {new.label}, {comparison.new.failures[path]}")
        for path in filter(workspace.selects, broken.before):
            workspace.notices.append(f"in {comparison.labels[0]}, {comparison.old.failures[path]}")
        return sorted(filter(workspace.selects, [*broken.now, *broken.before]))

    def _fill(self, matrix: Matrix, new: str, comparisons: list[Comparison]) -> None:
        """`comparisons` are of every earlier version with `new`, oldest first, which is how a reused number shows."""
        workspace = self._workspace
        self.last_row = comparisons
        for comparison, breaches in breaches_of(workspace, comparisons):
            for breach in breaches:
                policy = self._policy(breach.path, comparison.lineage)
                matrix.add(comparison.labels[0], new, breach, policy, workspace.settings.usage)

    def _policy(self, path: str, lineage: Lineage | None = None) -> Policy:
        """Here the flags outrank a lineage's own settings."""
        options, policy = self._workspace.options, self._workspace.settings.policy_for(path, lineage)
        return Layer(options.level, json_readers=options.json_readers).over(policy)
