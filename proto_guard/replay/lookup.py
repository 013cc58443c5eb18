"""Finds a definition by its name, compiling only the file that has it."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from proto_guard import shell
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.files import likeness
from proto_guard.diff.importers import ImportIndex
from proto_guard.errors import CannotJudge, Unreadable, suggestion
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Message
from proto_guard.schema.sources import Source


class NoSuchMessage(CannotJudge):
    """The version has no message of that name."""


def find_message(workspace: Workspace, name: str, file: Path | None = None, side: Compiler | None = None) -> Message:
    """`name` and `file` are `--message` and `--file`. `side` is the candidate's compiler by default."""
    side = side or workspace.compiler()
    name = name.lstrip(".")
    if file is None:
        found = message_named(workspace, side, name)
        if not found:
            raise no_such_message(side, name, side.snapshot.ids, side.snapshot.label)
        return found
    path = workspace.relative(workspace.options.folder / file)
    if path not in side.snapshot.ids:
        raise NoSuchMessage(f"{path} is not a .proto file in {side.snapshot.label}", "correct --file")
    found = message_in(side, path, name)
    if not found:
        raise no_such_message(side, name, [path], path)
    return found


def message_named(workspace: Workspace, side: Compiler, name: str, near: str | None = None) -> Message | None:
    """Of several files that define it, the one whose path is most like `near`. Raises if that leaves several."""
    paths = defining(workspace, side, name)
    if near and paths:
        best = max(likeness(path, near) for path in paths)
        paths = [near] if near in paths else [path for path in paths if likeness(path, near) == best]
    if len(paths) > 1:
        choice = shell.command(*shell.option("--file", paths[0]))
        raise CannotJudge(
            f"{name} is defined in {len(paths)} files of {side.snapshot.label}: {', '.join(paths)}",
            "list the copies under `exclude`" if near else f"choose one, as in {choice}",
        )
    path = paths[0] if paths else _importer(side, name)
    return message_in(side, path, name) if path else None


def message_in(side: Compiler, path: str, name: str) -> Message | None:
    """In the file or its imports."""
    [file] = side.compile([path])
    for holder in reversed(file.closure()):
        found = holder.symbols.get(name)
        if isinstance(found, Message) and not found.is_opaque:
            return found
    return None


def defining(workspace: Workspace, side: Compiler, name: str) -> list[str]:
    """The files that declare a type of this name. Those that are not judged count only if no other does."""
    suspects = mentioning(side, name.rpartition(".")[2])
    paths = [path for path in suspects if name in _type_names(side.resolver.source(path))]
    paths = [path for path in paths if side.snapshot.links.get(path) not in paths]
    return list(filter(workspace.settings.judges, paths)) or paths


def mentioning(side: Compiler, word: str) -> list[str]:
    """At least the files that hold the word."""
    snapshot = side.snapshot
    if snapshot.descriptors:
        return sorted(snapshot.ids)
    if not word.isidentifier():
        return []
    suspects = snapshot.search([word])
    paths = snapshot.ids if suspects is None else snapshot.ids.keys() & suspects
    return sorted(ImportIndex(side.resolver).mentioning(paths, [word]))


def _importer(side: Compiler, name: str) -> str | None:
    """A file that uses the type, where a dependency defines it."""
    for path in mentioning(side, name.rpartition(".")[2]):
        source = side.resolver.source(path)
        for imported in source.header.imports:
            dependency = side.resolver.resolve(source, imported)
            if dependency and name in _type_names(dependency):
                return path
    return None


def _type_names(source: Source) -> set[str]:
    try:
        return source.type_names
    except Unreadable:
        raise
    except CannotJudge:  # past a limit, so it would not compile either
        return set()


def no_such_message(side: Compiler, name: str, paths: Iterable[str], place: str) -> NoSuchMessage:
    names = sorted({it for path in paths for it in _type_names(side.resolver.source(path))})
    if name in names:
        return NoSuchMessage(f"{name} is an enum, not a message", "name the message that holds it")
    cause = f"there is no message {name} in {place}"
    short = name.rpartition(".")[2].casefold()
    if namesakes := [it for it in names if it.rpartition(".")[2].casefold() == short]:
        return NoSuchMessage(cause, f"did you mean {' or '.join(namesakes[:5])}?")
    remedy = suggestion(name, names)
    if not remedy.startswith("did you mean") and not 0 < len(names) <= 10:
        remedy = "give the full name, with the package"
    return NoSuchMessage(cause, remedy)
