"""`proto-guard compare`: two files, folders or descriptor sets, without git."""

from __future__ import annotations

import posixpath
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from proto_guard.changes.pairing import Changes
from proto_guard.changes.scope import Scope, compile_scopes
from proto_guard.cli.comparing import load_later_stages
from proto_guard.cli.project import apply_flags
from proto_guard.cli.reporting import remarks, report
from proto_guard.config.import_paths import import_paths
from proto_guard.config.load import load_settings, settings_on_disk
from proto_guard.config.settings import Settings
from proto_guard.console import Progress
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler, compile_together
from proto_guard.schema.imports import possible_names
from proto_guard.schema.model import File
from proto_guard.schema.sources import DescribedSource, installed, read_descriptor_set
from proto_guard.snapshots.snapshot import FolderSnapshot, LoneFileSnapshot, MemorySnapshot, Snapshot


class Side(NamedTuple):
    snapshot: Snapshot
    top: Path
    lone: str | None = None  # the one file to judge
    described: dict[str, DescribedSource] | None = None


def run(arguments: Namespace) -> int:
    progress = Progress()
    old, new = _side(arguments.old), _side(arguments.new)
    if not old.snapshot.ids and not new.snapshot.ids:
        raise CannotJudge(f"neither {arguments.old} nor {arguments.new} holds a .proto file", "check the two paths")
    settings = _settings(arguments, new)
    before, after = _compiler(old, new, settings, is_baseline=True), _compiler(new, old, settings, is_baseline=False)
    if isinstance(old.snapshot, FolderSnapshot) and isinstance(new.snapshot, FolderSnapshot):
        scope = Scope(before, after, settings)
        compile_scopes([scope], progress, meanwhile=load_later_stages)
        after.compile(scope.broken_now)
        _compile_old(before, scope.broken_before, arguments.old)
        changed, changes = scope.changed, Changes(*scope.files())
    else:
        old_paths, changed = _judged(old, new, settings), set(_judged(new, old, settings))
        compile_together([(after, changed, True), (before, old_paths, False)], progress, load_later_stages)
        new_files = after.compile(sorted(changed))
        changes = _by_import_name(old, _compile_old(before, old_paths, arguments.old), new, new_files)

    from proto_guard.findings.judge import Comparison, judge

    verdict = judge([Comparison((str(arguments.old),), changes)], after, settings, changed, progress=progress)
    progress.clear()
    notices = [] if old.snapshot.ids else [f"{arguments.old} holds no .proto file, so everything counts as new"]
    notices += [*remarks([after, before], settings, verbose=arguments.verbose), *verdict.notices]
    return report(verdict._replace(notices=notices), arguments.format)


def _side(path: Path) -> Side:
    if path.is_dir():
        return Side(FolderSnapshot(path), path)
    if not path.exists():
        raise CannotJudge(f"{path} does not exist", "give a .proto file, a folder or a descriptor set")
    if path.suffix.lower() == ".proto":
        return Side(LoneFileSnapshot(path), path.parent, path.name)
    described = read_descriptor_set(str(path), path.read_bytes())
    return Side(MemorySnapshot(str(path), dict.fromkeys(described, b"")), path.parent, None, described)


def _settings(arguments: Namespace, new: Side) -> Settings:
    """The configuration in NEW, else in the current folder."""
    settings = load_settings(new.top, new.snapshot.read_any, arguments.config)
    if arguments.config or not settings.file:
        here = Path()
        settings = settings_on_disk(here, arguments.config)
        settings.roots = [root for root in settings.roots if (new.top / root).is_dir() or (here / root).is_dir()]
    return apply_flags(settings, arguments, new.snapshot)


def _compiler(side: Side, other: Side, settings: Settings, *, is_baseline: bool) -> Compiler:
    paths = import_paths(settings, side.snapshot, side.top, is_baseline=is_baseline, other_top=other.top)
    return Compiler(side.snapshot, paths._replace(known_names=other.described or ()), side.described)


def _judged(side: Side, other: Side, settings: Settings) -> list[str]:
    if side.lone:
        return [side.lone]
    if side.described:
        # A set holds import names, and configuration speaks of the other side's paths.
        left_out = [path for path in other.snapshot.ids if not other.described and not settings.judges(path)]
        kept = possible_names(other.snapshot.ids.keys() - left_out)
        skipped = possible_names(left_out) - kept
        own = (name for name, source in side.described.items() if not source.is_import)
        paths = [name for name in own if name not in skipped and name not in settings.exclude]
    else:
        paths = list(filter(settings.judges, side.snapshot.ids))
    namesakes = [path for path in paths if posixpath.basename(path) == other.lone]
    whole = (other.top / (other.lone or "")).resolve().as_posix()
    return sorted([path for path in namesakes if whole.endswith(f"/{path}")] or namesakes or paths)


def _by_import_name(old: Side, old_files: list[File], new: Side, new_files: list[File]) -> Changes:
    old_files, new_files = _common_ground(old, old_files, new, new_files)
    if not (len(old_files) == len(new_files) == 1 and (old.lone or new.lone)):
        return Changes(old_files, new_files, lambda file: file.name, by_name=True)
    # Two single files pair whatever their names, and their bytes also follow the files that they import.
    lone = (old_files[0], new_files[0])
    before = {file.name: file for file in lone[0].closure()[:-1]}
    for file in lone[1].closure()[:-1]:
        if file.name in before and before[file.name].proto != file.proto and not installed(file.name):
            old_files.append(before[file.name])
            new_files.append(file)
    return Changes(old_files, new_files, lambda file: "" if file in lone else file.name, by_name=True)


def _compile_old(compiler: Compiler, paths: list[str], label: Path) -> list[File]:
    try:
        return compiler.compile(paths)
    except CannotJudge as failure:
        raise CannotJudge(f"in {label}: {failure.cause}", failure.remedy) from failure


def _common_ground(old: Side, old_files: list[File], new: Side, new_files: list[File]) -> tuple[list[File], list[File]]:
    """A descriptor set also holds its imports, which are no part of the comparison unless both sides own them."""

    def own(side: Side, files: list[File], other_files: list[File]) -> list[File]:
        if not side.described:
            return files
        theirs = {file.name for file in other_files}
        their_imports = {imported.name for file in other_files for imported in file.closure()} - theirs
        imported = {name for file in files for name in file.proto.dependency}

        def is_dependency(file: File) -> bool:
            supplied = (
                file.name in imported
                and installed(file.name)
                and (file.name not in theirs or file.name.startswith("google/protobuf/"))
            )
            return bool(supplied) or file.name in their_imports

        return [file for file in files if not is_dependency(file)]

    return own(old, old_files, new_files), own(new, new_files, old_files)
