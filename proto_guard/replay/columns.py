"""Reads one field of many messages at once, so that the loops run in C."""

from __future__ import annotations

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import attrgetter, itemgetter, methodcaller
from typing import Any, NamedTuple

from google.protobuf import text_format

from proto_guard.replay.counterparts import Same, element
from proto_guard.schema.model import MAP_KEY, Field

_AS_LIST = itemgetter(slice(None))  # much quicker than iterating over a repeated field
_LONGEST_SHOWN = 120
_MOST_SHOWN = 8


class Column:
    """A field of a runtime's message class."""

    def __init__(self, field: Field, message_class: Any) -> None:
        self.field = field
        self.step = f"({field.full_name})" if field.is_extension else field.name  # in a path
        self.has_presence = field.has_presence
        self.get: Callable[[Any], Any]
        self.is_set: Callable[[Any], Any]  # its answer is true or false in Python's wide sense
        if field.is_extension:
            described = message_class.DESCRIPTOR.file.pool.FindExtensionByName(field.full_name)
            self.get = lambda message: message.Extensions[described]
            asks = methodcaller("HasExtension", described)
        else:
            self.get = attrgetter(field.name)
            asks = methodcaller("HasField", field.name)
        self.is_set = asks if self.has_presence else self.get

    def set_in(self, messages: Sequence[Any]) -> list[int]:
        return where(map(self.is_set, messages))

    def lists(self, messages: Sequence[Any]) -> list[list[Any]]:
        """Each message's values. A map's are entry messages."""
        contents = map(self.get, messages)
        if self.field.entry:
            return [[content.GetEntryClass()(key=key, value=content[key]) for key in content] for content in contents]
        if self.field.repeated:
            return list(map(_AS_LIST, contents))
        return [[it] if is_set else [] for it, is_set in zip(contents, map(self.is_set, messages), strict=True)]

    def shown(self, message: Any) -> str:
        content, inner = self.get(message), element(self.field)
        if self.field.entry:
            entries = [f"{shown(key)}: {shown(content[key], inner)}" for key in sorted(content, key=str)]
            return f"{{{_first_few(entries, len(entries))}}}"
        if self.field.repeated:
            return f"[{_first_few([shown(it, inner) for it in content[:_MOST_SHOWN]], len(content))}]"
        if self.has_presence and not self.is_set(message):
            return "unset" if self.field.message else f"unset ({shown(content, inner)})"
        return shown(content, inner)


class Aligned(NamedTuple):
    """The values of one field as both schemas read them, side by side."""

    olds: list[Any]
    news: list[Any]
    holders: Sequence[int]  # for each value, which of the messages holds it
    uneven: Sequence[int] = ()  # the messages left out, as the two sides' values do not pair up
    keys: Sequence[Any] | None = None  # a map's


def align(old: Column, new: Column, olds: Sequence[Any], news: Sequence[Any]) -> Aligned:
    if old.field.entry and new.field.entry:
        return _maps(old, new, olds, news)
    if not old.field.repeated and not new.field.repeated and bool(old.field.message) == bool(new.field.message):
        return _singulars(old, new, olds, news)
    before, after = old.lists(olds), new.lists(news)
    _fill_in_zeros(old, olds, before, after)
    _fill_in_zeros(new, news, after, before)
    if old.field.entry or new.field.entry:
        _sort_by_key(old.field, before)
        _sort_by_key(new.field, after)
    uneven = where(map(operator.ne, map(len, before), map(len, after)))
    for row in uneven:
        before[row] = after[row] = []
    return _flattened(before, after, uneven)


def align_alike(old: Column, new: Column, olds: Sequence[Any], news: Sequence[Any]) -> Aligned:
    """Quicker, for a message field that is itself unchanged: one side tells where both have it."""
    if old.field.entry:
        return _maps(old, new, olds, news)
    if old.field.repeated:
        return _flattened(old.lists(olds), new.lists(news))
    has = list(map(old.is_set, olds))
    return Aligned(list(map(old.get, compress(olds, has))), list(map(new.get, compress(news, has))), where(has))


def _flattened(before: list[list[Any]], after: list[list[Any]], uneven: Sequence[int] = ()) -> Aligned:
    holders = [row for row, values in enumerate(before) for _ in values]
    return Aligned(list(chain.from_iterable(before)), list(chain.from_iterable(after)), holders, uneven)


def _singulars(old: Column, new: Column, olds: Sequence[Any], news: Sequence[Any]) -> Aligned:
    holders: Sequence[int] = range(len(olds))
    uneven: Sequence[int] = ()
    if old.has_presence and new.has_presence:
        had, has = list(map(old.is_set, olds)), list(map(new.is_set, news))
        if had != has:
            uneven = where(map(operator.ne, had, has))
        # An unset scalar still has a value, its default.
        paired = list(map(operator.and_ if old.field.message else operator.eq, had, has))
        if not all(paired):
            holders, olds, news = where(paired), list(compress(olds, paired)), list(compress(news, paired))
    return Aligned(list(map(old.get, olds)), list(map(new.get, news)), holders, uneven)


def _maps(old: Column, new: Column, olds: Sequence[Any], news: Sequence[Any]) -> Aligned:
    before: list[Any] = []
    after: list[Any] = []
    keys: list[Any] = []
    holders: list[int] = []
    uneven = []
    for row, old_map, new_map in zip(count(), map(old.get, olds), map(new.get, news)):
        old_keys, new_keys = list(old_map), list(new_map)
        if old_keys != new_keys:
            if set(old_keys) != set(new_keys):
                uneven.append(row)
                continue
            old_keys.sort(key=_key_order)
            new_keys.sort(key=_key_order)
        before += map(old_map.__getitem__, old_keys)
        after += map(new_map.__getitem__, new_keys)
        keys += old_keys
        holders += [row] * len(old_keys)
    return Aligned(before, after, holders, uneven, keys)


def _fill_in_zeros(column: Column, messages: Sequence[Any], own: list[list[Any]], other: list[list[Any]]) -> None:
    """Without presence a zero looks unset, yet it equals the one zero that the other side may have."""
    if not column.field.repeated and not column.has_presence:
        for row in where(map(operator.lt, map(len, own), map(len, other))):
            own[row] = [column.get(messages[row])]


def _sort_by_key(field: Field, lists: list[list[Any]]) -> None:
    """A map has no order, so neither has the list that it was or became."""
    if field.message and (key := field.message.by_number.get(MAP_KEY)):
        for entries in lists:
            entries.sort(key=lambda entry: _key_order(getattr(entry, key.name)))


def _key_order(key: Any) -> str:
    return str(int(key) if isinstance(key, bool) else key)


def unlike(same: Same, aligned: Aligned) -> list[int]:
    """Which of the values differ."""
    if same is operator.eq and aligned.olds == aligned.news:
        return []
    return where(map(operator.not_, map(same, aligned.olds, aligned.news)))


def where(flags: Iterable[Any]) -> list[int]:
    return list(compress(count(), flags))


def numbers_set(messages: Iterable[Any]) -> Iterator[int]:
    """Those of the fields that any of the messages sets."""
    described = set(map(itemgetter(0), chain.from_iterable(map(methodcaller("ListFields"), messages))))
    return (field.number for field in described)


def shown(value: Any, field: Field | None = None) -> str:
    """One value on one line, much as in text format."""
    if hasattr(value, "ListFields"):
        try:
            text = f"{{{text_format.MessageToString(value, as_one_line=True, as_utf8=True)}}}"
        except (UnicodeDecodeError, TypeError):  # a map's key is not UTF-8
            text = repr(value.SerializePartialToString()[: _LONGEST_SHOWN + 1])
    elif field and field.enum and value in field.enum.by_number:
        text = f"{field.enum.by_number[value].name} ({value})"
    elif isinstance(value, bytes):
        text = repr(value[: _LONGEST_SHOWN + 1])
    else:
        text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _first_few(texts: list[str], total: int) -> str:
    return ", ".join(texts[:_MOST_SHOWN]) + (f", and {total - _MOST_SHOWN} more" if total > _MOST_SHOWN else "")
