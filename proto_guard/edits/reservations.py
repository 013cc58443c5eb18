"""Works out the `reserved` statements that deletions and dropped reservations call for."""

from __future__ import annotations

import re
from collections.abc import Iterable

from proto_guard.reservation import Reservation, Span
from proto_guard.rules.engine import Breach
from proto_guard.rules.retiring import members, reserved_name, span_text, subtract
from proto_guard.schema.model import Message, Reserving

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LONGEST_LIST = 80


class _Wanted:
    """What one message or enum should reserve, gathered from every baseline."""

    def __init__(self, holder: Reserving) -> None:
        self.holder = holder
        self.spans: list[Span] = []
        self.names: list[str] = []

    def add(self, reservation: Reservation) -> None:
        self.spans += reservation.spans
        self.names += reservation.names

    def statements(self) -> list[str]:
        """Only for what is neither in use nor reserved already."""
        holder = self.holder
        used = members(holder)
        taken = [*holder.reserved_ranges, *((member.number, member.number) for member in used)]
        taken += holder.extension_ranges if isinstance(holder, Message) else ()
        numbers = [span_text(span, holder) for span in subtract(_without_overlaps(self.spans), taken)]
        closed = holder.reserved_names | {member.name for member in used}
        names = [_spelled(name, holder) for name in dict.fromkeys(self.names) if name not in closed]
        return [*_listed(numbers), *_listed(filter(None, names))]


def reservations(breaches: Iterable[Breach]) -> dict[str, dict[str, list[str]]]:
    """The statements to add: by path, then by the name of the message or enum without its package."""
    wanted: dict[tuple[str, str], _Wanted] = {}
    for breach in breaches:
        if breach.reservation and isinstance(breach.new, Reserving):
            wanted.setdefault(breach.new.identity, _Wanted(breach.new)).add(breach.reservation)
    found: dict[str, dict[str, list[str]]] = {}
    for (path, full_name), one in sorted(wanted.items()):
        if statements := one.statements():
            found.setdefault(path, {})[full_name.removeprefix(f"{one.holder.file.package}.")] = statements
    return found


def _without_overlaps(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _spelled(name: str, holder: Reserving) -> str | None:
    """proto2 and proto3 can reserve any string. An edition cannot."""
    if _IDENTIFIER.fullmatch(name):
        return reserved_name(name, holder)
    if holder.file.uses_editions:
        return None
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], name.encode())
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
