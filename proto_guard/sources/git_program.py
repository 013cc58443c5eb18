"""Which git is run, and whether it is new enough."""

from __future__ import annotations

import os

from proto_guard.errors import CannotJudge

OLDEST = "2.25"
# That version added this option of rev-parse, which repeats one that it does not know. So asking costs no process.
AGE_PROBE = "--show-object-format"


def executable() -> str:
    """Never one from the current folder, where `shutil.which` looks first on Windows: a repository could supply it."""
    name = os.environ.get("GIT_PYTHON_GIT_EXECUTABLE", "git")
    if os.name == "nt" and not os.path.splitext(name)[1]:
        name += ".exe"  # cmd.exe would rewrite the arguments of a git.cmd
    if os.path.dirname(name):
        candidates = [os.path.abspath(name)]
    else:
        folders = (folder.strip('"') for folder in os.get_exec_path())
        candidates = [os.path.join(folder, name) for folder in folders if os.path.isabs(folder)]
    for path in candidates:
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    raise CannotJudge("git is not installed, or not on PATH", "install git, or use `proto-guard compare OLD NEW`")


def too_old(version: str) -> CannotJudge:
    return CannotJudge(
        f"proto-guard needs git {OLDEST} or later, and {executable()} is {version}",
        "put a newer git first on PATH, or use `proto-guard compare OLD NEW`",
    )
