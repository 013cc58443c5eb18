"""The hook through the real pre-commit and git."""

import json
import shlex
import sys

import pytest
import yaml
from git_hooks import install_pre_commit
from golden_support import CRATE, assert_verifies, contents, start
from support import PROJECT, Repo, proto, run

SAFE = {"depot.proto": proto(CRATE.replace("}", "bool wet = 3; }"))}
BREAKING = {"depot.proto": proto(CRATE.replace("int64", "int32"))}
SAMPLE = '[[fixtures.sample]]\nsource = "a.txtpb"\nfile = "depot.proto"\nmessage = "depot.Crate"\noutput = "a.bin"'


def pre_commit(repo, *arguments):
    return run(repo.root, sys.executable, "-m", "pre_commit", *arguments)


def install(repo, source):
    repo.write({".pre-commit-config.yaml": json.dumps({"repos": [source]})})
    start(repo, {"depot.proto": proto(CRATE), "a.txtpb": "qty: 1"}, fixtures=SAMPLE)
    install_pre_commit(repo, "pre-commit", "pre-push")


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))


@pytest.fixture
def hooked(repo):
    """The published hook, run from this environment to spare each test an installation."""
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())[0]
    install(repo, {"repo": "local", "hooks": [{**published, "language": "system"}]})
    return repo


def commit(repo, *arguments):
    return run(repo.root, "git", "commit", "-m", "change", *arguments)


def obey(repo, result):
    """Run the `git add` line that the hook printed, and return its paths."""
    assert result.code == 1, result.out + result.err
    (line,) = (line for line in (result.out + result.err).splitlines() if line.strip().startswith("git add"))
    repo.git(*shlex.split(line)[1:])
    return shlex.split(line)[2:]


@pytest.mark.parametrize("how", [(), ("-a",), ("depot.proto", "a.txtpb")])
def test_safe_change_is_refused_until_its_fixtures_are_in_the_commit(hooked, how):
    hooked.write({**SAFE, "a.txtpb": "wet: true"})
    if not how:
        hooked.git("add", "-u")
    assert commit(hooked, *how).code == 1
    paths = obey(hooked, commit(hooked, *how))
    if len(how) > 1:
        assert commit(hooked, *how).code == 1
        how = (*how, *paths)
    result = commit(hooked, *how)
    assert result.code == 0, result.err
    assert hooked.git("status", "--porcelain") == "" and (hooked.root / "a.bin").read_bytes() == b"\x18\x01"
    assert_verifies(hooked)


@pytest.mark.parametrize("how", [("-a",), ("depot.proto",)])
def test_break_is_refused_and_nothing_is_written(hooked, how):
    before = contents(hooked)
    hooked.write(BREAKING)
    result = commit(hooked, *how)
    assert result.code == 1 and "field-type-changed" in result.err and contents(hooked) == before


def test_unstaged_break_is_neither_judged_nor_lost(hooked):
    hooked.write(SAFE)
    hooked.git("add", "-u")
    hooked.write(BREAKING)
    obey(hooked, commit(hooked))
    assert commit(hooked).code == 0 and hooked.read("depot.proto") == BREAKING["depot.proto"]


def test_commit_that_only_deletes_a_schema_is_refused(hooked):
    hooked.git("rm", "-q", "depot.proto")
    result = commit(hooked)
    assert result.code == 1 and "file-deleted" in result.err


def test_all_files_judges_the_work_tree(hooked):
    assert pre_commit(hooked, "run", "--all-files").code == 0
    hooked.write(BREAKING)
    result = pre_commit(hooked, "run", "--all-files")
    assert result.code == 1 and "field-type-changed" in result.out


def test_range_and_push_refuse_what_was_committed_past_the_hook(hooked, tmp_path):
    hooked.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    hooked.git("push", "-q", "origin", "main")
    hooked.commit(SAFE)
    result = run(hooked.root, "git", "push", "origin", "main")
    assert result.code == 1 and "fixture-stale" in result.out + result.err
    hooked.commit(BREAKING)
    result = pre_commit(hooked, "run", "--from-ref", "origin/main", "--to-ref", "HEAD")
    assert result.code == 1 and "field-type-changed" in result.out
    assert hooked.git("status", "--porcelain") == ""


def test_linked_worktree_gets_its_own_fixtures(hooked, tmp_path):
    hooked.git("worktree", "add", "-q", tmp_path / "linked")
    linked, before = Repo(tmp_path / "linked"), contents(hooked)
    linked.write(SAFE)
    obey(linked, commit(linked, "-a"))
    assert commit(linked, "-a").code == 0 and contents(hooked) == before
    assert_verifies(linked)
