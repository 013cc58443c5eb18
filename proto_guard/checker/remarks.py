"""What is said beside the findings, about imports and the configuration."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proto_guard.checker.missing import missing_imports, missing_notice, touched_by_edit
from proto_guard.checker.plan import Comparison
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.importers import ImportIndex
from proto_guard.schema.compiler import Compiler


def _sides(comparisons: Sequence[Comparison]) -> list[Compiler]:
    """The new ones first."""
    return list(dict.fromkeys([*(it.new for it in comparisons), *(it.old for it in comparisons)]))


def details(workspace: Workspace, comparisons: Sequence[Comparison]) -> list[str]:
    """What each side used, for --verbose."""
    lines = []
    for side in _sides(comparisons):
        files = side.files.values()
        own = {file.path.removesuffix(file.name).rstrip("/") or "." for file in files if file.path.endswith(file.name)}
        roots = ", ".join(sorted(own | side.resolver.roots_used)) or "none needed"
        compiled = f"compiled {len(files)} of {len(side.snapshot.ids)} files"
        lines.append(f"{side.snapshot.label}: import roots: {roots}; {compiled}")
    if missing := missing_imports(_sides(comparisons)):
        lines.append(missing_notice(missing, workspace.candidate.snapshot, most=len(missing)))
    return lines


def remarks(workspace: Workspace, comparisons: Sequence[Comparison]) -> list[str]:
    settings, sides = workspace.settings, _sides(comparisons)
    notices = list(settings.buf.notices) if settings.buf else []
    if touched := _touched_missing_imports(comparisons):
        notices.append(missing_notice(touched, workspace.candidate.snapshot))
    if settings.protected_options and sides and sides[0].files:
        notices += _unknown_options(sides[0], settings.protected_options)
    return notices


def _touched_missing_imports(comparisons: Sequence[Comparison]) -> list[str]:
    names: set[str] = set()
    for comparison in comparisons:
        for path in comparison.changed:
            if new := comparison.new.files.get(path):
                names.update(touched_by_edit(comparison.old.files.get(path), new))
    return sorted(names)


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
