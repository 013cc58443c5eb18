"""The README's picture, and the commands of docs/start.md."""

import json
import re
import sys
from xml.etree import ElementTree

import pytest
from support import PROJECT, run, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and terminal")
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def test_the_picture_is_current(tmp_path):
    drawn = run(tmp_path, sys.executable, PROJECT / "docs/draw_refused_commit.py")
    assert drawn.out == (PROJECT / "docs/refused.svg").read_text(encoding="utf-8"), f"run `make docs`\n{drawn.err}"
    assert "new code reads qty: 705032704" in "".join(ElementTree.fromstring(drawn.out).itertext())


def test_getting_started_runs_as_written(tmp_path):
    # As if installed from a wheel, so that the hook is the command on PATH, and pre-commit has nothing to download.
    record = {"METADATA": "Name: proto-guard\n", "direct_url.json": json.dumps({"url": "file:///a.whl"})}
    write(tmp_path / "site/proto_guard-0.1.0.dist-info", record)
    environment = {"PYTHONPATH": "site", "PRE_COMMIT_HOME": "cache", "TMPDIR": "."}
    environment = {name: str(tmp_path / folder) for name, folder in environment.items()}
    steps = STEP.findall((PROJECT / "docs/start.md").read_text(encoding="utf-8"))
    assert len(steps) > 6
    folder = tmp_path
    for commands, excerpt in steps:
        result = run(folder, "sh", "-ec", f"exec 2>&1\n{commands}pwd", env=environment)
        is_refused = "exit code: 1" in excerpt or "error[" in excerpt
        assert result.code == int(is_refused), commands + result.out
        for line in excerpt.splitlines():
            assert line in result.out, commands + result.out
        if not is_refused:
            folder = result.out.splitlines()[-1]
