"""Breaks that were each accepted in their own commit pass as a whole, though a move or a renaming lies between."""

import pytest
from support import proto

LID, BAY = "message Lid { int32 width = 1; int32 depth = 2; }", "message Bay { }"
SLIM = 'message Lid { int32 width = 1; reserved 2; reserved "depth"; }'
CRATE = "message Crate { Lid lid = 1; }"
EMPTY_CRATE = 'message Crate { reserved 1; reserved "lid"; }'
HELD = LID + CRATE
SETTINGS = {"proto-guard.toml": 'against = ["HEAD"]\n'}  # so that every step needs its waiver


def named(name, body):
    return body.replace("Lid", name)


START = {"a": LID, "b": BAY, "c": ""}
MOVED = {"a": "", "b": BAY + LID}
RENAMED = [{"a": HELD}, {"a": named("Cap", HELD)}]
HISTORIES = {
    "moved": [START, MOVED],
    "moved, deleted": [START, MOVED, {"b": BAY}],
    "moved, field deleted": [START, MOVED, {"b": BAY + SLIM}],
    "moved twice": [START, MOVED, {"b": BAY, "c": LID}],
    "moved twice, deleted": [START, MOVED, {"b": BAY, "c": LID}, {"c": ""}],
    "moved, field deleted, moved": [START, MOVED, {"b": BAY + SLIM}, {"b": BAY, "c": SLIM}],
    "renamed, deleted": [*RENAMED, {"a": EMPTY_CRATE}],
    "renamed, field deleted": [*RENAMED, {"a": named("Cap", SLIM + CRATE)}],
    "renamed, field retyped": [*RENAMED, {"a": named("Cap", HELD.replace("int32 depth", "string depth"))}],
    "field deleted, renamed": [{"a": HELD}, {"a": SLIM + CRATE}, {"a": named("Cap", SLIM + CRATE)}],
    "renamed twice": [*RENAMED, {"a": named("Top", HELD)}],
    "file moved, type deleted": [{"a": LID + BAY}, {"a": None, "b": LID + BAY}, {"b": BAY}],
    "file moved, deleted": [{"a": LID}, {"a": None, "b": LID}, {"b": None}],
}
CASES = [(history, "table") for history in HISTORIES]
CASES += [(history, "inline") for history in HISTORIES if history != "file moved, deleted"]


def edit(repo, bodies):
    """The waivers in a file's comments stay."""
    for name, body in bodies.items():
        path = f"{name}.proto"
        before = repo.read(path) if (repo.root / path).exists() else ""
        comments = "".join(f"{line}\n" for line in before.splitlines() if "proto-guard:" in line)
        repo.write({path: None if body is None else f"{proto(body)}\n{comments}"})


def accept(repo, *flags):
    result = repo.guard("accept", "--reason", "agreed", *flags)
    assert result.code == 0, result.err


def branch(repo, first, *steps, form="table", settings=SETTINGS):
    edit(repo, first)
    repo.commit(settings)
    repo.git("switch", "-qc", "topic")
    for step in steps:
        accepted(repo, step, form)


def accepted(repo, step, form="table"):
    edit(repo, step)
    accept(repo, *(["--inline"] if form == "inline" else []))
    assert repo.check().code == 0
    repo.commit()


def whole(repo):
    return repo.check("--against", "main")


def assert_passes(repo):
    result = whole(repo)
    assert result.code == 0, result.out
    assert "--prune" not in result.err
    assert "nothing to prune" in repo.guard("accept", "--prune").out


@pytest.mark.parametrize(("history", "form"), CASES)
def test_the_steps_pass_as_a_whole_once_the_last_is_waived(repo, history, form):
    *earlier, last = HISTORIES[history]
    branch(repo, *earlier, form=form)
    edit(repo, last)
    assert whole(repo).code == 1
    if history != "field deleted, renamed":  # until its waiver is there, nothing shows that to be a renaming
        assert "nothing to prune" in repo.guard("accept", "--prune").out
    accepted(repo, {}, form)
    assert_passes(repo)


@pytest.mark.parametrize("history", ["moved, deleted", "renamed, deleted", "renamed, field deleted"])
def test_with_the_default_settings_and_after_a_release(repo, history):
    branch(repo, *HISTORIES[history], settings={})
    assert_passes(repo)
    repo.git("tag", "v1", "main")
    repo.git("switch", "-qC", "main")
    assert repo.check("--against", "v1").code == 0
    assert "nothing to prune" in repo.guard("accept", "--prune").out
    repo.git("tag", "-d", "v1")
    assert "kept" not in repo.guard("accept", "--prune").out


def test_the_push_passes(repo):
    branch(repo, *HISTORIES["renamed, field deleted"])
    refs = {
        "PRE_COMMIT_FROM_REF": repo.git("rev-parse", "main").strip(),
        "PRE_COMMIT_TO_REF": repo.git("rev-parse", "HEAD").strip(),
    }
    result = repo.guard("hook", env=refs)
    assert result.code == 0 and "waived" in result.out, result


def test_the_merge_passes(repo):
    branch(repo, *HISTORIES["moved, deleted"])
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    assert repo.check("--staged").code == 0


@pytest.mark.parametrize("form", ["table", "inline"])
def test_the_waivers_of_a_namesake_do_not_count(repo, form):
    branch(repo, {**START, "other": LID}, MOVED, {"b": BAY}, form=form)
    edit(repo, {"other": ""})
    assert whole(repo).code == 1


@pytest.mark.parametrize("form", ["table", "inline"])
def test_nor_does_a_namesakes_deletion_after_a_move(repo, form):
    branch(repo, {**START, "other": LID}, MOVED, {"other": ""}, form=form)
    edit(repo, {"b": BAY})
    assert whole(repo).code == 1


def test_nor_that_of_the_type_whose_place_it_took(repo):
    branch(repo, {"a": LID, "b": BAY + LID}, {"b": BAY}, MOVED)
    edit(repo, {"b": BAY})
    assert whole(repo).code == 1


def test_a_move_from_before_the_baseline_is_not_followed(repo):
    branch(repo, *HISTORIES["moved, deleted"], {"a": LID})
    edit(repo, {"a": ""})
    assert repo.check().code == 1


def test_a_new_type_under_the_old_name_does_not_share_the_waivers(repo):
    branch(repo, *HISTORIES["renamed, field deleted"])
    edit(repo, {"a": named("Cap", SLIM) + SLIM + CRATE})
    assert whole(repo).code == 1


def test_one_waived_change_in_a_renamed_type_does_not_cover_another(repo):
    branch(repo, *HISTORIES["renamed, field deleted"])
    edit(repo, {"a": named("Cap", SLIM + CRATE).replace("width = 1", "width = 3")})
    assert whole(repo).code == 1


def test_a_moved_file_does_not_take_along_what_had_left_it(repo):
    branch(repo, {"a": LID + BAY, "c": ""}, {"a": None, "b": LID + BAY}, {"b": BAY, "c": LID}, {"b": None})
    edit(repo, {"c": ""})
    assert whole(repo).code == 1


def test_a_file_that_it_moved_into_does_not_take_it_along(repo):
    branch(repo, START, MOVED, {"b": None})
    assert whole(repo).code == 1
    accept(repo, "--against", "main")
    assert whole(repo).code == 0
    repo.guard("accept", "--prune")
    assert whole(repo).code == 0


def test_a_renaming_that_was_waived_as_a_deletion_hides_no_later_break(repo):
    repo.commit({"a.proto": proto(LID)})
    repo.git("switch", "-qc", "topic")
    repo.write({"a.proto": proto(named("Cap", LID))})
    assert repo.check().rules == ["message-deleted"]
    repo.guard("accept", "--reason", "a better name")
    repo.commit()
    assert repo.check("--against", "main").code == 0
    repo.write({"a.proto": proto(named("Cap", LID).replace("int32 width", "string width"))})
    assert (repo.check().code, repo.check("--against", "main").code) == (1, 1)
    repo.guard("accept", "--reason", "never set")
    repo.commit()
    assert repo.check("--against", "main").code == 0
