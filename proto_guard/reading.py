"""Reading a file, a pipe or a device within a limit. docs/troubleshooting.md lists the limits."""

from __future__ import annotations

import errno
import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

from proto_guard.errors import Unreadable

MIB = 2**20
_PIPE_SECONDS = 60
_WRITER_SECONDS = 2
_NO_WAITING = getattr(os, "O_NONBLOCK", 0)  # Windows has none


class Limit(NamedTuple):
    size: int
    what: str
    remedy: str

    def check(self, label: str, size: int) -> None:
        if size > self.size:
            raise Unreadable(f"{label} is over the size limit of {self.size // MIB} MiB for {self.what}", self.remedy)


SCHEMA = Limit(64 * MIB, "one file", "split the file, or list it under `exclude`")
DESCRIPTOR_SET = Limit(256 * MIB, "a descriptor set", "write it without source info, or for fewer files")
CONFIGURATION = Limit(4 * MIB, "configuration", "check that it is the right file, and remove unused waivers")
BUF_FILE = Limit(MIB, "a buf file", "check that it is the right file, and name folders in it rather than files")
CI_EVENT = Limit(32 * MIB, "a CI event", "name the baseline with --against")
ANY_FILE = Limit(DESCRIPTOR_SET.size, "any file", "check that it is the right file")


def read_whole(path: Path, limit: Limit, label: str | None = None) -> bytes:
    """`label` names the file in an error."""
    label = label or str(path)
    try:
        limit.check(label, os.stat(path).st_size)
        data = read_start(path, limit.size + 1)
    except OSError as error:
        raise cannot_read(label, error) from error
    limit.check(label, len(data))
    return data


def cannot_read(label: str, error: OSError) -> Unreadable:
    return Unreadable(f"cannot read {label}: {error.strerror}", "check the file and its permissions")


def read_start(path: str | Path, count: int) -> bytes:
    """The first `count` bytes, or all if there are fewer."""
    with open(path, "rb", buffering=0, opener=_open_at_once) as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size < count:
            return file.readall()
        if file.isatty():
            raise OSError(errno.EINVAL, "it is a terminal")
        is_pipe = stat.S_ISFIFO(status.st_mode)
        if is_pipe:
            _wait_for_data(file.fileno(), _WRITER_SECONDS)  # its writer may not have opened it yet
        data = _read_stream(file.fileno(), count)
    if is_pipe and not data:  # its writer failed, or there is none: that must not pass for an empty file
        raise OSError(errno.EPIPE, "it is a pipe, and nothing was written to it")
    return data


def _open_at_once(path: str, flags: int) -> int:
    """Opening a pipe would otherwise wait for a writer, for ever."""
    return os.open(path, flags | _NO_WAITING)


def _read_stream(descriptor: int, count: int) -> bytes:
    deadline = time.monotonic() + _PIPE_SECONDS
    chunks = []
    while count:
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise OSError(errno.ETIMEDOUT, f"it did not end within the limit of {_PIPE_SECONDS} s")
        try:
            chunk = os.read(descriptor, min(count, MIB))
        except BlockingIOError:
            _wait_for_data(descriptor, remaining)
            continue
        if not chunk:
            break
        chunks.append(chunk)
        count -= len(chunk)
    return b"".join(chunks)


def _wait_for_data(descriptor: int, seconds: float) -> None:
    import selectors

    if _NO_WAITING:
        with selectors.DefaultSelector() as selector:
            selector.register(descriptor, selectors.EVENT_READ)
            selector.select(seconds)
