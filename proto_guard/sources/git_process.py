"""Runs git, and tells an answer of "none" from a failure to answer."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from proto_guard.errors import Unreadable
from proto_guard.interrupts import uninterrupted
from proto_guard.reading import ANY_FILE
from proto_guard.sources.git_program import executable
from proto_guard.sources.listing import encode_path
from proto_guard.urls import without_credentials

_LOCATION = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PATHSPEC_MODES = ("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
# After these git goes on as if the thing were not there, and may even exit 0. A remote's HEAD often dangles harmlessly.
_DAMAGE = r"(?m)^(fatal: |error: Could not read |warning: ignoring broken ref (?!refs/remotes/.*/HEAD$))"


class GitObject(NamedTuple):
    id: str
    kind: str
    data: bytes


@contextlib.contextmanager
def _unset(names: tuple[str, ...]) -> Iterator[None]:
    """GitPython can add to a command's environment but not remove from it."""
    saved = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(saved)


class Command:
    """A git command that runs while its caller does something else."""

    def __init__(self, folder: Path, arguments: tuple[str, ...], location: Mapping[str, str]) -> None:
        self._arguments = arguments
        program = executable()  # first, because importing GitPython fails without git

        from git.cmd import Git
        from git.exc import GitCommandNotFound

        wrapper: Any = Git(folder)
        try:
            with uninterrupted(), _unset(_LOCATION + _PATHSPEC_MODES):
                # The handle ends the process when it is collected.
                self._handle = wrapper.execute(
                    [program, *arguments],
                    as_process=True,
                    istream=subprocess.PIPE,
                    env={**location, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_FLUSH": "1"},
                )
        except GitCommandNotFound as error:
            raise Unreadable(f"{program} cannot start: {error.__cause__}", "reinstall git") from error
        self.process: subprocess.Popen[bytes] = self._handle.proc
        self.complaint = ""

    def attempt(self, stdin: bytes | None = None) -> bytes | None:
        """The output, or None if git failed."""
        output, errors = self.process.communicate(stdin)
        self.complaint = without_credentials(errors.decode(errors="replace").strip())
        return None if self.process.returncode else output

    def output(self, stdin: bytes | None = None) -> bytes:
        output = self.attempt(stdin)
        if output is None or self._met_damage():
            raise self.failure()
        return output

    def answer(self) -> bytes | None:
        """For a command that says "there is none" with exit status 1."""
        output = self.attempt()
        if self.process.returncode not in (0, 1) or self._met_damage():
            raise self.failure()
        return output

    def _met_damage(self) -> bool:
        return bool(self.complaint and re.search(_DAMAGE, self.complaint))

    def failure(self) -> Unreadable:
        why = self.complaint or f"it ended with status {self.process.returncode}"
        return Unreadable(f"git {self._arguments[0]} failed: {why}", "fix what git reports, and retry")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class ObjectReader:
    """One `git cat-file --batch`, started again whenever it has ended."""

    def __init__(self, start: Callable[..., Command]) -> None:
        self._start = start
        self._command: Command | None = None

    def read(self, names: Sequence[str]) -> list[GitObject | None]:
        """None for each that git did not give whole, or that is over the size limit."""
        self._command = self._command or self._start("cat-file", "--batch")
        pipe = self._command.process.stdin
        assert pipe
        with contextlib.suppress(OSError):  # the answers then show that git has exited
            pipe.write(encode_path("\n".join(names)) + b"\n")
            pipe.flush()
        return [self._next() for _ in names]

    def _next(self) -> GitObject | None:
        pipe = self._command.process.stdout if self._command else None
        header = pipe.readline() if pipe else b""
        if not pipe or not header.endswith(b"\n"):  # git exits on some bad names, and when a partial clone cannot fetch
            self.stop()
            return None
        *words, size = header.split()
        if not size.isdigit():
            return None
        if int(size) > ANY_FILE.size:
            self.stop()
            return None
        data = pipe.read(int(size))
        if pipe.read(1) != b"\n":  # git met damage halfway, or was killed
            self.stop()
            return None
        return GitObject(words[0].decode(), words[1].decode(), data)

    def stop(self) -> None:
        if self._command:
            self._command.stop()
            self._command = None
