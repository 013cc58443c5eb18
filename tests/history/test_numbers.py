"""A number that any shipped version gave away is never free for something else."""

import shutil

import pytest
from ci_events import Server
from support import proto

CENTS, TAX, GIFT = "int64 cents = 1;", "int64 tax = 2;", "bool gift = 2;"
BY_TAGS = {"proto-guard.toml": 'shipped = ["tags:v*"]'}


def cart(*fields, name="Cart", path="cart.proto", package="depot"):
    return {path: proto("\n".join([f"message {name} {{", CENTS, *fields, "}"]), package=package)}


def reuses(repo, *flags, env=None):
    """The same without the stored summaries, with them, and with damaged ones."""
    cache = repo.root / ".git/proto-guard"
    warm = repo.check(*flags, env=env)
    for file in cache.glob("*/*"):
        file.write_bytes(file.read_bytes().replace(b"[2,", b"[9,"))
    assert repo.check(*flags, env=env) == warm
    shutil.rmtree(cache, ignore_errors=True)
    assert repo.check(*flags, env=env) == warm
    return [(it["rule"], it["change"], it["shipped"]) for it in warm.findings]


@pytest.fixture
def freed(repo):
    repo.commit(cart(TAX, "int64 tip = 3;"), tag="v1.0.0")
    repo.commit(cart())
    return repo


def test_the_finding_says_where_and_names_a_free_number(freed):
    freed.write(cart(GIFT, "bool rush = 3;"))
    gift, rush = freed.check().findings
    assert (gift["symbol"], gift["shipped"], gift["witness"]["writer"]) == ("depot.Cart.tax", "v1.0.0", "old")
    assert ("number 4," in gift["fix"], "number 5," in rush["fix"]) == (True, True)
    freed.write(cart("bool gift = 4;", "bool rush = 5;"))
    assert reuses(freed) == []


@pytest.mark.parametrize(
    ("field", "change"),
    [(TAX, None), ("optional int64 tax = 0x2 [deprecated = true];", None), ("string tax = 2;", "tax -> tax")],
)
def test_only_the_same_field_may_come_back(freed, field, change):
    freed.write(cart(field))
    assert reuses(freed) == ([("number-reused", change, "v1.0.0")] if change else [])


def test_a_field_comes_back_only_if_the_number_has_had_no_other_type_since(freed):
    for fields in ([GIFT], [], ["bool present = 2;"], []):
        freed.commit(cart(*fields))
    freed.write(cart(GIFT))
    assert reuses(freed) == []
    freed.write(cart(TAX))
    assert [change for _, change, _ in reuses(freed)] == ["present -> tax"]


def test_a_trunk_commit_counts_only_if_the_trunk_ships(repo):
    repo.commit(cart(), tag="v1")
    had_it = repo.commit(cart(TAX))
    repo.commit(cart())
    repo.write(cart(GIFT))
    assert (
        reuses(repo)
        == reuses(repo, "--against", "HEAD")
        == [("number-reused", "tax -> gift", f"{had_it[:12]} on main")]
    )
    assert reuses(repo, "--shipped", "tags:v*") == reuses(repo, "--against", "latest:v*") == []


def test_what_a_merged_branch_only_tried_is_free(repo):
    repo.commit(cart())
    repo.git("switch", "-qc", "topic")
    repo.commit(cart(TAX))
    repo.commit(cart("int64 tax = 3;"))
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
    repo.write(cart("int64 tax = 3;", GIFT))
    assert reuses(repo) == []


@pytest.mark.parametrize(
    "later",
    [{"path": "api/cart.proto"}, {"path": "basket.proto"}, {"name": "Basket"}, {"package": "depot.v1"}],
    ids=lambda it: next(iter(it.values())),
)
def test_a_message_keeps_its_past_through_a_move_or_a_renaming(freed, later):
    freed.commit({"cart.proto": None, **cart(**later)})
    freed.write(cart(GIFT, **later))
    assert reuses(freed) == [("number-reused", "tax -> gift", "v1.0.0")]


def test_a_namesake_has_a_past_of_its_own(freed):
    freed.commit(cart(path="example/cart.proto"))
    freed.write(cart(GIFT, path="example/cart.proto"))
    assert reuses(freed) == []


def test_a_deleted_message_comes_back_with_its_past(freed):
    freed.commit({"cart.proto": None})
    freed.write(cart(GIFT))
    assert reuses(freed) == [("number-reused", "tax -> gift", "v1.0.0")]


def test_an_enum_value_and_a_version_that_does_not_compile(repo):
    repo.commit({"a.proto": proto("message M { enum E { X = 0; RED = -1; } Nonesuch n = 1; }")}, tag="v1")
    repo.commit({"a.proto": proto("message M { enum E { X = 0; } }")})
    repo.write({"a.proto": proto("message M { enum E { X = 0; BLUE = -1; } }")})
    assert reuses(repo) == [("number-reused", "RED -> BLUE", "v1")]


def test_a_reservation_that_never_shipped_does_not_free_it(freed):
    freed.git("switch", "-qc", "topic")
    freed.commit(cart("reserved 2;"))
    freed.write(cart(GIFT))
    assert ("number-reused", "tax -> gift", "v1.0.0") in reuses(freed)
    freed.git("branch", "-f", "main")
    assert freed.check().rules == ["reservation-reused"]


def test_a_clash_in_the_base_blocks_nobody_and_a_waiver_holds_against_the_release(freed):
    freed.write(cart(GIFT, "int64 tip = 3;"))
    freed.guard("accept", "--reason", "nothing was stored")
    freed.commit()
    freed.write(cart(GIFT, "int64 tip = 3;", "bool rush = 4;"))
    assert reuses(freed) == []
    assert freed.check("--against", "v1.0.0").code == 0


def test_what_the_trunk_took_since_warns_a_topic_until_it_is_released(repo):
    repo.commit(cart())
    repo.git("branch", "release/1")
    repo.commit(cart(TAX))
    repo.git("switch", "-qc", "topic", "release/1")
    repo.write(cart(GIFT))
    assert reuses(repo) == [("number-taken-on-trunk", "2", None)]
    assert repo.check("--against", "merge-base:release/1").rules == ["number-reused"]
    repo.git("tag", "v2", "main")
    assert reuses(repo) == [("number-reused", "tax -> gift", "v2")]


@pytest.mark.parametrize("depth", [0, 1])
def test_a_build_finds_it_though_the_remote_has_the_change(tmp_path, depth):
    server = Server.create(tmp_path / "server")
    server.commit(cart(TAX), tag="v1")
    before = server.commit(cart())
    pull_request = server.pull_request(cart(GIFT))
    job = server.checkout("refs/pull/1/merge", depth=depth)
    refs = job.git("for-each-ref")
    assert job.check(env=pull_request).rules == ["number-reused"]
    assert job.git("for-each-ref") == refs
    server.git("merge", "-q", "-m", "merge", "topic")
    server.git("tag", "v2")
    push = server.event("push", "refs/heads/main", before=before)
    assert server.checkout("main", depth=depth, into="push").check(env=push).rules == ["number-reused"]


def test_a_shallow_clone_says_what_it_could_not_check(freed, tmp_path):
    clone = freed.clone(tmp_path / "clone", "--depth=1")
    clone.write(cart(GIFT))
    assert "git fetch --unshallow" in clone.check().err
    clone.git("fetch", "-q", "--unshallow")
    assert clone.check().rules == ["number-reused"]


@pytest.mark.parametrize(("is_waived", "code"), [(True, 0), (False, 1)])
def test_a_tag_does_not_answer_for_a_clash_that_another_branch_waived(tmp_path, is_waived, code):
    server = Server.create(tmp_path / "server")
    server.commit(cart(), tag="v1.0.0")
    server.commit(cart(TAX))
    server.git("switch", "-qc", "release/1.0", "v1.0.0")
    server.write(cart(GIFT))
    if is_waived:
        assert "recorded" in server.guard("accept", "--reason", "meant").out
    server.commit()
    server.git("switch", "-q", "main")
    server.git("tag", "v1.1.0")
    assert server.checkout("v1.1.0").check(env=server.event("push", "refs/tags/v1.1.0")).code == code


@pytest.mark.parametrize(
    ("path", "field", "rules"),
    [
        ("api/b.proto", "string cost = 1;", ["number-reused"]),
        ("api/b.proto", "int64 qty = 1;", []),
        ("examples/b.proto", "string cost = 1;", []),
    ],
)
def test_a_released_message_that_comes_back_in_a_file_beside_its_old_one(repo, path, field, rules):
    repo.commit({"api/a.proto": proto("message Crate { int64 qty = 1; }")}, tag="v1.0.0")
    repo.commit({"api/a.proto": None})
    repo.write({path: proto(f"message Crate {{ {field} }}")})
    assert repo.check("--level", "wire").rules == rules
