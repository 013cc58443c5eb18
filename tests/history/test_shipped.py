"""Only what has shipped blocks."""

import json

import pytest
from ci_events import Server
from support import proto, run

QTY, TAG = "int64 qty = 1;", "string tag = 2;"
BY_TAGS = {"proto-guard.toml": 'shipped = ["tags:v*"]'}


def crate(*fields, name="Crate", path="depot.proto", rest=""):
    return {path: proto("\n".join([f"message {name} {{", *fields, "}", rest]))}


def outcome(repo, *flags, env=None):
    """Each finding's rule, with where it shipped or, for a warning, None."""
    result = repo.check(*flags, env=env)
    assert result.code == any(it["severity"] == "error" and not it["waived"] for it in result.findings)
    return [(it["rule"], it["shipped"]) for it in result.findings]


def hints(repo, *flags):
    return " ".join(json.loads(repo.check(*flags).out)["hints"])


@pytest.fixture
def topic(repo):
    """main has qty, and the branch has added tag."""
    repo.commit(crate(QTY))
    repo.git("switch", "-qc", "topic")
    repo.commit(crate(QTY, TAG))
    return repo


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ((QTY,), "field-deleted"),
        ((QTY, "int32 tag = 2;"), "field-type-changed"),
        ((QTY, "string tag = 3;"), "field-number-changed"),
        ((QTY, "string label = 2;"), "field-renamed"),
    ],
)
def test_a_branch_may_rework_what_it_added(topic, fields, rule):
    topic.write(crate(*fields))
    assert outcome(topic) == [(rule, None)]
    assert "never shipped" in topic.guard("check").out
    assert topic.check("--against", "HEAD").code == topic.check("--fail-on", "warning").code == 1


def test_only_the_shipped_half_of_a_change_blocks(topic):
    topic.write(crate())
    assert sorted(outcome(topic), key=str) == [("field-deleted", "main"), ("field-deleted", None)]
    assert "(against HEAD, shipped in main, breaks: wire)" in topic.guard("check").out


def test_a_new_field_cannot_become_a_burden_on_a_shipped_message(repo):
    repo.commit({"a.proto": proto("message M { }", "proto2")})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.proto": proto("message M { optional int32 a = 1; } message N { optional int32 a = 1; }", "proto2")})
    repo.write({"a.proto": repo.read("a.proto").replace("optional", "required")})
    assert outcome(repo) == [("field-required-changed", "main"), ("field-required-changed", None)]


def test_the_branches_that_ship_by_default(topic):
    shipping = ["master", "trunk", "develop", "release/1.2", "releases/x", "stable", "production", "v1.x", "1.2", "v2"]
    tip = topic.git("rev-parse", "HEAD")
    topic.commit()
    topic.write(crate(QTY))
    for name in (*shipping, "product-search", "released", "stables", "123", "v2-try", "1.2-notes"):
        topic.git("branch", name, tip)
        assert outcome(topic) == [("field-deleted", name if name in shipping else None)]
        topic.git("branch", "-D", name)


@pytest.mark.parametrize(
    ("tag", "ships"), [("v1.2.0", True), ("api/v3", True), ("1.0-rc1", True), ("backup", False), ("try2", False)]
)
def test_a_tag_ships_if_it_looks_like_a_version(topic, tag, ships):
    topic.git("tag", "-am", "a tag", tag)
    topic.commit()
    topic.write(crate(QTY))
    assert outcome(topic) == [("field-deleted", tag if ships else None)]


def test_the_remotes_default_branch_ships_whatever_its_name(topic, tmp_path):
    clone = topic.clone(tmp_path / "clone")
    clone.git("switch", "-qc", "mine")
    clone.commit(crate(QTY, TAG, "bool wet = 3;"))
    clone.write(crate(QTY))
    assert sorted(outcome(clone), key=str) == [("field-deleted", "topic"), ("field-deleted", None)]


def test_by_tags_main_may_rework_what_came_after_the_release(repo):
    repo.commit({**crate(QTY), **BY_TAGS}, tag="v1.0.0")
    repo.commit(crate(QTY, TAG))
    repo.write(crate("int32 qty = 1;"))
    assert outcome(repo) == [("field-deleted", None), ("field-type-changed", "v1.0.0")]
    assert outcome(repo, "--shipped", "main") == [("field-deleted", "main"), ("field-type-changed", "main")]


def test_an_older_break_is_not_blamed_on_this_change(topic):
    topic.commit(crate("int32 qty = 1;", TAG))
    topic.write(crate("int32 qty = 1;"))
    assert outcome(topic) == [("field-deleted", None)]
    topic.write(crate("bool qty = 1;", TAG))
    assert outcome(topic) == [("field-type-changed", "main")]


def test_going_back_to_the_shipped_form_passes(repo):
    repo.commit({**crate("int32 qty = 1;"), **BY_TAGS}, tag="v1")
    repo.commit(crate(QTY), tag="v2")
    repo.commit(crate("string qty = 1;"))
    repo.write(crate(QTY))
    assert outcome(repo) == [("field-type-changed", None)]
    repo.write(crate("int32 qty = 1;"))
    assert outcome(repo) == [("field-type-changed", "v2")]
    repo.commit(crate('reserved 1; reserved "qty";'))
    repo.write(crate(QTY))
    assert outcome(repo) == [("reservation-reused", None)]


HOLDER = "message Bay { %s crate = 1; }"
LAUNDERINGS = {
    "field renamed": (crate(QTY), crate("int64 amount = 1;")),
    "its name given to another": (crate(QTY), crate("int64 amount = 1;", "bool qty = 2;")),
    "message renamed": (crate(QTY), crate(QTY, name="Box")),
    "both renamed, and grown": (crate(QTY), crate("int64 amount = 1;", TAG, name="Box")),
    "file moved": (crate(QTY), {"depot.proto": None, **crate(QTY, path="x/yard.proto")}),
    "renamed and moved": (crate(QTY), {"depot.proto": proto(""), **crate(QTY, name="Box", path="yard.proto")}),
    "package changed": (crate(QTY), {"depot.proto": proto(f"message Crate {{ {QTY} }}", package="yard")}),
    "nested": (crate(QTY), {"depot.proto": proto(f"message Outer {{ message Crate {{ {QTY} }} }}")}),
    "no longer nested": ({"depot.proto": proto(f"message Outer {{ message Crate {{ {QTY} }} }}")}, crate(QTY)),
    "swapped for a copy": (
        crate(QTY, rest=HOLDER % "Crate"),
        {
            "depot.proto": proto('import "box.proto"; message Crate { int64  qty = 1; }' + HOLDER % "Box"),
            **crate(QTY, name="Box", path="box.proto"),
        },
    ),
}


@pytest.mark.parametrize(("shipped", "step"), LAUNDERINGS.values(), ids=LAUNDERINGS)
def test_two_steps_launder_no_break(repo, shipped, step):
    repo.commit({**shipped, "proto-guard.toml": 'level = "wire"'})
    repo.git("switch", "-qc", "topic")
    repo.commit(step)
    path = [path for path, text in step.items() if text and "int64" in text][-1]
    repo.write({path: step[path].replace("int64", "string")})
    assert outcome(repo) == [("field-type-changed", "main")]


def test_a_shipped_field_that_was_retired_in_place_keeps_its_number(repo):
    repo.commit({**crate(QTY), "proto-guard.toml": 'level = "wire"'})
    repo.git("switch", "-qc", "topic")
    repo.commit(crate("int64 old_qty = 1;", "string qty = 2;"))
    repo.write(crate("int64 old_qty = 3;", "string qty = 2;"))
    assert outcome(repo) == [("field-number-changed", "main")]
    repo.write(crate("int64 old_qty = 1;", "string qty = 3;"))
    assert outcome(repo) == [("field-number-changed", None)]


def test_a_reservation_that_the_branch_made_for_a_shipped_field_stays(topic):
    topic.commit(crate("reserved 1, 2;"))
    topic.write(crate("reserved 1;"))
    assert outcome(topic) == [("reservation-dropped", None)]
    topic.write(crate("reserved 2;"))
    assert outcome(topic) == [("reservation-dropped", "main")]


def test_a_new_file_may_go_unless_something_shipped_has_moved_into_it(topic):
    topic.commit({"depot.proto": proto(""), **crate(QTY, path="a.proto"), **crate(name="Lid", path="b.proto")})
    topic.write({"a.proto": None, "b.proto": None})
    assert outcome(topic) == [("file-deleted", "main"), ("file-deleted", None)]


@pytest.mark.parametrize(("released", "shipped"), [((QTY, TAG), "v2.0.0"), ((QTY,), None)])
def test_a_release_tagged_on_another_branch_counts(repo, released, shipped):
    repo.commit({**crate(QTY), **BY_TAGS}, tag="v1.0.0")
    repo.commit(crate(QTY, TAG))
    repo.git("switch", "-qc", "two")
    repo.commit(crate(*released), tag="v2.0.0")
    repo.git("switch", "-q", "main")
    repo.commit(crate(QTY, "string label = 2;"))
    repo.write(crate(QTY))
    assert outcome(repo) == [("field-deleted", shipped)]


@pytest.mark.parametrize(("on_main", "shipped"), [(TAG, "main"), ("int64 cents = 2;", None)])
def test_what_main_took_by_squashing_has_shipped_and_a_stranger_has_not(topic, on_main, shipped):
    topic.git("switch", "-q", "main")
    topic.commit(crate(QTY, on_main))
    topic.git("switch", "-q", "topic")
    topic.write(crate(QTY, "string tag = 3;"))
    assert outcome(topic) == [("field-number-changed", shipped)]


def test_an_old_release_counts_for_what_came_back(repo):
    repo.commit({**crate(QTY, TAG), **BY_TAGS}, tag="v1")
    repo.commit(crate(QTY), tag="v2")
    repo.commit(crate(QTY, TAG))
    repo.write(crate(QTY, "bool tag = 2;"))
    assert outcome(repo) == [("field-type-changed", "v1")]


def test_in_doubt_head_has_shipped(topic):
    topic.write(crate(QTY))
    for spec in ("tags:v*", "release/*"):
        assert outcome(topic, "--shipped", "main", "--shipped", spec) == [("field-deleted", "HEAD")]
        assert f'"{spec}" in `shipped` matches no' in hints(topic, "--shipped", spec)
    topic.git("branch", "-m", "main", "other")
    assert outcome(topic) == [("field-deleted", "HEAD")]
    assert "the default branch was not found" in hints(topic)


def test_a_release_that_does_not_compile_is_doubt(repo):
    repo.commit({"depot.proto": crate(QTY, TAG)["depot.proto"] + "junk", **BY_TAGS}, tag="v1")
    repo.commit(crate(QTY, TAG))
    repo.write(crate(QTY))
    assert outcome(repo) == [("field-deleted", "v1")]
    assert "does not compile in v1" in hints(repo)


@pytest.mark.parametrize("how", [("--branch=topic",), ("--branch=topic", "--no-single-branch")])
def test_a_shallow_clone_is_told_a_fetch_that_works(topic, tmp_path, how):
    topic.git("switch", "-q", "main")
    clone = topic.clone(tmp_path / "clone", "--depth=1", *how)
    clone.write(crate(QTY))
    assert outcome(clone) == [("field-deleted", "HEAD")]
    [fetch] = [words for words in hints(clone).split("`") if words.startswith("git fetch")]
    assert run(clone.root, "sh", "-c", fetch).code == 0
    assert outcome(clone) == [("field-deleted", None)]


def test_a_shallow_clone_that_has_the_fork_needs_no_more(repo, tmp_path):
    repo.commit()
    repo.commit(crate(QTY))
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    clone.git("switch", "-qc", "topic")
    clone.commit(crate(QTY, TAG))
    clone.write(crate(QTY))
    assert outcome(clone) == [("field-deleted", None)]


@pytest.mark.parametrize(
    ("branch", "settings", "shipped"), [("main", {}, ["origin/main"]), ("topic", {}, []), ("main", BY_TAGS, [None])]
)
def test_a_push_in_ci(tmp_path, branch, settings, shipped):
    server = Server.create(tmp_path / "server")
    server.commit({**crate(QTY), **settings}, tag="v1")
    server.git("switch", "-qC", branch)
    before = server.commit(crate(QTY, TAG))
    server.commit(crate(QTY), tag="v2" if branch == "main" else None)
    event = server.event("push", f"refs/heads/{branch}", before=before)
    result = server.checkout(branch, depth=0).guard("hook", "--format", "json", env=event)
    assert [it["shipped"] for it in result.findings] == shipped


def test_the_tag_on_a_pushed_break_does_not_hide_it(repo):
    repo.commit({**crate(QTY), **BY_TAGS}, tag="v1")
    before = repo.commit(crate("int64 amount = 1;"))
    repo.commit(crate("string amount = 1;"), tag="v2")
    assert outcome(repo, "--against", before) == [("field-type-changed", "v1")]


@pytest.mark.parametrize(
    ("on_main", "fix"),
    [
        ("int64 cents = 3; bool wet = 4; reserved 5;", "give note number 6"),
        ("reserved 3;", "give note number 4"),
        ("string note = 3;", None),
        ("int64 cents = 4;", None),
    ],
)
def test_a_number_that_the_trunk_has_taken_since_is_a_warning(topic, on_main, fix):
    topic.git("switch", "-q", "main")
    topic.commit(crate(QTY, on_main))
    topic.git("switch", "-q", "topic")
    topic.write(crate(QTY, TAG, "string note = 3;"))
    result = topic.check()
    assert (result.code, [it["fix"].partition(",")[0] for it in result.findings]) == (0, [fix] if fix else [])
    assert topic.check("--against", "HEAD").findings == []


def test_an_enum_value_that_the_trunk_has_taken_since(repo):
    repo.commit({"a.proto": proto("enum Tone { NONE = 0; }")})
    repo.commit({"a.proto": proto("enum Tone { NONE = 0; RED = 1; }")})
    repo.git("switch", "-qc", "topic", "HEAD~")
    repo.write({"a.proto": proto("enum Tone { NONE = 0; BLUE = 1; }")})
    assert "depot.Tone.BLUE takes number 1, which main has since given to RED" in repo.guard("check").out


def test_a_branch_that_is_only_behind_is_told_so(repo):
    repo.commit(crate(QTY))
    repo.commit(crate(QTY, TAG))
    repo.git("switch", "-qc", "topic", "HEAD~")
    assert "--against merge-base:main" in hints(repo, "--against", "main")
    repo.write(crate())
    assert hints(repo, "--against", "main") == ""


@pytest.mark.parametrize("baseline", ["main", "v1.1"])
@pytest.mark.parametrize(("field", "is_told"), [("bool wet = 3;", True), ("bool wet = 2;", False)])
def test_a_branch_that_takes_a_number_of_the_baseline_is_not_only_behind(repo, baseline, field, is_told):
    repo.commit(crate(QTY))
    repo.commit(crate(QTY, TAG), tag="v1.1")
    repo.git("switch", "-qc", "topic", "HEAD~")
    repo.write(crate(QTY, field))
    assert ("only behind" in hints(repo, "--against", baseline)) == is_told


@pytest.mark.parametrize(
    ("branch", "baseline", "is_told"),
    [("main", "v1.1", False), ("main", "release/1", False), ("topic", "v1.1", False), ("topic", "release/1", True)],
)
def test_lacking_what_was_released_off_the_trunk_is_not_being_behind(repo, branch, baseline, is_told):
    repo.commit(crate(QTY))
    repo.git("branch", "topic")
    repo.git("switch", "-qc", "release/1")
    repo.commit(crate(QTY, TAG), tag="v1.1")
    repo.git("switch", "-q", branch)
    assert ("only behind" in hints(repo, "--against", baseline)) == is_told
