"""Path patterns, in the manner of .gitignore."""

import re
from collections.abc import Iterable

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Globs:
    """`*` stays in one folder and `**` crosses them. A bare name matches at any depth; a folder, all in it."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._pattern = re.compile(f"(?:{'|'.join(map(_translate, self.patterns))})(?:/|$)") if self.patterns else None

    def __contains__(self, path: str) -> bool:
        return bool(self._pattern and self._pattern.match(path))


def _translate(pattern: str) -> str:
    if pattern in (".", "./"):
        return ".*"
    anywhere = "/" not in pattern.rstrip("/")
    parts = re.split(r"(\*\*/|\*\*|\*|\?|\[!?[\w-]+\])", pattern.removeprefix("./").strip("/"))
    return _WILDCARDS["**/"] * anywhere + "".join(_part(part, index % 2 == 1) for index, part in enumerate(parts))


def _part(part: str, special: bool) -> str:
    if not special:
        return re.escape(part)
    return _WILDCARDS.get(part) or part.replace("[!", "[^/")


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder (or file) or lies in it."""
    return folder in ("", ".") or path == folder or path.startswith(f"{folder}/")
