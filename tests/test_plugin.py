"""`proto_guard.testing`: right decoders of any version pass, and wrong ones fail readably."""

import sys

import pytest
from golden_decoders import as_dict, cases, decoder, failures
from golden_support import CRATE, advance, generations, start
from support import proto, run, write

WIDER = CRATE.replace("}", "optional string note = 3; repeated int32 bins = 4; }")
RICH = """import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
import "google/protobuf/struct.proto"; import "google/protobuf/any.proto";
enum Tone { NONE = 0; RED = 1; BLUE = 2; } message Lid { float width = 1; bytes seal_id = 2; }
message Crate {
  Lid lid = 1; repeated Lid spare_lids = 2; map<int64, Tone> tones = 3; map<bool, Lid> sides = 4; Tone tone = 5;
  google.protobuf.Timestamp at = 6; google.protobuf.UInt64Value cap = 7; google.protobuf.Value extra = 8;
  oneof way { double road = 9; bool rail = 10; } repeated float scale = 11; google.protobuf.Any load = 12;
}"""


def test_each_sample_is_a_test_with_a_readable_failure(repo):
    start(repo, CRATE)
    advance(repo, WIDER)
    test = """
from proto_guard.testing import golden

@golden("depot.Crate")
def test_right(fixture):
    fixture.check(fixture.values)

@golden("depot.Crate", file="depot.proto")
def test_wrong(fixture):
    fixture.check({**fixture.values, "tag": "other"})

def test_unrelated():
    pass
"""
    repo.write({"suite/test_it.py": test})
    result = run(repo.root.parent, sys.executable, "-m", "pytest", "-q", "-m", "golden", "repo/suite")
    count = len(cases(repo))
    assert f"{count} failed, {count} passed, 1 deselected" in result.out
    assert "tag: recorded 'tag 64 Aé世', decoded 'other'" in result.out
    assert "typical of depot.Crate in golden/0001-depot-" in result.out


def test_plugin_loads_nothing_in_a_project_that_does_not_use_it(tmp_path):
    test = """
import sys

def test_light():
    assert "proto_guard.pytest_plugin" in sys.modules
    assert not [name for name in sys.modules if name.startswith(("google.protobuf", "git.", "proto_guard.fixtures"))]
"""
    write(tmp_path, {"test_it.py": test})
    assert run(tmp_path, sys.executable, "-m", "pytest", "-q").code == 0


@pytest.mark.parametrize(
    ("name", "file", "said"),
    [("depot.Crat", None, "did you mean depot.Crate"), ("depot.Crate", "dept.proto", "did you mean depot.proto")],
)
def test_no_matching_fixture_is_an_error(repo, name, file, said):
    start(repo, CRATE)
    with pytest.raises(LookupError, match=said):
        cases(repo, name, file=file)


def test_older_and_newer_decoders_pass_and_wrong_ones_fail(repo):
    start(repo, {"v1.proto": proto(CRATE), "v2.proto": proto(WIDER)})
    fixtures = cases(repo)
    assert {it.file for it in fixtures} == {"v1.proto", "v2.proto"}
    assert {it.file for it in cases(repo, file="v1.proto")} == {"v1.proto"}
    for parse in (decoder(repo, CRATE), decoder(repo, WIDER)):
        for decode in (parse, as_dict(parse), as_dict(parse, always_print_fields_with_no_presence=True)):
            assert failures(fixtures, decode) == ""

    def forgetful(data):
        message = parse(data)
        message.ClearField("note")
        return message

    assert "note: recorded 'note" in failures(fixtures, forgetful)
    assert "note: recorded 'note" in failures(fixtures, as_dict(forgetful))
    assert failures(fixtures, forgetful, ignore=["note"]) == ""
    assert "qty: recorded 5000000063, decoded 705032767" in failures(fixtures, decoder(repo, CRATE.replace("64", "32")))
    assert "as field 3" in failures(fixtures, decoder(repo, CRATE.replace("tag = 2", "tag = 3")))
    assert "returned a depot.Lid" in failures(fixtures, decoder(repo, "message Lid { }", "depot.Lid"))
    assert "decoded nothing" in failures(fixtures, lambda data: {})
    assert "neither" in failures(fixtures, lambda data: None)
    assert "made_up: not recorded" in failures(fixtures, lambda data: {**as_dict(parse)(data), "made_up": 1})


def test_nested_values_are_compared_in_messages_and_in_mappings(repo):
    start(repo, RICH)
    fixtures, parse = cases(repo), decoder(repo, RICH)

    def native(data):
        return {field.name: value for field, value in parse(data).ListFields()}

    for decode in (parse, native, as_dict(parse), as_dict(parse, use_integers_for_enums=True)):
        assert failures(fixtures, decode) == ""

    def careless(data):
        message = parse(data)
        message.at.nanos = 0
        for lid in message.spare_lids:
            lid.seal_id = b""
        return message

    for decode in (careless, as_dict(careless)):
        assert "spare_lids[1].seal_id: recorded" in failures(fixtures, decode) and "  at" in failures(fixtures, decode)
    swapped = decoder(repo, RICH.replace("RED = 1; BLUE = 2", "RED = 2; BLUE = 1"))
    assert "tone: recorded RED, decoded BLUE" in failures(fixtures, swapped)


@pytest.mark.parametrize("waived", [True, False])
def test_break_fails_the_users_decoder_unless_it_is_waived(repo, waived):
    start(repo, CRATE)
    narrow = CRATE.replace("int64", "int32")
    advance(
        repo, narrow + "\n// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small" * waived
    )
    parse = decoder(repo, narrow)
    assert [failures(cases(repo), decode) == "" for decode in (parse, as_dict(parse))] == [waived, waived]


def test_values_added_to_an_enum_reach_the_test_and_an_older_closed_decoder_copes(repo):
    body = "enum Tone { RED = 1; } message Crate { optional Tone tone = 1; }"
    start(repo, {"depot.proto": proto(body, "proto2")})
    advance(repo, {"depot.proto": proto(body.replace("RED = 1;", "RED = 1; BLUE = 2;"), "proto2")})
    assert {"tone": "BLUE"} in [it.values for it in cases(repo)]
    assert failures(cases(repo), decoder(repo, body, syntax="proto2")) == ""


def test_altered_fixture_fails_its_test(repo):
    start(repo, CRATE)
    generations(repo, "depot.Crate")[0].write_bytes(b"")
    with pytest.raises(LookupError, match="fixtures was changed after"):
        cases(repo)


def test_null_values_in_lists_and_maps_match_their_json(repo):
    null = "google.protobuf.NullValue"
    fields = f"repeated {null} gaps = 1; map<string, {null}> holes = 2;"
    start(repo, f'import "google/protobuf/struct.proto"; message Crate {{ {fields} }}')
    for fixture in cases(repo):
        fixture.check(fixture.values)
