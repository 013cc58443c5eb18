"""nanopb's options, by their effective values. conformance/nanopb.py holds the model to the real generator."""

import shutil

import pytest
from support import guard, write
from verdicts import P2, TONE, compare, crate, file, rows, summary, write_sides

IMPORT = 'import "nanopb.proto"; '
DEFINITIONS = (
    file("nanopb.proto")
    + P2
    + '/*\npackage none\n*/ import "google/protobuf/descriptor.proto";'
    + "message NanoPBOptions { optional int32 max_size = 1; optional int32 max_length = 14; }"
    + "extend google.protobuf.FieldOptions { optional NanoPBOptions nanopb = 1010; }"
)
TAG = "string tag = 1;"
TIGHTER = "nanopb-limit-tightened Crate.tag wire new unshown"
LOOSER = "nanopb-limit-loosened Crate.tag wire old warning unshown"
CODE = "nanopb-code-changed Crate.tag package"
UNREADABLE = "nanopb-options-unreadable depot.proto wire warning"


def beside(lines, body=TAG, more=""):
    return crate(body) + more + file("depot.options") + lines


def inline(options, declaration="string tag = 1"):
    return crate(f"{declaration} [(nanopb) = {{ {options} }}];", IMPORT)


LIMITS = {
    "shrinks": (inline("max_size: «40|8»"), TIGHTER),
    "shrinks, with the definitions": (inline("max_size: «40|8»") + DEFINITIONS, TIGHTER),
    "grows": (inline("max_size: «8|40»"), LOOSER),
    "appears": (inline("«|max_size: 8»"), TIGHTER),
    "goes": (inline("«max_size: 8|»"), LOOSER, CODE),
    "restated as a length": (inline("«max_size: 9|max_length: 8»"),),
    "a length counts no terminator": (inline("«max_length|max_size»: 8"), TIGHTER),
    "a length wins": (inline("max_length: 8 max_size: «40|20»"),),
    "a pointer has no limit": (inline("type: FT_POINTER max_size: «40|8»"),),
    "nor has a list without a count": (inline("max_size: «40|8»", "repeated string tag = 1"),),
    "a count": (inline("max_count: «4|3»", "repeated bool tag = 1"), TIGHTER),
    "a fixed count grows": (inline("fixed_count: true max_count: «3|4»", "repeated bool tag = 1"), TIGHTER),
    "a fixed length grows": (inline("fixed_length: true max_size: «16|32»", "bytes tag = 1"), TIGHTER),
    "a width": (inline("«|int_size: IS_8»", "uint32 tag = 1"), TIGHTER),
    "the type's own width": (inline("«|int_size: IS_32»", "uint32 tag = 1"),),
    "a fixed integer has no other width": (inline("«|int_size: IS_8»", "fixed32 tag = 1"),),
    "required in C alone": (inline("«|label_override: LABEL_REQUIRED»", "uint32 tag = 1"), TIGHTER),
    "from the file": (IMPORT + "option (nanopb_fileopt).max_size = «40|8»;" + crate(TAG), TIGHTER),
    "from the message": (crate(f"option (nanopb_msgopt).max_size = «40|8»; {TAG}", IMPORT), TIGHTER),
    "not from the outer message": (crate(f"option (nanopb_msgopt).max_size = «40|8»; message Lid {{{TAG}}}", IMPORT),),
    "a new field": (beside("*.tag max_size:8", f"«|{TAG}»"),),
    "a map's values": (
        beside("* max_count:4\n*.TagEntry.value max_size:«40|8»", "map<int32, string> tag = 1;"),
        TIGHTER,
    ),
    "a wildcard": (beside("*Crate.t?[fg] max_size:«40|8»"), TIGHTER),
    "a pattern that matches nothing": (beside("Crate.tag max_size:«40|8»"),),
    "a mangled name": (beside("depot.proto mangle_names:M_STRIP_PACKAGE\nCrate.tag max_size:«40|8»"), TIGHTER),
    "the later line wins": (beside("depot.Crate.tag max_size:«40|8»\n* max_size:20"),),
    "inline wins": (inline("max_size: 20") + file("depot.options") + "*.tag max_size:«40|8»",),
    "moved to the file": (inline("«max_size: 20|»") + file("depot.options") + "«|*.tag max_size:0x14»",),
    "comments": (beside("*.tag max_size:20 # «a|max_size:8»\n«|// *.tag max_size:8\n/*\n*.tag max_size:8\n*/»"),),
    "on a search path": (crate(TAG) + file("firmware/depot.options") + "*.tag max_size:«40|8»", TIGHTER),
    "a library's": (crate(TAG) + file("third_party/depot.options") + "*.tag max_size:«40|8»",),
    "another schema's": (
        crate(TAG) + file("yard/depot.proto") + "package yard;" + file("yard/depot.options") + "* max_size:«40|8»",
    ),
}
ONEOF = f"oneof load {{ {TAG} }}"
NAMES = {
    "storage": (beside("*.tag type:«FT_POINTER|FT_CALLBACK»"), CODE),
    "the storage that it had": (beside("*.tag max_size:8 «|type:FT_STATIC»"),),
    "a first option": (beside("«|*.tag type:FT_POINTER»"), f"{CODE} warning"),
    "ignored": (beside("*.tag max_size:8 «|type:FT_IGNORE»"), CODE),
    "no longer ignored": (beside("*.tag type:«FT_IGNORE|FT_POINTER»"),),
    "a flag appears": (beside("* max_size:8 «|proto3:false»"), CODE),
    "an anonymous union": (beside("*.load anonymous_oneof:«false|true»", ONEOF), CODE),
    "skipped": (beside("* max_size:8 «|skip_message:true»"), "nanopb-code-changed Crate package"),
    "short names": (beside("* long_names:«true|false»", more=TONE), "nanopb-code-changed Tone package"),
    "short names from the message": (
        crate(f"option (nanopb_msgopt).long_names = «true|false»; {TONE}", IMPORT),
        "nanopb-code-changed Crate.Tone package",
    ),
    "a function is added": (beside("* enum_to_string:«false|true»", more=TONE),),
    "mangling": (beside("* mangle_names:«M_NONE|M_FLATTEN»", more=TONE), "nanopb-code-changed depot.proto package"),
}
MISTAKES = {
    "another program's file": (beside("[libfuzzer]\nmax_len = «40|8»"),),
    "hides no inline limit": (inline("max_size: «40|8»") + file("depot.options") + "-Xmx1g\n<a b>", TIGHTER),
    "a slip": (beside("*.tag «max_size|max_sise»:8"), UNREADABLE),
    "mending a slip": (beside("*.tag max_size:«eight|8»"),),
    "a slip hides no other line": (beside("*.tag max_size:«40|8»\n«|*.qty int_size:{»"), TIGHTER, UNREADABLE),
    "a conflict marker": (beside("«|<<<<<<< HEAD\n»*.tag max_size:«40|8»"), UNREADABLE),
}


@rows(LIMITS | NAMES | MISTAKES)
def test_options(tmp_path, schema, expected):
    write_sides(tmp_path, schema)
    assert sorted(map(summary, compare(tmp_path))) == sorted(expected)


def test_a_renamed_field_that_leaves_its_line_behind_loses_its_limit(tmp_path):
    write_sides(tmp_path, beside("*.tag max_size:8", "string «tag|label» = 1;"))
    assert list(map(summary, compare(tmp_path, "--level", "wire"))) == [LOOSER]


@pytest.mark.parametrize(("removed", "code"), [({}, 1), ({"old/depot.options": None}, 0)])
def test_a_single_file_is_read_with_its_options_unless_it_left_them_behind(tmp_path, removed, code):
    write_sides(tmp_path, beside("*.tag max_size:«40|8»"))
    write(tmp_path, removed)
    assert guard(tmp_path, "compare", "old/depot.proto", "new/depot.proto").code == code


def test_an_archive_is_read_with_its_options(tmp_path):
    write_sides(tmp_path, beside("*.tag max_size:«8|40»"))
    shutil.make_archive(tmp_path / "old", "zip", tmp_path, "old")
    assert guard(tmp_path, "compare", "old.zip", "new", "--format", "json").rules == ["nanopb-limit-loosened"]
