"""Adds `[[allow]]` entries to a configuration file, keeping its comments, layout, line ends and encoding."""

from __future__ import annotations

import contextlib
import copy
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from proto_guard.config.load import parse_toml
from proto_guard.edits.lines import insert_paragraph, line_end_of, lines_of
from proto_guard.errors import CannotJudge
from proto_guard.files import PYPROJECT, decode_text, encode_like, to_utf8
from proto_guard.waivers.reading import NamesAChange

Entry = Mapping[str, str | list[str]]
_WIDTH = 100
_NESTED = ("tool", "proto-guard")
_OUR_HEADER = re.compile(r"""\s*\[+\s*tool\s*\.\s*["']?proto-guard["']?\s*[].]""")
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def entries_for(waivers: Iterable[NamesAChange], reason: str | None = None) -> list[Entry]:
    """One for each change, with all the symbols that it is made to.

    It has the path, so that the same change to a namesake in another file is not waived too.
    """
    symbols: dict[tuple[str, str | None, str | None], list[str]] = {}
    for it in waivers:
        if not is_unicode(f"{it.path}{it.change}"):
            raise CannotJudge(f"{it.path}: a name that is not UTF-8 cannot be written in TOML", "rename the file")
        symbols.setdefault((it.rule, it.change, None if it.path == it.symbol else it.path), []).append(it.symbol)
    entries: list[Entry] = []
    for (rule, change, path), names in symbols.items():
        named: Entry = {"symbols": names} if names[1:] else {"symbol": names[0]}
        keys = {"rule": rule, **named, "change": change, "path": path, "reason": reason}
        entries.append({key: value for key, value in keys.items() if value})
    return entries


def is_unicode(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)


def allow_tables(entries: Sequence[Entry], place: Sequence[str] = (), ascii_only: bool = False) -> str:
    header = f"[[{'.'.join((*place, 'allow'))}]]"
    return "\n".join("\n".join([header, *_rows(entry, ascii_only, _WIDTH), ""]) for entry in entries)


def _rows(entry: Entry, ascii_only: bool, width: float) -> Iterator[str]:
    for key, value in entry.items():
        if isinstance(value, str):
            yield f"{key} = {quoted(value, ascii_only)}"
            continue
        lines = [""]
        for item in (f"{quoted(it, ascii_only)}, " for it in value):
            lines += [""] if lines[-1] and len(lines[-1] + item) > width else []
            lines[-1] += item
        listed = "".join(f"\n    {line.rstrip()}" for line in lines) + "\n" if lines[1:] else lines[0].rstrip(", ")
        yield f"{key} = [{listed}]"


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
    tables = allow_tables(entries, place, plain)
    inline_tables = [f"{{ {', '.join(_rows(entry, plain, math.inf))} }}" for entry in entries]
    for edited in _attempts(text, place, tables, inline_tables):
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


def quoted(value: str, ascii_only: bool = False) -> str:
    def spelled(character: str) -> str:
        if character.isprintable() and (character.isascii() or not ascii_only):
            return character
        return f"\\u{ord(character):04X}" if ord(character) <= 0xFFFF else f"\\U{ord(character):08X}"

    return '"' + "".join(_ESCAPES.get(character) or spelled(character) for character in value) + '"'
