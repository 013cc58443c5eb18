"""The paths on which two schemas can read the same data differently. No other is visited."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from proto_guard.diff.opaque_types import may_hold_the_same
from proto_guard.errors import CannotJudge
from proto_guard.replay.columns import Column
from proto_guard.replay.counterparts import Same, element, pair_fields, reads_alike, same_bytes, sameness
from proto_guard.replay.framings import Encoding
from proto_guard.replay.reader import Reader
from proto_guard.samples.decoded import ANY
from proto_guard.schema.model import Field, Message

Carried = Callable[[Field, Field], list[tuple[Message, Message]]]  # of a field in both versions: its payloads in both


@dataclass(eq=False)
class Step:
    """A field that both schemas have."""

    old: Column
    new: Column
    differs: bool  # in itself, and not only inside its messages
    same: Same | None = None  # for scalars, and renumbered messages
    inner: Route | None = None  # for messages, and for bytes that carry one


@dataclass(eq=False)
class Route:
    """What to look at in one message, read as an old type and as a new one."""

    old: Message
    new: Message
    encoding: Encoding
    steps: list[Step] = field(default_factory=list)
    deleted: list[Column] = field(default_factory=list)
    revived: list[Column] = field(default_factory=list)  # new fields that take what the baseline had reserved
    is_live: bool = False  # something differs in it, at some depth

    @property
    def is_any(self) -> bool:
        return self.old.full_name == self.new.full_name == ANY


class Routes:
    def __init__(self, old: Reader, new: Reader, notices: list[str], carried: Carried) -> None:
        self.touched: set[str] = set()  # the fields that differ, in the types met so far
        self._old, self._new, self._notices, self._carried = old, new, notices, carried
        self._routes: dict[tuple[str, str, Encoding], Route] = {}
        self._unplanned: list[Route] = []

    def between(self, old: Message, new: Message, encoding: Encoding) -> Route:
        route = self._route(old, new, encoding)
        planned = []
        while self._unplanned:
            planned.append(self._plan(self._unplanned.pop()))
        _prune(planned)
        return route

    def _route(self, old: Message, new: Message, encoding: Encoding) -> Route:
        names = old.full_name, new.full_name, encoding
        if names not in self._routes:
            self._routes[names] = Route(old, new, encoding)
            self._unplanned.append(self._routes[names])
        return self._routes[names]

    def _plan(self, route: Route) -> Route:
        old, new, encoding = route.old, route.new, route.encoding
        old_class, new_class = self._old.class_of(old.full_name), self._new.class_of(new.full_name)
        old_fields, new_fields = self._old.fields(old), self._new.fields(new)
        pairs = pair_fields(old_fields, new_fields)
        for before in old_fields:
            if before in pairs:
                route.steps.append(self._step(Column(before, old_class), Column(pairs[before], new_class), encoding))
            else:
                route.deleted.append(Column(before, old_class))
        for added in sorted(set(new_fields).difference(pairs.values()), key=new_fields.index):
            if old.reserves(added.number) if encoding == "binary" else added.name in old.reserved_names:
                route.revived.append(Column(added, new_class))
        differing = (step.new for step in route.steps if step.differs)
        self.touched.update(column.field.full_name for column in (*differing, *route.deleted, *route.revived))
        return route

    def _step(self, old: Column, new: Column, encoding: Encoding) -> Step:
        before, after = old.field, new.field
        self._note_opaque(before, after)
        differs = not reads_alike(before, after)
        # Bytes hold binary in any encoding. What an Any holds is only planned here, as the data names its type.
        inside = "binary" if element(before).kind == "bytes" else encoding
        payloads = [self._route(*ends, inside) for ends in self._carried(before, after)]
        if before.entry and after.entry:
            before, after = element(before), element(after)
        if before.message and after.message:
            # Under another number it reads other bytes, even if its type is as it was.
            same = same_bytes if encoding == "binary" and old.field.number != new.field.number else None
            return Step(old, new, differs, same, self._route(before.message, after.message, encoding))
        return Step(old, new, differs, sameness(before, after, encoding), payloads[0] if payloads else None)

    def _note_opaque(self, old: Field, new: Field) -> None:
        if not old.holds_opaque and not new.holds_opaque:
            return
        remedy = "give the folder of its import with `-I DIR`"
        if not may_hold_the_same(element(old), element(new)):
            change = f"{new.full_name} changed from {old.type_text} to {new.type_text}"
            raise CannotJudge(f"{change}, and the definition of a type is missing", remedy)
        self._notices.append(f"the content of {element(new).type_text} was not compared, as it is missing: {remedy}")


def _prune(planned: list[Route]) -> None:
    """Types may hold each other in a circle, so this spreads from those that differ to those that hold them."""
    holders: dict[Route, list[Route]] = {}
    live = []
    for route in planned:
        for step in route.steps:
            if step.inner:
                holders.setdefault(step.inner, []).append(route)
        if route.is_any or route.deleted or route.revived or any(map(_matters, route.steps)):
            live.append(route)
    for route in live:
        route.is_live = True
        live += holders.pop(route, ())
    for route in planned:
        route.steps = list(filter(_matters, route.steps))


def _matters(step: Step) -> bool:
    return step.differs or bool(step.inner and step.inner.is_live)
