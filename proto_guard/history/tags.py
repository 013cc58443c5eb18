"""Release tags in version order."""

import re

# A name may hold digits too, as in k8s-v1.2.0, so a number that starts a word is preferred.
_MARKED_START = r"(?:^|[-_@])[vV](?=\d)|(?:^|[-@])(?=\d+[._-]\d)"
_NUMBERS = re.compile(r"\d+(?:[._]\d+)*")
_LATER = r"[-._]?(post|patch|p\d|hotfix)|\+"
_VERSION = r"(?i)\d[._]\d|(?<![a-z])(v|r|rel|release|version)[-_/]?\d|^\d+$|\d{4}-\d\d"


def looks_like_a_version(tag: str) -> bool:
    return bool(re.search(_VERSION, tag))


def _parts(tag: str) -> tuple[str, str, str]:
    """What comes before the version's numbers, those, and what follows."""
    name = tag.rfind("/") + 1
    marked = re.search(_MARKED_START, tag[name:])
    found = _NUMBERS.search(tag, name + (marked.end() if marked else 0))
    return (tag[: found.start()], found[0], tag[found.end() :].lower()) if found else (tag, "", "")


def series(tag: str) -> str:
    """What comes before the version: `api/v` for api/v1.2.0."""
    return _parts(tag)[0]


def numbers_of(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", _parts(tag)[1])]


def is_prerelease(tag: str) -> bool:
    suffix = _parts(tag)[2]
    return bool(suffix) and not re.match(_LATER, suffix)


def version_order(tag: str) -> tuple[tuple[int, ...], int, list[tuple[int, int, str]], str]:
    """v1.10.0 follows v1.9.0, and v2.0.0 follows v2.0.0-rc.1."""
    _, version, suffix = _parts(tag)
    if not version:
        return (), -1, [], tag
    numbers = numbers_of(tag)
    while numbers[-1:] == [0]:
        numbers.pop()
    stage = 0 if is_prerelease(tag) else 2 if suffix else 1
    rest = [(0, int(word), "") if word.isdecimal() else (1, 0, word) for word in re.findall(r"\d+|[^\W\d]+", suffix)]
    return tuple(numbers), stage, rest, tag
