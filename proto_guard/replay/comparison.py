"""Reads a batch of messages with a baseline's schema and with today's, and says where the two differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from proto_guard.findings.effects import Sight
from proto_guard.quick import NamedTuple
from proto_guard.replay.blame import Culprit, KnownCulprits, content_of, culprits, field_at
from proto_guard.replay.columns import Aligned, Column, align, align_alike, numbers_set, shown, unlike
from proto_guard.replay.counterparts import element
from proto_guard.replay.inputs import Encoding
from proto_guard.replay.parsing import BINARY_ERRORS, Refusal
from proto_guard.replay.reader import Reader
from proto_guard.replay.routes import Route, Routes, Step
from proto_guard.replay.rows import Hit, Rows
from proto_guard.schema.model import Message

_MANY_FIELDS = 4  # beyond this, it is quicker to ask first which are set at all
_MOST_NAMED_TYPES = 10


class Compared(NamedTuple):
    hits: list[Hit]
    unreadable: list[int]  # the messages that the baseline itself refuses


class Comparison:
    """For one encoding."""

    def __init__(self, old: Reader, new: Reader, encoding: Encoding, notices: list[str]) -> None:
        self._old = old
        self._new = new
        self._encoding = encoding
        self._notices = notices
        self._routes = Routes(old, new, encoding, notices)
        self._known_culprits: dict[Any, KnownCulprits] = {}
        self._uncompared: set[str] = set()
        self._hits: list[Hit] = []
        self._waiting: list[tuple[Route, Rows]] = []

    def compare(self, messages: Sequence[bytes]) -> Compared:
        self._hits = []
        stored = Rows(messages, messages, range(len(messages)))
        unreadable = self._read(stored, self._old.root, self._new.root, self._encoding)
        while self._waiting:
            self._visit(*self._waiting.pop())
        return Compared(self._hits, unreadable)

    def _read(self, stored: Rows, old: Message, new: Message, encoding: Encoding) -> list[int]:
        """Parses rows of bytes, and queues those that both sides read. Returns those that the baseline does not."""
        new_class = self._new.class_of(new.full_name)
        olds = _parse_all(self._old, self._old.class_of(old.full_name), stored.olds, encoding)
        news = _parse_all(self._new, new_class, stored.news, encoding)
        rows = stored._replace(olds=olds, news=news)
        unreadable = _unusable(self._old, olds)
        refused = set(_unusable(self._new, news)).difference(unreadable)
        if refused:
            self._blame(rows, stored.news, sorted(refused), new_class, encoding)
        route = self._routes.between(old, new)
        if route.is_live and len(refused) + len(unreadable) < len(olds):
            self._waiting.append((route, rows.without(refused.union(unreadable))))
        return unreadable

    def _blame(self, rows: Rows, data: Sequence[bytes], refused: list[int], new_class: Any, encoding: Encoding) -> None:
        described = new_class.DESCRIPTOR
        if new_class not in self._known_culprits:
            self._known_culprits[new_class] = KnownCulprits(self._new, new_class)
        known = self._known_culprits[new_class]

        def sights(row: int) -> dict[str, Sight]:
            """The first for each field."""
            if rows.news[row] is not None:
                paths = reversed(rows.news[row].FindInitializationErrors())
                return {field_at(described, it): Sight(it, None, None, "it is required, and not set") for it in paths}
            found = culprits(self._new, new_class, content_of(data[row], encoding, rows.olds[row]), encoding)
            return {self._field_of(culprit): culprit.sight for culprit in reversed(found)}

        def sight(field: str, row: int) -> Sight:
            found = sights(row).get(field) or Sight(
                "", None, None, why_refused(self._new, new_class, data[row], encoding)
            )
            return found._replace(path=rows.path(row, found.path))

        by_field: dict[str, list[int]] = {}
        for row in refused:
            if rows.news[row] is not None:
                fields: Sequence[str] = [field_at(described, it) for it in rows.news[row].FindInitializationErrors()]
            else:
                fields = known.fields(data[row]) if encoding == "binary" else list(sights(row))
            for field in fields or [described.full_name]:
                by_field.setdefault(field, []).append(row)
        self._hits += (rows.hit(field, hurt, partial(sight, field), refusal=True) for field, hurt in by_field.items())

    def _field_of(self, culprit: Culprit) -> str:
        """A JSON key that today's schema lacks goes by the name of the baseline's field."""
        if not culprit.unknown_key:
            return culprit.field
        owner = self._old.find(culprit.field.removesuffix(f".{culprit.unknown_key}"))
        field = owner.by_json_key.get(culprit.unknown_key) if owner else None
        return field.full_name if field else culprit.field

    def _visit(self, route: Route, rows: Rows) -> None:
        if route.is_any:
            self._unpack(rows)
            return
        steps, deleted = route.steps, route.deleted
        if len(steps) + len(deleted) > _MANY_FIELDS:
            used = {*numbers_set(rows.olds), *numbers_set(rows.news)}
            steps = [step for step in steps if _may_differ(step, used)]
            deleted = [column for column in deleted if column.field.number in used]
        for column in deleted:
            self._note_fields(rows, column.set_in(rows.olds), column, None)
        for column in route.revived:
            self._note_fields(rows, column.set_in(rows.news), None, column)
        for step in steps:
            aligned = (align if step.differs else align_alike)(step.old, step.new, rows.olds, rows.news)
            self._note_fields(rows, aligned.uneven, step.old, step.new)
            values = rows.inside(step.old, step.new.field.full_name, aligned)
            if step.same:
                self._note_values(step, values, aligned)
            if step.inner and step.inner.is_live and aligned.olds:
                self._waiting.append((step.inner, values))

    def _note_fields(self, rows: Rows, hurt: Sequence[int], old: Column | None, new: Column | None) -> None:
        def sight(row: int) -> Sight:
            before = old.shown(rows.olds[row]) if old else None
            return Sight(rows.path(row, step), before, new.shown(rows.news[row]) if new else None)

        if hurt and (first := old or new):
            step = first.step
            self._hits.append(rows.hit((new or first).field.full_name, hurt, sight))

    def _note_values(self, step: Step, values: Rows, aligned: Aligned) -> None:
        def sight(row: int) -> Sight:
            before = shown(values.olds[row], element(step.old.field))
            return Sight(values.path(row), before, shown(values.news[row], element(step.new.field)))

        assert step.same
        if hurt := unlike(step.same, aligned):
            self._hits.append(values.hit(values.field, hurt, sight))

    def _unpack(self, rows: Rows) -> None:
        for name, chosen in _by_type(rows):
            old = self._old.find(name)
            new = self._new.find(name) if old else None
            if not old:
                self._note_uncompared(name, f"{self._old.label} does not define it")
            elif not new:
                sight = partial(_lost_type, rows, name)
                self._hits.append(rows.hit(rows.field or self._new.root.full_name, chosen, sight))
            else:
                packed = rows.only(chosen)
                stored = packed._replace(olds=[it.value for it in packed.olds], news=[it.value for it in packed.news])
                if self._read(stored, old, new, "binary"):
                    self._note_uncompared(name, f"{self._old.label} cannot read it")

    def _note_uncompared(self, name: str, why: str) -> None:
        if name not in self._uncompared and len(self._uncompared) < _MOST_NAMED_TYPES:
            self._uncompared.add(name)
            self._notices.append(f"the content of an Any of type {name} was not compared: {why}")


def _may_differ(step: Step, used: set[int]) -> bool:
    old, new = step.old.field, step.new.field
    has_defaults = bool(old.enum or new.enum) or old.has_default or new.has_default
    return has_defaults or old.number in used or new.number in used


def _by_type(rows: Rows) -> Iterator[tuple[str, list[int]]]:
    by_url: dict[str, list[int]] = {}
    for row, packed in enumerate(rows.olds):
        by_url.setdefault(packed.type_url, []).append(row)
    return ((url.rpartition("/")[2], chosen) for url, chosen in by_url.items() if url)


def _lost_type(rows: Rows, name: str, row: int) -> Sight:
    return Sight(rows.path(row), f"a {name}", "a type that is not defined")


def _parse_all(reader: Reader, message_class: Any, messages: Sequence[bytes], encoding: Encoding) -> list[Any]:
    """None for each that does not parse. Every message is a new object, as a reused one's arena only grows."""
    read = message_class.FromString if encoding == "binary" else partial(reader.parse, message_class, encoding=encoding)
    decoded: list[Any] = []
    results = map(read, messages)
    while len(decoded) < len(messages):
        try:
            decoded.extend(results)  # it keeps what came before a failure, and the next round goes on after it
        except (Refusal, *BINARY_ERRORS):
            decoded.append(None)
    return decoded


def _unusable(reader: Reader, decoded: list[Any]) -> list[int]:
    asks = reader.has_required  # asking walks the whole message
    return [row for row, message in enumerate(decoded) if message is None or (asks and not message.IsInitialized())]


def why_refused(reader: Reader, message_class: Any, data: bytes, encoding: Encoding) -> str | None:
    try:
        missing = reader.parse(message_class, data, encoding).FindInitializationErrors()
    except Refusal as refusal:
        return "it does not parse" if encoding == "binary" else str(refusal)
    return f"it lacks the required field {missing[0]}" if missing else None
