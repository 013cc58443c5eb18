"""In a merge, a rebase or a push, the breaks that the incoming side had already made are not this change's."""

from __future__ import annotations

from proto_guard.judging.damage import concern_one_element
from proto_guard.judging.plan import Comparison, between
from proto_guard.judging.workspace import Workspace
from proto_guard.rules.engine import Breach, Engine

Origin = tuple[str, str, str | None, str]


def origin(breach: Breach) -> Origin:
    """The change as its baseline knows it, wherever the file is now."""
    return breach.rule.id, breach.symbol, breach.change, breach.old.file.path


def inherited(workspace: Workspace, comparison: Comparison) -> set[Origin]:
    """Named as a comparison with this baseline names them, which may have renamed what is around them."""
    found: set[Origin] = set()
    for incoming in comparison.incoming:
        made = _breaches(workspace, _compared(workspace, incoming.base, incoming.commit))
        if not made:
            continue
        ours = _compared(workspace, incoming.base, comparison.commit).changes
        for seen in _breaches(workspace, _compared(workspace, comparison.commit, incoming.commit)):
            if any(it.rule is seen.rule and concern_one_element(it, seen, ours) for it in made):
                found.add(origin(seen))
    return found


def _compared(workspace: Workspace, old: str | None, new: str | None) -> Comparison:
    return between(workspace, [workspace.at(old)], workspace.at(new))[0]


def _breaches(workspace: Workspace, comparison: Comparison) -> list[Breach]:
    return list(Engine(comparison.changes, workspace.settings.protected_options).breaches())
