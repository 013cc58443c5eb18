"""The breaches of a plan that this change answers for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proto_guard.checker.plan import Comparison, between
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.element_events import Added
from proto_guard.history.steps import holder_of
from proto_guard.rules.engine import Breach, Engine
from proto_guard.rules.record import Slot, slot
from proto_guard.schema.model import Element, Enum, EnumValue, Field, Message

Breaches = list[tuple[Comparison, list[Breach]]]


def breaches_of(workspace: Workspace, comparisons: Sequence[Comparison]) -> Breaches:
    """Those in the selected files. Comparisons come oldest first, so each knows which numbers later ones lacked."""
    found = []
    retired_by_lineage: dict[object, set[Slot]] = {}
    for comparison in reversed(comparisons):
        retired = retired_by_lineage.setdefault(comparison.lineage and comparison.lineage.versions, set())
        breaches = Engine(comparison.changes, workspace.settings.protected_options, retired).breaches()
        selected = (it for it in breaches if any(map(workspace.selects, it.homes)))
        found.append((comparison, _own(workspace, comparison, list(selected))))
        if len(comparisons) > 1:
            retired.update(_new_slots(comparison))
    return found[::-1]


def _new_slots(comparison: Comparison) -> Iterator[Slot]:
    for event in comparison.changes.events:
        if isinstance(event, Added) and isinstance(event.new, Field | EnumValue) and event.parent:
            holder = event.parent.old
            if isinstance(holder, Message | Enum) and event.new.number not in holder.by_number:
                yield slot(event.new)


def _origin(breach: Breach) -> object:
    """The change as its baseline knows it, wherever the file is now."""
    return breach.rule.id, breach.symbol, breach.change, breach.old.file.path


def _own(workspace: Workspace, comparison: Comparison, found: list[Breach]) -> list[Breach]:
    """Without those that the other side of a merge or a rebase had already made."""

    def compared(old: str | None, new: str | None) -> Comparison:
        return between(workspace, [workspace.at(old)], workspace.at(new))[0]

    def breaches(old: str | None, new: str | None) -> list[Breach]:
        return list(Engine(compared(old, new).changes, workspace.settings.protected_options).breaches())

    for incoming in comparison.incoming:
        if found and (made := breaches(incoming.base, incoming.commit)):
            from proto_guard.checker.three_way import BreachIndex

            # This baseline may have changed them too, or renamed what is around them.
            ours = compared(incoming.base, comparison.commit).changes
            seen = BreachIndex(breaches(comparison.commit, incoming.commit))
            inherited = {_origin(it) for breach in made for it in seen.about(breach, ours) if it.rule is breach.rule}
            found = [it for it in found if _origin(it) not in inherited and not _was_made(workspace, it, made)]
    return found


def _was_made(workspace: Workspace, breach: Breach, made: Sequence[Breach]) -> bool:
    """Whether the same change was made while it, or its definition, had another name."""
    alike = [it for it in made if (it.rule, it.change) == (breach.rule, breach.change) and _is_one(it.old, breach.old)]
    homes = workspace.past.locations(holder_of(breach.old).identity) if alike else []
    return any(holder_of(it.old).identity in homes and it.old.identity != breach.old.identity for it in alike)


def _is_one(one: Element, other: Element) -> bool:
    if one.name == other.name:
        return True
    return isinstance(one, Field | EnumValue) and isinstance(other, Field | EnumValue) and one.number == other.number
