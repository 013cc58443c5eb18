"""The patterns of `[[override]]` that match nothing. With a typo there, its settings would silently not apply."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.config.globs import Globs, is_within
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace


def unmatched_overrides(workspace: Workspace, baselines: Sequence[Version] = ()) -> list[str]:
    """A file that only a baseline has counts, because the override decides how its deletion is judged."""
    paths = [path for version in (workspace.candidate, *baselines) for path in version.snapshot.ids]
    notices = []
    for settings in (workspace.settings, *workspace.settings.projects) if paths else ():
        inner = [path.removeprefix(f"{settings.folder}/") for path in paths if is_within(path, settings.folder)]
        start = settings.folder or "the repository's root"
        for pattern in dict.fromkeys(pattern for globs, _ in settings.overrides for pattern in globs.patterns):
            if not any(map(Globs([pattern]).__contains__, inner)):
                notices.append(
                    f'"{pattern}" under [[override]] matches no .proto file; correct it, or remove it. '
                    f"Paths start at {start}"
                )
    return notices
