"""Removes `allow` entries from a configuration file, and leaves all other text as it is."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator
from typing import Any

from proto_guard.config.load import parse_toml
from proto_guard.edits.lines import lines_of
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, encode_like

_STRING = r'''"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*\''''
_TOKEN = re.compile(rf"{_STRING}|#[^\r\n]*|\r*\n|\r|[][{{}}]", re.DOTALL)


def remove_allow_entries(name: str, data: bytes, indexes: Collection[int]) -> bytes:
    """They count from 0. The edit counts only if the result parses to the old settings without them."""
    expected = parse_toml(name, data)
    entries = _ours(expected)["allow"]
    text = decode_text(data)
    tables = _tables(text, nested=_ours(expected) is not expected)
    inline = [] if tables else list(_inline_tables(text, entries))
    if len(tables or inline) == len(entries):
        # From the last, so that the places of the others stay.
        for index in sorted(indexes, reverse=True):
            text = _without_table(text, tables[index]) if tables else _without_inline(text, inline[index])
            del entries[index]
        result = encode_like(name, text, data)
        with contextlib.suppress(CannotJudge):
            if _plain(parse_toml(name, result)) == _plain(expected):
                return result
    raise CannotJudge(
        f"cannot remove from `allow` as {name} writes it, so nothing was written",
        "write each waiver as an [[allow]] table and run this again",
    )


def _ours(document: dict[str, Any]) -> Any:
    tools = document.get("tool")
    return tools["proto-guard"] if isinstance(tools, dict) and "proto-guard" in tools else document


def _plain(document: dict[str, Any]) -> dict[str, Any]:
    """Without the tables and lists that hold nothing: the last entry takes those that it implied with it."""
    inner = {key: _plain(value) if isinstance(value, dict) else value for key, value in document.items()}
    return {key: value for key, value in inner.items() if value not in ({}, [])}


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return parse_toml("", text.encode())
    except CannotJudge:
        return None


def _statements(text: str) -> Iterator[slice]:
    """Whole lines: one, or as many as a string or a list goes on for."""
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth and token[0][0] in "\r\n":
            yield slice(start, token.end())
            start = token.end()
    if start < len(text):
        yield slice(start, len(text))


def _tables(text: str, nested: bool) -> list[list[slice]]:
    """The header and the keys of each `[[allow]]`. Lines that hold only a comment are no part of it."""
    header: dict[str, Any] = {"allow": [{}]}
    if nested:
        header = {"tool": {"proto-guard": header}}
    tables: list[list[slice]] = []
    inside = False
    for statement in _statements(text):
        words = text[statement].strip()
        if words.startswith("["):
            inside = _parsed(words) == header
            if inside:
                tables.append([])
        if inside and words and not words.startswith("#"):
            tables[-1].append(statement)
    return tables


def _without_table(text: str, statements: list[slice]) -> str:
    for statement in reversed(statements):
        text = text[: statement.start] + text[statement.stop :]
    # One of the blank lines that set it apart goes too.
    before, after = lines_of(text[: statements[0].start]), lines_of(text[statements[0].start :])
    ends_paragraph = not after or not after[0].strip()
    if ends_paragraph and before and not before[-1].strip():
        del before[-1]
    elif ends_paragraph and not before:
        del after[:1]
    return "".join(before + after)


def _inline_tables(text: str, entries: list[Any]) -> Iterator[slice]:
    start = None
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            start = token.start()
        elif token[0] == "}" and start is not None:
            parsed = _parsed(f"entry = {text[start : token.end()]}")
            if parsed and parsed["entry"] in entries:
                yield slice(start, token.end())
            start = None


def _without_inline(text: str, table: slice) -> str:
    """With the comma that follows it, and its line if nothing else is there."""
    before, after = text[: table.start], text[table.stop :]
    rest = _without_comma(after).lstrip(" \t")
    line_start = before.rstrip(" \t")
    if line_start.endswith(("\n", "\r")) and rest.startswith(("\n", "\r")):
        return line_start + rest.removeprefix(lines_of(rest)[0])
    return before + rest


def _without_comma(text: str) -> str:
    """Without the first comma, if only blanks and comments come before it."""
    gap = re.match(r"(?:\s|#[^\r\n]*)*", text)
    at = gap.end() if gap else 0
    return text[:at] + text[at + 1 :] if text.startswith(",", at) else text
