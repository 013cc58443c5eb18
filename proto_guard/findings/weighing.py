"""Weighs a breach against a policy: is it an error, a warning, or beyond the chosen level?"""

from __future__ import annotations

import re
from typing import NamedTuple

from proto_guard.config.policy import Policy
from proto_guard.config.settings import Lineage, Settings
from proto_guard.levels import RANK, Level, Readers, Severity
from proto_guard.rules.engine import Breach
from proto_guard.rules.record import Harm

_UNSTABLE = re.compile(r"(^|\.)v\d+(test\w*|(p\d+)?(alpha|beta)\d*)$")


class Weight(NamedTuple):
    severity: Severity | None  # None: a break, but of a stricter level
    level: Level
    harms: list[Harm]  # those of that level

    @property
    def readers(self) -> Readers | None:
        hurt = {harm.reader for harm in self.harms if harm.reader}
        return "both" if len(hurt) == 2 else next(iter(hurt), None)

    @property
    def order(self) -> tuple[int, int]:
        """The gravest first."""
        return ("error", "warning", None).index(self.severity), RANK[self.level]


def weigh(breach: Breach, policy: Policy) -> Weight | None:
    """None if the policy does not care about this change at all."""
    chosen = policy.level_for(breach.rule.id, breach.option)
    if chosen is None or (policy.ignore_unstable and _UNSTABLE.search(breach.old.file.package)):
        return None
    harms = [harm for harm in breach.harms if policy.readers == "both" or harm.reader in (None, policy.readers)]
    within = [harm for harm in harms if RANK[harm.level] <= RANK[chosen]]
    breaks = [harm for harm in within if harm.blocks]
    deciding = breaks or within or [harm for harm in harms if harm.blocks]
    if not deciding:
        return None
    level = min((harm.level for harm in deciding), key=RANK.__getitem__)
    severity: Severity | None = None
    if within:
        severity = (
            "error" if policy.rules.get(breach.rule.id, "error" if breaks else "warning") == "error" else "warning"
        )
    return Weight(severity, level, [harm for harm in deciding if harm.level == level])


def weigh_in_both_homes(breach: Breach, settings: Settings, lineage: Lineage | None = None) -> Weight | None:
    """By the stricter of the old and the new file's policy, so that a move hides nothing."""
    weights = (weigh(breach, settings.policy_for(path, lineage)) for path in {breach.path, breach.old.file.path})
    return min(filter(None, weights), key=lambda it: it.order, default=None)
