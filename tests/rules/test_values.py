"""What a field holds: its type, cardinality, presence, default and oneof."""

import pytest
from verdicts import E23, E24, LID, P2, P3, TONE, assert_verdict, crate, rows

# old type, new type, then the level and who is hurt at it
SCALARS = """
int32 int64 wire old; int64 int32 wire new; int32 uint32 wire both; uint32 uint64 wire old; uint32 int64 wire old
int64 uint64 wire both; int32 uint64 wire both; int32 sint32 wire both; sint32 sint64 wire old; int32 bool wire new
bool uint64 wire old; fixed32 sfixed32 wire both; fixed64 sfixed64 wire both; fixed32 fixed64 wire both
fixed32 float wire both; float double wire both; int64 string wire both; string bytes wire old; bytes string wire new
int32 Tone json old; Tone int32 json new; Tone int64 wire old; Tone uint32 wire both; bool Tone wire old
Tone string wire both; Lid bytes wire old; bytes Lid wire new; Lid string wire both; Lid Tone wire both
"""

VALUES = {
    "string to bytes, unverified": (
        crate("optional «string|bytes» tag = 1;", P2),
        "field-type-changed Crate.tag json both",
    ),
    "int32 to a closed enum": (
        crate("optional «int32|Tone» tone = 1;", P2) + TONE,
        "field-type-changed Crate.tone wire new",
    ),
    "packed elements change width": (
        crate("repeated «fixed32|fixed64» qty = 1;"),
        "field-type-changed Crate.qty wire both",
    ),
    "type with a default": (
        crate("optional «int32 qty = 1 [default = 5]|string qty = 1»;", P2),
        "field-type-changed Crate.qty wire both",
    ),
    "map key": (crate("map<«int32|int64», string> stock = 1;"), "field-type-changed Crate.stock wire old"),
    "map value": (crate("map<string, «string|bytes»> stock = 1;"), "field-type-changed Crate.stock wire old"),
    "message becomes an enum of its name": (
        crate("Lid lid = 1;") + "«message Lid { }|enum Lid { LID_NONE = 0; LID_ON = 1; }»",
        "field-type-changed Crate.lid wire both",
        "message-deleted Lid package",
    ),
    "type spelt in full": (crate("«Lid|.depot.Lid» lid = 1;") + LID,),
    "packing": (crate("repeated int32 qty = 1 «|[packed = false]»;"),),
    "packing by feature": (crate("repeated double qty = 1 «|[features.repeated_field_encoding = EXPANDED]»;", E23),),
    "made repeated": (crate("«|repeated» int32 qty = 1;"), "field-cardinality-changed Crate.qty wire old"),
    "made singular": (crate("«repeated|» string tag = 1;"), "field-cardinality-changed Crate.tag wire new"),
    "messages made singular": (crate("«repeated|» Lid lid = 1;") + LID, "field-cardinality-changed Crate.lid wire new"),
    "enums made singular": (
        crate("«repeated|» Tone tone = 1;") + TONE,
        "field-cardinality-changed Crate.tone wire new",
    ),
    "map to a list of entries": (
        crate("«map<string, int32>|repeated Row» stock = 1;") + " message Row { string key = 1; int32 value = 2; }",
        "field-cardinality-changed Crate.stock wire old",
    ),
    "map to a list of other entries": (
        crate("«map<string, int32>|repeated Row» stock = 1;") + " message Row { string key = 1; sint32 value = 2; }",
        "field-cardinality-changed Crate.stock wire old",
        "field-type-changed Crate.stock wire both",
    ),
    "made delimited": (
        crate("Lid lid = 1 «|[features.message_encoding = DELIMITED]»;", E23) + LID,
        "field-encoding-changed Crate.lid wire both",
    ),
    "group to message": (
        crate("«optional group Lid = 1|optional Lid lid = 1; message Lid» { optional int32 width = 2; }", P2),
        "field-encoding-changed Crate.lid wire both",
        "generated-name-lost Crate.lid package warning",  # C#'s HasLid
    ),
    "maps are never delimited": (
        E23 + "«|option features.message_encoding = DELIMITED;»" + crate("map<string, Lid> lids = 1;") + LID,
    ),
    "group to delimited": (
        f"«{P2}|{E23}»"
        + crate(
            "«optional group Lid = 1 { optional|"
            "Lid lid = 1 [features.message_encoding = DELIMITED]; message Lid {» int32 width = 2; }"
        ),
    ),
    "now verified": (
        f"«{P2}|{P3}»" + crate("optional string tag = 1;"),
        "field-utf8-changed Crate.tag wire new",
        "generated-name-lost Crate.tag package warning",
    ),
    "map no longer verified": (
        crate("map<string, string> tags = 1 «|[features.utf8_validation = NONE]»;", E23),
        "field-utf8-changed Crate.tags wire old",
    ),
    "bytes are never verified": (E23 + "«|option features.utf8_validation = NONE;»" + crate("bytes tag = 1;"),),
    "presence gained": (crate("«|optional» int32 qty = 1;"), "field-presence-changed Crate.qty package"),
    "presence gained by an edition": (
        f"«{P3}|{E23}»" + crate("int32 qty = 1;"),
        "field-presence-changed Crate.qty package",
    ),
    "a message always has presence": (crate("«|optional» Lid lid = 1;") + LID,),
    "faithful move from proto3": (
        f"«{P3}|{E23}option features.field_presence = IMPLICIT;»"
        + crate(
            "int32 qty = 1; «optional|» string tag = 2 «|[features.field_presence = EXPLICIT]»; Tone tone = 3; "
            "map<string, Lid> lids = 4; oneof way { int32 road = 5; } repeated int32 bins = 6;"
        )
        + TONE
        + LID,
        "generated-name-lost Crate.tag package warning",  # in TypeScript, it can no longer be undefined
    ),
    "faithful move from proto2": (
        f"«{P2}|{E23}option features.enum_type = CLOSED; option features.utf8_validation = NONE;»"
        + crate('«optional|» string tag = 2 [default = "a"]; «optional|» Tone tone = 3; map<string, string> tags = 4;')
        + TONE,
        "generated-name-lost Tone package warning",  # Go's UnmarshalJSON
    ),
    "edition 2024 field added": (crate("int32 qty = 1; «|string tag = 2;»", E24),),
}

# type, old default, new default
CHANGED_DEFAULTS = [
    ("int32", "1", "2"), ("uint64", "0", "18446744073709551615"), ("bool", "false", "true"), ("float", "1.5", "2.5"),
    ("double", "nan", "inf"), ("double", "inf", "-inf"), ("double", "0", "nan"), ("double", "0", "-0.0"),
    ("string", '"a"', '"A"'), ("string", '""', '"\\303\\251"'), ("bytes", '"\\377"', '"\\376"'),
    ("Tone", "TONE_RED", "TONE_BLUE"),
]  # fmt: skip
SAME_DEFAULTS = [
    ("int32", "16", "0x10"), ("float", "0.1", "0.100000001"), ("double", "nan", "-nan"), ("double", "1e2", "100"),
    ("bytes", '"\\x41"', '"A"'), ("string", "'a'", '"\\141"'), ("int32", None, "0"), ("string", None, '""'),
    ("bool", None, "false"), ("double", None, "0"), ("Tone", None, "TONE_NONE"),
]  # fmt: skip

ONEOFS = {
    "new member": (crate("oneof way { string road = 1; «|string rail = 2;» }"),),
    "new oneof": (crate("string tag = 3; «|oneof way { string road = 1; string rail = 2; }»"),),
    "one field enters": (
        crate("«optional|oneof way {» string road = 1; «|string rail = 2; }»"),
        "field-oneof-changed Crate.road package",
    ),
    "two fields enter": (
        crate("«|oneof way {» string road = 1; string rail = 2; «|}»"),
        "field-oneof-changed Crate.road wire new",
        "field-oneof-changed Crate.rail wire new",
    ),
    "a field joins": (
        crate("oneof way { string road = 1; «}|» string rail = 2; «|}»"),
        "field-oneof-changed Crate.rail wire new",
    ),
    "a field leaves": (
        crate("oneof way { string road = 1; «|}» Crate rail = 2; «}|»"),
        "field-oneof-changed Crate.rail wire old",
    ),
    "merged": (
        crate("oneof way { string road = 1; «} oneof far {|» string sea = 2; }"),
        "field-oneof-changed Crate.sea wire new",
    ),
    "a field changes sides": (
        crate("oneof way { bool road = 1; «bool rail = 2;|» } oneof far { bool sea = 3; «|bool rail = 2;» }"),
        "field-oneof-changed Crate.rail wire both",
    ),
    "renamed": (crate("oneof «way|route» { string road = 1; string rail = 2; }"), "oneof-renamed Crate.way package"),
    "renamed with a new member": (
        crate("oneof «way|route» { string road = 1; «|string rail = 2;» }"),
        "oneof-renamed Crate.way package",
    ),
    "deleted whole": (
        crate('«oneof way { string road = 1; }|reserved 1; reserved "road";»'),
        "field-deleted Crate.road package",
    ),
}


def test_scalar_types(tmp_path):
    pairs = [row.split() for line in SCALARS.strip().splitlines() for row in line.split(";")]
    fields = (f"«{old}|{new}» {old}_to_{new} = {number};" for number, (old, new, *_) in enumerate(pairs, 1))
    expected = [f"field-type-changed Crate.{old}_to_{new} {level} {hurt}" for old, new, level, hurt in pairs]
    assert_verdict(tmp_path, crate(" ".join(fields)) + TONE + LID, expected)


@rows(VALUES)
def test_values(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


@pytest.mark.parametrize(("defaults", "differ"), [(CHANGED_DEFAULTS, True), (SAME_DEFAULTS, False)])
def test_defaults_are_compared_by_value(tmp_path, defaults, differ):
    fields = (
        f"optional {kind} f{number} = {number} «{f'[default = {old}]' if old else ''}|[default = {new}]»;"
        for number, (kind, old, new) in enumerate(defaults, 1)
    )
    expected = [f"field-default-changed Crate.f{number} wire both" for number in range(1, len(defaults) + 1) if differ]
    assert_verdict(tmp_path, crate(" ".join(fields), P2) + TONE, expected)


def test_a_required_field_never_reads_as_its_default(tmp_path):
    schema = crate("required int32 qty = 1 [default = «1|2»];", P2)
    assert_verdict(tmp_path, schema, ["field-default-changed Crate.qty package warning"])


@rows(ONEOFS)
def test_oneofs(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)
