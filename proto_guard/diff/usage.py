"""Which fields hold an enum, and which extensions extend a message. Built on demand: most changes need neither."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from proto_guard.diff.element_events import Kept
from proto_guard.schema.model import MAP_VALUE, Field, File

Identity = tuple[str, str]


def element_fields(pair: Kept[Field]) -> tuple[Field, Field]:
    """The two fields or, of two maps, their values."""
    old, new = pair.old, pair.new
    return (old.entry.by_number[MAP_VALUE], new.entry.by_number[MAP_VALUE]) if old.entry and new.entry else (old, new)


def enum_users(fields: Iterable[Kept[Field]]) -> dict[tuple[Identity, Identity], list[Kept[Field]]]:
    """By old and new enum. The plainest witness comes first: a plain field, in the enum's own file."""
    users = defaultdict(list)
    for old, new in map(element_fields, fields):
        if old.enum and new.enum:
            users[old.enum.identity, new.enum.identity].append(Kept(old, new))
    return {enums: sorted(kept, key=_oddness) for enums, kept in users.items()}


def _oddness(user: Kept[Field]) -> tuple[bool, bool, bool, bool, Identity]:
    old, new = user.old, user.new
    assert old.enum
    unlike = (old.number, old.repeated) != (new.number, new.repeated)
    return unlike, old.in_map, old.is_extension, old.file.path != old.enum.file.path, old.identity


def extensions_by_message(files: Iterable[File]) -> dict[Identity, list[Field]]:
    """Those of these files and of what they import."""
    by_path = {visible.path: visible for file in files for visible in file.visible}
    found = defaultdict(list)
    for file in by_path.values():
        for field in file.all_extensions:
            found[field.owner.identity].append(field)
    return dict(found)
