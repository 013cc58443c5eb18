"""pre-commit's own `exclude:`, and its log where there is no terminal."""

import json
import re
import subprocess
import sys

import pytest
from ci_events import crate

HOOK = {"id": "guard", "name": "guard", "entry": "proto-guard hook", "language": "system"}
HOOK |= {"always_run": True, "pass_filenames": False}
UNDER_PRE_COMMIT = {"PRE_COMMIT": "1"}


def configuration(top=None, **hook):
    return {
        ".pre-commit-config.yaml": json.dumps({**(top or {}), "repos": [{"repo": "local", "hooks": [HOOK | hook]}]})
    }


def test_a_refusal_of_an_excluded_file_gives_a_line_that_works(repo):
    paths = ["scratch/deep/a.proto", "api/draft.proto", "api/real.proto"]
    files = {path: text for name in paths for path, text in crate(name=name).items()}
    repo.commit(files | configuration({"exclude": "^scratch/"}, exclude="draft"))
    repo.write(crate("bool qty = 1;", paths[2]))
    result = repo.guard("hook", env=UNDER_PRE_COMMIT)
    assert result.code == 1 and "exclude" not in result.out

    repo.write(files | crate("bool qty = ;", paths[0]))
    result = repo.guard("hook", env=UNDER_PRE_COMMIT)
    assert result.code == 2 and 'exclude = ["/scratch/"]' in result.err

    repo.write(crate("bool qty = 1;", paths[0]) | crate("bool qty = 1;", paths[1]))
    [line] = re.findall("`(exclude = .*?)`", repo.guard("hook", env=UNDER_PRE_COMMIT).out)
    assert line == 'exclude = ["/api/draft.proto", "/scratch/"]'
    repo.write({"proto-guard.toml": line})
    assert repo.guard("hook").code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_run_without_a_terminal_or_a_base_says_that_nothing_was_compared(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    repo.commit(crate() | configuration())
    command = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
    done = subprocess.run(command, cwd=repo.root, stdout=subprocess.PIPE, text=True, start_new_session=True)
    assert done.returncode == 0 and "\nproto-guard: warning: nothing was compared" in done.stdout


DOUBLING = "a0: &a0 {k: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(16))


@pytest.mark.parametrize(
    ("rest", "is_read"),
    [("a: &a [1]\nb: *a", True), ("a: !!bool v2", False), (DOUBLING, False), ("#" * 2**20, False)],
    ids=["ordinary alias", "value of another type", "too many values", "too long"],
)
def test_the_hook_and_init_read_the_configuration_within_the_same_limits(repo, rest, is_read):
    repo.commit(crate() | {".pre-commit-config.yaml": f"exclude: proto\n{rest}\n"})
    repo.write(crate("bool qty = 1;"))
    result = repo.guard("hook", env=UNDER_PRE_COMMIT)
    assert (result.code, "exclude = " in result.out) == (1, is_read)
    assert ("the hook was added" in repo.guard("init").out) == is_read
