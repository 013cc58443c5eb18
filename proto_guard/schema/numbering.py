"""Reads what each definition has numbered from a schema's text, which is quick and needs none of its imports."""

from __future__ import annotations

import re
from typing import NamedTuple

from proto_guard.memo import remembered
from proto_guard.schema.text import joined, without_comments

_END_OF_A_DEFINITION = b"\n}\n"
_DELIMITER = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[][{};]""")
_PACKAGE = re.compile(r"package\s+([\w.\s]+)")
_OPENING = re.compile(r"(?:(?:export|local)\s+)?(message|enum|service|oneof)\s+(\w+)")
_NUMBER = r"-?\s*(?:0[xX][0-9a-fA-F]{1,8}|[0-9]{1,12})"
_NUMBERED = re.compile(rf"(?:(repeated|optional|required)\s+)?(?:([^=]*?)\s*)(?<!\w)(\w+)\s*=\s*({_NUMBER})")
_RANGE = re.compile(rf"(?<![\w\"'])({_NUMBER})(?:\s+to\s+({_NUMBER}|max))?")
_RPC = re.compile(r"rpc\s+(\w+)")
_DEPRECATED = re.compile(r"(?:^option |[\[,] ?)deprecated ?= ?true\b")
_QUALIFIER = re.compile(r"\s|\w*\s*\.")
_MAX = 2**31 - 1


class Entry(NamedTuple):
    """A field, an enum value or an RPC, which has the number 0."""

    number: int
    name: str
    type: str  # without its package, and empty for an enum value
    text: str  # its whole statement

    @property
    def form(self) -> tuple[int, str, str]:
        """Two entries of one form are the same member."""
        return self.number, self.name, self.type


class Numbering(NamedTuple):
    kind: str  # "message", "enum" or "service"
    entries: tuple[Entry, ...]
    reserved: tuple[tuple[int, int], ...]


def numberings(text: bytes) -> dict[str, Numbering]:
    """By full name. The text is tidy, and need not compile."""
    package, readers = _pieces(text)
    return {joined(package, name): numbering for reader in readers for name, numbering in reader.found.items()}


def deprecated_names(text: bytes) -> set[str]:
    """A member's follows its definition's, an enum value's too. The file's own is empty."""
    package, readers = _pieces(text if b"deprecated" in text else b"")
    return {name and joined(package, name) for reader in readers for name in reader.deprecated}


def _pieces(text: bytes) -> tuple[str, list[_Reader]]:
    """The package, and a reader for each piece. What other versions of the text had is not read again."""
    readers = []
    pieces = text.split(_END_OF_A_DEFINITION)
    for index, piece in enumerate(pieces):
        reader = _read(piece + _END_OF_A_DEFINITION)
        if not reader.is_whole:  # that brace ended something else
            readers.append(_Reader(_END_OF_A_DEFINITION.join(pieces[index:])))
            break
        readers.append(reader)
    return next((it.package for it in readers if it.package), ""), readers


class _Block(NamedTuple):
    """One that is open. A oneof shares the lists of its message."""

    kind: str  # empty for what holds nothing of interest, such as an option's value or `extend`
    name: str
    entries: list[Entry]
    reserved: list[tuple[int, int]]


class _Reader:
    def __init__(self, text: bytes) -> None:
        self.package = ""
        self.found: dict[str, Numbering] = {}
        self.deprecated: set[str] = set()
        self._open: list[_Block] = []
        code = without_comments(text).decode("latin-1")
        start = brackets = 0
        for delimiter in _DELIMITER.finditer(code):
            mark = delimiter[0]
            brackets += (mark == "[") - (mark == "]")
            if brackets > 0 or mark not in "{};":
                continue
            statement = code[start : delimiter.start()].strip()
            start = delimiter.end()
            if mark == "{":
                self._open.append(self._block(statement))
            elif mark == ";":
                self._note(statement)
            elif self._open:
                self._close(self._open.pop())
        self.is_whole = not self._open and brackets <= 0 and code.endswith("}\n")

    def _block(self, statement: str) -> _Block:
        outer = self._open[-1] if self._open else _Block("file", "", [], [])
        if outer.kind and (opening := _OPENING.fullmatch(statement)):
            kind, name = opening.groups()
            return outer._replace(kind=kind) if kind == "oneof" else _Block(kind, joined(outer.name, name), [], [])
        entry = self._note(statement)
        if entry and entry.type.endswith("group"):
            return _Block("message", joined(outer.name, entry.name), [], [])
        if entry:  # an RPC's options
            return _Block("", joined(outer.name, entry.name), [], [])
        return _Block("", outer.name, [], [])

    def _note(self, statement: str) -> Entry | None:
        if not self._open:
            if declared := _PACKAGE.fullmatch(statement):
                self.package = "".join(declared[1].split())
            self._note_deprecation(statement, "")
            return None
        block = self._open[-1]
        keyword = next(iter(statement.replace("(", " ").split(maxsplit=1)), "")
        if keyword == "reserved" and "=" not in statement:
            block.reserved.extend((_number(low), _number(high or low)) for low, high in _RANGE.findall(statement))
        elif keyword == "option":
            self._note_deprecation(statement, block.name)
        elif entry := _entry(statement):
            block.entries.append(entry)
            self._note_deprecation(statement, joined(block.name, entry.name))
            return entry
        return None

    def _note_deprecation(self, statement: str, name: str) -> None:
        if "deprecated" in statement and _DEPRECATED.search(" ".join(_DELIMITER.sub(_unquoted, statement).split())):
            self.deprecated.add(name)

    def _close(self, block: _Block) -> None:
        if block.kind not in ("", "oneof"):
            self.found[block.name] = Numbering(block.kind, tuple(block.entries), tuple(block.reserved))


_read = remembered(_Reader, most=8192)


def _unquoted(delimiter: re.Match[str]) -> str:
    return "" if delimiter[0][0] in "\"'" else delimiter[0]


def _entry(statement: str) -> Entry | None:
    text = " ".join(statement.split())
    if numbered := _NUMBERED.fullmatch(text.partition("[")[0].rstrip()):
        label, kind, name, number = numbered.groups()
        prefix = "repeated " if label == "repeated" else ""
        return Entry(_number(number), name, prefix + _QUALIFIER.sub("", kind), text)
    rpc = _RPC.match(text)
    return Entry(0, rpc[1], "rpc", text) if rpc else None


def _number(written: str) -> int:
    digits = "".join(written.split()).lower()
    if digits == "max":
        return _MAX
    is_octal = digits.lstrip("-").startswith("0") and set(digits) <= set("-01234567")
    return int(digits, 16 if "x" in digits else 8 if is_octal else 10)
