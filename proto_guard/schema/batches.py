"""Grouping files into protoc runs of bounded size, in which each import name means one file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.schema.imports import Resolver, is_import_name
from proto_guard.schema.sources import Source, installed
from proto_guard.schema.text import drop_options
from proto_guard.snapshots.snapshot import READ_AHEAD

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

BATCH_BYTES = 3_000_000
_OPEN_BATCHES = 8
# Stands in for a missing import, so that a file that took only options from it still compiles.
_PLACEHOLDER = b'syntax = "proto2";'


class Batch:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self.targets: dict[str, str] = {}  # path -> import name
        self.sources: dict[str, Source | None] = {}  # import name -> file, or None where it is missing
        self.size = 0
        self._names: dict[str, str] = {}  # path -> import name

    def add(self, target: Source, name: str) -> bool:
        """Take the target and all that it imports, unless a name would mean two files or a file have two names."""
        if self._names.get(target.path, name) != name or self.sources.get(name, target) is not target:
            return False
        gained: dict[str, Source | None] = {} if name in self.sources else {name: target}
        queue = [target] if gained else []
        for importer in queue:
            for imported in importer.header.imports:
                # Within one target's imports the first meaning holds, as it would for protoc.
                if imported in gained:
                    continue
                source = self._resolver.resolve(importer, imported)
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
        self._names.update((source.path, name) for name, source in gained.items() if source)
        self.size += sum(len(source.text) for source in queue)
        self.targets[target.path] = name
        return True

    def imports_of(self, name: str, *, public_only: bool = False) -> list[str]:
        """The file and all that it imports, nearest first."""
        queue, seen = [name], {name}
        for current in queue:
            if source := self.sources[current]:
                followed = source.header.public if public_only and current != name else source.header.imports
                queue += (imported for imported in dict.fromkeys(followed) if imported not in seen)
                seen.update(followed)
        return queue

    def missing_for(self, name: str) -> list[str]:
        """The missing files whose names this one could have used."""
        return [imported for imported in self.imports_of(name, public_only=True) if not self.sources[imported]]

    def contents(self) -> tuple[dict[str, bytes | FileDescriptorProto], Mapping[str, frozenset[str]]]:
        """What protoc reads under each name, and the options dropped from each file."""
        contents: dict[str, bytes | FileDescriptorProto] = {}
        dropped: dict[str, frozenset[str]] = {}
        whole = all(self.sources.values())
        for name, source in self.sources.items():
            if not source:
                if is_import_name(name) and name.isprintable():
                    contents[name] = _PLACEHOLDER
            elif source.descriptor:
                contents[name] = source.descriptor
            elif source is installed(name) and not all(map(self._is_installed, source.header.imports)):
                # An older vendored copy of an option's definition may not know the values that this file uses.
                contents[name], _ = drop_options(source.text, lambda _: False)
            elif whole or not self.missing_for(name):
                contents[name] = source.text
            else:
                contents[name], dropped[name] = drop_options(source.text, self._definitions(name, source))
        return contents, dropped

    def _is_installed(self, name: str) -> bool:
        return self.sources[name] is installed(name)

    def _definitions(self, name: str, source: Source) -> Callable[[str], bool]:
        visible = (self.sources[imported] for imported in self.imports_of(name, public_only=True))
        known = {extension for file in visible if file for extension in file.extension_names}
        package = f"{source.header.package}."

        def is_defined(written: str) -> bool:
            scopes = (full.removesuffix(written) for full in known if f".{full}".endswith(f".{written}"))
            return any(package.startswith(scope) or scope.startswith(package) for scope in scopes)

        return is_defined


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
            # A name must be valid UTF-8 and free of what protoc refuses; only the path is ever shown.
            name = re.sub("[\\\\\x00-\x1f\ud800-\udfff]", "_", name)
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
