"""The hook as git's own pre-push hook, without pre-commit."""

import os
import subprocess
import sys
import threading

import pytest
from ci_events import crate
from support import Repo, run

from proto_guard.events import pre_push

NARROWED = crate("int32 qty = 1;")


@pytest.fixture
def pusher(repo, tmp_path):
    repo.commit(crate())
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    repo.git("push", "-q", "origin", "main", "main:old")
    return repo


def push(repo, script, *refs):
    repo.write({".git/hooks/pre-push": f"#!/bin/sh\n{script}\n"})
    (repo.root / ".git/hooks/pre-push").chmod(0o755)
    result = run(repo.root, "git", "push", "origin", *refs)
    return result.code, result.out + result.err


def test_every_pushed_ref_is_judged_and_nothing_else(pusher):
    pusher.git("switch", "-qc", "safe")
    pusher.commit(crate("int64 qty = 1; bool wet = 2;"))
    pusher.git("tag", "-am", "note", "marked")
    pusher.git("switch", "-qc", "wrong", "main")
    pusher.commit(NARROWED)
    pusher.commit({"note.txt": "a later commit"})
    code, output = push(pusher, "exec proto-guard hook", "safe", "wrong")
    assert code == 1 and "field-type-changed" in output and "this is the push to wrong" in output
    code, output = push(pusher, 'exec proto-guard hook "$@"', "safe", "marked", ":old")
    assert code == 0 and output.count("proto-guard: ") == 1, output


def test_without_the_refs_the_current_branch_stands_in(pusher):
    script = "proto-guard hook </dev/null"
    pusher.commit(NARROWED)
    code, output = push(pusher, script, "main")
    assert code == 1 and "field-type-changed" in output and "use_stdin" in output


@pytest.mark.skipif(os.name == "nt", reason="peeks at a pipe")
def test_stdin_is_left_alone_unless_git_runs_the_hook(pusher):
    reading, writing = os.pipe()
    os.write(writing, b"the caller's next command\n")
    done = subprocess.run([sys.executable, "-m", "proto_guard", "hook"], cwd=pusher.root, stdin=reading, timeout=60)
    os.close(writing)
    assert (done.returncode, os.read(reading, 100)) == (0, b"the caller's next command\n")
    os.close(reading)


def test_a_file_name_is_not_taken_for_a_remote(pusher):
    result = pusher.guard("hook", "depot.proto", env={"PRE_COMMIT": "1"})
    assert result.code == 2 and "pass_filenames: false" in result.err


def test_a_topic_branch_on_the_remote_excuses_nothing(pusher):
    pusher.git("switch", "-qc", "topic")
    pusher.commit(NARROWED, tag="v2")
    pusher.git("push", "-q", "origin", "topic")
    codes = [push(pusher, 'exec proto-guard hook "$@"', ref)[0] for ref in ("topic:release-1", "v2", "topic:copy")]
    assert codes == [1, 1, 1]


def test_reworking_an_unpushed_commit_on_the_trunk_comes_with_the_way(pusher):
    pusher.commit(crate("int64 qty = 1; string colr = 2;"))
    pusher.write(crate("int32 qty = 1; string colr = 2;"))
    assert "git reset" not in pusher.guard("check").out
    pusher.write(crate("int64 qty = 1; string color = 2;"))
    assert "`git reset --soft origin/main`" in pusher.guard("check").out
    pusher.git("reset", "--soft", "origin/main")
    assert pusher.guard("check").code == 0


@pytest.fixture
def line(pusher):
    """Of a breaking push that is not the current branch's."""
    old = pusher.git("rev-parse", "HEAD")
    pusher.git("switch", "-qc", "t")
    new = pusher.commit(NARROWED)
    pusher.git("switch", "-q", "main")
    return f"refs/heads/t {new} refs/heads/main {old}\n".encode()


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of the hook's stdin, on which the short wait has already run out."""
    reading, writing = os.pipe()
    monkeypatch.setattr(pre_push, "_STDIN", reading)
    monkeypatch.setattr(pre_push, "_SECONDS_IN_DOUBT", 0)
    with open(reading, "rb"), open(writing, "wb", buffering=0) as file:
        yield file


@pytest.mark.parametrize("blocking", [True] if os.name == "nt" else [True, False])
def test_refs_that_come_late_are_judged(pusher, line, pipe, blocking):
    def send():
        pipe.write(line)
        pipe.close()

    if not blocking:
        os.set_blocking(pre_push._STDIN, False)
    threading.Timer(0.2, send).start()
    assert pusher.guard("hook", "origin", "URL").code == 1


@pytest.mark.parametrize("sent", [b"", b"refs/heads/t 12", b"(delete) %s refs/heads/old %s\n" % (b"0" * 40, b"1" * 40)])
def test_a_push_whose_input_never_ends_does_not_pass(pusher, pipe, monkeypatch, sent):
    monkeypatch.setattr(pre_push, "_SECONDS_FOR_A_PUSH", 0)
    pipe.write(sent)
    result = pusher.guard("hook", "origin", "URL")
    assert result.code == 2 and "the pushed refs are unknown" in result.err


def test_a_line_that_is_cut_short_does_not_pass(pusher):
    pusher.git("switch", "-qc", "wrong")
    pusher.commit(NARROWED)
    pusher.git("switch", "-q", "main")
    code, output = push(pusher, "head -c 30 | proto-guard hook", "wrong")
    assert code == 1 and "does not hold the lines" in output


def test_an_open_pipe_stops_no_other_run(pusher, pipe):
    by_git = {"GIT_EXEC_PATH": pusher.git("--exec-path"), "GIT_PREFIX": ""}
    for env in ({**by_git, "GIT_INDEX_FILE": ".git/index"}, {"CI": "true"}, by_git):
        result = pusher.guard("hook", env=env)
        assert (result.code, "no push was checked" in result.err) == (0, env is by_git)
