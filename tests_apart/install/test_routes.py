"""Installed from a package index and this source, as pip and pre-commit do it, the product judges."""

import os
import re
import shutil
import sys

import pytest
from packaging_source import copy_source
from support import Repo, proto, run, write

from proto_guard import __version__
from tests.cli.test_hook_pre_commit import SAFE, commit, install, obey, pre_commit


@pytest.fixture
def source(tmp_path):
    source = Repo.create(copy_source(tmp_path / "source"))
    source.commit()
    return source


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_pip_installs_a_copy_that_judges(source, tmp_path, route):
    pip = (sys.executable, "-m", "pip")
    wanted = f"git+{source.root.as_uri()}"
    if route == "wheel":
        assert run(tmp_path, *pip, "wheel", "--no-deps", "-w", "dist", source.root).code == 0
        [wanted] = (tmp_path / "dist").glob("*.whl")
    installed = run(tmp_path, *pip, "install", "--no-deps", "--target", "site", wanted)
    assert installed.code == 0, installed.err

    write(tmp_path, {"a.proto": proto("message M { int64 a = 1; }"), "b.proto": proto("message M { int32 a = 1; }")})
    environment = {"PYTHONPATH": str(tmp_path / "site")}
    where = run(tmp_path, sys.executable, "-c", "import proto_guard; print(proto_guard.__file__)", env=environment)
    assert where.out.startswith(str(tmp_path / "site") + os.sep)
    script = shutil.which("proto-guard", path=tmp_path / "site" / "bin")
    result = run(tmp_path, script, "compare", "a.proto", "b.proto", "--format", "json", env=environment)
    assert result.findings[0]["witness"]["read"] == "a: 705032704"


@pytest.mark.parametrize("installer", ["pipx", "uv"])
def test_the_readmes_install_commands(source, tmp_path, installer):
    [command] = re.findall(rf"(?m)^{installer} .*", source.read("README.md"))
    assert run(tmp_path, sys.executable, "-m", "pip", "install", "--target", "tools", installer).code == 0
    places = {"PIPX_HOME": "pipx", "PIPX_BIN_DIR": "bin", "UV_TOOL_DIR": "uv", "UV_TOOL_BIN_DIR": "bin"}
    environment = {name: str(tmp_path / place) for name, place in {**places, "PYTHONPATH": "tools"}.items()}
    installed = run(source.root, tmp_path / "tools/bin" / installer, *command.split()[1:], env=environment)
    assert installed.code == 0, installed.err
    assert run(tmp_path, tmp_path / "bin/proto-guard", "--version").out == f"proto-guard {__version__}\n"


def test_pre_commit_installs_the_hook_from_the_repository(source, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    install(repo, {"repo": str(source.root), "rev": source.commit(), "hooks": [{"id": "proto-guard"}]})
    assert pre_commit(repo, "install-hooks").code == 0
    repo.write(SAFE)
    obey(repo, commit(repo, "-a"))
    assert commit(repo, "-a").code == 0
    assert list((tmp_path / "cache").rglob("site-packages/proto_guard/testing.py"))
