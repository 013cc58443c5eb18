"""The files that hold a version's settings: our own, and buf's."""

from __future__ import annotations

from typing import NamedTuple

from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import has_our_table
from proto_guard.files import BUF_FILES, OWN_FILE, PYPROJECT, path_inside
from proto_guard.sources.snapshot import Snapshot


class OwnFile(NamedTuple):
    path: str
    data: bytes


def own_file(workspace: Workspace, version: Version) -> OwnFile | None:
    """The configuration that a run on this version reads."""
    snapshot, in_use = version.snapshot, workspace.settings.file
    is_candidate = snapshot is workspace.candidate.snapshot
    if in_use and workspace.options.config:
        path = path_inside(in_use, workspace.root)
        if is_candidate or not path:  # one outside the repository has no history
            return OwnFile(path or str(in_use), in_use.read_bytes())
        if (data := snapshot.read_any(path)) is not None:
            return OwnFile(path, data)
    elif is_candidate:
        if not in_use:
            return None
        data = snapshot.read_any(in_use.name)
        return OwnFile(in_use.name, in_use.read_bytes() if data is None else data)
    if (data := snapshot.read_any(OWN_FILE)) is not None:
        return OwnFile(OWN_FILE, data)
    data = snapshot.read_any(PYPROJECT)
    return OwnFile(PYPROJECT, data) if data and has_our_table(data) else None


def changed_inner_files(old: Snapshot, new: Snapshot) -> list[str]:
    """Of buf's files, and ours in projects' folders."""
    paths = {path for side in (old, new) for name in (*BUF_FILES, OWN_FILE) for path in side.named(name)}
    return sorted(path for path in paths - {OWN_FILE} if old.read_any(path) != new.read_any(path))


def differs(workspace: Workspace, start: Version) -> bool:
    """Whether any settings file does between it and the candidate. Before the first commit nothing can break."""
    if not start.commit:
        return False
    if own_file(workspace, start) != own_file(workspace, workspace.candidate):
        return True
    return bool(changed_inner_files(start.snapshot, workspace.candidate.snapshot))
