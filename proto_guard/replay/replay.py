"""Streams real messages past each baseline and today's schema, and counts what happens to them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.findings.effects import Example, FieldEffects, Outcome, Replay, Sight
from proto_guard.replay.comparison import Comparison, why_refused
from proto_guard.replay.fit import TypeCheck, misfit
from proto_guard.replay.following import follow
from proto_guard.replay.inputs import Batch, Encoding, Record, read_batches
from proto_guard.replay.lookup import NoSuchMessage
from proto_guard.replay.reader import Reader
from proto_guard.replay.redaction import Redaction
from proto_guard.replay.rows import Hit
from proto_guard.report.phrases import baseline_names
from proto_guard.samples.decoded import unreadable_key


class Tally:
    """The counts against one baseline."""

    def __init__(self, old: Reader, new: Reader, redaction: Redaction, notices: list[str]) -> None:
        self.old = old
        self.new = new
        self.outcome = Outcome(old.label, old.root.full_name, new.root.full_name)
        self.redaction = redaction
        self._notices = notices
        self._comparisons: dict[Encoding, Comparison] = {}

    def add(self, batch: Batch, *, is_stray: bool = False) -> None:
        if is_stray:
            self._set_aside(batch.record(0), 1)
            return
        if batch.encoding not in self._comparisons:
            self._comparisons[batch.encoding] = Comparison(self.old, self.new, batch.encoding, self._notices)
        hits, unreadable = self._comparisons[batch.encoding].compare(batch.messages)
        if unreadable:
            self._set_aside(batch.record(unreadable[0]), len(unreadable))
        refused = self._count(batch, [hit for hit in hits if hit.is_refusal], ())
        self.outcome.refused += len(refused)
        self.outcome.changed += len(self._count(batch, [hit for hit in hits if not hit.is_refusal], refused))

    def _set_aside(self, first: Record, count: int) -> None:
        """Messages that the baseline cannot read."""
        unreadable, old = self.outcome.unreadable, self.old
        unreadable.count += count
        if not unreadable.first:
            why = why_refused(old, old.root_class, first.data, first.encoding) or misfit(first, old.root_class, old)
            unreadable.first = self._example(first, Sight("", None, None, why))

    def _count(self, batch: Batch, hits: list[Hit], left_out: Collection[int]) -> set[int]:
        """Returns the messages that were counted. One counts once for a field, however often it holds it."""
        by_field: dict[str, list[Hit]] = {}
        for hit in hits:
            by_field.setdefault(hit.field, []).append(hit)
        counted: set[int] = set()
        for field, own in by_field.items():
            messages = set[int]().union(*(hit.messages for hit in own)).difference(left_out)
            if messages:
                effects = self.outcome.fields.setdefault(field, FieldEffects())
                effect = effects.refused if own[0].is_refusal else effects.changed
                effect.count += len(messages)
                counted |= messages
                if not effect.first:
                    first = min(messages)
                    hit = next(hit for hit in own if first in hit.messages)
                    effect.first = self._example(batch.record(first), hit.sight(first))
        return counted

    def _example(self, record: Record, sight: Sight) -> Example:
        sight = self.redaction.sight(sight, is_binary=record.encoding == "binary")
        return Example(record.where, record.file, record.number, record.offset, record.line, sight)


def replay(workspace: Workspace, inputs: Sequence[str], name: str, file: Path | None, *, delimited: bool) -> Replay:
    pairs = _reader_pairs(workspace, name, file)
    readers = list(dict.fromkeys(reader for pair in reversed(pairs) for reader in pair))
    redaction = Redaction(
        [it.root for it in readers],
        [it.side for it in readers],
        lambda: (file for it in readers for file in it.files.values()),
    )
    tallies = [Tally(old, new, redaction, workspace.notices) for old, new in pairs]
    type_check = TypeCheck(readers, redaction)
    total = 0
    for batch in read_batches(inputs, delimited=delimited):
        is_stray = type_check.is_stray(batch)
        for tally in tallies:
            try:
                tally.add(batch, is_stray=is_stray)
            except UnicodeDecodeError:
                raise unreadable_key(_holding_bad_key(tally, batch).where) from None
        total += len(batch.messages)
        workspace.progress(f"replayed {total} messages")
    workspace.progress("")
    type_check.finish()
    if type_check.doubt:
        workspace.notices.append(type_check.doubt)
    outcomes = [tally.outcome for tally in tallies]
    if all(outcome.unreadable.count == total for outcome in outcomes):
        raise _nothing_was_read(outcomes[-1])
    details = [f"{reader.label}: {', '.join(it.path for it in reader.files.values())}" for reader in readers]
    return Replay(name.lstrip("."), total, outcomes, list(dict.fromkeys(workspace.notices)), details)


def _holding_bad_key(tally: Tally, batch: Batch) -> Record:
    for record in batch.records():
        try:
            Tally(tally.old, tally.new, tally.redaction, []).add(batch._replace(messages=[record.data]))
        except UnicodeDecodeError:
            return record
    return batch.record(0)


def _reader_pairs(workspace: Workspace, name: str, file: Path | None) -> list[tuple[Reader, Reader]]:
    """Each baseline's, with today's."""
    pairs, lacking, absences = [], [], []
    readers: dict[tuple[str, str], Reader] = {}  # today's, which the baselines share
    for baseline in resolve_baselines(workspace):
        try:
            ends = follow(workspace, baseline, name, file)
        except NoSuchMessage as absence:  # a later baseline may have it under this name
            absences.append(absence)
            ends = None
        if not ends:
            lacking.append(baseline.label)
            continue
        strict = workspace.settings.policy_for(ends.new.file.path).json_readers == "strict"
        if ends.new.identity not in readers:
            today = Reader(workspace, workspace.compiler(), workspace.candidate.label, ends.new, strict_json=strict)
            readers[ends.new.identity] = today
        old = Reader(workspace, workspace.compiler(baseline), baseline.label, ends.old, strict_json=strict)
        pairs.append((old, readers[ends.new.identity]))
    absent = f"{name} is not in {baseline_names(lacking) or 'any baseline'}"
    if not pairs:
        remedy = "name a version that has it with --against"
        raise absences[-1] if absences else CannotJudge(f"{absent}, so there is nothing to compare with", remedy)
    if lacking:
        workspace.notices.append(f"{absent}, so nothing was replayed there")
    return pairs


def _nothing_was_read(outcome: Outcome) -> CannotJudge:
    first = outcome.unreadable.first
    assert first
    return CannotJudge(
        f"{outcome.baseline} reads none of the messages as a {outcome.old_name}: {first.where}: {first.sight.reason}",
        "check --message, or name the version that wrote them with --against",
    )
