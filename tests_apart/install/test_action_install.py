"""The Action's own install, with each installer that a runner may have."""

import os
import shutil
import sys

import pytest
from action_runner import BASH, MERGE, outputs, run_action
from ci_events import Server, crate
from packaging_source import copy_source
from support import run, write

pytestmark = pytest.mark.skipif(os.name == "nt" or not BASH, reason="needs bash and a POSIX layout")


def path_with(*first):
    """No uv that this machine happens to have."""
    folders = [it for it in os.environ["PATH"].split(os.pathsep) if not shutil.which("uv", path=it)]
    return os.pathsep.join([*map(str, first), *folders])


def pip(folder):
    return path_with()


def python_without_pip(folder):
    assert run(folder, sys.executable, "-m", "venv", "--without-pip", ".").code == 0
    return path_with(folder / "bin")


def uv(folder):
    assert run(folder, sys.executable, "-m", "pip", "install", "--target", ".", "uv").code == 0
    return path_with(folder / "bin")


def failing_uv(folder):
    write(folder, {"uv": "#!/bin/sh\nexit 2\n"})
    (folder / "uv").chmod(0o755)
    return path_with(folder)


@pytest.mark.parametrize(
    ("runner", "installer"), [(pip, "pip"), (python_without_pip, "pip"), (uv, "uv"), (failing_uv, "pip")]
)
def test_installs_privately_and_fails_a_breaking_pull_request(tmp_path, runner, installer):
    """The Action comes from the checkout itself, as with `uses: ./tool`."""
    server = Server.create(tmp_path / "server")
    copy_source(server.root / "tool")
    shadows = {f"{name}.py": "print('the checkout was imported')" for name in ("pip", "venv", "git", "proto_guard")}
    server.commit({**crate(), **shadows, "uv.toml": "no-index = true\n"})
    env = server.pull_request(crate("int32 qty = 1;"))
    job = server.checkout(MERGE)
    (tmp_path / "tools").mkdir()
    env |= {"PATH": runner(tmp_path / "tools"), "UV_SYSTEM_PYTHON": "1"}
    outcome = run_action(job.root, env, action_path=job.root / "tool")
    assert (outcome.code, outcome.outputs) == (1, outputs("fail", "major")), outcome.log
    assert "Example: old code writes qty: " in outcome.summary
    assert "the checkout was imported" not in outcome.log
    assert job.git("status", "--porcelain", "--ignored") == ""
    (record,) = tmp_path.glob("runner temp/*/venv/**/grpcio_tools-*/INSTALLER")
    assert record.read_text().strip() == installer, outcome.log


def test_no_package_index_is_an_error_and_uv_does_not_go_round_it(repo, tmp_path):
    env = {"PATH": failing_uv(tmp_path), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(repo.root)}
    outcome = run_action(repo.root, env, action_path=copy_source(tmp_path / "action"))
    assert (outcome.code, outcome.outputs) == (2, outputs("error", ""))
    assert "No matching distribution" in outcome.log and "uv could not" not in outcome.log
    assert "package index" in outcome.summary
