"""`proto-guard fix`: each repair is compared byte for byte, and judged again."""

import codecs

import pytest
from support import proto, run

CRATE = "message Crate {\n  int32 qty = 1;\n  string tag = 2;\n}"
DELETED = "message Crate {\n  int32 qty = 1;\n}"
REPAIRED = 'message Crate {\n  int32 qty = 1;\n  reserved 2;\n  reserved "tag";\n}'

# In each body, <<text>> is only in the baseline and [[text]] is what the repair adds.
LAYOUTS = {
    "plain": 'message A {\n  int32 a = 1;\n<<  int32 b = 2;\n>>[[  reserved 2;\n  reserved "b";\n]]}',
    "several": 'message A {\n<<  int32 c = 3;\n  int32 b = 2;\n>>  int32 a = 1;\n[[  reserved 2, 3;\n'
    '  reserved "c", "b";\n]]}',
    "one line": 'message A { int32 a = 1; <<int32 b = 2; >>[[reserved 2; reserved "b"; ]]}',
    "emptied on one line": 'message A {<<int32 b = 2;>>[[ reserved 2; reserved "b"; ]]} // }',
    "emptied": 'message B {\n    int32 a = 1;\n}\nmessage A {\n<<    int32 b = 2;\n>>[[    reserved 2;\n'
    '    reserved "b";\n]]}',
    "brace after a field": 'message A {\n[[  reserved 2;\n  reserved "b";\n]]<<  int32 b = 2;\n>>  int32 a = 1; }',
    "tabs, nested": 'message A {\n\tmessage A {\n\t\tint32 a = 1;\n<<\t\tint32 b = 2;\n>>[[\t\treserved 2;\n'
    '\t\treserved "b";\n]]\t}\n\tint32 b = 2;\n}',
    "outer and inner": 'message A {\n  message B { <<int32 c = 3; >>[[reserved 3; reserved "c"; ]]}\n'
    '<<  int32 b = 2;\n>>[[  reserved 2;\n  reserved "b";\n]]}',
    "oneof": 'message A {\n  oneof o {\n    int32 a = 1;\n<<    int32 b = 2;\n>>  }\n[[  reserved 2;\n'
    '  reserved "b";\n]]}',
    "map": 'message A { <<map<string, int32> b = 2; >>[[reserved 2; reserved "b"; ]]}',
    "comments": '/* message A { */\nmessage A { // }\n<<  int32 b = 2;\n>>  int32 a = 1; /* }\n  */\n  // last\n'
    '[[  reserved 2;\n  reserved "b";\n]]\n}',
    "beside a reservation": 'message A {\n  reserved 5; // old\n[[  reserved 2;\n  reserved "b";\n]]  // about a\n'
    "  int32 a = 1;\n<<  int32 b = 2;\n>>}",
    "only the name": 'message A {\n<<  int32 b = 2;\n>>{{  reserved 1 to 3;\n}}[[  reserved "b";\n]]}',
    "only the number": 'message A {\n<<  int32 b = 2;\n>>{{  reserved "b";\n}}[[  reserved 2;\n]]}',
    "enum": 'enum E {\n  Z = 0;\n<<  LOW = -2;\n  HIGH = 7;\n>>[[  reserved -2, 7;\n  reserved "LOW", "HIGH";\n]]}',
    "dropped": 'message A {\n  int32 a = 1;\n<<  reserved 2, 9 to max;\n  reserved "b", "not \\"b\\"";\n>>'
    '[[  reserved 2, 9 to max;\n  reserved "b", "not \\042b\\042";\n]]}',
    "dropped in part": "message A { <<reserved 2 to 9; >>{{reserved 4 to 5; }}[[reserved 2 to 3, 6 to 9; ]]}",
    "dropped from an enum": "enum E { Z = 0; <<reserved -5 to -1, 9 to max; >>[[reserved -5 to -1, 9 to max; ]]}",
    "2023: bare names": "message A { <<int32 max = 2; >>[[reserved 2; reserved max; ]]}\n"
    "enum E { Z = 0; <<B = 1; >>[[reserved 1; reserved B; ]]}",
    "2024: export": "export message A { <<int32 b = 2; >>[[reserved 2; reserved b; ]]}",
    "proto2: group": 'message A { <<optional group Lid = 2 { } >>[[reserved 2; reserved "lid"; ]]}',
    "proto2: in a group": "message A { oneof o { group Lid = 2 [deprecated = true] "
    '{ <<optional int32 b = 3; >>[[reserved 3; reserved "b"; ]]} } }',
    "proto2: braces in options": 'import "google/protobuf/descriptor.proto";\n'
    "extend google.protobuf.MessageOptions { optional A a = 5000; }\n"
    'message A {\n  option (a) = { s: "};" };\n  optional string s = 1 [default = "}"];\n'
    '<<  optional int32 b = 2;\n>>[[  reserved 2;\n  reserved "b";\n]]}',
}  # fmt: skip


def side(layout, *kept):
    """{{text}} is only in the edited file, before and after its repair."""
    for opening, closing in (("<<", ">>"), ("[[", "]]"), ("{{", "}}")):
        while opening in layout:
            before, _, rest = layout.partition(opening)
            inner, _, after = rest.partition(closing)
            layout = before + inner * (opening in kept) + after
    return layout


def test_every_layout_gains_only_its_reservations(repo):
    def files(*kept):
        return {
            f"p{index}.proto": proto(side(layout, *kept), name.split(":")[0] if ":" in name else "proto3", f"p{index}")
            for index, (name, layout) in enumerate(LAYOUTS.items())
        }

    repo.commit(files("<<"))
    repo.write(files("{{"))
    assert repo.guard("fix").code == 0
    repaired = files("{{", "[[")
    assert {path: repo.read(path) for path in repaired} == repaired
    assert repo.check("--level", "json").code == 0
    assert "nothing to repair" in repo.guard("fix").out
    assert {path: repo.read(path) for path in repaired} == repaired


def test_line_ends_and_encodings_are_kept(repo):
    savers = {
        "crlf": lambda text: text.replace("\n", "\r\n").encode(),
        "cr": lambda text: text.replace("\n", "\r").encode(),
        "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
        "latin1": lambda text: text.encode("latin-1"),
        "utf16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        "unended": lambda text: text.rstrip().encode(),
    }

    def files(body):
        return {f"{name}.proto": save(proto(f"// café\n{body}", package=name)) for name, save in savers.items()}

    repo.commit(files(CRATE))
    repo.write(files(DELETED))
    assert repo.guard("fix").code == 0
    assert {path: (repo.root / path).read_bytes() for path in files(REPAIRED)} == files(REPAIRED)


@pytest.mark.parametrize(
    ("old", "new", "repaired"),
    [
        (
            "enum E { option allow_alias = true; Z = 0; A = 1; B = 1; }",
            "enum E { Z = 0; A = 1; }",
            'enum E { Z = 0; A = 1; reserved "B"; }',
        ),
        (
            "message A { optional int32 a = 1; optional int32 b = 2; }",
            "message A { optional int32 a = 2; }",
            'message A { optional int32 a = 2; reserved "b"; }',
        ),
        (
            "message A { optional int32 b = 2; reserved 3 to 9; }",
            "message A { extensions 2 to 4; optional int32 c = 7; }",
            'message A { extensions 2 to 4; optional int32 c = 7; reserved 5 to 6, 8 to 9; reserved "b"; }',
        ),
    ],
)
def test_what_is_in_use_is_never_reserved(repo, old, new, repaired):
    repo.commit({"a.proto": proto(old, "proto2")})
    repo.write({"a.proto": proto(new, "proto2")})
    result = repo.guard("fix")
    assert repo.read("a.proto") == proto(repaired, "proto2")
    assert result.code == 0
    assert "not repaired[" in result.out


def test_dry_run_prints_a_patch_and_writes_nothing(repo, tmp_path):
    repo.commit({"a.proto": proto(CRATE).rstrip()})
    repo.write({"a.proto": proto(DELETED).rstrip()})
    result = repo.guard("fix", "--dry-run")
    assert (result.code, repo.read("a.proto")) == (0, proto(DELETED).rstrip())
    (tmp_path / "patch").write_bytes(result.out.encode())
    assert run(repo.root, "git", "apply", tmp_path / "patch").code == 0
    assert repo.read("a.proto") == proto(REPAIRED).rstrip()


def test_dry_run_shows_control_characters_as_text(repo):
    repo.commit({"a.proto": proto(CRATE)})
    repo.write({"a.proto": proto(DELETED + " // \x1b[2J")})
    assert "// \\x1b[2J" in repo.guard("fix", "--dry-run").out


def test_a_moved_definition_is_repaired_in_its_new_file(repo):
    repo.commit({"a.proto": proto(CRATE)})
    repo.write({"a.proto": None, "yard/b.proto": proto(DELETED)})
    repo.guard("fix")
    assert repo.read("yard/b.proto") == proto(REPAIRED)


def test_every_baseline_contributes(repo):
    repo.commit({"a.proto": proto("message A { int32 a = 1; int32 b = 2; reserved 5 to 7; }")}, tag="v1")
    repo.commit({"a.proto": proto("message A { int32 a = 3; int32 c = 2; reserved 6 to 9; }")}, tag="v2")
    repo.write({"a.proto": proto("message A { }")})
    repo.guard("fix", "--against", "tags:v*")
    assert repo.read("a.proto") == proto('message A { reserved 1, 2, 3, 5 to 9; reserved "a", "b", "c"; }')


def test_a_repair_is_carried_down_a_lineage(repo):
    versions = {f"v{number}.proto": proto(DELETED) for number in (1, 2)}
    repo.commit(
        {**versions, "v1.proto": proto(CRATE), "proto-guard.toml": '[[lineage]]\nversions = ["v1.proto", "v2.proto"]'}
    )
    repo.write(versions)
    repo.guard("fix")
    assert [repo.read(path) for path in versions] == [proto(REPAIRED)] * 2


def test_paths_exclusions_and_waivers_limit_it(repo):
    waiver = "// proto-guard: allow reservation-dropped w.A 2 -- never released\n"
    names = ("in/a.proto", "in/skipped.proto", "out/a.proto")
    repo.commit(
        {
            **dict.fromkeys(names, proto(CRATE)),
            "in/w.proto": proto("message A { reserved 2; }", package="w"),
            "proto-guard.toml": 'exclude = ["skipped.proto"]',
        }
    )
    edited = {**dict.fromkeys(names, proto(DELETED)), "in/w.proto": proto(waiver + "message A { }", package="w")}
    repo.write(edited)
    repo.guard("fix", "in")
    assert {path: repo.read(path) for path in edited} == {**edited, "in/a.proto": proto(REPAIRED)}


def test_the_index_and_permissions_are_untouched(repo):
    repo.commit({"a.proto": proto(CRATE)})
    repo.write({"a.proto": proto(DELETED)})
    (repo.root / "a.proto").chmod(0o640)
    mode = (repo.root / "a.proto").stat().st_mode
    repo.git("add", "a.proto")
    repo.guard("fix")
    assert repo.git("show", ":a.proto") == proto(DELETED).strip()
    assert (repo.root / "a.proto").stat().st_mode == mode
    assert repo.git("status", "--porcelain") == "MM a.proto"


def test_nothing_is_written_while_a_schema_does_not_compile(repo):
    repo.commit({"a.proto": proto(CRATE), "b.proto": proto("")})
    repo.write({"a.proto": proto(DELETED), "b.proto": proto("message {")})
    result = repo.guard("fix")
    assert (result.code, repo.read("a.proto")) == (2, proto(DELETED))
    assert "b.proto:3" in result.err


def test_a_link_is_repaired_through_its_target_but_not_outside_the_repository(repo, tmp_path):
    (repo.root / "link.proto").symlink_to("a.proto")
    repo.commit({"a.proto": proto(CRATE), "b.proto": proto(CRATE)})
    repo.write({"a.proto": proto(DELETED)})
    repo.guard("fix")
    assert (repo.root / "link.proto").is_symlink()
    assert repo.read("a.proto") == proto(REPAIRED)

    (tmp_path / "outside.proto").write_text(proto(DELETED))
    repo.write({"b.proto": None})
    (repo.root / "b.proto").symlink_to(tmp_path / "outside.proto")
    assert repo.guard("fix").code == 2
    assert (tmp_path / "outside.proto").read_text() == proto(DELETED)
