"""Prints a verdict: results to stdout, and what could not be judged to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

from proto_guard.config.settings import Settings
from proto_guard.console import tell
from proto_guard.findings.finding import Verdict
from proto_guard.report import render
from proto_guard.schema.compiler import Compiler


def remarks(sides: Sequence[Compiler], settings: Settings, *, verbose: bool) -> list[str]:
    """Warnings about imports and buf.yaml. With `verbose`, also prints what each side used."""
    for side in sides if verbose else ():
        files = side.files.values()
        own = {file.path.removesuffix(file.name).rstrip("/") or "." for file in files if file.path.endswith(file.name)}
        roots = ", ".join(sorted(own | side.resolver.roots_used)) or "none needed"
        tell(
            "note",
            f"{side.snapshot.label}: import roots: {roots}; compiled {len(files)} of {len(side.snapshot.ids)} files",
        )
    notices = list(settings.buf.notices) if settings.buf else []
    if missing := sorted({name for side in sides for names in side.missing.values() for name in names}):
        notices.append(
            f"import not found: {', '.join(missing)}. No type comes from there, so the check went on, but the options "
            "defined there were not compared; to compare them, provide the file with `-I DIR` or `include`"
        )
    return notices


def warn(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        tell("warning", notice)


def report(verdict: Verdict, format: str) -> int:
    """Returns the exit code."""
    warn(verdict.notices)
    sys.stdout.write(render(verdict, format))
    return int(verdict.blocked)
