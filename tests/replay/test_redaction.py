"""No value of a `debug_redact` field is shown."""

import json

import pytest
from golden_support import start, verify
from support import proto

R = "[debug_redact = true]"
TYPES = f"""
import "google/protobuf/any.proto";
message Login {{ string user = 1; string password = 2 {R}; }}
message Pair {{ string a = 1; string b = 2; }}
"""


def sized(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


ONE, TWO = sized(1, b"SECRET"), sized(2, b"SECRET")
PACKED = sized(1, sized(1, b"x/depot.Login") + sized(2, TWO))
# The old fields, the new ones, and a message: bytes, JSON or text.
HIDDEN = [
    (f"string a = 1 {R};", "", ONE),
    ("string a = 1;", f"string a = 2 {R};", ONE),
    (f"string a = 1 {R}; string b = 2;", "string a = 2; string b = 1;", ONE),
    ("string a = 1; string b = 2;", f"string a = 3; string c = 1 {R}; string b = 2;", ONE),
    ("reserved 1;", f"string a = 1 {R};", ONE),
    ("Login a = 1;", "", sized(1, TWO)),
    ("Login a = 1;", "string a = 1; int32 b = 2;", sized(1, TWO)),
    ("Login a = 1; Pair b = 2;", "Login a = 2; Pair b = 1;", sized(1, TWO) + sized(2, sized(2, b"x"))),
    (f"repeated string a = 1 {R};", "string a = 1;", ONE + ONE),
    (f"map<string, int64> a = 1 {R};", "map<string, int32> a = 1;", sized(1, ONE + b"\x10\x80\x80\x80\x80\x20")),
    ("map<string, Login> a = 1;", "", sized(1, sized(1, b"k") + sized(2, TWO))),
    ("google.protobuf.Any a = 1;", "", PACKED),
    (f"bytes a = 1 {R};", "string a = 1;", sized(1, b"SECRET\xff")),
    (f"string a = 1 {R};", "int32 a = 1;", {"a": "SECRET"}),
    (f"map<string, string> a = 1 {R};", "map<int32, string> a = 1;", {"a": {"SECRET": "x"}}),
    (f"int32 a = 1 {R};", "int64 a = 1;", {"a": "SECRET"}),
    (f"string a = 1 {R};", "int32 a = 1;", 'a: "SECRET"'),
    (f"string a = 1 {R}; int32 b = 2;", "string a = 1;", 'a: "SECRET" b: x'),
]


def replay(repo, old, new, message):
    repo.commit({"a.proto": proto(f"{TYPES} message M {{ {old} }}")})
    repo.write({"a.proto": proto(f"{TYPES} message M {{ {new} }}")})
    name = {bytes: "m.bin", dict: "m.json", str: "m.txtpb"}[type(message)]
    repo.write({name: json.dumps(message) if isinstance(message, dict) else message})
    return repo.guard("replay", name, "--message", "depot.M", "--format", "json")


def test_no_marked_value_is_shown(repo):
    for case in HIDDEN:
        result = replay(repo, *case)
        shown = result.out + result.err
        assert result.code and "redact" in shown and "SECRET" not in shown, (case, shown)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (f"string a = 1; string b = 2 {R};", f"string b = 2 {R};", sized(1, b"plain") + TWO),
        ("Login a = 1;", f"message L {{ string password = 2 {R}; }} L a = 1;", sized(1, sized(1, b"plain") + TWO)),
        (f"string a = 1; string b = 2 {R};", "int32 a = 1; string b = 2;", {"a": "plain", "b": "SECRET"}),
    ],
)
def test_the_field_beside_it_is_shown(repo, old, new, message):
    result = replay(repo, old, new, message)
    assert "plain" in result.out and "SECRET" not in result.out


def test_fixtures_show_no_marked_value_of_a_capture(repo):
    start(repo, f"message M {{ string a = 1 {R}; int32 b = 2; }}")
    repo.write({"bad.txtpb": 'a: "SECRET" b: x', "m.bin": ONE})
    refused = repo.guard("fixtures", "add", "bad.txtpb", "--message", "depot.M")
    assert refused.code == 2 and "SECRET" not in refused.err

    repo.git("switch", "-qc", "topic")
    repo.write({"depot.proto": proto(f"message M {{ string a = 1; int32 b = 2; string c = 3 {R}; }}")})
    repo.write({"m.bin": sized(3, b"SECRET")})
    assert repo.guard("fixtures", "add", "m.bin", "--message", "depot.M").code == 0
    repo.write({"depot.proto": proto("message M { string a = 1; int32 b = 2; string c = 4; }")})
    repo.guard("fixtures", "update")
    result = verify(repo)
    assert "c was renumbered" in result.out and "SECRET" not in result.out + result.err
