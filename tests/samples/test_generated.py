"""What the generated samples hold, and that other runtimes read the same from them."""

import itertools
import json
import subprocess
import sys

import pytest
from golden_support import CONFIG, assert_verifies, contents, samples, start, update, verify
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, text_format
from support import guard_process, proto, run

SCALARS = "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
KNOWN = "Any Duration Empty FieldMask Struct Value ListValue Timestamp BoolValue Int64Value FloatValue BytesValue"
PLAIN = [f"{label} {kind}" for label in ("", "optional", "repeated") for kind in SCALARS.split()]
WELL_KNOWN = [f"{label} google.protobuf.{name}" for label in ("", "repeated") for name in KNOWN.split()]
IMPORTS = "".join(
    f'import "google/protobuf/{name}.proto";\n'
    for name in ("any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers")
)


def fields(declarations):
    return " ".join(f"{kind} f{number} = {number};" for number, kind in enumerate(declarations, 1))


SCHEMAS = {
    "modern.proto": proto(
        f"""{IMPORTS}
        message Plain {{ {fields(PLAIN)} }}
        message Known {{ {fields(WELL_KNOWN)} }}
        enum Tone {{ TONE_NONE = 0; TONE_RED = 1; TONE_BLUE = 2; TONE_ODD = -1; }}
        enum Land {{ {" ".join(f"LAND_{number} = {number};" for number in range(9))} }}
        message Tree {{
          Tree left = 1; repeated Tree kids = 2; map<string, Tree> named = 3; map<sint64, Tone> tones = 4;
          map<bool, bytes> flags = 5; Tone tone = 6; Land land = 7; repeated Tone all = 8;
          oneof way {{ string road = 9; int64 rail = 10; Tree ship = 11; Tone air = 12; bool foot = 13; }}
        }}"""
    ),
    "legacy.proto": proto(
        """enum Size { option allow_alias = true; SMALL = 1; LITTLE = 1; LARGE = 5; }
        message Old {
          required Size size = 1; optional int32 qty = 2 [default = 7]; required Part part = 3;
          repeated group Row = 4 { required string cell = 5; } repeated int32 dense = 6 [packed = true];
          extensions 100 to 199;
        }
        message Part { required bytes id = 1; optional Old home = 2; }
        extend Old { optional string note = 100; }""",
        "proto2",
    ),
    "more.proto": proto('import "legacy.proto";\nextend Old { repeated Part spare = 101; }', "proto2"),
    "edition.proto": proto(
        """message Box {
          Box inner = 1 [features.message_encoding = DELIMITED]; int32 bare = 2 [features.field_presence = IMPLICIT];
          repeated int32 wide = 3 [features.repeated_field_encoding = EXPANDED];
          string must = 4 [features.field_presence = LEGACY_REQUIRED];
        }""",
        "2023",
    ),
}


@pytest.fixture
def rich(repo):
    start(repo, SCHEMAS)
    return repo


def compiled(repo):
    """The schemas as protoc alone compiles them."""
    target = repo.root.parent / "all.binpb"
    result = run(
        repo.root, sys.executable, "-m", "grpc_tools.protoc", "-I.", "--include_imports", "-o", target, *SCHEMAS
    )
    assert result.code == 0, result.err
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(target.read_bytes()).file:
        pool.Add(file)
    return pool, target


def new(pool, name):
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))()


def recorded(pool, sample):
    text = json.dumps(sample.values).replace("3.4028235e+38", "3.4028234663852886e+38")  # Python refuses its own
    return json_format.Parse(text, new(pool, sample.message), descriptor_pool=pool)


def test_samples_set_every_field_extension_and_enum_value(rich):
    pool, _ = compiled(rich)
    written, numbers = set(), set()
    for sample in samples(rich):
        message = new(pool, sample.message)
        message.ParseFromString(sample.data)
        assert message.IsInitialized() and message == recorded(pool, sample), sample.path
        assert message.ByteSize() == len(sample.data)
        for field, value in message.ListFields():
            written.add(field.full_name)
            if field.enum_type:
                numbers.update((field.enum_type.name, it) for it in (value if field.is_repeated else [value]))
    names = ("Plain", "Known", "Tree", "Old", "Part", "Box")
    declared = {field.full_name for name in names for field in new(pool, f"depot.{name}").DESCRIPTOR.fields}
    assert written == declared | {"depot.note", "depot.spare"}
    enums = {"Tone": (1, 2, -1, 0), "Land": range(1, 9), "Size": (1, 5)}
    assert numbers == {(name, number) for name, values in enums.items() for number in values}
    assert_verifies(rich)


def test_samples_hold_limits_zeros_and_non_ascii_text(rich):
    plain = {it.name: it.values for it in samples(rich) if it.message == "depot.Plain"}
    assert (plain["lowest"]["f3"], plain["highest"]["f3"]) == (-(2**31), 2**31 - 1)
    assert (plain["lowest"]["f4"], plain["highest"]["f6"]) == (str(-(2**63)), str(2**64 - 1))
    assert plain["highest"]["f2"] == 3.4028235e38
    assert (plain["zeros"]["f18"], plain["zeros"]["f28"], plain["zeros"]["f29"]) == (0, False, "")
    assert not plain["typical"]["f14"].isascii()


@pytest.mark.parametrize("kind", ["bool", "Tone", "Two", "int32", "string", "float", "Lid", "repeated bool"])
def test_no_two_fields_of_one_type_agree_in_every_sample(repo, kind):
    types = "enum Tone { NONE = 0; RED = 1; BLUE = 2; } enum Two { OFF = 0; ON = 1; } message Lid { int32 width = 1; }"
    start(repo, f"{types} message Crate {{ {fields([kind] * 9)} }}")
    own = [it.values for it in samples(repo) if it.message == "depot.Crate"]
    columns = [[values.get(f"f{number}") for values in own] for number in range(1, 10)]
    assert all(any(column) for column in columns)
    assert all(one != other for one, other in itertools.combinations(columns, 2))


def test_pure_python_writes_the_same_bytes_and_verifies_them(rich):
    expected = contents(rich)
    rich.git("rm", "-rq", "golden")
    rich.commit()
    pure = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python", "PYTHONHASHSEED": "7"}
    assert guard_process(rich.root, "fixtures", "update", env=pure).code == 0
    assert contents(rich) == expected
    result = guard_process(rich.root, "fixtures", "verify", env=pure)
    assert result.code == 0, result.out + result.err


def test_cpp_and_go_decode_the_recorded_values(rich):
    """Each runtime starts once: all samples travel in one message."""
    pool, image = compiled(rich)
    stored = samples(rich)
    files = descriptor_pb2.FileDescriptorSet.FromString(image.read_bytes())
    wrapper = files.file.add(name="all.proto", dependency=SCHEMAS)
    everything = wrapper.message_type.add(name="All")
    data = b""
    for number, sample in enumerate(stored, 1):
        everything.field.add(name=f"s{number}", number=number, label=1, type=11, type_name=f".{sample.message}")
        body = sample.data
        data += varint(number << 3 | 2) + varint(len(body)) + body
    image.write_bytes(files.SerializeToString())
    pool.Add(wrapper)

    def output(*command):
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()

    text = output(
        sys.executable, "-m", "grpc_tools.protoc", f"--descriptor_set_in={image}", "--decode=All", "all.proto"
    )
    by_cpp = text_format.Parse(text, new(pool, "All"), descriptor_pool=pool)
    by_go = json.loads(output("buf", "convert", image, "--type=All", "--from=-#format=binpb", "--to=-#format=json"))
    text = json.dumps(by_go).replace("3.4028235e+38", "3.4028234663852886e+38")  # Python refuses Go's spelling
    by_go = json_format.Parse(text, new(pool, "All"), descriptor_pool=pool)
    for number, sample in enumerate(stored, 1):
        assert getattr(by_cpp, f"s{number}") == recorded(pool, sample) == getattr(by_go, f"s{number}"), sample.path


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def test_required_fields_that_expand_past_the_limit_are_refused(repo):
    chain = "".join(f"message M{n} {{ required M{n + 1} a = 1; required M{n + 1} b = 2; }}\n" for n in range(40))
    repo.write({"proto-guard.toml": CONFIG, "depot.proto": proto(chain + "message M40 { }", "proto2")})
    result = repo.guard("fixtures", "update")
    assert result.code == 2 and "depot.M0 expand past the limit" in result.err and "`messages`" in result.err
    assert contents(repo) == {}


def test_a_message_that_cannot_exist_gets_a_warning_and_no_samples(repo):
    body = "message Loop { required Loop next = 1; } message Crate { optional Loop loop = 1; optional int32 qty = 2; }"
    repo.write({"proto-guard.toml": CONFIG, "depot.proto": proto(body, "proto2")})
    assert "depot.Loop has no samples" in update(repo).err
    assert {it.message for it in samples(repo)} == {"depot.Crate"}
    assert_verifies(repo)


OWN = (
    '[[fixtures.sample]]\nsource = "one.txtpb"\nfile = "depot.proto"\nmessage = "depot.Crate"\noutput = "out/one.bin"\n'
)
OWN_SCHEMA = proto(f"{IMPORTS} message Crate {{ map<string, int32> bins = 1; google.protobuf.Any load = 2; }} ")
OWN_SCHEMA += "message Lid { int32 width = 1; }"


def test_own_sample_is_encoded_at_its_output_and_keeps_its_past(repo):
    text = 'bins { key: "b" value: 2 } bins { key: "a" value: 1 }'
    start(repo, {"depot.proto": OWN_SCHEMA, "one.txtpb": text}, fixtures=f"messages = []\n{OWN}")
    assert (repo.root / "out/one.bin").read_bytes() == b"\n\x05\n\x01a\x10\x01\n\x05\n\x01b\x10\x02"
    repo.write({"one.txtpb": "load { [type.googleapis.com/depot.Lid] { width: 3 } }"})
    result = verify(repo)
    assert result.code == 1 and "one.txtpb" in result.out and "out/one.bin" in result.out
    update(repo)
    assert sorted(json.dumps(it.values, sort_keys=True) for it in samples(repo)) == [
        '{"bins": {"a": 1, "b": 2}}',
        '{"load": {"@type": "type.googleapis.com/depot.Lid", "width": 3}}',
    ]
    assert_verifies(repo)
    assert not samples(repo, "depot.Lid")


@pytest.mark.parametrize(
    ("text", "settings", "said"),
    [
        ("\nweight: 1", OWN, "one.txtpb:2:1"),
        ("", OWN.replace("depot.Crate", "depot.Crat"), "did you mean depot.Crate?"),
        ("", OWN.replace('"one.txtpb"', '"two.txtpb"'), "two.txtpb"),
        ("", OWN.replace("out/one.bin", "depot.proto"), "would overwrite"),
        ("", OWN.replace("out/one.bin", "../one.bin"), "outside"),
        ("", OWN + OWN, "two samples"),
    ],
)
def test_mistake_in_own_sample_is_named_and_nothing_is_written(repo, text, settings, said):
    repo.write({"proto-guard.toml": CONFIG + settings, "depot.proto": OWN_SCHEMA, "one.txtpb": text})
    result = repo.guard("fixtures", "update")
    assert result.code == 2 and said in result.err
    assert contents(repo) == {} and repo.read("depot.proto") == OWN_SCHEMA
