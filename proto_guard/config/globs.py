"""Path patterns, in the manner of .gitignore."""

import itertools
import re
from collections.abc import Iterable, Iterator

_WILDCARD = re.compile(r"((?:\*\*/?|\*)+|\?|\[!?[\w-]+\])")  # a run of stars is one
# pathspec tries every way to share a path among these, so its time grows with the path's length to that power.
_AMBIGUOUS = re.compile(r"(?:\*\*/?)+|\*(?=[^/]*\*)")
_MOST_AMBIGUOUS = 3


class Globs:
    """`*` stays in one folder and `**` crosses them. A bare name matches at any depth; a folder, all in it."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(patterns)
        regexes = [regex for pattern in self.patterns for regex in _regexes(pattern)]
        self._regex = re.compile("|".join(regexes)) if regexes else None

    def __contains__(self, path: str) -> bool:
        return bool(self._regex and self._regex.match(f"./{path}/"))


def _regexes(pattern: str) -> Iterator[str]:
    """Patterns and paths both go between `./` and `/`, where a leading `!` or `#` and a last space are plain text."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern as Line  # slow to import

    if pattern in (".", "./"):
        pattern = "*"
    if len(_AMBIGUOUS.findall(pattern.rstrip("*"))) > _MOST_AMBIGUOUS:
        raise ValueError(f'"{pattern}" has more than {_MOST_AMBIGUOUS} ambiguous wildcards')
    body = pattern.removeprefix("./").strip("/")
    if "/" not in pattern.rstrip("/"):
        body = f"**/{body}"
    contents = "*/" if pattern.endswith("/") else ""  # only a folder has any
    parts = [_spellings(part) if _WILDCARD.fullmatch(part) else [Line.escape(part)] for part in _WILDCARD.split(body)]
    for spelling in itertools.product(*parts):
        regex, _ = Line.pattern_to_regex(f"./{''.join(spelling)}/{contents}")
        yield str(regex).replace("[^", "[^/")  # pathspec lets `[!a]` match a slash


def _spellings(wildcard: str) -> list[str]:
    """Our `**` crosses folders inside a name too, as in `**.proto`. A .gitignore takes two lines to say that."""
    if "**" not in wildcard:
        return [wildcard]
    if not wildcard.replace("**/", ""):
        return ["", "*/**/"]
    return ["*", "*/**/*"]


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder (or file) or lies in it."""
    return folder in ("", ".") or path == folder or path.startswith(f"{folder}/")
