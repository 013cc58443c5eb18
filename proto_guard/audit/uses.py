"""The uses of a schema, and the settings that each calls for."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import parse_settings
from proto_guard.config.settings import Settings
from proto_guard.edits.settings import Value, with_keys
from proto_guard.files import OWN_FILE
from proto_guard.history.releases import TAGS
from proto_guard.history.tags import series
from proto_guard.schema.text import tidy, without_comments

Keys = dict[str, Value | None]  # of the configuration; None unsets one
STRICT: Keys = {"level": None, "readers": None, "shipped": None}
_ROUTE = re.compile(rb"option\s*\(\s*\.?google\.api\.http\s*\)")


def keys_by_use(workspace: Workspace) -> dict[str, Keys]:
    """Each also undoes what another has set."""
    releases = workspace.releases
    ships_trunk = any(releases.ships(branch.name) for branch in releases.trunk)
    trunk: Keys = {} if ships_trunk else {"shipped": None}
    tags = _tags_to_ship(workspace)
    released: Keys = {"shipped": tags} if tags else trunk
    return {
        "api": {"level": "source", "readers": None} | released,
        "services": {"level": "json" if _has_routes(workspace) else "wire", "readers": None} | trunk,
        "storage": {"level": "wire", "readers": "new"} | trunk,
    }


def with_use(settings: Settings, keys: Keys) -> Settings:
    """As if the keys had been written into the configuration."""
    own = parse_settings(settings.base, settings.base / OWN_FILE, OWN_FILE, with_keys(OWN_FILE, b"", keys))
    top = settings.top._replace(level=own.top.level, readers=own.top.readers)
    return settings._replace(top=top, shipped=own.shipped if "shipped" in keys else settings.shipped)


def _tags_to_ship(workspace: Workspace) -> list[str]:
    """One pattern for all the releases, as a break of one that it left out would be missed."""
    if chosen := [spec for spec in workspace.settings.shipped if spec.startswith(TAGS)]:
        return chosen
    tags = [tag.name for tag in workspace.releases.with_specs(()).tags]
    if not tags:
        return []
    patterns = [f"{series(tags[0]) or '[0-9]'}*", "*[0-9].[0-9]*", "*[0-9]*"]
    return [TAGS + next((it for it in patterns if all(fnmatchcase(tag, it) for tag in tags)), "*")]


def _has_routes(workspace: Workspace) -> bool:
    snapshot = workspace.candidate.snapshot
    texts = (tidy(snapshot.skim(path)) for path in filter(workspace.settings.judges, snapshot.ids))
    return any(_ROUTE.search(text) and _ROUTE.search(without_comments(text)) for text in texts)
