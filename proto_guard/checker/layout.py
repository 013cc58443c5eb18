"""What a change of roots, `include`, buf's modules or its managed mode does to files whose text has not changed."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.imports import Resolver
from proto_guard.sources.snapshot import Snapshot


class LayoutChange(NamedTuple):
    renamed: Collection[str] = ()  # their import names differ
    redirected: Collection[str] = ()  # one of their imports means another file
    dropped: Collection[str] = ()  # buf no longer builds them, so they count as deleted
    remanaged: Collection[str] = ()  # managed mode may give them other options


def layout_change(workspace: Workspace, old: Compiler, new: Compiler, among: Collection[str] | None) -> LayoutChange:
    """Of the files that both sides have. Only changed settings cost anything."""
    before, after = workspace.settings_of(old.snapshot), workspace.settings_of(new.snapshot)
    if before.layout == after.layout:
        return LayoutChange()
    shared = old.snapshot.ids.keys() & new.snapshot.ids.keys()
    paths = sorted(shared if among is None else shared.intersection(among))
    judged = list(filter(workspace.settings.judges, paths))
    return LayoutChange(
        renamed={path for path in judged if _is_renamed(path, old.resolver, new.resolver)},
        redirected={path for path in judged if _meanings(old.resolver, path) != _meanings(new.resolver, path)},
        dropped={path for path in paths if workspace.settings.drops(path, before)},
        remanaged=remanaged(workspace, old.snapshot, new.snapshot).intersection(judged),
    )


def remanaged(workspace: Workspace, old: Snapshot, new: Snapshot) -> set[str]:
    """The files of both sides for which managed mode has other rules."""
    sides = workspace.settings_of(old), workspace.settings_of(new)
    if sides[0].layout == sides[1].layout or not any(side.managed for side in sides):
        return set()

    def differs(path: str) -> bool:
        before, after = (side.managed.settings_for(path) if side.managed else {} for side in sides)
        return before != after

    return set(filter(differs, old.ids.keys() & new.ids.keys()))


def _is_renamed(path: str, *sides: Resolver) -> bool:
    """An inferred root is a guess, and no sign of a change."""
    roots = {side.configured_root(path) for side in sides}
    return len(roots) > 1 and None not in roots


def _meanings(resolver: Resolver, path: str) -> list[object] | None:
    """What each import of the file stands for. None if that is in doubt, as with a tie."""
    try:
        importer = resolver.source(path)
        sources = [resolver.resolve(importer, name) for name in importer.header.imports]
    except Unreadable:
        raise
    except CannotJudge:
        return None
    return [source and (source.path, source.descriptor) for source in sources]
