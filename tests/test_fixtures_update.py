"""Generations are appended, trials are replaced, and nothing else is touched."""

import json
import shutil
import subprocess
import sys

import pytest
from golden_support import (
    CONFIG,
    CRATE,
    advance,
    assert_verifies,
    contents,
    generations,
    samples,
    start,
    update,
    verify,
)
from support import PROJECT, Repo, proto

WIDER = CRATE.replace("}", "bool wet = 3; }")
LID = proto("message Lid { int32 width = 1; Tone tone = 2; } enum Tone { TONE_NONE = 0; TONE_RED = 1; }")
BOX = proto('import "lid.proto"; message Box { Lid lid = 1; Tone tone = 2; }')


def test_changed_message_gets_a_generation_beside_the_old(repo):
    start(repo, CRATE)
    before = contents(repo)
    repo.write({"depot.proto": proto(WIDER)})
    result = verify(repo)
    assert result.code == 1 and "fixture-stale" in result.out and "wet" in result.out
    update(repo)
    assert before.items() <= contents(repo).items() and len(generations(repo, "depot.Crate")) == 2
    assert_verifies(repo)


def test_comments_order_and_spelling_make_nothing_stale(repo):
    start(repo, CRATE)
    body = (
        "option features.field_presence = IMPLICIT;\n// A crate.\nmessage Crate {\n string tag = 2 [deprecated = true];"
    )
    repo.write({"depot.proto": proto(body + "int64 qty = 1; }", "2023")})
    assert_verifies(repo)
    assert "up to date" in update(repo).out


def test_change_inside_an_embedded_type_makes_nothing_stale(repo):
    start(repo, {"lid.proto": LID, "box.proto": BOX}, fixtures='messages = ["depot.Box"]')
    deeper = LID.replace("int32 width = 1;", "int32 width = 1; int32 depth = 3;")
    repo.write({"lid.proto": deeper})
    assert "up to date" in update(repo).out
    repo.write({"lid.proto": deeper.replace("RED = 1;", "RED = 1; TONE_BLUE = 2;")})
    result = verify(repo)
    assert result.code == 0 and "enum depot.Tone has changed" in result.err
    advance(repo, {"lid.proto": deeper, "box.proto": BOX.replace("Lid lid = 1;", "Lid lid = 1; Lid base = 3;")})
    advance(repo, {"lid.proto": deeper.replace("int32 depth", "float depth")})
    assert "depot.Lid.depth" in verify(repo).out


def test_trial_edits_leave_no_litter(repo):
    start(repo, CRATE)
    before = contents(repo)
    for body in (WIDER, WIDER.replace("wet", "dry") + "message Trial { }", CRATE):
        repo.write({"depot.proto": proto(body)})
        update(repo)
        assert len(generations(repo, "depot.Crate")) == 1 + (body != CRATE)
    assert contents(repo) == before and not list(repo.root.rglob("depot.Trial"))


def test_unreleased_generations_are_replaced_when_the_baselines_are_tags(repo):
    start(repo, CRATE, 'against = ["tags:v*"]')
    repo.git("tag", "v1")
    advance(repo, WIDER)
    advance(repo, WIDER.replace("bool", "string"))
    assert len(generations(repo, "depot.Crate")) == 2
    assert_verifies(repo)


def test_trial_is_rewritten_when_a_type_that_it_holds_no_longer_fits(repo):
    repo.write({"proto-guard.toml": CONFIG, "lid.proto": LID, "box.proto": BOX})
    update(repo)
    repo.write({"lid.proto": LID.replace("int32 width", "string label")})
    update(repo)
    assert not any(b"width" in data for data in contents(repo).values())


@pytest.mark.parametrize(
    ("old", "new"), [("int32 width = 1;", "int32 width = 1; int32 depth = 3;"), ("RED = 1;", "RED = 1; TONE_BLUE = 2;")]
)
def test_edit_to_a_widely_embedded_type_adds_a_handful_of_files(repo, old, new):
    boxes = "".join(f"message Box{number} {{ Lid lid = 1; Tone tone = 2; }}" for number in range(30))
    start(repo, {"lid.proto": LID, "box.proto": proto(f'import "lid.proto"; {boxes}')})
    before = contents(repo)
    advance(repo, {"lid.proto": LID.replace(old, new)})
    added = {path: data for path, data in contents(repo).items() if before.get(path) != data}
    assert len(added) <= 9 and before.keys().isdisjoint(added)
    assert any(b"depth" in data or b"TONE_BLUE" in data for path, data in added.items() if "generation" not in path)
    assert_verifies(repo)


def test_branches_that_change_an_embedded_type_and_its_embedder_merge(repo):
    start(repo, {"lid.proto": LID, "box.proto": BOX})
    repo.git("switch", "-qc", "other")
    advance(
        repo,
        {"lid.proto": LID.replace("= 1; Tone", "= 1; bytes seal = 3; Tone").replace("RED = 1;", "RED = 1; B = 2;")},
    )
    repo.git("switch", "-q", "main")
    advance(repo, {"box.proto": BOX.replace("Lid lid = 1;", "Lid lid = 1; Lid base = 3;")})
    repo.git("merge", "-q", "--no-edit", "other")
    assert_verifies(repo)
    assert "up to date" in update(repo).out


def test_merge_in_progress_keeps_the_other_parents_generations(repo):
    start(repo, CRATE)
    repo.git("switch", "-qc", "other")
    advance(repo, WIDER)
    advance(repo, WIDER.replace("}", "bool hot = 4; }"))
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "other")
    update(repo)
    assert len(generations(repo, "depot.Crate")) == 3


def test_two_files_with_one_message_name_keep_separate_fixtures(repo):
    start(repo, {"v1.proto": proto(CRATE), "v2.proto": proto("message Crate { string qty = 1; }")}, 'level = "wire"')
    assert {it.file for it in samples(repo)} == {"v1.proto", "v2.proto"}
    assert_verifies(repo)
    advance(repo, {"v1.proto": None})
    assert_verifies(repo)


def test_messages_selects_and_warns_of_a_pattern_that_matches_nothing(repo):
    repo.write({"proto-guard.toml": CONFIG + 'messages = ["*.Box", "Lid"]', "lid.proto": LID, "box.proto": BOX})
    assert '"Lid" under [fixtures] matches no message' in update(repo).err
    assert {it.message for it in samples(repo)} == {"depot.Box"}
    repo.commit()
    advance(repo, {"proto-guard.toml": CONFIG})
    assert {it.message for it in samples(repo)} == {"depot.Box", "depot.Lid"}
    assert_verifies(repo)


def test_update_puts_back_what_was_altered_or_deleted(repo):
    start(repo, CRATE)
    advance(repo, WIDER)
    before = contents(repo)
    one, other = generations(repo, "depot.Crate")
    (one / "typical.binpb").write_bytes(b"\x08\x01")
    shutil.rmtree(other)
    assert "restored" in update(repo).out
    assert contents(repo) == before


def test_update_does_not_bless_damage_that_was_committed(repo):
    start(repo, CRATE)
    (generations(repo, "depot.Crate")[0] / "typical.binpb").write_bytes(b"\x08\x01")
    repo.commit()
    assert repo.guard("fixtures", "update").code == verify(repo).code == 1
    repo.git("checkout", "HEAD~", "--", "golden")
    update(repo)
    assert_verifies(repo)


def test_interrupted_write_is_finished_or_cleared_and_other_files_are_spared(repo):
    start(repo, CRATE)
    held = generations(repo, "depot.Crate")
    repo.write({"depot.proto": proto(WIDER), "golden/README.md": "mine"})
    update(repo)
    whole = contents(repo)
    (trial,) = set(generations(repo, "depot.Crate")) - set(held)
    (trial / "zeros.json").unlink()
    update(repo)
    assert contents(repo) == whole
    (trial / "zeros.json").unlink()
    (trial / "notes.txt").write_text("mine")
    advance(repo, CRATE)
    assert [path.name for path in trial.iterdir()] == ["notes.txt"] and repo.read("golden/README.md") == "mine"


def test_concurrent_updates_agree(repo):
    repo.write(
        {"proto-guard.toml": CONFIG, "depot.proto": proto("".join(CRATE.replace("Crate", f"C{n}") for n in range(25)))}
    )
    command = [sys.executable, "-m", "proto_guard", "fixtures", "update"]
    runs = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in runs] == [0, 0, 0]
    assert_verifies(repo)


@pytest.mark.parametrize("link", ["golden", "golden/depot", "out"])
def test_nothing_is_written_through_a_link_that_leaves_the_repository(repo, tmp_path, link):
    sample = (
        '[[fixtures.sample]]\nsource = "a.txtpb"\nfile = "depot.proto"\nmessage = "depot.Crate"\noutput = "out/a.bin"'
    )
    repo.write({"proto-guard.toml": CONFIG + sample, "depot.proto": proto(CRATE), "a.txtpb": "qty: 1"})
    (tmp_path / "elsewhere").mkdir()
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    result = repo.guard("fixtures", "update")
    assert result.code == 2 and "outside the repository" in result.err
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_fixtures_survive_autocrlf(repo, tmp_path):
    start(repo, "message Crate { string tag = 1; }")
    clone = repo.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read("depot.proto")
    for path in (clone.root / "golden").rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_verifies(clone)
    assert "up to date" in update(clone).out


def test_long_names_device_names_and_case_twins_get_portable_folders(repo):
    start(
        repo,
        {
            "depot.proto": proto(
                f"message Aux {{ }} message Id {{ }} message ID {{ }} message {'Long' * 80} {{ }}", package=""
            )
        },
    )
    names = [path.name for path in (repo.root / "golden/depot").iterdir()]
    assert len({name.lower() for name in names}) == 4 and all(len(name) <= 64 and name != "Aux" for name in names)
    assert_verifies(repo)


def test_format_1_is_stable_and_a_later_format_is_refused(repo):
    start(repo, CRATE)
    (folder,) = generations(repo, "depot.Crate")
    assert folder.relative_to(repo.root).as_posix() == "golden/depot/depot.Crate/cc3db60ec0"
    manifest = json.loads((folder / "generation.json").read_bytes())
    (folder / "generation.json").write_text(json.dumps({**manifest, "format": 2}))
    for action in ("update", "verify"):
        result = repo.guard("fixtures", action)
        assert result.code == 2 and "upgrade proto-guard" in result.err


def test_fixtures_written_in_format_1_are_still_read(repo):
    shutil.copytree(PROJECT / "tests/fixture_format_1", repo.root / "golden")
    repo.commit({"proto-guard.toml": CONFIG, "depot.proto": proto(CRATE)})
    assert_verifies(repo)
    assert "up to date" in update(repo).out
    advance(repo, CRATE.replace("int64", "sint64"))
    assert "it records qty: 5000000001" in verify(repo).out


def test_without_configuration_the_remedy_is_named(tmp_path):
    result = Repo.create(tmp_path).guard("fixtures", "verify")
    assert result.code == 2 and "[fixtures]" in result.err


def test_branches_that_each_begin_to_use_an_enum_merge(repo):
    tones = proto("enum Tone { " + " ".join(f"T{number} = {number};" for number in range(9)) + " }")
    start(repo, {"tone.proto": tones, "lid.proto": proto("message Lid {}"), "box.proto": proto("message Box {}")})
    repo.git("switch", "-qc", "other")
    advance(repo, {"lid.proto": proto('import "tone.proto"; message Lid { Tone tone = 1; }')})
    repo.git("switch", "-q", "main")
    advance(repo, {"box.proto": proto('import "tone.proto"; message Box { Tone tone = 1; }')})
    repo.git("merge", "-q", "--no-edit", "other")
    assert_verifies(repo)
    assert "up to date" in update(repo).out


@pytest.mark.parametrize("settings", ["", 'against = ["tags:v*"]'])
@pytest.mark.parametrize("folder", ["kept", "golden/inner"])
def test_history_survives_a_change_of_dir(repo, settings, folder):
    start(repo, CRATE, settings)
    repo.git("tag", "v1")
    advance(repo, WIDER)
    repo.git("mv", "golden", "moving")
    (repo.root / folder).parent.mkdir(exist_ok=True)
    repo.git("mv", "moving", folder)
    repo.write({"proto-guard.toml": f"{settings}\n{CONFIG.replace('golden', folder)}"})
    repo.git("add", "-A")
    assert repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"}).code == 0
    assert "up to date" in update(repo).out
    assert_verifies(repo)
    repo.commit()
    advance(repo, WIDER.replace("int64", "string"))
    assert "fixture-broken" in verify(repo).out


def test_verify_points_to_update_for_what_an_abandoned_edit_left(repo):
    start(repo, CRATE)
    repo.write({"depot.proto": proto(f"{WIDER} message Lid {{ int32 width = 1; }}")})
    update(repo)
    repo.write({"depot.proto": proto(CRATE)})
    assert (
        verify(repo).out.count("never committed, so if its edit was given up, run `proto-guard fixtures update`") == 2
    )
    update(repo)
    assert_verifies(repo)


def test_pruning_away_a_break_needs_a_reason(repo):
    start(repo, CRATE)
    advance(repo, CRATE.replace("int64", "string"))
    before = contents(repo)
    refusal = repo.guard("fixtures", "prune")
    assert refusal.code == 2 and "depot.Crate.qty" in refusal.err and contents(repo) == before
    assert repo.guard("fixtures", "prune", "--reason", "never deployed").code == 0
    assert_verifies(repo)


@pytest.mark.parametrize("name", ["DESCRIPTOR", "ListFields"])
@pytest.mark.parametrize("own", [False, True])
def test_field_that_hides_part_of_the_runtime_is_refused_by_name(repo, name, own):
    sample = '[[fixtures.sample]]\nsource = "a.txtpb"\nfile = "depot.proto"\nmessage = "depot.Crate"'
    repo.write({"proto-guard.toml": CONFIG + sample * own, "a.txtpb": "tag: 'a'"})
    repo.write({"depot.proto": proto(CRATE.replace("qty", name))})
    refusal = repo.guard("fixtures", "update")
    assert refusal.code == 2 and f"depot.Crate.{name}" in refusal.err


def test_required_field_named_like_a_method_verifies(repo):
    start(repo, {"depot.proto": proto("message Crate { required int32 HasField = 1; }", "proto2")})
    assert_verifies(repo)


@pytest.mark.parametrize("content", [None, "{}"])
def test_note_that_explains_a_pruned_generation_is_put_back(repo, content):
    start(repo, CRATE)
    advance(repo, WIDER)
    assert repo.guard("fixtures", "prune").code == 0
    repo.commit()
    before = contents(repo)
    repo.write({path: content for path in before if "/pruned-" in path})
    assert verify(repo).code == 1
    update(repo)
    assert contents(repo) == before


def test_pruning_can_be_reverted(repo):
    start(repo, CRATE)
    advance(repo, WIDER)
    before = contents(repo)
    assert repo.guard("fixtures", "prune").code == 0
    repo.git("revert", "--no-commit", repo.commit())
    update(repo)
    assert contents(repo) == before


def test_run_straight_after_a_killed_one_leaves_no_temporary_file(repo):
    repo.write({"proto-guard.toml": CONFIG, "depot.proto": proto(CRATE)})
    update(repo)
    before = contents(repo)
    (folder,) = generations(repo, "depot.Crate")
    (folder / "zeros.json").rename(folder / ".0a1b2c.proto-guard-tmp")
    update(repo)
    assert contents(repo) == before
