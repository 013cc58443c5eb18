"""What a check says of waivers: the old and the new."""

import pytest
from support import proto

OLD = proto("message Crate { int64 qty = 1; }")
NEW = proto("message Crate { int32 qty = 1; }")
ENTRY = (
    '[[allow]]\nrule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"\nreason = "small"\n'
)
COMMENT = "// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small\n"
FORMS = [("", ENTRY), ("", f'{ENTRY}path = "a.proto"\n'), (COMMENT, "")]


def new_waivers(repo, *flags):
    report = repo.guard("check", "--format", "markdown", *flags).out
    return "".join(part for part in report.split("### ") if part.startswith(("New waivers", "Approved breaks")))


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_a_waiver_that_has_shipped_approves_no_new_break(repo, comment, configuration):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.commit({"a.proto": NEW + comment, "proto-guard.toml": configuration})
    assert repo.check("--against", "v1")[::2] == (0, "")  # it still explains its own
    repo.commit({"a.proto": OLD + comment})
    repo.write({"a.proto": NEW + comment})
    result = repo.check()
    assert (result.code, "older than this change" in result.err) == (1, True)
    assert "recorded 1" in repo.guard("accept", "--reason", "small", *(["--inline"] if comment else [])).out
    assert repo.check()[::2] == (0, "")
    repo.guard("accept", "--prune")
    assert repo.check().code == 0


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_a_branch_may_commit_the_waiver_before_its_break(repo, comment, configuration):
    repo.commit({"a.proto": OLD})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.proto": OLD + comment, "proto-guard.toml": configuration})
    repo.write({"a.proto": NEW + comment})
    assert repo.check()[::2] == (0, "")


def test_a_shipped_waiver_is_not_renewed_by_moving_it(repo):
    repo.commit({"a.proto": OLD + COMMENT})
    repo.write({"a.proto": NEW, "proto-guard.toml": ENTRY})
    assert repo.check().code == 1
    repo.write({"proto-guard.toml": ENTRY.replace("small", "still small")})
    assert repo.check().code == 0


def test_a_configuration_outside_git_has_no_old_waivers(repo, tmp_path):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NEW, "../outside.toml": ENTRY})
    assert repo.check("--config", tmp_path / "outside.toml").code == 0


@pytest.mark.parametrize(("comment", "configuration"), FORMS)
def test_markdown_lists_a_waiver_only_while_it_is_new(repo, comment, configuration):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.write({"a.proto": OLD + comment, "proto-guard.toml": configuration})
    assert "cover no finding" in new_waivers(repo)
    repo.write({"a.proto": NEW + comment})
    listed = new_waivers(repo)
    assert ("depot.Crate.qty" in listed, "small" in listed, "cover no finding" in listed) == (True, True, False)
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
