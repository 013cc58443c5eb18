"""What a run starts from: the candidate, its settings and, unless there is no git, its repository."""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard import shell
from proto_guard.checker.options import Options
from proto_guard.checker.versions import Version
from proto_guard.config.globs import is_within
from proto_guard.config.import_paths import import_paths
from proto_guard.config.load import load_settings, parse_settings, settings_on_disk, with_inner_files
from proto_guard.config.policy import NOTHING, Layer
from proto_guard.config.settings import Settings
from proto_guard.config.version_patterns import expanded
from proto_guard.console import Progress, no_progress
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.events.ci import build_event
from proto_guard.events.detection import detect
from proto_guard.events.event import Event
from proto_guard.files import OWN_FILE, path_inside
from proto_guard.history.releases import Releases
from proto_guard.languages.usage import Usage
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.imports import ImportPaths
from proto_guard.sources.git import Repository
from proto_guard.sources.snapshot import Snapshot
from proto_guard.sources.tracked import Checkout, IndexSnapshot, TrackedSnapshot, WorkTreeSnapshot
from proto_guard.urls import without_credentials

if TYPE_CHECKING:
    from proto_guard.history.definitions import PastDefinitions


class Workspace:
    """Nothing in it is ever replaced. What a run has to say goes out through `notices`, `unjudged` and `progress`."""

    def __init__(
        self,
        options: Options,
        candidate: Version,
        settings: Settings,
        progress: Progress = no_progress,
        event: Event = Event(),  # noqa: B008
    ) -> None:
        snapshot = candidate.snapshot
        self.candidate = candidate
        self.event = event
        self.progress = progress
        self.root = snapshot.root
        self.checkout = snapshot.checkout if isinstance(snapshot, TrackedSnapshot) else None
        self._releases = event.releases(self.repository) if self.checkout else None
        self._configure(options, with_inner_files(settings, snapshot, read_projects=not options.config))
        self._today = self.settings  # copies share the compilers, so they must agree on imports
        self._own_settings = {snapshot: self.settings}
        self._compilers: dict[Snapshot, Compiler] = {}

    def _configure(self, options: Options, settings: Settings) -> None:
        self.options = options
        self.configured = settings  # without the flags
        self.settings = settings._replace(
            flags=Layer(options.level, options.readers, NOTHING, tuple(options.languages), options.json_readers),
            fail_on=options.fail_on or settings.fail_on,
            against=options.against or settings.against,
            against_is_given=bool(options.against) or settings.against_is_given,
            shipped=tuple(map(without_credentials, options.shipped or settings.shipped)),  # notices repeat them
            import_flags=[options.folder / path for path in options.imports],
            usage=Usage(self.candidate.snapshot),
            lineages=expanded(settings.lineages, self.candidate.snapshot.ids),
        )
        self.notices: list[str] = []
        self.unjudged: set[str] = set()
        self.every_break_blocks = not self.checkout or (self.settings.against_is_given and not self.settings.shipped)
        self._releases = self._releases and self._releases.with_specs(self.settings.shipped)
        self.selection = [self.relative(options.folder / path) for path in options.paths]
        self._selected = [place for wanted in self.selection for place in self.with_link_targets(wanted)]

    @property
    def repository(self) -> Repository:
        assert self.checkout
        return self.checkout.repository

    @property
    def releases(self) -> Releases:
        assert self._releases
        return self._releases

    @cached_property
    def past(self) -> PastDefinitions:
        from proto_guard.history.definitions import PastDefinitions  # most changes need no history

        return PastDefinitions(self.repository, self.parents, [*self.releases.tips, *self.releases.every_tag.values()])

    @property
    def parents(self) -> list[str]:
        """The commits that the candidate is, or will follow."""
        return [self.head, *self.event.merged] if self.head else []

    @property
    def head(self) -> str | None:
        """The commit that the candidate is, or will follow."""
        return self.candidate.commit or self.repository.commit("HEAD")

    def at(self, commit: str | None, label: str | None = None) -> Version:
        """With no commit, the version before the first."""
        assert self.checkout
        snapshot = self.checkout.at(commit)
        return Version(label or snapshot.label, snapshot, commit)

    def compiler(self, version: Version | None = None, beside: Version | None = None) -> Compiler:
        """The candidate's, by default. `beside` is the other side, whose files must not pass for this one's."""
        snapshot = (version or self.candidate).snapshot
        if snapshot not in self._compilers:
            paths = self.import_paths(snapshot, beside and beside.snapshot)
            self._compilers[snapshot] = Compiler(snapshot, paths, self.settings_of(snapshot).managed)
        return self._compilers[snapshot]

    def import_paths(self, snapshot: Snapshot, other: Snapshot | None) -> ImportPaths:
        today = None if snapshot is self.candidate.snapshot else self._today
        return import_paths(self.settings_of(snapshot), snapshot, today, other)

    def settings_of(self, snapshot: Snapshot) -> Settings:
        """A side's own. A past mistake in them must not block its repair, so they then count as none."""
        if snapshot not in self._own_settings:
            try:
                settings = self._read_settings(snapshot)
            except Unreadable:
                raise
            except CannotJudge:
                settings = Settings(snapshot.root, managed=self._today.managed)
            self._own_settings[snapshot] = settings._replace(import_flags=self._today.import_flags)
        return self._own_settings[snapshot]

    def _read_settings(self, snapshot: Snapshot) -> Settings:
        chosen = _chosen_file(self.options)
        if not chosen:
            settings = load_settings(snapshot.root, snapshot.read_any)
        elif (path := path_inside(chosen, self.root)) and (data := snapshot.read_any(path)) is not None:
            settings = parse_settings(snapshot.root, chosen, path, data)
        else:  # it has no history
            settings = self._today._replace(waivers=())
        settings = with_inner_files(settings, snapshot, read_projects=not chosen)
        if settings.buf:
            settings.buf.read_all()
        return settings

    def with_candidate(self, snapshot: Snapshot) -> Workspace:
        edited = copy.copy(self)
        edited.candidate = self.candidate._replace(snapshot=snapshot)
        self._own_settings[snapshot] = self._today
        return edited

    def with_settings(self, configured: Settings) -> Workspace:
        """A copy with notices of its own, for a trial whose remarks are not the run's."""
        trial = copy.copy(self)
        trial._configure(self.options, configured)
        return trial

    def with_options(self, options: Options) -> Workspace:
        """Likewise. The candidate stays, whatever the options say."""
        trial = copy.copy(self)
        trial._configure(options, self.configured)
        return trial

    def with_releases(self, releases: Releases) -> Workspace:
        trial = self.with_options(self.options)
        trial._releases = releases
        return trial

    def with_event(self, event: Event) -> Workspace:
        trial = self.with_options(self.options)
        trial.event = event
        return trial

    def of_commit(self, commit: str, settings: Settings) -> Workspace:
        """Another workspace with the same flags, in which that commit is the change."""
        settings = settings._replace(projects=(), lineages=(), against=("HEAD",))
        step = Workspace(self.options._replace(against=()), self.at(commit), settings, event=Event("push", commit))
        return step.with_releases(self.releases.with_specs(step.settings.shipped))

    def leave_unjudged(self, changed: Iterable[str], why: str) -> None:
        paths = list(changed)
        if not paths or any(map(self.selects, paths)):
            self.unjudged.update(filter(self.selects, paths))
            self.notices.append(why)

    def selects(self, path: str) -> bool:
        """Whether a file is among the PATH arguments."""
        return not self._selected or any(is_within(path, place) for place in self._selected)

    def relative(self, path: Path) -> str:
        """A path that the user typed, from the top of the repository."""
        for full in (Path(os.path.abspath(path)), path.resolve()):
            for top in (self.root, self.root.resolve()):
                if full.is_relative_to(top):
                    return full.relative_to(top).as_posix()
        raise CannotJudge(f"{path} is outside the repository", "name a path inside it, or use `proto-guard compare`")

    def with_link_targets(self, place: str) -> list[str]:
        """A link is judged through its target, so naming one selects the other."""
        targets = [target for link, target in self.candidate.snapshot.links.items() if is_within(link, place)]
        return [place, *targets, path_inside(self.root / place, self.root) or place]


@contextlib.contextmanager
def open_repository(options: Options, progress: Progress = no_progress) -> Iterator[Workspace]:
    """The workspace of the repository around `options.folder`. Leaving it ends every git process."""
    with Repository.discover(options.folder.absolute()) as repository:
        yield in_repository(options, repository, detect(repository, staged=options.staged), progress)


def in_repository(
    options: Options, repository: Repository, event: Event, progress: Progress = no_progress
) -> Workspace:
    """The candidate is the pushed commit, the index or the work tree."""
    checkout, commit = Checkout(repository), event.tip
    if commit:
        snapshot = checkout.at(commit)
    else:
        checkout.prepare(repository.commit("HEAD"), work_tree=not options.staged)
        snapshot = IndexSnapshot(checkout) if options.staged else WorkTreeSnapshot(checkout)

    chosen = _chosen_file(options)
    settings = load_settings(repository.root, snapshot.read_any, chosen)
    notices: list[str] = []
    if not chosen and (commit or options.staged):
        settings = _with_untracked_file(settings, snapshot, notices)
    if event.kind == "commit" and "ci" in (options.against or settings.against):
        event = build_event(repository) or event
    workspace = Workspace(options, Version(snapshot.label, snapshot, commit), settings, progress, event)
    workspace.notices.extend(notices)
    return workspace


def _with_untracked_file(tracked: Settings, snapshot: Snapshot, notices: list[str]) -> Settings:
    """What stays behind must not let through a commit that everyone else's check refuses."""
    if tracked.file:
        if tracked.file.name != OWN_FILE and (snapshot.root / OWN_FILE).is_file():
            notices.append(f"{OWN_FILE} does not count until it is in git, so {tracked.file.name} was used")
        return tracked
    untracked = settings_on_disk(snapshot.root)
    own = [folder for folder in untracked.include if any(is_within(path, folder) for path in snapshot.ids)]
    if untracked.file and (own or untracked.is_lenient):
        name = untracked.file.name
        add = shell.command("git", "add", shell.pathspec(name))
        notices.append(f"the waivers and looser settings in {name} do not count until it is in git: {add}")
    # As roots, those folders stay importable and are judged.
    outside = [place for place in untracked.include if place not in own]
    return untracked.without_leniency()._replace(include=outside, roots=[*untracked.roots, *own])


def without_repository(options: Options, candidate: Version, progress: Progress = no_progress) -> Workspace:
    """With the configuration in the candidate, else the one in the folder where the run starts."""
    top, here, chosen = candidate.snapshot.root, options.folder, _chosen_file(options)
    settings = load_settings(top, candidate.snapshot.read_any, chosen)
    if chosen or not settings.file:
        settings = settings_on_disk(here, chosen)
        roots = [root for root in settings.roots if (top / root).is_dir() or (here / root).is_dir()]
        settings = settings._replace(roots=roots)
    return Workspace(options, candidate, settings, progress)


def _chosen_file(options: Options) -> Path | None:
    return options.folder / options.config if options.config else None
