"""Prints a verdict: results to stdout, and what could not be judged to stderr."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence

from proto_guard.changes.importers import ImportIndex
from proto_guard.config.settings import Settings
from proto_guard.console import tell
from proto_guard.findings.finding import Verdict
from proto_guard.report import render
from proto_guard.schema.compiler import Compiler


def remarks(sides: Sequence[Compiler], settings: Settings, *, verbose: bool) -> list[str]:
    """Warnings about imports and configuration; the candidate comes first. `verbose` prints what each side used."""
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
    return [*notices, *_unknown_options(sides[0], settings.protected_options)]


def _unknown_options(candidate: Compiler, names: Sequence[str]) -> Iterator[str]:
    """A misspelt name would protect nothing, and nobody would know."""
    index = ImportIndex(candidate.resolver)
    files = {visible for file in candidate.files.values() for visible in file.visible} if names else ()
    defined = {field.full_name for file in files for field in file.all_extensions}
    for name in (name for name in names if name not in defined):
        word = name.rpartition(".")[2]
        namesakes = sorted(other for other in defined if other.rpartition(".")[2] == word)
        suspects = candidate.snapshot.search([word])
        if namesakes or not index.mentioning(candidate.snapshot.ids if suspects is None else suspects, [word]):
            remedy = f"did you mean {namesakes[0]}?" if namesakes else "give the option's full name"
            yield f"protected_options names {name}, which no schema here sets; {remedy}"


def warn(notices: Iterable[str]) -> None:
    for notice in dict.fromkeys(notices):
        tell("warning", notice)


def report(verdict: Verdict, format: str) -> int:
    """Returns the exit code."""
    warn(verdict.notices)
    sys.stdout.write(render(verdict, format))
    return int(verdict.blocked)
