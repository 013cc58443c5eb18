"""`proto-guard accept --prune`."""

import pytest
from support import proto

OLD = proto("message Crate { int64 qty = 1; }")
NEW = proto("message Crate { int32 qty = 1; }")
KEYS = 'rule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"\nreason = "small"\n'
ENTRY = f"[[allow]]\n{KEYS}"
INLINE = "{ " + ", ".join(KEYS.splitlines()) + " }"
COMMENT = "proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small"
SPENT = 'rule = "rpc-deleted"\nsymbol = "depot.Depot.Get"\nreason = """un\n[[allow]]\nused"""\n'
SPENT_INLINE = '{ rule = "rpc-deleted", symbol = "depot.Depot.Get", reason = "a } b" }'
SPENT_COMMENT = "proto-guard: allow rpc-deleted depot.Depot.Get -- unused"


def prunes(repo, *flags):
    """Whether anything went."""
    result = repo.guard("accept", "--prune", *flags)
    assert result.code == 0, result.err
    return "removed" in result.out


def kept_because(repo):
    assert not prunes(repo)
    return repo.guard("accept", "--prune").out


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("proto-guard.toml", f"# top\n\n[[allow]]\n{SPENT}\n{ENTRY}", f"# top\n\n{ENTRY}"),
        ("proto-guard.toml", f"{ENTRY}\n# why\n[[ 'allow' ]] # x\n{SPENT}# end", f"{ENTRY}\n# why\n# end"),
        ("proto-guard.toml", f"[[allow]]\n{SPENT}\n[rules]\n".replace("\n", "\r\n"), "[rules]\r\n"),
        ("proto-guard.toml", f"allow = [{SPENT_INLINE}, {INLINE}]\n", f"allow = [{INLINE}]\n"),
        ("proto-guard.toml", f"allow = [\n  {INLINE}, # a\n  {SPENT_INLINE}\n]", f"allow = [\n  {INLINE}, # a\n]"),
        (
            "pyproject.toml",
            f"[[allow]]\nx = 1\n\n[[tool.proto-guard.allow]]\n{SPENT}\n[tool.other]\n",
            "[[allow]]\nx = 1\n\n[tool.other]\n",
        ),
    ],
)
def test_the_rest_of_the_configuration_stays(repo, name, before, after):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.commit({"a.proto": NEW, name: before})
    assert "rpc-deleted depot.Depot.Get" in repo.guard("accept", "--prune").out
    assert repo.read(name) == after
    assert "nothing to prune" in repo.guard("accept", "--prune").out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("// a\n  // {}\n// b\n", "// a\n// b\n"),
        ("message B {{ }}  // {}\r\n", "message B { }\r\n"),
        ("message/* {} */B {{ }}", "message B { }"),
        ("  /* {} */ message B {{ }}", "  message B { }"),
        (f"/* {{}} */ /* {COMMENT} */\n", f"/* {COMMENT} */\n"),
        ("/**\n * a\n * {}\n */\n", "/**\n * a\n */\n"),
        ("/* {}\n a */\n", "/*\n a */\n"),
        ("/* a\n * {} */\n", "/* a\n */\n"),
        ("// {}", ""),
    ],
)
def test_the_rest_of_the_schema_stays(repo, before, after):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.commit({"a.proto": NEW + before.format(SPENT_COMMENT)})
    assert prunes(repo)
    assert repo.read("a.proto") == NEW + after


@pytest.mark.parametrize("waiver", [{"proto-guard.toml": ENTRY}, {"a.proto": f"{NEW}// {COMMENT}\n"}])
def test_it_stays_for_as_long_as_some_place_has_the_old_form(repo, waiver):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NEW, **waiver})
    assert not prunes(repo)
    first = repo.git("rev-parse", "HEAD")
    repo.commit()
    for ref in ("tags/v1", "heads/release/1", "remotes/origin/main"):
        repo.git("update-ref", f"refs/{ref}", first)
        assert not prunes(repo)
        assert not prunes(repo, "--against", "HEAD")
        repo.git("update-ref", "-d", f"refs/{ref}")
    assert not prunes(repo, "--against", first)
    assert prunes(repo)


def test_a_branch_keeps_what_its_push_and_its_pull_request_will_need(repo):
    repo.commit({"a.proto": OLD, "proto-guard.toml": 'against = ["HEAD"]\n'})
    repo.git("switch", "-qc", "topic")
    repo.commit({"a.proto": f"{NEW}// {COMMENT}\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"a.proto": OLD.replace("int64", "string")})
    repo.git("switch", "-q", "topic")
    assert not prunes(repo)


def test_it_follows_a_symbol_through_moves(repo):
    repo.commit({"first.proto": OLD}, tag="v1")
    repo.commit({"first.proto": None, "second.proto": NEW}, tag="v2")
    repo.commit({"second.proto": None, "third.proto": f"{NEW}// {COMMENT}\n"}, tag="v3")
    assert not prunes(repo)
    repo.git("tag", "-d", "v1")
    assert prunes(repo)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"a.proto": "message A { } message B { }"}, {"a.proto": "message A { }"}),
        ({"a.proto": "message A { }", "my b.proto": "message B { }"}, {"my b.proto": None}),
        ({"a.proto": "message A { }"}, {"a.proto": None, "b.proto": "message A { }"}),
        ({"a.proto": "message A { }"}, {"a.proto": "message A { required bool b = 1; }"}),
        ({"a.proto": "message A { reserved 1; }"}, {"a.proto": "message A { }"}),
        ({"a.proto": "message A { }"}, {"a.proto": 'option java_package = "x"; message A { }'}),
        (
            {"a.proto": "enum E { X = 0; }", "b.proto": 'import "a.proto"; message B { optional E e = 1; }'},
            {"a.proto": "enum E { X = 0; Y = 1; }"},
        ),
        (
            {"a.proto": "enum E { X = 0; }", "b.proto": 'import "a.proto"; message B { optional E e = 1; }'},
            {"a.proto": "message E { }"},
        ),
        (
            {"a.proto": "message A { extensions 1 to 9; } extend A { optional int64 x = 1; }"},
            {"a.proto": "message A { extensions 1 to 9; } extend A { optional int32 x = 1; }"},
        ),
    ],
)
@pytest.mark.parametrize("form", ["entry", "entry without path", "comment"])
def test_what_accept_wrote_is_kept_for_a_release_and_goes_with_it(repo, old, new, form):
    def files(bodies):
        return {path: body and proto(body, "proto2") for path, body in bodies.items()}

    repo.commit(files(old), tag="v1")
    repo.write(files(new))
    inline = ["--inline"] if form == "comment" else []
    assert "recorded" in repo.guard("accept", "--reason", "meant", "--fail-on", "warning", *inline).out
    if form == "entry without path":
        lines = repo.read("proto-guard.toml").splitlines(keepends=True)
        repo.write({"proto-guard.toml": "".join(line for line in lines if not line.startswith("path"))})
    repo.commit(tag="v2")
    assert not prunes(repo)
    repo.git("tag", "-d", "v1")
    assert prunes(repo)
    assert "kept" not in repo.guard("accept", "--prune").out


def test_a_reused_number_is_kept_for_the_release_that_had_it(repo):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.commit({"a.proto": proto("message Crate { }")}, tag="v2")
    repo.write({"a.proto": proto("message Crate { int64 cost = 1; }")})
    assert "recorded" in repo.guard("accept", "--reason", "meant", "--against", "tags:v*").out
    repo.commit()
    assert not prunes(repo)


def test_a_lineage_needs_it(repo):
    lineage = '[[lineage]]\nversions = ["v1", "v2"]\n'
    repo.commit({"v1/a.proto": OLD, "v2/a.proto": NEW, "proto-guard.toml": lineage + ENTRY})
    assert not prunes(repo)


def test_a_fixture_needs_it(repo):
    repo.write({"a.proto": OLD, "proto-guard.toml": '[fixtures]\ndir = "golden"\n'})
    repo.guard("fixtures", "update")
    repo.commit()
    repo.write({"a.proto": f"{NEW}// {COMMENT}\n// {SPENT_COMMENT}\n"})
    repo.guard("fixtures", "update")
    repo.commit()
    assert "a fixture needs it" in repo.guard("accept", "--prune", "-v").out
    assert repo.read("a.proto") == f"{NEW}// {COMMENT}\n"
    assert repo.guard("fixtures", "verify").code == 0
    next((repo.root / "golden").glob("*.fixtures")).write_bytes(b"damaged")
    assert "damaged fixtures" in repo.guard("accept", "--prune").out


@pytest.mark.parametrize(
    ("setting", "said"),
    [('shipped = ["main", "tags:v*"]', '"tags:v*" in `shipped`'), ('against = ["latest:v*"]', "matches no tag")],
)
def test_a_pattern_that_matches_nothing_keeps_it(repo, setting, said):
    repo.commit({"a.proto": NEW, "proto-guard.toml": f"{setting}\n{ENTRY}"})
    assert said in kept_because(repo)


def test_a_shallow_clone_keeps_it(repo, tmp_path):
    repo.commit({"a.proto": OLD}, tag="v1")
    repo.commit({"a.proto": NEW, "proto-guard.toml": ENTRY})
    assert "git fetch --unshallow" in kept_because(repo.clone(tmp_path / "clone", "--depth=1"))


@pytest.mark.parametrize("text", [NEW + "message {", "no schema"])
def test_a_version_that_does_not_compile_keeps_it(repo, text):
    repo.commit({"a.proto": text}, tag="v1")
    repo.commit({"a.proto": NEW, "proto-guard.toml": ENTRY})
    assert "a.proto does not compile in v1" in kept_because(repo)


def test_staged_also_keeps_what_the_index_needs(repo):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NEW, "proto-guard.toml": ENTRY})
    repo.git("add", "-A")
    repo.write({"a.proto": OLD})
    assert "kept 1" in repo.guard("accept", "--prune", "--staged").out


def test_flags_narrow_it(repo):
    repo.commit({"a.proto": f"{NEW}// {COMMENT}\n// {SPENT_COMMENT}\n", "b.proto": proto(f"// {COMMENT}")})
    repo.guard("accept", "--prune", "--rule", "field-type-changed", "a.proto")
    assert repo.read("a.proto") == f"{NEW}// {SPENT_COMMENT}\n"
    assert COMMENT in repo.read("b.proto")


def test_a_rename_that_only_a_moved_user_shows_is_still_needed(repo):
    def version(folder, lid):
        user = f'import "{folder}/lid.proto"; message Crate {{ {lid} lid = 1; }}'
        return {f"{folder}/crate.proto": proto(user), f"{folder}/lid.proto": proto(f"message {lid} {{ bool on = 1; }}")}

    repo.commit(version("a", "Lid"), tag="v1")
    repo.write(dict.fromkeys(version("a", "Lid")) | version("b", "Cap"))
    assert repo.guard("accept", "--reason", "tidied").code == 0
    repo.commit(tag="v2")
    assert "type-renamed" in repo.read("proto-guard.toml")
    repo.guard("accept", "--prune")
    assert repo.check("--against", "v1").code == 0
