"""In a merge or rebase, the breaks that one side had already made are not this change's."""

from __future__ import annotations

from proto_guard.judging.plan import Comparison, between
from proto_guard.judging.workspace import Workspace
from proto_guard.rules.engine import Breach, Engine

Origin = tuple[str, str, str | None, str]


def origin(breach: Breach) -> Origin:
    """The change as its baseline knows it, wherever the file is now."""
    return breach.rule.id, breach.symbol, breach.change, breach.old.file.path


def inherited(workspace: Workspace, comparison: Comparison) -> set[Origin]:
    found: set[Origin] = set()
    for incoming in comparison.incoming:
        # By the short name, because the baseline may have renamed what is around it.
        made = {(it.rule.id, it.old.name) for it in _breaches(workspace, incoming.base, incoming.commit)}
        if made:
            seen = _breaches(workspace, comparison.commit, incoming.commit)
            found.update(origin(it) for it in seen if (it.rule.id, it.old.name) in made)
    return found


def _breaches(workspace: Workspace, old: str | None, new: str) -> list[Breach]:
    [comparison] = between(workspace, [workspace.at(old)], workspace.at(new))
    return list(Engine(comparison.changes, workspace.settings.protected_options).breaches())
