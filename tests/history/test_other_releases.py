"""Which shipped versions a change answers to, when they differ from its own past."""

import pytest
from support import proto

QTY = "int64 qty = 1;"


def crate(fields, name="Crate"):
    return {"depot.proto": proto(f"message {name} {{ {fields} }}")}


def outcome(repo):
    """Each finding's rule, with where it shipped or, for a warning, None."""
    result = repo.check()
    assert result.code == any(it["shipped"] for it in result.findings)
    return [(it["rule"], it["shipped"]) for it in result.findings]


@pytest.mark.parametrize(
    ("released", "draft", "rule", "shipped"),
    [
        ("int32 qty = 1;", "string qty = 1;", "field-type-changed", None),
        ("int64 qty = 2;", "int64 qty = 3;", "field-number-changed", None),
        ("string qty = 1;", "string qty = 1;", "field-type-changed", "release/1"),
        ("int64 qty = 3;", "int64 qty = 3;", "field-number-changed", "release/1"),
    ],
)
def test_going_back_to_the_trunks_form_answers_only_to_a_release_that_has_the_draft(
    repo, released, draft, rule, shipped
):
    repo.commit(crate(QTY))
    repo.git("switch", "-qc", "release/1")
    repo.commit({**crate(released), "VERSION": "1"})
    repo.git("switch", "-qc", "topic", "main")
    repo.commit(crate(draft))
    repo.write(crate(QTY))
    assert outcome(repo) == [(rule, shipped)]


@pytest.mark.parametrize(
    ("kept", "shipped"),
    [
        ("string tag = 2; bool wet = 3;", "main"),
        ("string tag = 2;", "main"),
        ("", None),
    ],
    ids=["three of four", "half", "one of four"],
)
def test_a_message_renamed_and_edited_in_one_commit_has_shipped_if_it_kept_half_its_fields(repo, kept, shipped):
    repo.commit(crate(f"{QTY} string tag = 2; bool wet = 3; double kg = 4;"))
    repo.git("switch", "-qc", "topic")
    repo.commit(crate(f"{QTY} {kept} bytes seal = 9;", name="Box"))
    repo.write(crate(f"string qty = 1; {kept} bytes seal = 9;", name="Box"))
    assert outcome(repo) == [("field-type-changed", shipped)]
