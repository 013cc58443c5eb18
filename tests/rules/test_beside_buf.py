"""Each of buf's breaking rules has a counterpart at `source`. buf is run as a black box on the same changes."""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from support import run, write
from verdicts import E23, P2, P3, compare, file, write_sides

from proto_guard.config.buf_rules import BUF_RULES

BUF = shutil.which("buf", path=str(Path(sys.executable).parent)) or shutil.which("buf")
DOCK = "message M { } message N { } service Dock { rpc Load%s }"
EXTENDED = P2 + "message M { extensions 1, 2; extend M { optional bool a = 1; «optional bool b = 2;|» } }"
TEXT_OPTIONS = (
    "csharp_namespace go_package java_outer_classname java_package objc_class_prefix php_class_prefix "
    "php_metadata_namespace php_namespace ruby_package swift_prefix"
)
SWITCHES = "cc_enable_arenas cc_generic_services java_generic_services java_multiple_files py_generic_services"
BEST_EFFORT = "«|option features.json_format = LEGACY_BEST_EFFORT;»"

# buf's ids, and a change that gives them all
CHANGES = {
    **{f"FILE_SAME_{name.upper()}": f'option {name} = "«A|B»";' for name in TEXT_OPTIONS.split()},
    **{f"FILE_SAME_{name.upper()}": f"option {name} = «false|true»;" for name in SWITCHES.split()},
    "FILE_SAME_OPTIMIZE_FOR": "option optimize_for = «SPEED|CODE_SIZE»;",
    "FILE_SAME_PACKAGE": "package «before|after»;\n",
    "FILE_NO_DELETE PACKAGE_NO_DELETE": "«" + file("gone.proto") + "package gone;\nmessage Gone { }|»",
    "ENUM_NO_DELETE PACKAGE_ENUM_NO_DELETE": "enum D { Y = 0; } «enum E { Z = 0; }|»",
    "MESSAGE_NO_DELETE PACKAGE_MESSAGE_NO_DELETE": "message M { } «message N { }|»",
    "SERVICE_NO_DELETE PACKAGE_SERVICE_NO_DELETE": "service R { } «service S { }|»",
    "EXTENSION_NO_DELETE PACKAGE_EXTENSION_NO_DELETE": EXTENDED,
    "EXTENSION_MESSAGE_NO_DELETE": P2 + "message M { extensions 1 to «9|5»; }",
    "ENUM_SAME_TYPE": E23 + "enum E { «|option features.enum_type = CLOSED;» Z = 0; }",
    "ENUM_SAME_JSON_FORMAT": E23 + f"enum E {{ {BEST_EFFORT} Z = 0; }}",
    "MESSAGE_SAME_JSON_FORMAT": E23 + f"message M {{ {BEST_EFFORT} }}",
    "ENUM_VALUE_SAME_NAME": "enum E { Z = 0; «A|B» = 1; }",
    "ENUM_VALUE_NO_DELETE ENUM_VALUE_NO_DELETE_UNLESS_NAME_RESERVED ENUM_VALUE_NO_DELETE_UNLESS_NUMBER_RESERVED": (
        "enum E { Z = 0; «A = 1;|» }"
    ),
    "FIELD_NO_DELETE FIELD_NO_DELETE_UNLESS_NAME_RESERVED FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED": (
        "message M { «bool a = 1;|» }"
    ),
    "FIELD_SAME_CARDINALITY FIELD_WIRE_COMPATIBLE_CARDINALITY FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY": (
        "message M { «repeated|» bool a = 1; }"
    ),
    "FIELD_SAME_TYPE FIELD_WIRE_COMPATIBLE_TYPE FIELD_WIRE_JSON_COMPATIBLE_TYPE": "message M { «bool|string» a = 1; }",
    "FIELD_SAME_CPP_STRING_TYPE": "message M { bytes a = 1 «|[ctype = CORD]»; }",
    "FIELD_SAME_JAVA_UTF8_VALIDATION": P2
    + "«|option java_string_check_utf8 = true;» message M { optional string a = 1; }",
    "FIELD_SAME_JSTYPE": "message M { int64 a = 1 «|[jstype = JS_NUMBER]»; }",
    "FIELD_SAME_UTF8_VALIDATION": E23 + "message M { string a = 1 «|[features.utf8_validation = NONE]»; }",
    "FIELD_SAME_JSON_NAME": 'message M { bool a = 1 «|[json_name = "b"]»; }',
    "FIELD_SAME_NAME": "message M { bool «a|b» = 1; }",
    "FIELD_SAME_DEFAULT": P2 + "message M { optional int32 a = 1 [default = «1|2»]; }",
    "FIELD_SAME_ONEOF": "message M { «|oneof o {» M a = 1; «|}» }",
    "ONEOF_NO_DELETE": "message M { oneof «o|p» { bool a = 1; } }",
    "MESSAGE_NO_REMOVE_STANDARD_DESCRIPTOR_ACCESSOR": "message M { «|option no_standard_descriptor_accessor = true;» }",
    "MESSAGE_SAME_REQUIRED_FIELDS": P2 + "message M { «|required bool a = 1;» }",
    "RESERVED_ENUM_NO_DELETE": "enum E { Z = 0; «reserved 1;|» }",
    "RESERVED_MESSAGE_NO_DELETE": 'message M { «reserved "a";|» }',
    "RPC_NO_DELETE": "message M { } service Dock { «rpc Load(M) returns (M);|» }",
    "RPC_SAME_CLIENT_STREAMING": DOCK % "(«|stream» M) returns (M);",
    "RPC_SAME_SERVER_STREAMING": DOCK % "(M) returns («|stream» M);",
    "RPC_SAME_REQUEST_TYPE": DOCK % "(«M|N») returns (M);",
    "RPC_SAME_RESPONSE_TYPE": DOCK % "(M) returns («M|N»);",
    "RPC_SAME_IDEMPOTENCY_LEVEL": DOCK % "(M) returns (M) { «option idempotency_level = IDEMPOTENT;|» }",
    "FILE_SAME_SYNTAX": f"«{P3}|{E23}»message M {{ repeated bool a = 1; }}",
}


@pytest.mark.skipif(not BUF, reason="buf is not installed")
def test_every_buf_rule_has_a_counterpart(tmp_path):
    listed = run(tmp_path, BUF, "config", "ls-breaking-rules", "--version", "v2", "--format", "json")
    ids = {json.loads(line)["id"] for line in listed.out.splitlines()}
    assert ids == {id for group in CHANGES for id in group.split()}

    for number, change in enumerate(CHANGES.values()):
        package = "" if change.startswith("package") else f"\npackage p{number};\n"
        own, mark, others = change.partition("«\n// file:")
        write_sides(tmp_path, file(f"c{number}.proto") + own + package + mark + others)
    config = json.dumps({"version": "v2", "breaking": {"use": ["FILE", "PACKAGE", "WIRE_JSON", "WIRE"]}})
    write(tmp_path, {"old/buf.yaml": config, "new/buf.yaml": config})
    result = run(tmp_path, BUF, "breaking", "new", "--against", "old", "--error-format", "json")
    theirs, ours = defaultdict(set), defaultdict(set)
    for report in map(json.loads, result.out.splitlines()):
        theirs[Path(report.get("path", "gone.proto")).name].add(report["type"])
    for finding in compare(tmp_path, "--level", "source"):
        if finding["severity"] == "error":
            ours[finding["path"]].add(finding["rule"])

    for number, group in enumerate(CHANGES):
        name = "gone.proto" if "FILE_NO_DELETE" in group else f"c{number}.proto"
        assert set(group.split()) <= theirs[name], result.err
        assert len(ours[name]) == (group != "FILE_SAME_SYNTAX"), group  # a syntax line that changes nothing passes
        for id in group.split():
            assert ours[name] <= {rule for rule, _ in BUF_RULES[id].selectors}, id
