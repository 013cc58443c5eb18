"""Streams real messages past each baseline and today's schema, and counts what happens to them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.findings.effects import Example, FieldEffects, Outcome, Replay, Sight
from proto_guard.replay.comparison import Comparison, why_refused
from proto_guard.replay.fit import NO_FIELD, checked, wrong_type
from proto_guard.replay.following import follow
from proto_guard.replay.inputs import Batch, Form, Record, read_batches
from proto_guard.replay.lookup import NoSuchMessage
from proto_guard.replay.payloads import Payloads
from proto_guard.replay.reader import Reader
from proto_guard.replay.redaction import Redaction
from proto_guard.replay.rows import Hit
from proto_guard.report.phrases import baseline_names
from proto_guard.samples.decoded import unreadable_key


class Tally:
    """The counts against one baseline."""

    def __init__(self, old: Reader, new: Reader, redaction: Redaction, payloads: Payloads, notices: list[str]) -> None:
        self.old, self.redaction, self.payloads = old, redaction, payloads
        self.outcome = Outcome(old.label, old.root.full_name, new.root.full_name)
        self.first_unreadable: tuple[Record, str] | None = None  # with the reason
        self._comparison = Comparison(old, new, notices, payloads.carried)

    def add(self, batch: Batch, *, is_stray: bool = False) -> None:
        if is_stray:
            self._set_aside(batch.record(0), 1)
            return
        hits, unreadable, setting = self._comparison.compare(batch.messages, batch.encoding)
        self.outcome.touched.update(setting)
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
            why = why_refused(old, old.root_class, first.data, first.encoding) or NO_FIELD
            self.first_unreadable = first, why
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


def replay(
    workspace: Workspace, inputs: Sequence[str], form: Form, name: str, file: Path | None, payloads: Sequence[str]
) -> Replay:
    pairs = _reader_pairs(workspace, name, file)
    readers = list(dict.fromkeys(reader for pair in reversed(pairs) for reader in pair[1:]))
    roots, sides = [it.root for it in readers], [it.side for it in readers]
    redaction = Redaction(roots, sides, lambda: (file for it in readers for file in it.files.values()), workspace)
    tallies = [Tally(*it[1:], redaction, Payloads(workspace, *it, payloads), workspace.notices) for it in pairs]
    total = 0
    for batch, is_stray in checked(read_batches(inputs, form), [(it.root_class, it) for it in readers], redaction):
        for tally in tallies:
            try:
                tally.add(batch, is_stray=is_stray)
            except UnicodeDecodeError:
                raise unreadable_key(_holding_bad_key(tally, batch).where) from None
        total += len(batch.messages)
        workspace.progress(f"replayed {total} messages")
    workspace.progress("")
    outcomes = [tally.outcome for tally in tallies]
    if all(2 * it.unreadable.count > total for it in outcomes) and (first := tallies[-1].first_unreadable):
        error = wrong_type(first[0], tallies[-1].old.root_class, first[1], redaction)
        cause = f"{outcomes[-1].baseline} cannot read most of the messages: {error.cause}"
        raise CannotJudge(cause, f"{error.remedy}; or name the version that wrote them with --against")
    for tally in tallies:
        tally.payloads.note_closed()
    details = [f"{reader.label}: {', '.join(it.path for it in reader.files.values())}" for reader in readers]
    return Replay(name.lstrip("."), total, outcomes, list(dict.fromkeys(workspace.notices)), details)


def _holding_bad_key(tally: Tally, batch: Batch) -> Record:
    for record in batch.records():
        try:
            tally.add(batch._replace(messages=[record.data]))
        except UnicodeDecodeError:
            return record
    return batch.record(0)


def _reader_pairs(workspace: Workspace, name: str, file: Path | None) -> list[tuple[Version, Reader, Reader]]:
    """Each baseline, with its reader and today's."""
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
        pairs.append((baseline, old, readers[ends.new.identity]))
    absent = f"{name} is not in {baseline_names(lacking) or 'any baseline'}"
    if not pairs:
        remedy = "name a version that has it with --against"
        raise absences[-1] if absences else CannotJudge(f"{absent}, so there is nothing to compare with", remedy)
    if lacking:
        workspace.notices.append(f"{absent}, so nothing was replayed there")
    return pairs
