"""Puts the real pre-commit into a repository's hooks."""

import functools
import sys
import tempfile
from pathlib import Path

from support import Repo, run


def install_pre_commit(repo, *kinds):
    for kind, script in _scripts(kinds).items():
        hook = repo.root / ".git/hooks" / kind
        hook.write_bytes(script)
        hook.chmod(0o755)


@functools.cache
def _scripts(kinds):
    """`pre-commit install` is slow, and writes the same in every repository."""
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder))
        flags = [f"--hook-type={kind}" for kind in kinds]
        assert run(repo.root, sys.executable, "-m", "pre_commit", "install", *flags).code == 0
        return {kind: (repo.root / ".git/hooks" / kind).read_bytes() for kind in kinds}
