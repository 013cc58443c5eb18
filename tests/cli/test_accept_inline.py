"""`proto-guard accept --inline`: where the comments go, and what stays as it was."""

import codecs

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from protoc_here import protoc
from support import proto

from proto_guard.edits.writing import Edit, write_all
from proto_guard.errors import CannotJudge

OLD = proto("""
message Crate {
    // How many.
    int64 qty = 1;

    string tag = 2;

    string note = 3;

    int64 cost = 4;
}

message Lid { bool open = 1; }

service Depot {
    rpc Get(Crate) returns (Crate);

    rpc Put(Crate) returns (Crate);

    rpc Ping(Crate) returns (Crate);
}""")
NARROWED = OLD.replace("int64 qty", "int32 qty")
COMMENT = "// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small"
WAIVED = NARROWED.replace("    // How many", f"\n    {COMMENT}\n\n    // How many")


def accept(repo, *flags, reason="small"):
    return repo.guard("accept", "--inline", "--reason", reason, *flags)


@pytest.mark.parametrize(
    ("mark", "encoding", "end"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (b"", "latin-1", "\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
    ],
)
def test_the_comment_goes_above_the_line_in_the_files_own_form_and_prune_undoes_it(repo, mark, encoding, end):
    def saved(text):
        return mark + f"// café\n{text}".replace("\n", end).encode(encoding)

    repo.commit({"a.proto": saved(OLD)})
    repo.write({"a.proto": saved(NARROWED)})
    for _ in range(2):
        assert accept(repo, reason="små").code == 0
        assert (repo.root / "a.proto").read_bytes() == saved(WAIVED.replace("small", "små"))
    assert [finding["waived"] for finding in repo.check().findings] == ["små"]
    assert not (repo.root / "proto-guard.toml").exists()
    repo.commit()
    repo.guard("accept", "--prune")
    assert (repo.root / "a.proto").read_bytes() == saved(NARROWED)


@pytest.mark.parametrize(
    ("gone", "left", "named"),
    [
        ("    string tag = 2;\n", "", "    // proto-guard: allow field-deleted depot.Crate.tag"),
        ("    string tag = 2;\n", "    reserved 2;\n", "    // proto-guard: allow field-deleted depot.Crate.tag"),
        ("    rpc Put(Crate) returns (Crate);\n", "", "    // proto-guard: allow rpc-deleted depot.Depot.Put"),
        ("message Lid { bool open = 1; }\n", "", "// proto-guard: allow message-deleted depot.Lid"),
    ],
)
def test_a_deletion_is_waived_where_it_stood(repo, gone, left, named):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": OLD.replace(gone, left)})
    accept(repo)
    assert repo.read("a.proto") == OLD.replace(gone, f"{named} -- small\n" + (f"\n{left}" if left else ""))


def test_a_reserved_deletion_is_waived_beside_its_reservation(repo):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": OLD.replace("    string tag = 2;\n", "")})
    repo.guard("fix")
    accept(repo)
    assert "depot.Crate.tag -- small\n\n    reserved 2;\n" in repo.read("a.proto")


def test_branches_that_waive_different_changes_merge(repo):
    repo.commit({"a.proto": OLD}, tag="v1")
    edits = [
        ("int64 qty", "int32 qty"),
        ("    string tag = 2;\n", ""),
        ("    int64 cost = 4;\n", "    reserved 4;\n"),
        ("    rpc Get(Crate) returns (Crate);\n", ""),
        ("    rpc Ping(Crate) returns (Crate);\n", ""),
    ]
    for number, edit in enumerate(edits):
        repo.git("switch", "-qc", f"topic{number}", "v1")
        repo.write({"a.proto": OLD.replace(*edit)})
        accept(repo)
        repo.commit()
    repo.git("switch", "-q", "main")
    for number in range(len(edits)):
        repo.git("merge", "-q", "--no-edit", f"topic{number}")
    assert [finding["waived"] for finding in repo.check("--against", "v1").findings] == ["small"] * len(edits)


def test_a_deleted_file_goes_to_the_configuration(repo):
    repo.commit({"a.proto": OLD, "b.proto": proto("message Gone { }")})
    repo.write({"a.proto": NARROWED, "b.proto": None})
    said = accept(repo).out
    assert "no comment can hold the waiver for b.proto, so it went to proto-guard.toml" in said
    assert "git add a.proto proto-guard.toml" in said
    assert (repo.read("a.proto"), repo.check().code) == (WAIVED, 0)


def test_staged_keeps_further_edits_even_ones_that_do_not_compile(repo):
    def further(text):
        return text.replace("message Crate", "message Half {\n\nmessage Crate")

    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NARROWED})
    repo.git("add", "-A")
    repo.write({"a.proto": further(NARROWED)})
    for _ in range(2):
        assert "git add -p a.proto" in accept(repo, "--staged").out
        assert repo.read("a.proto") == further(WAIVED)
    assert repo.git("show", ":a.proto") == NARROWED.strip()


def test_it_stays_out_of_a_block_comment(repo):
    body = "message Crate {{\n  /* How\n  many */ {} qty = 1;\n}}"
    repo.commit({"a.proto": proto(body.format("int64"))})
    repo.write({"a.proto": proto(body.format("int32"))})
    accept(repo)
    assert f"{COMMENT}\n\n  /* How" in repo.read("a.proto")


def test_every_kind_of_finding_and_a_baseline_without_source(repo):
    old = 'option java_package = "a";\nmessage A {\n  optional string s = 1 [default = "a"];\n  optional bool b = 2;\n}'
    new = 'option java_package = "b";\nmessage A {\n  optional string s = 1 [default = "b -- \\n\\"é"];\n}'
    repo.commit({"a.proto": proto(old, "proto2"), "my files/b.proto": proto("message B { }")})
    protoc(repo.root, "-I.", "-o../old.binpb", "a.proto")
    repo.write({"a.proto": proto(new, "proto2"), "my files/b.proto": None, "c.proto": proto("message B { }")})
    for flags in (("--against", "../old.binpb"), ()):
        assert accept(repo, *flags).code == 0
        assert repo.check(*flags).code == 0
    assert not (repo.root / "proto-guard.toml").exists()


@pytest.mark.parametrize("reason", ["two\nlines", "a\rb", "ends */", "a\u2028b", "日本"])
def test_a_reason_that_a_comment_cannot_hold_writes_nothing(repo, reason):
    before = f"// café\n{NARROWED}".encode("latin-1")
    repo.commit({"a.proto": OLD, "b.proto": proto("message Gone { }")})
    repo.write({"a.proto": before, "b.proto": None})
    result = accept(repo, reason=reason)
    assert (result.code, "cannot hold" in result.err) == (2, True)
    assert (repo.root / "a.proto").read_bytes() == before
    assert not (repo.root / "proto-guard.toml").exists()


def test_a_failed_write_takes_back_the_others(tmp_path):
    file = tmp_path / "first"
    file.write_bytes(b"mine")
    with pytest.raises(CannotJudge, match="cannot write"):
        write_all([Edit(file, b"mine", b"edited"), Edit(file / "inside a file", None, b"")])
    assert file.read_bytes() == b"mine"


@pytest.mark.parametrize("flags", [(), ("--inline",)])
def test_the_placeholder_is_no_reason(repo, flags):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NARROWED})
    assert repo.guard("accept", "--reason", "REASON", *flags).code == 2
    assert repo.git("status", "--porcelain") == "M a.proto"
    repo.write({"a.proto": WAIVED.replace("small", "REASON")})
    result = repo.check()
    assert (result.code, result.err.count("waives nothing while its reason is REASON")) == (1, 1)


@pytest.mark.parametrize(
    "body",
    [
        "message Crate {{\n  // How many.\n  {} qty = 1;\n}}",
        "// A box.\nmessage Crate {{\n  bool open = 2;\n  {} qty = 1; // How many.\n}}",
        "message Crate {{\n  bool open = 2; // Ajar.\n  /* How\n   * many. */\n  {} qty = 1;\n}}",
        "// A box.\nmessage Crate {{ {} qty = 1; }}",
    ],
)
def test_what_generators_copy_as_documentation_stays_as_it_was(repo, body):
    def documentation():
        protoc(repo.root, "-I.", "--include_source_info", "-o../set.binpb", "a.proto")
        file = FileDescriptorSet.FromString((repo.root.parent / "set.binpb").read_bytes()).file[0]
        return [(list(it.path), it.leading_comments, it.trailing_comments) for it in file.source_code_info.location]

    repo.commit({"a.proto": proto(body.format("int64"))})
    repo.write({"a.proto": proto(body.format("int32"))})
    before = documentation()
    accept(repo)
    assert (documentation(), repo.check().code) == (before, 0)
