"""`proto-guard replay`, on messages that the real runtime wrote."""

import json
import subprocess
import sys

import pytest
from google.protobuf import json_format, text_format
from support import proto

from proto_guard.checker.options import Options
from proto_guard.checker.workspace import open_repository
from proto_guard.schema.runtime import Runtime

BIG = 5_000_000_000
TYPES = """
import "google/protobuf/any.proto";
import "google/protobuf/wrappers.proto";
message Lid { int32 width = 1; int32 depth = 2; }
message Cap { int32 width = 1; }
message Entry { string key = 1; int32 value = 2; }
"""
OLD = proto(
    TYPES
    + """
enum Hue { NONE = 0; RED = 1; BLUE = 2; GREEN = 3; GREY = 4; }
message Line { int64 qty = 1; Line next = 2; bytes code = 3; }
message Gone { int32 n = 1; }
message Crate {
  int64 narrow = 1; int32 wide = 2; int32 sign = 3; int32 zigzag = 4; float real = 5; string text = 6;
  bytes blob = 7; int32 deleted = 8; int32 left = 9; int32 right = 10; string before = 11; Hue hue = 12;
  int32 one = 13; int32 two = 14; repeated string tags = 15; map<int64, int64> stock = 16; Lid lid = 17;
  repeated Line lines = 18; google.protobuf.Any extra = 19; map<string, int32> pairs = 20; Lid packed = 21;
  int32 boxed = 22; map<string, Line> by_name = 23; optional int32 maybe = 24; reserved 30;
}"""
)
NEW = proto(
    TYPES
    + """
enum Hue { NONE = 0; RED = 1; GREEN = 5; GRAY = 4; }
message Line { int32 qty = 1; Line next = 2; string code = 3; }
message Crate {
  int32 narrow = 1; int64 wide = 2; uint32 sign = 3; sint32 zigzag = 4; double real = 5; bytes text = 6;
  string blob = 7; int32 left = 10; int32 right = 9; string after = 11; Hue hue = 12;
  oneof pick { int32 one = 13; int32 two = 14; } string tags = 15; map<int32, int32> stock = 16; Cap lid = 17;
  repeated Line lines = 18; google.protobuf.Any extra = 19; repeated Entry pairs = 20; bytes packed = 21;
  google.protobuf.Int32Value boxed = 22; map<string, Line> by_name = 23; int32 maybe = 24; int32 fresh = 30;
}"""
)
ANY = "extra {{ [type.googleapis.com/depot.{}] {{ {} }} }}"
HARMLESS = [
    "",
    "narrow: -7 wide: -1 sign: 7 text: 'é' blob: 'é' before: 'a' hue: RED one: 1 tags: 'a' maybe: 0",
    "left: 3 right: 3 hue: GREY stock { key: 1 value: 2 } lid { width: 1 } lines { qty: 1 next {} }",
    "pairs { key: 'b' value: 1 } pairs { key: 'a' value: 2 } packed { width: 1 } tags: ''",
    ANY.format("Line", "qty: 1"),
]
# The message, then the field, path, old value and new value of its one change.
CHANGED = [
    (f"narrow: {BIG}", "Crate.narrow", "narrow", "5000000000", "705032704"),
    ("sign: -1", "Crate.sign", "sign", "-1", "4294967295"),
    ("zigzag: 1", "Crate.zigzag", "zigzag", "1", "-1"),
    ("real: 1.5", "Crate.real", "real", "1.5", "0.0"),
    ("deleted: 1", "Crate.deleted", "deleted", "1", None),
    ("hue: BLUE", "Crate.hue", "hue", "BLUE (2)", "2"),
    ("one: 1 two: 2", "Crate.one", "one", "1", "0"),
    ("tags: ['a', 'b']", "Crate.tags", "tags", '["a", "b"]', '"b"'),
    (f"stock {{ key: {BIG} value: 1 }}", "Crate.stock", "stock", "{5000000000: 1}", "{705032704: 1}"),
    ("lid { depth: 4 }", "Lid.depth", "lid.depth", "4", None),
    (f"lines {{}} lines {{ next {{ qty: {BIG} }} }}", "Line.qty", "lines[1].next.qty", "5000000000", "705032704"),
    (ANY.format("Gone", "n: 1"), "Crate.extra", "extra", "a depot.Gone", "a type that is not defined"),
    ("boxed: 1", "Crate.boxed", "boxed", "1", "unset"),
]


def written(repo, texts, name="depot.Crate", paths=("a.proto",)):
    """Messages of the work tree's schema."""
    with open_repository(Options(folder=repo.root)) as workspace:
        runtime = Runtime(workspace.compiler().compile(paths))
    return [text_format.Parse(it, runtime.message_class(name)(), descriptor_pool=runtime.pool) for it in texts]


def stream(messages):
    payloads = [it if isinstance(it, bytes) else it.SerializePartialToString() for it in messages]
    return b"".join(bytes([len(it)]) + it for it in payloads)


def replay(repo, *arguments, message="depot.Crate"):
    result = repo.guard("replay", *arguments, "--message", message, "--format", "json")
    assert result.code in (0, 1), result.err
    document = json.loads(result.out)
    assert document["ok"] == (result.code == 0)
    outcome = document["baselines"][-1]
    return document | outcome | {"fields": {it["field"].removeprefix("depot."): it for it in outcome["fields"]}}


def counts(found):
    return {name: (it["changed"], it["refused"]) for name, it in found["fields"].items()}


def test_binary_messages_change_only_where_their_values_do(repo):
    repo.commit({"a.proto": OLD})
    more = [
        "left: 1 right: 2 hue: GREEN",
        f"stock {{ key: 1 value: {BIG} }} by_name {{ key: 'k' value {{ qty: {BIG} next {{ qty: {BIG} }} }} }}",
        ANY.format("Line", f"qty: {BIG}"),
        rf"blob: '\377' narrow: {BIG}",
        r"lines {} lines { next { code: '\377' } }",
        r"blob: '\377' by_name { key: 'k' value { code: '\377' } }",
        r"blob: '\377'",
        ANY.format("Line", r"code: '\377'"),
    ]
    messages = written(repo, [*HARMLESS, *(row[0] for row in CHANGED), *more])
    retired, damaged, unknown = b"\xf0\x01\x05", b"\x32\x05a", b"\x08\x01\xf8\x07\x01"
    repo.write({"a.proto": NEW, "fine": stream([*messages[:5], unknown]), "all": stream([*messages, retired, damaged])})
    assert replay(repo, "fine", "--delimited")["ok"]

    found = replay(repo, "all", "--delimited")
    for number, (_, field, *sight) in enumerate(CHANGED, len(HARMLESS) + 1):
        first = found["fields"][field]["first_changed"]
        assert [first["path"], first["old"], first["new"]] == sight
        assert (first["file"], first["number"], first["offset"]) == ("all", number, len(stream(messages[: number - 1])))
    assert counts(found) == {row[1]: (1, 0) for row in CHANGED} | {
        "Crate.left": (1, 0),
        "Crate.right": (1, 0),
        "Crate.hue": (2, 0),
        "Crate.stock": (2, 0),
        "Crate.fresh": (1, 0),
        "Line.qty": (3, 0),
        "Crate.blob": (0, 3),
        "Line.code": (0, 3),
    }
    assert found["fields"]["Line.code"]["first_refused"]["path"] == "lines[1].next.code"
    assert [found[key] for key in ("version", "messages", "changed", "refused", "unreadable")] == [1, 28, 17, 5, 1]
    assert "HEAD itself cannot read 1 of 28 messages" in found["notices"][0]


def test_json_and_text_are_read_as_such_by_both_schemas(repo):
    repo.commit({"a.proto": OLD})
    harmless = "wide: 1 zigzag: 1 real: 0.1 left: 1 right: 2 hue: GREEN boxed: 3"
    texts = [harmless, "before: 'a'", "one: 1 two: 2", f"lines {{}} lines {{ qty: {BIG} }}", "tags: 'a'", "deleted: 1"]
    lines = [json.dumps(json_format.MessageToDict(it)) for it in written(repo, texts)]
    repo.write({"a.proto": NEW, "all.jsonl": "\n\n".join(lines)})
    found = replay(repo, "all.jsonl")
    refused = {"Crate.one": (0, 1), "Crate.two": (0, 1), "Line.qty": (0, 1)}
    assert counts(found) == refused | {"Crate.after": (1, 0), "Crate.tags": (0, 1), "Crate.deleted": (1, 0)}
    first = found["fields"]["Line.qty"]["first_refused"]
    assert (first["line"], first["number"], first["path"]) == (7, 4, "lines[1].qty")

    texts[0] = harmless.removesuffix("boxed: 3")
    repo.write({f"texts/{index}.txtpb": f"# a crate\r{text}" for index, text in enumerate(texts)})
    assert counts(replay(repo, "texts")) == refused | {"Crate.before": (0, 1), "Crate.deleted": (0, 1)}


def test_defaults_closed_enums_required_fields_and_extensions(repo):
    def files(hue, default, required, size):
        body = f"""enum Hue {{ RED = 1; {hue} }}
        message Lid {{ optional int32 width = 1 [default = {default}]; {required} int32 id = 2; }}
        message Crate {{ optional Hue hue = 1; repeated Lid lids = 2; extensions 100 to 200;
                         optional group Tag = 3 {{ optional {size} n = 1; }} }}"""
        extension = f'import "a.proto"; extend Crate {{ optional {size} weight = 100; }}'
        return {"a.proto": proto(body, "proto2"), "b.proto": proto(extension, "proto2")}

    repo.commit(files("BLUE = 2;", 1, "optional", "int64"))
    texts = ["hue: RED lids { width: 1 id: 0 } [depot.weight]: 1", "hue: BLUE", "lids { id: 1 }"]
    texts += ["lids { id: 1 } lids {}", f"[depot.weight]: {BIG}", f"Tag {{ n: {BIG} }}"]
    repo.write({"all": stream(written(repo, texts, paths=["b.proto"])), **files("", 2, "required", "int32")})
    assert repo.guard("replay", "all", "--delimited", "--message", "depot.Crate")[:2] == (
        1,
        """\
depot.Lid.id is refused in 1 of 6 messages
  first: all, message 4 at byte 20
  lids[1].id: it is required, and not set

depot.Crate.Tag.n changes value in 1 of 6 messages
  first: all, message 6 at byte 35
  tag.n was 5000000000, and is now 705032704

depot.Crate.hue changes value in 1 of 6 messages
  first: all, message 2 at byte 12
  hue was BLUE (2), and is now unset (RED (1))

depot.Lid.width changes value in 1 of 6 messages
  first: all, message 3 at byte 15
  lids[0].width was 1, and is now 2

depot.weight changes value in 1 of 6 messages
  first: all, message 5 at byte 27
  (depot.weight) was 5000000000, and is now 705032704

depot.Crate.Tag.n is set in 1 of 6 messages
depot.Crate.hue is set in 2 of 6 messages
depot.Lid.id is set in 3 of 6 messages
depot.Lid.width is set in 1 of 6 messages
depot.weight is set in 2 of 6 messages

proto-guard: of 6 messages, 4 changed, 1 refused (against HEAD)
""",
    )


WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
HEAVY = b"\x08\x80\xe4\x97\xd0\x12"


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        ({"a.proto": None, "sub/b.proto": NARROW}, "depot.Crate"),
        ({"a.proto": NARROW.replace("Crate", "Box")}, "depot.Crate"),
        ({"a.proto": NARROW.replace("Crate", "Box")}, "depot.Box"),
        ({"a.proto": NARROW.replace("depot", "yard")}, "yard.Crate"),
    ],
)
def test_a_message_is_followed_when_it_moves_or_is_renamed(repo, edit, name):
    repo.commit({"a.proto": WIDE, "broken.proto": "message {", "one": HEAVY})
    repo.write(edit)
    assert replay(repo, "one", message=name)["changed"] == 1


def test_baselines_the_index_and_stdin(repo, tmp_path):
    repo.commit({"one": HEAVY}, tag="v0")
    repo.commit({"a.proto": WIDE}, tag="v1")
    repo.commit({"a.proto": NARROW}, tag="v2")
    found = replay(repo, "one", "--against", "tags:v*")
    assert [(it["baseline"], it["changed"]) for it in found["baselines"]] == [("v1", 1), ("v2", 0)]
    assert found["notices"] == ["depot.Crate is not in v0, so nothing was replayed there"]

    repo.write({"a.proto": WIDE})
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", "-oset", "a.proto"], cwd=repo.root, check=True)
    assert replay(repo, "one", "--against", "set")["ok"]
    assert not replay(repo, "one", "--against", "set", "--staged")["ok"]
    command = [sys.executable, "-m", "proto_guard", "replay", "-", "--message", "depot.Crate"]
    assert subprocess.run(command, cwd=repo.root, input=HEAVY, capture_output=True).returncode == 1
    assert b"nothing was written" in subprocess.run(command, cwd=repo.root, input=b"", capture_output=True).stderr


def test_what_cannot_be_replayed_is_said(repo):
    twin = proto("message Twin { int64 qty = 1; }")
    repo.commit({"a.proto": WIDE, "x/t.proto": twin, "y/t.proto": twin, "z.proto": proto("message Gone {}")})
    repo.write({"z.proto": None, "one": HEAVY, "two": HEAVY, "many": stream([HEAVY] * 3), "other": b"\x0a\x01a"})
    repo.write({"y/t.proto": twin.replace("64", "32")})
    for arguments, said in [
        ("one --message Crate", "did you mean depot.Crate?"),
        ("one --message depot.Twin", "--file x/t.proto"),
        ("one --message depot.Gone", "has it under no name"),
        ("other --message depot.Crate", "other does not look like a depot.Crate"),
        ("many --message depot.Crate", "pass --framing delimited"),
        ("one --delimited --message depot.Crate", "one, message 1 at byte 0: the stream is cut off"),
    ]:
        result = repo.guard("replay", *arguments.split())
        assert (result.code, result.out) == (2, "")
        assert said in result.err
    assert replay(repo, "one", "--file", "y/t.proto", message="depot.Twin")["changed"] == 1
    assert replay(repo, "one", "other", "two")["first_unreadable"]["file"] == "other"


@pytest.mark.parametrize(("second", "code"), [(b"\x02", 1), (b"\x01", 0)])
def test_two_messages_that_swap_numbers_change_unless_they_are_equal(repo, second, code):
    schema = "message Lid {{ int32 width = 1; }} message Crate {{ Lid top = {}; Lid spare = {}; }}"
    repo.commit({"depot.proto": proto(schema.format(1, 2))})
    repo.write({"depot.proto": proto(schema.format(2, 1)), "m.bin": b"\x0a\x02\x08\x01\x12\x02\x08" + second})
    result = repo.guard("replay", "m.bin", "--message", "depot.Crate")
    assert (result.code, "top was {width: 1}, and is now {width: 2}" in result.out) == (code, bool(code))
