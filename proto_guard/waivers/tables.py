"""Adds `[[allow]]` entries to a configuration file, keeping its comments, layout, line ends and encoding."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from proto_guard.config.load import parse_toml
from proto_guard.edits.lines import insert_paragraph, line_end_of, lines_of
from proto_guard.errors import CannotJudge
from proto_guard.files import PYPROJECT, decode_text, encode_like, to_utf8
from proto_guard.quick import regex

Entry = Mapping[str, str]
_NESTED = ("tool", "proto-guard")
_OUR_HEADER = regex(r"""\s*\[+\s*tool\s*\.\s*["']?proto-guard["']?\s*[].]""")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def add_allow_entries(name: str, data: bytes, entries: Sequence[Entry]) -> bytes:
    """The edit counts only if the result parses to the old settings and these entries."""
    expected = copy.deepcopy(parse_toml(name, data))
    tools = expected.get("tool")
    place = _NESTED if name == PYPROJECT or (isinstance(tools, dict) and "proto-guard" in tools) else ()
    ours = expected
    for key in place:
        ours = ours.setdefault(key, {})
    ours.setdefault("allow", []).extend(map(dict, entries))

    text = decode_text(data)
    plain = text.encode() != to_utf8(data)  # Latin-1, which cannot hold every character
    rows = [[f"{key} = {_quoted(value, plain)}" for key, value in entry.items()] for entry in entries]
    tables = "\n".join("\n".join([f"[[{'.'.join((*place, 'allow'))}]]", *row, ""]) for row in rows)
    for edited in _attempts(text, place, tables, [f"{{ {', '.join(row)} }}" for row in rows]):
        result = encode_like(name, edited, data)
        with contextlib.suppress(CannotJudge):
            if parse_toml(name, result) == expected:
                return result
    raise CannotJudge(
        f"cannot add to `allow` as {name} writes it, so the file was left alone",
        f"write its settings as ordinary tables and run this again, or add the equivalent of:\n{tables}",
    )


def _attempts(text: str, place: Sequence[str], tables: str, inline_tables: list[str]) -> Iterator[str]:
    if place:
        yield insert_paragraph(text, _end_of_our_tables(text), tables)
    yield insert_paragraph(text, len(text), tables)
    yield _extend_inline(text, place, inline_tables)


def _end_of_our_tables(text: str) -> int:
    """Before the comments that introduce the next tool's table."""
    end, at, inside = len(text), 0, False
    for line in lines_of(text):
        at += len(line)
        if line.lstrip().startswith("["):
            inside = bool(_OUR_HEADER.match(line))
        if inside and line.strip() and not line.lstrip().startswith("#"):
            end = at
    return end


def _extend_inline(text: str, place: Sequence[str], inline_tables: list[str]) -> str:
    """For `allow = [...]`, or settings in an inline table: TOML lets no `[[table]]` add to either."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    end = line_end_of(text)
    try:
        document = tomlkit.parse(text.replace(end, "\n"))
        if document.as_string().replace("\n", end) != text:  # as with mixed line ends
            return text
        ours: Any = document
        for key in place:
            ours = ours[key]
        if "allow" not in ours:
            ours["allow"] = tomlkit.array()
        for table in inline_tables:
            ours["allow"].append(tomlkit.value(table))
    except (TOMLKitError, KeyError, ValueError):
        return text
    return document.as_string().replace("\n", end)


def _quoted(value: str, ascii_only: bool) -> str:
    def spelled(character: str) -> str:
        if character.isprintable() and (character.isascii() or not ascii_only):
            return character
        return f"\\u{ord(character):04X}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08X}"

    return '"' + "".join(_ESCAPES.get(character) or spelled(character) for character in value) + '"'
