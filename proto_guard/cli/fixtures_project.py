"""What the fixtures commands start from, in a repository or in a plain folder such as an unpacked release."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence

from proto_guard.config.load import load_settings
from proto_guard.console import ProgressLine
from proto_guard.errors import CannotJudge
from proto_guard.files import OWN_FILE, PYPROJECT, inside
from proto_guard.fixtures.archive import nearest_settings
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.layout import ATTRIBUTES, MANIFEST
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.trees import DiskTree, GitTree, MovedTree
from proto_guard.judging.options import Options
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace, open_repository
from proto_guard.snapshots.snapshot import FolderSnapshot

_NOT_CONFIGURED = CannotJudge(
    "no fixtures are configured", 'add a [fixtures] table with `dir = "tests/golden"` to proto-guard.toml'
)


class FixturesProject:
    def __init__(self, workspace: Workspace) -> None:
        if not workspace.settings.fixtures:
            raise _NOT_CONFIGURED
        self.workspace = workspace
        self.root = workspace.root
        inside(self.root, workspace.settings.fixtures.dir)
        self.catalog = Catalog(workspace.compiler(), workspace.settings, workspace.progress)
        self.store = Store(DiskTree(self.root), workspace.settings.fixtures.dir)


@contextlib.contextmanager
def open_fixtures(options: Options, *, needs_git: bool) -> Iterator[FixturesProject]:
    start = options.folder.absolute()
    if needs_git or os.environ.get("GIT_DIR") or any((it / ".git").exists() for it in (start, *start.parents)):
        with open_repository(options, ProgressLine()) as workspace:
            yield FixturesProject(workspace)
        return
    root, settings = nearest_settings(start, options.config)
    if not settings.fixtures:
        raise _NOT_CONFIGURED
    yield FixturesProject(Workspace(options, Version(str(root), FolderSnapshot(root)), settings, ProgressLine()))


def fixtures_at(workspace: Workspace, commit: str) -> GitTree:
    """A commit holds its generations also where `dir` has changed since."""
    repository, settings = workspace.repository, workspace.settings
    assert settings.fixtures
    tree, top = GitTree(repository, repository.tree(commit)), settings.fixtures.dir
    if settings.file not in (workspace.root / OWN_FILE, workspace.root / PYPROJECT) or tree.id(f"{top}/{ATTRIBUTES}"):
        return tree
    try:
        then = load_settings(workspace.root, tree.read).fixtures
    except CannotJudge:  # a past mistake, which nobody can mend now
        return tree
    return MovedTree(repository, tree.listing, then.dir, top) if then and then.dir != top else tree


def held_by(workspace: Workspace, baselines: Sequence[Version]) -> Held:
    repository = workspace.repository
    commits = [baseline.commit for baseline in baselines if baseline.commit]
    if workspace.head in commits:  # what a merge brings in is as good as committed
        commits += repository.merging()
    trees = {commit: fixtures_at(workspace, commit) for commit in (*commits, workspace.head) if commit}

    def last_updated() -> list[GitTree]:
        found = repository.history(workspace.head, [MANIFEST], 1) if workspace.head else []
        return [GitTree(repository, repository.tree(commit)) for commit in found]

    return Held([trees[commit] for commit in dict.fromkeys(commits)], trees.get(workspace.head or ""), last_updated)
