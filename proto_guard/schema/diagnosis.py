"""Explains why a file does not compile, in the user's own paths and columns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice

from proto_guard.errors import CannotJudge
from proto_guard.files import diagnose_text
from proto_guard.schema.imports import is_import_name
from proto_guard.schema.model import as_text
from proto_guard.schema.protoc import Diagnostic
from proto_guard.schema.runtime_versions import edition_year, old_compiler_advice, require_compiler_for
from proto_guard.schema.sources import Source
from proto_guard.schema.text import character_column, tokens

_SHOWN_ERRORS = 5
_EXCLUDE = "under `exclude` in proto-guard.toml"


def refuse_later_editions(sources: Iterable[Source]) -> None:
    """Such a file must not count as broken, because a broken baseline is passed over."""
    for source in sources:
        require_compiler_for(source.path, _edition(source))


def _edition(source: Source) -> str:
    if source.descriptor:
        return edition_year(source.descriptor)
    opening = b"".join(token.text for token in islice(tokens(source.text), 3))
    declared = re.fullmatch(rb"""edition=["'](\d{4})["']""", opening)
    return declared[1].decode() if declared else ""


def explain(
    source: Source, errors: list[Diagnostic], names: list[str], missing: list[str], *, is_import: bool
) -> CannotJudge:
    """`names` are those that the file was imported by; `missing`, its own imports that were not found."""
    if named := diagnose_text(source.path, source.text):
        return named
    shown = [_describe(source, error) for error in errors[:_SHOWN_ERRORS]]
    if len(errors) > _SHOWN_ERRORS:
        shown.append(f"and {len(errors) - _SHOWN_ERRORS} more")
    if forbidden := [name for name in missing if not is_import_name(name)]:
        refused = "backslash, absolute path or `..` that leaves the import root"
        cause = f'{source.path} imports "{forbidden[0]}", but protoc takes no {refused}'
        return CannotJudge(cause, "name the file from its import root")
    if garbled := [name for name in missing if not name.isprintable()]:
        name = as_text(garbled[0].encode(errors="surrogateescape"))
        cause = f'{source.path} imports "{name}", a name that is not printable UTF-8'
        return CannotJudge(cause, "save the file as UTF-8, or correct the name")
    if any('already defined in file "' in error.text for error in errors) and len(names) > 1:
        cause = f"{source.path} is imported under two names, {' and '.join(names)}, so protoc takes it for two files"
        return CannotJudge(cause, "import it by one name everywhere")
    if source.descriptor:
        return CannotJudge(
            "\n".join([f"{source.path} is not a valid descriptor", *shown]), "write the descriptor set again"
        )
    # Leaving a file out does not keep it from being compiled for those that import it.
    left_out = "the files that import it" if is_import else "it"
    remedy = f"correct the schema; if it is broken on purpose, list {left_out} {_EXCLUDE}{old_compiler_advice()}"
    return CannotJudge("\n".join([f"{source.path} does not compile", *shown]), remedy)


def explain_crash(source: Source, how: str) -> CannotJudge:
    return CannotJudge(
        f"the compiler crashed on {source.path} ({how})", f"simplify it or its imports, or list it {_EXCLUDE}"
    )


def _describe(source: Source, error: Diagnostic) -> str:
    text = source.text
    if error.line:
        line = b"".join(text.split(b"\n")[error.line - 1 : error.line])
        return f"{source.path}:{error.line}:{character_column(line, error.column)}: {error.text}"
    # protoc gives no place for some errors, such as those in a map's value type.
    quoted = re.search(r'"([\w.]+)"', error.text)
    at = next((token.start for token in tokens(text) if token.text == quoted[1].encode()), None) if quoted else None
    if at is None:
        return f"{source.path}: {error.text}"
    rows = text[:at].decode(errors="replace").split("\n")
    return f"{source.path}:{len(rows)}:{len(rows[-1]) + 1}: {error.text}"
