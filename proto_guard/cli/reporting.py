"""Prints a verdict: results to stdout, and what could not be judged to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from proto_guard.console import tell
from proto_guard.findings.finding import Verdict
from proto_guard.report import render


def warn(notices: Iterable[str], details: Iterable[str] = ()) -> None:
    for line in details:
        tell("note", line)
    for notice in dict.fromkeys(notices):
        tell("warning", notice)


def report(verdict: Verdict, format: str, *, verbose: bool = False) -> int:
    """Returns the exit code."""
    warn(verdict.notices, verdict.details if verbose else ())
    sys.stdout.write(render(verdict, format))
    return 0 if verdict.ok else 1
