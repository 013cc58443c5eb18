"""What .pre-commit-config.yaml says of the hook, where a user may expect that to matter."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.pre_commit import HOOKS, hooks_in, hooks_table, hooks_text
from proto_guard.files import OWN_FILE


class HookEntry:
    def __init__(self, root: Path) -> None:
        top = hooks_table(hooks_text(root))
        hooks = hooks_in(top)
        ours = [hook for hook in hooks if re.search("proto[-_]guard", f"{hook.get('id')} {hook.get('entry')}")]
        self.is_verbose = bool(ours) and all(hook.get("verbose") is True for hook in ours)
        self._patterns = [table.get("exclude") for table in (top, *ours)]

    def excludes(self, path: str) -> bool:
        return any(_matches(pattern, path) for pattern in self._patterns)


def _matches(pattern: object, path: str) -> bool:
    """As pre-commit applies `exclude`."""
    try:
        return isinstance(pattern, str) and bool(re.search(pattern, path))
    except re.error:
        return False


def exclusion_advice(workspace: Workspace, refused: Iterable[str]) -> str | None:
    """If pre-commit's `exclude:` covers one of the refused files, how to leave it out here too."""
    entry, settings = HookEntry(workspace.root), workspace.settings
    excluded = sorted(path for path in set(refused) if settings.judges(path) and entry.excludes(path))
    if not excluded:
        return None
    kept = [path for path in workspace.candidate.snapshot.ids if not entry.excludes(path)]
    patterns = dict.fromkeys([*settings.exclude.patterns, *(_pattern(entry, path, kept) for path in excluded)])
    file = settings.file.name if settings.file else OWN_FILE
    place = f"under [tool.proto-guard] in {file}" if file == "pyproject.toml" else f"at the top of {file}"
    return (
        f"the `exclude:` in {HOOKS} covers {excluded[0]}, but does not apply to proto-guard, which finds the changes "
        f"itself; to leave it out, set `exclude = {json.dumps(list(patterns), ensure_ascii=False)}` {place}, "
        "and commit that too"
    )


def _pattern(entry: HookEntry, path: str, kept: list[str]) -> str:
    """The widest folder that pre-commit leaves out whole, or else the file."""
    folders = (f"{folder}/" for folder in reversed(PurePosixPath(path).parents[:-1]))
    whole = (it for it in folders if entry.excludes(it) and not any(is_within(other, it[:-1]) for other in kept))
    return "/" + re.sub(r"[*\[]", "?", next(whole, path))
