"""Versions kept side by side, as files or as folders."""

import pytest
from support import guard, proto, write

FOLDERS = '[[lineage]]\nversions = ["foo/v1", "foo/v2"]\n'
CRATE = "message Crate { int64 qty = 1; Tone tone = 2; map<string, Crate> inner = 3; } enum Tone { TONE_NONE = 0; }"
DOCK = "service Dock { rpc Load(Crate) returns (Crate); }"


def version(name, crate=CRATE, dock=DOCK):
    options = f'option go_package = "example.com/foo/{name};foo{name}"; option java_package = "com.foo.{name}";'
    package = f"foo.{name}"
    return {
        f"foo/{name}/crate.proto": proto(f"{options}\n{crate}", package=package),
        f"foo/{name}/dock.proto": proto(f'{options}\nimport "foo/{name}/crate.proto";\n{dock}', package=package),
    }


def found(result):
    return [(finding["rule"], finding["symbol"], finding["path"], finding["baselines"]) for finding in result.findings]


def test_a_version_may_differ_in_package_and_file_names(repo):
    repo.commit({**version("v1"), "proto-guard.toml": FOLDERS + 'level = "source"'})
    second = version("v2", CRATE.replace("= 3;", "= 3; string tag = 4;"))
    second["foo/v2/dock_v2.proto"] = second.pop("foo/v2/dock.proto")
    repo.write(second)
    result = repo.check()
    assert (result.code, result.findings) == (0, [])


def test_a_new_version_is_judged_against_the_one_before(repo):
    repo.commit({**version("v1"), "proto-guard.toml": FOLDERS})
    repo.write(version("v2", CRATE.replace("int64", "string"), "service Dock { }"))
    assert found(repo.check()) == [
        ("field-type-changed", "foo.v1.Crate.qty", "foo/v2/crate.proto", ["foo/v1"]),
        ("rpc-deleted", "foo.v1.Dock.Load", "foo/v2/dock.proto", ["foo/v1"]),
    ]
    assert repo.guard("accept", "--reason", "a new major version").code == 0
    assert repo.check().code == 0


def test_an_addition_to_the_old_version_alone_is_a_break(repo):
    repo.commit({**version("v1"), **version("v2"), "proto-guard.toml": FOLDERS})
    repo.write(version("v1", CRATE.replace("= 3;", "= 3; string tag = 4;")))
    assert repo.check().rules == ["field-deleted"]


@pytest.mark.parametrize(("level", "code"), [("", 0), ('level = "source"', 1)])
def test_the_level_is_json_unless_the_lineage_names_one(repo, level, code):
    reserved = CRATE.replace("int64 qty = 1;", 'reserved 1; reserved "qty";')
    repo.write({**version("v1"), **version("v2", reserved), "proto-guard.toml": FOLDERS + level})
    assert repo.check().code == code


def test_each_version_is_judged_against_all_before_it(repo):
    bodies = ("string sender = 1;", "", "string receiver = 1;")
    repo.write({f"m{index}.proto": proto(f"message M {{ {body} }}") for index, body in enumerate(bodies)})
    repo.write({"proto-guard.toml": '[[lineage]]\nversions = ["m0.proto", "m1.proto", "m2.proto"]'})
    assert ("number-reused", "depot.M.sender", "m2.proto", ["m0.proto"]) in found(repo.check())


def test_a_version_may_lie_inside_the_one_before(repo):
    repo.write({"foo/a.proto": proto(CRATE, package="foo"), "foo/v2/a.proto": proto(CRATE, package="foo.v2")})
    repo.write({"proto-guard.toml": '[[lineage]]\nversions = ["foo", "foo/v2"]\nlevel = "source"'})
    assert repo.check().findings == []


def test_a_missing_version_is_never_a_pass(repo):
    repo.commit({**version("v1"), "proto-guard.toml": FOLDERS})
    result = repo.check()
    assert result.code == 2
    assert "the lineage names foo/v2" in result.err


def test_excluded_files_are_no_part_of_a_version(repo):
    repo.write({**version("v1"), **version("v2"), "foo/v1/experimental/x.proto": proto("message {")})
    repo.write({"proto-guard.toml": f'exclude = ["**/experimental/**"]\n{FOLDERS}'})
    assert repo.check().findings == []


def test_a_definition_may_move_to_another_file_of_the_next_version(repo):
    lid = "message Lid { int32 width = 1; }"
    repo.write({**version("v1", f"{CRATE} {lid}"), **version("v2", dock=f"{DOCK} {lid.replace('int32', 'bytes')}")})
    repo.write({"proto-guard.toml": FOLDERS + 'level = "source"'})
    assert repo.check().rules == ["field-type-changed"]


def test_compare_judges_a_lineage_or_says_that_it_did_not(tmp_path):
    write(tmp_path / "old", version("v1"))
    write(tmp_path / "new", {**version("v1"), **version("v2", CRATE.replace("int64", "string"))})
    write(tmp_path, {"proto-guard.toml": FOLDERS})
    assert guard(tmp_path, "compare", "old", "new", "--format", "json").rules == ["field-type-changed"]
    absent = guard(tmp_path, "compare", "old", "old")
    assert (absent.code, "the lineage of foo/v2 was not checked" in absent.err) == (0, True)
