"""Text that is not valid Unicode gets a verdict, or a message that names the cause."""

from golden_support import assert_verifies, start
from support import proto

SCHEMA = "message M {{ optional {} s = 1; map<string, {}> m = 2; map<string, M> inner = 3; optional M next = 4; }}"
OLD, NEW = (proto(SCHEMA.format(*it), "proto2") for it in (("string", "int64"), ("int32", "int32")))
BAD_KEY = b"\x12\x05\x0a\x01\xe9\x10\x01"
NAMED = {
    "key.json": (rb'{"\ud800": 1, "s": "a"}', "not valid Unicode"),
    "value.json": (rb'{"s": "\uDC00"}', "not valid Unicode"),
    "latin.json": (b'{"s": "caf\xe9"}', "not valid Unicode"),
    "key.bin": (BAD_KEY, "a map key that is not valid UTF-8"),
    "keys.bin": (b"\x1a\x03\x0a\x01\xe9\x1a\x03\x0a\x01a", "a map key that is not valid UTF-8"),
}


def test_the_cause_is_named(repo):
    start(repo, {"depot.proto": OLD})
    repo.write({name: data for name, (data, _) in NAMED.items()})
    for command, schema in ((("fixtures", "add"), OLD), (("replay",), NEW)):
        repo.write({"depot.proto": schema})
        for name, (_, cause) in NAMED.items():
            result = repo.guard(*command, name, "--message", "depot.M")
            assert result.code == 2 and name in result.err and cause in result.err


def test_the_rest_gets_a_verdict(repo):
    repo.commit({"depot.proto": OLD})
    lines = b'{"s": "\\ud83d\\ude9a"}\n{"s": "1"}\n{"\\ud800": 1}\n'
    repo.write({"depot.proto": NEW, "a.jsonl": lines, "b.bin": b"\x0a\x01\xe9", "c": b"\x00\x07" + BAD_KEY})
    result = repo.guard("replay", "a.jsonl", "b.bin", "--message", "depot.M")
    assert "2 changed, 1 refused, 1 unreadable" in result.out and "a.jsonl:3" in result.err
    assert "c, message 2 at byte 1 has" in repo.guard("replay", "c", "--delimited", "--message", "depot.M").err


def test_a_capture_is_kept_though_its_any_holds_bad_text(repo):
    start(repo, 'import "google/protobuf/any.proto"; message M { string s = 1; google.protobuf.Any any = 2; }')
    repo.write({"m.bin": b"\x12\x10\x0a\x09x/depot.M\x12\x03\x0a\x01\xe9"})
    assert "kept 1 message" in repo.guard("fixtures", "add", "m.bin", "--message", "depot.M").out
    assert repo.guard("fixtures", "show").code == 0
    assert_verifies(repo)
