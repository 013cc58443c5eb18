"""Merges and pushes, through real git hooks: each answers for its own breaks, and for no other."""

import json

import pytest
import yaml
from ci_events import Server
from git_hooks import install_pre_commit
from support import PROJECT, Repo, proto, run

QTY = "int64 qty = 1;"


def crate(*fields, name="Crate"):
    return {f"{name}.proto": proto("\n".join([f"message {name} {{", *fields, "}"]))}


@pytest.fixture
def hooked(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())[0]
    hooks = {"repos": [{"repo": "local", "hooks": [{**published, "language": "system"}]}]}
    repo.commit({**crate(QTY), **crate(QTY, name="Lid"), ".pre-commit-config.yaml": json.dumps(hooks)})
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    install_pre_commit(repo, "pre-commit", "pre-merge-commit", "pre-push")
    return repo


def on(repo, branch, files):
    repo.git("switch", "-q", *(() if repo.git("branch", "--list", branch) else ("-c",)), branch)
    return repo.commit(files)


def git(repo, *arguments):
    result = run(repo.root, "git", *arguments)
    return result.code, result.out + result.err


@pytest.fixture
def collided(hooked):
    on(hooked, "topic", crate(QTY, "string coupon = 2;"))
    on(hooked, "main", crate(QTY, "int64 cents = 2;"))
    return hooked


@pytest.mark.parametrize(("ours", "theirs"), [("topic", "main"), ("main", "topic")])
@pytest.mark.parametrize(
    ("resolution", "code"), [("int64 cents = 2; string coupon = 3;", 0), ("int64 cents = 3; string coupon = 2;", 1)]
)
def test_the_unshipped_field_moves_aside(collided, ours, theirs, resolution, code):
    collided.git("switch", "-q", ours)
    assert git(collided, "merge", theirs)[0] == 1
    collided.write(crate(QTY, resolution))
    assert git(collided, "commit", "-am", "merge")[0] == code


@pytest.mark.parametrize(
    ("ours", "theirs", "winner", "code"),
    [("main", "topic", "ours", 1), ("topic", "main", "ours", 1), ("topic", "main", "theirs", 0)],
)
def test_an_automatic_merge_is_judged_against_both_parents(collided, ours, theirs, winner, code):
    collided.git("switch", "-q", ours)
    status, output = git(collided, "merge", "-X", winner, "-m", "merge", theirs)
    assert (status, "MERGE_HEAD" in output) == (code, bool(code)), output


def test_an_automatic_merge_is_not_blamed_for_the_merged_branchs_break(hooked):
    on(hooked, "topic", {"notes": ""})
    on(hooked, "main", crate("int32 qty = 1;"))
    hooked.git("switch", "-q", "topic")
    assert git(hooked, "merge", "-m", "merge", "main")[0] == 0


def test_a_break_is_not_inherited_from_a_namesake(hooked):
    hooked.commit(crate(QTY, "string id = 2;", name="Lid"))
    on(hooked, "topic", crate(QTY, "reserved 2;", name="Lid"))
    on(hooked, "main", crate(QTY, "string id = 2;"))
    hooked.git("merge", "--no-commit", "topic")
    hooked.write(crate(QTY))
    assert [finding["symbol"] for finding in hooked.check().findings] == ["depot.Crate.id"]


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_a_push_is_not_blamed_for_what_the_remote_has(hooked, how):
    on(hooked, "topic", crate(QTY, "bool wet = 2;", name="Lid"))
    on(hooked, "main", crate("int32 qty = 1;"))
    hooked.git("push", "-q", "--no-verify", "origin", "main", "topic")
    hooked.git("switch", "-q", "topic")
    hooked.git(how, "-q", "--no-verify", "main")
    assert git(hooked, "push", "--dry-run", "--force", "origin", "topic")[0] == 0
    hooked.commit(crate(name="Lid"))
    status, output = git(hooked, "push", "--force", "origin", "topic")
    assert (status, "depot.Lid.qty" in output, "depot.Crate" in output) == (1, True, False)


def test_a_break_cannot_enter_main_by_way_of_a_pushed_branch(hooked):
    on(hooked, "topic", crate("int32 qty = 1;"))
    hooked.git("push", "-q", "--no-verify", "origin", "main", "topic")
    hooked.git("switch", "-q", "main")
    hooked.git("merge", "-q", "topic")
    status, output = git(hooked, "push", "origin", "main")
    assert (status, "shipped in origin/main" in output) == (1, True), output


def test_a_cherry_picked_break_is_new_to_a_release_branch(hooked):
    hooked.git("branch", "release/1")
    picked = hooked.commit(crate("int32 qty = 1;"))
    hooked.git("switch", "-q", "release/1")
    hooked.git("cherry-pick", "--no-commit", picked)
    assert git(hooked, "commit", "-m", "backport")[0] == 1


def test_an_amend_may_rework_the_branchs_last_commit(hooked):
    on(hooked, "topic", crate(QTY, "string cupon = 2;"))
    hooked.write(crate(QTY, "string coupon = 2;"))
    assert git(hooked, "commit", "-a", "--amend", "--no-edit")[0] == 0


def test_ci_does_not_blame_a_pushed_branch_for_the_main_that_it_merged(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit(crate(QTY))
    before = on(server, "topic", {"notes": ""})
    on(server, "main", crate("int32 qty = 1;"))
    server.git("switch", "-q", "topic")
    server.git("merge", "-q", "-m", "merge", "main")
    job, event = server.checkout("topic", depth=0), server.event("push", "refs/heads/topic", before=before)
    assert job.guard("hook", env=event).code == job.check("--against", "ci", env=event).code == 0


@pytest.mark.parametrize(("edit", "hinted"), [((QTY, "string coupon = 2;"), True), (("string cupon = 2;",), False)])
def test_a_hint_says_when_only_the_branchs_name_makes_it_ship(repo, edit, hinted):
    repo.commit(crate(QTY))
    on(repo, "prod-search", crate(QTY, "string cupon = 2;"))
    repo.write(crate(*edit))
    result = repo.guard("check")
    assert (result.code, 'starts with "prod"' in result.out) == (1, hinted)
    repo.write({"proto-guard.toml": 'shipped = ["main"]'})
    assert repo.check().code == int(not hinted)
