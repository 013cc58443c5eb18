"""What a passing hook writes to the controlling terminal, since pre-commit hides its output."""

import contextlib
import os
import subprocess
import sys

import pytest
from support import proto

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pty")

HOOK = [sys.executable, "-m", "proto_guard", "hook"]
# The leader of a new session takes the first terminal that it opens.
ON_TERMINAL = (
    "import os, sys; os.set_inheritable(os.open(sys.argv[1], os.O_RDWR), True); os.execv(sys.argv[2], sys.argv[2:])"
)


def crate(fields):
    return {"a.proto": proto(f"message Crate {{ {fields} }}")}


def hook(repo, *wrapper, pre_commit="1"):
    env = {**os.environ, "PRE_COMMIT": pre_commit}
    return subprocess.run([*wrapper, *HOOK], cwd=repo.root, env=env, capture_output=True, start_new_session=True)


def on_terminal(repo, **how):
    screen, device = os.openpty()
    code = hook(repo, sys.executable, "-c", ON_TERMINAL, os.ttyname(device), **how).returncode
    os.close(device)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux marks the end
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    return code, shown.decode()


@pytest.fixture
def topic(repo):
    repo.commit(crate("int64 qty = 1;"))
    repo.git("branch", "topic")
    repo.commit(crate("int64 qty = 1; bool wet = 3;"))
    repo.git("switch", "-q", "topic")
    repo.commit(crate("int64 qty = 1; string cupon = 2;"))
    return repo


def test_a_warning_is_shown_on_a_fresh_line_under_pre_commit_only(topic):
    topic.write(crate("int64 qty = 1; string cupon = 2; string tag = 3;"))
    code, shown = on_terminal(topic)
    assert code == 0 and shown.startswith("\r\nproto-guard: warning[number-taken-on-trunk]: a.proto:3:")
    assert on_terminal(topic, pre_commit="") == (0, "")


def test_a_notice_is_shown(topic):
    topic.write({**crate("int64 amount = 1; string cupon = 2;"), "proto-guard.toml": 'level = "wire"'})
    code, shown = on_terminal(topic)
    assert code == 0 and "proto-guard: warning: " in shown and "level" in shown


@pytest.mark.parametrize(
    ("fields", "code"), [("int64 qty = 1; string coupon = 2;", 0), ("bool qty = 1; string cupon = 2; bool b = 3;", 1)]
)
def test_what_never_shipped_and_a_refusal_are_not_shown(topic, fields, code):
    topic.write(crate(fields))
    assert on_terminal(topic) == (code, "")


def test_without_a_terminal_nothing_is_said_of_it(topic):
    topic.write(crate("int64 qty = 1; string cupon = 2; string tag = 3;"))
    result = hook(topic)
    assert (result.returncode, result.stderr) == (0, b"")
