"""pre-commit hides the output of a hook that passes, so its warnings also go straight to the terminal."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence

from proto_guard.console import printable
from proto_guard.findings.finding import Verdict
from proto_guard.report.phrases import place

_DEVICE = "CON" if os.name == "nt" else "/dev/tty"
_SHOWN = 5


def show_hidden(verdict: Verdict, fixture_notices: Sequence[str]) -> None:
    if os.environ.get("PRE_COMMIT") != "1":
        return
    # Reworking what never shipped is everyday work, and not worth an interruption.
    findings = [it for it in verdict.findings if it.waived is None and not it.never_shipped]
    lines = [f"warning[{it.rule}]: {place(it)}: {it.headline}; fix: {it.fix}" for it in findings]
    notices = dict.fromkeys([*verdict.notices, *fixture_notices])
    lines[:0] = (f"warning: {' '.join(notice.split())}" for notice in notices)
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"and {len(lines) - _SHOWN} more; `verbose: true` on the hook shows them all"]
    if lines:
        # pre-commit has begun the line that it will end with "Passed".
        _write("\n" + "".join(f"proto-guard: {printable(line)}\n" for line in lines))


def _write(text: str) -> None:
    # Without O_CREAT, so that a missing device never becomes a file.
    with contextlib.suppress(OSError), open(os.open(_DEVICE, os.O_WRONLY), "w", errors="backslashreplace") as terminal:
        terminal.write(text)
