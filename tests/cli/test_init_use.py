"""The use that `proto-guard init` is told or asks for, and what it says of languages and older branches."""

import os
import shlex
import subprocess
import sys

import pytest
from support import proto, run

from proto_guard.config.load import parse_toml

CONFIG = "proto-guard.toml"
ROUTED = 'service Dock { rpc Load(Crate) returns (Crate) { option (google.api.http) = { get: "/crate" }; } }'


def crate(fields="int32 qty = 1;", rest=""):
    return {"crate.proto": proto(f"message Crate {{ {fields} }}\n{rest}")}


def settings(repo, name=CONFIG):
    return parse_toml(name, (repo.root / name).read_bytes())


@pytest.mark.parametrize(
    ("use", "tags", "rest", "expected"),
    [
        ("api", [], "", {"level": "source"}),
        ("api", ["v1.0.0", "nightly"], "", {"level": "source", "shipped": ["tags:v*"]}),
        ("api", ["1.0", "sdk/v1.1"], "", {"level": "source", "shipped": ["tags:*[0-9].[0-9]*"]}),
        ("services", ["v1.0.0"], f"// {ROUTED}", {"level": "wire"}),
        ("services", [], f'import "google/api/annotations.proto";\n{ROUTED}', {"level": "json"}),
        ("storage", [], "", {"level": "wire", "readers": "new"}),
    ],
)
def test_a_use_has_its_settings(repo, use, tags, rest, expected):
    repo.commit(crate(rest=rest))
    for tag in tags:
        repo.git("tag", tag)
    assert f"{CONFIG}: written, for {use}" in repo.guard("init", "--for", use).out
    assert settings(repo) == expected


@pytest.mark.parametrize(("name", "table"), [(CONFIG, ""), ("pyproject.toml", "[tool.proto-guard]\n")])
def test_a_use_replaces_another_in_a_configuration_that_is_there(repo, name, table):
    repo.commit(crate() | {name: f'{table}# mine\nexclude = ["x/**"]\n'}, tag="v1.0.0")
    repo.guard("init", "--for", "storage")
    said = repo.guard("init", "--for", "api").out
    assert f'{name}: set for api: level = "source", shipped = ["tags:v*"], no `readers`\n' in said
    assert "already has the settings for api" in repo.guard("init", "--for", "api").out
    repo.guard("init", "--for", "services")
    assert repo.read(name) == f'{table}# mine\nexclude = ["x/**"]\nlevel = "wire"\n'


def test_without_a_terminal_it_shows_the_table_and_keeps_the_default(repo):
    repo.commit(crate())
    repo.commit(crate("int32 count = 1;"))
    said = repo.guard("init").out
    assert "  default    1 of 2" in said
    assert "  services   0 of 2" in said
    assert settings(repo) == {"level": "source"}


def test_a_history_that_cannot_be_read_does_not_stop_it(repo):
    repo.commit(crate())
    blob = repo.git("rev-parse", "HEAD:crate.proto")
    repo.commit(crate("int32 count = 1;"))
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = repo.guard("init")
    assert (result.code, "would have stopped" in result.out, settings(repo)) == (0, False, {"level": "source"})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX terminal")
@pytest.mark.parametrize(
    ("typed", "variables", "questions", "level"),
    [
        (b"what\nServices\n", {}, 2, "wire"),
        (b"\n", {}, 1, "source"),
        (b"\x04", {}, 1, "source"),
        (b"", {"CI": "true"}, 0, "source"),
    ],
)
def test_on_a_terminal_it_asks(repo, typed, variables, questions, level):
    repo.commit(crate())
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "proto_guard", "init"]
    streams = {"stdin": terminal, "stdout": terminal, "stderr": subprocess.DEVNULL}
    subprocess.run(command, cwd=repo.root, env=os.environ | variables, timeout=120, check=True, **streams)
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    assert (shown.count(b"Which row fits your project"), shown.count(b"0 of 1")) == (questions, 4)
    assert settings(repo) == {"level": level}


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("src/index.ts", "none detected, so a break of only one language is a warning, unless its file's options"),
        ("main.go", "go (from file options); a break of only another language is a warning, unless its file's"),
        ("crate_pb.ts", "typescript (from crate_pb.ts); a break of only another language is not reported, unless"),
        ("README", "go, java (from file options); a break of only another language is a warning\n"),
    ],
)
def test_file_options_name_a_language_only_if_the_code_agrees(repo, code, words):
    repo.commit(crate(rest='option go_package = "x/depot"; option java_package = "x.depot";') | {code: ""})
    assert f"languages: {words}" in repo.guard("init").out


def test_a_branch_from_before_the_setup_still_takes_commits(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    repo.commit(crate())
    repo.git("branch", "release/1")
    install = repo.guard("init").out.splitlines()[-1].rpartition("&& ")[2]
    assert run(repo.root, *shlex.split(install)).code == 0
    repo.commit()
    repo.git("checkout", "-q", "release/1")
    assert run(repo.root, "git", "commit", "--allow-empty", "-m", "hotfix").code == 0
