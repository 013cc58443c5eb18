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
from proto_guard.rules.engine import Engine, Hit, Slot, slot
from proto_guard.rules.record import Harm
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import Enum, EnumValue, Field, Message


class Comparison(NamedTuple):
    labels: tuple[str, ...]  # the baselines that hold these schemas
    changes: Changes
    lineage: Lineage | None = None
    inherited: Collection[object] = ()  # the origins of the hits that another parent already holds
    standing: bool = False  # made in every run, so its safe changes are no news


class Weighed(NamedTuple):
    hit: Hit
    weight: Weight
    baselines: tuple[str, ...]


def origin(hit: Hit) -> object:
    """The change as its baseline knows it, wherever the file is now."""
    return *hit.key[:3], hit.old.file.path


def hits_of(comparisons: Sequence[Comparison], settings: Settings) -> list[tuple[Comparison, Hit]]:
    """Comparisons come oldest first, so that each knows which numbers the later ones lacked."""
    found: list[list[tuple[Comparison, Hit]]] = []
    retired: dict[object, set[Slot]] = {}
    for comparison in reversed(comparisons):
        lacked = retired.setdefault(comparison.lineage and comparison.lineage.versions, set())
        hits = Engine(comparison.changes, settings.protected_options, lacked).hits()
        found.append([(comparison, hit) for hit in hits if origin(hit) not in comparison.inherited])
        if len(comparisons) > 1:
            lacked.update(_new_slots(comparison.changes))
    return [pair for hits in reversed(found) for pair in hits]


def _new_slots(changes: Changes) -> Iterator[Slot]:
    for event in changes.events:
        if isinstance(event, Added) and isinstance(event.new, Field | EnumValue) and event.parent:
            holder = event.parent.old
            if isinstance(holder, Message | Enum) and event.new.number not in holder.by_number:
                yield slot(event.new)


def weigh_all(comparisons: Sequence[Comparison], settings: Settings) -> list[Weighed]:
    """Each change once, at its gravest, with the baselines against which it is that grave or blocks."""
    merged: dict[object, Weighed] = {}
    for comparison, hit in hits_of(comparisons, settings):
        weight = weigh_in_both_homes(hit, settings, comparison.lineage)
        if not weight:
            continue
        known = merged.get(hit.key)
        labels = comparison.labels
        if known and known.weight.severity == weight.severity:
            labels = tuple(dict.fromkeys(known.baselines + labels))
        if not known or weight.order <= known.weight.order:
            merged[hit.key] = Weighed(hit, weight, labels)
        elif known.weight.severity == weight.severity:
            merged[hit.key] = known._replace(baselines=labels)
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
    weighed = [it for it in weigh_all(comparisons, settings) if selected(it.hit.path) or selected(it.hit.old.file.path)]
    shown = [it for it in weighed if it.weight.severity]
    present = {it.hit.path for it in shown if it.hit.new}
    waivers = read_waivers(
        candidate, settings, {*filter(selected, changed), *present}, any_file=any(not it.hit.new for it in shown)
    )
    compile_together([(candidate, present.intersection(candidate.files), True)], progress)

    findings, notices = [], []
    positions: tuple[str, Positions] | None = None
    for count, it in enumerate(sorted(shown, key=lambda it: it.hit.path)):
        position = Position()
        if it.hit.new:
            if not positions or positions[0] != it.hit.path:
                positions = it.hit.path, Positions(candidate.files.get(it.hit.path, it.hit.new.file))
            position = positions[1].of(it.hit.new, it.hit.breach.part)
        waiver = waivers.covering(it.hit)
        if not waiver and (vague := waivers.incomplete(it.hit)):
            notices.append(
                f"{vague.origin}: this waiver covers nothing until it names its change: {it.hit.breach.change}"
            )
        findings.append(_finding(it, position, waiver.reason if waiver else None))
        if progress:
            progress.update(f"wrote up {count} of {len(shown)} findings")
    findings.sort(key=lambda it: (it.path, it.line or 0, it.column or 0, it.rule, it.symbol, it.change or ""))

    standing = {label for comparison in comparisons if comparison.standing for label in comparison.labels}
    beyond = [it.hit for it in weighed if not it.weight.severity and not standing.issuperset(it.baselines)]
    breaking = {finding.symbol for finding in findings if finding.severity == "error"}
    listed = (change for it in comparisons if not it.standing for change in safe_changes(it.changes))
    safe = [
        change
        for change in dict.fromkeys(listed)
        if selected(change.path) and not (change.kind == "added" and change.symbol in breaking)
    ]
    safe += (SafeChange("changed", noun(hit.old), hit.symbol, hit.path, hit.breach.message) for hit in beyond)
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
    hit, weight, baselines = weighed
    assert weight.severity
    harm, witness = _shown_harm(weight.harms)
    message = f"{hit.breach.message}: {harm.note}" if harm.note else hit.breach.message
    return Finding(
        hit.rule.id, weight.severity, weight.level, weight.readers, hit.symbol, hit.breach.change, hit.path,
        position.line, position.column, baselines, message, hit.breach.fix, waived, witness,
        position.end_column, position.source_line,
    )  # fmt: skip


def _shown_harm(harms: list[Harm]) -> tuple[Harm, Witness | None]:
    if any(harm.probe for harm in harms):
        from proto_guard.findings.witness import first_witness

        return first_witness(harms) or (harms[0], None)
    return harms[0], None
