"""Waivers as comments spell them, and the change that one names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from proto_guard.config.load import check_rule
from proto_guard.config.settings import Waiver
from proto_guard.errors import CannotJudge
from proto_guard.schema.model import File
from proto_guard.schema.text import Token, comments

PLACEHOLDER = "REASON"
_FILE = re.compile(r'[^"]*?\.proto(?!\S)')  # its path may hold spaces
_MARK = re.compile(r"[\s/*]*proto-guard(?P<colon>\s*:|(?=\s+allow\s))(?P<text>.*?)(?:\*/)?\s*$")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
# A change may quote a default, and a `--` or a run of spaces in there is part of it.
_NAMED = re.compile(rf"{_QUOTED}|(?P<dashes>\s--(?=\s|$))")
_WORD = re.compile(rf"{_QUOTED}|\S+")


class NamesAChange(Protocol):
    """A waiver or a finding."""

    @property
    def rule(self) -> str: ...
    @property
    def symbol(self) -> str: ...
    @property
    def change(self) -> str | None: ...
    @property
    def path(self) -> str | None: ...


class Written(NamedTuple):
    """A waiver, and where it lies in a schema's text."""

    waiver: Waiver
    comment: Token
    row: Token  # the part of that comment which is on the waiver's line


def inline_waivers(path: str, text: bytes) -> Iterator[Waiver]:
    return (written.waiver for written in written_waivers(path, text))


def written_waivers(path: str, text: bytes) -> Iterator[Written]:
    if b"proto-guard" not in text:
        return
    line, counted = 1, 0
    for comment in comments(text):
        line += text.count(b"\n", counted, comment.start)
        counted = comment.start
        start = comment.start
        for offset, row in enumerate(comment.text.split(b"\n")):
            if marked := _MARK.match(row.decode(errors="replace")):
                waiver = _parse(marked["text"] if marked["colon"] else "", path, line + offset)
                yield Written(waiver, comment, Token(row, start, start + len(row)))
            start += len(row) + 1


def _parse(text: str, path: str, line: int) -> Waiver:
    where = f"{path}:{line}"
    dashes = next((found for found in _NAMED.finditer(text) if found["dashes"]), None)
    words = text[: dashes.start() if dashes else None].split(maxsplit=2)
    reason = text[dashes.end() :].strip() if dashes else ""
    named = len(words) >= 3 and words[0] == "allow"
    if not named or not reason:
        raise CannotJudge(
            f"{where}: malformed waiver" + (": a reason is required" if named else ""),
            "write it as `// proto-guard: allow RULE SYMBOL [CHANGE] -- REASON`",
        )
    _, rule, rest = words
    file = _FILE.match(rest) if _names_a_file(rule) else None
    symbol = file[0] if file else rest.split()[0]
    return Waiver(check_rule(rule, where), symbol, rest.removeprefix(symbol).strip() or None, path, reason, where, line)


def _names_a_file(rule: str) -> bool:
    from proto_guard.rules.record import LISTENERS  # it loads every rule, which can wait until protoc runs

    return any(it.id == rule for (_, kind), rules in LISTENERS.items() if kind is File for it in rules)


def plain_change(change: str | None) -> str:
    """The same however it is spaced."""
    return " ".join(_WORD.findall(change or ""))


def subject(waiver: NamesAChange) -> str:
    """The change that it names."""
    return f"{waiver.rule} {waiver.symbol} {plain_change(waiver.change)}".rstrip()


def waiver_comment(rule: str, symbol: str, change: str | None, reason: str = PLACEHOLDER) -> str:
    return " ".join(filter(None, ("// proto-guard: allow", rule, symbol, change, "--", reason)))


def is_placeholder(reason: str) -> bool:
    return reason.strip(" \t\"'<>.") == PLACEHOLDER


def has_reason(waiver: Waiver) -> bool:
    return not is_placeholder(waiver.reason)


def placeholder_notices(waivers: Iterable[Waiver]) -> list[str]:
    return [
        f"{waiver.origin}: this waives nothing while its reason is {PLACEHOLDER}; say why the break is acceptable"
        for waiver in waivers
        if not has_reason(waiver)
    ]
