"""Compiles two sides whose paths have nothing in common, so that their files pair by import name."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Hashable

from proto_guard.checker.scope import Broken
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.diff.files import definitions
from proto_guard.diff.importers import ImportIndex
from proto_guard.files import path_inside
from proto_guard.schema.compiler import Compiler, Request, compile_together
from proto_guard.schema.imports import possible_names
from proto_guard.schema.model import File
from proto_guard.schema.options import options_files_differ
from proto_guard.schema.runtime_versions import same_proto
from proto_guard.schema.sources import installed, is_marked_as_import
from proto_guard.sources.described import ServerSnapshot
from proto_guard.sources.snapshot import FolderSnapshot, LoneFileSnapshot, Snapshot


class NamedScope:
    """The files that two such sides are compared on."""

    def __init__(self, workspace: Workspace, old: Snapshot, new: Snapshot, meanwhile: Callable[[], None]) -> None:
        self._workspace = workspace
        self._settings = workspace.settings
        old_paths, new_paths = self._own_paths(old, new), self._own_paths(new, old)
        self.old = self._compiler(old, new, new.descriptors)
        old_names = {self.old.resolver.import_name(self.old.resolver.source(path)) for path in old_paths}
        takes_names = old.descriptors or workspace.checkout
        self.new = self._compiler(new, old, {*old_names, *old.descriptors} if takes_names else ())

        old_part, new_part = _reported(self.old, old_paths, new), _reported(self.new, new_paths, old)
        requests = [Request(self.new, new_part, positions=True), Request(self.old, old_part)]
        compile_together(requests, workspace.progress, meanwhile)
        old_files, new_files = _compiled(self.old, old_part), _compiled(self.new, new_part)
        self.broken = self._broken(old_part, new_part, old_names)
        old_files, new_files = (
            _without_dependencies(old, old_files, new_files),
            _without_dependencies(new, new_files, old_files),
        )
        new_files = self._without_copies(old_files, new_files)
        if isinstance(old, ServerSnapshot):
            new_files += _new_homes(self.new, set(new_paths).difference(new_part), old_files, new_files)

        self._lone: list[File] = []
        if len(old_files) == len(new_files) == 1 and LoneFileSnapshot in (type(old), type(new)):
            self._lone = [*old_files, *new_files]
            for before, after in _differing_imports(old_files[0], new_files[0]):
                old_files.append(before)
                new_files.append(after)
        self._files = {self.old: old_files, self.new: new_files}
        self._shared_names = _repeated_names(old_files) | _repeated_names(new_files)
        self.changed = self._changed(old_files, new_files)

    def files(self, side: Compiler) -> list[File]:
        return self._files[side]

    def file_key(self, file: File) -> Hashable:
        """Two single files pair whatever their names. Files that share a name pair by what they define."""
        if file in self._lone:
            return ""
        return file if file.name in self._shared_names else file.name

    def _compiler(self, side: Snapshot, other: Snapshot, known_names: Collection[str]) -> Compiler:
        paths = self._workspace.import_paths(side, other)
        # What generated code never holds must not count as a change.
        stripped = isinstance(side, ServerSnapshot) or isinstance(other, ServerSnapshot)
        # A descriptor set or an exported folder has no buf.gen.yaml, which does not switch managed mode off.
        managed = self._workspace.settings_of(other).managed and self._workspace.settings_of(side).managed
        return Compiler(side, paths._replace(known_names=known_names), managed, retain_options=not stripped)

    def _own_paths(self, side: Snapshot, other: Snapshot) -> list[str]:
        if isinstance(side, LoneFileSnapshot):
            return list(side.ids)
        if side.descriptors or (isinstance(side, FolderSnapshot) and self._workspace.checkout):
            paths = self._not_left_out(side, other)
        else:
            paths = self._judged(side, other)
        if isinstance(other, LoneFileSnapshot):
            paths = _namesakes(paths, other) or paths
        return sorted(paths)

    def _judged(self, side: Snapshot, other: Snapshot) -> list[str]:
        """A folder that serves as the baseline is no part of the repository that it lies in."""
        paths = list(filter(self._settings.judges, side.ids))
        if isinstance(other, FolderSnapshot) and side.is_from_git and (folder := path_inside(other.root, side.root)):
            return [path for path in paths if not is_within(path, folder)]
        return paths

    def _not_left_out(self, side: Snapshot, other: Snapshot) -> list[str]:
        """The configuration speaks of the other side's paths, of which this side's are the ends."""
        left_out = set()
        if not other.descriptors:
            judged = self._judged(other, side)
            left_out = possible_names(path for path in other.ids if not self._settings.judges(path))
            left_out -= possible_names(judged)
        imports = {name for name, file in side.descriptors.items() if is_marked_as_import(file)}
        return [path for path in side.ids.keys() - left_out - imports if path not in self._settings.exclude]

    def _broken(self, old_paths: list[str], new_paths: list[str], old_names: Collection[str]) -> Broken:
        """A repository may hold files that are broken on purpose, and that the other side never had."""
        base_names = set(map(posixpath.basename, old_names))
        now = []
        for path in filter(self.new.failures.__contains__, new_paths):
            if self._workspace.checkout and posixpath.basename(path) not in base_names:
                self._workspace.notices.append(
                    f"{path} was not checked: it does not compile, and is not in {self.old.snapshot.label}"
                )
            else:
                now.append(path)
        return Broken(now, [path for path in old_paths if path in self.old.failures])

    def _without_copies(self, old_files: list[File], new_files: list[File]) -> list[File]:
        """A stale copy would be the closest match, and hide every change to the real file."""
        counts = Counter((file.name, file.package) for file in old_files)
        chosen: dict[tuple[str, str], File] = {}
        copies = []
        for file in sorted(new_files, key=lambda file: (file.path.count("/"), file.path)):
            key = file.name, file.package
            if counts[key] == 1 and chosen.setdefault(key, file) is not file:
                copies.append(file)
        if copies:
            copy, judged = copies[0], chosen[copies[0].name, copies[0].package]
            self._workspace.notices.append(
                f"{judged.path} was checked as {copy.name}, and not its copy {copy.path}; "
                "to choose, list the copies under `exclude`"
            )
        return [file for file in new_files if file not in copies]

    def _changed(self, old_files: list[File], new_files: list[File]) -> set[str]:
        earlier = {(file.name, file.package): file for file in old_files}
        changed = set()
        for file in new_files:
            before = earlier.pop((file.name, file.package), None)
            if not before or _differ(before, file):
                changed.add(file.path)
        names = {file.name for file in new_files}
        return changed | {file.path for file in earlier.values() if file.name not in names and file not in self._lone}


def _compiled(side: Compiler, paths: list[str]) -> list[File]:
    return [side.files[path] for path in paths if path not in side.failures]


def _differ(old: File, new: File) -> bool:
    if old.text and new.text:
        return old.text != new.text or options_files_differ(old, new)
    if same_proto(old.proto, new.proto):
        return False
    # Compilers write the parts of a custom option in different orders. Its bytes are no part of the text form.
    old_bytes, new_bytes = (sorted(file.proto.SerializePartialToString()) for file in (old, new))
    return old_bytes != new_bytes or str(old.proto) != str(new.proto)


def _repeated_names(files: list[File]) -> set[str]:
    return {name for name, count in Counter(file.name for file in files).items() if count > 1}


def _namesakes(paths: list[str], lone: LoneFileSnapshot) -> list[str]:
    whole = lone.file.resolve().as_posix()
    namesakes = [path for path in paths if posixpath.basename(path) == lone.file.name]
    return [path for path in namesakes if whole.endswith(f"/{path}")] or namesakes


def _reported(side: Compiler, paths: list[str], other: Snapshot) -> list[str]:
    """A server says nothing of the files that it does not use."""
    if not isinstance(other, ServerSnapshot) or isinstance(side.snapshot, LoneFileSnapshot):
        return paths
    base_names = set(map(posixpath.basename, other.ids))
    packages = {file.package for file in other.descriptors.values()}
    found = []
    for path in paths:
        if posixpath.basename(path) in base_names:
            source = side.resolver.source(path)
            if side.resolver.import_name(source) in other.ids:
                found.append(path)
    in_package = [path for path in found if side.resolver.source(path).header.package in packages]
    placed = set(map(posixpath.basename, in_package))
    return [path for path in found if path in in_package or posixpath.basename(path) not in placed]


def _new_homes(new: Compiler, others: set[str], old_files: list[File], new_files: list[File]) -> list[File]:
    """The files, among those that a server does not report, to which its definitions have moved."""
    lost = {element.full_name for file in old_files for element in definitions(file)}
    lost.difference_update(*(file.symbols for file in new_files))
    suspects = sorted(ImportIndex(new.resolver).mentioning(others, {name.rpartition(".")[2] for name in lost}))
    compile_together([Request(new, suspects, positions=True)])
    return [file for file in _compiled(new, suspects) if not lost.isdisjoint(file.symbols)]


def _without_dependencies(side: Snapshot, files: list[File], other_files: list[File]) -> list[File]:
    """Descriptors come with their imports, which are no part of the comparison unless both sides own them."""
    if not side.descriptors:
        return files
    theirs = {file.name for file in other_files}
    their_imports = {imported.name for file in other_files for imported in file.closure()} - theirs
    imported = {name for file in side.descriptors.values() for name in file.dependency}
    own_roots = {file.package.partition(".")[0] for file in (*other_files, *files) if file.name not in imported}

    def is_dependency(file: File) -> bool:
        if file.name not in imported:
            return file.name in their_imports
        if file.name in theirs:
            return file.name.startswith("google/protobuf/") and bool(installed(file.name))
        foreign = isinstance(side, ServerSnapshot) and file.package.partition(".")[0] not in own_roots
        return foreign or file.name in their_imports or bool(installed(file.name))

    return [file for file in files if not is_dependency(file)]


def _differing_imports(old: File, new: File) -> list[tuple[File, File]]:
    """A single file's bytes also follow the files that it imports."""
    before = {file.name: file for file in old.closure()[:-1]}
    kept = (file for file in new.closure()[:-1] if file.name in before and not installed(file.name))
    return [(before[file.name], file) for file in kept if not same_proto(before[file.name].proto, file.proto)]
