"""The settings of one run, and the policy that they give each file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from proto_guard.config.globs import Globs, is_within
from proto_guard.levels import RANK, Level, Readers, Severity

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace

NOTHING: Mapping[Any, Any] = MappingProxyType({})
# A rule, and which of its options is meant: "" for all of them.
Selector = tuple[str, str]


class Policy(NamedTuple):
    level: Level = "source"
    readers: Readers = "both"
    rules: Mapping[str, str] = NOTHING  # rule id -> "error", "warning" or "off"
    # The rest come from buf.yaml, which switches single checks on and off.
    lowered: Mapping[Selector, Level | None] = NOTHING
    raised: Mapping[Selector, Level] = NOTHING
    only_raised: bool = False
    ignore_unstable: bool = False

    def level_for(self, rule: str, option: str | None) -> Level | None:
        """The level at which this change is judged; None if it is not."""
        if self.rules.get(rule) == "off":
            return None
        if rule in self.rules or not (self.lowered or self.raised):
            return self.level

        def meant(selector: Selector) -> bool:
            return selector in ((rule, ""), (rule, option))

        levels = [level for selector, level in self.raised.items() if meant(selector)]
        level = max(levels if self.only_raised else [self.level, *levels], key=RANK.__getitem__, default=None)
        for selector, ceiling in self.lowered.items():
            if level and meant(selector):
                level = ceiling and min(level, ceiling, key=RANK.__getitem__)
        return level


class Layer(NamedTuple):
    """The policy keys that one source sets: the file's top, an override, a lineage or the flags."""

    level: Level | None = None
    readers: Readers | None = None
    rules: Mapping[str, str] = NOTHING

    def over(self, policy: Policy) -> Policy:
        if self.level:
            policy = policy._replace(level=self.level, raised=NOTHING, only_raised=False)
        return policy._replace(readers=self.readers or policy.readers, rules={**policy.rules, **self.rules})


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


class SampleSettings(NamedTuple):
    source: str
    file: str
    message: str
    output: str | None


class FixtureSettings(NamedTuple):
    dir: str
    messages: tuple[str, ...] | None  # None: every message in the judged files
    samples: tuple[SampleSettings, ...]


class Settings:
    def __init__(self, base: Path) -> None:
        self.base = base  # what relative paths start from
        self.file: Path | None = None  # the configuration file, if there is one
        self.top = Layer()
        self.flags = Layer()
        self.overrides: list[tuple[Globs, Layer]] = []
        self.fail_on: Severity = "error"
        self.against: Sequence[str] = ("HEAD",)
        self.roots: Sequence[str] = ()
        self.include: Sequence[str] = ()
        self.import_flags: Sequence[Path] = ()
        self.exclude = Globs()
        self.protected_options: Sequence[str] = ()
        self.lineages: Sequence[Lineage] = ()
        self.waivers: Sequence[Waiver] = ()
        self.fixtures: FixtureSettings | None = None
        self.buf: BufWorkspace | None = None

    def policy_for(self, path: str, lineage: Lineage | None = None) -> Policy:
        policy = self.top.over(self.buf.policy_for(path) if self.buf else Policy())
        for paths, layer in self.overrides:
            if path in paths:
                policy = layer.over(policy)
        policy = self.flags.over(policy)
        return lineage.layer.over(policy) if lineage else policy

    def excludes(self, path: str) -> bool:
        """Whether configuration names this file as one that is importable but not judged."""
        if path in self.exclude or any(is_within(path, folder) for folder in self.include):
            return True
        return bool(self.buf and self.buf.excludes(path))

    def overlooks(self, path: str) -> bool:
        """Whether the file is left out only by being in none of buf's modules."""
        return not self.judges(path) and not self.excludes(path)

    def judges(self, path: str) -> bool:
        in_scope = not self.buf or self.buf.covers(path) or any(is_within(path, root) for root in self.roots)
        return in_scope and not self.excludes(path)
