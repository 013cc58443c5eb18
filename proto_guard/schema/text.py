"""Schema text before it is compiled: tidied for protoc, tokenized, and skimmed for imports."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from proto_guard.files import to_utf8

_COMMENT = rb"//[^\n]*|/\*.*?(?:\*/|\Z)"
_STRING = rb""""[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
_TOKEN = re.compile(rb"(%s)|%s|[\w.]+|\S" % (_COMMENT, _STRING), re.DOTALL)
_COMMENT_OR_STRING = re.compile(rb"(%s)|%s" % (_COMMENT, _STRING), re.DOTALL)
_NOT_CODE = re.compile(rb"(?://[^\n]*\s*)+|%s|%s" % (_COMMENT, _STRING), re.DOTALL)  # a run of comments is one
_GAP = rb"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)"
_STRINGS = rb"(?:(?:%s)%s*)+" % (_STRING, _GAP)
_IMPORT = re.compile(rb"import%s*(?:(?P<how>public|weak|option)%s*)?(?P<name>%s);" % (_GAP, _GAP, _STRINGS))
_PACKAGE = re.compile(rb"package%s+([\w.][\w.\s]*)%s*;" % (_GAP, _GAP))
_TEMPLATE_MARK = rb"@\w+@|%\w+%|\$[{(\w]|\{\{|\{%|<%|\bpackage\s+[\w.]*[{<]|^\s*#\s*(?:if|include|define)"
_COMMENT_LINE = re.compile(rb"\n[ \t]*//[^\n]*")
_STARLESS_COMMENT_LINE = rb"\n[ \t]*//[^\n*\0]*(?=\n)"  # it cannot end a block comment, but is slower to find
_TAB = ord("\t")


class Token(NamedTuple):
    text: bytes
    start: int
    end: int


class Header(NamedTuple):
    package: str
    imports: tuple[str, ...]
    public: frozenset[str]


def tidy(data: bytes) -> bytes:
    """UTF-8 without a byte-order mark. Bytes in string literals, which are data, stay as they are."""
    data = to_utf8(data)
    if b"\r" in data:  # protoc ends a comment only at LF
        data = re.sub(rb"\r+\n|\r", b"\n", data) if b"\n" not in data else data.replace(b"\r\n", b"\n")
    if not data.isascii() and not _is_utf8(data):
        data = _COMMENT_OR_STRING.sub(_transcode_comment, data)
    return data


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _transcode_comment(found: re.Match[bytes]) -> bytes:
    return found[0].decode("latin-1").encode() if found[1] and not _is_utf8(found[0]) else found[0]


def tokens(text: bytes) -> Iterator[Token]:
    """All but comments. A dotted name is one token."""
    return (Token(found[0], *found.span()) for found in _TOKEN.finditer(text) if not found[1])


def comments(text: bytes) -> Iterator[Token]:
    return (Token(found[0], *found.span()) for found in _COMMENT_OR_STRING.finditer(text) if found[1])


def _statements(pattern: re.Pattern[bytes], text: bytes) -> Iterator[re.Match[bytes]]:
    """Matches outside comments and strings. The text is tokenized only as far as the last match."""
    skipped = _NOT_CODE.finditer(text)
    start = end = at = 0
    while found := pattern.search(text, at):
        while end <= found.start():
            start, end = next((span.span() for span in skipped), (len(text), len(text) + 1))
        before = text[found.start() - 1 : found.start()] if found.start() else b""
        real = found.start() < start and not before.isalnum() and before not in (b"_", b".")
        at = found.end() if real else found.start() + 1
        if real:
            yield found


def offsets_in_code(word: bytes, text: bytes) -> list[int]:
    """Where a token starts with the word."""
    return [found.start() for found in _statements(re.compile(re.escape(word)), text)]


def _import_name(literals: bytes) -> str:
    if literals.count(b'"') == 2 and literals[0] == literals[-1] == ord('"') and b"\\" not in literals:
        return literals[1:-1].decode("utf-8", "surrogateescape")
    joined = b"".join(token.text[1:-1] for token in tokens(literals))
    if b"\\" in joined:
        joined = joined.decode("unicode_escape", "replace").encode("latin-1", "replace")
    return joined.decode("utf-8", "surrogateescape")


def header(text: bytes) -> Header:
    package = next((b"".join(found[1].split()).decode() for found in _statements(_PACKAGE, text)), "")
    imports = [(_import_name(found["name"]), found["how"]) for found in _statements(_IMPORT, text)]
    public = frozenset(name for name, how in imports if how == b"public")
    return Header(package, tuple(name for name, _ in imports), public)


def rough_header(text: bytes) -> tuple[list[str], list[tuple[str, bool]]]:
    """Every package and (import, is public) that the text may hold, comments included: quick, and never too few."""
    packages = [b"".join(name.split()).decode() for name in _PACKAGE.findall(text)]
    return packages, [(_import_name(literals), how == b"public") for how, literals in _IMPORT.findall(text)]


def character_column(line: bytes, protoc_column: int) -> int:
    """protoc counts bytes from 0, with tabs to multiples of 8; people count characters from 1."""
    offset = protoc_column
    if b"\t" in line:
        offset = column = 0
        while offset < len(line) and column < protoc_column:
            column += 8 - column % 8 if line[offset] == _TAB else 1
            offset += 1
    return len(line[:offset].decode(errors="replace")) + 1


def rename_imports(text: bytes, names: Mapping[str, str]) -> bytes:
    """Those imports are blanked out and written anew at the end, which keeps every other token in its place."""
    blanked = bytearray(text)
    added = []
    for found in _statements(_IMPORT, text):
        if name := names.get(_import_name(found["name"])):
            blanked[found.start() : found.end()] = _blank(found[0])
            added.append(b'\nimport %s "%s";' % (found["how"] or b"", escaped(name).encode()))
    return bytes(blanked) + b"".join(added)


def joined(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name


def scopes(scope: str) -> Iterator[str]:
    """From the innermost to the root, which is empty."""
    while scope:
        yield scope
        scope = scope.rpartition(".")[0]
    yield ""


def full_names(written: str, scope: str) -> set[str]:
    """All that a name may stand for where it is written."""
    if written.startswith("."):
        return {written[1:]}
    return {joined(outer, written) for outer in scopes(scope.strip("."))}


def escaped(name: str) -> str:
    """For use between quotes."""
    return re.sub(rb"[^\w/.-]", lambda found: b"\\%03o" % ord(found[0]), name.encode()).decode()


def _blank(text: bytes) -> bytes:
    return re.sub(rb"[^\n\t]", b" ", text)


def is_template(text: bytes) -> bool:
    """Whether it has, outside comments and strings, a mark that a generator fills in and that no schema can hold."""
    return bool(re.search(_TEMPLATE_MARK, _NOT_CODE.sub(b" ", text), re.MULTILINE))


def drop_options(
    text: bytes, is_defined: Callable[[str], bool], also_at: Collection[int] = ()
) -> tuple[bytes, frozenset[str]]:
    """Blank out the custom options that nothing defines, and those at these offsets. All else stays in place."""
    found = list(tokens(text))
    blanked = bytearray(text)
    dropped: set[str] = set()

    def blank(first: int, last: int) -> None:
        start, end = found[first].start, found[last].end
        blanked[start:end] = _blank(text[start:end])

    def undefined(first: int, last: int) -> bool:
        name = b"".join(token.text for token in found[first:last]).partition(b"=")[0]
        parts = (part.decode().lstrip(".") for part in re.findall(rb"\(([\w.]+)\)", name))
        missing = [part for part in parts if not is_defined(part)]
        dropped.update(missing)
        return bool(missing) or (first < len(found) and found[first].start in also_at)

    index = 0
    while index < len(found):
        word = found[index].text
        if word == b"option" and (index == 0 or found[index - 1].text in (b";", b"{", b"}")):
            end = _next_outside_brackets(found, index + 1, (b";",))
            if undefined(index + 1, end):
                blank(index, end)
            index = end
        elif word == b"[":
            ends = [index]
            while ends[-1] < len(found) - 1 and found[ends[-1]].text != b"]":
                ends.append(_next_outside_brackets(found, ends[-1] + 1, (b",", b"]")))
            kept = 0
            for before, end in itertools.pairwise(ends):
                if undefined(before + 1, end):
                    blank(before + (before == index), end - 1)
                else:
                    if not kept and before != index:
                        blank(before, before)
                    kept += 1
            if not kept and len(ends) > 1:
                blank(index, ends[-1])
            index = ends[-1]
        index += 1
    return bytes(blanked), frozenset(dropped)


def _next_outside_brackets(found: list[Token], start: int, wanted: tuple[bytes, ...]) -> int:
    depth = 0
    for index in range(start, len(found)):
        word = found[index].text
        if depth == 0 and word in wanted:
            return index
        depth += (word in (b"{", b"[", b"<")) - (word in (b"}", b"]", b">"))
    return len(found) - 1


def without_comments(text: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(lambda found: b" " if found[1] else found[0], text)


def without_comment_lines(text: bytes) -> bytes:
    """They are most of a documented schema, and protoc is slow to skip them. No other text moves."""
    code = _COMMENT_LINE.sub(b"\n", text)
    if b"/*" in code or b"\0" in text:  # a block comment may be open, and protoc must get to refuse a NUL
        return re.sub(_STARLESS_COMMENT_LINE, b"\n", text)
    return code
