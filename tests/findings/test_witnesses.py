"""What a witness holds. That each one replays is checked with every row of the rule tables."""

import pytest
from support import guard, guard_process
from verdicts import P2, P3, assert_verdict, compare, write_sides

NARROWED = "message Crate { «int64|int32» qty = 1; }"

# schema, then the payload, what was written and what was read
SHOWN = {
    "cut short": (NARROWED, "0880e497d012", "qty: 5000000000", "qty: 705032704"),
    "landed elsewhere": (
        "message Crate { string «|via = 1; string» to = «1|2»; }",
        "0a0161",
        'to: "a"',
        'via: "a", to: "" (unset)',
    ),
    "refused": (
        "message Crate { «bytes|string» tag = 1; }",
        "0a01ff",
        r'tag: "\377"',
        "an error: the message does not parse",
    ),
    "dropped from JSON": ("message Crate { int32 «qty|n» = 1; }", '{"qty": 1}', "qty: 1", "n: 0 (unset)"),
    "another default": (
        P2 + "message Crate { optional int32 qty = 1 «|[default = 9]»; }",
        "",
        "qty: 0 (unset)",
        "qty: 9 (unset)",
    ),
    "with the required fields around it": (
        P2 + "message Crate { required bool on = 2; optional «int64|int32» qty = 1; optional bool other = 3; }",
        "0880e497d0121001",
        "qty: 5000000000 on: true",
        "qty: 705032704 on: true",
    ),
    "inside a swapped map value": (
        "message Crate { map<string, «A|B»> m = 1; } message A { int32 n = 1; } message B { sint32 n = 1; }",
        "0a070a016112020801",
        'm { key: "a" value { n: 1 } }',
        'm { key: "a" value { n: -1 } }',
    ),
}


@pytest.mark.parametrize(("schema", "payload", "wrote", "read"), SHOWN.values(), ids=SHOWN)
def test_a_witness_is_minimal_and_real(tmp_path, schema, payload, wrote, read):
    write_sides(tmp_path, schema)
    (finding,) = compare(tmp_path)
    assert finding["witness"] == {
        "encoding": "json" if payload.startswith("{") else "binary",
        "writer": "old",
        "writer_type": "depot.Crate",
        "reader_type": "depot.Crate",
        "payload": payload,
        "wrote": wrote,
        "read": read,
    }


def test_text_shows_it_in_one_line(tmp_path):
    write_sides(tmp_path, NARROWED)
    lines = guard(tmp_path, "compare", "old", "new").out.splitlines()
    assert any(line.endswith("old code writes qty: 5000000000, new code reads qty: 705032704") for line in lines)


def test_it_names_each_sides_own_type(tmp_path):
    write_sides(tmp_path, "package «depot|yard»;\nmessage Crate { «int32|int64» qty = 1; }")
    (witness,) = (finding["witness"] for finding in compare(tmp_path) if finding["witness"])
    assert (witness["writer"], witness["writer_type"], witness["reader_type"]) == ("new", "yard.Crate", "depot.Crate")


UNBUILDABLE = {
    "the runtime refuses the schema": "message Lid { optional bool a_b = 1; optional bool aB = 2; } message Crate {",
    "the message requires itself": "message Crate { required Crate left = 2; required Crate right = 3;",
}


@pytest.mark.parametrize("start", UNBUILDABLE.values(), ids=UNBUILDABLE)
def test_a_verdict_stands_without_its_witness(tmp_path, start):
    schema = f"{P2}{start} optional «int64|int32» qty = 1; }}"
    assert_verdict(tmp_path, schema, ["field-type-changed Crate.qty wire new unshown"])


def test_a_break_too_deep_to_parse_is_still_found(tmp_path):
    chains = "".join(
        f"message {side}{depth} {{ {side}{depth + 1} next = 1; }}" for side in "AB" for depth in range(300)
    )
    schema = "message Crate { «A0|B0» next = 1; } message A300 { int64 n = 1; } message B300 { int32 n = 1; }" + chains
    assert_verdict(tmp_path, schema, ["field-type-changed Crate.next wire new unshown"])


def test_the_runtimes_own_warnings_are_not_shown(tmp_path):
    write_sides(tmp_path, "message Crate { «bool|E» on = 1; } enum E { OFF = 0; ON = 1; }")
    result = guard_process(tmp_path, "compare", "old", "new", "--readers", "new")
    assert (result.code, result.err) == (1, "")


def test_the_pure_python_runtime_gives_the_same_witness(tmp_path):
    write_sides(tmp_path, f"«{P2}|{P3}»message Crate {{ map<string, «int64|int32»> qty = 1; }}")
    env = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    pure = guard_process(tmp_path, "compare", "old", "new", "--format", "json", env=env).findings
    witnesses = [
        [it["witness"] for it in found if it["rule"] == "field-type-changed"] for found in (pure, compare(tmp_path))
    ]
    assert witnesses[0] == witnesses[1] != [None]


@pytest.mark.parametrize("runtime", ["upb", "python"])
def test_a_wide_message_gives_the_same_json_witnesses(tmp_path, runtime):
    fields = """
        optional int32 «qty|n» = 1; optional «string|bytes» tag = 2; «optional|repeated» string note = 3;
        map<string, Crate> «stock|supply» = 4; oneof o { Crate «lid|cap» = 5; } optional «int32|bool» count = 6;
        optional int32 «unit_cost|unitCost» = 7; extensions 8; extend Crate { optional bool «on|off» = 8; }"""
    padding = "".join(f"optional bool pad{number} = {number};" for number in range(10, 200))
    witnesses = []
    for more in ("", padding):
        write_sides(tmp_path, f"{P2}message Crate {{ {fields} {more} }}")
        env = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": runtime}
        findings = guard_process(tmp_path, "compare", "old", "new", "--format", "json", env=env).findings
        witnesses.append([finding["witness"] for finding in findings])
    assert witnesses[0] == witnesses[1]
    assert sum(witness["encoding"] == "json" for witness in witnesses[1] if witness) >= 6
