"""An enum has no bytes of its own, so a field that holds it carries each witness."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from proto_guard.changes.events import Kept
from proto_guard.levels import Side
from proto_guard.rules.record import Harm, Probe, directions, probe, routed
from proto_guard.schema.model import Field, Message


def carried(
    users: Sequence[Kept[Field]], side: Side, number: int | None, encoding: Literal["binary", "json"] = "binary"
) -> Probe | None:
    """The first user, set to `number` or left unset, for `side` to read."""
    if not users:
        return None
    user = users[0]
    writer, reader, _ = directions(user)[side == "old"]
    recipe = probe(writer, reader, () if number is None else [number], encoding)
    old_map, new_map = _map_holding(user.old), _map_holding(user.new)
    return routed(Harm("wire", side, recipe), ((old_map, new_map),)).probe if old_map and new_map else recipe


@lru_cache(maxsize=16)
def _map_holding(value: Field) -> Field | None:
    holder = value.owner.parent
    siblings = holder.fields if value.in_map and isinstance(holder, Message) else ()
    return next((field for field in siblings if field.entry is value.owner), None)
