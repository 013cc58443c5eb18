"""What must keep working in one file, and the layers of configuration that decide it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from proto_guard.languages.known import without_aliases
from proto_guard.levels import RANK, JsonReaders, Level, Readers

NOTHING: Mapping[Any, Any] = MappingProxyType({})
# A rule, and which of its options is meant: "" for all of them.
Selector = tuple[str, str]


class Policy(NamedTuple):
    level: Level = "source"
    readers: Readers = "both"
    rules: Mapping[str, str] = NOTHING  # rule id -> "error", "warning" or "off"
    languages: tuple[str, ...] = ()  # empty where none is named
    json_readers: JsonReaders = "lenient"
    # The rest come from buf.yaml, which switches single checks on and off.
    buf_rules: Mapping[str, Level] = NOTHING  # those that are on, with the level at which each judges
    excepted: frozenset[Selector] = frozenset()  # the counterparts of those that are switched off
    only_buf_rules: bool = False  # no category is named
    ignore_unstable: bool = False

    def level_for(self, rule: str, option: str | None, buf_ids: Iterable[str] = ()) -> Level | None:
        """The level at which this change is judged; None if it is not. buf reports it under `buf_ids`."""
        if self.rules.get(rule) == "off":
            return None
        is_excepted = not self.excepted.isdisjoint([(rule, ""), (rule, option)])
        levels = [self.level] if rule in self.rules or not (self.only_buf_rules or is_excepted) else []
        if self.buf_rules and "source" not in levels:
            levels += (self.buf_rules[id] for id in buf_ids if id in self.buf_rules)
        return max(levels, key=RANK.__getitem__, default=None)


class Layer(NamedTuple):
    """The policy keys that one source sets: the file's top, an override, a lineage or the flags."""

    level: Level | None = None
    readers: Readers | None = None
    rules: Mapping[str, str] = NOTHING
    languages: tuple[str, ...] = ()
    json_readers: JsonReaders | None = None

    def strict_part(self) -> Layer:
        """What can only block more."""
        level = self.level if self.level == "source" else None
        readers = self.readers if self.readers == "both" else None
        rules = {rule: it for rule, it in self.rules.items() if it == "error"}
        return Layer(level, readers, rules, json_readers="strict" if self.json_readers == "strict" else None)

    def over(self, policy: Policy) -> Policy:
        if self.level:
            capped = {id: min(level, self.level, key=RANK.__getitem__) for id, level in policy.buf_rules.items()}
            policy = policy._replace(level=self.level, buf_rules=capped, only_buf_rules=False)
        return policy._replace(
            readers=self.readers or policy.readers,
            rules={**policy.rules, **self.rules},
            languages=without_aliases(self.languages) or policy.languages,
            json_readers=self.json_readers or policy.json_readers,
        )
