"""What most commands start from: a repository, the text being judged, and its settings."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from proto_guard.config.globs import is_within
from proto_guard.config.import_paths import import_paths
from proto_guard.config.load import load_buf, load_settings
from proto_guard.config.settings import Layer, Settings
from proto_guard.console import Progress
from proto_guard.errors import CannotJudge
from proto_guard.files import read_if_present
from proto_guard.schema.compiler import Compiler
from proto_guard.snapshots.baselines import Baseline, Baselines
from proto_guard.snapshots.git import Repository
from proto_guard.snapshots.snapshot import Snapshot
from proto_guard.snapshots.tracked import Checkout, IndexSnapshot, WorkTreeSnapshot


def apply_flags(settings: Settings, arguments: Namespace, snapshot: Snapshot) -> Settings:
    """Put the flags over the settings, and the snapshot's buf files beneath them."""
    settings.flags = Layer(arguments.level, arguments.readers)
    settings.fail_on = arguments.fail_on or settings.fail_on
    settings.against = arguments.against or settings.against
    settings.import_flags = arguments.imports or ()
    settings.buf = load_buf(snapshot)
    return settings


class Project:
    """The candidate is the work tree, the index (`staged`) or a commit (`pushed`)."""

    def __init__(
        self,
        arguments: Namespace,
        repository: Repository | None = None,
        *,
        staged: bool = False,
        pushed: str | None = None,
    ) -> None:
        self.progress = Progress()
        self.repository = repository or Repository.discover(Path.cwd())
        self.root = self.repository.root
        self.checkout = Checkout(self.repository)
        self.head = pushed or self.repository.commit("HEAD")
        self.pushed = pushed
        self.verbose: bool = arguments.verbose
        self.notices: list[str] = []
        self.candidate: Snapshot
        if pushed:
            self.candidate = self.checkout.at(pushed)
        else:
            self.checkout.prepare(self.head, work_tree=not staged)
            self.candidate = IndexSnapshot(self.checkout) if staged else WorkTreeSnapshot(self.checkout)
        self.settings = apply_flags(
            load_settings(self.root, self._read_setting, arguments.config), arguments, self.candidate
        )
        if staged or pushed:
            self._drop_uncommitted_waivers(arguments.config)
        self.selection = [self.relative(path) for path in arguments.paths]
        self._compilers: dict[str | None, Compiler] = {}

    def _read_setting(self, name: str) -> bytes | None:
        """The configuration that is being committed, else one that is only on disk."""
        data = self.candidate.read_any(name)
        return read_if_present(self.root, name) if data is None else data

    def _drop_uncommitted_waivers(self, chosen: Path | None) -> None:
        """A waiver that stays behind would let through a commit that everyone else's check refuses."""
        file = self.settings.file
        if self.settings.waivers and file and not chosen and self.candidate.read_any(file.name) is None:
            self.settings.waivers = ()
            self.notices.append(f"the waivers in {file.name} do not count until it is in git: git add {file.name}")

    def relative(self, path: Path) -> str:
        """A path that the user typed, from the top of the repository."""
        for full in (Path(os.path.abspath(path)), path.resolve()):
            for top in (self.root, self.root.resolve()):
                if full.is_relative_to(top):
                    return full.relative_to(top).as_posix()
        raise CannotJudge(f"{path} is outside the repository", "name a path inside it, or use `proto-guard compare`")

    @property
    def selected(self) -> Callable[[str], bool]:
        """Whether a file is among the PATH arguments."""
        return lambda path: not self.selection or any(is_within(path, folder) for folder in self.selection)

    def baselines(self) -> list[Baseline]:
        return Baselines(self.repository, self.head, self.notices).resolve(self.settings.against)

    @cached_property
    def compiler(self) -> Compiler:
        """The candidate's."""
        return self.compiler_for(self.candidate)

    def compiler_for(self, snapshot: Snapshot, *, is_baseline: bool = False) -> Compiler:
        return Compiler(snapshot, import_paths(self.settings, snapshot, self.root, is_baseline=is_baseline))

    def compiler_at(self, commit: str | None) -> Compiler:
        if commit not in self._compilers:
            snapshot = self.checkout.at(commit) if commit else Snapshot("the empty repository")
            self._compilers[commit] = self.compiler_for(snapshot, is_baseline=True)
        return self._compilers[commit]
