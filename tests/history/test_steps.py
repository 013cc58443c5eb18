"""Waived steps on one element add up, and a swap's waiver covers only the swap."""

import pytest
from support import proto


def schema(body):
    return {"a.proto": proto(body)}


def waived(repo, body, *flags):
    repo.write(schema(body))
    assert "recorded" in repo.guard("accept", "--reason", "meant", *flags).out
    assert repo.check(*(flag for flag in flags if flag != "--inline")).code == 0
    repo.commit()


@pytest.mark.parametrize(
    "fields",
    [
        ("int64 a = 1;", "int32 a = 1;", "uint32 a = 1;", "string a = 1;"),
        ("int64 a = 1;", "int64 b = 1;", "int64 c = 1;", "string c = 1;"),
        ("int64 a = 1;", "int64 a = 2;", "int64 a = 3;"),
        ("int64 a = 1;", "int64 b = 1;", "int64 b = 2;"),
        ("int64 a = 1;", "int64 b = 1;", ""),
        ("reserved 1, 3;", "reserved 3;", ""),
    ],
    ids=" > ".join,
)
def test_steps_add_up_but_not_without_one_of_them(repo, fields):
    repo.commit(schema(f"message M {{ {fields[0]} }}"), tag="v1")
    for step in fields[1:]:
        waived(repo, f"message M {{ {step} }}")
    assert repo.check("--against", "v1").code == 0
    assert "nothing to prune" in repo.guard("accept", "--prune").out
    repo.write({"proto-guard.toml": "[[allow]]" + repo.read("proto-guard.toml").split("[[allow]]", 2)[2]})
    assert repo.check("--against", "v1").code == 1


def test_a_waived_deletion_does_not_approve_giving_its_number_away(repo):
    repo.commit(schema("message M { int64 tax = 1; }"), tag="v1")
    waived(repo, "message M { }")
    repo.commit(schema("message M { int64 tax = 2; }"))
    assert repo.check("--against", "v1").code == 0
    repo.write(schema("message M { bool gift = 1; }"))
    assert repo.check("--against", "v1").code == 1


def test_a_waiver_may_use_a_name_that_needed_none(repo):
    repo.commit({**schema("message M { int64 a = 1; }"), "proto-guard.toml": 'level = "wire"\n'}, tag="v1")
    repo.commit(schema("message M { int64 b = 1; }"))
    waived(repo, "message M { int32 b = 1; }")
    assert repo.check("--against", "v1").code == 0


TILL = "message Cart { int64 cents = 1; int64 tip = 2; } service Till { rpc Pay(%s) returns (Cart); }"


def swapped(cents="int64", tip="int64"):
    return f"message Ask {{ {cents} cents = 1; {tip} tip = 2; }} {TILL % 'Ask'}"


@pytest.mark.parametrize("flags", [(), ("--inline",)])
def test_each_break_inside_a_swapped_type_has_its_own_waiver(repo, flags):
    repo.commit(schema(TILL % "Cart"))
    repo.git("switch", "-qc", "topic")
    repo.write(schema(swapped("string")))
    assert repo.check().rules == ["rpc-request-changed"]
    assert "recorded 2 waivers" in repo.guard("accept", "--reason", "meant", *flags).out
    assert repo.check().code == 0
    repo.commit()
    repo.write(
        {"a.proto": repo.read("a.proto").replace("int64 tip = 2; } message Cart", "bool tip = 2; } message Cart")}
    )
    [step], whole = repo.check().findings, repo.check("--against", "main").findings
    assert [it["symbol"] for it in whole if not it["waived"]] == [step["symbol"]] == ["depot.Ask.tip"]
    repo.guard("accept", "--reason", "meant too", *flags)
    assert repo.check("--against", "main").code == 0


def test_a_harmless_swap_needs_no_waiver_for_a_later_break_to_be_waived(repo):
    repo.commit({**schema(TILL % "Cart"), "proto-guard.toml": 'level = "wire"\n'}, tag="v1")
    repo.commit(schema(swapped()))
    waived(repo, swapped("string"))
    assert repo.check("--against", "v1").code == 0


@pytest.mark.parametrize("path", ["a.proto", "b.proto"])
def test_a_likeness_to_what_went_in_another_commit_is_no_renaming(repo, path):
    repo.commit(schema("message Eject { string drive = 1; }"), tag="v1")
    repo.commit(schema(""))
    repo.commit({path: proto("message Coupon { string drive = 1; }")})
    repo.write({path: proto("")})
    assert repo.check("--shipped", "tags:v*").code == 0


@pytest.mark.parametrize(("heir", "code"), [("b", 0), ("c", 1)])
def test_a_waiver_gives_a_number_to_the_field_that_it_names_and_to_no_other(repo, heir, code):
    repo.commit(schema("message M { int64 a = 1; }"), tag="v1")
    repo.commit(schema("message M { }"), tag="v2")
    waiver = "// proto-guard: allow number-reused depot.M.a a -> b -- meant\n"
    repo.write(schema(f"{waiver}message M {{ string {heir} = 1; }}"))
    assert repo.check().code == code


def test_a_number_that_was_given_away_twice_needs_both_waivers(repo):
    repo.commit({**schema("message M { bool a = 1; }"), "proto-guard.toml": 'level = "wire"\n'}, tag="v1")
    for fields in ("", "string b = 1;", "", "int64 c = 1;"):
        waived(repo, f"message M {{ {fields} }}")
        if "b" in fields:
            repo.git("tag", "v2")
    assert repo.check("--against", "v1").code == 0
    repo.write({"proto-guard.toml": repo.read("proto-guard.toml").replace("a -> b", "a -> z")})
    assert repo.check("--against", "v1").code == 1
