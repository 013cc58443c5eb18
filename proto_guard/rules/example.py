"""Expands a rule's short example into whole files."""

import re

_FILE_MARK = re.compile(r"^// file: (.+)\n", re.MULTILINE)
_RELEASE_MARK = "\n// then, in a later release:\n"
_TRUNK_MARK = "\n// meanwhile, on the default branch:\n"


def example_releases(text: str) -> list[dict[str, str]]:
    """The baselines that an example's `before` holds, oldest first."""
    return [example_files(release) for release in text.partition(_TRUNK_MARK)[0].split(_RELEASE_MARK)]


def example_trunk(text: str) -> dict[str, str]:
    """What the trunk has become since those baselines, if the example's `before` says."""
    return example_files(text.partition(_TRUNK_MARK)[2])


def example_files(text: str) -> dict[str, str]:
    """`// file: NAME` starts a file; the first is depot.proto. Files are proto3 in package depot unless they differ."""
    first, *rest = _FILE_MARK.split(text)
    files = {"depot.proto": first} if first else {}
    files.update(zip(rest[::2], rest[1::2], strict=True))
    return {name: _whole(body) if name.endswith(".proto") else f"{body}\n" for name, body in files.items()}


def _whole(body: str) -> str:
    found = re.match(r'((?:syntax|edition) = "\w+";)\s*', body)
    syntax, body = (found[1], body[found.end() :]) if found else ('syntax = "proto3";', body)
    package = "" if re.search(r"^package ", body, re.MULTILINE) else "package depot;\n"
    return f"{syntax}\n{package}{body.strip()}\n"
