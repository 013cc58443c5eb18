"""Which old definition is which new one: deletions, moves between files, packages and names defined twice."""

from verdicts import E24, LID, assert_verdict, compare, file, rows, summary, well_known, write_sides

CRATE = "message Crate { int64 qty = 1; }"
DOCK = " service Dock { rpc Load(Crate) returns (Crate); }"
USER = "message Crate { Lid lid = 1; }"
STAMP = " { int64 seconds = 1; int32 nanos = 2; }"

DEFINITIONS = {
    "all kinds added": (CRATE + f"«|{LID} enum E {{ Z = 0; }} {DOCK} {file('more.proto')} message More {{ }}»",),
    "message deleted with all inside it": (
        CRATE + "«message Lid { message In { } enum E { Z = 0; } int32 a = 1; }|»",
        "message-deleted Lid package",
    ),
    "nested enum deleted": ("message Crate { «enum E { Z = 0; }|» }", "enum-deleted Crate.E package"),
    "unused message renamed": ("message «Lid|Cap» { int32 a = 1; }", "message-deleted Lid package"),
    "service renamed": (
        CRATE + "service «Dock|Quay» { rpc Load(Crate) returns (Crate); }",
        "service-deleted Dock wire",
    ),
    "empty service deleted": (CRATE + "«service Dock { }|»", "service-deleted Dock package"),
    "made local": (E24 + "«|local» " + CRATE, "type-made-local Crate package"),
    "exported": (E24 + "message Crate { «|export» enum E { E_NONE = 0; } }",),
}

FILES = {
    "deleted with a service": (
        CRATE + f'«{file("dock.proto")}import "depot.proto";{DOCK}|»',
        "file-deleted dock.proto wire",
    ),
    "deleted with a message": (CRATE + f"«{file('lid.proto')}{LID}|»", "file-deleted lid.proto package"),
    "deleted, holding nothing": (CRATE + f"«{file('lid.proto')}|»", "file-deleted lid.proto source"),
    "renamed": (file("«depot|yard».proto") + CRATE + DOCK, "file-moved depot.proto source"),
    "renamed and changed": (
        file("«depot|yard».proto") + "message Crate { «int64|int32» qty = 1; }",
        "file-moved depot.proto source",
        "field-type-changed Crate.qty wire new",
    ),
    "merged into another": (
        CRATE + f"«{file('lid.proto')}|»" + LID,
        "file-deleted lid.proto source",
        "definition-moved Lid package warning",
    ),
    "message moved": (f'«|import "lid.proto";» {USER} «|{file("lid.proto")}»' + LID, "definition-moved Lid source"),
    "message moved behind a public import": (
        f'«|import public "lid.proto";» {USER} «|{file("lid.proto")}»' + LID,
        "definition-moved Lid package warning",
    ),
    "message moved to another Go package": (
        f'«|import "lid.proto";» {USER} «|{file("lid.proto")} option go_package = "x/lid";»' + LID,
        "definition-moved Lid package",
    ),
    "message moved and changed": (
        f'«|import "lid.proto";» {USER} «|{file("lid.proto")}» message Lid {{ «int64|int32» width = 1; }}',
        "definition-moved Lid source",
        "field-type-changed Lid.width wire new",
    ),
    "message moved to another package": (
        f'«|import "lid.proto";» message Crate {{ «|yard.»Lid lid = 1; }} «|{file("lid.proto")}package yard;»' + LID,
        "type-renamed Lid package",
    ),
    "service moved": (CRATE + f'«|{file("dock.proto")}import "depot.proto";»' + DOCK, "definition-moved Dock source"),
    "public import removed": (
        'import «public|» "lid.proto";' + USER + file("lid.proto") + LID,
        "public-import-removed depot.proto source",
    ),
    "public import replaced by one that passes it on": (
        'import public "«lid|all».proto";'
        + USER
        + file("lid.proto")
        + LID
        + file("all.proto")
        + 'import public "lid.proto";',
    ),
    "plain import removed": ('«import "lid.proto";|»' + CRATE + file("lid.proto") + LID,),
    "own type replaced by a vendored well-known one": (
        f'«import "stamp.proto";|{well_known("timestamp")}» message Crate {{ «|google.protobuf.»Timestamp at = 1; }}'
        + file("«stamp|google/protobuf/timestamp».proto")
        + "«|package google.protobuf;»\nmessage Timestamp"
        + STAMP,
        "field-type-changed Crate.at json both",
        "file-moved stamp.proto source",
        "package-changed stamp.proto package",
    ),
}

PACKAGES = {
    "renamed": ("package «depot|yard»;\n" + USER + LID, "package-changed depot.proto package"),
    "renamed with a service": ("package «depot|yard»;\n" + CRATE + DOCK, "package-changed depot.proto wire"),
    "renamed, its service left behind": (
        "package «depot|yard»;\n"
        + CRATE
        + f'«|{file("dock.proto")}import "depot.proto";»'
        + " service Dock { rpc Load(«|yard.»Crate) returns («|yard.»Crate); }",
        "package-changed depot.proto package",
        "definition-moved Dock source",
    ),
    "renamed under an importer": (
        'import "lid.proto"; message Crate { «lids|caps».Lid lid = 1; map<string, «lids|caps».Lid> more = 2; }'
        + file("lid.proto")
        + "package «lids|caps»;\n"
        + LID,
        "package-changed lid.proto package",
    ),
    "renamed and changed": (
        "package «depot|yard»;\nmessage Crate { «int64|int32» qty = 1; }",
        "package-changed depot.proto package",
        "field-type-changed Crate.qty wire new",
    ),
    "renamed with its folder": (
        file("«v1|v2»/depot.proto") + "package «v1|v2»;\n" + CRATE,
        "file-moved v1/depot.proto source",
        "package-changed v1/depot.proto package",
    ),
}

NAMESAKES = {
    "only the changed one is reported": (
        "message Crate { «int64|int32» qty = 1; }" + file("apart/copy.proto") + "message Crate { string qty = 1; }",
        "field-type-changed Crate.qty wire new",
    ),
    "a copy elsewhere is not a move": (
        CRATE + f"«{LID}|»" + file("apart/copy.proto") + LID,
        "message-deleted Lid package",
    ),
    "a new namesake": (CRATE + f"«|{file('apart/copy.proto')}message Crate {{ string qty = 1; }}»",),
}


@rows(DEFINITIONS)
def test_definitions(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


@rows(FILES)
def test_files(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


@rows(PACKAGES)
def test_packages(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


@rows(NAMESAKES)
def test_names_that_several_files_define(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


@rows(
    {
        "in place of the old import": (
            'import "«a|b».proto";' + USER + file("a.proto") + "message Lid { int64 n = 1; }",
        ),
        "beside it": (
            'import "a.proto"; «|import "b.proto";»' + USER + file("a.proto") + "«message Lid { int64 n = 1; }|»",
            "message-deleted Lid package",
        ),
    }
)
def test_an_unchanged_field_that_now_names_another_files_type(tmp_path, schema, expected):
    write_sides(tmp_path, schema + file("b.proto") + "message Lid { int32 n = 1; }")
    assert sorted(map(summary, compare(tmp_path))) == ["field-type-changed Crate.lid wire new", *expected]
