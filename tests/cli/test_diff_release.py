"""`proto-guard diff --release`: the gate before the tag."""

import pytest
from support import proto

OLD = proto("message Crate { int64 qty = 1; }")
ADDED = OLD.replace("1; }", "1; string tag = 2; }")
BROKEN = OLD.replace("int64", "int32")
WAIVED = f"{BROKEN}\n// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small\n"


def release(repo, version, *flags):
    return repo.guard("diff", "--release", version, *flags)


@pytest.mark.parametrize(
    ("previous", "schema", "too_low", "least"),
    [
        ("v1.2.3", WAIVED, "v1.3.0", "v2.0.0"),
        ("v1.2.3", ADDED, "v1.2.4", "v1.3.0"),
        ("v1.2.3", f"// hello\n{OLD}", "v1.2.2", "v1.2.4"),
        ("v0.2.3", WAIVED, "v0.2.4", "v0.3.0"),
        ("v0.2.3", ADDED, "v0.2.3-rc.1", "v0.2.4"),
        ("api/v1.2", WAIVED, "api/v1.3", "api/v2.0.0"),
    ],
)
def test_the_number_must_rise_as_the_changes_call_for(repo, previous, schema, too_low, least):
    repo.commit({"a.proto": OLD}, tag=previous)
    repo.commit({"a.proto": schema})
    result = release(repo, too_low, "--changelog", "CHANGELOG.md")
    assert (result.code, f"calls for {least} at least" in result.err) == (1, True)
    assert not (repo.root / "CHANGELOG.md").exists()
    assert release(repo, least, "--changelog", "CHANGELOG.md").code == 0
    assert f"## {least}\n" in repo.read("CHANGELOG.md")


@pytest.mark.parametrize("is_committed", [True, False])
def test_no_number_excuses_a_break_that_nobody_approved(repo, is_committed):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    (repo.commit if is_committed else repo.write)({"a.proto": BROKEN})
    result = release(repo, "v2.0.0")
    assert (result.code, "field-type-changed" in result.err, "would fail" in result.err) == (1, True, True)


def test_a_candidate_does_not_use_up_the_rise(repo):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    repo.commit({"a.proto": ADDED}, tag="v1.1.0-rc.1")
    repo.commit()
    assert [release(repo, version).code for version in ("v1.0.1", "v1.1.0")] == [1, 0]


def test_a_missing_v_does_not_make_a_first_release(repo):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    repo.commit({"a.proto": WAIVED})
    assert [release(repo, version).code for version in ("1.1.0", "2.0.0")] == [1, 0]


def test_a_first_release_has_only_additions(repo):
    repo.commit({"a.proto": OLD})
    result = release(repo, "v0.1.0", "--format", "json")
    assert (result.code, result.json["title"], bool(result.json["added"])) == (0, "v0.1.0", True)


def test_a_patch_of_an_old_line_follows_that_line(repo):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    repo.commit({"a.proto": ADDED}, tag="v1.1.0")
    repo.git("switch", "-qc", "release/1.0", "v1.0.0")
    repo.commit({"a.proto": f"// hello\n{OLD}"})
    assert release(repo, "v1.0.1").code == 0


def test_a_break_that_a_setting_hides_calls_for_a_major_number(repo):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    repo.commit({"a.proto": BROKEN, "proto-guard.toml": '[rules]\nfield-type-changed = "off"\n'})
    result = release(repo, "v1.1.0", "--format", "json")
    assert (result.code, result.json["bump"], result.json["loosened"]) == (1, "major", ["rules.field-type-changed"])
    assert "int64 to int32 \\[field-type-changed\\], which only a loosened" in release(repo, "v2.0.0").out


def test_stale_fixtures_would_fail_the_build(repo):
    repo.write({"a.proto": OLD, "proto-guard.toml": '[fixtures]\ndir = "golden"\n'})
    repo.guard("fixtures", "update")
    repo.commit(tag="v1.0.0")
    repo.commit({"a.proto": ADDED})
    result = release(repo, "v1.1.0")
    assert (result.code, "the fixtures have 1 problem" in result.err) == (1, True)
    repo.guard("fixtures", "update")
    repo.commit()
    assert release(repo, "v1.1.0").code == 0


def test_what_cannot_be_told_is_exit_2(repo, tmp_path):
    repo.commit({"a.proto": OLD}, tag="v1.0.0")
    repo.commit({"a.proto": ADDED})
    assert "already exists" in release(repo, "v1.0.0").err
    assert [release(repo, version).code for version in ("v1.0.0", "next", "")] == [2, 2, 2]
    assert release(repo.clone(tmp_path / "shallow", "--depth=1"), "v1.1.0").code == 2
