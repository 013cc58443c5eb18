"""Compares two types of which one or both are opaque, by what is written and never by a guess at a full name."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

from proto_guard.schema.model import Element, Field, File
from proto_guard.schema.text import full_names

Sameness = Literal["same", "unsure", "other"]


def _spellings(kind: Element, user: File) -> Collection[str]:
    """How the file writes an opaque type. A stored fixture has only the name that it was declared by."""
    return user.opaque_spellings.get(kind.full_name) or [kind.full_name]


def _meanings(kind: Element, user: File) -> set[str]:
    """Every full name that the type may have."""
    if not kind.is_opaque:
        return {kind.full_name}
    return {name for written in _spellings(kind, user) for name in full_names(written, user.package)}


def sameness(old: Element | None, old_user: File, new: Element | None, new_user: File) -> Sameness:
    """None stands for a scalar."""
    if not old or not new:
        return "other"
    are_opaque = old.is_opaque and new.is_opaque
    if are_opaque and (old.full_name == new.full_name or {*_spellings(old, old_user)} & {*_spellings(new, new_user)}):
        return "unsure" if "." not in old.full_name and _swaps_an_import(old_user, new_user) else "same"
    if _meanings(old, old_user).isdisjoint(_meanings(new, new_user)):
        return "other"
    if are_opaque:
        return "unsure"
    return _by_home(new.file, new_user, old_user) if old.is_opaque else _by_home(old.file, old_user, new_user)


def _swaps_an_import(old: File, new: File) -> bool:
    """A name without a package may then come from another one."""
    before, after = set(old.missing_imports), set(new.missing_imports)
    return bool(before - after and after - before)


def _by_home(home: File, finder: File, lacker: File) -> Sameness:
    """One side's file finds the type in `home`. The other's takes its type from an import that is missing."""
    if any(home in imported.exported for imported in finder.imports if imported.name in lacker.missing_imports):
        return "same"
    was_searched = home is finder or any(file.name == home.name for file in lacker.visible)
    return "other" if was_searched else "unsure"


def may_hold_the_same(old: Field, new: Field) -> bool:
    """Of two fields, or two maps' values, of which one or both are opaque."""
    return sameness(old.message or old.enum, old.file, new.message or new.enum, new.file) != "other"
