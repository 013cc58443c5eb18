"""From compared schemas to a verdict."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from proto_guard.changes.events import Added
from proto_guard.changes.pairing import Changes
from proto_guard.config.settings import Lineage, Settings
from proto_guard.console import Progress
from proto_guard.findings.finding import Finding, SafeChange, Verdict, Witness
from proto_guard.findings.positions import Position, Positions
from proto_guard.findings.safe_changes import noun, safe_changes
from proto_guard.findings.waivers import Waivers, inline_waivers
from proto_guard.findings.weighing import Weight, weigh_in_both_homes
from proto_guard.rules.engine import Breach, Engine
from proto_guard.rules.record import Harm, Slot, slot
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import Enum, EnumValue, Field, Message


class Comparison(NamedTuple):
    labels: tuple[str, ...]  # the baselines that hold these schemas
    changes: Changes
    lineage: Lineage | None = None
    inherited: Collection[object] = ()  # the origins of the breaches that another parent already holds
    standing: bool = False  # made in every run, so its safe changes are no news


class Weighed(NamedTuple):
    breach: Breach
    weight: Weight
    baselines: tuple[str, ...]


def origin(breach: Breach) -> object:
    """The change as its baseline knows it, wherever the file is now."""
    return *breach.key[:3], breach.old.file.path


def breaches_of(comparisons: Sequence[Comparison], settings: Settings) -> list[tuple[Comparison, Breach]]:
    """Comparisons come oldest first, so that each knows which numbers the later ones lacked."""
    found: list[list[tuple[Comparison, Breach]]] = []
    retired: dict[object, set[Slot]] = {}
    for comparison in reversed(comparisons):
        lacked = retired.setdefault(comparison.lineage and comparison.lineage.versions, set())
        breaches = Engine(comparison.changes, settings.protected_options, lacked).breaches()
        found.append([(comparison, breach) for breach in breaches if origin(breach) not in comparison.inherited])
        if len(comparisons) > 1:
            lacked.update(_new_slots(comparison.changes))
    return [pair for breaches in reversed(found) for pair in breaches]


def _new_slots(changes: Changes) -> Iterator[Slot]:
    for event in changes.events:
        if isinstance(event, Added) and isinstance(event.new, Field | EnumValue) and event.parent:
            holder = event.parent.old
            if isinstance(holder, Message | Enum) and event.new.number not in holder.by_number:
                yield slot(event.new)


def weigh_all(comparisons: Sequence[Comparison], settings: Settings) -> list[Weighed]:
    """Each change once, at its gravest, with the baselines against which it is that grave or blocks."""
    merged: dict[object, Weighed] = {}
    for comparison, breach in breaches_of(comparisons, settings):
        weight = weigh_in_both_homes(breach, settings, comparison.lineage)
        if not weight:
            continue
        known = merged.get(breach.key)
        labels = comparison.labels
        if known and known.weight.severity == weight.severity:
            labels = tuple(dict.fromkeys(known.baselines + labels))
        if not known or weight.order <= known.weight.order:
            merged[breach.key] = Weighed(breach, weight, labels)
        elif known.weight.severity == weight.severity:
            merged[breach.key] = known._replace(baselines=labels)
    return list(merged.values())


def judge(
    comparisons: Sequence[Comparison],
    candidate: Compiler,
    settings: Settings,
    changed: Collection[str],
    selected: Callable[[str], bool] = lambda _: True,
    progress: Progress | None = None,
) -> Verdict:
    """`changed` are the edited files; only findings and changes in `selected` files are kept."""
    weighed = [
        it for it in weigh_all(comparisons, settings) if selected(it.breach.path) or selected(it.breach.old.file.path)
    ]
    shown = [it for it in weighed if it.weight.severity]
    present = {it.breach.path for it in shown if it.breach.new}
    waivers = read_waivers(
        candidate, settings, {*filter(selected, changed), *present}, any_file=any(not it.breach.new for it in shown)
    )
    compile_together([(candidate, present.intersection(candidate.files), True)], progress)

    findings, notices = [], []
    positions: tuple[str, Positions] | None = None
    for count, it in enumerate(sorted(shown, key=lambda it: it.breach.path)):
        position = Position()
        if it.breach.new:
            if not positions or positions[0] != it.breach.path:
                positions = it.breach.path, Positions(candidate.files.get(it.breach.path, it.breach.new.file))
            position = positions[1].of(it.breach.new, it.breach.part)
        waiver = waivers.covering(it.breach)
        if not waiver and (vague := waivers.incomplete(it.breach)):
            notices.append(f"{vague.origin}: this waiver covers nothing until it names its change: {it.breach.change}")
        findings.append(_finding(it, position, waiver.reason if waiver else None))
        if progress:
            progress.update(f"wrote up {count} of {len(shown)} findings")
    findings.sort(key=lambda it: (it.path, it.line or 0, it.column or 0, it.rule, it.symbol, it.change or ""))

    standing = {label for comparison in comparisons if comparison.standing for label in comparison.labels}
    beyond = [it.breach for it in weighed if not it.weight.severity and not standing.issuperset(it.baselines)]
    breaking = {finding.symbol for finding in findings if finding.severity == "error"}
    listed = (change for it in comparisons if not it.standing for change in safe_changes(it.changes))
    safe = [
        change
        for change in dict.fromkeys(listed)
        if selected(change.path) and not (change.kind == "added" and change.symbol in breaking)
    ]
    safe += (SafeChange("changed", noun(breach.old), breach.symbol, breach.path, breach.message) for breach in beyond)
    return Verdict(
        findings,
        safe,
        len(beyond),
        settings.policy_for(min(changed, default="")).level,
        list(dict.fromkeys(label for comparison in comparisons for label in comparison.labels)),
        sum(map(selected, changed)),
        notices,
        fail_on=settings.fail_on,
        standing=sorted(standing),
    )


def read_waivers(candidate: Compiler, settings: Settings, paths: Iterable[str], *, any_file: bool = False) -> Waivers:
    """Those of the configuration and of these files; with `any_file`, also of every other file that has some."""
    snapshot = candidate.snapshot
    wanted = {path for path in paths if path in snapshot.ids}
    if any_file:
        suspects = snapshot.search(["file-deleted"])
        judged = filter(settings.judges, snapshot.ids if suspects is None else suspects)
        wanted.update(path for path in judged if b"file-deleted" in snapshot.skim(path))
    inline = (
        waiver for path in sorted(wanted) for waiver in inline_waivers(path, candidate.resolver.source(path).text)
    )
    return Waivers([*settings.waivers, *inline])


def _finding(weighed: Weighed, position: Position, waived: str | None) -> Finding:
    breach, weight, baselines = weighed
    assert weight.severity
    harm, witness = _shown_harm(weight.harms)
    note = f": {harm.note}" if harm.note else ""
    return Finding(
        breach.rule.id, weight.severity, weight.level, weight.readers, breach.symbol, breach.change, breach.path,
        position.line, position.column, baselines, breach.message + note, breach.fix, waived, witness,
        position.end_column, position.source_line, breach.headline + note, breach.reservation,
    )  # fmt: skip


def _shown_harm(harms: list[Harm]) -> tuple[Harm, Witness | None]:
    if any(harm.probe for harm in harms):
        from proto_guard.findings.witness import first_witness

        return first_witness(harms) or (harms[0], None)
    return harms[0], None
