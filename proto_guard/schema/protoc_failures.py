"""Tells the failures of protoc that say nothing about a schema from those that do."""

from __future__ import annotations

import re
import signal
import sys
from collections.abc import Sequence

from proto_guard.errors import Unreadable
from proto_guard.schema.runtime_versions import UPGRADE_REMEDY

# How a program ends by its own fault. Any other end was brought on it.
_CRASH_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP")
_WINDOWS_CRASHES = (3, 0xC0000005, 0xC00000FD, 0xC0000409)  # abort, access violation, stack overflow, fast fail
_NO_MEMORY = re.compile(r"bad_alloc|^MemoryError|[Cc]annot allocate memory|failed to map segment", re.MULTILINE)
_MORE_MEMORY = "give it more memory, or raise the limit (`ulimit -v`, or the container's)"


def refuse_outside_cause(status: int, log: str, targets: Sequence[str]) -> None:
    """Raise unless the files that protoc was given are what made it fail."""
    ending = _ending(status)
    crashed = ending in _CRASH_SIGNALS or (sys.platform == "win32" and status in _WINDOWS_CRASHES)
    if (status != 1 or log.startswith("Traceback")) and _NO_MEMORY.search(log):
        raise Unreadable("protoc ran out of memory", _MORE_MEMORY)
    if ending == "SIGXCPU":
        raise Unreadable("protoc ran past the limit on processor time (SIGXCPU)", "raise the limit (`ulimit -t`)")
    if status != 1 and not crashed:
        raise Unreadable(
            f"protoc was ended from outside ({ending})",
            "run this again; if it recurs, look for a limit on memory or processor time",
        )
    if crashed and _memory_is_limited():  # a refused allocation can look like any crash
        others = f" and {len(targets) - 1} more" if len(targets) > 1 else ""
        raise Unreadable(f"protoc crashed on {targets[0]}{others} ({ending}), under a limit on memory", _MORE_MEMORY)
    if trouble := re.search(r"^out: (.*)", log, re.MULTILINE):
        raise no_room(trouble[1])
    if log.startswith("Traceback"):
        raise Unreadable(f"protoc cannot start: {log.splitlines()[-1]}", "reinstall the grpcio-tools package")
    if log.startswith(("Unknown flag", "Missing value for flag")):
        raise Unreadable(f"the protoc of this grpcio-tools is too old ({log.splitlines()[0]})", UPGRADE_REMEDY)
    if status == 1 and not log.strip():  # it could not even write why
        raise no_room("protoc could not write its output")


def no_room(reason: str | None) -> Unreadable:
    return Unreadable(
        f"cannot write temporary files: {reason}", "free some disk space, or point TMPDIR at a writable folder"
    )


def _ending(status: int) -> str:
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"exit status {status}"


def _memory_is_limited() -> bool:
    if sys.platform != "linux":  # only there are these enforced
        return False
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(limit != resource.RLIM_INFINITY for limit in limits)
