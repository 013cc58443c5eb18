"""Compares a project's candidate with its baselines."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from proto_guard.changes.scope import Scope, alike, compile_scopes, differing
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import remarks
from proto_guard.config.globs import is_within
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Verdict
from proto_guard.snapshots.baselines import Baseline

if TYPE_CHECKING:
    from proto_guard.findings.judge import Comparison
    from proto_guard.rules.engine import Breach
    from proto_guard.schema.compiler import Compiler


def load_later_stages() -> None:
    """Called while protoc runs, which hides the cost of these imports."""
    import google.protobuf.descriptor_pb2  # noqa: F401

    import proto_guard.findings.judge  # noqa: F401


class Comparer:
    def __init__(self, project: Project, baselines: Sequence[Baseline], *, everything: bool = False) -> None:
        self._project = project
        self._everything = everything
        self.baselines = baselines
        for baseline in baselines:
            if baseline.commit:
                project.repository.request_tree(baseline.commit)
        # Releases with the same schemas, one after another, are compared once.
        self._groups: list[tuple[list[Baseline], Scope]] = []
        for baseline in baselines:
            old = project.compiler_at(baseline.commit)
            previous = self._groups[-1][1].old if self._groups and baseline.is_release else None
            if previous and alike(previous.snapshot, old.snapshot, project.settings):
                self._groups[-1][0].append(baseline)
            else:
                self._groups.append(([baseline], Scope(old, project.compiler, project.settings)))
        self.scopes = [scope for _, scope in self._groups]
        for scope in self.scopes:
            scope.selected = project.selected
        self.changed = {path for scope in self.scopes for path in scope.changed}
        self._check_selection()

    def _check_selection(self) -> None:
        project = self._project
        snapshots = [project.candidate, *(scope.old.snapshot for scope in self.scopes)]
        for wanted in project.selection:
            schemas = [path for snapshot in snapshots for path in snapshot.ids if is_within(path, wanted)]
            if not schemas and not (project.root / wanted).exists():
                raise CannotJudge(f"{wanted} does not exist, here or in a baseline", "check the path")
            if not any(map(project.settings.judges, schemas)):
                why = "is left out by the configuration" if schemas else "holds no .proto file"
                project.notices.append(f"{wanted} {why}, so nothing in it was judged")

    def comparisons(self) -> list[Comparison]:
        project = self._project
        self._compile(self.scopes)
        for scope in self.scopes:
            for path in filter(project.selected, scope.broken_now):
                raise scope.new.failures[path]
        if self._everything:
            for path in dict.fromkeys(path for scope in self.scopes for path in scope.broken_all_along):
                project.notices.append(f"{path} was not judged: it is unchanged, and compiles on neither side")
        found = []
        for baselines, scope in self._groups:
            labels = tuple(baseline.label for baseline in baselines)
            commit = baselines[0].commit
            if commit and any(map(project.selected, scope.broken_before)):
                found += self._from_stand_ins(labels[0], commit, scope)
            comparison = self._comparison(labels, scope)
            merging = commit == project.head and self.incoming
            found += self._with_other_parents(comparison) if merging else [comparison]
        return found

    def _compile(self, scopes: Sequence[Scope]) -> None:
        compile_scopes(scopes, self._project.progress, everything=self._everything, meanwhile=load_later_stages)

    def _comparison(self, labels: tuple[str, ...], scope: Scope) -> Comparison:
        from proto_guard.changes.pairing import Changes
        from proto_guard.findings.judge import Comparison

        return Comparison(labels, Changes(*scope.files()))

    def _from_stand_ins(self, label: str, commit: str, scope: Scope) -> list[Comparison]:
        from proto_guard.cli.ancestors import stand_ins

        found = stand_ins(self._project, label, commit, scope)
        self._compile([scope for _, scope in found])
        return [self._comparison((name,), scope) for name, scope in found]

    @cached_property
    def incoming(self) -> list[tuple[str | None, str, bool]]:
        """The commits of a merge or rebase in progress that changed a schema."""
        project = self._project
        if project.pushed or all(baseline.commit != project.head for baseline in self.baselines):
            return []
        found = project.repository.incoming()
        return [it for it in found if differing(*(project.compiler_at(commit).snapshot for commit in it[:2]))]

    def _with_other_parents(self, ours: Comparison) -> list[Comparison]:
        """In a merge or rebase, leave out the breaks that one side had already made."""
        project, head = self._project, self._project.head
        assert head
        found = []
        for base, commit, is_parent in self.incoming:
            ours = ours._replace(inherited={*ours.inherited, *self._already_made(base, commit, head)})
            if is_parent:  # resolving a conflict can also lose what only the other parent had
                others = [head, *(other for _, other, _ in self.incoming if other != commit)]
                bases = ((project.repository.merge_base(commit, other), other) for other in others)
                inherited = {key for base, other in bases for key in self._already_made(base, other, commit)}
                found.append(self._between(commit, project.compiler, "MERGE_HEAD")._replace(inherited=inherited))
        return [*found, ours]

    def _between(self, commit: str | None, new: Compiler, *labels: str) -> Comparison:
        scope = Scope(self._project.compiler_at(commit), new, self._project.settings)
        self._compile([scope])
        return self._comparison(labels, scope)

    def _already_made(self, base: str | None, author: str, viewer: str) -> set[object]:
        """The breaks that `author` made since `base`, named as a comparison with `viewer` names them."""
        from proto_guard.findings.judge import breaches_of, origin

        def breaches(commit: str | None) -> list[Breach]:
            comparison = self._between(commit, self._project.compiler_at(author))
            return [breach for _, breach in breaches_of([comparison], self._project.settings)]

        # By the short name, because the viewer may have renamed what is around it.
        made = {(breach.rule.id, breach.old.name) for breach in breaches(base)}
        return (
            {origin(breach) for breach in breaches(viewer) if (breach.rule.id, breach.old.name) in made}
            if made
            else set()
        )


def judge_project(project: Project, baselines: Sequence[Baseline], *, everything: bool = False) -> Verdict:
    comparer = Comparer(project, baselines, everything=everything)
    settings = project.settings
    labels = [baseline.label for baseline in baselines]
    if not (everything or settings.lineages or comparer.incoming or any(scope.has_edits for scope in comparer.scopes)):
        return Verdict(
            level=settings.policy_for("").level, baselines=labels, notices=project.notices, fail_on=settings.fail_on
        )

    comparisons = comparer.comparisons()

    from proto_guard.changes.lineages import lineage_changes
    from proto_guard.findings.judge import Comparison, judge, read_waivers

    for lineage in settings.lineages:
        versions = lineage_changes(lineage, project.compiler, settings.judges)
        comparisons += (Comparison((old,), changes, lineage, standing=True) for old, _, changes in versions)
    if everything:  # so that a malformed waiver in an untouched file is reported too
        read_waivers(project.compiler, settings, project.compiler.files)
    verdict = judge(comparisons, project.compiler, settings, comparer.changed, project.selected, project.progress)
    project.progress.clear()
    sides = [project.compiler, *(scope.old for scope in comparer.scopes)]
    notices = [*project.notices, *remarks(sides, settings, verbose=project.verbose), *verdict.notices]
    return verdict._replace(notices=notices, baselines=labels)
