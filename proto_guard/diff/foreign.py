"""Edits to files that are imported but not judged. They count where a judged field or RPC holds their types."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from proto_guard.schema.model import File
from proto_guard.schema.options import options_files_differ
from proto_guard.schema.runtime_versions import same_proto


def touched_by_foreign_edits(old: Sequence[File], new: Sequence[File], judges: Callable[[str], bool]) -> set[str]:
    """The paths of those edited files, and of all that depend on them."""
    before = {file.path: file for file in _with_imports(old)}
    importers: defaultdict[str, set[str]] = defaultdict(set)
    touched = []
    for file in _with_imports(new):
        for imported in file.imports:
            importers[imported.path].add(file.path)
        if file.path in before and _is_edited(before[file.path], file) and not judges(file.path):
            touched.append(file.path)
    found = set(touched)
    for path in touched:
        touched += importers[path] - found
        found |= importers[path]
    return found


def _with_imports(files: Iterable[File]) -> list[File]:
    found = list(files)
    seen = set(found)
    for file in found:
        fresh = [imported for imported in file.imports if imported not in seen]
        found += fresh
        seen.update(fresh)
    return found


def _is_edited(old: File, new: File) -> bool:
    if old.text is not None and new.text is not None:
        return old.text != new.text or options_files_differ(old, new)
    return not old.is_opaque and not same_proto(old.proto, new.proto)
