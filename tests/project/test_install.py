"""Built and installed outside the checkout, it runs."""

import os
import shutil
import sys

import pytest
from support import PROJECT, Repo, proto, run, write


@pytest.fixture
def source(tmp_path):
    """A repository that holds only what packaging needs, as it is in the work tree."""
    repo = Repo.create(tmp_path / "source")
    shutil.copytree(PROJECT / "proto_guard", repo.root / "proto_guard", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, repo.root)
    repo.commit()
    return repo


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_judges(source, tmp_path, route):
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
