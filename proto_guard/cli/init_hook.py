"""Adds an entry to the text of a pre-commit configuration, keeping its comments and layout."""

from __future__ import annotations

import re
from typing import Any

import yaml

_OUR_IDS = ("proto-guard", "proto-guard-check")


def has_hook(text: str) -> bool:
    hooks = (hook for repo in _listed(_load(text), "repos") for hook in _listed(repo, "hooks"))
    return any(hook.get("id") in _OUR_IDS or str(hook.get("entry")).startswith("proto-guard ") for hook in hooks)


def with_entry(text: str, entry: str) -> str | None:
    """None unless the result parses to exactly what was there, plus the entry."""
    try:
        before = yaml.safe_load(text) or {}
        if not isinstance(before, dict) or not isinstance(before.get("repos") or [], list):
            return None
        edited = _insert(text, entry)
    except (yaml.YAMLError, ValueError):
        return None
    return edited if _load(edited) == {**before, "repos": (before.get("repos") or []) + _load(entry)} else None


def _load(text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        return None


def _listed(mapping: Any, key: str) -> list[dict[str, Any]]:
    items = mapping.get(key) if isinstance(mapping, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _insert(text: str, entry: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline

    def indented(width: int) -> str:
        return "".join(f"{' ' * width}{line}{newline}" for line in entry.splitlines())

    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    repos = next((value for key, value in pairs if key.value == "repos"), None)
    if repos is None:
        return f"{text}repos:{newline}{indented(2)}"
    if not repos.value:  # `repos:` or `repos: []`
        line_end = text.index("\n", repos.end_mark.index) + 1
        line = text[: repos.start_mark.index].rstrip(" ") + text[repos.end_mark.index : line_end]
        return line + indented(2) + text[line_end:]
    above = text[: repos.end_mark.index - repos.end_mark.column]
    if len(above) < len(text):  # the comments just above the next key belong to it
        above = re.sub(r"(?m)(?:^(?:#.*|[ \r]*)\n)+\Z", "", above)
    return above + indented(repos.start_mark.column) + text[len(above) :]
