"""How --level and --readers weigh one change."""

import pytest
from verdicts import P2, TONE, compare, write_sides

# schema, then the first level that it breaks for new readers and for old ones
READERS = {
    "widened": ("message Crate { «int32|int64» qty = 1; }", "package", "wire"),
    "narrowed": ("message Crate { «uint64|uint32» qty = 1; }", "wire", "package"),
    "signed": ("message Crate { «uint32|int32» qty = 1; }", "wire", "wire"),
    "text to bytes": ("message Crate { «string|bytes» tag = 1; }", "json", "wire"),
    "bool to number": ("message Crate { «bool|int32» qty = 1; }", "json", "wire"),
    "number to enum": ("message Crate { «int32|Tone» tone = 1; }" + TONE, "package", "json"),
    "made repeated": ("message Crate { «|repeated» string tag = 1; }", "json", "wire"),
    "widened inside a map's value": (
        "message Crate { map<bool, «A|B»> m = 1; } message A { int32 n = 1; } message B { int64 n = 1; }",
        "package",
        "wire",
    ),
    "renamed, json_name kept": ('message Crate { int32 «qty = 1|n = 1 [json_name = "qty"]»; }', "package", "json"),
    "no longer required": (P2 + "message Crate { «required|optional» int32 qty = 1; }", "package", "wire"),
    "required added": (P2 + "message Crate { «|required int32 qty = 1;» }", "wire", None),
    "out of a oneof": ("message Crate { «oneof o {|» Crate a = 1; Crate b = 2; «}|» }", "package", "wire"),
    "number left open": ("message Crate { «int32 qty = 1;|» }", "wire", "wire"),
    "RPC deleted": ("message M { } service Dock { «rpc Load(M) returns (M);|» }", "wire", "wire"),
}

# schema, then what it is at wire, json and package
LEVELS = {
    "presence lost": ("message Crate { «optional|» int32 qty = 1; }", "warning wire", "warning wire", "error package"),
    "message deleted": ("message Lid { } «message Crate { }|»", "warning wire", "warning wire", "error package"),
    "nested message deleted": ("message Crate { «message Lid { }|» }", None, None, "error package"),
    "renamed": ("message Crate { int32 «qty|n» = 1; }", None, "error json", "error json"),
    "enum value retired": (
        'message Crate { E e = 1; } enum E { Z = 0; «A = 1;|reserved 1; reserved "A";» }',
        None,
        "warning json",
        "error package",
    ),
    "extension retired with its number": (
        P2 + "message Crate { extensions 9; «extensions 1; extend Crate { optional bool b = 1; }|reserved 1;» }",
        None,
        None,
        "error package",
    ),
}


@pytest.mark.parametrize(("schema", "for_new", "for_old"), READERS.values(), ids=READERS)
def test_readers_set_the_level(tmp_path, schema, for_new, for_old):
    write_sides(tmp_path, schema)
    for readers, level in (("new", for_new), ("old", for_old)):
        findings = compare(tmp_path, "--readers", readers)
        assert {finding["level"] for finding in findings} == {level} - {None}
        assert {finding["readers"] for finding in findings} <= {readers, None}
        assert all(finding["witness"]["writer"] != readers for finding in findings if finding["witness"])


@pytest.mark.parametrize("row", LEVELS.values(), ids=LEVELS)
def test_a_hazard_is_a_warning_until_the_change_is_a_break(tmp_path, row):
    write_sides(tmp_path, row[0])
    for level, expected in zip(("wire", "json", "package"), row[1:], strict=True):
        found = {f"{finding['severity']} {finding['level']}" for finding in compare(tmp_path, "--level", level)}
        assert found == {expected} - {None}


def test_bytes_without_presence_cannot_tell_an_empty_message_from_none(tmp_path):
    for label, expected in (("", ["warning"]), ("optional", [])):
        write_sides(tmp_path, f"message Crate {{ «Crate|{label} bytes» inner = 1; }}")
        assert [it["severity"] for it in compare(tmp_path, "--level", "wire", "--readers", "new")] == expected
