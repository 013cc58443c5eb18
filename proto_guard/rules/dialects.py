"""protoc-gen-validate and protovalidate state the same constraints, and spell a few of them differently."""

from __future__ import annotations

from typing import Any

Path = tuple[str, ...]
_NESTING = {("repeated", "items"), ("map", "keys"), ("map", "values")}
_EXEMPTIONS = {"skip": "IGNORE_ALWAYS", "skipped": "IGNORE_ALWAYS", "ignore_empty": "IGNORE_IF_ZERO_VALUE"}


def common_path(path: Path) -> Path:
    """As protovalidate has it. A path starts with the option's own name, which becomes empty."""
    name = path[-1]
    if name in ("disabled", "ignored"):
        return ("", "disabled")
    if name == "required" or name in _EXEMPTIONS:  # which protoc-gen-validate keeps under the field's type
        scope = path[1:3] if path[1:3] in _NESTING else ()
        return ("", *scope, "ignore" if name in _EXEMPTIONS else name)
    return ("", *path[1:])


def in_common_form(rules: dict[Path, Any]) -> dict[Path, Any]:
    common = {}
    for path, value in rules.items():
        if path[-1] == "well_known_regex":
            common[common_path(path)] = str(value).removeprefix("KNOWN_REGEX_")
        elif path[-1] not in _EXEMPTIONS:
            common[common_path(path)] = value
        elif value:
            common[common_path(path)] = _EXEMPTIONS[path[-1]]
    return common
