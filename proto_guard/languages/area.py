"""The names of one file or one definition on both sides, and which addition disturbed them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from proto_guard.languages.generators import GENERATORS
from proto_guard.languages.name_conflicts import Clash, Location, Loss, losses, new_clashes
from proto_guard.languages.names import Definition, Generator, Name
from proto_guard.languages.renaming import element_at, other_names, renamed, value_prefix
from proto_guard.languages.slices import akin_to
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, EnumValue, Field, File

_MOST_SUSPECTS = 40  # each costs a copy of the file


class Troubles(NamedTuple):
    losses: list[Loss]
    clashes: list[Clash]

    @property
    def keys(self) -> set[tuple[str, str]]:
        return {*((it.name.scope, it.name.text) for it in self.losses), *(it.key for it in self.clashes)}


def names_in(generator: Generator, owner: File | Definition | None) -> list[Name]:
    if owner is None:
        return []
    names = generator.file_names(owner) if isinstance(owner, File) else generator.member_names(owner)
    return [name for name in names if not is_guessed(name.element)] if owner.file.missing_imports else list(names)


def is_guessed(element: Element) -> bool:
    """A field's names depend on whether its type is a message or an enum, which a missing import does not tell."""
    return isinstance(element, Field) and element.holds_opaque


def _clashes_in(generator: Generator, definition: Definition) -> list[Clash]:
    return new_clashes([], names_in(generator, definition))


# A definition is new against each of many releases.
_remembered_clashes = remembered(_clashes_in, most=4096)


class Area:
    """`follow` gives, for a language, the place in the new file of an old element whose names must stay.

    With `stems`, only a file's definitions that are akin to those can be in trouble, so these are looked at first.
    """

    def __init__(
        self,
        old: File | Definition | None,
        new: File | Definition,
        follow: Callable[[str, Element], Location | None],
        stems: Collection[str] = (),
    ) -> None:
        self.old = old
        self.new = new
        self._follow = follow
        self._parts = [akin_to(side, stems) for side in (old, new) if stems and isinstance(side, File)]
        self._at_stake: dict[str, tuple[list[Name], list[Name]]] = {}
        self._old_names: dict[str, list[Name]] = {}

    def troubles(self, generator: Generator, renames: Mapping[Element, str] | None = None) -> Troubles:
        """With `renames`, those that would remain."""
        generator = self._chosen(generator)
        if not renames and not self.old and not isinstance(self.new, File):
            return Troubles([], _remembered_clashes(generator, self.new))
        if not renames:
            found = self._compare(generator, *self.names_at_stake(generator))
            if not self._parts or not found.keys:
                return found
        if generator.language not in self._old_names:
            self._old_names[generator.language] = names_in(generator, self.old)
        new = element_at(renamed(self.new.file, renames), self.new.location) if renames else self.new
        return self._compare(generator, self._old_names[generator.language], names_in(generator, new))

    def names_at_stake(self, generator: Generator) -> tuple[list[Name], list[Name]]:
        """The old ones and the new."""
        generator = self._chosen(generator)
        if generator.language not in self._at_stake:
            old, new = self._parts or (self.old, self.new)
            before = _of_whole(names_in(generator, old), old, self.old)
            self._at_stake[generator.language] = before, _of_whole(names_in(generator, new), new, self.new)
        return self._at_stake[generator.language]

    def _chosen(self, generator: Generator) -> Generator:
        return generator.for_files((self.old or self.new).file, self.new.file)

    def _compare(self, generator: Generator, before: list[Name], after: list[Name]) -> Troubles:
        clashes = new_clashes(before, after)
        if not before:
            return Troubles([], clashes)
        clashing = {clash.first.text for clash in clashes}
        lost = losses(before, after, partial(self._follow, generator.language), is_shared=isinstance(self.new, File))
        return Troubles([loss for loss in lost if loss.name.text not in clashing], clashes)

    def blame(self, generator: Generator, lost: Sequence[Loss], added: Sequence[Element]) -> dict[Element, list[Loss]]:
        """For each addition, the losses that it causes while all the others have harmless names."""
        if len(added) > _MOST_SUSPECTS:
            return {}
        harmless = {element: _harmless_name(element) for element in added}
        left = self.troubles(generator, harmless).keys if added else set()
        blamed = {}
        for suspect in added:
            others = {element: name for element, name in harmless.items() if element is not suspect}
            caused = self.troubles(generator, others).keys - left
            if own := [loss for loss in lost if (loss.name.scope, loss.name.text) in caused]:
                blamed[suspect] = own
        return blamed


def _of_whole(names: list[Name], part: Element | None, whole: Element | None) -> list[Name]:
    if part is whole or not whole:
        return names
    return [name._replace(element=whole) if name.element is part else name for name in names]


def _harmless_name(element: Element) -> str:
    prefix = f"{value_prefix(element.parent)}_" if isinstance(element, EnumValue) else ""
    return f"{prefix}Q{'Q'.join(map(str, element.location))}Q"


def free_name(culprit: Element, others: Iterable[Element], areas: Sequence[Area]) -> str | None:
    """One that leaves, in any language, no more trouble than a name that resembles nothing would."""
    harmless = {element: _harmless_name(element) for element in (culprit, *others)}

    def trouble_count(renames: Mapping[Element, str]) -> int:
        return sum(len(area.troubles(generator, renames).keys) for area in areas for generator in GENERATORS)

    least = trouble_count(harmless)
    return next((it for it in other_names(culprit) if trouble_count({**harmless, culprit: it}) <= least), None)
