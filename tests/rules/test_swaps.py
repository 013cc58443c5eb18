"""Types that are swapped for others, or renamed."""

from verdicts import E23, LID, P2, TONE, assert_verdict, compare, rows, well_known, write_sides


def swapped(lid, cap, field="«Lid|Cap» lid = 1;", first=""):
    return f"{first}message Crate {{ {field} }} message Lid {{ {lid} }} message Cap {{ {cap} }}"


def verdict(text):
    return f"field-type-changed Crate.lid {text}"


def enums(lid, cap, field="«Lid|Cap».E lid = 1;", first=""):
    return swapped(f"enum E {{ Z = 0; {lid} }}", f"enum E {{ Z = 0; {cap} }}", field, first)


def known(old, new, *imports, body=""):
    names = (f"google.protobuf.{name}" if name != "Own" else name for name in (old, new))
    return well_known(*imports) + "message Crate {{ «{}|{}» lid = 1; }} message Own {{ {} }}".format(*names, body)


NARROWER = " message A { int64 n = 1; } message B { int32 n = 1; }"
SWAPS = {
    "alike": (swapped("int32 a = 1;", "int32 a = 1; string b = 2;"), verdict("package")),
    "other names": (swapped("int32 a = 1;", "int32 b = 1;"), verdict("json both")),
    "other type": (swapped("int32 a = 1;", "sint32 a = 1;"), verdict("wire both")),
    "a field short": (swapped("int32 a = 1;", ""), verdict("wire")),
    "a field short, but reserved": (swapped("int32 a = 1;", 'reserved 1; reserved "a";'), verdict("package")),
    "numbers swapped": (swapped("bool a = 1; bool b = 2;", "bool a = 2; bool b = 1;"), verdict("wire both")),
    "a oneof inside": (swapped("bool a = 1; bool b = 2;", "oneof o { bool a = 1; bool b = 2; }"), verdict("wire new")),
    "required inside": (swapped("", "required bool a = 1;", "optional «Lid|Cap» lid = 1;", P2), verdict("wire new")),
    "default inside": (
        swapped("optional bool a = 1;", "optional bool a = 1 [default = true];", "repeated «Lid|Cap» lid = 1;", P2),
        verdict("wire both"),
    ),
    "recursive and alike": (swapped("Lid next = 1; Crate up = 2;", "Cap next = 1; Crate up = 2;"), verdict("package")),
    "recursive, differing on the second turn": (
        swapped("int32 n = 1; Lid next = 2;", "int32 n = 1; Odd next = 2;")
        + " message Odd { sint32 n = 1; Cap next = 2; }",
        verdict("wire both"),
    ),
    "through maps and oneofs": (
        swapped(
            "oneof o { In in = 1; } message In { map<int32, A> m = 1; }",
            "oneof o { In in = 1; } message In { map<int32, B> m = 1; }",
            "map<string, «Lid|Cap»> lid = 1;",
        )
        + NARROWER,
        verdict("wire new"),
    ),
    "delimited": (
        swapped("A a = 1;", "B a = 1;", first=E23 + "option features.message_encoding = DELIMITED;") + NARROWER,
        verdict("wire new"),
    ),
    "with their extensions": (
        swapped(
            "extensions 9; extend Lid { optional int64 n = 9; }",
            "extensions 9; extend Cap { optional int32 n = 9; }",
            "optional «Lid|Cap» lid = 1;",
            P2,
        ),
        verdict("wire new"),
    ),
    "renamed": (
        "message Crate { «Lid|Cap» lid = 1; map<int32, «Lid|Cap»> lids = 2; } "
        "message «Lid|Cap» { message In { } In in = 1; }",
        "type-renamed Lid package",
    ),
    "renamed and changed": (
        "message Crate { «Lid|Cap» lid = 1; } message «Lid { int64|Cap { int32» n = 1; }",
        verdict("wire new"),
        "message-deleted Lid package",
    ),
    "renamed, with a change that its shape hides": (
        "message Crate { «Lid|Cap» lid = 1; } message «Lid { A|Cap { B» in = 1; }" + NARROWER,
        "type-renamed Lid package",
        "field-type-changed Lid.in wire new",
    ),
    "enum moved into a message": ("message Crate { Tone tone = 1; «}|»" + TONE + "«|}»", "type-renamed Tone package"),
    "message moved out": ("message Crate { Lid lid = 1; «|}»" + LID + "«}|»", "type-renamed Crate.Lid package"),
    "enums alike": (enums("A = 1;", "A = 1; B = 2;"), verdict("package")),
    "enums with other names": (enums("A = 1;", "B = 1;"), verdict("json both")),
    "enums with other numbers": (enums("A = 1; B = 2;", "A = 2; B = 1;"), verdict("wire both")),
    "enums in a map": (enums("A = 1;", "B = 1;", "map<string, «Lid|Cap».E> lid = 1;"), verdict("json both")),
    "enums in a map in a swapped message": (
        swapped("map<bool, E> m = 1; enum E { Z = 0; A = 1; }", "map<bool, E> m = 1; enum E { Z = 0; B = 1; }"),
        verdict("json both"),
    ),
    "open enum for a closed one": (enums("", "option features.enum_type = CLOSED;", first=E23), verdict("wire new")),
    "required closed enum for a larger one": (
        enums("", "A = 1;", "required «Lid|Cap».E lid = 1;", P2),
        verdict("wire old"),
    ),
    "Timestamp for a lookalike": (
        known("Timestamp", "Own", "timestamp", body="int64 seconds = 1; int32 nanos = 2;"),
        verdict("json both"),
    ),
    "Timestamp for Duration": (known("Timestamp", "Duration", "timestamp", "duration"), verdict("json both")),
    "FieldMask for a lookalike": (
        known("FieldMask", "Own", "field_mask", body="repeated string paths = 1;"),
        verdict("json both"),
    ),
    "Any for a lookalike": (
        known("Any", "Own", "any", body="string type_url = 1; bytes value = 2;"),
        verdict("json both"),
    ),
    "Struct for a lookalike": (
        known("Struct", "Own", "struct", body="map<string, google.protobuf.Value> fields = 1;"),
        verdict("json both"),
    ),
    "wrapper for a lookalike": (known("BoolValue", "Own", "wrappers", body="bool value = 1;"), verdict("json both")),
    "wrapper for a wider one": (known("Int32Value", "Int64Value", "wrappers"), verdict("wire old")),
    "Empty for an empty message": (known("Empty", "Own", "empty"), verdict("package")),
    "NullValue for a lookalike": (
        well_known("struct")
        + "message Crate { repeated «google.protobuf.NullValue|E» lid = 1; } enum E { NULL_VALUE = 0; }",
        verdict("json both unshown"),
    ),
    "scalar for its wrapper": (
        well_known("wrappers") + "message Crate { «string|google.protobuf.StringValue» lid = 1; }",
        verdict("wire both"),
    ),
}


@rows(SWAPS)
def test_swapped_types_are_compared_by_structure(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


def test_fields_that_share_an_enum_swap_are_each_told_as_if_alone(tmp_path):
    fields = [f"{label} «Lid|Cap».E" for label in ("optional", "repeated", "required", "required", "optional")]
    fields += ["map<bool, «Lid|Cap».E>", "«optional Lid|required Cap».E"]
    holders = [f"message M{index} {{ {field} f{index} = {index + 1}; }}" for index, field in enumerate(fields)]

    def told(name, messages, level):
        write_sides(tmp_path / name, enums("A = 1;", "B = 1; C = 2;", "", P2) + "".join(messages))
        return [(it["message"], it["severity"], it["witness"]) for it in compare(tmp_path / name, "--level", level)]

    for level in ("wire", "json"):
        alone = [finding for holder in holders for finding in told("alone", [holder], level)]
        assert told("together", holders, level) == alone
