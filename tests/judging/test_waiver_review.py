"""What a check says of waivers: the spent, the old and the new."""

import pytest
from support import proto

OLD = proto("message Crate { int64 qty = 1; }")
NEW = proto("message Crate { int32 qty = 1; }")
OTHER = proto("message Lid { }")
ENTRY = (
    '[[allow]]\nrule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"\nreason = "small"\n'
)
COMMENT = "// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small\n"
FORMS = [("", ENTRY), ("", f'{ENTRY}path = "a.proto"\n'), (COMMENT, "")]
STAGED = {"GIT_INDEX_FILE": ".git/index"}


def new_waivers(repo, *flags):
    report = repo.guard("check", "--format", "markdown", *flags).out
    return report.partition("### New waivers")[2].partition("###")[0]


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_a_spent_waiver_is_pointed_out_when_its_file_is_touched(repo, comment, configuration):
    repo.commit({"a.proto": OLD + comment, "b.proto": OTHER, "proto-guard.toml": configuration})
    repo.write({"b.proto": f"{OTHER}message More {{ }}"})
    assert repo.check().err == ""
    assert "accept --prune" in repo.check("--all").err
    repo.write({"a.proto": f"{OLD}{comment}message Else {{ }}"})
    repo.git("add", "-A")
    result = repo.guard("hook", env=STAGED)
    assert (result.code, result.err.count("accept --prune")) == (0, 1)
    assert ("a.proto:4" if comment else "proto-guard.toml: allow[1]") in result.err


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_a_needed_waiver_is_not_mentioned(repo, comment, configuration):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.write({"a.proto": NEW + comment, "proto-guard.toml": configuration})
    assert repo.check().err == ""
    repo.commit()
    repo.write({"a.proto": f"{NEW}{comment}message Else {{ }}"})
    assert repo.check().err == ""
    assert repo.check("--against", "HEAD", "--against", "latest:v*").err == ""
    assert repo.check("--shipped", "main").err == ""


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_an_approval_that_is_older_than_its_break_warns_until_it_is_renewed(repo, comment, configuration):
    repo.commit({"a.proto": OLD + comment, "proto-guard.toml": configuration})
    repo.write({"a.proto": NEW + comment})
    result = repo.check()
    assert (result.code, "a waiver that HEAD already had" in result.err) == (0, True)
    renewed = {"a.proto": NEW + comment, "proto-guard.toml": configuration}
    repo.write({path: text.replace("small", "still small") for path, text in renewed.items()})
    assert repo.check().err == ""


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_markdown_lists_a_waiver_only_while_it_is_new(repo, comment, configuration):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.write({"a.proto": OLD + comment, "proto-guard.toml": configuration})
    assert "covers no finding" in new_waivers(repo)
    repo.write({"a.proto": NEW + comment})
    listed = new_waivers(repo)
    assert ("depot.Crate.qty" in listed, "small" in listed, "covers no finding" in listed) == (True, True, False)
    repo.commit()
    repo.write({"a.proto": f"\n{NEW}{comment}"})
    assert new_waivers(repo) == ""
    assert "depot.Crate.qty" in new_waivers(repo, "--against", "v1")


def test_a_waiver_that_moves_or_that_a_merge_brings_is_not_new(repo):
    repo.commit({"a.proto": OLD})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.proto": NEW + COMMENT})
    repo.write({"a.proto": None, "b.proto": NEW + COMMENT})
    assert new_waivers(repo) == ""
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "topic")
    assert new_waivers(repo) == ""
