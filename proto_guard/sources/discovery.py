"""Finds the repository around a folder, and the index that git is committing."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.sources.git_process import Command
from proto_guard.sources.git_program import AGE_PROBE, too_old
from proto_guard.sources.listing import decode_path


class Location(NamedTuple):
    root: Path
    git_dir: Path
    index_file: str | None


def locate(folder: Path) -> Location:
    question = ("rev-parse", AGE_PROBE, "--show-toplevel", "--absolute-git-dir")
    command = Command(folder, question, {})
    answer = command.attempt()
    given = {name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if os.environ.get(name)}
    # In a linked worktree hooks get GIT_DIR alone, which makes git take any subfolder for the top.
    if "GIT_DIR" in given and (answer is None or "GIT_WORK_TREE" in given):
        command = Command(folder, question, given)
        answer = command.attempt()
    if answer is None:
        if "not a git repository" in command.complaint or "must be run in a work tree" in command.complaint:
            raise CannotJudge(
                f"not a git repository: {folder} is in no work tree",
                "run this inside a repository, or use `proto-guard compare OLD NEW`",
            )
        raise CannotJudge(f"git cannot open this repository: {command.complaint}", "fix what git reports")
    probed, _, paths = decode_path(answer).removesuffix("\n").partition("\n")
    if probed == AGE_PROBE:
        raise too_old(decode_path(Command(folder, ("version",), {}).output()).strip().removeprefix("git "))
    root, git_dir = map(Path, paths.rsplit("\n", 1))
    return Location(root, git_dir, _index_being_committed(git_dir))


def _index_being_committed(git_dir: Path) -> str | None:
    """A hook of another repository, which may be what runs this, passes on the variables for its own."""
    index = os.environ.get("GIT_INDEX_FILE")
    for owner in (Path(os.environ.get("GIT_DIR", "")), Path(index or "").parent):
        if owner.is_absolute() and (owner / "HEAD").is_file() and owner.resolve() != git_dir.resolve():
            return None
    return index
