"""Adds statements to messages and enums in a schema's own layout, line ends and encoding."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from proto_guard.edits.outline import Body, bodies
from proto_guard.errors import CannotJudge
from proto_guard.files import sniff_encoding, to_utf8
from proto_guard.schema.text import comments

_REST_OF_LINE = re.compile(rb"(?:[ \t\r\f\v;]|/\*(?:[^*]|\*(?!/))*\*/)*(?://[^\n]*)?\n")
_INDENT = re.compile(rb"[ \t]*")


def add_statements(path: str, data: bytes, additions: Mapping[str, Sequence[str]]) -> bytes:
    """`additions` are by the definition's name without its package. Nothing in `data` is changed or removed."""
    mark, encoding = sniff_encoding(data)
    text = to_utf8(data)

    def saved(edited: bytes) -> bytes:
        return mark + (edited if encoding == "utf-8" else edited.decode().encode(encoding))

    if saved(text) != data:
        raise CannotJudge(f"{path} is not valid {encoding.upper()}, so an edit would damage it", "save it as UTF-8")
    # Lines that end in a lone CR are read as if it were LF, which moves nothing.
    view = text if b"\n" in text else text.replace(b"\r", b"\n")
    found = bodies(view)
    if missing := additions.keys() - found.keys():
        raise CannotJudge(f"{path} on disk does not define {min(missing)}", "check the file out, and run this again")
    step = next(filter(None, (_step(view, body) for body in found.values())), b"  ")
    insertions = [
        _insertion(text, view, found[name], [statement.encode() for statement in statements], step)
        for name, statements in additions.items()
    ]
    pieces: list[bytes] = []
    done = 0
    for at, added in sorted(insertions):
        pieces += (text[done:at], added)
        done = at
    return saved(b"".join([*pieces, text[done:]]))


def _insertion(text: bytes, view: bytes, body: Body, statements: list[bytes], step: bytes) -> tuple[int, bytes]:
    """Whole new lines wherever the body has a line end to put them after: beside its reservations, else at its end."""
    last = body.statements[-1].last if body.statements else body.opening
    trailing = [last.end + comment.end for comment in comments(view[last.end : body.closing.start])]
    reservations = [statement.last.end for statement in body.statements if statement.first.text == b"reserved"]
    for anchor in (*reservations[-1:], *trailing[-1:], last.end, body.opening.end):
        if rest := _REST_OF_LINE.match(view, anchor):
            at = rest.end()
            line_end = b"\r\n" if text.endswith(b"\r\n", 0, at) else text[at - 1 : at]
            indent = _member_indent(view, body)
            if indent is None:
                indent = _indent_of_line(view, body.head.start) + step
            return at, b"".join(indent + statement + line_end for statement in statements)
    at = body.closing.start
    return at, (b"" if view[at - 1 : at].isspace() else b" ") + b" ".join(statements) + b" "


def _indent_of_line(view: bytes, at: int) -> bytes:
    indent = _INDENT.match(view, view.rfind(b"\n", 0, at) + 1)
    return indent[0] if indent else b""


def _member_indent(view: bytes, body: Body) -> bytes | None:
    """That of the last statement that starts a line."""
    for statement in reversed(body.statements):
        indent = _indent_of_line(view, statement.first.start)
        if view.endswith(b"\n" + indent, 0, statement.first.start):
            return indent
    return None


def _step(view: bytes, body: Body) -> bytes:
    """How much deeper than its definition this body is indented."""
    return (_member_indent(view, body) or b"").removeprefix(_indent_of_line(view, body.head.start))
