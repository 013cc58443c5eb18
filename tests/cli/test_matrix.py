"""`proto-guard matrix`: writers by readers, and the roll-out order."""

import json

import pytest
from support import proto

DOCK = " service Dock { rpc Load(M) returns (M); }"


def message(fields, rest=""):
    return proto(f"message M {{ {fields} }}{rest}", "proto2")


def release(repo, *texts):
    for number, text in enumerate(texts, 1):
        repo.commit({"a.proto": text}, tag=f"v{number}")


def matrix(repo, *flags):
    result = repo.guard("matrix", "--format", "json", *flags)
    assert result.code == 0, result.err
    return json.loads(result.out)["matrices"][0]


def failures(data):
    return {(cell["writer"], cell["reader"]): cell["reads"] for cell in data["cells"] if cell["reads"] != "yes"}


NEW_FAILS, OLD_FAILS = {("v1", "v2"): "no"}, {("v2", "v1"): "no"}
INT32 = "optional int32 a = 1;"


@pytest.mark.parametrize(
    ("old", "new", "expected", "order"),
    [
        (message(INT32), message(INT32 + "optional int32 b = 2;"), {}, "any order"),
        (message(INT32), message(""), {}, "any order"),
        (message(INT32), message("optional int64 a = 1;"), OLD_FAILS, "readers first"),
        (message("", " enum E { A = 1; }"), message("", " enum E { A = 1; B = 2; }"), {}, "readers first"),
        (message(""), message("required int32 a = 1;"), NEW_FAILS, "writers first"),
        (message("", DOCK), message("", " service Dock { }"), NEW_FAILS, "writers first"),
        (message(INT32), message("optional string a = 1;"), NEW_FAILS | OLD_FAILS, "together"),
        (
            message(INT32),
            message("optional int32 b = 1;"),
            dict.fromkeys(NEW_FAILS | OLD_FAILS, "binary only"),
            "together",
        ),
    ],
)
def test_each_direction_is_answered(repo, old, new, expected, order):
    release(repo, old, new)
    data = matrix(repo)
    assert failures(data) == expected
    assert [step["order"] for step in data["rollout"]] == [order]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            message("extensions 100 to 199 [declaration = { number: 100 reserved: true }];"),
            message("extensions 100 to 199;"),
        ),
        (message("reserved 2;"), message("")),
        (message("", " enum E { A = 1; reserved 2; }"), message("", " enum E { A = 1; }")),
    ],
    ids=["declaration", "field number", "enum number"],
)
def test_a_number_that_is_only_open_for_reuse_stops_no_reader(repo, old, new):
    release(repo, old, new)
    data = matrix(repo)
    assert failures(data) == {}
    assert [step["order"] for step in data["rollout"]] == ["any order"]


def test_the_table_as_people_see_it(repo):
    release(repo, message(INT32), message("optional int64 a = 1;"))
    repo.write({"a.proto": message("")})
    assert repo.guard("matrix").out.split("\n")[2:6] == [
        "writer \\ reader  v1   v2   work tree",
        "v1               yes  yes  yes*",
        "v2               no   yes  yes*",
        "work tree        yes  yes  yes",
    ]
    markdown = repo.guard("matrix", "--format", "markdown").out
    assert "| --- | --- | --- | --- |\n| v1 | yes | yes | yes* |\n| v2 | no | yes | yes* |" in markdown
    assert "- v1 to v2: readers first" in markdown
    assert "written by v2, read by v1: `depot.M.a`" in markdown


def test_the_level_is_honoured_and_waivers_are_not(repo):
    waiver = "\n// proto-guard: allow field-renamed depot.M.a a -> b -- agreed"
    repo.write({"proto-guard.toml": 'rules.field-renamed = "off"'})
    release(repo, message(INT32), message("optional int32 b = 1;", waiver))
    assert len(failures(matrix(repo))) == 2
    assert failures(matrix(repo, "--level", "wire")) == {}


def test_a_number_that_is_reused_after_a_gap_shows_between_the_far_releases(repo):
    release(repo, message(INT32), message(""), message("optional int32 b = 1;"))
    assert failures(matrix(repo, "--level", "wire")) == {("v1", "v3"): "no", ("v3", "v1"): "no"}


def test_it_finds_the_releases(repo):
    for tag in ("api-v1.9.0", "api-v1.10.0", "nightly", "build-7"):
        repo.commit({"a.proto": message("")}, tag=tag)
    assert matrix(repo)["versions"] == ["api-v1.9.0", "api-v1.10.0"]
    assert matrix(repo, "--against", "nightly", "--against", "HEAD")["versions"] == ["nightly", "HEAD"]
    repo.write({"proto-guard.toml": 'against = ["latest:build-*"]'})
    assert matrix(repo)["versions"] == ["build-7"]


def test_without_tags_it_shows_the_lineage_or_else_head(repo):
    repo.commit({"m|1.proto": message(INT32), "m2.proto": message("optional int64 a = 1;")})
    assert matrix(repo)["versions"] == ["HEAD"]
    assert "matches no tag" in repo.guard("matrix").err
    repo.write({"proto-guard.toml": '[[lineage]]\nversions = ["m|1.proto", "m2.proto"]'})
    assert failures(matrix(repo)) == {("m2.proto", "m|1.proto"): "no"}
    assert "| m\\|1.proto | yes | yes |" in repo.guard("matrix", "--format", "markdown").out
    repo.commit(tag="v1")
    assert [len(matrix(repo, *flags)["versions"]) for flags in ((), ("--lineage",))] == [1, 2]


def test_a_release_that_does_not_compile_is_unknown_and_never_yes(repo):
    release(repo, message(INT32), message("oops"), message(INT32))
    pairs = [("v1", "v2"), ("v2", "v1"), ("v2", "v3"), ("v3", "v2")]
    assert failures(matrix(repo)) == dict.fromkeys(pairs, "unknown")
    assert "in v2, a.proto does not compile" in repo.guard("matrix").err


def test_what_cannot_be_reported_is_exit_2(repo, tmp_path):
    release(repo, message(INT32), message(""))
    assert "--unshallow" in repo.clone(tmp_path / "shallow", "--depth=1").guard("matrix").err
    assert repo.guard("matrix", "nowhere").code == 2
    repo.write({"a.proto": message("oops")})
    assert repo.guard("matrix").code == 2


def test_a_long_history_stays_readable(repo):
    for number in range(12):
        fields = " ".join(f"optional {'string' if number % 2 else 'int32'} f{n} = {n};" for n in range(1, 8))
        repo.commit({"a.proto": message(fields)}, tag=f"release-1.{number}.0")
    lines = repo.guard("matrix").out.splitlines()
    assert lines[2].split()[3:] == [str(number) for number in range(1, 13)]
    assert lines[3].split()[:4] == ["1", "release-1.0.0", "yes", "no"]
    assert lines[-1].endswith("more, which --format json lists")


def test_a_release_on_another_branch_is_included_or_named(repo):
    repo.commit({"a.proto": message("")}, tag="v1.0.0")
    repo.commit({"a.proto": message("optional int32 points = 1; optional int32 cents = 2;")}, tag="v1.1.0")
    repo.git("switch", "-qc", "release/1.0", "v1.0.0")
    repo.commit({"a.proto": message("optional int32 cents = 1;")}, tag="v1.0.1")
    assert matrix(repo)["versions"] == ["v1.0.0", "v1.0.1"]
    assert "left out, because they do not come before HEAD: v1.1.0" in repo.guard("matrix").err
    repo.git("switch", "-q", "main")
    assert failures(matrix(repo)) == {("v1.0.1", "v1.1.0"): "no", ("v1.1.0", "v1.0.1"): "no"}
    assert matrix(repo, "--against", "tags:v*")["versions"] == ["v1.0.0", "v1.0.1", "v1.1.0"]
