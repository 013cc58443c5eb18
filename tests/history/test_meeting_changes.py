"""One branch renames what another breaks. The merge adds no break, and what was pushed green is tagged green."""

import pytest
from support import proto

TAG = {"CI": "true", "GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_TAG": "v2"}


def schema(fields, name="Crate"):
    return {"a.proto": proto(f"message {name} {{ string id = 9; {fields} }}")}


@pytest.fixture
def released(repo):
    repo.commit({**schema("int64 qty = 1;"), "proto-guard.toml": 'level = "wire"\n'}, tag="v1")
    return repo


def merging(repo, ours, theirs, result):
    """main and `topic` have one commit each, and `topic` is merging main."""
    repo.commit(theirs)
    repo.git("switch", "-qc", "topic", "HEAD~")
    repo.commit(ours)
    repo.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", "main")
    repo.write(result)


def tag_build(repo):
    repo.git("tag", "-f", "v2")
    return repo.check(env=TAG)


@pytest.mark.parametrize(("merged", "code"), [("double qty = 1;", 0), ("string qty = 1;", 1)])
def test_a_new_type_meets_a_renamed_message(released, merged, code):
    merging(released, schema("double qty = 1;"), schema("int64 qty = 1;", "Box"), schema(merged, "Box"))
    assert released.check().code == code


@pytest.mark.parametrize(("merged", "code"), [("int64 count = 2;", 0), ("int64 count = 3;", 1)])
def test_a_new_number_meets_a_renamed_field(released, merged, code):
    merging(released, schema("int64 qty = 2;"), schema("int64 count = 1;"), schema(merged))
    assert released.check().code == code


def test_a_waiver_under_the_name_that_another_branch_took_away_is_given_again(released):
    released.commit(schema("int64 count = 1;"))
    released.git("switch", "-qc", "topic", "v1")
    released.write(schema("double qty = 1;"))
    released.guard("accept", "--reason", "meant")
    released.commit()
    released.git("merge", "-q", "--no-commit", "-s", "ours", "main")
    released.commit(schema("double count = 1;"))
    assert released.check("--against", "main").code == 1
    released.guard("accept", "--against", "main", "--reason", "meant")
    assert released.check("--against", "main").code == 0


def test_a_field_on_a_shipped_reservation_moves_aside_with_a_waiver(repo):
    repo.commit({**schema("reserved 1;"), "proto-guard.toml": 'level = "wire"\nshipped = ["tags:v*"]\n'}, tag="v1")
    merging(repo, schema("bool ours = 1;"), schema("int64 theirs = 1;"), schema("int64 theirs = 1; bool ours = 2;"))
    assert repo.guard("accept", "--reason", "meant").code == 0
    assert repo.check().code == 0


@pytest.mark.parametrize(("last", "code"), [("int64", 0), ("double", 1)])
def test_a_tag_passes_a_break_that_was_undone(released, last, code):
    released.write(schema("int64 count = 1;"))
    released.commit()
    released.write(schema("int64 count = 2;"))
    released.guard("accept", "--reason", "meant")
    released.commit()
    released.commit(schema("int64 amount = 2;"))
    released.commit(schema("double amount = 2;"))
    released.commit(schema(f"{last} amount = 2; bool more = 3;"))
    assert tag_build(released).code == code


def test_a_tag_passes_a_break_that_was_waived_after_a_pull(released):
    merging(released, schema("int64 qty = 2;"), schema("int64 count = 1;"), schema("int64 count = 2;"))
    released.commit()
    pulled = released.git("rev-parse", "main")
    released.git("switch", "-qC", "main")
    assert tag_build(released).code == 1
    released.git("tag", "-d", "v2")
    released.guard("accept", "--against", pulled, "--reason", "meant")
    released.commit()
    assert tag_build(released).code == 0


@pytest.mark.parametrize(("tagged", "code"), [(schema("int64 qty = 1;", "Box"), 1), (schema(""), 0)])
def test_a_field_that_was_released_in_a_message_renamed_since_the_fork_has_shipped(repo, tagged, code):
    repo.commit({**schema(""), "proto-guard.toml": 'level = "wire"\nshipped = ["tags:v*"]\n'}, tag="v1")
    repo.commit(schema("int64 qty = 1;"))
    repo.commit(tagged, tag="v2")
    repo.git("switch", "-qc", "topic", "HEAD~")
    repo.commit({"notes": ""})
    repo.write(schema("double qty = 1;"))
    assert repo.check().code == code


@pytest.mark.parametrize(("shipped", "code"), [("", 0), ("reserved 1;", 1)])
def test_a_reservation_has_not_shipped_just_because_its_message_moves_into_a_file_that_has(repo, shipped, code):
    repo.commit({**schema(shipped), "b.proto": proto(""), "proto-guard.toml": 'level = "wire"\n'})
    repo.git("switch", "-qc", "topic")
    repo.commit(schema("reserved 1, 2;"))
    repo.write({"a.proto": proto(""), "b.proto": schema("bool open = 1;")["a.proto"]})
    assert repo.check().code == code
