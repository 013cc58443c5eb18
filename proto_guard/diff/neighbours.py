"""The new side's files that a comparison did not compile, for the rules that must look beyond the change."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from proto_guard.schema.compiler import Compiler, Request, compile_together
from proto_guard.schema.model import File
from proto_guard.schema.text import tidy

_FEW_SEARCHES = 12  # after these, all texts are kept in memory


class Neighbours:
    """Only judged files, and changed ones too. Search their texts first, and compile few."""

    def __init__(self, side: Compiler, judges: Callable[[str], bool]) -> None:
        self.side = side
        self._judges = judges
        self._found: dict[frozenset[str], dict[str, bytes]] = {}

    def holding(self, words: Collection[str]) -> dict[str, bytes | None]:
        """The text of each file that holds one of these whole words; None for a file that has only a descriptor."""
        snapshot = self.side.snapshot
        texts: dict[str, bytes | None] = dict.fromkeys(filter(self._judges, snapshot.descriptors))
        key = frozenset(words)
        if key not in self._found:
            self._found[key] = self._search(key)
        texts.update(self._found[key])
        return texts

    def _search(self, words: Collection[str]) -> dict[str, bytes]:
        snapshot = self.side.snapshot
        if len(self._found) >= _FEW_SEARCHES:
            texts: Iterable[tuple[str, bytes]] = self._all_texts
        else:
            suspects = snapshot.search(words)
            texts = self._texts(snapshot.ids if suspects is None else suspects)
        wanted = [word.encode(errors="surrogateescape") for word in words]
        return {path: text for path, text in texts if any(word in text for word in wanted) and self._judges(path)}

    @cached_property
    def _all_texts(self) -> list[tuple[str, bytes]]:
        return list(self._texts(self.side.snapshot.ids))

    def _texts(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        snapshot = self.side.snapshot
        for path in sorted(paths):
            if path not in snapshot.descriptors and path not in snapshot.links:
                text = snapshot.skim(path)
                yield path, tidy(text) if b"\0" in text[:4] else text

    def every_text(self) -> Iterator[tuple[str, bytes | None]]:
        """One at a time, and as `holding` gives them."""
        snapshot = self.side.snapshot
        yield from ((path, None) for path in filter(self._judges, snapshot.descriptors))
        yield from self._texts(filter(self._judges, snapshot.ids))

    def in_folder(self, folder: str) -> Iterator[tuple[str, bytes]]:
        """Under any import root."""
        paths = (path for path in self.side.snapshot.ids if f"/{path}".rpartition("/")[0].endswith(f"/{folder}"))
        return self._texts(filter(self._judges, paths))

    def compiled(self, paths: Iterable[str]) -> list[File]:
        """Without those that do not compile, which generate no code and serve no route."""
        wanted = sorted(set(paths))
        compile_together([Request(self.side, wanted)])
        return [self.side.files[path] for path in wanted if path not in self.side.failures]
