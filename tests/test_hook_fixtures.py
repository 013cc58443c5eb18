"""`proto-guard hook` with fixtures configured, called as git calls it."""

import json
import shlex
import shutil

import pytest
from golden_support import CONFIG, CRATE, advance, assert_verifies, contents, generations, start
from support import proto

WIDER = CRATE.replace("}", "bool wet = 3; }")
SAMPLE = (
    '[[fixtures.sample]]\nsource = "a.txtpb"\nfile = "depot.proto"\nmessage = "depot.Crate"\noutput = "my out/a.bin"'
)


def hook(repo, *arguments):
    return repo.guard("hook", *arguments, env={"GIT_INDEX_FILE": ".git/index"})


def stage(repo, files):
    repo.write(files)
    repo.git("add", "--", *files)


def obey(repo, result):
    """Run the `git add` line that the hook printed."""
    assert result.code == 1, result.out + result.err
    (line,) = (line for line in result.err.splitlines() if line.strip().startswith("git add"))
    repo.git(*shlex.split(line)[1:])


def test_fixtures_come_from_the_index_and_are_asked_for_until_staged(repo):
    start(repo, CRATE)
    stage(repo, {"depot.proto": proto(WIDER)})
    repo.write({"depot.proto": proto(WIDER.replace("wet", "unstaged"))})
    first, second = hook(repo, "--format", "json"), hook(repo)
    assert first.code == 1 and json.loads(first.out)["findings"] == []
    obey(repo, second)
    assert hook(repo).code == 0
    assert not any(b"unstaged" in data for data in contents(repo).values())
    repo.git("commit", "-qm", "wider")
    repo.git("restore", ".")
    assert_verifies(repo)


@pytest.mark.parametrize(("body", "flags", "code"), [("message Crate { }", (), 1), (WIDER, ("--no-write",), 0)])
def test_rejected_change_and_no_write_write_nothing(repo, body, flags, code):
    start(repo, CRATE)
    before = contents(repo)
    stage(repo, {"depot.proto": proto(body)})
    assert hook(repo, *flags).code == code
    assert contents(repo) == before


@pytest.mark.parametrize("was_staged", [True, False])
def test_second_thoughts_replace_the_trial(repo, was_staged):
    start(repo, CRATE)
    stage(repo, {"depot.proto": proto(WIDER)})
    result = hook(repo)
    if was_staged:
        obey(repo, result)
    stage(repo, {"depot.proto": proto(WIDER.replace("wet", "dry"))})
    obey(repo, hook(repo))
    assert hook(repo).code == 0
    repo.git("commit", "-qm", "dry")
    assert len(generations(repo, "depot.Crate")) == 2 and repo.git("status", "--porcelain") == ""


def test_first_commit_with_an_ignored_output(repo):
    files = {"proto-guard.toml": CONFIG + SAMPLE, "depot.proto": proto(CRATE), "a.txtpb": "qty: 1"}
    stage(repo, {**files, ".gitignore": "*.bin\n*.binpb\n"})
    obey(repo, hook(repo))
    assert hook(repo).code == 0
    repo.git("commit", "-qm", "first")
    stage(repo, {"a.txtpb": "qty: 2"})
    obey(repo, hook(repo))
    repo.git("commit", "-qm", "second")
    assert (repo.root / "my out/a.bin").read_bytes() == b"\x08\x02"
    repo.git("clean", "-qdfx")
    assert_verifies(repo)


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda folder: (folder / "typical.binpb").write_bytes(b"")])
def test_commit_that_damages_a_fixture_is_refused_and_mended(repo, harm):
    start(repo, CRATE)
    (folder,) = generations(repo, "depot.Crate")
    advance(repo, WIDER)
    harm(folder)
    repo.git("add", "-A")
    obey(repo, hook(repo))
    assert repo.git("status", "--porcelain") == ""


def test_pruning_can_be_committed(repo):
    start(repo, CRATE)
    advance(repo, WIDER)
    repo.guard("fixtures", "prune")
    repo.git("add", "-A")
    assert hook(repo).code == 0 and len(generations(repo, "depot.Crate")) == 1


def test_only_what_the_edit_reaches_is_read(repo):
    start(repo, {"depot.proto": proto(CRATE), "far.proto": proto("message Far { }", package="far")})
    (generations(repo, "far.Far")[0] / "generation.json").write_text('{"format": 99}')
    repo.commit({"far.proto": "does not compile"})
    stage(repo, {"depot.proto": proto(WIDER)})
    obey(repo, hook(repo))
    assert hook(repo).code == 0


@pytest.mark.parametrize(
    "edit",
    [
        {"tone.proto": proto("enum Tone { NONE = 0; RED = 1; BLUE = 2; } message Lid { }")},
        {"box.proto": None, "yard/box.proto": proto('import "tone.proto"; message Box { Tone tone = 1; }')},
        {"box.proto": proto('import "tone.proto"; message Box { Tone tone = 1; Lid lid = 2; }')},
        {"box.proto": None},
    ],
)
def test_hook_writes_what_a_full_update_would(repo, edit):
    files = {
        "tone.proto": proto("enum Tone { NONE = 0; RED = 1; } message Lid { }"),
        "box.proto": proto('import "tone.proto"; message Box { Tone tone = 1; }'),
    }
    start(repo, files, 'level = "wire"', 'messages = ["*.Box"]')
    stage(repo, edit)
    hook(repo)
    by_hook = contents(repo)
    assert_verifies(repo)
    repo.git("clean", "-qdf", "golden")
    advance(repo, {})
    assert contents(repo) == by_hook


def test_work_tree_is_judged_outside_a_commit(repo):
    start(repo, CRATE)
    assert repo.guard("hook").code == 0
    repo.write({"depot.proto": proto(WIDER)})
    obey(repo, repo.guard("hook"))
    assert repo.guard("hook").code == 0
    assert_verifies(repo)


def test_range_is_verified_as_committed_and_never_written(repo):
    start(repo, CRATE)
    base = repo.git("rev-parse", "HEAD")
    stale = repo.commit({"depot.proto": proto(WIDER)})
    before = contents(repo)
    result = repo.guard("hook", env={"PRE_COMMIT_FROM_REF": base, "PRE_COMMIT_TO_REF": stale})
    assert result.code == 1 and "fixture-stale" in result.err and contents(repo) == before
    current = advance(repo, {})
    repo.git("switch", "-q", "--detach", base)
    assert repo.guard("hook", env={"PRE_COMMIT_FROM_REF": base, "PRE_COMMIT_TO_REF": current}).code == 0


@pytest.mark.parametrize("edit", [{"depot.proto": proto(WIDER)}, {"depot.proto": None, "yard.proto": proto(CRATE)}])
def test_generation_that_is_restored_from_history_can_be_committed(repo, edit):
    start(repo, CRATE, 'level = "package"')
    (first,) = generations(repo, "depot.Crate")
    advance(repo, edit)
    before = contents(repo)
    shutil.rmtree(first)
    repo.git("revert", "--no-commit", repo.commit())
    assert hook(repo).code == 0 and contents(repo) == before
    assert_verifies(repo)
