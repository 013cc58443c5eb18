"""Each row of the README's comparison, with real buf and with proto-guard, both at their default settings."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support import PROJECT, proto, run

BUF = shutil.which("buf", path=str(Path(sys.executable).parent)) or shutil.which("buf")
ROWS = re.findall(r"(?m)^\| (.+) \| (passes|stops) \| (passes|stops) \|$", (PROJECT / "README.md").read_text("utf-8"))


def options(package, body):
    return f'syntax = "proto2"; package {package}; import "google/protobuf/descriptor.proto"; {body}'


DEPENDENCIES = {
    "buf/validate/validate.proto": options(
        "buf.validate",
        "message FieldRules { optional bool required = 25; }"
        "extend google.protobuf.FieldOptions { optional FieldRules field = 1159; }",
    ),
    "google/api/annotations.proto": options(
        "google.api",
        "message HttpRule { optional string get = 2; }"
        "extend google.protobuf.MethodOptions { optional HttpRule http = 72295728; }",
    ),
    "gogoproto/gogo.proto": options(
        "gogoproto", "extend google.protobuf.FieldOptions { optional bool nullable = 65001; }"
    ),
    "nanopb.proto": options(
        "nanopb_options",
        "message NanoPBOptions { optional int32 max_size = 1; }"
        "extend google.protobuf.FieldOptions { optional NanoPBOptions nanopb = 1010; }",
    ).replace("package nanopb_options;", ""),
}
# By words of its row: a schema with «released|in the last commit|now», where the second may be left out.
EDITS = {
    "takes a number": "message Crate { «string tag = 1;||int64 cost = 1;» }",
    "protovalidate": 'import "buf/validate/validate.proto";'
    "message Crate { string tag = 1 «|[(buf.validate.field).required = true]»; }",
    "route": 'import "google/api/annotations.proto"; message Crate { }'
    'service Dock { rpc Get(Crate) returns (Crate) { option (google.api.http) = { get: "/«crate|box»" }; } }',
    "items_count": 'option java_package = "com.example";'
    "message Crate { repeated string items = 1; «|int32 items_count = 2;» }",
    "gogoproto": 'import "gogoproto/gogo.proto"; message Lid { }'
    "message Crate { Lid lid = 1 «[(gogoproto.nullable) = false]|»; }",
    "nanopb": 'import "nanopb.proto"; message Crate { string tag = 1 [(nanopb).max_size = «32|16»]; }',
    "only your branch": "message Crate { «|string cupon = 1;|string coupon = 1;» }",
    "already implied": '«|option java_package = "depot";» message Crate { }',
    "last import": '«import "google/protobuf/empty.proto";|» message Crate { }',
}


def version(edit, place):
    return {"depot.proto": proto(re.sub("«(.*?)»", lambda found: found[1].split("|")[place], edit))}


@pytest.mark.skipif(not BUF, reason="buf is not installed")
@pytest.mark.parametrize("words", EDITS)
def test_the_row_is_true(repo, words):
    [verdicts] = [verdicts for change, *verdicts in ROWS if words in change]
    repo.commit(DEPENDENCIES | version(EDITS[words], 0), tag="v1.0.0")
    repo.git("switch", "-qc", "topic")
    repo.commit(version(EDITS[words], -2))
    repo.write(version(EDITS[words], -1))
    theirs = run(repo.root, BUF, "breaking", "--against", ".git#ref=HEAD")
    assert "import" not in theirs.out.replace("Previously present file", ""), theirs.out  # it compiled
    assert [{0: "passes", 100: "stops"}[theirs.code], ("passes", "stops")[repo.check().code]] == verdicts


def test_every_row_is_tried():
    assert len(ROWS) == len(EDITS)
