"""An enum has no bytes of its own, so a field that holds it carries each witness."""

from __future__ import annotations

from proto_guard.diff.element_events import Kept
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.record import Encoding, Harm, Probe, probe, routed
from proto_guard.schema.model import Field, Message


def carried(users: list[Kept[Field]], side: Side, number: int | None, encoding: Encoding = "binary") -> Probe | None:
    """The first user, set to `number` or left unset, for `side` to read."""
    if not users:
        return None
    user = users[0]
    writer, reader = (user.old, user.new) if side == "new" else (user.new, user.old)
    recipe = probe(writer, reader, () if number is None else [number], encoding)
    old_map, new_map = _map_holding(user.old), _map_holding(user.new)
    return routed(Harm("wire", side, recipe), ((old_map, new_map),)).probe if old_map and new_map else recipe


def whose_required(user: Kept[Field]) -> str:
    """The only words in which a harm's note may name its carrier."""
    return f"whose required {user.old.name} is"


def recarried(harm: Harm, first: Kept[Field], other: Kept[Field]) -> Harm:
    """A harm that `first` carries, as `other` does. On each side, both are required or neither is."""
    if not harm.probe:
        return harm
    assert harm.reader
    [(_, values)] = harm.probe.writes
    number = values[0] if values else None
    assert number is None or isinstance(number, int)
    note = harm.note and harm.note.replace(whose_required(first), whose_required(other))
    return harm._replace(probe=carried([other], harm.reader, number, harm.probe.encoding), note=note)


def _map_holding(value: Field) -> Field | None:
    holder = value.owner.parent
    if not value.in_map or not isinstance(holder, Message):
        return None
    return _maps_by_entry(holder).get(value.owner)


@remembered
def _maps_by_entry(holder: Message) -> dict[Message, Field]:
    return {field.entry: field for field in holder.fields if field.entry}
