"""The Python API. docs/reference/python.md describes it, and `proto-guard check` and `compare` call it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard.checker import check as checker
from proto_guard.checker.options import DEFAULT_TIMEOUT, Options
from proto_guard.checker.versions import Version, leave_out_nested, open_version, version_in_memory
from proto_guard.checker.workspace import open_repository, without_repository
from proto_guard.console import no_progress
from proto_guard.errors import CannotJudge, blaming_the_environment, suggestion
from proto_guard.findings.finding import Verdict
from proto_guard.languages.known import LANGUAGES
from proto_guard.levels import (
    JSON_READERS,
    LEVELS,
    READERS,
    SEVERITIES,
    JsonReaders,
    Level,
    Readers,
    Severity,
)
from proto_guard.memo import forget

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

StrPath = str | os.PathLike[str]


def compare(
    old: StrPath | FileDescriptorSet,
    new: StrPath | FileDescriptorSet,
    *,
    level: Level | None = None,
    readers: Readers | None = None,
    languages: Sequence[str] = (),
    json_readers: JsonReaders | None = None,
    fail_on: Severity | None = None,
    config: StrPath | None = None,
    imports: Sequence[StrPath] = (),
    headers: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
) -> Verdict:
    """Judge `new` against `old`, without git.

    Each is a `.proto` file, a folder, a descriptor set or buf image, a `FileDescriptorSet` message, or the `grpc://`
    or `grpcs://` address of a server. The keywords are the command's flags; what is left out comes from the
    configuration. Raises `CannotJudge` where the command would exit 2.
    """
    options = _options(level, readers, languages, json_readers, fail_on, config, imports, headers, timeout)
    with _as_a_guest():
        notices: list[str] = []
        baseline, candidate = _side("old", old, options, notices), _side("new", new, options, notices)
        leave_out_nested(baseline, candidate)
        if not baseline.snapshot.ids:
            if not candidate.snapshot.ids:
                cause = f"neither {baseline.label} nor {candidate.label} holds a .proto file"
                raise CannotJudge(cause, "check the two paths")
            notices.append(f"{baseline.label} holds no .proto file, so everything counts as new")
        workspace = without_repository(options, candidate, progress or no_progress)
        workspace.notices.extend(notices)
        return checker.check(workspace, [baseline])


def check(
    repository: StrPath = ".",
    *,
    against: Sequence[StrPath] = (),
    shipped: Sequence[str] = (),
    staged: bool = False,
    paths: Sequence[StrPath] = (),
    all_files: bool = False,
    level: Level | None = None,
    readers: Readers | None = None,
    languages: Sequence[str] = (),
    json_readers: JsonReaders | None = None,
    fail_on: Severity | None = None,
    config: StrPath | None = None,
    imports: Sequence[StrPath] = (),
    headers: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[str], None] | None = None,
) -> Verdict:
    """Judge a repository's work tree, or with `staged` its index, against each baseline.

    It does what the command does when it is run in the folder `repository`, so relative paths start there. The
    keywords are the command's flags; what is left out comes from the configuration. Raises `CannotJudge` where the
    command would exit 2.
    """
    if not os.path.isdir(repository):
        raise CannotJudge(f"{os.fspath(repository)} is not a folder", "give a folder in a git repository")
    options = _options(level, readers, languages, json_readers, fail_on, config, imports, headers, timeout)._replace(
        folder=Path(repository),
        against=_texts(against),
        shipped=_texts(shipped),
        staged=staged,
        paths=list(map(Path, _texts(paths))),
        all_files=all_files,
    )
    with _as_a_guest(), open_repository(options, progress or no_progress) as workspace:
        return checker.check(workspace)


@contextlib.contextmanager
def _as_a_guest() -> Iterator[None]:
    """Only `CannotJudge` gets out, and no compiled schema stays behind."""
    try:
        with blaming_the_environment():
            yield
    finally:
        forget()


def _options(
    level: Level | None,
    readers: Readers | None,
    languages: Sequence[str],
    json_readers: JsonReaders | None,
    fail_on: Severity | None,
    config: StrPath | None,
    imports: Sequence[StrPath],
    headers: Sequence[str],
    timeout: float,
) -> Options:
    for name, value, choices in (
        ("level", level, LEVELS),
        ("readers", readers, READERS),
        *(("a language", name, LANGUAGES) for name in _texts(languages)),
        ("json_readers", json_readers, JSON_READERS),
        ("fail_on", fail_on, SEVERITIES),
    ):
        if value is not None and value not in choices:
            raise CannotJudge(f'{name} cannot be "{value}"', suggestion(str(value), choices))
    return Options(
        level=level,
        readers=readers,
        languages=_texts(languages),
        json_readers=json_readers,
        fail_on=fail_on,
        config=Path(config) if config else None,
        imports=list(map(Path, _texts(imports))),
        headers=_texts(headers),
        timeout=timeout,
    )


def _texts(values: Iterable[StrPath] | StrPath | None) -> list[str]:
    """One text must not be taken for a list of its letters."""
    if isinstance(values, str | os.PathLike):
        return [os.fspath(values)]
    return [os.fspath(value) for value in values or ()]


def _side(label: str, side: StrPath | FileDescriptorSet, options: Options, notices: list[str]) -> Version:
    if isinstance(side, str | os.PathLike):
        return open_version(os.fspath(side), options, notices)
    if type(side).__name__ != "FileDescriptorSet":
        raise TypeError(f"{label} must be a path or a FileDescriptorSet, not {type(side).__name__}")
    return version_in_memory(label, side)
