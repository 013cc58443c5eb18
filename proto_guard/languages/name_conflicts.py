"""The one comparison of names: which are lost or change meaning, and which newly clash."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from proto_guard.languages.names import Name
from proto_guard.schema.model import Element

Location = tuple[int, ...]
Follow = Callable[[Element], "Location | None"]  # where an old element is in the new file; None to leave it out


class Loss(NamedTuple):
    name: Name  # the old one
    heir: Name | None  # what serves its element in the same role now
    taker: Name | None  # what has its text now

    @property
    def sentence(self) -> str:
        name, heir, taker = self
        if heir and heir.text == name.text:
            return f"{name.text} changes from {name.form} to {heir.form}"
        if heir:
            return f"{name.text} becomes {heir.text}"
        if taker:
            return f"{name.text} now stands for {described(taker)}"
        return f"{name.text} is gone"


class Clash(NamedTuple):
    first: Name
    second: Name

    @property
    def key(self) -> tuple[str, str]:
        return self.first.scope, self.first.text

    @property
    def sentence(self) -> str:
        other = self.second.element.file
        where = f" in {other.path}" if other is not self.first.element.file and other is not self.second.element else ""
        return f"{self.first.text} is both {described(self.first)} and {described(self.second)}{where}"


def described(name: Name) -> str:
    return f"the {name.role} of {name.element.name}"


def clashes(names: Iterable[Name]) -> dict[tuple[str, str], Clash]:
    first_of: dict[tuple[str, str], Name] = {}
    found: dict[tuple[str, str], Clash] = {}
    for name in names:
        key = name.scope, name.text
        first = first_of.setdefault(key, name)
        if first is not name and key not in found:
            found[key] = Clash(first, name)
    return found


def new_clashes(old: Iterable[Name], new: Iterable[Name]) -> list[Clash]:
    """By text alone, so that a clash which moves to another package is no new one."""
    found = clashes(new)
    had = {text for _, text in clashes(old)} if found else set()
    return [clash for clash in found.values() if clash.first.text not in had]


def losses(old: Iterable[Name], new: Iterable[Name], follow: Follow, *, is_shared: bool) -> Iterator[Loss]:
    """With `is_shared`, scopes are packages. A package's own name is left to the rules on options."""

    def key(name: Name) -> tuple[object, str]:
        return bool(name.scope) if is_shared else name.scope, name.text

    by_key: dict[tuple[object, str], list[Name]] = {}
    by_role: dict[tuple[Location, str, object], Name] = {}
    for name in new:
        if name.is_public:
            by_key.setdefault(key(name), []).append(name)
            by_role.setdefault((name.element.location, name.role, key(name)[0]), name)
    places: dict[Element, Location | None] = {}
    for name in (name for name in old if name.is_public):
        if name.element not in places:
            places[name.element] = follow(name.element)
        if (location := places[name.element]) is None:
            continue
        namesakes = by_key.get(key(name), [])
        own = next((it for it in namesakes if it.element.location == location), None)
        if not own:
            yield Loss(name, by_role.get((location, name.role, key(name)[0])), next(iter(namesakes), None))
        elif own.form != name.form:
            yield Loss(name, own, None)
