"""A replay, in text and in JSON. Programs read the JSON, so keys are only ever added."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.console import printable
from proto_guard.findings.effects import Effect, Example, FieldEffects, Outcome, Replay
from proto_guard.report.json import dump
from proto_guard.report.phrases import count

VERSION = 1


def notices(replay: Replay) -> list[str]:
    """All that was not compared."""
    found = list(replay.notices)
    for outcome in replay.outcomes:
        if first := outcome.unreadable.first:
            share = f"{outcome.unreadable.count} of {count(replay.total, 'message')}"
            found.append(
                f"{outcome.baseline} itself cannot read {share}, so the change was not tried on those; "
                f"the first is {first.where}: {first.sight.reason}"
            )
    return found


def text(replay: Replay) -> str:
    lines = [line for outcome in replay.outcomes for line in _account(outcome, replay.total)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _account(outcome: Outcome, total: int) -> Iterator[str]:
    for name, effects in _worst_first(outcome):
        for verb, effect in (("is refused", effects.refused), ("changes value", effects.changed)):
            if effect.first:
                yield f"{name} {verb} in {effect.count} of {count(total, 'message')}"
                yield f"  first: {effect.first.where}"
                yield f"  {_what_happened(effect.first)}"
                yield ""
    for name, messages in sorted(outcome.touched.items()):
        yield f"{name} is set in {messages} of {count(total, 'message')}"
    if outcome.touched:
        yield ""
    parts = [f"{outcome.changed} changed", f"{outcome.refused} refused"]
    if outcome.unreadable.count:
        parts.append(f"{outcome.unreadable.count} unreadable in the baseline")
    renamed = f", where {outcome.new_name} was {outcome.old_name}" if outcome.old_name != outcome.new_name else ""
    counts = f"of {count(total, 'message')}, {', '.join(parts)} (against {outcome.baseline}{renamed})"
    yield f"proto-guard: {counts}{_untried(outcome)}"


def _untried(outcome: Outcome) -> str:
    """So that a pass on nothing does not read like a pass."""
    if outcome.fields or any(outcome.touched.values()):
        return ""
    why = "so the change was not tried" if outcome.touched else f"as none that {outcome.new_name} reaches has changed"
    return f"; no message sets a changed field, {why}"


def _what_happened(example: Example) -> str:
    path, old, new, reason = example.sight
    subject = path or "the message"
    if reason:
        return f"{subject} is {old}: {reason}" if old else f"{subject}: {reason}"
    if old is None:
        return f"{subject} was reserved, and is now read as {new}"
    return f"{subject} was {old}, and is {'no longer read' if new is None else f'now {new}'}"


def _worst_first(outcome: Outcome) -> list[tuple[str, FieldEffects]]:
    def order(name: str) -> tuple[int, int, str]:
        return -outcome.fields[name].refused.count, -outcome.fields[name].changed.count, name

    return [(name, outcome.fields[name]) for name in sorted(outcome.fields, key=order)]


def json(replay: Replay) -> str:
    document = {
        "version": VERSION,
        "ok": replay.ok,
        "message": replay.message,
        "messages": replay.total,
        "baselines": list(map(_outcome_data, replay.outcomes)),
        "notices": notices(replay),
    }
    return dump(document)


def _outcome_data(outcome: Outcome) -> dict[str, Any]:
    fields = [
        {
            "field": name,
            "changed": effects.changed.count,
            "refused": effects.refused.count,
            "first_changed": _first_data(effects.changed),
            "first_refused": _first_data(effects.refused),
        }
        for name, effects in _worst_first(outcome)
    ]
    return {
        "baseline": outcome.baseline,
        "old_message": outcome.old_name,
        "new_message": outcome.new_name,
        "changed": outcome.changed,
        "refused": outcome.refused,
        "unreadable": outcome.unreadable.count,
        "first_unreadable": _first_data(outcome.unreadable),
        "fields": fields,
        "touched": [{"field": name, "set": messages} for name, messages in sorted(outcome.touched.items())],
    }


def _first_data(effect: Effect) -> dict[str, Any] | None:
    if not (first := effect.first):
        return None
    return {
        "file": first.file,
        "number": first.number,
        "offset": first.offset,
        "line": first.line,
    } | first.sight._asdict()


RENDERERS = {"text": text, "json": json}
