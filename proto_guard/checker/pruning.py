"""Works out, in memory, what the files are without some of their waivers."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import settings_on_disk
from proto_guard.config.settings import Waiver
from proto_guard.edits.writing import Edit
from proto_guard.errors import CannotJudge
from proto_guard.files import inside
from proto_guard.sources.snapshot import MemorySnapshot, read_disk
from proto_guard.waivers.comments import remove_comments
from proto_guard.waivers.table_removals import remove_allow_entries


def without(workspace: Workspace, waivers: Collection[Waiver]) -> Workspace:
    """As it would be after `removals`."""
    kept = [waiver for waiver in workspace.configured.waivers if waiver not in waivers]
    trial = workspace.with_settings(workspace.configured._replace(waivers=kept))
    snapshot = workspace.candidate.snapshot
    edited = {path: remove_comments(path, snapshot.read(path), own) for path, own in _by_file(waivers).items()}
    if not edited:
        return trial
    linked = {link: edited[target] for link, target in snapshot.links.items() if target in edited}
    return trial.with_candidate(MemorySnapshot(snapshot, edited | linked))


def removals(workspace: Workspace, waivers: Collection[Waiver]) -> list[Edit]:
    """The candidate is the work tree. An `[[allow]]` goes whole."""
    root, settings = workspace.root, workspace.settings
    edits = []
    for path, own in _by_file(waivers).items():
        # From the disk and not from git, whose copy may have other line ends.
        data = read_disk(root, path)
        edits.append(Edit(inside(root, path), data, remove_comments(path, data, own)))
    origins = {waiver.origin for waiver in waivers}
    for stored_in in dict.fromkeys(waiver.stored_in for waiver in waivers if not waiver.line):
        own = [waiver for waiver in settings.waivers if waiver.stored_in == stored_in]
        entries = list(dict.fromkeys(waiver.origin for waiver in own))
        indexes = [index for index, origin in enumerate(entries) if origin in origins]
        file = inside(root, stored_in) if stored_in else _configuration(workspace, own)
        data = file.read_bytes()
        is_spent = stored_in and len(indexes) == len(entries)
        edits.append(Edit(file, data, None if is_spent else remove_allow_entries(file.name, data, indexes)))
    return edits


def _configuration(workspace: Workspace, waivers: list[Waiver]) -> Path:
    """Its file, which must still have these waivers."""
    root, in_use = workspace.root, workspace.settings.file
    assert in_use
    chosen = in_use if workspace.options.config else None
    if settings_on_disk(root, chosen).waivers != waivers:
        raise CannotJudge(f"nothing was written, because {in_use} changed meanwhile", "run this again")
    return chosen or inside(root, in_use.name)


def _by_file(waivers: Collection[Waiver]) -> dict[str, list[Waiver]]:
    """The comments among them."""
    found: dict[str, list[Waiver]] = {}
    for waiver in waivers:
        if waiver.line and waiver.path:
            found.setdefault(waiver.path, []).append(waiver)
    return found
