"""Weighs a breach against a policy: is it an error, a warning, or beyond the chosen level?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from proto_guard.config.policy import Policy
from proto_guard.config.settings import Lineage, Settings
from proto_guard.languages.known import LANGUAGES
from proto_guard.languages.usage import Usage, languages_shown_by
from proto_guard.levels import RANK, Level, Readers, Severity
from proto_guard.memo import remembered
from proto_guard.rules.engine import Breach
from proto_guard.rules.record import Harm
from proto_guard.schema.model import File
from proto_guard.sources.snapshot import Snapshot

_UNSTABLE = re.compile(r"(^|\.)v\d+(test\w*|(p\d+)?(alpha|beta)\d*)$")


class Weight(NamedTuple):
    severity: Severity | None  # None: a break, but of a stricter level
    level: Level
    harms: list[Harm]  # those of that level
    languages: tuple[str, ...] | None = None  # all that it hurts within the chosen level, named or not; None for all
    strict_json: bool = False  # the kind of reader that it was weighed for

    @property
    def readers(self) -> Readers | None:
        hurt = {harm.reader for harm in self.harms if harm.reader}
        return "both" if len(hurt) == 2 else next(iter(hurt), None)

    @property
    def order(self) -> tuple[int, int]:
        """The gravest first."""
        return ("error", "warning", None).index(self.severity), RANK[self.level]


def weigh(breach: Breach, policy: Policy, usage: Usage | None = None) -> Weight | None:
    """None if the policy does not care about this change at all."""
    chosen = policy.level_for(breach.rule.id, breach.option, _buf_ids(breach))
    if chosen is None or (policy.ignore_unstable and _UNSTABLE.search(breach.old.file.package)):
        return None
    applying = [harm for harm in breach.harms if _applies(harm, policy)]
    weighed = (_for_languages(harm, breach, policy, usage) for harm in applying if _hurts_languages(harm, policy))
    harms = list(filter(None, weighed))
    within = [harm for harm in harms if RANK[harm.level] <= RANK[chosen]]
    breaks = [harm for harm in within if harm.blocks or (harm.blocks_under_buf and policy.buf_rules)]
    deciding = breaks or within or [harm for harm in harms if harm.blocks]
    if not deciding:
        return None
    level = min((harm.level for harm in deciding), key=RANK.__getitem__)
    severity: Severity | None = None
    if within:
        severity = (
            "error" if policy.rules.get(breach.rule.id, "error" if breaks else "warning") == "error" else "warning"
        )
    hurting = [harm for harm in applying if RANK[harm.level] <= RANK[chosen]]
    of_that_level = [harm for harm in deciding if harm.level == level]
    return Weight(severity, level, of_that_level, _languages(hurting), policy.json_readers == "strict")


def is_clean_removal(breach: Breach, settings: Settings, lineage: Lineage | None = None) -> bool:
    """Whether notice and a reservation are all that a deletion needs. They do not help a message that is refused."""
    refusals = [harm for harm in breach.harms if harm.refuses]
    return breach.removal and not is_error(breach._replace(harms=refusals), settings, lineage)


def is_error(breach: Breach, settings: Settings, lineage: Lineage | None) -> bool:
    weight = weigh_in_both_homes(breach, settings, lineage)
    return weight is not None and weight.severity == "error"


def _buf_ids(breach: Breach) -> Iterator[str]:
    """Worked out only if the policy asks."""
    from proto_guard.findings.buf_ids import buf_ids

    yield from buf_ids(breach)


def _applies(harm: Harm, policy: Policy) -> bool:
    if harm.counts == "unless named" and policy.languages:
        return False
    if harm.needs_strict_json and policy.json_readers != "strict":
        return False
    return policy.readers == "both" or harm.reader in (None, policy.readers)


def _hurts_languages(harm: Harm, policy: Policy) -> bool:
    return not policy.languages or harm.languages is None or not set(harm.languages).isdisjoint(policy.languages)


def _for_languages(harm: Harm, breach: Breach, policy: Policy, usage: Usage | None) -> Harm | None:
    """With none named, a break of a language that is not seen in use is a hazard. Where others' code is, it is none."""
    if policy.languages or harm.languages is None or (harm.blocks and harm.counts in ("always", "unless named")):
        return harm
    if harm.counts == "if still used" and not _was_in_use(breach.old.file, harm.languages):
        return None
    files = {breach.old.file, (breach.new or breach.old).file}
    in_use = {language for file in files for language in languages_shown_by(file)}
    if not in_use.isdisjoint(harm.languages) or (usage and usage.shows(harm.languages)):
        return harm
    is_refused_by_buf = harm.blocks_under_buf and policy.buf_rules
    return None if usage and usage.by_code and not is_refused_by_buf else harm._replace(blocks=False)


def _was_in_use(file: File, languages: tuple[str, ...]) -> bool:
    by_option = not languages_shown_by(file).isdisjoint(languages)
    return by_option or bool(file.snapshot and _usage(file.snapshot).shows(languages))


@remembered
def _usage(snapshot: Snapshot) -> Usage:
    return Usage(snapshot)


def _languages(harms: list[Harm]) -> tuple[str, ...] | None:
    """A hazard for all does not widen a break of a few."""
    deciding = [harm for harm in harms if harm.blocks] or harms
    if not deciding or any(harm.languages is None for harm in deciding):
        return None
    return tuple(language for language in LANGUAGES if any(language in (harm.languages or ()) for harm in deciding))


def weigh_in_both_homes(breach: Breach, settings: Settings, lineage: Lineage | None = None) -> Weight | None:
    """By the stricter of the old and the new file's policy, so that a move hides nothing."""
    paths = {breach.path, breach.old.file.path}
    if settings.buf and breach.rule.relocates:  # buf reports a type's new name where it is used, too
        from proto_guard.findings.buf_ids import retyped_uses

        own = settings.buf.policy_for(breach.path)
        paths.update(path for path, _ in retyped_uses(breach) if settings.buf.policy_for(path) != own)
    weights = (weigh(breach, settings.policy_for(path, lineage), settings.usage) for path in paths)
    return min(filter(None, weights), key=lambda it: it.order, default=None)
