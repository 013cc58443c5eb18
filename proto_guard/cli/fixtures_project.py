"""What the fixtures commands start from, in a repository or in a plain folder such as an unpacked release."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from proto_guard.cli.project import Project, apply_flags
from proto_guard.config.import_paths import import_paths
from proto_guard.config.load import OWN_FILE, PYPROJECT, load_settings
from proto_guard.errors import CannotJudge
from proto_guard.files import inside
from proto_guard.fixtures.archive import nearest_settings
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.layout import ATTRIBUTES, MANIFEST
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.trees import DiskTree, GitTree, MovedTree
from proto_guard.schema.compiler import Compiler
from proto_guard.snapshots.baselines import Baseline
from proto_guard.snapshots.git import Repository
from proto_guard.snapshots.snapshot import FolderSnapshot


class FixturesProject:
    """`project` is None outside git."""

    def __init__(self, arguments: Namespace, start: Path, *, needs_git: bool) -> None:
        self.project: Project | None = None
        if needs_git or os.environ.get("GIT_DIR") or any((it / ".git").exists() for it in (start, *start.parents)):
            self.project = Project(arguments, Repository.discover(start))
            self.root, settings, compiler = self.project.root, self.project.settings, self.project.compiler
        else:
            self.root, settings = nearest_settings(start, arguments.config)
            snapshot = FolderSnapshot(self.root) if settings.fixtures else None
            if snapshot:
                apply_flags(settings, arguments, snapshot)
                compiler = Compiler(snapshot, import_paths(settings, snapshot, self.root))
        if not settings.fixtures:
            raise CannotJudge(
                "no fixtures are configured", 'add a [fixtures] table with `dir = "tests/golden"` to proto-guard.toml'
            )
        inside(self.root, settings.fixtures.dir)
        self.catalog = Catalog(compiler, settings)
        self.store = Store(DiskTree(self.root), settings.fixtures.dir)


def fixtures_at(project: Project, commit: str) -> GitTree:
    """A commit holds its generations also where `dir` has changed since."""
    repository, settings = project.repository, project.settings
    assert settings.fixtures
    tree, top = GitTree(repository, repository.tree(commit)), settings.fixtures.dir
    if settings.file not in (project.root / OWN_FILE, project.root / PYPROJECT) or tree.id(f"{top}/{ATTRIBUTES}"):
        return tree
    try:
        then = load_settings(project.root, tree.read).fixtures
    except CannotJudge:  # a past mistake, which nobody can mend now
        return tree
    return MovedTree(repository, tree.listing, then.dir, top) if then and then.dir != top else tree


def held_by(project: Project, baselines: Sequence[Baseline]) -> Held:
    repository = project.repository
    commits = [baseline.commit for baseline in baselines if baseline.commit]
    if project.head in commits:  # what a merge brings in is as good as committed
        commits += (commit for _, commit, is_parent in repository.incoming() if is_parent)
    trees = {commit: fixtures_at(project, commit) for commit in (*commits, project.head) if commit}

    def last_updated() -> list[GitTree]:
        found = repository.history(project.head, [MANIFEST], 1) if project.head else []
        return [GitTree(repository, repository.tree(commit)) for commit in found]

    return Held([trees[commit] for commit in dict.fromkeys(commits)], trees.get(project.head or ""), last_updated)
