"""`check` and `compare` as a user meets them."""

import json

import pytest
from protoc_here import protoc
from support import guard, guard_process, proto, run, write

from proto_guard import __version__, console

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
GROWN = proto("message Crate { int64 qty = 1; string tag = 2; }")


def test_json_is_the_documented_interface(repo):
    repo.commit({"proto/depot.proto": WIDE})
    repo.write({"proto/depot.proto": NARROW})
    result = repo.check()
    assert result.code == 1
    assert json.loads(result.out)["version"] == 1
    assert result.findings == [
        {
            "rule": "field-type-changed",
            "severity": "error",
            "level": "wire",
            "readers": "new",
            "symbol": "depot.Crate.qty",
            "change": "int64 -> int32",
            "path": "proto/depot.proto",
            "line": 3,
            "column": 17,
            "baselines": ["HEAD"],
            "message": "qty changed from int64 to int32",
            "fix": "keep qty as int64 and add a new field; `proto-guard replay` shows whether your data is hurt",
            "waived": None,
            "shipped": "main",
            "languages": None,
            "witness": {
                "encoding": "binary",
                "writer": "old",
                "writer_type": "depot.Crate",
                "reader_type": "depot.Crate",
                "payload": "0880e497d012",
                "wrote": "qty: 5000000000",
                "read": "qty: 705032704",
            },
        }
    ]


def test_text_shows_rule_line_witness_and_remedy(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    result = guard_process(repo.root, "check")
    assert result.code == 1
    assert "error[field-type-changed]: depot.Crate.qty changed from int64 to int32" in result.out
    assert "3 | message Crate { int32 qty = 1; }" in result.out
    assert "old code writes qty: 5000000000, new code reads qty: 705032704" in result.out
    assert "fix: keep qty as int64" in result.out


def test_safe_change_and_new_file_pass(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": GROWN, "yard.proto": proto("message Bay { }", package="yard")})
    assert repo.check()[:1] == (0,)
    assert repo.check().findings == []


def test_first_commit_passes_but_must_compile(repo):
    repo.write({"depot.proto": WIDE})
    repo.git("add", ".")
    assert repo.check().code == repo.check("--staged").code == 0
    repo.write({"depot.proto": proto("message Crate {")})
    assert repo.check().code == 2


def test_staged_judges_the_index_alone(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    assert (repo.check().code, repo.check("--staged").code) == (1, 0)
    repo.git("add", ".")
    repo.write({"depot.proto": WIDE})
    assert (repo.check().code, repo.check("--staged").code) == (0, 1)


def test_staged_import_of_an_unstaged_file_is_refused(repo):
    repo.commit({"depot.proto": WIDE})
    importer = proto('import "lid.proto"; message Crate { int64 qty = 1; Lid lid = 2; }')
    repo.write({"depot.proto": importer, "lid.proto": proto("message Lid { }")})
    repo.git("add", "depot.proto")
    assert (repo.check().code, repo.check("--staged").code) == (0, 2)


def test_staged_configuration_counts_not_the_unstaged_edit(repo):
    repo.commit({"depot.proto": WIDE, "proto-guard.toml": ""})
    repo.write({"depot.proto": NARROW})
    repo.git("add", ".")
    repo.write({"proto-guard.toml": '[rules]\nfield-type-changed = "off"\n'})
    assert (repo.check().code, repo.check("--staged").code) == (0, 1)


def test_against_a_tag_sees_committed_breaks(repo):
    repo.commit({"depot.proto": WIDE}, tag="v1")
    repo.commit({"depot.proto": NARROW})
    assert repo.check().code == 0
    assert [finding["baselines"] for finding in repo.check("--against", "v1").findings] == [["v1"]]


def test_deleted_file_has_no_line(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": None})
    [finding] = repo.check().findings
    assert (finding["rule"], finding["symbol"], finding["line"]) == ("file-deleted", "depot.proto", None)


def test_break_inside_a_moved_file_is_found(repo):
    repo.commit({"proto/depot.proto": WIDE})
    repo.write({"proto/depot.proto": None, "proto/v2/yard.proto": NARROW})
    assert sorted(repo.check().rules) == ["field-type-changed", "file-moved"]


def test_moving_the_import_root_is_no_break_and_hides_none(repo):
    repo.commit({"old/depot/depot.proto": WIDE})
    repo.git("mv", "old", "new")
    assert repo.check().findings == []
    repo.write({"new/depot/depot.proto": NARROW})
    assert [(it["rule"], it["path"]) for it in repo.check().findings] == [
        ("field-type-changed", "new/depot/depot.proto")
    ]


def test_stricter_breaks_are_counted_not_listed(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": proto("message Crate { int64 amount = 1; }")})
    assert repo.check("--level", "wire").findings == []
    assert "1 change would break only a stricter level" in repo.guard("check", "--level", "wire").out
    assert repo.check("--level", "json").code == 1


def test_paths_narrow_the_check(repo):
    repo.commit({"a/depot.proto": WIDE, "b/depot.proto": WIDE, "c/depot.proto": WIDE})
    repo.write({"a/depot.proto": NARROW, "b/depot.proto": GROWN, "c/depot.proto": "broken"})
    assert (repo.check("a").code, repo.check("b/depot.proto").code, repo.check("c").code) == (1, 0, 2)
    assert guard(repo.root / "a", "check", ".").code == 1
    assert "does not exist" in repo.check("typo").err


def test_compile_error_names_the_users_path_and_line(repo):
    repo.commit({"proto/depot.proto": WIDE})
    repo.write({"proto/depot.proto": proto("message Crate {\n\tLid lid = 1;\n}")})
    result = repo.check()
    assert (result.code, result.out) == (2, "")
    assert 'proto/depot.proto:4:2: "Lid" is not defined' in result.err


def test_importer_that_stops_compiling_is_reported(repo):
    importer = proto('import "lid.proto"; message Crate { Lid lid = 1; }')
    repo.commit({"depot.proto": importer, "lid.proto": proto("message Lid { }")})
    repo.write({"lid.proto": proto("message Cap { }")})
    result = repo.check("--level", "wire")
    assert result.code == 2
    assert "depot.proto:3" in result.err


def test_only_what_the_change_reaches_is_compiled(repo):
    files = {f"p{n}/f.proto": proto("message Crate { int64 qty = 1; }", package=f"p{n}") for n in range(20)}
    repo.commit(files)
    repo.write({"p3/f.proto": files["p3/f.proto"].replace("int64", "int32")})
    assert "compiled 1 of 20 files" in repo.check("--verbose").err
    assert "compiled 20 of 20 files" in repo.check("--verbose", "--all").err


def test_nothing_of_the_users_is_touched(repo):
    repo.commit({"depot.proto": WIDE, "other.proto": proto("", package="other")})
    repo.write({"depot.proto": NARROW})
    (repo.root / "other.proto").touch()

    def state():
        return {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}

    before = state()
    assert (repo.check().code, repo.check("--staged").code, repo.check("--all").code) == (1, 0, 1)
    assert state() == before


def test_version_matches_the_package():
    from importlib.metadata import version

    assert version("proto-guard") == __version__
    assert guard(".", "--version").out == f"proto-guard {__version__}\n"


def descriptor_set(folder, name, *flags):
    output = folder.with_suffix(".binpb")
    protoc(folder, "-I.", f"-o{output}", *flags, name)
    return output


def compared(folder, old, new, *flags):
    return guard(folder, "compare", old, new, "--format", "json", *flags)


def test_compare_pairs_two_files_whatever_their_names(tmp_path):
    write(tmp_path, {"v1.proto": WIDE, "v2.proto": NARROW, "v3.proto": GROWN})
    assert [(it["rule"], it["path"]) for it in compared(tmp_path, "v1.proto", "v2.proto").findings] == [
        ("field-type-changed", "v2.proto")
    ]
    assert compared(tmp_path, "v1.proto", "v3.proto").findings == []


def test_compare_finds_a_single_files_imports_above_it(tmp_path):
    crate = 'import "depot/lid.proto"; message Crate { Lid lid = 1; %s qty = 2; }'
    for side, kind in (("old", "int64"), ("new", "int32")):
        write(tmp_path / side, {"depot/crate.proto": proto(crate % kind), "depot/lid.proto": proto("message Lid { }")})
    assert compared(tmp_path, "old/depot/crate.proto", "new/depot/crate.proto").rules == ["field-type-changed"]


@pytest.mark.parametrize("flags", [(), ("--include_imports",)])
@pytest.mark.parametrize("forms", ["set set", "set folder", "folder set", "set file", "file set"])
def test_compare_mixes_sets_folders_and_files(tmp_path, forms, flags):
    body = 'import "google/protobuf/timestamp.proto"; message Crate { %s qty = 1; google.protobuf.Timestamp at = 2; }'
    sides = []
    for side, kind, form in zip(("old", "new"), ("int64", "int32"), forms.split(), strict=True):
        write(tmp_path / side, {"api/depot.proto": proto(body % kind)})
        image = descriptor_set(tmp_path / side, "api/depot.proto", *flags)
        sides.append({"set": image, "folder": side, "file": f"{side}/api/depot.proto"}[form])
    [finding] = compared(tmp_path, *sides).findings
    assert (finding["rule"], finding["witness"]["read"]) == ("field-type-changed", "qty: 705032704")


@pytest.mark.parametrize("name", ["image.binpb", "image.json", "image.binpb.gz"])
def test_a_buf_image_is_a_descriptor_set(tmp_path, name):
    body = 'import "google/protobuf/empty.proto"; message Crate { %s qty = 1; google.protobuf.Empty e = 2; }'
    write(tmp_path, {"old/depot.proto": proto(body % "int64"), "new/depot.proto": proto(body % "int32")})
    assert run(tmp_path, "buf", "build", "old", "-o", name, env={"BUF_CACHE_DIR": str(tmp_path / "cache")}).code == 0
    assert compared(tmp_path, name, "new").rules == ["field-type-changed"]
    assert compared(tmp_path, name, "old").rules == []


def test_compare_refuses_an_old_side_that_does_not_compile(tmp_path):
    write(tmp_path, {"old/depot.proto": "nonsense", "new/depot.proto": WIDE})
    result = compared(tmp_path, "old", "new")
    assert result.code == 2
    assert "in old: depot.proto does not compile" in result.err


def test_two_files_names_do_not_count_when_the_syntax_changes(tmp_path):
    body = "message Crate { repeated bytes tags = 1; }"
    write(tmp_path, {"v1.proto": proto(body, "proto2"), "v2.proto": proto(body)})
    assert compared(tmp_path, "v1.proto", "v2.proto").findings == []


def test_a_single_file_is_broken_by_its_import(tmp_path):
    for side, text in (("old", WIDE), ("new", NARROW)):
        write(tmp_path / side, {"bay.proto": proto('import "c.proto"; message Bay { Crate c = 1; }'), "c.proto": text})
    [finding] = compared(tmp_path, "old/bay.proto", "new/bay.proto").findings
    assert (finding["symbol"], finding["path"], finding["line"]) == ("depot.Crate.qty", "c.proto", 3)


@pytest.mark.parametrize(("name", "warned"), [("depot.column", False), ("depot.colunm", True), ("yard.column", True)])
def test_a_misspelt_protected_option_is_pointed_out(repo, name, warned):
    option = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { string column = 5000; }'
    repo.write({"depot.proto": proto(option), "proto-guard.toml": f'protected_options = ["{name}"]'})
    assert (f"protected_options names {name}" in repo.check().err) == warned


def test_a_reused_number_is_one_finding(repo):
    repo.commit({"depot.proto": proto("message Crate { string label = 2; }")}, tag="v1")
    repo.commit({"depot.proto": proto("message Crate { }")}, tag="v2")
    repo.write({"depot.proto": proto("message Crate { repeated bool sealed = 2; }")})
    assert repo.check("--against", "tags:v*").rules == ["number-reused"]


@pytest.mark.parametrize("guilty", [None, 0, 77])
def test_one_broken_importer_among_hundreds_is_found(repo, guilty):
    def importer(index):
        field = "Lid lid = 1;" if index == guilty else "// no Lid here\n"
        return proto(f'import "lid.proto"; message M{index} {{ {field} }}')

    repo.commit({"lid.proto": proto("message Lid { }"), **{f"m{n:03}.proto": importer(n) for n in range(200)}})
    repo.write({"lid.proto": proto("")})
    result = repo.check()
    assert result.code == (1 if guilty is None else 2)
    assert guilty is None or f"m{guilty:03}.proto does not compile" in result.err


@pytest.mark.parametrize(
    "arguments",
    [
        "old.binpb new/p",
        "old.binpb new/p/v1/bay.proto",
        "old/p/v1/bay.proto new.binpb",
        "old new/p/v1/bay.proto",
        "old/p/v1/bay.proto new/p/v1/bay.proto -I new",
        "old new -I new",
    ],
)
def test_compare_sees_a_break_in_an_import_however_the_sides_are_given(tmp_path, arguments):
    bay = proto('import "p/v1/crate.proto"; message Bay { Crate c = 1; }')
    for side, text in (("old", WIDE), ("new", NARROW)):
        write(tmp_path / side, {"p/v1/bay.proto": bay, "p/v1/crate.proto": text})
        descriptor_set(tmp_path / side, "p/v1/bay.proto", "--include_imports")
    assert compared(tmp_path, *arguments.split()).rules == ["field-type-changed"]


def test_a_file_deleted_between_two_sets(tmp_path):
    write(tmp_path, {"old/a.proto": WIDE, "old/b.proto": proto("message Bay { }"), "new/a.proto": WIDE})
    sets = descriptor_set(tmp_path / "old", "a.proto", "b.proto"), descriptor_set(tmp_path / "new", "a.proto")
    assert compared(tmp_path, *sets).rules == ["file-deleted"]


def test_no_progress_is_written_to_a_pipe(repo, monkeypatch):
    repo.write({"depot.proto": WIDE})
    monkeypatch.setattr(console, "_QUIET_SECONDS", 0)
    assert repo.check().err == ""
