"""Git as people have it."""

import os
import sys

import pytest
from support import Repo, guard, proto, run

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
BREAK = ["field-type-changed"]


def assert_judged(repo, path="api/depot.proto"):
    assert repo.check().findings == []
    repo.write({path: NARROW})
    assert [(it["rule"], it["path"]) for it in repo.check().findings] == [("field-type-changed", path)]
    repo.git("add", "-A")
    assert repo.check("--staged").rules == BREAK


@pytest.fixture
def origin(repo):
    repo.commit({"api/depot.proto": WIDE, "other/yard.proto": proto("message Bay { }", package="yard")}, tag="v1")
    repo.commit({"README": "text"})
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


def test_from_a_subfolder(origin):
    origin.write({"api/depot.proto": NARROW})
    assert [it["path"] for it in guard(origin.root / "other", "check", "--format", "json").findings] == [
        "api/depot.proto"
    ]


def test_linked_worktree_with_git_dir_exported(origin, tmp_path):
    origin.git("worktree", "add", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    assert_judged(linked)
    exported = {"GIT_DIR": linked.git("rev-parse", "--absolute-git-dir")}
    assert guard(linked.root / "other", "check", "--format", "json", env=exported).rules == BREAK


@pytest.mark.parametrize("options", [("--depth=1",), ("--filter=blob:none",), ("--filter=tree:0",)])
def test_shallow_and_partial_clones(origin, tmp_path, options):
    assert_judged(origin.clone(tmp_path / "clone", *options))


def test_partial_clone_that_cannot_fetch_says_so(origin, tmp_path):
    origin.commit({"api/depot.proto": NARROW})
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none")
    clone.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    result = clone.check("--against", "v1")
    assert result.code == 2
    assert "partial clone" in result.err
    clone.git("remote", "set-url", "origin", origin.root.as_uri())
    assert clone.check("--against", "v1").rules == BREAK


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_sparse_checkout_keeps_what_is_not_on_disk(origin, index):
    origin.commit(
        {"other/user.proto": proto('import "depot.proto"; message User { depot.Crate c = 1; }', package="yard")}
    )
    origin.git("sparse-checkout", "set", "--cone", index, "api")
    assert not (origin.root / "other").exists()
    assert_judged(origin)
    origin.write({"api/depot.proto": proto("")})
    assert "other/user.proto does not compile" in origin.check().err


def test_sha256(tmp_path):
    repo = Repo.create(tmp_path, "--object-format=sha256")
    repo.commit({"api/depot.proto": WIDE})
    assert_judged(repo)


@pytest.mark.parametrize(
    "command",
    [
        "update-index --index-version 4",
        "update-index --split-index",
        "checkout --detach",
        "config color.ui always",
        "config core.quotePath true",
        "config diff.renames copies",
        "config diff.external false",
        "config status.showUntrackedFiles no",
        "config core.abbrev 5",
        "config log.showSignature true",
    ],
)
def test_index_forms_and_user_configuration(origin, command):
    origin.git(*command.split())
    assert_judged(origin)


def test_pathspec_variables_change_nothing(origin):
    origin.write({"api/depot.proto": NARROW})
    assert origin.check(env={"GIT_LITERAL_PATHSPECS": "1"}).rules == BREAK


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook(origin, flag):
    origin.git("update-index", flag, "api/depot.proto")
    origin.write({"api/depot.proto": NARROW})
    assert origin.check().rules == BREAK


def test_intent_to_add_is_not_being_committed(origin):
    origin.git("mv", "api/depot.proto", "api/yard.proto")
    origin.git("rm", "--cached", "api/yard.proto")
    origin.git("add", "-N", "api/yard.proto")
    assert origin.check().rules == ["file-moved"]
    assert origin.check("--staged").rules == ["file-deleted"]


def test_autocrlf(origin, tmp_path):
    clone = origin.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read("api/depot.proto")
    assert_judged(clone)


ODD_PATHS = [
    "my api/de pot.proto",
    "añejo/倉庫.proto",
    "k=v/a=b.proto",
    "-rf/--x.proto",
    "@args.proto",
    "[a]/(b).proto",
]
POSIX_PATHS = ["a:b/c: d.proto", ":top.proto", 'q"uote/back\\slash.proto', "tab\there/new\nline.proto"]


@pytest.mark.parametrize("path", ODD_PATHS + POSIX_PATHS * (sys.platform != "win32"))
def test_odd_paths(tmp_path, path):
    repo = Repo.create(tmp_path / ("a b=c" if sys.platform == "win32" else "a b=c:d"))
    repo.commit({path: WIDE})
    assert_judged(repo, path)
    repo.write({path: proto("message Crate {\n  Lid lid = 1;\n}")})
    assert ':4:3: "Lid" is not defined' in repo.check().err


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such names")
def test_a_name_that_is_not_utf8(repo):
    path = os.fsdecode(b"caf\xe9.proto")
    repo.commit({path: WIDE})
    repo.write({path: NARROW})
    assert repo.check().rules == BREAK


def fields(*lines):
    return {"depot.proto": proto("message Crate {\n" + "\n\n\n\n".join(lines) + "\n}")}


@pytest.fixture
def diverged(repo):
    """`theirs` narrowed qty and added tag; `main` added note. They conflict in another file."""
    repo.commit({**fields("int64 qty = 1;", "bool a = 2;", "bool b = 3;"), "notes": "base"})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({**fields("int32 qty = 1; string tag = 4;", "bool a = 2;", "bool b = 3;"), "notes": "theirs"})
    repo.git("checkout", "-q", "main")
    repo.commit({**fields("int64 qty = 1;", "bool a = 2;", "bool b = 3; string note = 5;"), "notes": "ours"})
    return repo


def test_a_merge_is_not_blamed_for_the_other_parents_break(diverged):
    assert run(diverged.root, "git", "merge", "theirs").code == 1
    assert diverged.check().findings == diverged.check("--staged").findings == []


@pytest.mark.parametrize(
    ("lost", "symbol"), [("string tag = 4;", "tag"), ("string note = 5;", "note"), ("bool a = 2;", "a")]
)
def test_a_merge_is_blamed_for_what_its_resolution_loses(diverged, lost, symbol):
    run(diverged.root, "git", "merge", "theirs")
    diverged.write({"depot.proto": diverged.read("depot.proto").replace(lost, "")})
    assert [(it["rule"], it["symbol"]) for it in diverged.check().findings] == [
        ("field-deleted", f"depot.Crate.{symbol}")
    ]


def test_a_rebase_is_blamed_only_for_new_breaks(diverged):
    diverged.git("checkout", "-q", "theirs")
    assert run(diverged.root, "git", "rebase", "main").code == 1
    assert diverged.check("--staged").findings == []
    diverged.write({"depot.proto": diverged.read("depot.proto").replace("string note = 5;", "")})
    assert diverged.check().rules == ["field-deleted"]


def test_an_unresolved_conflict_is_named(repo):
    repo.commit({"depot.proto": WIDE})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"depot.proto": WIDE.replace("1;", "1; bool a = 2;")})
    repo.git("checkout", "-q", "main")
    repo.commit({"depot.proto": WIDE.replace("1;", "1; bool b = 3;")})
    run(repo.root, "git", "merge", "theirs")
    assert "depot.proto:3: merge conflict markers" in repo.check().err
    assert "unresolved merge conflict" in repo.check("--staged").err
    repo.write({"depot.proto": WIDE.replace("1;", "1; bool a = 2; bool b = 3;")})
    assert repo.check().code == 0


def test_a_broken_baseline_does_not_block_its_repair(repo):
    sound = repo.commit({"depot.proto": WIDE})
    repo.commit({"depot.proto": "broken"})
    repo.commit({"depot.proto": "still broken"})
    repo.write({"depot.proto": WIDE})
    result = repo.check()
    assert result.findings == []
    assert "HEAD does not compile" in result.err
    assert sound[:12] in result.err


def test_a_broken_baseline_hides_no_break(repo):
    other = WIDE.replace("depot", "yard")
    repo.commit({"depot.proto": WIDE, "yard.proto": other})
    repo.commit({"depot.proto": NARROW + "}", "yard.proto": other.replace("int64", "int32")})
    repo.write({"depot.proto": NARROW})
    assert repo.check().rules == BREAK * 2


def test_deleting_a_broken_file_is_judged_against_when_it_compiled(repo):
    repo.commit({"depot.proto": WIDE})
    repo.commit({"depot.proto": "broken"})
    repo.write({"depot.proto": None})
    assert repo.check().rules == ["file-deleted"]


def test_a_file_that_never_compiled_counts_as_new(repo):
    repo.commit({"depot.proto": "broken"})
    repo.write({"depot.proto": WIDE})
    result = repo.check()
    assert result.code == 0
    assert "count as new" in result.err


def test_a_broken_baseline_in_a_shallow_clone_is_no_pass(repo, tmp_path):
    repo.commit({"depot.proto": WIDE})
    repo.commit({"depot.proto": "broken"})
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    clone.write({"depot.proto": NARROW})
    assert "git fetch --unshallow" in clone.check().err
    clone.git("fetch", "--unshallow")
    assert clone.check().rules == BREAK


def test_a_sparse_partial_clone_asks_for_what_it_lacks_at_once(origin, tmp_path):
    origin.commit({f"other/f{n}.proto": proto(f"message M{n} {{ }}", package="yard") for n in range(12)})
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "api")
    packs = clone.root / ".git/objects/pack"
    before = len(list(packs.glob("*.promisor")))
    assert_judged(clone)
    assert len(list(packs.glob("*.promisor"))) <= before + 1


def test_a_merge_that_keeps_ours_is_judged_against_theirs(repo):
    repo.commit(fields("int64 qty = 1;"))
    repo.git("checkout", "-qb", "theirs")
    repo.commit(fields("int64 qty = 1; int32 lots = 2;"))
    repo.git("checkout", "-q", "main")
    repo.commit(fields("int64 qty = 1; string note = 2;"))
    run(repo.root, "git", "merge", "theirs")
    repo.git("checkout", "--ours", "depot.proto")
    repo.git("add", "-A")
    result = repo.guard("hook", "--format", "json", env={"GIT_INDEX_FILE": ".git/index"})
    assert {(it["symbol"], *it["baselines"]) for it in result.findings} == {("depot.Crate.lots", "MERGE_HEAD")}


def test_a_merge_of_a_break_with_a_package_rename(repo):
    text = proto("\n\n\nmessage Crate { int64 qty = 1; }")
    repo.commit({"depot.proto": text})
    repo.git("checkout", "-qb", "theirs")
    repo.commit({"depot.proto": text.replace("int64", "int32")})
    repo.git("checkout", "-q", "main")
    repo.commit({"depot.proto": text.replace("package depot", "package yard")})
    repo.git("merge", "--no-commit", "theirs")
    assert repo.check("--staged").findings == []


def test_an_octopus_merge_inherits_from_each_parent_and_only_in_its_file(repo):
    repo.commit(dict.fromkeys(("a/depot.proto", "b/depot.proto", "c/depot.proto"), WIDE))
    for branch in "ab":
        repo.git("checkout", "-qb", branch, "main")
        repo.commit({f"{branch}/depot.proto": NARROW})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-commit", "--no-ff", "a", "b")
    assert repo.check().findings == []
    repo.write({"c/depot.proto": NARROW})
    assert [finding["path"] for finding in repo.check().findings] == ["c/depot.proto"]


@pytest.mark.parametrize(
    ("commits", "repair"),
    [
        ([{"x/depot.proto": None, "y/depot.proto": "junk"}, {"notes": ""}], {"y/depot.proto": NARROW}),
        ([{"x/depot.proto": "junk"}, {"x/depot.proto": None, "y/depot.proto": "junk"}], {"y/depot.proto": NARROW}),
        ([{"x/depot.proto": "junk"}], {"x/depot.proto": None, "y/yard.proto": NARROW}),
        ([{"x/depot.proto": "junk"}], {"x/depot.proto": proto(""), "x/yard.proto": NARROW}),
    ],
)
def test_a_broken_baseline_and_a_move_hide_no_break(repo, commits, repair):
    for files in ({"x/depot.proto": WIDE}, *commits):
        repo.commit(files)
    repo.write(repair)
    assert repo.check("--level", "wire").rules == BREAK


def test_a_waiver_that_is_not_being_committed_does_not_count(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    repo.git("add", ".")
    repo.guard("accept", "--reason", "small")
    result = repo.check("--staged")
    assert (result.code, repo.check().code) == (1, 0)
    assert "git add proto-guard.toml" in result.err
    repo.git("add", "proto-guard.toml")
    assert repo.check("--staged").code == 0
