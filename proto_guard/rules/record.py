"""What a rule is and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from proto_guard.changes.events import Kept
from proto_guard.levels import Level, Side
from proto_guard.samples.values import Value
from proto_guard.schema.model import Element, Enum, Field, File, Message


class Probe(NamedTuple):
    """A recipe for a message that shows a harm. The reader is the harm's."""

    writes: tuple[tuple[Field, Sequence[Value] | None], ...]  # each field's occurrences: () unset, None typical
    reader: Message  # what the message that holds those fields is read as
    watch: tuple[Field, ...] = ()  # the reader's fields to show even when they are unset
    encoding: Literal["binary", "json", "json-proto-names"] = "binary"
    via: tuple[tuple[Field, Field], ...] = ()  # (writer's, reader's) fields that lead there from the outermost message
    writer: Message | None = None  # needed only where `writes` is empty


class Harm(NamedTuple):
    level: Level
    reader: Side | None = None  # None where it does not depend on who reads
    probe: Probe | None = None
    blocks: bool = True  # False for a hazard, which is a warning
    note: str | None = None  # says what a hazard is, or where in a swapped type a harm lies


class Swap(NamedTuple):
    """Two different types in one place, to be compared by structure."""

    old: Message | Enum
    new: Message | Enum
    via: tuple[tuple[Field, Field], ...] = ()  # the (old, new) fields that hold them


class Breach(NamedTuple):
    """One change and every harm that it does."""

    message: str
    fix: str
    harms: Sequence[Harm]
    change: str | None = None
    swaps: Sequence[Swap] = ()
    part: tuple[int, ...] = ()  # the part of the element to point at, as a path in SourceCodeInfo
    subject: Kept[Any] | None = None  # if the change belongs to another element than the event's


class Context(Hashable, Protocol):
    """What a rule may ask about the whole comparison."""

    versions: bool
    protected_options: Sequence[str]

    def same_type(self, old: Element, new: Element) -> bool: ...

    def same_file(self, old: File, new: File) -> bool: ...

    def users(self, pair: Kept[Enum]) -> list[Kept[Field]]: ...

    def became(self, old: Element) -> Element | None:
        """The new definition, if the old one is among those compared and was kept."""

    def extensions(self, message: Message, side: Side) -> list[Field]:
        """The message's extensions in the compared files and their imports."""

    def was_retired(self, element: Element) -> bool:
        """Whether a later baseline lacked this new field's or enum value's number."""


Check = Callable[[Any, Context], Iterable[Breach]]
C = TypeVar("C", bound=Check)


class Rule(NamedTuple):
    id: str
    level: Level  # the first level that it can break
    why: str
    fix: str
    before: str
    after: str
    blocks: bool  # False for a rule that only ever warns
    check: Check


RULES: dict[str, Rule] = {}
LISTENERS: dict[tuple[type, type], list[Rule]] = {}


def rule(
    id: str,
    events: type | tuple[type, ...],
    *kinds: type,
    level: Level,
    why: str,
    fix: str,
    before: str,
    after: str,
    blocks: bool = True,
) -> Callable[[C], C]:
    """Register a check for these events on these kinds of element. `example.py` says how examples expand."""

    def register(check: C) -> C:
        RULES[id] = Rule(id, level, why, fix, before, after, blocks, check)
        for event in events if isinstance(events, tuple) else (events,):
            for kind in kinds:
                LISTENERS.setdefault((event, kind), []).append(RULES[id])
        return check

    return register


def hazard(level: Level, note: str | None = None, reader: Side | None = None, probe: Probe | None = None) -> Harm:
    return Harm(level, reader, probe, False, note)


def directions(pair: Kept[Any]) -> tuple[tuple[Any, Any, Side], tuple[Any, Any, Side]]:
    """(writer's element, reader's element, the reader's side), old to new first."""
    return (pair.old, pair.new, "new"), (pair.new, pair.old, "old")


def probe(
    writer: Field,
    reader: Field,
    values: Sequence[Value] | None = None,
    encoding: Literal["binary", "json", "json-proto-names"] = "binary",
) -> Probe:
    return Probe(((writer, values),), reader.owner, (reader,), encoding)


def routed(harm: Harm, via: tuple[tuple[Field, Field], ...]) -> Harm:
    """The same harm, seen from the message at the start of the (old, new) fields in `via`."""
    if not harm.probe or not via:
        return harm
    steps = via if harm.reader == "new" else tuple((new, old) for old, new in via)
    return harm._replace(probe=harm.probe._replace(via=steps + harm.probe.via))


def both_readers(level: Level) -> list[Harm]:
    """For data that neither schema at hand can write, such as that of a retired field."""
    return [Harm(level, "new"), Harm(level, "old")]


CODE = Harm("package")
