"""Works out, in memory, what the files are without some of their waivers."""

from __future__ import annotations

from collections.abc import Collection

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
    """The candidate is the work tree."""
    root, settings = workspace.root, workspace.settings
    edits = []
    for path, own in _by_file(waivers).items():
        # From the disk and not from git, whose copy may have other line ends.
        data = read_disk(root, path)
        edits.append(Edit(inside(root, path), data, remove_comments(path, data, own)))
    indexes = [index for index, waiver in enumerate(settings.waivers) if waiver in waivers]
    if indexes and settings.file:
        chosen = settings.file if workspace.options.config else None
        file = chosen or inside(root, settings.file.name)
        data = file.read_bytes()
        if settings_on_disk(root, chosen).waivers != settings.waivers:
            raise CannotJudge(f"nothing was written, because {file} changed meanwhile", "run this again")
        edits.append(Edit(file, data, remove_allow_entries(settings.file.name, data, indexes)))
    return edits


def _by_file(waivers: Collection[Waiver]) -> dict[str, list[Waiver]]:
    """The comments among them."""
    found: dict[str, list[Waiver]] = {}
    for waiver in waivers:
        if waiver.line and waiver.path:
            found.setdefault(waiver.path, []).append(waiver)
    return found
