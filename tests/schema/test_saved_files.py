"""Files as people save them."""

import codecs
import importlib

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from support import guard, guard_process, proto, write

from proto_guard.schema.compiler import Compiler
from proto_guard.schema.imports import ImportPaths
from proto_guard.sources.snapshot import FolderSnapshot

WIDE = proto("// café\nmessage Crate {\n  /* é */ int64 qty = 1;\n}")
NARROW = WIDE.replace("int64", "int32")
SAVED = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("  /*", "\t\t/*").encode(),
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip().encode(),
}
each_form = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)


@each_form
def test_schemas_give_the_same_finding(repo, save):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": save(WIDE)})
    assert repo.check().findings == []
    repo.commit()
    repo.write({"depot.proto": save(NARROW)})
    assert [(it["rule"], it["line"], it["column"]) for it in repo.check().findings] == [("field-type-changed", 5, 11)]


@each_form
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("proto-guard.toml", '# café\nlevel = "wire"\n'),
        ("pyproject.toml", '# café\n[tool.proto-guard]\nlevel = "wire"\n'),
        ("buf.yaml", "# café\nversion: v2\nbreaking:\n  use: [WIRE]\n"),
    ],
)
def test_configuration_is_read_the_same(repo, save, name, text):
    repo.commit({"depot.proto": WIDE, name: save(text)})
    repo.write({"depot.proto": WIDE.replace("qty", "amount")})
    assert (repo.check().code, repo.check("--level", "json").code) == (0, 1)


def test_a_mark_does_not_shift_the_first_lines_columns(repo):
    text = 'syntax = "proto3"; message Crate { int64 qty = 1; }'
    repo.commit({"depot.proto": text})
    repo.write({"depot.proto": codecs.BOM_UTF8 + text.replace("int64", "int32").encode()})
    assert repo.check().findings[0]["column"] == 36


def test_latin_1_in_a_string_is_data(repo):
    text = proto('message Crate { optional bytes tag = 1 [default = "é"]; }', "proto2")
    repo.commit({"depot.proto": text})
    repo.write({"depot.proto": text.encode("latin-1")})
    assert repo.check().rules == ["field-default-changed"]


ROUTE = proto(
    'import "google/api/annotations.proto"; message Crate { } '
    'service Dock { rpc Get(Crate) returns (Crate) { option (google.api.http) = { get: "/v1/café" }; } }'
)
TAGS = (
    'import "google/protobuf/descriptor.proto"; message Tags { optional string one = 1; map<string, bool> all = 2; } '
    "extend google.protobuf.MessageOptions { optional Tags tags = 5000; } message Crate { option (tags) = { VALUE }; }"
)
PROTO3_OPTION = proto(TAGS.replace("VALUE", 'one: "café"'))
NOT_UTF8 = {
    "proto3 option": (PROTO3_OPTION, "protected-option-changed"),
    "unread route": (ROUTE.replace("google/api/", "missing/"), "http-route-changed"),
    "option": (proto(TAGS.replace("VALUE", 'one: "café"'), "proto2"), "protected-option-changed"),
    "key": (proto(TAGS.replace("VALUE", 'all { key: "café" } all { key: "b" }'), "proto2"), "protected-option-changed"),
    "json_name": (proto('message Crate { int64 qty = 1 [json_name = "café"]; }'), "field-json-name-changed"),
    "reserved": (proto('message Crate { reserved "café"; }'), "reservation-dropped"),
}


@pytest.mark.parametrize(("text", "rule"), NOT_UTF8.values(), ids=NOT_UTF8)
def test_latin_1_in_an_option_is_compared_byte_for_byte(repo, text, rule):
    settings = 'protected_options = ["depot.tags"]\n[fixtures]\ndir = "golden"'
    repo.write({"proto-guard.toml": settings, "depot.proto": text.encode("latin-1")})
    for command in ("update", "verify"):
        result = repo.guard("fixtures", command)
        assert result.code == 0, result.err
    repo.commit()
    repo.write({"depot.proto": text.replace("é", r"\xe9") + "message Lid { }"})
    assert repo.check().findings == []
    repo.write({"depot.proto": text.replace("é", r"\xe8")})
    [finding] = repo.check().findings
    assert (finding["rule"], "xe9" in finding["message"]) == (rule, True)


def test_latin_1_in_an_option_of_a_descriptor_set_is_named(tmp_path):
    write(tmp_path, {"depot.proto": PROTO3_OPTION, "proto-guard.toml": 'protected_options = ["depot.tags"]'})
    files = Compiler(FolderSnapshot(tmp_path), ImportPaths()).compile(["depot.proto"])[0].closure()
    described = FileDescriptorSet(file=[file.proto for file in files]).SerializeToString()
    write(tmp_path, {"old.binpb": described.replace("café".encode(), b"caf\xe9s")})
    result = guard(tmp_path, "compare", "old.binpb", "depot.proto")
    assert (result.code, "depot.Crate in depot.proto" in result.err, "not UTF-8" in result.err) == (2, True, True)


def test_latin_1_in_a_route_is_judged_and_is_named_in_a_process_that_knows_the_option(repo):
    importlib.import_module("google.api.annotations_pb2")
    repo.commit({"depot.proto": ROUTE})
    repo.write({"depot.proto": ROUTE.encode("latin-1")})
    assert guard_process(repo.root, "check", "--format", "json").rules == ["http-route-changed"]
    assert "an option has text that is not UTF-8" in repo.check().err


def test_latin_1_in_the_name_of_an_import_is_named(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": proto('import "café.proto";').encode("latin-1")})
    result = repo.check()
    assert (result.code, r'"caf\xe9.proto", a name that is not printable UTF-8' in result.err) == (2, True)


@pytest.mark.parametrize("name", ["depot.proto", "proto-guard.toml", "buf.yaml"])
@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("<<<<<<< HEAD\na: 1\n=======\nb: 2\n>>>>>>> other\n", "merge conflict markers"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"),
    ],
)
def test_what_git_left_behind_is_named(repo, name, content, named):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW, name: content})
    result = repo.check()
    assert result.code == 2
    assert name in result.err
    assert named in result.err


def test_comment_lines_move_nothing_and_may_end_a_block_comment(repo):
    body = "// one\n  // two\n/* open\n// closed */ message Crate {{\n// three\n  {} qty = 1;\n}}"
    repo.commit({"depot.proto": proto(body.format("int64"))})
    repo.write({"depot.proto": proto(body.format("int32"))})
    (finding,) = repo.check().findings
    assert (finding["symbol"], finding["line"], finding["column"]) == ("depot.Crate.qty", 8, 3)


@pytest.mark.parametrize(
    "body",
    [
        "/* old:\n// int32 a = 1; */ message Crate { TYPE qty = 1; }",
        'option java_package = "/*";\n// a remark */\nmessage Crate { TYPE qty = 1; }',
        "// not a block: /*\nmessage Crate { TYPE qty = 1; }\n// nor its end: */",
    ],
)
def test_comment_lines_are_dropped_without_hiding_code(repo, body):
    repo.commit({"depot.proto": proto(body.replace("TYPE", "int64"))})
    repo.write({"depot.proto": proto(body.replace("TYPE", "string"))})
    assert repo.check().rules == ["field-type-changed"]
