"""The part of `proto-guard hook` that follows an accepted check."""

from __future__ import annotations

import posixpath
import shlex
import sys
from collections.abc import Sequence

from proto_guard.cli.fixtures_project import held_by
from proto_guard.cli.project import Project
from proto_guard.cli.reporting import warn
from proto_guard.config.globs import is_within
from proto_guard.config.load import BUF_FILES
from proto_guard.config.settings import SampleSettings
from proto_guard.console import printable, tell
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.layout import ATTRIBUTES, MANIFEST, file_folder, same_content, unseal
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.problems import Problem, damage
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.trees import DiskTree, GitTree, Overlay, Tree
from proto_guard.fixtures.update import Update
from proto_guard.report.phrases import count
from proto_guard.snapshots.baselines import Baseline

_NAMED_PATHS = 12


def verify_pushed(project: Project) -> int:
    from proto_guard.cli.fixtures import problems_of

    assert project.pushed
    catalog = Catalog(project.compiler, project.settings, project.progress)
    tree = GitTree(project.repository, project.repository.tree(project.pushed))
    return _report(problems_of(catalog, Store(tree, catalog.fixtures.dir)))


def update_for_commit(project: Project, baselines: Sequence[Baseline], staged: list[str] | None) -> int:
    """`staged` is what the commit changes; None where the work tree is judged."""
    catalog = Catalog(project.compiler, project.settings, project.progress)
    repository, top = project.repository, catalog.fixtures.dir
    index, disk = GitTree(repository, repository.index), DiskTree(project.root)
    judged: Tree = disk if staged is None else index
    held = held_by(project, baselines)
    touched = set(repository.staged_paths() if staged is None else staged)
    samples = [path for sample in catalog.fixtures.samples for path in (sample.source, sample.output) if path]
    if staged is None:
        watched = [top, *samples, *filter(None, [_settings_path(project)])]
        touched.update(project.checkout.status, repository.disk_status(*(f":(literal){path}" for path in watched)))

    files = _reached(project, catalog, held, touched, judged)
    own = [it for it in catalog.fixtures.samples if files is None or _is_reached(it, catalog, files, touched)]
    update = Update(catalog, Store(judged, top), held, files, own)
    plan = update.run()
    _align(plan, update, disk if judged is index else index)
    written = plan.apply(project.root)
    warn(plan.notices)

    result = Store(Overlay(judged, {**plan.writes, **dict.fromkeys(plan.removals)}), top)
    for folder in [top] if files is None else sorted(file_folder(top, path) for path in files):
        result.load(folder)
    problems = [it for it in damage(result, set(samples)) if it.kind != "orphaned" or it.path in touched]
    absent = plan.pending(index)
    if absent:
        _ask_to_add(project, plan, absent, bool(written))
    elif written:
        tell("note", f"{count(len(written), 'fixture file')} on disk differed from the index, and no longer do")
    return _report(problems) or int(bool(absent) or (bool(written) and staged is None))


def _settings_path(project: Project) -> str | None:
    file = project.settings.file
    inner = file and file.resolve().is_relative_to(project.root.resolve())
    return project.relative(file) if file and inner else None


def _reached(project: Project, catalog: Catalog, held: Held, touched: set[str], judged: Tree) -> set[str] | None:
    """The schema files whose fixtures the commit can affect; None for all of them."""
    top = catalog.fixtures.dir
    settings_changed = _settings_path(project) in touched or any(posixpath.basename(it) in BUF_FILES for it in touched)
    if not touched or settings_changed or judged.read(f"{top}/{ATTRIBUTES}") is None:
        return None
    edited = {path for path in touched if path.endswith(".proto")}
    # The check has compiled the edited files, and those whose meaning the edit may have changed.
    files = edited | set(project.compiler.files)
    trees = [judged, *filter(None, [held.head])]
    files |= _files_of([path for path in touched if is_within(path, top)], trees, top)
    if edited and held.head and held.head not in held.baselines:
        # Unreleased generations are rewritten when a type that they hold no longer fits them.
        for path in held.head.under(top):
            if path.endswith(f"/{MANIFEST}") and posixpath.dirname(path) not in held:
                manifest = unseal(path, held.head.read(path))
                if manifest and any(entry["path"] in edited for entry in manifest["schema"]):
                    files.add(manifest["file"])
    return files


def _files_of(paths: list[str], trees: Sequence[Tree], top: str) -> set[str]:
    """The schema files that these fixtures are of."""
    files = set()
    for folder in set(map(posixpath.dirname, paths)):
        path = f"{folder}/{MANIFEST}"
        if manifest := next(filter(None, (unseal(path, tree.read(path)) for tree in trees)), None):
            files.add(manifest["file"])
        elif folder.count("/") > top.count("/") + 1:  # a note, which lies in its type's folder
            files.add(f"{posixpath.dirname(folder).removeprefix(f'{top}/')}.proto")
    return files


def _is_reached(sample: SampleSettings, catalog: Catalog, files: set[str], touched: set[str]) -> bool:
    resolver = catalog.compiler.resolver
    if sample.source in touched or sample.output in touched or sample.file not in catalog.compiler.snapshot.ids:
        return True
    sources = [resolver.source(sample.file)]
    for source in sources:
        imported = filter(None, (resolver.resolve(source, name) for name in source.header.imports))
        sources += [it for it in imported if it not in sources]
    return any(source.path in files for source in sources)


def _align(plan: Plan, update: Update, other: Tree) -> None:
    """The index and the disk must both end as planned, whichever the plan was made from."""
    for path in update.kept_paths():
        data = update.store.tree.read(path)
        if data is not None and not same_content(path, other.read(path), data):
            plan.writes.setdefault(path, data)
    update.remove_trials(Store(other, plan.top))


def _ask_to_add(project: Project, plan: Plan, absent: list[str], just_written: bool) -> None:
    ours = [path for path in absent if path not in plan.outputs]
    names = [*dict.fromkeys(path if path.endswith(ATTRIBUTES) else posixpath.dirname(path) for path in ours)]
    names = ([plan.top] if len(names) > _NAMED_PATHS else names) + [path for path in absent if path in plan.outputs]
    force = ["-f"] if project.repository.ignored(absent) else []
    literal = (f":(literal){name}" if name[0] in ":-" or set(name) & set("*?[") else name for name in names)
    state = "were updated, and are" if just_written else "are"
    lines = [f"the golden fixtures {state} not in the commit yet. From the top of the repository, run:"]
    lines += ["", f"    {shlex.join(['git', 'add', *force, *literal])}", ""]
    lines += ["and commit again. With `git commit PATH`, name those paths too."]
    print("\n".join(map(printable, lines)), file=sys.stderr)


def _report(problems: Sequence[Problem]) -> int:
    """On stderr, so that stdout stays one document in every --format."""
    print("".join(f"{problem.text()}\n" for problem in problems), end="", file=sys.stderr)
    return int(bool(problems))
