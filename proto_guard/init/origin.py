"""Where this copy of proto-guard came from, so that `init` can point other tools at the same place."""

from __future__ import annotations

import json
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from proto_guard.errors import CannotJudge
from proto_guard.sources.git import Repository
from proto_guard.urls import without_credentials

_ON_GITHUB = re.compile(r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_ON_A_NETWORK = re.compile(r"(?i:https?|ssh|git)://|(?:git@[\w.-]+|[\w-]+\.[\w.-]+):")


class Origin(NamedTuple):
    url: str  # anything that git can clone
    commit: str

    @property
    def is_shared(self) -> bool:
        """Whether other machines can clone it."""
        return bool(_ON_A_NETWORK.match(self.url))

    @property
    def on_github(self) -> str | None:
        """OWNER/NAME."""
        found = _ON_GITHUB.fullmatch(self.url)
        return found[1] if found else None


def installed_from() -> Origin | None:
    """From the record that installers keep, direct_url.json. A checkout's own egg-info may come first and has none."""
    for distribution in metadata.distributions(name="proto-guard"):
        try:
            record = json.loads(distribution.read_text("direct_url.json") or "")
            url, control = record["url"], record.get("vcs_info", {})
        except (ValueError, KeyError, TypeError):
            continue
        if control.get("vcs") == "git" and control.get("commit_id") and not record.get("subdirectory"):
            return Origin(_to_commit(url), control["commit_id"])
        return _checkout(Path(url2pathname(urlsplit(url).path))) if "dir_info" in record else None
    return None


def _checkout(folder: Path) -> Origin | None:
    """A local clone's remote if that has its commit, else the clone itself."""
    if not (folder / ".git").exists():
        return None
    try:
        repository = Repository.discover(folder)
    except CannotJudge:
        return None
    commit = repository.commit("HEAD")
    if not commit or not repository.read_object(f"{commit}:.pre-commit-hooks.yaml"):
        return None
    remote = repository.remote()
    published = Origin(_to_commit(repository.remote_url(remote)), commit)
    others_have_it = published.is_shared and repository.is_on_remote(commit, remote)
    return published if others_have_it else Origin(folder.as_posix(), commit)


def _to_commit(url: str) -> str:
    """As git can clone it, and as anyone may read it."""
    return without_credentials(url.removeprefix("git+")).partition("#")[0]
