"""`removal_after`: a deprecation must have been out for a time."""

import time

import pytest
from support import proto

LIVE = "message Crate {\n  int32 qty = 1;\n  string tag = 2;\n}"
DEPRECATED = LIVE.replace("= 2", "= 2 [deprecated = true]")
REMOVED = LIVE.replace("string tag = 2;", 'reserved 2;\n  reserved "tag";')


def settings(wait, more=""):
    return {"proto-guard.toml": f'allow_removal = "deprecated"\nremoval_after = "{wait}"\n{more}'}


def ago(days):
    return {"GIT_COMMITTER_DATE": f"{int(time.time()) - days * 86400} +0000"}


def commit(repo, days, body, path="a.proto"):
    repo.write({path: proto(body)})
    repo.git("add", "-A")
    repo.git("commit", "-q", "--allow-empty", "-m", "change", env=ago(days))


def removal(repo, body=REMOVED, path="a.proto"):
    repo.write({path: proto(body)})
    return repo.check()


@pytest.mark.parametrize(("days", "code"), [(29, 1), (31, 0)])
def test_days_count_from_the_commit_that_deprecated(repo, days, code):
    repo.write(settings("30 days"))
    commit(repo, 90, LIVE)
    commit(repo, days, DEPRECATED)
    commit(repo, 1, f"{DEPRECATED}\nmessage Lid {{ }}")
    result = removal(repo, f"{REMOVED}\nmessage Lid {{ }}")
    assert result.code == code
    assert ("keep tag until its deprecation has been out for 30 days" in result.findings[0]["fix"]) == bool(code)


@pytest.mark.parametrize(
    "element",
    [
        "message Lid { OPTION }",
        "message Outer { enum Kind { OPTION KIND_UNSPECIFIED = 0; } }",
        "service Dock { OPTION }",
        "service Dock { rpc Load(Crate) returns (Crate) { OPTION } }",
    ],
)
@pytest.mark.parametrize(("days", "code"), [(5, 1), (40, 0)])
def test_every_kind_of_element(repo, element, days, code):
    repo.write(settings("30 days"))
    commit(repo, 90, LIVE + element.replace("OPTION", "/* option deprecated = true; */ option deprecated = false;"))
    commit(repo, days, LIVE + element.replace("OPTION", "option deprecated = true;"))
    left = element.partition("{")[0] + "{ }" if element.count("{") > 1 else ""
    assert removal(repo, LIVE + left).code == code


@pytest.mark.parametrize(("days", "code"), [(5, 1), (40, 0)])
def test_an_enum_value_and_a_file(repo, days, code):
    repo.write(settings("30 days") | {"b.proto": proto("message Lid { }")})
    commit(repo, 90, "enum Kind { NONE = 0; OLD = 1; }")
    repo.write({"b.proto": proto("option deprecated = true;\nmessage Lid { }")})
    commit(repo, days, "enum Kind { NONE = 0; OLD = 1 [deprecated=true]; }")
    repo.write({"b.proto": None})
    result = removal(repo, 'enum Kind { NONE = 0; reserved 1; reserved "OLD"; }')
    assert [bool(it["waived"]) for it in result.findings] == [not code] * 2


def test_taking_the_deprecation_back_starts_the_time_again(repo):
    repo.write(settings("30 days"))
    for days, body in ((90, DEPRECATED), (10, LIVE), (5, DEPRECATED)):
        commit(repo, days, body)
    assert removal(repo).code == 1


def test_a_move_does_not(repo):
    repo.write(settings("30 days"))
    commit(repo, 90, DEPRECATED)
    repo.write({"a.proto": None})
    commit(repo, 1, DEPRECATED, "new/a.proto")
    assert removal(repo, path="new/a.proto").code == 0


def test_a_branch_counts_from_its_merge(repo):
    repo.write(settings("30 days"))
    commit(repo, 90, LIVE)
    repo.git("switch", "-qc", "topic")
    commit(repo, 80, DEPRECATED)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "topic", env=ago(2))
    assert removal(repo).code == 1


@pytest.mark.parametrize("only_tags", ['shipped = ["tags:v*"]', 'against = ["latest:v*"]'])
@pytest.mark.parametrize(("days", "code"), [(5, 1), (40, 0)])
def test_where_only_tags_ship_it_counts_from_the_tag(repo, only_tags, days, code):
    repo.write(settings("30 days", only_tags))
    commit(repo, 90, DEPRECATED)
    repo.git("tag", "-am", "release", "v1.0.0", env=ago(days))
    assert removal(repo).code == code


def test_releases_are_counted_without_candidates_or_second_names(repo):
    repo.commit(settings("2 releases") | {"a.proto": proto(LIVE)}, tag="v1.0.0")
    repo.commit({"a.proto": proto(DEPRECATED)}, tag="v1.1.0-rc.1")
    repo.commit(tag="v1.1.0")
    repo.git("tag", "v1.1")
    assert "2 releases (so far: 1)" in removal(repo).findings[0]["fix"]
    repo.commit({"a.proto": proto(DEPRECATED)}, tag="v1.2.0")
    assert removal(repo).code == 0
    repo.commit()
    assert repo.guard("diff", "--release", "v2.0.0").code == 0


def test_in_a_shallow_clone_the_time_has_not_passed(repo, tmp_path):
    repo.write(settings("30 days"))
    commit(repo, 90, LIVE)
    commit(repo, 80, DEPRECATED)
    result = removal(repo.clone(tmp_path / "shallow", "--depth=1"))
    assert (result.code, "shallow" in result.findings[0]["fix"]) == (1, True)
    assert removal(repo.clone(tmp_path / "whole")).code == 0


def test_a_waiver_need_not_wait(repo):
    repo.commit(settings("30 days") | {"a.proto": proto(DEPRECATED)})
    assert removal(repo).code == 1
    repo.guard("accept", "--reason", "nobody sets it")
    assert repo.check().code == 0


def test_shortening_the_time_is_a_loosened_setting(repo):
    repo.commit(settings("30 days") | {"a.proto": proto(DEPRECATED)})
    repo.write(settings("0 days"))
    assert removal(repo).json["loosened"] == ["removal_after"]


@pytest.mark.parametrize("wait", ["a month", "30", "-1 days"])
def test_what_is_no_time_is_refused(repo, wait):
    repo.commit(settings(wait) | {"a.proto": proto(DEPRECATED)})
    result = removal(repo)
    assert (result.code, '"30 days" or "2 releases"' in result.err) == (2, True)
