"""A replay never passes on nothing: it counts what is set, and looks inside `[payloads]`."""

import base64
import gzip
import json

import pytest
from golden_support import assert_verifies, contents, samples, start
from support import proto

SCHEMA = """import "google/protobuf/any.proto";
message Envelope { int32 id = 1; bytes body = 2; google.protobuf.Any extra = 3; map<string, bytes> parts = 4; }
message Crate { int64 qty = 1; string pin = 2 [debug_redact = true]; string tag = 3; }
message Lid { int64 width = 1; }"""
OLD, NEW = proto(SCHEMA), proto(SCHEMA.replace("int64 qty", "int32 qty"))
LIGHT, HEAVY = b"\x08\x01", b"\x08\x80\xe4\x97\xd0\x12"


def sized(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


def declared(**fields):
    return "[payloads]\n" + "".join(f'"depot.Envelope.{name}" = {json.dumps(it)}\n' for name, it in fields.items())


def replay(repo, messages, *flags, message="depot.Envelope"):
    repo.write({"dump": "\n".join(f"0x{it.hex()}" for it in messages)})
    return repo.guard("replay", "dump", "--framing", "hex", "--message", message, *flags)


@pytest.fixture
def narrowed(repo):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NEW})
    return repo


def test_the_last_line_says_when_the_change_was_not_tried(narrowed):
    result = replay(narrowed, [sized(3, b"a"), b""], message="depot.Crate")
    assert result.code == 0 and "depot.Crate.qty is set in 0 of 2 messages" in result.out
    assert "no message sets a changed field" in result.out.splitlines()[-1]
    result = replay(narrowed, [LIGHT, b""], message="depot.Crate")
    assert "qty is set in 1 of 2" in result.out and result.out.endswith("(against HEAD)\n")
    assert "as none that depot.Lid reaches has changed" in replay(narrowed, [LIGHT], message="depot.Lid").out


@pytest.mark.parametrize("messages", [[], [b"", b""], [sized(9, b"a")] * 300, [LIGHT, b"\xff", b"\xff"]])
def test_input_without_the_type_is_refused(narrowed, messages):
    assert replay(narrowed, messages, message="depot.Lid")[:2] == (2, "")


def test_a_stream_of_another_type_does_not_hide_behind_a_good_one(narrowed):
    narrowed.write({"other": "4801\n"})
    result = narrowed.guard("replay", "other", "--framing", "hex", "--message", "depot.Lid")
    assert "other:1 does not look like a depot.Lid" in result.err
    narrowed.write({"good": "0801\n" * 3})
    assert narrowed.guard("replay", "good", "other", "--framing", "hex", "--message", "depot.Lid")[1:] == result[1:]


def test_undeclared_bytes_are_pointed_out(narrowed):
    result = replay(narrowed, [sized(2, HEAVY)])
    assert result.code == 0 and "depot.Envelope.body" in result.err and "not decoded" in result.err
    narrowed.write({"unfinished.proto": "message {"})
    assert replay(narrowed, [sized(2, HEAVY)]) == result
    narrowed.write({"a.proto": OLD.replace("int32 id", "int64 id")})
    assert not replay(narrowed, [sized(2, HEAVY)]).err


def test_declared_fields_are_read_inside(narrowed):
    narrowed.write({"proto-guard.toml": declared(**{it: ["depot.Crate"] for it in ("body", "extra", "parts")})})
    packed = sized(3, sized(1, b"x/depot.Crate") + sized(2, HEAVY))
    messages = [LIGHT, sized(2, LIGHT), sized(2, HEAVY), packed, sized(4, sized(1, b"k") + sized(2, HEAVY))]
    result = replay(narrowed, messages, "--format", "json")
    [outcome] = result.json["baselines"]
    assert (result.code, result.err, outcome["changed"]) == (1, "", 3)
    assert outcome["touched"] == [{"field": "depot.Crate.qty", "set": 4}]
    assert "body.qty was 5000000000" in replay(narrowed, messages).out
    assert "cannot read it as a depot.Crate" in replay(narrowed, [sized(2, b"\xff")]).err


def test_bytes_with_several_types_need_a_choice(narrowed):
    narrowed.write({"proto-guard.toml": declared(body=["depot.Crate", "depot.Lid"])})
    for flags, code in (("", 2), ("--payload depot.Box", 2), ("--payload depot.Lid", 0), ("--payload depot.Crate", 1)):
        result = replay(narrowed, [sized(2, HEAVY)], *flags.split())
        assert result.code == code and ("--payload" in result.err) == (code == 2)


def test_a_payload_is_binary_inside_json_and_is_followed_through_a_rename(narrowed):
    schema = OLD.replace("Lid { int64 width = 1;", "Cap { int64 width = 1; int32 a = 2;").replace("int64 w", "sint64 w")
    narrowed.write({"a.proto": schema, "proto-guard.toml": declared(body=["depot.Cap"])})
    narrowed.write({"log.jsonl.gz": gzip.compress(b'{"event": {"body": "CAE="}}\n')})
    result = narrowed.guard("replay", "log.jsonl.gz", "--at", "event", "--message", "depot.Envelope")
    assert "depot.Cap.width changes value in 1 of 1" in result.out


@pytest.mark.parametrize(
    "edit",
    [
        ("string pin = 2 [debug_redact = true];", ""),
        ("string pin = 2", "string pin = 7"),
        ("bytes body = 2;", ""),
        ("bytes body = 2", "bytes body = 7"),
    ],
)
def test_a_secret_inside_a_payload_is_not_shown(narrowed, edit):
    narrowed.write({"a.proto": OLD.replace(*edit), "proto-guard.toml": declared(body=["depot.Crate"])})
    result = replay(narrowed, [sized(2, sized(2, b"SECRET"))])
    assert result.code == 1 and "<redacted>" in result.out and "SECRET" not in result.out + result.err


def test_a_capture_keeps_its_bytes_and_shows_a_scanner_the_payload(repo):
    start(repo, SCHEMA, fixtures=declared(body=["depot.Crate"]))
    body = sized(2, b"SECRET") + b"\x08\x81\x00"
    framed = b"\0\0\0\0\7\2\2" + sized(2, body)
    records = [base64.b64encode(framed).decode(), {"body": base64.b64encode(sized(3, b"TOKEN")).decode()}]
    repo.write({"log": json.dumps([{"value": it} for it in records])})
    result = repo.guard("fixtures", "add", "log", "--at", "value", "--confluent", "--message", "depot.Envelope")
    assert "kept 2 messages" in result.out
    [text] = [data for path, data in contents(repo).items() if "capture-" in str(path)]
    assert b'"SECRET"' in text and b'"TOKEN"' in text
    assert [it.data for it in samples(repo) if it.name == "log-1"] == [sized(2, body)]
    assert "SECRET" not in repo.guard("fixtures", "show").out
    assert_verifies(repo)
