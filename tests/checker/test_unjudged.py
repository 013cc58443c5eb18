"""A changed file that was not judged is counted, blocks under --fail-on warning, and is never a patch."""

import json

import pytest
from support import proto

CRATE = "message Crate { int64 qty = 1; }"
NARROW = CRATE.replace("int64", "int32")
TEMPLATE = proto(CRATE, package="@NAME@")
LINEAGE = '[[lineage]]\nversions = ["depot/v1", "depot/v2"]'


def version(name, body=CRATE):
    return {f"depot/{name}/depot.proto": proto(body, package=f"depot.{name}")}


@pytest.mark.parametrize(
    ("before", "after", "notice"),
    [
        ({"a.proto": TEMPLATE}, {"a.proto": TEMPLATE + "// more"}, "is a template"),
        ({}, {"a.proto": proto(CRATE, package="{{ name }}")}, "is a template"),
        ({"a.proto": "message {"}, {"a.proto": proto(CRATE)}, "never compiled"),
        ({"a.proto": proto(CRATE), "proto-guard.toml": 'include = ["."]'}, {"a.proto": proto(NARROW)}, "`include`"),
        ({"a.proto": proto(CRATE), "proto-guard.toml": 'exclude = ["*"]'}, {"a.proto": proto(NARROW)}, "`exclude`"),
        (
            {"a.proto": proto(CRATE), "buf.yaml": "version: v2\nmodules:\n  - path: protos\n"},
            {"a.proto": proto(NARROW)},
            "none of its modules",
        ),
        ({"proto-guard.toml": LINEAGE, **version("v1"), **version("v2")}, version("v3", NARROW), '"depot/v*"'),
    ],
)
def test_a_file_that_was_not_judged(repo, before, after, notice):
    repo.commit(before)
    repo.write(after)
    result = repo.guard("check")
    assert result.code == 0
    assert notice in result.err
    assert "1 file not checked (1 changed file" in result.out
    assert json.loads(repo.check().out)["unjudged"] == list(after)
    strict = repo.guard("check", "--fail-on", "warning", "--format", "junit")
    assert (strict.code, 'failures="1"' in strict.out) == (1, True)
    if "depot/v" not in notice:
        assert json.loads(repo.guard("diff", "--format", "json").out)["bump"] == "minor"


def test_an_excluded_file_beside_judged_ones_is_not_counted(repo):
    repo.commit({"a.proto": TEMPLATE, "b.proto": proto(CRATE), "proto-guard.toml": 'exclude = ["a.proto"]'})
    repo.write({"a.proto": TEMPLATE + "// more"})
    result = repo.check("--fail-on", "warning")
    assert (result.code, result.err) == (0, "")


def test_the_schema_beside_a_template_is_judged(repo):
    repo.commit({"a.in.proto": TEMPLATE, "a.proto": proto(CRATE)})
    repo.write({"a.in.proto": TEMPLATE.replace("int64", "int32"), "a.proto": proto(NARROW)})
    assert repo.check().rules == ["field-type-changed"]


@pytest.mark.parametrize(
    ("before", "after"),
    [({"a.proto": proto(CRATE)}, TEMPLATE), ({}, proto('// @NAME@\nmessage { string a = 1 [json_name = "${x}"]; }'))],
)
def test_a_broken_schema_is_no_template(repo, before, after):
    repo.commit(before)
    repo.write({"a.proto": after})
    assert repo.check().code == 2


def test_a_baseline_that_was_broken_and_then_renamed_is_followed_back(repo):
    repo.commit({"a.proto": proto(CRATE)})
    repo.commit({"a.proto": proto(CRATE + "oops")})
    repo.commit({"a.proto": None, "b.proto": proto(CRATE + "oops")})
    repo.write({"b.proto": proto(NARROW)})
    assert repo.check("--level", "wire").rules == ["field-type-changed"]
    repo.write({"b.proto": proto(CRATE)})
    assert repo.check("--level", "wire", "--fail-on", "warning").code == 0


def test_a_lineages_pattern_takes_in_each_new_version_in_order(repo):
    repo.commit({"proto-guard.toml": '[[lineage]]\nversions = ["depot/v*"]', **version("v2"), **version("vendor", "")})
    assert repo.check().code == 0
    repo.write({**version("v10", NARROW), **version("v2beta1")})
    [finding] = [it for it in repo.check().findings if it["symbol"] == "depot.v2.Crate.qty"]
    assert (finding["change"], finding["baselines"]) == ("int64 -> int32", ["depot/v2"])
    assert list(json.loads(repo.check().out)["unjudged"]) == []


def test_a_lineages_pattern_that_matches_nothing_is_an_error(repo):
    repo.commit({"proto-guard.toml": '[[lineage]]\nversions = ["yard/v*"]', **version("v1")})
    assert "the lineage names yard/v*" in repo.check().err


@pytest.mark.parametrize("committed", [{}, {"pyproject.toml": '[tool.proto-guard]\nlevel = "source"'}])
@pytest.mark.parametrize("setting", ['exclude = ["a.proto"]', 'include = ["."]', '[rules]\nfield-type-changed = "off"'])
def test_a_configuration_that_is_not_in_git_lets_no_commit_through(repo, committed, setting):
    repo.commit({"a.proto": proto(CRATE), **committed})
    repo.write({"a.proto": proto(NARROW)})
    repo.git("add", "a.proto")
    repo.write({"proto-guard.toml": setting})
    result = repo.check("--staged")
    assert (result.code, "until it is in git" in result.err) == (1, True)
    repo.git("add", "proto-guard.toml")
    assert repo.check("--staged").code == 0


def test_a_configuration_that_is_not_in_git_may_still_block_more(repo):
    repo.commit({"a.proto": proto(CRATE), "buf.yaml": "version: v2\nbreaking:\n  use: [WIRE]\n"})
    repo.write({"a.proto": proto(CRATE.replace("qty", "amount"))})
    repo.git("add", "a.proto")
    assert repo.check("--staged").code == 0
    repo.write({"proto-guard.toml": 'level = "source"'})
    result = repo.check("--staged")
    assert (result.code, result.err) == (1, "")
