"""The types that a change's own commits renamed.

Its two ends show such a type as deleted and added. Where a deletion passes, that would hide every break inside it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from proto_guard.checker.workspace import Workspace
from proto_guard.history.steps import History
from proto_guard.levels import RANK
from proto_guard.schema.model import Element, Enum, Location, Message

_RULES = ("message-deleted", "enum-deleted", "type-renamed")


class CommittedRenames:
    def __init__(self, workspace: Workspace, history: Callable[[], History]) -> None:
        self._history = history
        self._workspace = workspace
        self._former: dict[Location, list[Location]] = {}

    def successor(self, old: Element, added: Sequence[Element]) -> Element | None:
        if not isinstance(old, Message | Enum):
            return None
        if self._deletion_may_block(old) and not self._history().waives_deletion(old):
            return None
        heirs = [new for new in added if type(new) is type(old)]
        if unknown := [new.identity for new in heirs if new.identity not in self._former]:
            past = self._workspace.past
            past.load(path for path, _ in unknown)
            self._former.update((it, past.locations(it, unedited=True)[1:]) for it in unknown)
        return next((new for new in heirs if old.identity in self._former[new.identity]), None)

    def _deletion_may_block(self, old: Element) -> bool:
        """Then it stays a deletion until that is waived, as it was in its commit."""
        settings = self._workspace.settings
        policy = settings.policy_for(old.file.path)
        guards_names = any(RANK[level] >= RANK["package"] for level in (policy.level, *policy.buf_rules.values()))
        return guards_names or settings.fail_on == "warning" or "error" in map(policy.rules.get, _RULES)
