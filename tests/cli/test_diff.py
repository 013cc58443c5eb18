"""`proto-guard diff`: the entry, its version bump, and the changelog that it goes into."""

import json

import pytest
from support import proto

OLD = "message Crate { int64 qty = 1; string tag = 2; }"
ADDED = OLD.replace("}", "repeated int32 lots = 3; }")
LINEAGE = '[[lineage]]\nversions = ["v1.proto", "v2.proto"]'
ENTRY = """\
## 1.1.0

Version bump: **minor** (against HEAD, level source).

### Added

- field `depot.Crate.lots` was added (repeated int32, number 3)
"""


@pytest.fixture
def edit(repo):
    repo.commit({"a.proto": proto(OLD)})
    return lambda body: repo.write({"a.proto": proto(body)})


def entry(repo, *flags):
    result = repo.guard("diff", "--format", "json", *flags)
    assert result.code == 0, result.err
    return json.loads(result.out)


def symbols(items):
    return [item["symbol"] for item in items]


def test_the_bump_follows_the_gravest_change(repo, edit):
    renamed = OLD.replace("tag", "label")
    for body, flags, bump in [
        (OLD, (), "none"),
        (f"// Holds things.\n{OLD}", (), "patch"),
        (ADDED, (), "minor"),
        (OLD.replace("= 2", "= 2 [deprecated = true]"), (), "minor"),
        (renamed, (), "major"),
        (renamed, ("--level", "wire"), "minor"),
        (f"// proto-guard: allow field-renamed depot.Crate.tag tag -> label -- agreed\n{renamed}", (), "major"),
    ]:
        edit(body)
        assert entry(repo, *flags)["bump"] == bump, body


def test_every_format_lists_breaks_additions_and_deprecations(repo, edit):
    edit("message Crate { int32 qty = 1; string tag = 2 [deprecated = true]; }")
    repo.write({"b.proto": proto("message Bay { } service Dock { rpc Load(Bay) returns (Bay); }")})
    data = entry(repo)
    assert symbols(data["breaking"]) == ["depot.Crate.qty"]
    assert symbols(data["deprecated"]) == ["depot.Crate.tag"]
    assert symbols(data["added"]) == ["depot.Bay", "depot.Dock", "b.proto"]
    for format in ("markdown", "text"):
        result = repo.guard("diff", "--format", format)
        assert result.code == 0
        assert all(word in result.out for word in ("major", "depot.Crate.qty", "depot.Crate.tag", "depot.Dock"))
    assert symbols(entry(repo, "b.proto")["breaking"]) == []
    assert entry(repo, "--staged")["bump"] == "none"


def test_of_many_releases_only_the_last_is_the_baseline(repo):
    repo.write({"a.proto": proto(OLD.replace("int64", "bool"))})
    assert symbols(entry(repo, "--against", "tags:v*")["added"]) == ["depot.Crate", "a.proto"]
    repo.commit(tag="v1.9.0")
    repo.commit({"a.proto": proto(OLD)}, tag="v1.10.0")
    repo.commit({"a.proto": proto(ADDED)})
    data = entry(repo, "--against", "tags:v*")
    assert (data["bump"], data["baselines"]) == ("minor", ["v1.10.0"])


def test_a_lineage_is_told_by_its_last_step(repo):
    repo.commit({"v1.proto": proto(OLD)})
    repo.write({"v2.proto": proto(ADDED), "proto-guard.toml": LINEAGE})
    assert symbols(entry(repo)["added"]) == ["v2.proto", "depot.Crate.lots"]
    repo.commit()
    assert symbols(entry(repo, "--lineage")["added"]) == symbols(entry(repo)["added"]) == ["depot.Crate.lots"]
    assert entry(repo, "--against", "HEAD")["bump"] == "none"
    repo.commit({"v2.proto": proto(OLD.replace("tag", "label"))})
    assert [entry(repo, "--lineage", *flags)["bump"] for flags in ((), ("--level", "wire"))] == ["major", "minor"]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("# Changes\n\nNewest first.\n\n", "## 1.0.0\n\n- first\n"),
        ("# Changes\r\n\r\n```\r\n## example\r\n```\r\n\r\n", "## 1.0.0\r\n"),
        ("Changes\n=======\n\n", "1.0.0\n-----\n"),
        ("", "# v1.0.0\n"),
        ("", "Some notes, with no heading\n"),
    ],
)
def test_the_entry_goes_below_the_title_and_above_older_ones_once(repo, edit, above, below):
    edit(ADDED)
    repo.write({"CHANGES.md": above + below})
    for _ in range(2):
        assert repo.guard("diff", "--title", "1.1.0", "--changelog", "CHANGES.md").out == ENTRY
        assert repo.read("CHANGES.md") == above + f"{ENTRY}\n".replace("\n", "\r\n" if "\r" in below else "\n") + below


def test_a_changelog_is_created_only_when_there_is_something_to_tell(repo, edit):
    flags = ("diff", "--title", "1.1.0", "--changelog", "docs/CHANGES.md", "--format", "json")
    assert repo.guard(*flags).code == 0
    assert not (repo.root / "docs").exists()
    edit(ADDED)
    repo.guard(*flags)
    assert repo.read("docs/CHANGES.md") == f"# Schema changelog\n\n{ENTRY}"


def test_text_from_a_schema_stays_text(repo, edit):
    edit("// proto-guard: allow field-deleted depot.Crate.tag -- <b>[x](y)\x1b[2J\nmessage Crate { int64 qty = 1; }")
    assert "&lt;b>\\[x\\](y)" in repo.guard("diff").out
    assert "\x1b" not in repo.guard("diff").out + repo.guard("diff", "--format", "text").out


def test_what_cannot_be_reported_is_exit_2(repo, edit):
    assert "no lineage is configured" in repo.guard("diff", "--lineage").err
    edit("message {")
    assert repo.guard("diff", "--changelog", "CHANGES.md").code == 2
    assert not (repo.root / "CHANGES.md").exists()
