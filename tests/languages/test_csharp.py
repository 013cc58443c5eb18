"""C#'s names, as protoc 35.1 gives them."""

from verdicts import E23, P2, assert_verdict, compare, file, rows, write_sides


def clash(symbol):
    return f"generated-name-clash {symbol} package"


def package(path, name, body="message Peg { }"):
    return f"{file(f'{path}.proto')}package {name}; {body}"


CRATE = "message Crate { }"
ROWS = {
    "the names that a field is given": (
        "message Has { optional string lid = 1; «|bool has_lid = 2;» }"
        "message Clear { oneof way { int32 road = 1; } «|bool clear_road = 2;» }"
        "message Number { repeated int32 qty = 1; «|bool qty_field_number = 2;» }"
        "message Default { optional int32 qty = 1; «|bool qty_default_value = 2;» }"
        "message Plain { string lid = 1; optional Has box = 2; «|bool has_lid = 3; bool has_box = 4;» }",
        *map(clash, ("Has.has_lid", "Clear.clear_road", "Number.qty_field_number", "Default.qty_default_value")),
    ),
    "the names that a oneof is given": (
        "message Case { oneof way { int32 road = 1; } «|bool way_case = 2;» }"
        "message Enum { oneof way { int32 road = 1; } «|bool way_oneof_case = 2;» }"
        "message None { oneof way { int32 road = 1; «|bool none = 2;» } }",
        *map(clash, ("Case.way_case", "Enum.way_oneof_case")),
    ),
    "a property gives way to its class and to the standard members": (
        "message Crate { «|bool crate = 1; bool types = 2; bool parser = 3; bool to_string = 4;» message Lid { } }",
    ),
    "a class may not be named like its member": (
        "message HasLid { «|optional bool lid = 1;» } message Types { «|message Lid { }» }"
        "«|message Parser { } message Crate { message Types { } }» message Extensions { map<int32, bool> a = 1; }",
        *map(clash, ("HasLid.lid", "Types", "Parser", "Crate.Types")),
    ),
    "extensions": (
        P2 + "message Crate { extensions 9 to 20; «|optional bool extension = 1;» }"
        "message Lid { «|optional bool extension = 1;» }"
        "message Bay { extend Crate { optional bool fee = 9; } «|optional bool extensions = 1;» }"
        "extend Crate { optional bool toll = 10; «|optional bool toll_ = 11;» } «|message DepotExtensions { }»",
        *map(clash, ("Crate.extension", "Bay.extensions", "toll_", "DepotExtensions")),
    ),
    "a type is named like the file's class or a keyword": (
        CRATE + "«|message DepotReflection { } message DepotExtensions { } message event { }»",
        *map(clash, ("DepotReflection", "event")),
    ),
    "an earlier value takes a member's name": (
        E23 + "option features.json_format = LEGACY_BEST_EFFORT;"
        "enum Tone { TONE_NONE = 0; «|TONE_A_1B = 2;» TONE_A1_B = 1; }"
        "enum Kind { KIND_NONE = 0; KIND_A1_B = 1; «|KIND_A_1B = 2;» }"
        "enum Way { «|option allow_alias = true;» WAY_NONE = 0; «|WAY_ROAD = 1;» ROAD = 1; }",
        "generated-name-lost Tone.TONE_A_1B package",
        "enum-value-renamed Way.ROAD json old unshown",
    ),
    "a new package is named like a class": (
        CRATE + f"«|{package('a/peg', 'depot.crate.v1')}{package('b/peg', 'depot.crates')}»",
        clash("a/peg.proto"),
    ),
    "only the first file of a new package is blamed": (
        CRATE + f"«|{package('a/one', 'depot.crate')}{package('a/two', 'depot.crate', 'message Nut { }')}»",
        clash("a/one.proto"),
    ),
    "a new class is named like a package": (
        f"«|{CRATE} message Depot {{ }}»" + package("a/one", "depot.crate") + package("a/two", "depot.crate.v1"),
        clash("Crate"),
    ),
    "csharp_namespace decides": (
        CRATE
        + "«|"
        + package("a/peg", "depot.crate", 'option csharp_namespace = "Depot.Crates";')
        + package("b/peg", "yard", 'option csharp_namespace = "Depot.Crate";')
        + "»",
        clash("b/peg.proto"),
    ),
    "the baseline had the package": (
        CRATE + package("a/peg", "depot.crate.v1") + f"«|{package('b/peg', 'depot.crate.v2')}»",
    ),
    "two packages share a namespace": (
        package("one", "yard", f'option csharp_namespace = "Api"; {CRATE}')
        + package("two", "dock", f'option csharp_namespace = "Api"; «|{CRATE}»')
        + package("three", "pier", f'option csharp_namespace = "Api.Pier"; «|{CRATE}»'),
        clash("dock.Crate"),
    ),
    "two files of a namespace have one name": (
        CRATE + f"«|{package('more/depot', 'depot')}{package('other/depot', 'yard')}»",
        clash("more/depot.proto"),
    ),
}


@rows(ROWS)
def test_names(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected, "--language", "csharp")


def test_a_package_is_not_mended_by_renaming_its_file(tmp_path):
    write_sides(tmp_path, CRATE + f"«|{package('a/peg', 'depot.crate')}»")
    [finding] = compare(tmp_path, "--language", "csharp")
    assert "give the package another name" in str(finding)
