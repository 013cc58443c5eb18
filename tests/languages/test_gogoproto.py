"""gogoproto's options and amino's, with their definitions at hand and with the import missing."""

import subprocess
import sys

import pytest
from support import guard, write
from verdicts import P2, compare, rows, summary, well_known, write_sides


def definitions(package, **by_target):
    number = iter(range(62000, 63000))
    text = f'syntax = "proto2"; package {package}; import "google/protobuf/descriptor.proto";'
    for target, options in by_target.items():
        fields = "".join(f"optional {it} = {next(number)};" for it in options.split(","))
        text += f"extend google.protobuf.{target}Options {{ {fields} }}"
    return text


VENDORED = {
    "gogoproto/gogo.proto": definitions(
        "gogoproto",
        File="bool goproto_getters_all, bool equal_all, bool goproto_enum_prefix_all, bool marshaler_all",
        Message="bool goproto_getters, bool equal, bool compare, bool goproto_stringer, bool stringer, bool marshaler,"
        "bool protosizer, bool goproto_unkeyed",
        Field="bool nullable, bool embed, bool stdtime, bool stdduration, bool wktpointer, string customname,"
        "string customtype, string casttype, string castkey, string castvalue, string castrepeated, string jsontag,"
        "string moretags",
        Enum="bool goproto_enum_prefix, string enum_customname",
        EnumValue="string enumvalue_customname",
    ),
    "amino/amino.proto": definitions(
        "amino",
        Message="string name, string message_encoding",
        Field="string field_name, bool dont_omitempty, string encoding, string oneof_name",
    ),
}
GOGO, AMINO = 'import "gogoproto/gogo.proto"; ', 'import "amino/amino.proto"; '
IMPORTS = GOGO + well_known("timestamp", "duration", "wrappers")


def spelt(text):
    return text.replace("(g.", "(gogoproto.")


def crate(body, first=""):
    return spelt(f"{IMPORTS}{first} message Lid {{ }} message Crate {{ {body} }}")


def field(kind, old, new, name="lid"):
    return crate(f"{kind} {name} = 1 «{old and f'[{old}]'}|{new and f'[{new}]'}»;")


def tone(body, first=""):
    return spelt(f"{GOGO}{first} enum Tone {{ {body} }}")


API = "gogoproto-api-changed {} package".format
LID, CRATE, FILE = API("Crate.lid"), API("Crate"), API("depot.proto")
TAG = "gogoproto-tag-changed Crate.lid {}".format
VALUE = "(g.nullable) = false"
NO_GETTERS = "option (g.goproto_getters_all) = false;"

GOGOPROTO = {
    "nullable dropped": (field("Lid", VALUE, ""), LID),
    "nullable dropped with the import": (
        spelt(f"«{GOGO}|»message Lid {{ }} message Crate {{ Lid lid = 1 «[{VALUE}]|»; }}"), LID,
    ),
    "nullable spelt out": (field("Lid", "", "(g.nullable) = true"),),
    "nullable on a list of numbers": (field("repeated int32", VALUE, ""),),
    "nullable on a map of messages": (field("map<string, Lid>", VALUE, ""), LID),
    "nullable on a proto2 number": (P2 + field("optional int32", VALUE, ""), LID),
    "nullable on a missing type": ('import "far/far.proto";' + field("far.Lid", VALUE, ""), LID),
    "customname set": (field("int32", "", '(g.customname) = "LID"'), LID),
    "customname spelt out": (field("int32", "", '(g.customname) = "Lid"'),),
    "renamed under its Go name": (
        crate('int32 «qty = 1|amount = 1 [(g.customname) = "Qty"]»;'), "field-renamed Crate.qty json both",
    ),
    "customtype changed": (field("bytes", '(g.customtype) = "a.Int"', '(g.customtype) = "a.Dec"'), LID),
    "casttype removed": (field("int32", '(g.casttype) = "Width"', ""), LID),
    "casttype spelt out": (field("sint32", "", '(g.casttype) = "int32"'),),
    "castkey": (field("map<string, int32>", "", '(g.castkey) = "Key"'), LID),
    "castkey on no map": (field("string", "", '(g.castkey) = "Key"'),),
    "castvalue": (field("map<string, int32>", "", '(g.castvalue) = "Width"'), LID),
    "castrepeated": (field("repeated Lid", '(g.castrepeated) = "Lids"', ""), LID),
    "stdtime": (field("google.protobuf.Timestamp", "", "(g.stdtime) = true"), LID),
    "stdduration": (field("google.protobuf.Duration", "(g.stdduration) = true", ""), LID),
    "wktpointer": (field("google.protobuf.BoolValue", "", "(g.wktpointer) = true"), LID),
    "embed removed": (field("Lid", "(g.embed) = true", ""), LID),
    "embed takes the getter": (field("Lid", "", "(g.embed) = true"), LID),
    "embed without getters": (crate("Lid lid = 1 «|[(g.embed) = true]»;", NO_GETTERS),),
    "a new field's options": (crate(f'«|Lid lid = 1 [{VALUE}, (g.customname) = "LID"];»'),),
    "getters off": (crate("«|option (g.goproto_getters) = false;» int32 qty = 1;"), CRATE),
    "getters off where there are none": (crate("«|option (g.goproto_getters) = false;»"),),
    "getters off for the file": (crate("int32 qty = 1; message In { int32 qty = 1; }", f"«|{NO_GETTERS}»"), FILE),
    "getters on": (crate("int32 qty = 1;", f"«{NO_GETTERS}|»"),),
    "an option moves to the file": (crate("«option (g.equal) = true;|»", "«|option (g.equal_all) = true;»"),),
    "a message opts out": (crate("«|option (g.equal) = false;»", "option (g.equal_all) = true;"), CRATE),
    "String() by hand": (crate("«|option (g.goproto_stringer) = false;»"), f"{CRATE} warning"),
    "the other String()": (crate("«|option (g.goproto_stringer) = false; option (g.stringer) = true;»"),),
    "Marshal() left to the plugin": (crate("", "«option (g.marshaler_all) = true;|»"), f"{FILE} warning"),
    "Marshal() refused to the plugin": (crate("«|option (g.marshaler) = false;»"), f"{CRATE} warning"),
    "protosizer frees Size": (crate("«|option (g.protosizer) = true;» int32 size = 1;"), CRATE),
    "internal fields": (crate("«|option (g.goproto_unkeyed) = false;»"),),
    "enum prefix off": (tone("«|option (g.goproto_enum_prefix) = false;» RED = 0;"), API("Tone")),
    "enum prefix off for the file": (tone("RED = 0;", "«|option (g.goproto_enum_prefix_all) = false;»"), FILE),
    "enum prefix spelt by hand": (
        tone('«|option (g.goproto_enum_prefix) = false;» RED = 0 «|[(g.enumvalue_customname) = "Tone_RED"]»;'),
    ),
    "enum_customname": (tone('«|option (g.enum_customname) = "Hue";» RED = 0;'), API("Tone")),
    "enumvalue_customname": (tone('RED = 0 «|[(g.enumvalue_customname) = "Red"]»;'), API("Tone.RED")),
    "JSON key changed": (field("int32", "", '(g.jsontag) = "top,omitempty"'), TAG("json")),
    "JSON key spelt out": (field("int32", "", '(g.jsontag) = "lid,omitempty"'),),
    "JSON key hidden": (field("int32", "", '(g.jsontag) = "-"'), TAG("json")),
    "JSON key shown": (field("int32", '(g.jsontag) = "-"', ""),),
    "JSON number quoted": (field("int32", "", '(g.jsontag) = "lid,omitempty,string"'), TAG("json")),
    "omitempty dropped": (field("int32", "", '(g.jsontag) = "lid"'), TAG("json warning")),
    "omitempty on a struct": (field("Lid", VALUE, f'{VALUE}, (g.jsontag) = "lid,omitempty"'),),
    "JSON key moved to a comment": (
        crate('int32 qty = 2;\n«|// @gotags: json:"top"»\n int32 lid = 1 «[(g.jsontag) = "top"]|»;'),
    ),
    "tags moved to a trailing comment": (
        crate("""int32 lid = 1 «[(g.moretags) = 'db:"a"'];|; // @gotags: db:"a"»\n int32 qty = 2;"""),
    ),
    "another field's comment": (
        crate('int32 qty = 2; «|// @gotags: json:"top"»\n int32 lid = 1 «[(g.jsontag) = "top"]|»;'), TAG("json"),
    ),
    "a tag removed": (field("int32", """(g.moretags) = 'yaml:"lid"'""", ""), TAG("package")),
    "a tag added": (field("int32", """(g.moretags) = 'db:"a"'""", """(g.moretags) = 'xml:"b" db:"a"'"""),),
    "a new field takes a customname": (
        crate('«|int32 qty = 2;» int32 top = 1 [(g.customname) = "Qty"];'), "generated-name-lost Crate.qty package",
    ),
    "a customname avoids a sibling's name": (
        crate('«|int32 get_qty = 2 [(g.customname) = "Fetch"];» int32 qty = 1;'),
    ),
    "a method meets a field": (
        crate("«|option (g.compare) = true;» int32 compare = 1;"), "generated-name-clash Crate.compare package",
    ),
    "a constant without its prefix": (
        tone("option (g.goproto_enum_prefix) = false; RED = 0;") + "«|message Tone_RED { }»",
    ),
    "the import comes beside a field named size": (f"«|{GOGO}»message Crate {{ int32 size = 1; «|int32 qty = 2;» }}",),
}  # fmt: skip


def message(body):
    return spelt(f"{GOGO}{AMINO}message Lid {{ }} message Crate {{ {body} }}")


SIGNED = "amino-encoding-changed {} wire".format
NAMED = 'option (amino.name) = "depot/Crate";'

AMINO_ROWS = {
    "name changed": (message('option (amino.name) = "depot/«Crate|Box»";'), SIGNED("Crate")),
    "name removed": (message(f"«{NAMED}|»"), SIGNED("Crate")),
    "name added": (message(f"«|{NAMED}»"), SIGNED("Crate")),
    "first annotations": (f"«|{AMINO}»message Crate {{ «|{NAMED}» }}", SIGNED("Crate") + " warning"),
    "message_encoding": (message('«|option (amino.message_encoding) = "key_field";»'), SIGNED("Crate")),
    "field_name set": (message('int32 qty = 1 «|[(amino.field_name) = "n"]»;'), SIGNED("Crate.qty")),
    "field_name spelt out": (message('int32 qty = 1 «|[(amino.field_name) = "qty"]»;'),),
    "field renamed": (message(f"{NAMED} int32 «qty|n» = 1;"), SIGNED("Crate.qty")),
    "field renamed under its key": (message(f'{NAMED} int32 «qty = 1|n = 1 [(amino.field_name) = "qty"]»;'),),
    "field renamed in a message without a name": (message("int32 «qty|n» = 1;"),),
    "dont_omitempty set": (message("int32 qty = 1 «|[(amino.dont_omitempty) = true]»;"), SIGNED("Crate.qty")),
    "dont_omitempty spelt out": (message("int32 qty = 1 «|[(amino.dont_omitempty) = false]»;"),),
    "dont_omitempty on a struct": (message(f"Lid lid = 1 [{VALUE}«|, (amino.dont_omitempty) = true»];"),),
    "encoding": (message('repeated Lid lid = 1 «[(amino.encoding) = "legacy_coins"]|»;'), SIGNED("Crate.lid")),
    "oneof_name": (message('oneof top { Lid lid = 1 [(amino.oneof_name) = "«a|b»"]; }'), SIGNED("Crate.lid")),
}

VENDORING = pytest.mark.parametrize("vendored", [("old", "new"), ()], ids=["vendored", "missing"])


def findings_of(folder, schema, vendored, *flags):
    write_sides(folder, schema)
    for side in vendored:
        write(folder / side, VENDORED)
    return compare(folder, *flags)


@VENDORING
@rows(GOGOPROTO)
def test_gogoproto(tmp_path, schema, expected, vendored):
    assert sorted(map(summary, findings_of(tmp_path, schema, vendored))) == expected


@VENDORING
@rows(AMINO_ROWS)
def test_amino(tmp_path, schema, expected, vendored):
    assert sorted(map(summary, findings_of(tmp_path, schema, vendored, "--level", "wire"))) == expected


def test_a_finding_shows_the_go_type_and_how_to_keep_it(tmp_path):
    (finding,) = findings_of(tmp_path, field("Lid", VALUE, ""), ())
    assert "changed from false to (unset). Go: Lid changes from Lid to *Lid" in finding["message"]
    assert finding["fix"] == "set `(gogoproto.nullable) = false` on lid"


def test_vendoring_the_definitions_changes_nothing(tmp_path):
    schema = message(f'{NAMED} Lid lid = 1 [{VALUE}, (g.customname) = "LID", (g.jsontag) = "top"];')
    assert findings_of(tmp_path, schema, ["new"]) == []


@pytest.mark.parametrize(("imports", "expected"), [(["--include_imports"], [LID]), ([], [])])
def test_a_descriptor_set_is_judged_only_if_it_can_tell_its_options(tmp_path, imports, expected):
    schema = f'{GOGO} message Lid {{ }} message Crate {{ Lid lid = 1 [«{VALUE}, |»(g.customname) = "LID"]; }}'
    findings_of(tmp_path, spelt(schema), ["old"])
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-Iold", "-oold.binpb", *imports, "depot.proto"]
    subprocess.run(protoc, cwd=tmp_path, check=True)
    findings = guard(tmp_path, "compare", "old.binpb", "new", "--format", "json").findings
    assert [summary(it) for it in findings if it["symbol"].startswith("depot.Crate")] == expected


def test_it_hurts_no_other_language(tmp_path):
    assert findings_of(tmp_path, field("Lid", VALUE, ""), (), "--language", "java") == []


def test_a_waiver_approves_the_change(repo):
    repo.commit({"depot.proto": f'syntax = "proto3"; package depot;\n{crate(f"Lid lid = 1 [{VALUE}];")}\n'})
    repo.write({"depot.proto": f'syntax = "proto3"; package depot;\n{crate("Lid lid = 1;")}\n'})
    assert repo.check().code == 1
    assert repo.guard("accept", "--reason", "nobody builds a Crate").code == 0
    assert repo.check().code == 0


def test_the_model_is_not_loaded_without_the_import(tmp_path):
    write_sides(tmp_path, "message Crate { int32 qty = 1; «|int32 size = 2;» }")
    script = "import sys, proto_guard; proto_guard.compare('old', 'new'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "proto_guard.languages.go" in loaded.stdout.split()
    assert [name for name in loaded.stdout.split() if name.endswith((".gogo", ".gogo_changes"))] == []
