"""A missing import is borne, as it may be a dependency, unless the change itself lost it."""

from __future__ import annotations

from collections.abc import Callable

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Element, File
from proto_guard.snapshots.snapshot import Snapshot
from proto_guard.snapshots.tracked import IndexSnapshot

_REMEDY = "correct the import or, if it is now a dependency, provide it with `-I DIR` or `include`"


def lost_import(path: str, old: Compiler, new: Compiler, judges: Callable[[str], bool]) -> CannotJudge | None:
    """Why a file that compiled on the new side must count as broken, if it must."""
    before, after = old.files.get(path), new.files[path]
    if before and (removed := _removed(before, after, old.snapshot, new.snapshot, judges)):
        return CannotJudge(
            f'{path} does not compile: it imports "{removed.name}", but {removed.path} is gone',
            _REMEDY,
        )
    if before and (former := _now_opaque(before, after, judges)):
        name, home = former.full_name, former.file
        cause = f'{path} takes {name} from an import that was not found, where it took it from "{home.name}"'
        return CannotJudge(f"{cause}; not found: {', '.join(after.missing_imports)}", _REMEDY)
    fresh = set(after.missing_imports).difference(before.missing_imports if before else ())
    if fresh and (forgotten := _not_staged(fresh, new.snapshot)):
        add = shell.command("git", "add", shell.pathspec(forgotten))
        return CannotJudge(f"{path} imports {forgotten}, which is not staged", add)
    return None


def _removed(before: File, after: File, old: Snapshot, new: Snapshot, judges: Callable[[str], bool]) -> File | None:
    """A vendored file, or one that defines options, may go if none of its types is used."""
    opaque = _opaque_names(after)
    for imported in before.visible[1:]:
        is_deleted = imported.path in old.ids and imported.path not in new.ids
        is_own = is_deleted and judges(imported.path) and not imported.all_extensions
        is_used = any(name in imported.symbols for name in opaque)
        if not is_own and not is_used:
            continue
        if imported.name in after.missing_imports or (is_deleted and _finds_stale_copy(after, imported.name, new)):
            return imported
    return None


def _opaque_names(file: File) -> set[str]:
    return {name for imported in file.imports if imported.is_opaque for name in imported.symbols}


def _now_opaque(before: File, after: File, judges: Callable[[str], bool]) -> Element | None:
    """A type that the old side imported. A change inside it could no longer be seen."""
    for name in sorted(_opaque_names(after)):
        known = before.find(name)
        if not known or known.is_opaque:
            continue
        home = known.file.path
        is_reported_as_deleted = home in (before.path, *after.visible_paths) and judges(home)
        if not is_reported_as_deleted:
            return known
    return None


def _finds_stale_copy(importer: File, name: str, snapshot: Snapshot) -> bool:
    """One in ignored build output is no better than none."""
    for file in importer.imports:
        if file.name == name and file.path not in snapshot.ids and file.path not in snapshot.attached():
            return file.path in snapshot.remote_corners()
    return False


def _not_staged(names: set[str], snapshot: Snapshot) -> str | None:
    if not isinstance(snapshot, IndexSnapshot):
        return None
    for path, state in sorted(snapshot.checkout.status.items()):
        if state == "untracked" and path not in snapshot.ids and any(f"/{path}".endswith(f"/{name}") for name in names):
            return path
    return None
