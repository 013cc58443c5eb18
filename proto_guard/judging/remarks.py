"""What is said beside the findings, about imports and the configuration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proto_guard.changes.importers import ImportIndex
from proto_guard.judging.plan import Comparison
from proto_guard.judging.workspace import Workspace
from proto_guard.schema.compiler import Compiler


def _sides(comparisons: Sequence[Comparison]) -> list[Compiler]:
    """The new ones first."""
    return list(dict.fromkeys([*(it.new for it in comparisons), *(it.old for it in comparisons)]))


def details(comparisons: Sequence[Comparison]) -> list[str]:
    """What each side used, for --verbose."""
    lines = []
    for side in _sides(comparisons):
        files = side.files.values()
        own = {file.path.removesuffix(file.name).rstrip("/") or "." for file in files if file.path.endswith(file.name)}
        roots = ", ".join(sorted(own | side.resolver.roots_used)) or "none needed"
        compiled = f"compiled {len(files)} of {len(side.snapshot.ids)} files"
        lines.append(f"{side.snapshot.label}: import roots: {roots}; {compiled}")
    return lines


def remarks(workspace: Workspace, comparisons: Sequence[Comparison]) -> list[str]:
    settings, sides = workspace.settings, _sides(comparisons)
    notices = list(settings.buf.notices) if settings.buf else []
    if missing := sorted({name for side in sides for names in side.missing.values() for name in names}):
        notices.append(
            f"import not found: {', '.join(missing)}. No type comes from there, so the check went on, but the options "
            "defined there were not compared; to compare them, provide the file with `-I DIR` or `include`"
        )
    if settings.protected_options and sides and sides[0].files:
        notices += _unknown_options(sides[0], settings.protected_options)
    return notices


def _unknown_options(candidate: Compiler, names: Sequence[str]) -> Iterator[str]:
    """A misspelt name would protect nothing, and nobody would know."""
    index = ImportIndex(candidate.resolver)
    files = {visible for file in candidate.files.values() for visible in file.visible}
    defined = {field.full_name for file in files for field in file.all_extensions}
    for name in (name for name in names if name not in defined):
        word = name.rpartition(".")[2]
        namesakes = sorted(other for other in defined if other.rpartition(".")[2] == word)
        suspects = candidate.snapshot.search([word])
        if namesakes or not index.mentioning(candidate.snapshot.ids if suspects is None else suspects, [word]):
            remedy = f"did you mean {namesakes[0]}?" if namesakes else "give the option's full name"
            yield f"protected_options names {name}, which no schema here sets; {remedy}"
