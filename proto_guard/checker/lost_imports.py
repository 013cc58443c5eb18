"""A missing import is borne, as it may be a dependency, unless the change itself lost it."""

from __future__ import annotations

from collections.abc import Callable

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Element, Enum, File, Message
from proto_guard.schema.text import full_names
from proto_guard.sources.snapshot import Snapshot
from proto_guard.sources.tracked import IndexSnapshot

_REMEDY = "correct the import or, if it is now a dependency, provide it with `-I DIR` or `include`"


def lost_import(path: str, old: Compiler, new: Compiler, judges: Callable[[str], bool]) -> CannotJudge | None:
    """Why a file that compiled on the new side must count as broken, if it must."""
    before, after = old.files.get(path), new.files[path]
    if before and (removed := _removed(before, after, old.snapshot, new.snapshot, judges)):
        return CannotJudge(
            f'{path} does not compile: it imports "{removed.name}", but {removed.path} is gone',
            _REMEDY,
        )
    fresh = set(after.missing_imports).difference(before.missing_imports if before else ())
    if before and (former := _now_opaque(before, after)):
        name, home = former.full_name, former.file
        if home.path not in (path, *after.visible_paths):
            cause = f'{path} takes {name} from an import that was not found, but used to take it from "{home.name}"'
            return CannotJudge(f"{cause}; not found: {', '.join(after.missing_imports)}", _REMEDY)
        if not fresh:  # else it may have moved there, which the rules report
            return CannotJudge(
                f"{path} does not compile: it uses {name}, which is gone from {home.path}",
                "keep the type or, if it is now in a dependency, provide that with `-I DIR` or `include`",
            )
    if fresh and (forgotten := _not_staged(fresh, new.snapshot)):
        add = shell.command("git", "add", shell.pathspec(forgotten))
        return CannotJudge(f"{path} imports {forgotten}, which is not staged", add)
    return _misspelt(before, after)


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
    """All the full names that its opaque types may have."""
    return {name for written in _written(file) for name in full_names(written, file.package)}


def _written(file: File | None) -> set[str]:
    return {written for spellings in file.opaque_spellings.values() for written in spellings} if file else set()


def _now_opaque(before: File, after: File) -> Element | None:
    """A type that the old side had. A change inside it could no longer be seen."""
    known = filter(None, map(before.find, sorted(_opaque_names(after))))
    return next((it for it in known if isinstance(it, Message | Enum) and not it.is_opaque), None)


def _misspelt(before: File | None, after: File) -> CannotJudge | None:
    """Once it has passed, its correction would look like a change of type."""
    bare = {written for written in _written(after) if "." not in written}
    if not bare or bare & _written(before):
        return None

    from proto_guard.schema.opaque import intended
    from proto_guard.schema.outline import SCALARS

    types = (kind for file in after.visible if not file.is_opaque for kind in (*file.all_messages, *file.all_enums))
    known = SCALARS | {kind.name for kind in types}
    # One name that is like no other shows that a missing import does share the file's package.
    if not all(intended(written, known) for written in bare):
        return None
    written = min(bare)
    return CannotJudge(
        f"{after.path} uses the type {written}, which is not defined; did you mean {intended(written, known)}?",
        "correct it or, if it comes from an import that was not found, write its full name",
    )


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
