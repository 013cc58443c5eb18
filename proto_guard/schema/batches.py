"""Grouping files into protoc runs of bounded size, in which each import name means one file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.schema.imports import Resolver, relative_path
from proto_guard.schema.sources import Source
from proto_guard.sources.snapshot import READ_AHEAD

BATCH_BYTES = 8_000_000
_OPEN_BATCHES = 8


class Batch:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.targets: dict[str, str] = {}  # path -> import name
        self.sources: dict[str, Source | None] = {}  # import name -> file, or None where it is missing
        self.renamed: dict[str, dict[str, str]] = {}  # an importer's path -> an import as written -> as compiled
        self.size = 0
        self._names: dict[str, str] = {}  # path -> import name

    def add(self, target: Source, name: str) -> bool:
        """Take the target and all that it imports, unless a name would mean two files or a file have two names."""
        if self._names.get(target.path, name) != name or self.sources.get(name, target) is not target:
            return False
        gained: dict[str, Source | None] = {} if name in self.sources else {name: target}
        renamed: dict[str, dict[str, str]] = {}
        queue = [target] if gained else []
        for importer in queue:
            for written in importer.header.imports:
                imported = self._name_for(importer, written, gained, is_lax=bool(renamed))
                if imported != written:
                    renamed.setdefault(importer.path, {})[written] = imported
                # Within one target's imports the first meaning holds, as it would for protoc.
                if imported in gained:
                    continue
                source = self._resolver.resolve(importer, written)
                if imported in self.sources:
                    if self.sources[imported] is not source:
                        return False
                    continue
                if source and source.path in self._names:
                    return False
                gained[imported] = source
                if source:
                    queue.append(source)
        self.sources.update(gained)
        self.renamed.update(renamed)
        self._names.update((source.path, name) for name, source in gained.items() if source)
        self.size += sum(len(source.text) for source in queue)
        self.targets[target.path] = name
        return True

    def _name_for(self, importer: Source, written: str, gained: dict[str, Source | None], *, is_lax: bool) -> str:
        """protobuf.js knows a file by its path, however it is reached. `is_lax` once such an import was met."""
        path = relative_path(importer.path, written)
        if not path and not is_lax:
            return written
        source = self._resolver.resolve(importer, written)
        if not source:
            return path or written
        if earlier := next((name for name, other in gained.items() if other is source), None):
            return earlier
        name = self._resolver.import_name(source) if path else written
        return source.path if name in gained else name

    def imports_of(self, name: str, *, public_only: bool = False) -> list[str]:
        """The file and all that it imports, nearest first."""
        queue, seen = [name], {name}
        for current in queue:
            if source := self.sources[current]:
                written = source.header.public if public_only and current != name else source.header.imports
                renamed = self.renamed.get(source.path)
                followed = [renamed.get(it, it) for it in written] if renamed else written
                queue += (imported for imported in dict.fromkeys(followed) if imported not in seen)
                seen.update(followed)
        return queue

    def missing_for(self, name: str) -> list[str]:
        """The missing files whose names this one could have used."""
        return [imported for imported in self.imports_of(name, public_only=True) if not self.sources[imported]]


def _acceptable(name: str) -> str:
    """Valid UTF-8, and free of what protoc refuses. Only the path is ever shown."""
    name = name.replace("\\", "_")
    return name if name.isprintable() else re.sub("[\x00-\x1f\ud800-\udfff]", "_", name)


def plan(resolver: Resolver, paths: list[str], failures: dict[str, CannotJudge]) -> Iterator[Batch]:
    """Yields each batch as it fills, so that protoc works while the next is read."""
    filling: list[Batch] = []
    for index, path in enumerate(paths):
        if index % READ_AHEAD == 0:
            resolver.snapshot.read_ahead(paths[index : index + READ_AHEAD])
        try:
            source = resolver.source(path)
            name = resolver.import_name(source)
            name = path if name in source.header.imports else name  # it imports another file of its own name
            name = _acceptable(name)
            batch = next((batch for batch in filling if batch.add(source, name)), None)
            if batch is None:
                batch = Batch(resolver)
                batch.add(source, name)
                filling.append(batch)
        except Unreadable:
            raise
        except CannotJudge as failure:
            failures[path] = failure
            continue
        if batch.size > BATCH_BYTES and len(batch.targets) > 1:
            filling.remove(batch)
            yield batch
        elif len(filling) > _OPEN_BATCHES:
            yield filling.pop(0)
    yield from filling
