"""Typed reading of one table of a configuration file, with errors that name the key."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from proto_guard.errors import CannotJudge, suggestion

Choice = TypeVar("Choice", bound=str)


class Table:
    def __init__(self, data: Any, file: str, name: str = "") -> None:
        self.where = f"{file}: {name}" if name else file
        self._file = file
        self._name = name
        if not isinstance(data, dict):
            raise CannotJudge(f"{self.where} must be a table", "see docs/configuration.md for an example")
        for key in data:
            if not isinstance(key, str):  # YAML has such keys
                raise CannotJudge(f"{self.where} has a key that is not a string", "put it in quotes, or remove it")
        self.data: dict[str, Any] = data

    def error(self, key: str, problem: str, remedy: str) -> CannotJudge:
        return CannotJudge(f"{self._file}: {self._inner(key)} {problem}", remedy)

    def _inner(self, key: str) -> str:
        return f"{self._name}.{key}" if self._name else key

    def only(self, known: Iterable[str], what: str = "key") -> Table:
        names = list(known)
        for key in self.data:
            if key not in names:
                raise CannotJudge(f"{self._file}: unknown {what} {self._inner(key)}", suggestion(key, names))
        return self

    def text(self, key: str) -> str | None:
        value = self.data.get(key)
        if value is not None and (not isinstance(value, str) or "\0" in value):
            raise self.error(key, "must be a string", f'write it as {key} = "..."')
        return value

    def required(self, key: str) -> str:
        value = self.text(key)
        if not value or not value.strip():
            raise self.error(key, "is required", f'add {key} = "..."')
        return value

    def choice(self, key: str, choices: Sequence[Choice]) -> Choice | None:
        value = self.text(key)
        found = next((choice for choice in choices if choice == value), None)
        if value is not None and found is None:
            raise self.error(key, f'cannot be "{value}"', f"use one of {', '.join(choices)}")
        return found

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.data.get(key)
        values = [value] if isinstance(value, str) else value
        if values is None:
            return ()
        if not isinstance(values, list) or not all(isinstance(it, str) and it and "\0" not in it for it in values):
            raise self.error(key, "must be a list of strings", 'write it as ["...", "..."]')
        return tuple(values)

    def paths(self, key: str) -> tuple[str, ...]:
        return tuple(map(normal_path, self.texts(key)))

    def inner_path(self, key: str) -> str:
        """A required path that stays inside the repository."""
        path = normal_path(self.required(key))
        parts = path.lower().split("/")
        if parts[0] in ("", "..", ".") or ".git" in parts or path[1:3] == ":/":
            problem = f'is "{path}", outside the repository\'s own folders'
            raise self.error(key, problem, "use a relative path inside it")
        return path

    def table(self, key: str) -> Table:
        value = self.data.get(key)
        return Table({} if value is None else value, self._file, self._inner(key))

    def tables(self, key: str) -> list[Table]:
        value = self.data.get(key) or []
        if not isinstance(value, list):
            raise self.error(key, "must be a list of tables", f"write each as [[{self._inner(key)}]]")
        return [Table(item, self._file, f"{self._inner(key)}[{index}]") for index, item in enumerate(value, 1)]


def normal_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
