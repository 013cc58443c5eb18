"""Versions kept side by side: each is compared with all before it."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.changes.pairing import Changes
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import File


def version_changes(old: str, new: str, compiler: Compiler) -> Changes:
    """Files pair by their path inside the version's folder; two single files pair whatever their names."""
    paths = {version: _paths(version, compiler) for version in (old, new)}
    if is_within(new, old):
        paths[old] = [path for path in paths[old] if not is_within(path, new)]  # foo, then foo/v2
    compile_together([(compiler, paths[old], False), (compiler, paths[new], False)])
    inner = {path: path.removeprefix(version) for version in (old, new) for path in paths[version]}

    def key(file: File) -> str:
        return inner[file.path]

    return Changes(compiler.compile(paths[old]), compiler.compile(paths[new]), key, versions=True)


def _paths(version: str, compiler: Compiler) -> list[str]:
    if paths := sorted(path for path in compiler.snapshot.ids if is_within(path, version)):
        return paths
    raise CannotJudge(
        f"the lineage names {version}, where {compiler.snapshot.label} has no .proto file",
        "correct `versions` in the configuration, or add the file",
    )


def lineage_changes(lineage: Lineage, compiler: Compiler) -> Iterator[tuple[str, str, Changes]]:
    for index, new in enumerate(lineage.versions):
        for old in lineage.versions[:index]:
            yield old, new, version_changes(old, new, compiler)
