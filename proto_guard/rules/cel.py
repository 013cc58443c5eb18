"""Which fields a CEL expression selects. It follows types as far as they are plain to see, and evaluates nothing."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from typing import NamedTuple

from proto_guard.schema.model import MAP_VALUE, Field, Message

_TOKEN = re.compile(
    r"(?s)//[^\n]*"
    r"""|(?:[rR][bB]?|[bB][rR])(?P<raw>'{3}|"{3}|['"]).*?(?P=raw)"""
    r"""|[bB]?(?P<quote>'{3}|"{3}|['"])(?:\\.|[^\\])*?(?P=quote)"""
    r"|`[^`]*`|\w+|\S"
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}", "")
_COMPREHENSIONS = {
    "all", "exists", "exists_one", "existsOne", "filter", "map", "transformList", "transformMap", "transformMapEntry",
}  # fmt: skip


class Value(NamedTuple):
    """The type of an expression."""

    message: Message | None = None  # that it is, or that it holds; None for any other type
    container: str = ""  # "list" or "map"


Variables = Mapping[str, Value]


def value_of(field: Field) -> Value:
    if field.entry:
        return Value(field.entry.by_number[MAP_VALUE].message, "map")
    return Value(field.message, "list" if field.repeated else "")


def selections(expression: str, this: Value) -> list[tuple[Message, str]]:
    """Each name that it selects from a message, whether or not that has such a field."""
    reader = _Reader(expression)
    with contextlib.suppress(RecursionError):  # CEL itself refuses such nesting
        reader.expression({"this": this})
    return reader.selected


class _Reader:
    def __init__(self, text: str) -> None:
        tokens = [found[0] for found in _TOKEN.finditer(text) if not found[0].startswith("//")]
        self._tokens = tokens[::-1]
        self.selected: list[tuple[Message, str]] = []

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[-1 - ahead] if ahead < len(self._tokens) else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def expression(self, variables: Variables) -> Value:
        """Of `a + b` and `a ? b : c`, the last operand tells the type. Other operators give nothing to select from."""
        value = Value()
        while self._peek() not in (",", *_CLOSERS):
            value = self._operand(variables)
        return value

    def _bracketed(self, variables: Variables) -> Value:
        """From after an opening bracket. Gives the last item's type."""
        value = self.expression(variables)
        while self._take() == "," and self._peek():
            value = value if self._peek() in _CLOSERS else self.expression(variables)
        return value

    def _operand(self, variables: Variables) -> Value:
        token = self._take()
        if token in _OPENERS:
            inner = self._bracketed(variables)
            value = inner if token == "(" else _holding(inner, "list" if token == "[" else "map")
        elif token == "in" or not (token[-1].isalnum() or token[-1] in "_'\""):
            return Value()  # an operator
        elif self._peek() == "(":
            self._take()
            argument = self._bracketed(variables)
            value = argument if token == "dyn" else Value()
        else:
            value = variables.get(token, Value())
        while self._peek() in (".", "["):
            value = self._member(value, variables) if self._take() == "." else self._item(value, variables)
        return value

    def _item(self, of: Value, variables: Variables) -> Value:
        self._bracketed(variables)
        return Value(of.message) if of.container else Value()

    def _member(self, of: Value, variables: Variables) -> Value:
        if self._peek() == "?":
            self._take()
        name = self._take().strip("`")
        if self._peek() == "(":
            self._take()
            return self._call(of, name, variables)
        if of.container or not of.message:
            return Value(of.message) if of.container == "map" else Value()
        self.selected.append((of.message, name))
        return next((value_of(field) for field in of.message.fields if field.name == name), Value())

    def _call(self, of: Value, name: str, variables: Variables) -> Value:
        names: list[str] = []
        while name in _COMPREHENSIONS and self._peek(1) == "," and len(names) < (1 if name == "map" else 2):
            names.append(self._take())
            self._take()
        # One variable is a list's item or a map's key. Of two, the second is the item or the value.
        bound = dict.fromkeys(names, Value())
        if names and (of.container == "list" or len(names) == 2):
            bound[names[-1]] = Value(of.message)
        result = self._bracketed({**variables, **bound})
        if name in ("map", "transformList"):
            return _holding(result, "list")
        return of if name == "filter" and of.container == "list" else Value()


def _holding(item: Value, container: str) -> Value:
    return Value() if item.container else Value(item.message, container)
