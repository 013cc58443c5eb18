"""The rule: a change is refused when it newly breaks what has shipped, and no waiver of its own names the break."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from proto_guard.checker.approvals import Approvals
from proto_guard.checker.breaches import Breaches, breaches_of
from proto_guard.checker.plan import Comparison
from proto_guard.checker.reuse import reused_numbers
from proto_guard.checker.waivers_in_force import commented_waivers, sound_waivers, waivers_mentioning
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.findings.safe_changes import is_deprecated
from proto_guard.findings.weighing import Weight, is_error, weigh_in_both_homes
from proto_guard.history.steps import Steps
from proto_guard.rules.engine import Breach


class Break(NamedTuple):
    """A breach, with all that decides whether it blocks."""

    comparison: Comparison
    breach: Breach
    weight: Weight
    baselines: tuple[str, ...]
    undeprecated_in: str | None  # where it last shipped, unless it was deprecated there
    shipped: str | None = None
    never_shipped: bool = False
    steps: Steps = ()  # the waivers that approve it
    inside: Sequence[Breach] = ()  # for a swap of types: the breaks in the new one, which each need a waiver too

    @property
    def is_error(self) -> bool:
        return self.weight.severity == "error"


class Breaks:
    """Those of a plan, comparison by comparison."""

    def __init__(self, workspace: Workspace, comparisons: Sequence[Comparison]) -> None:
        self._workspace = workspace
        self._comparisons = comparisons
        self.doubts: list[str] = []  # why more than was known counts as shipped

    def against_baselines(self) -> list[Break]:
        """Whether or not what they break has shipped."""
        found = breaches_of(self._workspace, self._comparisons)
        return self._with_waivers([(comparison, self._weighed(comparison, breaches)) for comparison, breaches in found])

    def against_history(self, known_breaches: Breaches | None = None) -> list[Break]:
        last_release = [comparison for comparison in self._comparisons if comparison.is_release][-1:]
        found: list[tuple[Comparison, list[Break]]] = []
        for comparison, breaches in known_breaches or breaches_of(self._workspace, self._comparisons):
            breaks = self._weighed(comparison, breaches)
            if self._workspace.checkout and not comparison.lineage:
                breaks = self._with_shipments(comparison, breaks)
                if not comparison.is_release or comparison is last_release[0]:
                    known = {it.breach.key for _, earlier in found for it in earlier}  # as an older baseline shows
                    breaks += (it for it in self._reuses(comparison, breaks) if it.breach.key not in known)
            found.append((comparison, breaks))
        return self._with_waivers(found)

    def _weighed(self, comparison: Comparison, breaches: Iterable[Breach]) -> list[Break]:
        found = []
        for breach in breaches:
            if weight := weigh_in_both_homes(breach, self._workspace.settings, comparison.lineage):
                undeprecated_in = None if is_deprecated(breach.old) else comparison.labels[-1]
                found.append(Break(comparison, breach, weight, comparison.labels, undeprecated_in))
        return found

    def _with_shipments(self, comparison: Comparison, breaks: list[Break]) -> list[Break]:
        """An error in what never shipped becomes a warning."""
        errors = [it.breach for it in breaks if it.is_error]
        if not errors or self._workspace.every_break_blocks:
            return breaks

        from proto_guard.checker.shipments import Shipments  # only a change with an error pays for it

        shipments = Shipments(self._workspace, comparison, self._workspace.releases)
        by_key = shipments.of(errors)
        self.doubts = list(dict.fromkeys([*self.doubts, *shipments.doubts]))

        def judged(it: Break) -> Break:
            if shipment := by_key.get(it.breach.key):
                where = shipment.where
                return it._replace(shipped=where, undeprecated_in=None if shipment.deprecated else where)
            return it._replace(weight=it.weight._replace(severity="warning"), never_shipped=True)

        return [judged(it) if it.is_error else it for it in breaks]

    def _reuses(self, comparison: Comparison, breaks: list[Break]) -> list[Break]:
        reuses = reused_numbers(self._workspace, comparison, {it.breach.new for it in breaks if it.is_error})
        return [
            it._replace(shipped=reuse.where if it.is_error else None)
            for reuse in reuses
            for it in self._weighed(comparison, [reuse.breach])
        ]

    def _with_waivers(self, found: list[tuple[Comparison, list[Break]]]) -> list[Break]:
        waivers = self._waivers([it for _, breaks in found for it in breaks if it.weight.severity])
        settled: list[Break] = []
        for comparison, breaks in found:
            approvals = Approvals(self._workspace, comparison, waivers)
            settled += (approved for it in breaks for approved in self._approved(it, approvals))
        return settled

    def _waivers(self, shown: list[Break]) -> list[Waiver]:
        """Those of the configuration, and of each file that changed or has a finding."""
        workspace = self._workspace
        homes = {path for it in shown for path in it.breach.homes}
        waivers = [*workspace.settings.waivers, *commented_waivers(workspace, homes)]
        changed = {path for comparison in self._comparisons for path in comparison.changed}
        waivers += commented_waivers(workspace, changed)
        if shown:
            waivers += sound_waivers(workspace, {*homes, *changed})
        if any(not it.breach.new for it in shown):  # a deleted file's waiver stands in another
            waivers += waivers_mentioning(workspace, "file-deleted")
        return list(dict.fromkeys(waivers))

    def _approved(self, found: Break, approvals: Approvals) -> Iterator[Break]:
        """A swap of types is one break until a part of it is waived. Then each break inside stands for itself."""
        breach, comparison = found.breach, found.comparison
        if not found.weight.severity:
            yield found
            return
        steps = approvals.of(breach)
        inner = self._weighed(comparison, breach.inside()) if breach.inside and found.is_error else []
        inner = [it._replace(shipped=found.shipped, steps=approvals.of(it.breach)) for it in inner if it.is_error]
        swap_alone = breach._replace(harms=[harm for harm in breach.harms if not harm.in_swap])
        if steps:
            yield found._replace(steps=steps)
            yield from inner
        elif any(it.steps for it in inner) and not is_error(swap_alone, self._workspace.settings, comparison.lineage):
            yield from inner
        else:
            yield found._replace(inside=[it.breach for it in inner if not it.steps])


def once_each(breaks: Iterable[Break]) -> list[Break]:
    """Each change at its gravest, with the baselines against which it is that grave."""
    merged: dict[object, Break] = {}
    for this in breaks:
        merged[this.breach.key] = _merge(merged.get(this.breach.key, this), this)
    return list(merged.values())


def _merge(earlier: Break, later: Break) -> Break:
    if earlier.weight.severity == later.weight.severity and bool(earlier.steps) != bool(later.steps):
        return later if earlier.steps else earlier
    gravest = later if later.weight.order <= earlier.weight.order else earlier
    if earlier.weight.severity != later.weight.severity:
        return gravest
    # Of releases only the last says whether it shipped as deprecated; HEAD cannot speak for them.
    undeprecated_in = later.undeprecated_in if later.comparison.is_release else earlier.undeprecated_in
    baselines = tuple(dict.fromkeys(earlier.baselines + later.baselines))
    return gravest._replace(baselines=baselines, undeprecated_in=undeprecated_in or later.undeprecated_in)
