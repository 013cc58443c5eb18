"""The names that protoc 35.1 gives to Java code. conformance/ holds the model against javac."""

import pytest
from real_runtime import descriptors
from support import write
from verdicts import E23, E24, P2, P3, TONE, compare, file, well_known, write_sides

from proto_guard.languages import java
from proto_guard.schema.model import File

FEATURES = well_known("java_features")
MULTIPLE = "option java_multiple_files = true; "


def said(folder, schema):
    """What the findings on generated names say of Java, by symbol."""
    write_sides(folder, schema)
    findings = compare(folder, "--language", "java")
    assert all(finding["rule"].startswith("generated-name-") for finding in findings), findings
    return {it["symbol"].removeprefix("depot."): it["message"].partition("Java: ")[2] for it in findings}


def assert_said(folder, schema, expected):
    found = said(folder, schema)
    assert found.keys() == expected.keys(), found
    for symbol, start in expected.items():
        assert found[symbol].startswith(start), found[symbol]


def test_fields_that_the_generator_tells_apart_lose_their_accessors(tmp_path):
    schema = f"""{TONE}
        message A {{ repeated string items = 1; «|int32 items_count = 2;» }}
        message B {{ map<string, int32> tags = 3; «|string tags_list = 4;» }}
        message C {{ Tone tone = 1; «|int32 tone_value = 2;» }}
        message D {{ int32 qty_count = 7; «|repeated int32 qty = 2;» }}
        message Singular {{ string items = 1; «|int32 items_count = 2;» }}
        message BothRepeated {{ repeated string items = 1; «|repeated int32 items_count = 2;» }}
        message NoEnum {{ int32 tone = 1; «|int32 tone_value = 2;» }}
    """
    expected = {
        "A.items_count": "getItemsList() becomes getItems1List()",
        "B.tags_list": "getTagsMap() becomes getTags3Map()",
        "C.tone_value": "getTone() becomes getTone1()",
        "D.qty": "getQtyCount() becomes getQtyCount7()",
    }
    assert_said(tmp_path, schema, expected)


def test_members_that_the_generator_overlooks_clash(tmp_path):
    schema = f"""{TONE} message Lid {{}}
        message A {{ string label = 1; «|bytes label_bytes = 2;» }}
        message B {{ Lid lid = 1; «|repeated int32 lid_builder = 2;» }}
        message C {{ oneof way {{ int32 road = 1; }} «|int32 way_case = 2;» }}
        message D {{ oneof way {{ int32 road = 1; «|int32 way_not_set = 2;» }} }}
        message E {{ map<int32, int32> qty = 1; «|repeated int32 qty_or_throw = 2;» }}
        message F {{ map<string, Tone> tone = 1; «|int32 tone_value = 2;» }}
        message G {{ «|string descriptor = 1;» }}
        message H {{ «|H from = 1;» }}
        message Overloads {{
            repeated string label = 1; map<string, int32> qty = 2;
            oneof pay_way {{ int32 road = 3; «|int32 pay_way_not_set = 4;» }}
            «|bytes label_bytes = 5; repeated int32 qty_or_throw = 6; repeated int32 descriptor = 7; Lid from = 8;»
        }}
        message Escaped {{ «|string class = 1; int32 serialized_size = 2; bool new = 3;» }}
    """
    expected = {
        "A.label_bytes": "getLabelBytes() is both",
        "B.lid_builder": "lidBuilder_ is both",
        "C.way_case": "getWayCase() is both",
        "D.way_not_set": "WayCase.WAY_NOT_SET is both",
        "E.qty_or_throw": "getQtyOrThrow(int) is both",
        "F.tone_value": "getToneValue() is both",
        "G.descriptor": "getDescriptor() is both",
        "H.from": "mergeFrom(value) is both",
    }
    assert_said(tmp_path, schema, expected)


def test_proto2_has_closed_enums_groups_and_extensions(tmp_path):
    schema = f"""{P2} enum Tone {{ RED = 0; }} «|enum Fine {{ UNRECOGNIZED = 1; }}»
        message Closed {{ optional Tone tone = 1; «|optional int32 tone_value = 2;» extensions 10 to 20; }}
        message A {{ optional group PayWay = 1 {{}} «|optional int32 pay_way = 2;» }}
        message B {{ optional int32 qty = 1; «|optional int32 QTY = 2;» }}
        «|extend Closed {{ optional int32 descriptor = 10; optional int32 new = 11; }}»
    """
    expected = {
        "A.pay_way": "getPayWay() becomes getPayWay1()",
        "B.QTY": "QTY_FIELD_NUMBER is both",
        "descriptor": "descriptor is both",
    }
    assert_said(tmp_path, schema, expected)


def test_enum_constants(tmp_path):
    schema = """
        enum A { A_RED = 0; «|A_RED_VALUE = 1;» }
        enum B { B_RED = 0; «|UNRECOGNIZED = 1;» }
        enum C { C_RED = 0; «|default = 1;» }
        enum D { option allow_alias = true; D_NONE = 0; «D_RED = 1; D_RUBY = 1;|D_RUBY = 1; D_RED = 1;» }
        enum Fine { option allow_alias = true; FINE = 0; GOOD = 0; «|WELL = 0; BLUE_VALUE = 1;» }
    """
    write_sides(tmp_path, schema)
    messages = [finding["message"] for finding in compare(tmp_path, "--language", "java")]
    sentences = sorted(it.partition("Java: ")[2].partition(" is ")[0] for it in messages if "Java: " in it)
    assert sentences == ["A_RED_VALUE", "UNRECOGNIZED", "case D_RED", "default"]


def test_classes_that_java_refuses(tmp_path):
    schema = """
        message A { «|message Builder {}» }
        message B { message Lid { «|enum B { B_NONE = 0; }» } }
        message TestCase { «|oneof test { int32 unit = 1; }» }
        message C { message Lid {} map<string, int32> qty = 1; }
        «|message COrBuilder {} message C_Lid {} message RuntimeException {} message record {}»
        «|message String {} message Double {} enum Builder { BUILDER_NONE = 0; } message Lid {}»
    """
    expected = {
        "A.Builder": "Builder is both the class of Builder and the builder class of",
        "B.Lid.B": "B is both the class of B and the enclosing class of B",
        "TestCase.test": "TestCase is both the case enum of test and the enclosing class of TestCase",
        "COrBuilder": "COrBuilder is both the interface of C and the class of COrBuilder",
        "C_Lid": "internal_static_depot_C_Lid_descriptor is both",
        "RuntimeException": "RuntimeException is both the class of RuntimeException and the class of java.lang",
        "record": "record is both the class of record and the reserved name",
    }
    assert_said(tmp_path, schema, expected)


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("message Crate { «|enum Depot { NONE = 0; }» }", {"Crate.Depot": "Depot becomes DepotOuterClass"}),
        (MULTIPLE + "message Crate {} «|service Depot {}»", {"Depot": "Depot becomes DepotOuterClass"}),
        ('option java_outer_classname = "Yard"; «|message Yard {} message Depot {}»', {"Yard": "Yard is both"}),
        (E24 + "«|message Depot {} message DepotProto {}»", {"DepotProto": "DepotProto is both"}),
    ],
)
def test_a_namesake_of_the_outer_class(tmp_path, schema, expected):
    assert_said(tmp_path, schema, expected)


@pytest.mark.parametrize("syntax", [P2, P3, E23])
def test_additions_that_refer_to_their_own_nested_types(tmp_path, syntax):
    order = "message Order { message Line { enum Kind { NONE = 0; } } repeated Line lines = 1;"
    order += " map<bool, Line.Kind> kinds = 2; }"
    write_sides(tmp_path, f"{syntax} message Crate {{}} «|message Depot {{}} {order}»")
    [finding] = compare(tmp_path, "--language", "java")
    assert finding["fix"] == "give Depot another name, such as DepotInfo"


def test_a_failure_while_seeking_a_name_costs_only_the_suggestion(tmp_path, monkeypatch):
    monkeypatch.delattr("proto_guard.languages.area.renamed")
    write_sides(tmp_path, "message Crate { string tag = 1; «|bytes tag_bytes = 2;» } «|message Depot {}»")
    findings = compare(tmp_path, "--language", "java")
    assert sorted((it["rule"], it["severity"], "such as" in it["fix"]) for it in findings) == [
        ("generated-name-clash", "error", False),
        ("generated-name-lost", "error", False),
    ]


def test_only_classes_outside_the_outer_one_meet_those_of_other_files(tmp_path):
    schema = f"{MULTIPLE} message Crate {{}} message Lid {{}} {file('shed.proto')} «|message LidOrBuilder {{}}»"
    schema += f"{file('yard.proto')} {MULTIPLE} «|message CrateOrBuilder {{}}»"
    assert_said(tmp_path, schema, {"CrateOrBuilder": "CrateOrBuilder is both"})


def test_a_large_enum_has_no_switch_labels(tmp_path):
    schema = f"{E24}{FEATURES} enum Tone {{ «|option features.(pb.java).large_enum = true;» TONE_NONE = 0; }}"
    write_sides(tmp_path, schema)
    assert [finding["level"] for finding in compare(tmp_path, "--language", "java")] == ["package"]


def test_effective_package_outer_class_and_nesting(tmp_path):
    nested = "option features.(pb.java).nest_in_file_class = YES;"
    texts = {
        "pay_way-2x.proto": f"{P3} package a.b; message A {{}}",
        "crate.proto": f'{E23} option java_package = "com.c"; {MULTIPLE} message B {{ message Crate {{}} }}',
        "lid.proto": f"{E24}{FEATURES} message Lid {{ {nested} extensions 1; }} message C {{}}"
        " extend Lid { C c = 1; }",
    }
    write(tmp_path, texts)
    files = [File(proto.name, proto) for proto in descriptors(tmp_path, list(texts)) if proto.name in texts]
    found = {
        it.name: (java.package(it), java.outer_class(it), [*map(java.is_nested, (*it.messages, *it.extensions))])
        for it in files
    }
    assert found == {
        "pay_way-2x.proto": ("a.b", "PayWay2X", [True]),
        "crate.proto": ("com.c", "CrateOuterClass", [False]),
        "lid.proto": ("", "LidProto", [True, False, True]),
    }
