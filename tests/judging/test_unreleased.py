"""The hint for a refused change that only undoes something unreleased."""

import json

import pytest
from support import proto


def crate(*fields):
    return {"a.proto": proto("\n".join(["message Crate {", *fields, "}"]))}


QTY, TAG = "int32 qty = 1;", "string tag = 2;"


def hints(repo, *flags):
    result = repo.check(*flags)
    assert result.code == 1
    return json.loads(result.out)["hints"]


@pytest.mark.parametrize("now", [crate(QTY), crate(QTY, "int64 tag = 2;")])
def test_it_names_the_last_release_and_the_advice_works(repo, now):
    repo.commit(crate(QTY), tag="api/v1.0.0")
    repo.commit(crate(QTY, TAG))
    repo.write(now)
    assert "--against 'latest:api/v*'" in hints(repo)[0]
    assert "hint: this only undoes" in repo.guard("check").out
    assert repo.check("--against", "latest:api/v*").code == 0


def test_without_tags_it_names_the_main_branch(repo):
    repo.commit(crate(QTY))
    repo.git("switch", "-qc", "feature")
    repo.commit({"b.proto": proto("message Lid { }")})
    repo.write({"b.proto": None})
    assert "merge-base:main" in hints(repo)[0]


def test_it_counts_the_cases_when_others_are_real_breaks(repo):
    repo.commit(crate(QTY), tag="v1")
    repo.commit(crate(QTY, TAG))
    repo.write(crate())
    assert "in 1 case" in hints(repo)[0]


def test_a_released_field_gets_no_hint(repo):
    repo.commit(crate(QTY, TAG), tag="v1")
    repo.commit(crate(QTY, f"{TAG} // printed on the lid"))
    repo.write(crate(QTY))
    assert hints(repo) == []


def test_a_chosen_baseline_gets_no_hint(repo):
    repo.commit(crate(QTY), tag="v1")
    head = repo.commit(crate(QTY, TAG))
    repo.write(crate(QTY))
    assert hints(repo, "--against", head) == []


def test_a_field_that_was_released_in_another_file_gets_no_hint(repo):
    repo.commit({"old.proto": crate(QTY, TAG)["a.proto"]}, tag="v1")
    repo.commit({"old.proto": None, **crate(QTY, TAG)})
    repo.write(crate(QTY))
    assert hints(repo) == []


def test_a_field_that_was_released_under_another_name_gets_no_hint(repo):
    repo.commit(crate(QTY, "string label = 2;"), tag="v1")
    repo.commit(crate(QTY, TAG))
    repo.write(crate(QTY))
    assert hints(repo) == []
