"""The planner: the only place that builds a comparison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from proto_guard.checker.layout import layout_change
from proto_guard.checker.relevance import difference
from proto_guard.checker.scope import Broken, Scope, compile_scopes
from proto_guard.checker.unjudged import (
    note_absent_submodules,
    note_if_nothing_is_judged,
    note_templates,
    note_versions_beside_lineages,
)
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage
from proto_guard.config.version_patterns import is_pattern
from proto_guard.diff.neighbours import Neighbours
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Incoming
from proto_guard.memo import remembered
from proto_guard.schema.compiler import Compiler, Request, compile_together
from proto_guard.sources.snapshot import FolderSnapshot, LoneFileSnapshot, Snapshot

if TYPE_CHECKING:
    from proto_guard.diff.pairing import Changes, Guidance, Successor
    from proto_guard.history.steps import History
    from proto_guard.schema.model import Element

Meanwhile = Callable[[], None]  # work to do while protoc runs


class Comparison(NamedTuple):
    labels: tuple[str, ...]  # of the versions that have the old side's schemas
    old: Compiler
    new: Compiler
    changes: Changes
    changed: Collection[str] = ()  # the judged files that differ
    broken: Broken = Broken()
    paths: Collection[str] = ()  # the files compared
    commit: str | None = None  # the old side's
    is_release: bool = False
    incoming: Sequence[Incoming] = ()  # what a merge, a rebase or a push brings to the old side
    target: str = ""  # the branch that the change lands on, if the baseline says
    lineage: Lineage | None = None
    routine: bool = False  # made in every run, so its safe changes are no news


def load_later_stages() -> None:
    """Called while protoc runs, which hides the cost of these imports."""
    import proto_guard.findings.writeup  # noqa: F401


def plan(
    workspace: Workspace, baselines: Sequence[Version], meanwhile: Meanwhile = load_later_stages
) -> list[Comparison]:
    """All that a check of the candidate compares, oldest first."""
    comparisons = against_baselines(workspace, baselines, meanwhile)
    for lineage in _lineages_at_hand(workspace):
        if lineage.versions and is_pattern(lineage.versions[0]):
            from proto_guard.checker.lineages import version_paths

            version_paths(workspace, lineage, lineage.versions[0])  # raises, as the pattern matched nothing
        for index, new in enumerate(lineage.versions):
            steps = (within_lineage(workspace, lineage, old, new) for old in lineage.versions[:index])
            comparisons += (step._replace(changed=(), routine=True) for step in steps)
    return comparisons


def against_baselines(
    workspace: Workspace, baselines: Sequence[Version], meanwhile: Meanwhile = load_later_stages
) -> list[Comparison]:
    """Raises unless the candidate compiles, and each baseline does or has a stand-in."""
    _check_selection(workspace, baselines)
    assert workspace.settings.usage
    for base in (baseline for baseline in baselines if not baseline.is_release):
        workspace.settings.usage.add_base(base.snapshot)
    groups = _with_same_schemas(workspace, baselines)
    comparisons = between(workspace, [group[0] for group in groups], workspace.candidate, meanwhile=meanwhile)
    for comparison in comparisons:
        for path in filter(workspace.selects, comparison.broken.now):
            raise comparison.new.failures[path]
        note_templates(workspace, comparison.broken.templates)
        if workspace.options.all_files:
            for path in comparison.broken.all_along:
                workspace.notices.append(f"{path} was not checked: it is unchanged, and compiles on neither side")
    if baselines:
        note_if_nothing_is_judged(workspace, baselines[-1])
        added = set(comparisons[-1].changed) - comparisons[-1].old.snapshot.ids.keys()
        note_versions_beside_lineages(workspace, added if comparisons[-1].paths else ())
    planned = []
    for group, comparison in zip(groups, comparisons, strict=True):
        if any(map(workspace.selects, comparison.broken.before)):
            planned += _from_stand_ins(workspace, comparison)
        labels = tuple(it.label for it in group)
        labelled = comparison._replace(labels=labels, is_release=group[0].is_release, target=group[0].target)
        planned += _with_other_parents(workspace, labelled, group[0].incoming)
    return planned


def between(
    workspace: Workspace,
    olds: Sequence[Version],
    new: Version,
    only: Collection[str] | None = None,
    meanwhile: Meanwhile = load_later_stages,
) -> list[Comparison]:
    """Each of `olds` with `new`. What does not compile is left out, and listed in `broken`."""
    scopes = {}
    for old in olds:
        if _pair_by_path(workspace, old.snapshot, new.snapshot):
            sides = workspace.compiler(old, beside=new), workspace.compiler(new, beside=old)
            scopes[old] = Scope(workspace, *sides, only)
    compile_scopes(workspace, list(scopes.values()), meanwhile)
    for scope in scopes.values():
        note_absent_submodules(workspace, scope.old, scope.new)
    return [_by_path(workspace, old, scopes[old]) if old in scopes else _by_name(workspace, old, new) for old in olds]


def on_files(
    workspace: Workspace, old: Compiler, new: Compiler, paths: Collection[str], guidance: Guidance
) -> Comparison:
    """Just these files, whatever they reach."""
    from proto_guard.diff.pairing import Changes

    present = {side: sorted(side.snapshot.ids.keys() & paths) for side in (old, new)}
    dropped = layout_change(workspace, old, new, paths).dropped
    present[new] = [path for path in present[new] if path not in dropped]
    compile_together([Request(side, own) for side, own in present.items()], workspace.progress)
    failing = {*old.failures, *new.failures}
    old_files, new_files = ([side.files[path] for path in present[side] if path not in failing] for side in (old, new))
    broken = Broken(before=[path for path in present[old] if path in old.failures and path not in new.failures])
    judges, neighbours = _judges(workspace, old, new), _neighbours(workspace, new)
    changes = Changes(old_files, new_files, guidance=guidance, judges=judges, neighbours=neighbours)
    return Comparison((), old, new, changes, broken=broken, paths=paths)


def within_lineage(workspace: Workspace, lineage: Lineage, old: str, new: str) -> Comparison:
    """Files pair by their path inside the version's folder; two single files pair whatever their names."""
    from proto_guard.checker.lineages import version_paths
    from proto_guard.diff.pairing import Changes

    compiler = workspace.compiler()
    old_paths, new_paths = version_paths(workspace, lineage, old), version_paths(workspace, lineage, new)
    compile_together([Request(compiler, old_paths), Request(compiler, new_paths)])
    inner = {path: path.removeprefix(old) for path in old_paths} | {path: path.removeprefix(new) for path in new_paths}
    old_files, new_files = compiler.compile(old_paths), compiler.compile(new_paths)
    changes = Changes(old_files, new_files, lambda file: inner[file.path].lstrip("/"), side_by_side=True)
    content = compiler.snapshot.contents.__getitem__
    is_copy = Counter(map(content, old_paths)) == Counter(map(content, new_paths))
    return Comparison((old,), compiler, compiler, changes, () if is_copy else new_paths, lineage=lineage)


def _pair_by_path(workspace: Workspace, old: Snapshot, new: Snapshot) -> bool:
    if workspace.checkout:
        return old.is_from_git and new.is_from_git
    return isinstance(old, FolderSnapshot) and isinstance(new, FolderSnapshot)


def _by_path(workspace: Workspace, old: Version, scope: Scope) -> Comparison:
    from proto_guard.diff.pairing import Changes, Guidance

    judges, neighbours = _judges(workspace, scope.old, scope.new), _neighbours(workspace, scope.new)
    guidance = Guidance(_successor(workspace, old, scope)) if old.commit else None
    sides = scope.files(scope.old), scope.files(scope.new)
    changes = Changes(*sides, guidance=guidance, judges=judges, neighbours=neighbours)
    return Comparison((old.label,), scope.old, scope.new, changes, scope.changed, scope.broken, scope.paths, old.commit)


def _successor(workspace: Workspace, old: Version, scope: Scope) -> Successor:
    """Pairs the types whose renaming this change has waived, or has made in a commit."""
    from proto_guard.checker.renames import CommittedRenames
    from proto_guard.checker.waivers_in_force import added_since, history_of, sound_waivers

    @cache
    def history() -> History:
        waivers = [*workspace.settings.waivers, *sound_waivers(workspace, scope.changed)]
        return history_of(added_since(workspace, [old.commit], waivers), scope.old, scope.new)

    committed = CommittedRenames(workspace, history)

    def successor(gone: Element, added: Sequence[Element]) -> Element | None:
        if history().renames_types and (heir := history().successor(gone, added)):
            return heir
        return None if workspace.parents == [old.commit] else committed.successor(gone, added)

    return successor


@remembered
def _neighbours(workspace: Workspace, new: Compiler) -> Neighbours:
    """The comparisons with one new side share its searches."""
    return Neighbours(new, workspace.settings.judges)


def _judges(workspace: Workspace, old: Compiler, new: Compiler) -> Callable[[str], bool]:
    """A file in a submodule or a descriptor set is none of a side's own. One behind a link may be."""

    def is_judged_here(path: str) -> bool:
        return (path in old.snapshot.ids or path in new.snapshot.ids) and workspace.settings.judges(path)

    def judges(path: str) -> bool:
        return is_judged_here(path) or any(map(is_judged_here, workspace.with_link_targets(path)))

    return judges


def _by_name(workspace: Workspace, old: Version, new: Version) -> Comparison:
    from proto_guard.checker.by_name import NamedScope
    from proto_guard.diff.pairing import Changes

    scope = NamedScope(workspace, old.snapshot, new.snapshot, load_later_stages)
    sides = scope.files(scope.old), scope.files(scope.new)
    changes = Changes(*sides, scope.file_key, by_name=True, neighbours=_neighbours(workspace, scope.new))
    return Comparison((old.label,), scope.old, scope.new, changes, scope.changed, scope.broken)


def _with_same_schemas(workspace: Workspace, baselines: Sequence[Version]) -> list[list[Version]]:
    """Releases that follow each other with no change between them are compared once."""
    groups: list[list[Version]] = []
    for baseline in baselines:
        previous = groups[-1][0] if groups and baseline.is_release else None
        if previous and _are_alike(workspace, previous.snapshot, baseline.snapshot):
            groups[-1].append(baseline)
        else:
            groups.append([baseline])
    return groups


def _are_alike(workspace: Workspace, one: Snapshot, other: Snapshot) -> bool:
    if difference(one, other, workspace.settings.included):
        return False
    before, after = workspace.settings_of(one), workspace.settings_of(other)
    return before.layout == after.layout and len(before.waivers) == len(after.waivers)


def _check_selection(workspace: Workspace, baselines: Sequence[Version]) -> None:
    for wanted in workspace.selection:
        known = (path for version in (workspace.candidate, *baselines) for path in version.snapshot.ids)
        places = workspace.with_link_targets(wanted)
        schemas = [path for path in known if any(is_within(path, place) for place in places)]
        if not schemas and not (workspace.root / wanted).exists():
            raise CannotJudge(f"{wanted} does not exist, here or in a baseline", "check the path")
        if not any(map(workspace.settings.judges, schemas)):
            why = "is left out by the configuration" if schemas else "holds no .proto file"
            workspace.notices.append(f"{wanted} {why}, so nothing in it was checked")


def _from_stand_ins(workspace: Workspace, comparison: Comparison) -> list[Comparison]:
    from proto_guard.checker.ancestors import stand_ins

    label, broken = comparison.labels[0], comparison.broken.before
    if not comparison.commit:
        failure = comparison.old.failures[broken[0]]
        raise CannotJudge(f"in {label}: {failure.cause}", failure.remedy)
    planned = []
    for version, only in stand_ins(workspace, workspace.at(comparison.commit, label), broken, comparison.changed):
        planned += between(workspace, [version], workspace.candidate, only)
    return [comparison._replace(changed=()) for comparison in planned]


def _with_other_parents(workspace: Workspace, comparison: Comparison, sides: Sequence[Incoming]) -> list[Comparison]:
    """Resolving a conflict can also lose what only the other parent had."""
    if not comparison.commit:
        return [comparison]
    repository = workspace.repository
    incoming = [it for it in sides if _changes_a_schema(workspace, it)]
    planned = []
    for parent in (it for it in incoming if it.is_parent):
        others = [comparison.commit, *(it.commit for it in incoming if it is not parent)]
        brought = [Incoming(repository.merge_base(parent.commit, other), other, is_parent=True) for other in others]
        [theirs] = between(workspace, [workspace.at(parent.commit, "MERGE_HEAD")], workspace.candidate)
        planned.append(theirs._replace(changed=(), incoming=brought))
    return [*planned, comparison._replace(incoming=incoming)]


def _changes_a_schema(workspace: Workspace, incoming: Incoming) -> bool:
    return bool(difference(workspace.at(incoming.base).snapshot, workspace.at(incoming.commit).snapshot).schemas)


def _lineages_at_hand(workspace: Workspace) -> list[Lineage]:
    """Without a repository, the configuration may be meant for another tree than the candidate."""
    snapshot, lineages = workspace.candidate.snapshot, workspace.settings.lineages
    if workspace.checkout:
        return list(lineages)
    found = []
    for lineage in lineages:
        absent = [it for it in lineage.versions if not any(is_within(path, it) for path in snapshot.ids)]
        if not absent:
            found.append(lineage)
        elif not isinstance(snapshot, LoneFileSnapshot):
            workspace.notices.append(f"the lineage of {absent[0]} was not checked: {snapshot.label} has no such path")
    return found
