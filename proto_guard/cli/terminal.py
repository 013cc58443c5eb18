"""pre-commit hides the output of a hook that passes, so its warnings also go straight to where the user looks."""

from __future__ import annotations

import os
import re
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

from proto_guard.console import printable
from proto_guard.findings.finding import Verdict
from proto_guard.report.phrases import place

_DEVICE = "CON" if os.name == "nt" else "/dev/tty"
_SHOWN = 5
_PRE_COMMIT = re.compile(rb"(.*/|-m)?(pre[-_]commit|prek)")  # a word of its command line
_WRAPPERS = 3  # the processes, such as `uv run` or a shell, that may stand between pre-commit and the hook


def show_hidden(root: Path, verdict: Verdict, fixture_notices: Sequence[str]) -> None:
    # Reworking what never shipped is everyday work, and not worth an interruption.
    findings = [it for it in verdict.findings if it.waived is None and not it.never_shipped]
    lines = [f"warning[{it.rule}]: {place(it)}: {it.headline}; fix: {it.fix}" for it in findings]
    notices = dict.fromkeys([*verdict.notices, *fixture_notices])
    lines[:0] = (f"warning: {' '.join(notice.split())}" for notice in notices)
    if not lines:
        return

    from proto_guard.cli.hook_entry import HookEntry

    if HookEntry(root).is_verbose:
        return
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more; `verbose: true` on the hook shows them all"]
    # pre-commit has begun the line that it will end with "Passed".
    text = "\n" + "".join(f"proto-guard: {printable(line)}\n" for line in lines)
    if not _write(_DEVICE, text):
        _write_to_log(text)


def has_terminal() -> bool:
    return _write(_DEVICE, "")


def _write(path: str, text: str, flags: int = 0) -> bool:
    try:
        # Without O_CREAT, so that a missing device never becomes a file.
        with open(os.open(path, os.O_WRONLY | flags), "w", errors="backslashreplace") as output:
            output.write(text)
    except OSError:
        return False
    return True


def _write_to_log(text: str) -> bool:
    """Without a terminal, as in CI or a GUI client, Linux still lets us join pre-commit's own output."""
    if sys.platform != "linux":
        return False
    try:
        process = _pre_commit_process()
        if not process or not _takes_a_second_writer(process):
            return False
    except OSError:
        return False
    return _write(f"{process}/fd/1", text, os.O_APPEND | os.O_NONBLOCK | os.O_NOCTTY)


def _pre_commit_process() -> Path | None:
    parent = str(os.getppid())
    for _ in range(_WRAPPERS + 1):
        process = Path("/proc", parent)
        program = (process / "cmdline").read_bytes().split(b"\0")[:3]
        if any(map(_PRE_COMMIT.fullmatch, program)):
            return process
        parent = _field(process / "status", "PPid")
    return None


def _takes_a_second_writer(process: Path) -> bool:
    """In a file that it does not append to, pre-commit would write over our lines."""
    if not stat.S_ISREG((process / "fd/1").stat().st_mode):
        return True
    return bool(int(_field(process / "fdinfo/1", "flags"), 8) & os.O_APPEND)


def _field(file: Path, name: str) -> str:
    found = re.search(rf"^{name}:\s*(\d+)", file.read_text(errors="replace"), re.MULTILINE)
    return found[1] if found else "0"
