"""One run of protoc over a set of files that agree on what each import name means."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING, NamedTuple

from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.interrupts import uninterrupted
from proto_guard.leftovers import clear_leftovers, scratch_folder
from proto_guard.schema.sources import compiler_folder
from proto_guard.schema.text import escaped

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    Contents = Mapping[str, bytes | FileDescriptorProto]

# protoc is given one file that imports all the others. It then reports every bad file, not only the first,
# and no name of the user's is on a command line, where `-`, `@`, `=` and `:` mean something.
_ENTRY = "proto-guard-entry.proto"
_CHILD = os.path.join(os.path.dirname(__file__), "protoc_child.py")
# protoc spends a quarter of its time in glibc's malloc, and much less if that keeps freed blocks at hand.
_TUNING = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=65535:glibc.malloc.top_pad=4000000"}
_DIAGNOSTIC = re.compile(r"(.*?)(?::(\d+):(\d+))?: (.*)")


class Diagnostic(NamedTuple):
    name: str
    line: int | None
    column: int  # as protoc counts, from 0
    text: str


class Outcome(NamedTuple):
    files: Sequence[FileDescriptorProto]  # each after its imports; empty on failure
    errors: Sequence[Diagnostic]
    crash: str | None


def _launch(folder: str, arguments: Sequence[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-I", "-S", _CHILD, str(compiler_folder().parent), *arguments]
    return subprocess.Popen(
        command, cwd=folder, env=_TUNING | os.environ, stdin=subprocess.DEVNULL, stdout=log, stderr=log
    )


class Run:
    """It works in a temporary folder. Whoever calls `start` must see that `finish` or `abandon` removes that."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._targets: Sequence[str] = ()
        self._staged: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._folder = ""
        self._cleanup = contextlib.ExitStack()

    def start(self, contents: Contents, targets: Sequence[str], *, positions: bool, retain_options: bool) -> None:
        self._names = set(contents)
        self._targets = targets
        flags = ["--include_source_info"] * positions + ["--retain_options"] * retain_options
        try:
            with uninterrupted():
                self._folder = scratch_folder(self._cleanup)
                self._start(contents, targets, flags)
        except OSError as error:
            from proto_guard.schema.protoc_failures import no_room

            raise no_room(error.strerror) from error
        clear_leftovers(os.path.dirname(self._folder))  # while protoc starts
        # Before the next run starts, which on two cores would compete with this process.
        import google.protobuf.descriptor_pb2  # noqa: F401

    def _start(self, contents: Contents, targets: Sequence[str], flags: list[str]) -> None:
        arguments = ["-Iin", "-oout", "--include_imports", *flags, _ENTRY]
        imports = "".join(f'import public "{escaped(name)}";\n' for name in targets)
        entry = f'syntax = "proto2";\noption optimize_for = LITE_RUNTIME;\n{imports}'.encode()
        texts = {name: text for name, text in contents.items() if isinstance(text, bytes)} | {_ENTRY: entry}
        for folder in {name.rpartition("/")[0] for name in texts}:
            os.makedirs(os.path.join(self._folder, "in", folder), exist_ok=True)
        for name, text in texts.items():
            self._write(f"in/{name}", text)
        if described := [file for file in contents.values() if not isinstance(file, bytes)]:
            from google.protobuf.descriptor_pb2 import FileDescriptorSet

            self._write("described", FileDescriptorSet(file=described).SerializePartialToString())
            arguments.append("--descriptor_set_in=described")
        with open(os.path.join(self._folder, "log"), "wb") as log:
            self._process = _launch(self._folder, arguments, log)

    def _write(self, name: str, data: bytes) -> None:
        with open(os.path.join(self._folder, name), "wb") as file:
            file.write(data)
        self._staged.append(file.name)

    def _read(self, name: str) -> bytes:
        with open(os.path.join(self._folder, name), "rb") as file:
            return file.read()

    def done(self, within: float) -> bool:
        assert self._process
        try:
            self._process.wait(within)
        except subprocess.TimeoutExpired:
            return False
        return True

    def finish(self) -> Outcome:
        """A failure in the outcome is the files' own. Any other is raised."""
        assert self._process
        try:
            status = self._process.wait()
            return self._failure(status) if status else self._success()
        finally:
            self.abandon()

    def _success(self) -> Outcome:
        from google.protobuf.descriptor_pb2 import FileDescriptorSet
        from google.protobuf.message import DecodeError

        try:
            files = FileDescriptorSet.FromString(self._read("out")).file
        except UnicodeDecodeError as refusal:
            raise CannotJudge(
                "a schema has a string that is not UTF-8, which the pure-Python Protobuf runtime cannot read",
                "unset PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION, or make that field `bytes`",
            ) from refusal
        except DecodeError as refusal:  # upb says the same when it lacks memory
            if "UTF-8" in str(refusal):  # it reads the options whose generated module this process has imported
                raise CannotJudge("an option has text that is not UTF-8", "save the schemas as UTF-8") from refusal
            raise Unreadable(f"cannot read protoc's output: {refusal}", "check free memory and disk space") from refusal
        return Outcome([file for file in files if file.name != _ENTRY], (), None)

    def _failure(self, status: int) -> Outcome:
        from proto_guard.schema.protoc_failures import refuse_outside_cause

        if not all(map(os.path.exists, self._staged)):
            raise Unreadable(
                "protoc's temporary files were removed while it ran", "run this again, or point TMPDIR elsewhere"
            )
        log = self._read("log").decode(errors="replace")
        refuse_outside_cause(status, log, self._targets)
        if status != 1:
            return Outcome((), (), f"exit status {status}")
        errors = [error for line in log.splitlines() if (error := self._diagnostic(line))]
        return Outcome((), errors, None if errors else log.strip().splitlines()[-1])

    def _diagnostic(self, line: str) -> Diagnostic | None:
        line = line.removeprefix("in/") if line.partition(":")[0] not in self._names else line
        # A name may hold ": " itself, so try each place where it could end.
        for end in (found.start() for found in re.finditer(":", line)):
            found = _DIAGNOSTIC.fullmatch(line, end)
            if found and not found[1] and line[:end] in self._names and not found[4].startswith("warning:"):
                return Diagnostic(line[:end], int(found[2]) if found[2] else None, int(found[3] or 1) - 1, found[4])
        return None

    def abandon(self) -> None:
        with uninterrupted():
            if self._process:
                self._process.kill()  # nothing, if it has ended
                self._process.wait()
            self._cleanup.close()
