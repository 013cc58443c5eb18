"""The environment gives no traceback, and no pass."""

import os
import signal
import subprocess
import sys

import pytest
from support import guard_process, proto, run

import proto_guard
from proto_guard.errors import RUNTIME_VARIABLE, Unreadable
from proto_guard.files import write_atomically
from proto_guard.leftovers import SUFFIX, in_use
from proto_guard.schema.protoc import _CHILD, Run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, limits and locales")

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
BIG = proto("".join(f"message M{n} {{ int32 a = 1; }}\n" for n in range(60_000)))
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
CALL = """import proto_guard
try:
    proto_guard.check()
except proto_guard.CannotJudge as failure:
    print(ascii(failure.cause))"""
HELD_PROTOC = f"""import os, signal
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup has it ignored
os.kill(os.getpid(), signal.SIGSTOP)
with open({_CHILD!r}) as real:
    exec(real.read())"""
HELD_CHECK = """import sys
from proto_guard.__main__ import run
from proto_guard.schema.protoc import Run

started, start = [], Run._start

def note(protoc, *arguments):
    start(protoc, *arguments)
    started.append(protoc._process)

def hold(protoc):
    for process in started:  # none may write to its folder while that is cleared
        process.wait()
    print("held", flush=True)
    sys.stdin.read()

Run._start, Run.finish = note, hold
run()"""


@pytest.fixture
def changed(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    return repo


@pytest.mark.parametrize("closing", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream(changed, closing):
    result = run(changed.root, "sh", "-c", f"proto-guard check {closing}")
    assert (result.code, result.err) == (1, "")


@pytest.mark.parametrize("runtime", ["cpp", "rust", ""])
def test_a_runtime_that_is_not_installed(changed, runtime):
    env = {RUNTIME_VARIABLE: runtime}
    assert guard_process(changed.root, "check", env=env).code == 1
    assert RUNTIME_VARIABLE in run(changed.root, sys.executable, "-c", CALL, env=env).out


def test_a_locale_without_utf8(repo):
    repo.commit({"dépôt.proto": WIDE})
    repo.write({"dépôt.proto": NARROW})
    assert guard_process(repo.root, "check", "--format", "json", env=ASCII).findings[0]["path"] == "dépôt.proto"
    assert "file names for ascii" in run(repo.root, sys.executable, "-c", CALL, env=ASCII).out


def test_a_broken_dependency(changed, tmp_path):
    (tmp_path / "yaml.py").write_text("import _gone")
    changed.write({"buf.yaml": "version: v2"})
    result = guard_process(changed.root, "check", env={"PYTHONPATH": str(tmp_path)})
    assert (result.code, "a dependency cannot be loaded" in result.err) == (2, True)


@pytest.mark.parametrize("keyword", ["imports", "config", "against"])
@pytest.mark.parametrize("path", ["./loop", "./a\0b"])
def test_a_path_that_leads_nowhere(changed, keyword, path):
    os.symlink("loop", changed.root / "loop")
    with pytest.raises(proto_guard.CannotJudge):
        proto_guard.check(changed.root, **{keyword: path})


def test_a_parent_that_ignores_its_children(changed):
    changed.write({"depot.proto": "junk"})
    result = run(changed.root, "bash", "-c", "trap '' CHLD; exec proto-guard check")
    assert "depot.proto does not compile" in result.err


@pytest.fixture
def protoc(tmp_path, monkeypatch):
    """A run whose process is stopped before it reads anything, so that it cannot outrun the test."""
    (tmp_path / "held.py").write_text(HELD_PROTOC)
    monkeypatch.setattr("proto_guard.schema.protoc._CHILD", str(tmp_path / "held.py"))
    held = Run()
    held.start({"big.proto": BIG.encode()}, ["big.proto"], positions=True, retain_options=True)
    os.waitid(os.P_PID, held._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    yield held
    held.abandon()


def resume(protoc):
    protoc._process.send_signal(signal.SIGCONT)
    protoc.finish()


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGHUP", "SIGXCPU"])
def test_protoc_ended_from_outside(protoc, name):
    protoc._process.send_signal(getattr(signal, name))
    with pytest.raises(Unreadable, match=name):
        resume(protoc)
    assert not os.path.exists(protoc._folder)


@pytest.mark.parametrize("mebibytes", [15, 60, 100])
def test_protoc_out_of_memory(protoc, mebibytes):
    import resource

    resource.prlimit(protoc._process.pid, resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))
    with pytest.raises(Unreadable, match="memory"):
        resume(protoc)


def test_protoc_loses_its_input(protoc):
    os.unlink(os.path.join(protoc._folder, "in/big.proto"))
    with pytest.raises(Unreadable, match="removed while it ran"):
        resume(protoc)


def test_only_a_killed_runs_folders_are_cleared(changed, tmp_path):
    scratch = tmp_path / "scratch"
    (scratch / "proto-guard-checkout/in").mkdir(parents=True)
    env = {"TMPDIR": str(scratch)}
    command = [sys.executable, "-c", HELD_CHECK, "check"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=changed.root, env={**os.environ, **env}, **pipes) as other:
        try:
            assert other.stdout.readline() == b"held\n"
            assert list(scratch.glob("*/log"))
            live = set(scratch.iterdir())
            assert guard_process(changed.root, "check", env=env).code == 1
            assert set(scratch.iterdir()) == live
        finally:
            other.kill()
    assert guard_process(changed.root, "check", env=env).code == 1
    assert [path.name for path in scratch.iterdir()] == ["proto-guard-checkout"]


def test_only_a_killed_runs_files_are_cleared(tmp_path):
    dead, live, starting, link = (tmp_path / f".{name}{SUFFIX}" for name in ("dead", "live", "starting", "link"))
    dead.write_text("half")
    live.write_text("half")
    starting.touch()
    link.symlink_to(tmp_path)
    with in_use(str(live)):
        write_atomically(tmp_path / "whole", b"whole")
    assert set(tmp_path.iterdir()) == {live, starting, link, tmp_path / "whole"}


def test_another_users_files_stay(tmp_path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    theirs = tmp_path / f".theirs{SUFFIX}"
    theirs.write_text("half")
    os.chown(theirs, 12345, 12345)
    write_atomically(tmp_path / "whole", b"whole")
    assert theirs.exists()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('option go_package = "a";', r'option go_package = "\377";'),
        (r'message M { reserved "\377"; }', "message M { }"),
        ("message M { int32 a = 1; }", r'message M { int32 a = 1 [json_name = "\377"]; }'),
    ],
)
def test_a_name_that_is_not_utf8_gets_a_verdict(repo, before, after):
    repo.commit({"depot.proto": proto(before)})
    repo.write({"depot.proto": proto(after)})
    assert repo.check().code == 1
