"""Waivers, as comments and as `[[allow]]`: each names one change and hides no other."""

import pytest
from support import proto

OLD = "message Crate { int64 qty = 1; int64 cost = 2; }"
NEW = "message Crate { int32 qty = 1; int64 cost = 2; }"
WAIVER = "proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- never above 1000"
ALLOW = '[[allow]]\nrule = "field-type-changed"\nsymbol = "depot.Crate.qty"\n'
CHANGE, REASON = 'change = "int64 -> int32"\n', 'reason = "never above 1000"\n'


def check(repo, new, configuration="", old=OLD, syntax="proto3"):
    repo.commit({"a.proto": proto(old, syntax)})
    repo.write({"a.proto": proto(new, syntax), "proto-guard.toml": configuration})
    return repo.check()


@pytest.mark.parametrize(
    ("new", "configuration"),
    [
        (f"// {WAIVER}\n{NEW}", ""),
        (f"{NEW} /* {WAIVER} */", ""),
        (f"/**\n * Crates.\n * {WAIVER.replace(' ', '  ', 6)}\n */\n{NEW}", ""),
        (NEW, ALLOW + CHANGE + REASON),
        (NEW, ALLOW + CHANGE + REASON + 'path = "./a.proto"'),
    ],
)
def test_a_waived_break_is_listed_and_does_not_block(repo, new, configuration):
    result = check(repo, new, configuration)
    assert result.code == 0
    assert [finding["waived"] for finding in result.findings] == ["never above 1000"]


@pytest.mark.parametrize(
    ("new", "configuration"),
    [
        (f"// {WAIVER}\n{NEW.replace('int32', 'string')}", ""),
        (f"// {WAIVER}\n{NEW.replace('int64', 'int32')}", ""),
        (f"// {WAIVER}\n{NEW.replace('qty = 1', 'qty = 3')}", ""),
        (f"// {WAIVER.replace('.qty', '')}\n{NEW}", ""),
        (f"// {WAIVER.replace('.qty', '.*')}\n{NEW}", ""),
        (f'option go_package = "// {WAIVER}";\n{NEW}', "level = 'wire'"),
        (NEW, ALLOW + CHANGE + REASON + 'path = "b.proto"'),
    ],
)
def test_it_hides_no_other_change(repo, new, configuration):
    assert check(repo, new, configuration).code == 1


def test_a_waiver_without_its_change_says_what_it_lacks(repo):
    result = check(repo, NEW, ALLOW + REASON)
    assert result.code == 1
    assert "add its change to it: int64 -> int32" in result.err


def test_a_comment_does_not_reach_into_another_file(repo):
    repo.commit({"a.proto": proto(OLD), "b.proto": proto(OLD)})
    repo.write({"a.proto": proto(f"// {WAIVER}\n{NEW}"), "b.proto": proto(NEW)})
    assert [finding["waived"] for finding in repo.check().findings] == ["never above 1000", None]


def test_it_means_the_same_against_a_release(repo):
    repo.commit({"a.proto": proto(OLD)}, tag="v1")
    repo.commit({"a.proto": proto(f"// {WAIVER}\n{NEW}")})
    assert repo.check("--against", "v1").code == 0


def test_any_file_can_waive_the_deletion_of_another(repo):
    repo.commit({"a.proto": proto(""), "my b.proto": proto(OLD)})
    repo.write({"a.proto": proto("// proto-guard: allow file-deleted my b.proto -- unused"), "my b.proto": None})
    assert [finding["waived"] for finding in repo.check().findings] == ["unused"]


def test_the_suggested_comment_works_as_shown(repo):
    body = 'message A {{ optional string s = 1 [default = "{}"]; }}'
    check(repo, body.format("a --  b"), old=body.format("a"), syntax="proto2")
    comment = repo.guard("check").out.partition("or waive it: ")[2].split("\n")[0].replace("REASON", "x -- y")
    repo.write({"a.proto": proto(f"{comment}\n{body.format('a --  b')}", "proto2")})
    assert [finding["waived"] for finding in repo.check().findings] == ["x -- y"]
    repo.write({"a.proto": proto(f"{comment}\n{body.format('a -- b')}", "proto2")})
    assert repo.check().code == 1


@pytest.mark.parametrize(
    ("comment", "said"),
    [
        ("proto-guard: allow field-deleted depot.Crate.qty", "a reason is required"),
        ("proto-guard: allow field-deleted depot.Crate.qty --  ", "a reason is required"),
        ("proto-guard: allow field-deleted -- why", "malformed waiver"),
        ("proto-guard: ignore field-deleted depot.Crate.qty -- why", "malformed waiver"),
        ("proto-guard allow field-deleted depot.Crate.qty -- why", "malformed waiver"),
        ("proto-guard: allow field-delted depot.Crate.qty -- why", "did you mean field-deleted?"),
    ],
)
def test_a_malformed_comment_is_an_error_even_with_nothing_to_waive(repo, comment, said):
    result = check(repo, f"{OLD}\n// {comment}")
    assert result.code == 2
    assert "a.proto:4" in result.err
    assert said in result.err


@pytest.mark.parametrize(
    ("configuration", "said"),
    [
        (ALLOW + CHANGE, "allow[1].reason is required"),
        (ALLOW + CHANGE + 'reason = " "', "allow[1].reason is required"),
        (ALLOW.replace("type", "typ") + REASON, "did you mean field-type-changed?"),
        (ALLOW + REASON + 'chnage = "x"', "did you mean change?"),
        (ALLOW.replace("[[allow]]", "[allow]") + REASON, "[[allow]]"),
    ],
)
def test_a_malformed_entry_is_an_error(repo, configuration, said):
    result = check(repo, OLD, configuration)
    assert result.code == 2
    assert said in result.err


def test_prose_about_the_tool_is_no_waiver(repo):
    assert check(repo, f"// proto-guard allows this. See proto-guard: the manual.\n{OLD}").code == 0
