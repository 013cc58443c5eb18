"""Versions kept side by side: each is compared with all before it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from proto_guard.changes.pairing import Changes
from proto_guard.config.globs import is_within
from proto_guard.config.settings import Lineage, Settings
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.model import File

Judged = Callable[[str], bool]


def configured(settings: Settings) -> Sequence[Lineage]:
    """For a command that was asked to work on lineages."""
    if not settings.lineages:
        raise CannotJudge(
            "no lineage is configured", 'add [[lineage]] with versions = ["foo/v1", "foo/v2"] to proto-guard.toml'
        )
    return settings.lineages


def version_changes(lineage: Lineage, old: str, new: str, compiler: Compiler, judged: Judged = bool) -> Changes:
    """Files pair by their path inside the version's folder; two single files pair whatever their names."""
    paths = {version: version_paths(lineage, version, compiler, judged) for version in (old, new)}
    compile_together([(compiler, paths[old], False), (compiler, paths[new], False)])
    inner = {path: path.removeprefix(version).lstrip("/") for version in (old, new) for path in paths[version]}

    def key(file: File) -> str:
        return inner[file.path]

    return Changes(compiler.compile(paths[old]), compiler.compile(paths[new]), key, side_by_side=True)


def version_paths(lineage: Lineage, version: str, compiler: Compiler, judged: Judged) -> list[str]:
    nested = [other for other in lineage.versions if other != version and is_within(other, version)]  # foo, foo/v2
    paths = sorted(
        path
        for path in compiler.snapshot.ids
        if is_within(path, version) and not any(is_within(path, other) for other in nested)
    )
    if not paths:
        raise CannotJudge(
            f"the lineage names {version}, where {compiler.snapshot.label} has no .proto file",
            "correct `versions` in the configuration, or add the file",
        )
    # A version that is excluded as a whole is still a version: the lineage names it on purpose.
    return list(filter(judged, paths)) or paths


def lineage_changes(lineage: Lineage, compiler: Compiler, judged: Judged = bool) -> Iterator[tuple[str, str, Changes]]:
    """`judged` leaves out the files that the configuration excludes."""
    for index, new in enumerate(lineage.versions):
        for old in lineage.versions[:index]:
            yield old, new, version_changes(lineage, old, new, compiler, judged)
