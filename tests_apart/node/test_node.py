"""The documented Node reader, on @bufbuild/protobuf, agrees with `fixtures export`. It needs node and npm."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from golden_history import accept, evolve
from golden_support import start
from support import PROJECT, Repo, proto, run

READER = Path(__file__).with_name("golden.test.mjs")
EXTENDED = """enum Tone { RED = 1; BLUE = 2; }
message Crate { repeated Tone tones = 1; optional group Lid = 2 { optional string maker = 3; optional int32 width = 4; }
  extensions 100 to 199; }
message Slip { optional int32 qty = 1; }"""
TOLLS = 'import "depot.proto"; extend Crate { optional int32 toll = 100; optional string fee = 101; }'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    (folder / "package.json").write_text("{}")
    installed = run(folder, shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund", "@bufbuild/protobuf@2")
    assert installed.code == 0, installed.err
    shutil.copy(READER, folder)
    return folder


@pytest.fixture
def repo(tmp_path, monkeypatch):
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    return Repo.create(tmp_path / "repo")


def export(repo, project, *files):
    assert repo.guard("fixtures", "export", "--out", project / "golden.jsonl").code == 0
    compiler = (sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", f"-o{project / 'schema.binpb'}")
    assert run(repo.root, *compiler, *files).code == 0
    return [json.loads(line) for line in (project / "golden.jsonl").read_text().splitlines()]


def counts(project):
    out = run(project, "node", "--test", "--test-reporter=tap", READER.name).out
    return {name: int(number) for name, number in re.findall(r"^# (pass|fail|skipped) (\d+)", out, re.MULTILINE)}


def test_reader_agrees_after_accepted_changes_and_notices_a_wrong_value(repo, project):
    evolve(repo)
    lines = export(repo, project, "store/depot.proto")
    assert counts(project) == {"pass": len(lines), "fail": 0, "skipped": 0}

    next(it for it in lines if "label" in it["json"])["json"]["label"] = "other"
    (project / "golden.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert counts(project)["fail"] == 1


def test_groups_extensions_closed_enums_and_required_fields(repo, project):
    start(repo, {"depot.proto": proto(EXTENDED, "proto2"), "tolls.proto": proto(TOLLS, "proto2")})
    body = EXTENDED.replace("string maker", "Crate maker").replace(" BLUE = 2;", "")
    tolls = TOLLS.replace("int32 toll", "int64 levy").replace("string fee", "double fee")
    body = body.replace("qty = 1;", "qty = 1; required bool paid = 2;")
    accept(repo, {"depot.proto": proto(body, "proto2"), "tolls.proto": proto(tolls, "proto2")})
    lines = export(repo, project, "tolls.proto")
    assert any("[depot.levy]" in it["json"] for it in lines)
    skipped = sum(bool(it["skip"]) for it in lines)
    assert skipped and counts(project) == {"pass": len(lines) - skipped, "fail": 0, "skipped": skipped}


def test_the_docs_show_this_reader():
    assert f"```js\n{READER.read_text()}```" in (PROJECT / "docs/reference/fixture-format.md").read_text(
        encoding="utf-8"
    )
