"""Which fields hold an enum, and which extensions extend a message. Built on demand: most changes need neither."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from proto_guard.changes.events import Kept
from proto_guard.schema.model import Field, File

Identity = tuple[str, str]


def enum_users(fields: Iterable[Kept[Field]]) -> dict[tuple[Identity, Identity], list[Kept[Field]]]:
    """By old and new enum. The plainest witness comes first: a plain field, in the enum's own file."""
    ranked = defaultdict(list)
    for kept in fields:
        old, new = kept.old, kept.new
        if old.entry and new.entry:
            old, new = old.entry.fields[1], new.entry.fields[1]
        if old.enum and new.enum:
            unlike = (old.number, old.repeated) != (new.number, new.repeated)
            rank = unlike, old.in_map, old.is_extension, old.file.path != old.enum.file.path, old.identity
            ranked[old.enum.identity, new.enum.identity].append((rank, Kept(old, new)))
    return {enums: [kept for _, kept in sorted(rows, key=lambda row: row[0])] for enums, rows in ranked.items()}


def extensions_by_message(files: Iterable[File]) -> dict[Identity, list[Field]]:
    """Those of these files and of what they import."""
    by_path = {visible.path: visible for file in files for visible in file.visible}
    found = defaultdict(list)
    for file in by_path.values():
        for field in file.all_extensions:
            found[field.owner.identity].append(field)
    return dict(found)
