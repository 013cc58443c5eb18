"""Works out the `reserved` statements that deletions and dropped reservations call for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from proto_guard.reservation import Reservation, Span
from proto_guard.rules.retiring import members, reserved_name, span_text, subtract
from proto_guard.schema.model import Element, Message, Reserving

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LONGEST_LIST = 80


def reservations(asked: Iterable[tuple[Element | None, Reservation | None]]) -> dict[str, dict[str, list[str]]]:
    """The statements to add: by path, then by the name of the message or enum without its package."""
    holders: dict[tuple[str, str], Reserving] = {}
    wanted: dict[tuple[str, str], list[Reservation]] = {}  # gathered from every baseline
    for element, reservation in asked:
        if reservation and isinstance(element, Reserving):
            holders.setdefault(element.identity, element)
            wanted.setdefault(element.identity, []).append(reservation)
    found: dict[str, dict[str, list[str]]] = {}
    for (path, full_name), holder in sorted(holders.items()):
        if statements := statements_for(holder, wanted[holder.identity]):
            found.setdefault(path, {})[full_name.removeprefix(f"{holder.file.package}.")] = statements
    return found


def statements_for(holder: Reserving, wanted: list[Reservation], leaving: Collection[Element] = ()) -> list[str]:
    """Only for what is neither reserved already, nor in use by a member that stays."""
    used = [member for member in members(holder) if member not in leaving]
    taken = [*holder.reserved_ranges, *((member.number, member.number) for member in used)]
    if isinstance(holder, Message):
        taken += holder.extension_ranges
    spans = _without_overlaps(span for one in wanted for span in one.spans)
    numbers = [span_text(span, holder) for span in subtract(spans, taken)]
    closed = holder.reserved_names | {member.name for member in used}
    names = dict.fromkeys(name for one in wanted for name in one.names if name not in closed)
    spellings = (_spelled(name, holder) for name in names)
    return [*_listed(numbers), *_listed(filter(None, spellings))]


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(spans):
        if ends and start <= ends[-1]:
            ends[-1] = max(end, ends[-1])
        else:
            starts.append(start)
            ends.append(end)
    return list(zip(starts, ends, strict=True))


def _spelled(name: str, holder: Reserving) -> str | None:
    """proto2 and proto3 can reserve any string. An edition cannot."""
    if _IDENTIFIER.fullmatch(name):
        return reserved_name(name, holder)
    if holder.file.uses_editions:
        return None
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % ord(found[0]), name.encode())
    return f'"{escaped.decode()}"'


def _listed(items: Iterable[str]) -> list[str]:
    """As few statements as fit on their lines."""
    rows: list[str] = []
    for item in items:
        if rows and len(rows[-1]) + len(item) < _LONGEST_LIST:
            rows[-1] += f", {item}"
        else:
            rows.append(item)
    return [f"reserved {row};" for row in rows]
