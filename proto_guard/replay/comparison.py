"""Reads a batch of messages with a baseline's schema and with today's, and says where the two differ."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import compress
from typing import Any

from proto_guard.findings.effects import Sight
from proto_guard.replay.blame import Culprit, KnownCulprits, content_of, culprits, field_at
from proto_guard.replay.columns import Aligned, Column, align, align_alike, numbers_set, shown, unlike, where
from proto_guard.replay.counterparts import element
from proto_guard.replay.framings import Encoding
from proto_guard.replay.parsing import BINARY_ERRORS, Refusal
from proto_guard.replay.reader import Reader
from proto_guard.replay.routes import Carried, Route, Routes, Step
from proto_guard.replay.rows import Hit, Rows

_MANY_FIELDS = 4  # beyond this, it is quicker to ask first which are set at all
_MOST_NAMED_TYPES = 10


class Comparison:
    def __init__(self, old: Reader, new: Reader, notices: list[str], carried: Carried) -> None:
        self._old, self._new, self._notices = old, new, notices
        self._routes = Routes(old, new, notices, carried)
        self._known_culprits = cache(partial(KnownCulprits, new))
        self._uncompared: set[str] = set()
        self._waiting: list[tuple[Route, Rows]] = []

    def compare(self, messages: Sequence[bytes], encoding: Encoding) -> tuple[list[Hit], list[int], dict[str, int]]:
        """The hits, the messages that the baseline itself refuses, and how many set each field that differs."""
        self._hits: list[Hit] = []
        self._setting: dict[str, set[int]] = defaultdict(set)
        route = self._routes.between(self._old.root, self._new.root, encoding)
        unreadable = self._read(Rows(messages, messages, range(len(messages))), route, encoding)
        while self._waiting:
            self._visit(*self._waiting.pop())
        return self._hits, unreadable, {name: len(self._setting[name]) for name in self._routes.touched}

    def _read(self, stored: Rows, route: Route, encoding: Encoding = "binary") -> list[int]:
        """Parses rows of bytes, and queues those that both sides read. Returns those that the baseline does not."""
        new_class = self._new.class_of(route.new.full_name)
        olds = _parse_all(self._old, self._old.class_of(route.old.full_name), stored.olds, encoding)
        news = _parse_all(self._new, new_class, stored.news, encoding)
        rows = stored._replace(olds=olds, news=news)
        unreadable = _unusable(self._old, olds)
        refused = set(_unusable(self._new, news)).difference(unreadable)
        if refused:
            self._blame(rows, stored.news, sorted(refused), new_class, encoding)
        if route.is_live and not stored.above:
            readable = rows.without(set(unreadable))
            self._count_set([(route, readable.olds, readable.holders)])
        if route.is_live and len(refused) + len(unreadable) < len(olds):
            self._waiting.append((route, rows.without(refused.union(unreadable))))
        return unreadable

    def _count_set(self, waiting: list[tuple[Route, Sequence[Any], Sequence[int]]]) -> None:
        """In the baseline's reading alone, as today's may refuse the message or lose the way to the field."""
        while waiting:
            route, olds, holders = waiting.pop()
            for _, rows, inner in self._by_type(route, olds):
                if inner:
                    waiting.append(self._opened(inner, [olds[it].value for it in rows], [holders[it] for it in rows]))
            steps, deleted = _in_use(route, olds)
            touched = [(it.old, it.new) for it in steps if it.differs] + [(it, it) for it in deleted]
            for column, today in touched:
                self._setting[today.field.full_name].update(compress(holders, map(column.is_set, olds)))
            for step in steps:
                if step.inner and step.inner.is_live and (values := align_alike(step.old, step.old, olds, olds)).olds:
                    inside = step.inner, values.olds, [holders[row] for row in values.holders]
                    waiting.append(inside if element(step.old.field).message else self._opened(*inside))

    def _opened(self, route: Route, data: list[bytes], holders: list[int]) -> tuple[Route, list[Any], list[int]]:
        olds = _parse_all(self._old, self._old.class_of(route.old.full_name), data, "binary")
        parsed = [it is not None for it in olds]
        return route, list(compress(olds, parsed)), list(compress(holders, parsed))

    def _blame(self, rows: Rows, data: Sequence[bytes], refused: list[int], new_class: Any, encoding: Encoding) -> None:
        described, known = new_class.DESCRIPTOR, self._known_culprits(new_class)

        def sights(row: int) -> dict[str, Sight]:
            """The first for each field."""
            if rows.news[row] is not None:
                paths = reversed(rows.news[row].FindInitializationErrors())
                return {field_at(described, it): Sight(it, None, None, "it is required, and not set") for it in paths}
            found = culprits(self._new, new_class, content_of(data[row], encoding, rows.olds[row]), encoding)
            return {self._field_of(culprit): culprit.sight for culprit in reversed(found)}

        def sight(field: str, row: int) -> Sight:
            why = partial(why_refused, self._new, new_class, data[row], encoding)
            found = sights(row).get(field) or Sight("", None, None, why())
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
        self._unpack(route, rows)
        steps, deleted = _in_use(route, rows.olds, rows.news)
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
            if not step.inner or not step.inner.is_live or not aligned.olds:
                continue
            if element(step.old.field).message:
                self._waiting.append((step.inner, values))
            else:  # `align` also gives the bytes that are not set
                self._open(values.only(where(values.olds)) if step.differs else values, step.inner, values.field)

    def _note_fields(self, rows: Rows, hurt: Sequence[int], old: Column | None, new: Column | None) -> None:
        def sight(row: int) -> Sight:
            before = old.shown(rows.olds[row]) if old else None
            return Sight(rows.path(row, step), before, new.shown(rows.news[row]) if new else None)

        if hurt and (first := old or new):
            step = first.step
            self._hits.append(rows.hit((new or first).field.full_name, hurt, sight))
            if not old:
                self._setting[first.field.full_name].update(self._hits[-1].messages)

    def _note_values(self, step: Step, values: Rows, aligned: Aligned) -> None:
        def sight(row: int) -> Sight:
            before = shown(values.olds[row], element(step.old.field))
            return Sight(values.path(row), before, shown(values.news[row], element(step.new.field)))

        assert step.same
        if hurt := unlike(step.same, aligned):
            self._hits.append(values.hit(values.field, hurt, sight))

    def _by_type(self, route: Route, anys: Sequence[Any]) -> Iterator[tuple[str, list[int], Route | None]]:
        """Nothing, unless the route is an Any's. A type that either side lacks has no route."""
        by_url: dict[str, list[int]] = defaultdict(list)
        for row, packed in enumerate(anys if route.is_any else ()):
            by_url[packed.type_url].append(row)
        for name, rows in ((url.rpartition("/")[2], rows) for url, rows in by_url.items() if url):
            old, new = self._old.find(name), self._new.find(name)
            yield name, rows, self._routes.between(old, new, route.encoding) if old and new else None

    def _unpack(self, route: Route, rows: Rows) -> None:
        for name, chosen, inner in self._by_type(route, rows.olds):
            if inner:
                packed = rows.only(chosen)
                stored = packed._replace(olds=[it.value for it in packed.olds], news=[it.value for it in packed.news])
                self._open(stored, inner, f"an Any of type {name}")
            elif self._old.find(name):
                self._hits.append(rows.hit(rows.field or self._new.root.full_name, chosen, partial(_lost, rows, name)))
            else:
                self._note_uncompared(f"an Any of type {name}", f"{self._old.label} does not define it")

    def _open(self, stored: Rows, route: Route, name: str) -> None:
        if self._read(stored, route):
            self._note_uncompared(name, f"{self._old.label} cannot read it as a {route.old.full_name}")

    def _note_uncompared(self, name: str, why: str) -> None:
        if name not in self._uncompared and len(self._uncompared) < _MOST_NAMED_TYPES:
            self._uncompared.add(name)
            self._notices.append(f"the content of {name} was not compared: {why}")


def _in_use(route: Route, *sides: Sequence[Any]) -> tuple[list[Step], list[Column]]:
    if len(route.steps) + len(route.deleted) <= _MANY_FIELDS:
        return route.steps, route.deleted
    used = {number for messages in sides for number in numbers_set(messages)}
    return [it for it in route.steps if _may_differ(it, used)], [it for it in route.deleted if it.field.number in used]


def _may_differ(step: Step, used: set[int]) -> bool:
    old, new = step.old.field, step.new.field
    has_defaults = bool(old.enum or new.enum) or old.has_default or new.has_default
    return has_defaults or old.number in used or new.number in used


def _lost(rows: Rows, name: str, row: int) -> Sight:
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
