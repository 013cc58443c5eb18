"""A name to suggest that is free in its own file, and in the other files of its packages."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from proto_guard.diff.neighbours import Neighbours
from proto_guard.languages.area import Area, Troubles, free_name, names_in
from proto_guard.languages.name_conflicts import Clash
from proto_guard.languages.names import Generator, Name
from proto_guard.languages.renaming import renamed
from proto_guard.rules.name_areas import FileEdit
from proto_guard.rules.package_names import rivals, with_origins
from proto_guard.rules.record import Context
from proto_guard.schema.model import Element, Field, File, Oneof


def suggested_name(
    culprit: Element, others: Sequence[Element], edit: FileEdit, area: Area, context: Context
) -> str | None:
    """`others` are about to be renamed too."""
    areas = edit.areas_around(area, culprit)
    if neighbours := context.pairing.neighbours:
        areas.append(_Package(edit.new, neighbours))
    return free_name(culprit, others, areas)


class _Package(Area):
    """Its troubles are the clashes with other files that a renaming would bring."""

    def __init__(self, file: File, neighbours: Neighbours) -> None:
        super().__init__(None, file, lambda language, element: None)
        self._neighbours = neighbours

    def troubles(self, generator: Generator, renames: Mapping[Element, str] | None = None) -> Troubles:
        # Searching for every field would be slow, and the rule leaves the names of members out too.
        outer = {it: name for it, name in (renames or {}).items() if not _is_member(it)}
        if not outer:
            return Troubles([], [])
        file = renamed(self.new.file, outer)
        return Troubles([], [*self._generated_twice(generator, file), *self._defined_twice(file)])

    def _generated_twice(self, generator: Generator, file: File) -> Iterator[Clash]:
        if not (word := generator.package_word(file)):
            return
        had = {(name.scope, name.text) for name in self.names_at_stake(generator)[1]}
        shared = {(name.scope, name.text): name for name in names_in(generator, file) if name.scope}
        fresh = {key: name for key, name in shared.items() if key not in had}
        for rival in rivals(file, word, with_origins(generator, fresh.values()), self._neighbours) if fresh else ():
            for name in generator.file_names(rival):
                if own := fresh.get((name.scope, name.text)):
                    yield Clash(own, name)

    def _defined_twice(self, file: File) -> Iterator[Clash]:
        """protoc refuses that, whatever a generator would make of it."""
        fresh = {name: it for name, it in file.symbols.items() if name not in self.new.file.symbols}
        if not file.package or not fresh:
            return
        for rival in rivals(file, file.package, (it.name for it in fresh.values()), self._neighbours):
            for name in fresh.keys() & rival.symbols.keys():
                yield Clash(Name(name, fresh[name], "name"), Name(name, rival.symbols[name], "name"))


def _is_member(element: Element) -> bool:
    return isinstance(element, Field | Oneof) and not isinstance(element.parent, File)
