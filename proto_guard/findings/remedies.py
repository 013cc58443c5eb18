"""The next step for a breach, where it depends on the policy in force."""

from __future__ import annotations

from proto_guard.config.settings import Lineage, Settings
from proto_guard.findings.safe_changes import is_deprecated
from proto_guard.findings.weighing import Weight, is_clean_removal, is_error
from proto_guard.rules.engine import Breach
from proto_guard.rules.retiring import reserved_statements
from proto_guard.schema.model import Reserving

_ACCEPT = '`proto-guard accept --reason "REASON"`'


def remedy(breach: Breach, weight: Weight) -> str:
    """Replay reads old data with the new schema, so it answers only for a harm to new readers."""
    hurts_old_data = any(harm.level == "wire" and harm.reader == "new" and harm.probe for harm in weight.harms)
    if breach.rule.depends_on_data and hurts_old_data:
        return f"{breach.fix}; `proto-guard replay` shows whether your data is hurt"
    return breach.fix


def removal_remedy(breach: Breach, settings: Settings, lineage: Lineage | None, undeprecated_in: str | None) -> str:
    """`undeprecated_in` names where it last shipped, unless it was deprecated there."""
    name = breach.old.name
    reserve = None
    if breach.reservation and isinstance(breach.new, Reserving):
        reserve = f"add `{reserved_statements(breach.reservation, breach.new)}` (as `proto-guard fix` does)"
    remove = f"{reserve}, then run {_ACCEPT}" if reserve else f"run {_ACCEPT}"
    if not is_clean_removal(breach, settings, lineage):
        return f"keep {name}, as messages are refused without it; to remove it anyway, {remove}"
    allowed = settings.allow_removal == "deprecated"
    if reserve and (_is_mended_by_reserving(breach, settings, lineage) or (allowed and not undeprecated_in)):
        return reserve if is_deprecated(breach.old) else f"keep {name} and mark it deprecated, or {reserve}"
    if not is_deprecated(breach.old):
        return f"{breach.fix}; to remove it now, {remove}"
    if undeprecated_in:
        return (
            f"keep {name} until its deprecation has shipped, which {undeprecated_in} lacks; to remove it now, {remove}"
        )
    allow = 'set allow_removal = "deprecated" in proto-guard.toml'
    return f"{name} is deprecated, so {f'{reserve} and ' if reserve else ''}{allow}"


def _is_mended_by_reserving(breach: Breach, settings: Settings, lineage: Lineage | None) -> bool:
    left = [harm for harm in breach.harms if harm.reader or harm.level not in ("wire", "json")]
    return not is_error(breach._replace(harms=left), settings, lineage)
