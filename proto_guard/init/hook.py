"""Reads and extends the text of a pre-commit configuration, keeping its comments and layout."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from proto_guard.config.pre_commit import hooks_table, parse_hooks, tables_under
from proto_guard.errors import CannotJudge

HOOK_TYPES = "default_install_hook_types"
_OUR_IDS = ("proto-guard", "proto-guard-check")
_OLD_STAGE_NAMES = {"commit": "pre-commit", "merge-commit": "pre-merge-commit", "push": "pre-push"}


class Hooks:
    """What the text says. A hook from another repository has a manifest too, which is not at hand."""

    def __init__(self, text: str) -> None:
        configuration = hooks_table(text)
        self.hook_types = [it for it in _words(configuration.get(HOOK_TYPES)) if re.fullmatch(r"[a-z-]+", it)]
        self.ours: list[_Hook] = []
        self.others: list[_Hook] = []
        for repo in tables_under(configuration, "repos"):
            for hook in tables_under(repo, "hooks"):
                stages = _words(hook.get("stages"))
                if not stages and repo.get("repo") in ("local", "meta"):
                    stages = _words(configuration.get("default_stages"))
                is_ours = hook.get("id") in _OUR_IDS or str(hook.get("entry")).startswith("proto-guard ")
                known = _Hook(str(hook.get("id")), [_OLD_STAGE_NAMES.get(stage, stage) for stage in stages])
                (self.ours if is_ours else self.others).append(known)

    def ours_may_run_on(self, hook_type: str) -> bool:
        return any(hook.may_run_on(hook_type) for hook in self.ours)

    def others_that_may_run_on(self, hook_type: str) -> list[str]:
        return list(dict.fromkeys(hook.id for hook in self.others if hook.may_run_on(hook_type)))


class _Hook(NamedTuple):
    id: str
    stages: list[str]  # empty if the text does not decide them

    def may_run_on(self, hook_type: str) -> bool:
        return not self.stages or hook_type in self.stages


def with_hook_types(text: str, hook_types: Sequence[str]) -> str | None:
    """None if the text has its own list, or if the result does not parse to what was there, plus the list."""
    before = hooks_table(text)
    if not before or HOOK_TYPES in before:
        return None
    newline = "\r\n" if "\r\n" in text else "\n"
    ended = text if text.endswith("\n") else text + newline
    edited = f"{ended}{HOOK_TYPES}: [{', '.join(hook_types)}]{newline}"
    return edited if hooks_table(edited) == {**before, HOOK_TYPES: list(hook_types)} else None


def with_entry(text: str, entry: str) -> str | None:
    """None unless the result parses to exactly what was there, plus the entry."""
    try:
        before = parse_hooks(text) or {}
        if not isinstance(before, dict) or not isinstance(before.get("repos") or [], list):
            return None
        edited = _insert(text, entry)
        repos = (before.get("repos") or []) + parse_hooks(entry)
    except (CannotJudge, ValueError):
        return None
    return edited if hooks_table(edited) == {**before, "repos": repos} else None


def _words(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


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
