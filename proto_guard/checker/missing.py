"""What is said of imports that were not found."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.files import BUF_FILES
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.imports import Resolver
from proto_guard.schema.model import Element, File, Message
from proto_guard.sources.snapshot import Snapshot

_NAMED = 3
_INCLUDE = 'include = ["deps.binpb"]'
_GO_MODULE = re.compile(r"[\w-]+(\.[\w-]+)+/")  # its import path starts with a host


def missing_imports(sides: Iterable[Compiler]) -> list[str]:
    return sorted({name for side in sides for file in side.files.values() for name in file.missing_imports})


def unresolved_imports(resolver: Resolver, paths: Iterable[str]) -> list[str]:
    names: set[str] = set()
    for source in map(resolver.source, paths):
        with contextlib.suppress(CannotJudge):
            names.update(name for name in source.header.imports if not resolver.resolve(source, name))
    return sorted(names)


def touched_by_edit(old: File | None, new: File) -> set[str]:
    """The missing imports that an edit adds, or from which a line that it changes may take a type."""
    if not new.missing_imports:
        return set()
    edited = _opaque_uses(new) - (_opaque_uses(old) if old else set())
    folders = {use.type_name.rpartition(".")[0].replace(".", "/") for use in edited}
    likely = {name for name in new.missing_imports if name.rpartition("/")[0] in folders}
    if len(likely) < len(folders):
        likely = set(new.missing_imports)
    return likely | set(new.missing_imports).difference(old.missing_imports if old else new.missing_imports)


class _OpaqueUse(NamedTuple):
    type_name: str
    user: str
    definition: bytes  # the user's


def _opaque_uses(file: File) -> set[_OpaqueUse]:
    fields = [*file.all_extensions, *(field for message in file.all_messages for field in message.fields)]
    types: dict[Element, list[Message | None]] = {field: [field.message, field.owner] for field in fields}
    for service in file.services:
        types.update((method, [method.request, method.response]) for method in service.methods)
    uses = set()
    for user, used in types.items():
        for kind in used:
            if kind and kind.is_opaque:
                uses.add(_OpaqueUse(kind.full_name, user.full_name, user.proto.SerializePartialToString()))
    return uses


def missing_notice(names: Sequence[str], snapshot: Snapshot, most: int = _NAMED) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return (
        f"import not found: {', '.join(names[:most])}{more}. Types from there are compared by name only; "
        f"to compare their structure, {_remedy(names, snapshot)}"
    )


def _remedy(names: Sequence[str], snapshot: Snapshot) -> str:
    if snapshot.absent_submodules():
        return "run `git submodule update --init`"
    for path in (path for name in BUF_FILES for path in snapshot.named(name)):
        if re.search(rb"^deps:", snapshot.read_any(path) or b"", re.MULTILINE):
            folder = path.rpartition("/")[0] or "."
            build = shell.command("buf", "build", shell.operand(folder), "-o", "deps.binpb")
            return f"run `{build}` for its `deps`, commit that file, and set {_INCLUDE}"
    if any(map(_GO_MODULE.match, names)) and snapshot.named("go.mod"):
        return "run `go mod vendor`, or copy the module's .proto files to vendor/ under their import names"
    return "give their folder with `-I DIR`, or list it under `include` in proto-guard.toml"
