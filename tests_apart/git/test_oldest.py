"""The oldest git that is supported, and the one before it. It needs micromamba, to install them from conda-forge."""

import sys
from pathlib import Path

from ci_events import crate
from support import PROJECT, run

from proto_guard.sources.git_program import OLDEST
from tests.conftest import plain_environment, repo  # noqa: F401  (fixtures)

SUITES = [
    "tests/events/test_baselines.py",
    "tests/events/test_ci.py",
    "tests/sources/test_git.py",
    "tests/events/test_hosts.py",
    "tests/cli/test_hook_plain_push.py",
    "tests/history/test_merges.py",
    "tests/fixtures/test_hook.py",
]
# The oldest git cannot read the first two, and the server in the tests refuses how it asks for a missing file.
TOO_NEW = "sha256 or sparse-index or partial_clone"


def installed(folder, spec):
    result = run(folder, "micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge", spec)
    assert result.code == 0, result.out + result.err
    return str(folder / "env/bin/git")


def test_the_oldest_git_passes_the_tests_that_lean_on_git(tmp_path):
    env = {"OLD_GIT": installed(tmp_path, f"git={OLDEST}.0"), "PYTHONPATH": str(Path(__file__).parent)}
    options = ["-q", "-p", "old_git", "-k", f"not ({TOO_NEW})", "--basetemp", tmp_path / "tests"]
    result = run(PROJECT, sys.executable, "-m", "pytest", *options, *SUITES, env=env)
    assert result.code == 0, result.out + result.err


def test_an_older_git_is_named(repo, tmp_path):  # noqa: F811
    repo.commit(crate())
    result = repo.guard("check", env={"GIT_PYTHON_GIT_EXECUTABLE": installed(tmp_path, f"git<{OLDEST}")})
    assert result.code == 2 and f"needs git {OLDEST} or later" in result.err and "is version 2." in result.err
