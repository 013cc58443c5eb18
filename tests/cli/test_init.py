"""`proto-guard init`."""

import json
import sys

import pytest
import yaml
from ci_events import crate
from support import PROJECT, Repo, run, write

from proto_guard.cli.init_hook import with_entry

CONFIG, HOOKS, WORKFLOW = "proto-guard.toml", ".pre-commit-config.yaml", ".github/workflows/proto-guard.yml"
COMMIT = "1234567890" * 4  # all digits, which YAML would read as a number
ENTRY = "- repo: new\n  hooks:\n    - id: proto-guard\n"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Puts an installer's record of where proto-guard came from first on the path."""

    def install(**record):
        folder = tmp_path / "site" / "proto_guard-0.1.0.dist-info"
        write(folder, {"METADATA": "Name: proto-guard\nVersion: 0.1.0\n", "direct_url.json": json.dumps(record)})
        monkeypatch.syspath_prepend(folder.parent)

    install(url="file:///downloads/proto_guard-0.1.0-py3-none-any.whl", archive_info={})
    return install


def steps(repo):
    return yaml.safe_load(repo.read(WORKFLOW))["jobs"]["proto-guard"]["steps"]


def test_from_init_to_a_refused_commit(repo, installed):
    repo.commit(crate(name="proto/depot.proto"))
    result = Repo(repo.root / "proto").guard("init")
    assert result.code == 0
    assert "git add ../proto-guard.toml" in result.out
    assert "replace OWNER/proto-guard@REVISION" in result.err
    assert run(repo.root, sys.executable, "-m", "pre_commit", "install").code == 0
    repo.git("add", "-A")
    repo.git("commit", "-m", "set up")
    repo.write(crate("int32 qty = 1;", "proto/depot.proto"))
    refused = run(repo.root, "git", "commit", "-am", "narrow")
    assert refused.code == 1
    assert "field-type-changed" in refused.out + refused.err


@pytest.fixture(autouse=True)
def private_pre_commit_home(tmp_path, monkeypatch, plain_environment):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


def test_a_copy_from_github_is_pinned_in_both_files_without_its_credentials(repo, installed):
    installed(url="https://token@github.com/acme/guard.git", vcs_info={"vcs": "git", "commit_id": COMMIT})
    assert repo.guard("init").err == ""
    assert yaml.safe_load(repo.read(HOOKS)) == {
        "repos": [{"repo": "https://github.com/acme/guard.git", "rev": COMMIT, "hooks": [{"id": "proto-guard"}]}]
    }
    assert steps(repo)[-1] == {"uses": f"acme/guard@{COMMIT}"}


def test_a_copy_from_another_host_is_cloned_by_the_workflow(repo, installed):
    installed(url="https://git.example.com/guard", vcs_info={"vcs": "git", "commit_id": COMMIT})
    repo.guard("init")
    _, clone, action = steps(repo)
    assert clone["env"] == {"URL": "https://git.example.com/guard", "COMMIT": COMMIT}
    assert action["uses"].removeprefix("./") in clone["run"]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_local_checkout_stands_for_its_remote_once_pushed(repo, installed, tmp_path, pushed):
    source = Repo.create(tmp_path / "my source")
    commit = source.commit({".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_bytes()})
    source.git("remote", "add", "origin", "git@github.com:acme/guard.git")
    if pushed:
        source.git("update-ref", "refs/remotes/origin/main", commit)
    installed(url=source.root.as_uri(), dir_info={"editable": True})
    result = repo.guard("init")
    (entry,) = yaml.safe_load(repo.read(HOOKS))["repos"]
    assert entry["rev"] == commit
    assert entry["repo"] == ("git@github.com:acme/guard.git" if pushed else source.root.as_posix())
    assert ("only this machine" in result.err) != pushed


def test_it_looks_at_the_repository(repo, installed):
    repo.git("checkout", "-q", "-b", "trunk")
    repo.commit({**crate(), **crate(name="src/third_party/x/x.proto")}, tag="api/v1.0.0")
    repo.guard("init")
    text = repo.read(CONFIG)
    assert 'exclude = ["src/third_party/**"]' in text
    assert yaml.safe_load(repo.read(WORKFLOW))[True]["push"] == {"branches": ["trunk"], "tags": ["api/v*"]}
    repo.write({CONFIG: text.replace("# shipped", "shipped"), **crate("int32 qty = 1;")})
    assert repo.check().findings[0]["shipped"] == "api/v1.0.0"


def test_buf_yaml_keeps_deciding_the_level(repo, installed):
    repo.commit({**crate(), "buf.yaml": "version: v1\nbreaking:\n  use: [WIRE]\n"})
    repo.guard("init")
    repo.write(crate("int64 renamed = 1;"))
    assert repo.check().code == 0


def test_a_second_run_changes_nothing(repo, installed):
    repo.guard("init")
    repo.commit()
    assert repo.guard("init").out.count("kept") == 3
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "text", "absent"),
    [
        (CONFIG, "mine", None),
        (WORKFLOW, "mine", None),
        (HOOKS, "repos: [unclosed", None),
        ("pyproject.toml", '[tool.proto-guard]\nlevel = "wire"\n', CONFIG),
        (".github/workflows/ci.yaml", "      - uses: acme/proto-guard@v1\n", WORKFLOW),
        (".gitlab-ci.yml", "stages: [test]\n", WORKFLOW),
    ],
)
def test_nothing_is_overwritten_or_shadowed(repo, installed, name, text, absent):
    repo.write({name: text})
    result = repo.guard("init")
    assert result.code == 0
    assert f"{name}: kept" in result.out
    assert repo.read(name) == text
    assert [path for path in (CONFIG, HOOKS, WORKFLOW) if not (repo.root / path).exists()] == (
        [absent] if absent else []
    )


def test_the_hook_joins_an_existing_configuration_in_its_encoding(repo, installed):
    mine = "\ufeff# caf\xe9\r\nrepos:\r\n-   repo: meta  # why\r\n    hooks:\r\n    -   id: identity\r\n"
    repo.write({HOOKS: mine})
    repo.guard("init")
    assert repo.read(HOOKS).startswith(f"{mine}- repo: local\r\n")
    assert run(repo.root, sys.executable, "-m", "pre_commit", "validate-config", HOOKS).code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# only a comment", "# only a comment\nrepos:\n{2}"),
        ("repos: []  # none\nfail_fast: true\n", "repos:  # none\n{2}fail_fast: true\n"),
        ("repos:\n", "repos:\n{2}"),
        ("repos:\n- repo: a", "repos:\n- repo: a\n{0}"),
        ("repos:\n- repo: a\n\n# about ci\nci: 1\n", "repos:\n- repo: a\n{0}\n# about ci\nci: 1\n"),
        ("---\nrepos:\n  - repo: |\n      a\n...\n", "---\nrepos:\n  - repo: |\n      a\n{2}...\n"),
        ("repos: [{repo: a}]\n", None),
        ("just text\n", None),
    ],
)
def test_where_the_entry_goes(before, after):
    indented = ["".join(" " * width + line for line in ENTRY.splitlines(keepends=True)) for width in range(3)]
    assert with_entry(before, ENTRY) == (after and after.format(*indented))


def test_outside_a_repository_nothing_is_written(tmp_path):
    result = Repo(tmp_path).guard("init")
    assert result.code == 2
    assert "not a git repository" in result.err
    assert not list(tmp_path.iterdir())
