"""Compiles the files of one side on demand, and explains the ones that do not compile."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from proto_guard.console import Progress
from proto_guard.errors import CannotJudge
from proto_guard.files import diagnose_text
from proto_guard.schema.batches import Batch, plan
from proto_guard.schema.imports import ImportPaths, Resolver
from proto_guard.schema.model import File
from proto_guard.schema.protoc import Diagnostic, Outcome, Run
from proto_guard.schema.sources import Source
from proto_guard.schema.text import character_column, nesting_depth
from proto_guard.snapshots.snapshot import Snapshot

if TYPE_CHECKING:
    from proto_guard.schema.runtime import Runtime

MAX_NESTING = 30
_SHOWN_ERRORS = 5
_MAX_RUNS = 8
_CLASH = re.compile(r"is already defined|has already been used")
_UNDEFINED = re.compile(r"is not defined|is resolved to")


class Compiler:
    def __init__(
        self, snapshot: Snapshot, paths: ImportPaths | None = None, described: Mapping[str, Source] | None = None
    ) -> None:
        self.snapshot = snapshot
        self.resolver = Resolver(snapshot, paths or ImportPaths(), described)
        self.files: dict[str, File] = {}
        self.failures: dict[str, CannotJudge] = {}
        self.missing: dict[str, list[str]] = {}  # a compiled file's path -> the imports that it did without

    def compile(self, paths: Iterable[str], *, positions: bool = False) -> list[File]:
        """The compiled files, in order. Raises for the first that does not compile."""
        wanted = list(paths)
        compile_together([(self, wanted, positions)])
        for path in wanted:
            if path in self.failures:
                raise self.failures[path]
        return [self.files[path] for path in wanted]

    def _pending(self, paths: Iterable[str], positions: bool) -> list[str]:
        def done(path: str) -> bool:
            return path in self.files and (not positions or self.files[path].source_info is not None)

        return sorted(path for path in set(paths) if path not in self.failures and not done(path))

    def _accept(self, batch: Batch, outcome: Outcome, dropped: Mapping[str, frozenset[str]], positions: bool) -> None:
        from google.protobuf.descriptor_pb2 import SourceCodeInfo

        files = {}
        shared_runtime: list[Runtime] = []
        for proto in outcome.files:
            source = batch.sources[proto.name]
            file = files[proto.name] = File(source.path if source else proto.name, proto)
            file.shared_runtime = shared_runtime
            file.unread_options = dropped.get(proto.name, frozenset())
            file.text = source.text if source and not source.descriptor else None
            if positions:
                file.source_info = SourceCodeInfo()
                if batch.targets.get(file.path) == proto.name:
                    file.source_info.CopyFrom(proto.source_code_info)
            proto.ClearField("source_code_info")
        for file in files.values():
            names = (*file.proto.dependency, *file.proto.option_dependency)
            file.imports = [files[name] for name in names if name in files]
        for path, name in batch.targets.items():
            self.files.setdefault(path, files[name]).source_info = files[name].source_info
            if name in dropped:
                self.missing[path] = batch.missing_for(name)

    def _reject(self, batch: Batch, outcome: Outcome) -> list[list[str]]:
        """Record what failed for good, and return the groups of files to try again."""
        paths = list(batch.targets)
        if outcome.crash:
            if len(paths) == 1:
                self.failures[paths[0]] = _crash(batch, batch.targets[paths[0]], outcome.crash)
                return []
            return _halves(paths)
        errors: dict[str, list[Diagnostic]] = {}
        for error in outcome.errors:
            errors.setdefault(error.name, []).append(error)
        clashing = {name for name, found in errors.items() if any(_CLASH.search(error.text) for error in found)}
        sound, doubtful = [], []
        for path, name in batch.targets.items():
            bad = [imported for imported in batch.imports_of(name) if imported in errors]
            if not bad:
                sound.append(path)
            elif len(paths) > 1 and clashing.intersection(bad):
                doubtful.append(path)  # two files that define one name may each be fine alone
            else:
                cause = next(found for found in errors if found in bad)
                self.failures[path] = self._explain(batch, cause, errors[cause])
        if len(sound) == len(paths):
            raise AssertionError(f"protoc failed without blaming an input: {outcome.errors}")
        return [sound, *(_halves(doubtful) if len(doubtful) > len(sound) else [doubtful])]

    def _explain(self, batch: Batch, name: str, errors: list[Diagnostic]) -> CannotJudge:
        source = batch.sources[name]
        assert source
        if named := diagnose_text(source.path, source.text):
            return named
        lines = source.text.split(b"\n")
        shown = [_describe(source.path, lines, error) for error in errors[:_SHOWN_ERRORS]]
        if len(errors) > _SHOWN_ERRORS:
            shown.append(f"and {len(errors) - _SHOWN_ERRORS} more")
        missing = batch.missing_for(name)
        if missing and any(_UNDEFINED.search(error.text) for error in errors):
            remedy = (
                "provide it with `-I DIR`, or list a folder or a descriptor set under `include` in proto-guard.toml"
            )
            if self.snapshot.absent_submodules():
                remedy = f"run `git submodule update --init`, or {remedy}"
            names = ", ".join(f'"{name}"' for name in missing)
            return CannotJudge(
                "\n".join([f"{source.path} needs types from an import that was not found: {names}", *shown]), remedy
            )
        return _too_deep(source) or CannotJudge(
            "\n".join([f"{source.path} does not compile", *shown]),
            "correct the schema; if it is broken on purpose, list it under `exclude` in proto-guard.toml",
        )


def _describe(path: str, lines: list[bytes], error: Diagnostic) -> str:
    if error.line is None:
        return f"{path}: {error.text}"
    line = lines[error.line - 1] if error.line <= len(lines) else b""
    return f"{path}:{error.line}:{character_column(line, error.column)}: {error.text}"


def _halves(paths: list[str]) -> list[list[str]]:
    return [paths[: len(paths) // 2], paths[len(paths) // 2 :]]


def _too_deep(source: Source) -> CannotJudge | None:
    depth = nesting_depth(source.text)
    if depth <= MAX_NESTING:
        return None
    return CannotJudge(
        f"{source.path} does not compile: it nests {depth} deep, and the limit on nesting is about {MAX_NESTING}",
        "flatten it, or list it under `exclude` in proto-guard.toml",
    )


def _crash(batch: Batch, name: str, how: str) -> CannotJudge:
    sources = [source for imported in batch.imports_of(name) if (source := batch.sources[imported])]
    return next(filter(None, map(_too_deep, sources)), None) or CannotJudge(
        f"the compiler crashed on {sources[0].path} ({how})",
        "simplify that file or its imports, or list it under `exclude` in proto-guard.toml",
    )


Request = tuple[Compiler, Iterable[str], bool]


def compile_together(
    requests: Sequence[Request], progress: Progress | None = None, meanwhile: Callable[[], None] | None = None
) -> None:
    """Compile (compiler, paths, with positions) in parallel. Results land in each compiler's `files` and `failures`."""
    wanted = [(compiler, compiler._pending(paths, positions), positions) for compiler, paths, positions in requests]
    total = sum(len(paths) for _, paths, _ in wanted)
    finished = 0

    def jobs(compiler: Compiler, paths: list[str], positions: bool) -> Iterator[tuple[Compiler, Batch, bool]]:
        return ((compiler, batch, positions) for batch in plan(compiler.resolver, paths, compiler.failures))

    waiting = deque(jobs(*request) for request in wanted)
    running: deque[tuple[Compiler, Batch, bool, Mapping[str, frozenset[str]], Run]] = deque()
    width = min(_MAX_RUNS, (os.cpu_count() or 1) + 1)
    try:
        while waiting or running:
            if waiting and len(running) < width:
                if job := next(waiting[0], None):
                    compiler, batch, positions = job
                    contents, dropped = batch.contents()
                    running.append((*job, dropped, Run(contents, list(batch.targets.values()), positions=positions)))
                else:
                    waiting.popleft()
                continue
            if meanwhile:
                meanwhile()
                meanwhile = None
            compiler, batch, positions, dropped, run = running[0]
            while progress and batch.size > 1_000_000 and not run.done(within=0.25):
                progress.update(f"compiled {finished} of {total} files")
            outcome = run.finish()
            running.popleft()
            if outcome.files:
                compiler._accept(batch, outcome, dropped, positions)
                finished += len(batch.targets)
            else:
                waiting.extend(jobs(compiler, paths, positions) for paths in compiler._reject(batch, outcome))
            if progress:
                progress.update(f"compiled {finished} of {total} files")
    finally:
        for *_, run in running:
            run.abandon()
