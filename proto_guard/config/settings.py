"""The settings of one run, and the policy that they give each file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from proto_guard.config.globs import Globs, is_within
from proto_guard.config.policy import Layer, Policy
from proto_guard.config.table import normal_path
from proto_guard.levels import Severity

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace
    from proto_guard.config.managed import ManagedMode
    from proto_guard.languages.usage import Usage


class Lineage(NamedTuple):
    versions: tuple[str, ...]
    layer: Layer


class Waiver(NamedTuple):
    rule: str
    symbol: str
    change: str | None
    path: str | None
    reason: str
    origin: str  # where it is written
    line: int | None = None  # of a comment, in the file `path`
    stored_in: str | None = None  # its file in the `waivers` folder


class Wait(NamedTuple):
    amount: int
    unit: str  # "day" or "release"


class SampleSettings(NamedTuple):
    source: str
    file: str
    message: str
    output: str | None


class FixtureSettings(NamedTuple):
    dir: str
    messages: tuple[str, ...] | None  # None: every message in the judged files
    samples: tuple[SampleSettings, ...]
    values: Mapping[str, Any]  # in ProtoJSON, by the full name of a field

    @property
    def sample_paths(self) -> list[str]:
        return [path for sample in self.samples for path in (sample.source, sample.output) if path]


class Settings(NamedTuple):
    base: Path  # what relative paths start from
    file: Path | None = None  # the configuration file, if there is one
    top: Layer = Layer()
    flags: Layer = Layer()
    overrides: Sequence[tuple[Globs, Layer]] = ()
    fail_on: Severity = "error"
    against: Sequence[str] = ("HEAD",)
    against_is_given: bool = False
    shipped: Sequence[str] = ()
    allow_removal: Literal["never", "deprecated"] = "never"
    removal_after: Wait | None = None
    roots: Sequence[str] = ()
    include: Sequence[str] = ()
    import_flags: Sequence[Path] = ()
    exclude: Globs = Globs()
    protected_options: Sequence[str] = ()
    lineages: Sequence[Lineage] = ()
    waivers: Sequence[Waiver] = ()
    waivers_folder: str | None = None  # with one, comments waive nothing
    fixtures: FixtureSettings | None = None
    payloads: Mapping[str, Sequence[str]] = MappingProxyType({})  # the messages that a field carries, by its full name
    folder: str = ""  # where a project's file lies, from the repository's root
    projects: Sequence[Settings] = ()  # those of the files in folders below, the outermost first
    buf: BufWorkspace | None = None
    managed: ManagedMode | None = None
    usage: Usage | None = None
    also_judging: Settings | None = None  # for a trial of earlier settings, which must not lose sight of a moved file

    def over(self, path: str) -> Iterator[tuple[Settings, str]]:
        """The settings of each file that speaks for this path, the outermost first, with the path from there."""
        yield self, path
        for project in self.projects:
            if is_within(path, project.folder):
                yield project, path.removeprefix(f"{project.folder}/")

    @property
    def included(self) -> list[str]:
        """All that any file's `include` names, from the repository's root."""
        inner = (normal_path(f"{project.folder}/{path}") for project in self.projects for path in project.include)
        return [*self.include, *inner]

    @property
    def layout(self) -> object:
        """All that bears on import names, on what imports mean and on the options of generated code."""
        ours = [(it.folder, it.roots, it.include) for it in (self, *self.projects) if it.roots or it.include]
        return ours, self.buf and self.buf.texts, self.managed and self.managed.templates

    def policy_for(self, path: str, lineage: Lineage | None = None) -> Policy:
        policy = self.buf.policy_for(path) if self.buf else Policy()
        for settings, inner_path in self.over(path):
            policy = settings.top.over(policy)
            for paths, layer in settings.overrides:
                if inner_path in paths:
                    policy = layer.over(policy)
        policy = self.flags.over(policy)
        return lineage.layer.over(policy) if lineage else policy

    @property
    def is_lenient(self) -> bool:
        """Whether anything in it can let a break through."""
        layers = [self.top, *(layer for _, layer in self.overrides)]
        if any(layer != layer.strict_part() for layer in layers):
            return True
        waives = self.waivers or self.waivers_folder
        return bool(self.exclude.patterns or waives or self.shipped or self.allow_removal != "never")

    def without_leniency(self) -> Settings:
        overrides = [(paths, layer.strict_part()) for paths, layer in self.overrides]
        return self._replace(
            top=self.top.strict_part(),
            overrides=overrides,
            exclude=Globs(),
            waivers=(),
            waivers_folder=None,
            shipped=(),
            allow_removal="never",
        )

    def leaves_out(self, path: str) -> bool:
        """Whether `exclude` or `include` names this file, which is then importable but not judged."""
        for settings, inner_path in self.over(path):
            if inner_path in settings.exclude or any(is_within(inner_path, folder) for folder in settings.include):
                return True
        return False

    def excludes(self, path: str) -> bool:
        """The same, by buf's files too."""
        return self.leaves_out(path) or bool(self.buf and self.buf.excludes(path))

    def overlooks(self, path: str) -> bool:
        """Whether the file is left out only by being in none of buf's modules."""
        return not self.judges(path) and not self.excludes(path)

    def judges(self, path: str) -> bool:
        if self.also_judging and self.also_judging.judges(path):
            return True
        if self.excludes(path):
            return False
        if not self.buf or self.buf.covers(path):
            return True
        return any(is_within(inner_path, root) for settings, inner_path in self.over(path) for root in settings.roots)

    def drops(self, path: str, earlier: Settings) -> bool:
        """Whether buf built the file under the earlier settings, and no longer does. Its code is then gone."""
        if not self.buf or self.buf.builds(path) or self.judges(path) or self.leaves_out(path):
            return False
        return bool(earlier.buf and earlier.buf.builds(path) and earlier.judges(path))
