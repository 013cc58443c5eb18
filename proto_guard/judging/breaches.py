"""The breaches of a plan that this change answers for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, partial

from proto_guard.changes.events import Added
from proto_guard.judging.merges import inherited, origin
from proto_guard.judging.plan import Comparison
from proto_guard.judging.trunk import rivals
from proto_guard.judging.workspace import Workspace
from proto_guard.rules.engine import Breach, Engine
from proto_guard.rules.record import Slot, slot
from proto_guard.schema.model import Enum, EnumValue, Field, Message


def breaches_of(
    workspace: Workspace, comparisons: Sequence[Comparison], *, beside_trunk: bool = False
) -> list[tuple[Comparison, Breach]]:
    """Those in the selected files. Comparisons come oldest first, so each knows which numbers later ones lacked."""
    found: list[tuple[Comparison, Breach]] = []
    retired_by_lineage: dict[object, set[Slot]] = {}
    for comparison in reversed(comparisons):
        retired = retired_by_lineage.setdefault(comparison.lineage and comparison.lineage.versions, set())
        excused = inherited(workspace, comparison)
        own = []
        on_trunk = cache(partial(rivals, workspace, comparison.old)) if beside_trunk and comparison.commit else None
        for breach in Engine(comparison.changes, workspace.settings.protected_options, retired, on_trunk).breaches():
            selected = workspace.selects(breach.path) or workspace.selects(breach.old.file.path)
            if selected and origin(breach) not in excused:
                own.append((comparison, breach))
        found[:0] = own
        if len(comparisons) > 1:
            retired.update(_new_slots(comparison))
    return found


def _new_slots(comparison: Comparison) -> Iterator[Slot]:
    for event in comparison.changes.events:
        if isinstance(event, Added) and isinstance(event.new, Field | EnumValue) and event.parent:
            holder = event.parent.old
            if isinstance(holder, Message | Enum) and event.new.number not in holder.by_number:
                yield slot(event.new)
