"""Release tags in version order."""

import re

_VERSION = re.compile(r"(\D*)(\d+(?:[._]\d+)*)(.*)", re.DOTALL)
_LATER = re.compile(r"[-._]?(post|patch|p\d|hotfix)|\+")


def series(tag: str) -> str:
    """What comes before the version: `api/v` for api/v1.2.0."""
    folder, slash, name = tag.rpartition("/")
    found = _VERSION.fullmatch(name)
    return folder + slash + (found[1] if found else name)


def version_order(tag: str) -> tuple[tuple[int, ...], int, list[tuple[int, int, str]], str]:
    """v1.10.0 follows v1.9.0, and v2.0.0 follows v2.0.0-rc.1."""
    found = _VERSION.fullmatch(tag.rpartition("/")[2])
    if not found:
        return (), 0, [], tag
    numbers = [int(number) for number in re.split(r"[._]", found[2])]
    while numbers[-1:] == [0]:
        numbers.pop()
    stage = 1 if not found[3] else 2 if _LATER.match(found[3]) else 0
    rest = [(0, int(word), "") if word.isdecimal() else (1, 0, word) for word in re.findall(r"\d+|[^\W\d]+", found[3])]
    return tuple(numbers), stage, rest, tag
