"""Small samples of a message that between them try each field in every way that a decoder can get wrong.

Each field has a *lane*: the values that it takes, one for each sample. The lanes of a message run side by side, but
those of one oneof run one after another.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from proto_guard.errors import CannotJudge
from proto_guard.samples.decoded import ANY, carry, pack
from proto_guard.samples.positions import Choices, Position, Positions, contents, value_field
from proto_guard.samples.scalars import Style, further_limits, has_json_form, has_limits, scalar, well_known
from proto_guard.samples.values import Sample, Value
from proto_guard.schema.model import Element, Field, Message

MAX_VALUES = 50_000  # in one message that has only what it cannot be without
MAX_DEPTH = 64  # runtimes stop parsing at 100
_STYLES: tuple[Style, ...] = ("typical", "lowest", "highest", "zeros", "partial")
_FEW_FIELDS = 4  # of a message that is filled elsewhere
_SMALL_ENUM = 8  # a larger enum's values are tried in one field, not in each that holds it
_NEXT = 100  # what sets the values of one element of a list apart from those of the one before

Lane = Iterator[Sample]  # each with one field
# Of a field, an enum value, or a field with the type that it carries.
IsWanted = Callable[[Element, Message | None], bool]


class Generator:
    """It tries only what is wanted, and all that lies behind a wanted field."""

    def __init__(self, positions: Positions, choices: Choices, is_wanted: IsWanted) -> None:
        self._top = positions.top
        self._choices = choices
        self._is_wanted = is_wanted
        self._enum_holders: dict[object, tuple[Position, Field]] = {}
        self._busy: set[Position] = set()  # those with something wanted in or below them
        self._values_made = 0
        self._is_packing = False
        for position in positions.all:
            for field in choices.fields(position.message):
                if enum := value_field(field).enum:
                    self._enum_holders.setdefault(enum.identity, (position, field))
        for position in reversed(positions.all):
            fields = choices.fields(position.message)
            if position in self._busy or any(self._wants_any(position, field) for field in fields):
                self._busy.update(filter(None, (position, position.parent)))

    def samples(self) -> Iterator[tuple[str, Sample]]:
        """Each with its name."""
        is_new = self._is_wanted(self._top.message, None)
        for style in _STYLES:
            for number, sample in enumerate(self._of_position(self._top, style, is_new), 1):
                yield style if number == 1 else f"{style}-{number}", sample

    def _wants_any(self, position: Position, field: Field) -> bool:
        payloads = (self._is_wanted(field, it) for it in self._choices.payloads(field))
        return self._is_wanted(field, None) or any(payloads) or bool(self._enum_numbers(position, field, False))

    def _of_position(self, position: Position, style: Style, is_new: bool) -> Iterator[Sample]:
        """`is_new` says that all of it is wanted."""
        if not is_new and position not in self._busy:
            return
        fields = self._choices.fields(position.message)
        wanted = [field for field in fields if is_new or self._is_wanted(field, None)]
        if style == "partial":
            yield from self._partial(position, wanted, is_new)
        lanes: dict[object, list[Lane]] = {}
        for field in fields:
            # A new field is tried among its neighbours.
            is_beside = style == "typical" and bool(wanted) and not field.oneof and field.kind != "message"
            is_wanted = is_new or self._is_wanted(field, None)
            lanes.setdefault(field.oneof or field, []).append(self._lane(position, field, style, is_wanted, is_beside))
        rows = zip_longest(*map(chain.from_iterable, lanes.values()), fillvalue={})
        is_empty = True
        for row in rows:
            is_empty = False
            yield self._whole(position, style, {field: values for part in row for field, values in part.items()})
        if is_empty and is_new and style in ("typical", "zeros"):
            yield self._whole(position, style, {})

    def _partial(self, position: Position, wanted: list[Field], is_new: bool) -> Iterator[Sample]:
        """With nothing set; and of each two fields, with one and not the other."""
        if is_new:
            yield self._whole(position, "zeros", {})
        fields = [it for it in wanted if not it.oneof]
        for bit in range((len(fields) - 1).bit_length() if fields else 0):
            for side in (0, 1):
                chosen = (field for rank, field in enumerate(fields) if rank >> bit & 1 == side)
                yield self._whole(position, "zeros", {it: self._plain(it, "partial", position.rank) for it in chosen})

    def _whole(self, position: Position, style: Style, sample: Sample) -> Sample:
        return self._least(position.message, style, position.rank) | sample

    def _lane(self, position: Position, field: Field, style: Style, is_wanted: bool, is_beside: bool) -> Lane:
        salt = position.rank
        rows: Iterable[list[Value]] = ()
        if messages := contents(field, self._choices):
            rows = chain.from_iterable(self._inside(position, field, it, style, is_wanted) for it in messages)
        elif style == "typical" and (numbers := self._enum_numbers(position, field, is_wanted)):
            is_list = field.repeated and not field.entry
            groups = [[*numbers, numbers[0]]] if is_list else [[number, numbers[0]] for number in numbers]
            rows = (self._held(field, group, style, salt) for group in groups)
        elif (is_wanted or is_beside) and self._differs_in(field, style):
            rows = [self._plain(field, style, salt)]
        return ({field: values} for values in rows)

    def _differs_in(self, field: Field, style: Style) -> bool:
        if style in ("typical", "zeros"):
            return True
        return style != "partial" and self._choices.given(field) is None and has_limits(value_field(field))

    def _enum_numbers(self, position: Position, field: Field, is_wanted: bool) -> list[int]:
        """Those to try here, the default last."""
        enum = value_field(field).enum
        if not enum or self._choices.given(field) is not None:
            return []
        if len(enum.values) > _SMALL_ENUM and self._enum_holders[enum.identity] != (position, field):
            return []
        values = [value for value in enum.values if is_wanted or self._is_wanted(value, None)]
        return list(dict.fromkeys(value.number for value in reversed(values)))

    def _inside(
        self, outer: Position, field: Field, message: Message, style: Style, is_new: bool
    ) -> Iterator[list[Value]]:
        is_new = is_new or (message in self._choices.payloads(field) and self._is_wanted(field, message))
        salt = _inner_salt(field, outer.rank)
        samples: Iterable[Sample] = ()
        if position := outer.inner.get((field, message.identity)):
            samples = self._of_position(position, style, is_new)
        elif is_new and style in ("typical", "zeros"):
            samples = [self._few(message, style, salt)]
        for turn, sample in enumerate(samples):
            further = [self._few(message, style, salt + _NEXT)] if style == "typical" and field.repeated else []
            items = [_as_value(field, message, it) for it in (sample, *(() if turn else further))]
            yield self._held(field, items, style, outer.rank)

    def _plain(self, field: Field, style: Style, salt: int, depth: int = 0) -> list[Value]:
        """A field's values, with little in any message among them."""
        if (given := self._choices.given(field)) is not None:
            return given
        first = self._value(field, style, salt, depth)
        if not field.repeated or style in ("zeros", "partial") or depth:
            return self._held(field, [first], style, salt)
        kind = value_field(field).kind
        second, third = (self._value(field, "typical", salt + _NEXT * step, depth) for step in (1, 2))
        if kind == "bool":
            second = False
        items = [first, second]
        if kind != "message":  # in no order, and with a repeat
            items += [third, second, *further_limits(kind, style)]
        return self._held(field, items, style, salt)

    def _held(self, field: Field, items: Sequence[Value], style: Style, salt: int) -> list[Value]:
        """As many of the items as the field takes, and as an encoder writes."""
        if field.entry:
            key, value = field.entry.fields
            keys = [self._value(key, style, salt, 0), self._value(key, "typical", salt + _NEXT, 0)]
            pairs = zip([False, True] if key.kind == "bool" else keys, items, strict=False)
            return [{key: [name], value: [item]} for name, item in pairs]
        if field.repeated:
            return list(items)
        return [item for item in items[:1] if item or field.has_presence]

    def _value(self, holder: Field, style: Style, salt: int, depth: int) -> Value:
        field = value_field(holder)
        serial = zlib.crc32(holder.owner.full_name.encode()) % 900 + holder.number % 100_000 + 1_000 * salt
        if field.enum:
            others = field.enum.values[1:] if style != "zeros" else []
            return (others[serial % len(others)] if others else field.enum.values[0]).number
        if messages := contents(holder, self._choices):
            fill = self._least if depth else self._few
            return _as_value(holder, messages[0], fill(messages[0], style, _inner_salt(holder, salt), depth + 1))
        style = "typical" if style == "partial" else style
        if not field.message:
            return scalar(field.kind, holder.name, style, serial)
        if field.message.full_name == ANY:
            return self._any(field.message, style, depth)
        if (known := well_known(field.message, style, serial)) is not None:
            return known
        [wrapped] = field.message.fields
        return {wrapped: self._held(wrapped, [scalar(wrapped.kind, holder.name, style, serial)], style, salt)}

    def _few(self, message: Message, style: Style, salt: int, depth: int = 1) -> Sample:
        """Enough to tell it from another of its type."""
        sample = self._least(message, style, salt, depth)
        fields = [field for field in self._choices.fields(message) if field not in sample and style != "zeros"]
        plain = [field for field in fields if not contents(field, self._choices)]
        for field in plain[: 1 if style == "partial" else _FEW_FIELDS] or fields[:1]:
            if not field.oneof or all(other.oneof is not field.oneof for other in sample):
                sample[field] = self._plain(field, "typical", salt, depth + 1)
        return sample

    def _least(self, message: Message, style: Style, salt: int, depth: int = 0) -> Sample:
        """The required fields, and those with given values: a decoder that validates a field also misses it."""
        fields = self._choices.fields(message)
        needed = [it for it in fields if it.required or (not it.oneof and self._choices.given(it) is not None)]
        self._values_made = len(needed) + (self._values_made if depth > 1 else 0)
        if self._values_made > MAX_VALUES or depth > MAX_DEPTH:
            limit = f"{MAX_DEPTH} levels" if depth > MAX_DEPTH else f"{MAX_VALUES:,} values"
            raise CannotJudge(
                f"the required fields of {self._top.message.full_name} expand past the limit of {limit} for fixtures",
                "leave it out of `messages` under [fixtures], or make some of those fields optional",
            )
        return {it: self._plain(it, style, salt, depth + 1) for it in needed}

    def _any(self, holder: Message, style: Style, depth: int) -> Sample:
        """Unless `[payloads]` says otherwise it holds the outermost message, the one type that every reader knows."""
        if style == "zeros" or self._is_packing:
            return {}
        self._is_packing = True
        outermost = self._top.message
        content = self._least(outermost, "typical", _NEXT, depth + 1)
        for field in [it for it in outermost.fields if it.kind not in ("message", "bytes")][:1]:
            content[field] = self._plain(field, "typical", _NEXT, depth + 1)
        self._is_packing = False
        return pack(holder, outermost, content)


def _inner_salt(field: Field, salt: int) -> int:
    """Two fields of one type hold different values."""
    return 1 + (salt * 7 + field.number) % (_NEXT * 3 - 3)


def _as_value(field: Field, message: Message, sample: Sample) -> Value:
    holder = value_field(field).message
    if not holder:
        return carry(message, sample)
    return pack(holder, message, sample) if has_json_form(holder) else sample
