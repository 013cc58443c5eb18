"""The part of `proto-guard hook` that follows an accepted check."""

from __future__ import annotations

import posixpath
import shlex
import sys
from collections.abc import Sequence

from proto_guard.cli.fixtures_project import held_by
from proto_guard.cli.reporting import warn
from proto_guard.config.globs import is_within
from proto_guard.config.settings import SampleSettings
from proto_guard.console import printable, tell
from proto_guard.files import BUF_FILES, path_inside
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.layout import ATTRIBUTES, MANIFEST, file_folder, same_content, unseal
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.problems import Problem, damage
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.trees import DiskTree, GitTree, Overlay, Tree
from proto_guard.fixtures.update import Update
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.report.phrases import count

_NAMED_PATHS = 12


def verify_pushed(workspace: Workspace) -> int:
    from proto_guard.cli.fixtures import problems_of

    assert workspace.candidate.commit
    catalog = Catalog(workspace.compiler(), workspace.settings, workspace.progress)
    tree = GitTree(workspace.repository, workspace.repository.tree(workspace.candidate.commit))
    return _report(problems_of(catalog, Store(tree, catalog.fixtures.dir)))


def update_for_commit(workspace: Workspace, baselines: Sequence[Version]) -> int:
    staged = workspace.options.staged
    catalog = Catalog(workspace.compiler(), workspace.settings, workspace.progress)
    repository, top = workspace.repository, catalog.fixtures.dir
    index, disk = GitTree(repository, repository.index), DiskTree(workspace.root)
    judged: Tree = index if staged else disk
    held = held_by(workspace, baselines)
    touched = set(repository.touched(workspace.head).paths)
    samples = catalog.fixtures.sample_paths
    if workspace.checkout and not staged:
        watched = [top, *samples, *filter(None, [_settings_path(workspace)])]
        touched.update(workspace.checkout.status, repository.disk_status(*(f":(literal){path}" for path in watched)))

    files = _reached(workspace, catalog, held, touched, judged)
    own = [it for it in catalog.fixtures.samples if files is None or _is_reached(it, catalog, files, touched)]
    update = Update(catalog, Store(judged, top), held, files, own)
    plan = update.run()
    _align(plan, update, disk if judged is index else index)
    written = plan.apply(workspace.root)
    warn(plan.notices)

    result = Store(Overlay(judged, {**plan.writes, **dict.fromkeys(plan.removals)}), top)
    for folder in [top] if files is None else sorted(file_folder(top, path) for path in files):
        result.load(folder)
    problems = [it for it in damage(result, set(samples)) if it.kind != "orphaned" or it.path in touched]
    absent = plan.pending(index)
    if absent:
        _ask_to_add(workspace, plan, absent, bool(written))
    elif written:
        tell("note", f"{count(len(written), 'fixture file')} on disk differed from the index, and no longer do")
    return _report(problems) or int(bool(absent) or (bool(written) and not staged))


def _settings_path(workspace: Workspace) -> str | None:
    file = workspace.settings.file
    return path_inside(file, workspace.root) if file else None


def _reached(workspace: Workspace, catalog: Catalog, held: Held, touched: set[str], judged: Tree) -> set[str] | None:
    """The schema files whose fixtures the commit can affect; None for all of them."""
    top = catalog.fixtures.dir
    settings_changed = _settings_path(workspace) in touched or any(
        posixpath.basename(it) in BUF_FILES for it in touched
    )
    if not touched or settings_changed or judged.read(f"{top}/{ATTRIBUTES}") is None:
        return None
    edited = {path for path in touched if path.endswith(".proto")}
    # The check has compiled the edited files, and those whose meaning the edit may have changed.
    files = edited | set(workspace.compiler().files)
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


def _ask_to_add(workspace: Workspace, plan: Plan, absent: list[str], just_written: bool) -> None:
    ours = [path for path in absent if path not in plan.outputs]
    names = [*dict.fromkeys(path if path.endswith(ATTRIBUTES) else posixpath.dirname(path) for path in ours)]
    names = ([plan.top] if len(names) > _NAMED_PATHS else names) + [path for path in absent if path in plan.outputs]
    force = ["-f"] if workspace.repository.ignored(absent) else []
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
