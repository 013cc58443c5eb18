"""Compiles the files of one side on demand, and keeps why the others do not compile."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from proto_guard.console import Progress, no_progress
from proto_guard.errors import CannotJudge
from proto_guard.interrupts import uninterrupted
from proto_guard.schema.batches import Batch, plan
from proto_guard.schema.imports import ImportPaths, Resolver
from proto_guard.schema.model import File
from proto_guard.schema.protoc import Diagnostic, Outcome, Run
from proto_guard.schema.runtime_versions import imported_names, require_runtime_for
from proto_guard.schema.staging import Gaps, Staging
from proto_guard.sources.described import DescribedSnapshot
from proto_guard.sources.snapshot import Snapshot

_NO_GAPS = Gaps()
_MAX_RUNS = 8
_SLOW_BATCH_BYTES = 1_000_000
_LEGACY_ENUM_NAMES = "if you ignore case and strip out the enum name prefix"
_CLASH = r"is already defined|has already been used"


class Managed(Protocol):
    """A build that hands generators other options than the written ones."""

    def apply(self, file: File) -> None: ...

    def go_package(self, path: str, package: str) -> str: ...

    def outer_classes(self, paths: Iterable[str]) -> dict[str, str]: ...


class Compiler:
    def __init__(
        self, snapshot: Snapshot, paths: ImportPaths, managed: Managed | None = None, *, retain_options: bool = True
    ) -> None:
        if isinstance(snapshot, DescribedSnapshot):  # all of it: what was dropped may be all that changed
            for name, file in snapshot.descriptors.items():
                require_runtime_for(f"{name} in {snapshot.label}", file)
        self.snapshot = snapshot
        self.resolver = Resolver(snapshot, paths)
        self.managed = managed
        self.retain_options = retain_options
        self.files: dict[str, File] = {}
        self.failures: dict[str, CannotJudge] = {}
        self.needed: dict[str, list[str]] = {}  # a failed file's path -> all the import names that it leads to
        self._legacy_enums: set[str] = set()  # the paths that need an older compiler's leniency

    def compile(self, paths: Iterable[str], *, positions: bool = False) -> list[File]:
        """The compiled files, in order. Raises for the first that does not compile."""
        wanted = list(paths)
        compile_together([Request(self, wanted, positions)])
        for path in wanted:
            if path in self.failures:
                raise self.failures[path]
        return [self.files[path] for path in wanted]

    def _pending(self, paths: Iterable[str], positions: bool) -> list[str]:
        def done(path: str) -> bool:
            return path in self.files and (not positions or self.files[path].source_info is not None)

        return sorted(path for path in set(paths) if path not in self.failures and not done(path))

    def _accept(self, batch: Batch, staging: Staging, outcome: Outcome, positions: bool) -> None:
        from google.protobuf.descriptor_pb2 import SourceCodeInfo

        files = {}
        shared_runtime: list[object] = []
        for proto in outcome.files:
            source = batch.sources.get(proto.name)
            file = files[proto.name] = File(source.path if source else proto.name, proto)
            file.shared_runtime = shared_runtime
            file.snapshot = self.snapshot
            gaps = staging.gaps.get(proto.name, _NO_GAPS)
            file.missing_imports = gaps.imports
            file.unread_options = gaps.options
            file.opaque_options = gaps.enum_options
            file.opaque_spellings = gaps.spellings
            file.text = source.text if source and not source.descriptor else None
            file.options_text = self.snapshot.options_of(file.path)
            if positions:
                file.source_info = SourceCodeInfo()
                file.source_info.CopyFrom(proto.source_code_info)
            proto.ClearField("source_code_info")
        for file in files.values():
            file.imports = [files[name] for name in imported_names(file.proto) if name in files]
            if self.managed and file.path in self.snapshot.ids:
                self.managed.apply(file)
        for path, name in batch.targets.items():
            files[name].root = self.resolver.configured_root(path)
            self.files.setdefault(path, files[name]).source_info = files[name].source_info

    def _reject(self, batch: Batch, staging: Staging, outcome: Outcome) -> list[list[str]]:
        """Record what failed for good, and return the groups of files to try again."""
        from proto_guard.schema.diagnosis import explain, explain_crash, refuse_later_editions

        refuse_later_editions(filter(None, batch.sources.values()))
        paths = list(batch.targets)
        if outcome.crash:
            if len(paths) == 1:
                self._fail(batch, paths[0], explain_crash(self.resolver.source(paths[0]), outcome.crash))
                return []
            return _halves(paths)
        if self._allow_legacy_enums(batch, outcome):
            return [paths]
        errors: dict[str, list[Diagnostic]] = {}
        for error in outcome.errors:
            errors.setdefault(error.name, []).append(error)
        clashing = {name for name, found in errors.items() if any(re.search(_CLASH, error.text) for error in found)}
        clashing.update([name for name in errors if clashing.intersection(staging.opaque_files(name))])
        sound, doubtful = [], []
        explained: dict[tuple[str, bool], CannotJudge] = {}
        for path, name in batch.targets.items():
            bad = [imported for imported in batch.imports_of(name) if imported in errors]
            if not bad:
                sound.append(path)
            elif len(paths) > 1 and clashing.intersection(bad):
                doubtful.append(path)  # two files that define one name may each be fine alone
            else:
                cause = next(found for found in errors if found in bad)
                source = batch.sources[cause]
                assert source
                is_import = cause != name
                if (cause, is_import) not in explained:
                    names = [name for name, other in batch.sources.items() if other is source]
                    found = [error for it in (*staging.opaque_files(cause), cause) for error in errors.get(it, ())]
                    explained[cause, is_import] = explain(
                        source, found, names, batch.missing_for(cause), is_import=is_import
                    )
                self._fail(batch, path, explained[cause, is_import])
        if len(sound) == len(paths):
            raise AssertionError(f"protoc failed without blaming an input: {outcome.errors}")
        return [sound, *(_halves(doubtful) if len(doubtful) > len(sound) else [doubtful])]

    def _allow_legacy_enums(self, batch: Batch, outcome: Outcome) -> bool:
        """Whether that makes another try worth while."""
        sources = (batch.sources[error.name] for error in outcome.errors if _LEGACY_ENUM_NAMES in error.text)
        paths = {source.path for source in sources if source} - self._legacy_enums
        self._legacy_enums |= paths
        return bool(paths)

    def _fail(self, batch: Batch, path: str, failure: CannotJudge) -> None:
        self.failures[path] = failure
        self.needed[path] = batch.imports_of(batch.targets[path])


def _halves(paths: list[str]) -> list[list[str]]:
    return [paths[: len(paths) // 2], paths[len(paths) // 2 :]]


class Request(NamedTuple):
    compiler: Compiler
    paths: Iterable[str]
    positions: bool = False


class _Job:
    """One batch on its way through protoc."""

    def __init__(self, request: Request, batch: Batch) -> None:
        self.request = request
        self.batch = batch
        self.staging = Staging(batch, request.compiler._legacy_enums)
        self.run = Run()

    def start(self) -> None:
        targets = list(self.batch.targets.values())
        retain_options = self.request.compiler.retain_options
        self.run.start(self.staging.contents, targets, positions=self.request.positions, retain_options=retain_options)


def _jobs(request: Request) -> Iterator[_Job]:
    for batch in plan(request.compiler.resolver, list(request.paths), request.compiler.failures):
        yield _Job(request, batch)


def compile_together(
    requests: Sequence[Request], progress: Progress = no_progress, meanwhile: Callable[[], None] | None = None
) -> None:
    """In parallel. Results land in each compiler's `files` and `failures`."""
    total = finished = 0
    waiting: deque[Iterator[_Job]] = deque()
    for request in requests:
        pending = request.compiler._pending(request.paths, request.positions)
        total += len(pending)
        waiting.append(_jobs(request._replace(paths=pending)))
    running: deque[_Job] = deque()
    width = min(_MAX_RUNS, (os.cpu_count() or 1) + 1)
    try:
        while waiting or running:
            if waiting and len(running) < width:
                if job := next(waiting[0], None):
                    running.append(job)  # first, so that it is cleaned up however starting ends
                    job.start()
                else:
                    waiting.popleft()
                continue
            if meanwhile:
                meanwhile()
                meanwhile = None
            job = running[0]
            while job.batch.size > _SLOW_BATCH_BYTES and not job.run.done(within=0.25):
                progress(f"compiled {finished} of {total} files")
            outcome = job.run.finish()
            running.popleft()
            compiler = job.request.compiler
            if outcome.files:
                compiler._accept(job.batch, job.staging, outcome, job.request.positions)
                finished += len(job.batch.targets)
            else:
                retries = compiler._reject(job.batch, job.staging, outcome)
                waiting += (_jobs(job.request._replace(paths=paths)) for paths in retries)
            progress(f"compiled {finished} of {total} files")
    finally:
        with uninterrupted():
            for job in running:
                job.run.abandon()
