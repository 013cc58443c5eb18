"""Which message of a baseline is which of today's, when only one name is given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from proto_guard.checker.plan import between
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.element_events import Added, Deleted, ElementEvent, Kept
from proto_guard.diff.pairing import with_nested
from proto_guard.errors import CannotJudge
from proto_guard.replay.counterparts import pair_fields, reads_alike
from proto_guard.replay.lookup import NoSuchMessage, find_message, message_named
from proto_guard.schema.model import Element, File, Message, Method


class Ends(NamedTuple):
    old: Message
    new: Message


def follow(workspace: Workspace, baseline: Version, name: str, file: Path | None) -> Ends | None:
    """`name` is today's or, failing that, the baseline's. None if the baseline has no such message."""
    old_side = workspace.compiler(baseline, beside=workspace.candidate)
    new_side = workspace.compiler(beside=baseline)
    try:
        new = find_message(workspace, name, file, new_side)
    except NoSuchMessage as absence:
        try:
            old = find_message(workspace, name, file, old_side)
        except NoSuchMessage:
            raise absence from None
        return _forwards(workspace, baseline, old)
    try:
        namesake = message_named(workspace, old_side, new.full_name, near=new.file.path)
    except CannotJudge as failure:
        raise CannotJudge(f"in {baseline.label}: {failure.cause}", failure.remedy) from failure
    if namesake:
        return Ends(namesake, new)
    found = [ends for ends in _renames(workspace, baseline) if ends.new.identity == new.identity]
    return Ends(found[0].old, new) if found else None


def changed_messages(workspace: Workspace, baseline: Version) -> set[str]:
    """The baseline's names of those whose data may be read differently now."""
    [comparison] = between(workspace, [baseline], workspace.candidate)
    events = comparison.changes.events
    names = {message.full_name for message in _unpaired(events)[0]}
    for pair in (it for it in events if isinstance(it, Kept) and isinstance(it.old, Message)):
        kept = {old: new for old, new in pair_fields(pair.old.fields, pair.new.fields).items() if reads_alike(old, new)}
        added = set(pair.new.fields).difference(kept.values())
        if len(kept) < len(pair.old.fields) or any(it.required or pair.old.reserves(it.number) for it in added):
            names.add(pair.old.full_name)
    return names


def _forwards(workspace: Workspace, baseline: Version, old: Message) -> Ends:
    moved = message_named(workspace, workspace.compiler(), old.full_name, near=old.file.path)
    if moved:
        return Ends(old, moved)
    for ends in _renames(workspace, baseline):
        if ends.old.identity == old.identity:
            return Ends(old, ends.new)
    raise CannotJudge(
        f"{old.full_name} is in {baseline.label}, but {workspace.candidate.label} has it under no name",
        "nothing can read its data now: restore the message, or rename it in a step of its own",
    )


def _renames(workspace: Workspace, baseline: Version) -> Iterator[Ends]:
    """The surest first. Unlike a verdict, this also follows a message that changed as it was renamed."""
    [comparison] = between(workspace, [baseline], workspace.candidate)
    for path in comparison.broken.now:
        raise comparison.new.failures[path]
    events = comparison.changes.events
    kept = [event for event in events if isinstance(event, Kept)]
    yield from (Ends(pair.old, pair.new) for pair in kept if isinstance(pair.old, Message))
    gone, fresh = _unpaired(events)
    gone_ids = {message.identity for message in gone}
    for pair in kept:
        if isinstance(pair.old, Method):
            used = [Ends(pair.old.request, pair.new.request), Ends(pair.old.response, pair.new.response)]
            yield from (ends for ends in used if ends.old.identity in gone_ids)
    for old in gone:
        new = _most_alike(old, fresh)
        if new and _most_alike(new, gone) is old:
            yield Ends(old, new)


def _unpaired(events: Sequence[ElementEvent]) -> tuple[list[Message], list[Message]]:
    gone: list[Element] = []
    fresh: list[Element] = []
    for event in events:
        if isinstance(event, Deleted):
            gone += event.lost or [event.old]
        elif isinstance(event, Added) and not isinstance(event.new, File):
            fresh.append(event.new)
    return _messages_in(gone), _messages_in(fresh)


def _messages_in(elements: list[Element]) -> list[Message]:
    return [element for element in with_nested(elements) if isinstance(element, Message)]


def _most_alike(message: Message, others: list[Message]) -> Message | None:
    """The one that has its short name, or else the most of its fields, and at least half. None in a tie."""
    own = {(field.name, field.number) for field in message.fields}
    by_likeness: dict[tuple[bool, int], list[Message]] = {}
    for other in others:
        shared = sum((field.name, field.number) in own for field in other.fields)
        if other.name == message.name or 2 * shared >= max(len(own), 1):
            by_likeness.setdefault((other.name == message.name, shared), []).append(other)
    best = by_likeness[max(by_likeness)] if by_likeness else []
    return best[0] if len(best) == 1 else None
