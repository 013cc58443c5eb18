"""Options that are read from the text equal those that protoc compiles."""

import pytest
from support import guard, proto, write
from verdicts import well_known

from proto_guard.schema.compiler import Compiler
from proto_guard.schema.imports import ImportPaths
from proto_guard.schema.options import both_values, custom_option, option_anywhere, unread_options_differ
from proto_guard.sources.snapshot import FolderSnapshot

KINDS = ("File", "Message", "Field", "Oneof", "Enum", "EnumValue", "Service", "Method")
DEFINITIONS = proto(
    well_known("descriptor")
    + "".join(f"extend google.protobuf.{kind}Options {{ optional int32 on_{kind} = 5000; }}" for kind in KINDS)
    + """
    extend google.protobuf.FieldOptions { optional Spec spec = 5001; repeated Spec specs = 5002; }
    extend Spec { optional int32 extra = 100; }
    enum Tone { option allow_alias = true; RED = 0; BLUE = 1; NAVY = 1; }
    message Spec {
      optional string text = 1; optional bytes data = 2; optional int64 n = 3; optional float f = 4;
      optional double d = 5; optional bool on = 6; optional Tone tone = 7; optional Spec inner = 8;
      repeated int32 ns = 9; repeated Spec more = 10; map<string, int32> counts = 11; extensions 100;
    }""",
    "proto2",
    "depot.opts",
)


def compiled(folder, body, *, defined=False, definitions=DEFINITIONS):
    files = {"depot.proto": proto(f'import "opts.proto"; {body}', "proto2", "depot.v1")}
    write(folder, {**files, "opts.proto": definitions} if defined else files)
    [file] = Compiler(FolderSnapshot(folder), ImportPaths()).compile(files)
    return file


def field_with(options):
    return f"message Crate {{ optional int32 qty = 1 [{options}]; }}"


def both_ways(tmp_path, options, definitions=DEFINITIONS):
    """The field without its options' definitions, and with them."""
    unread = compiled(tmp_path / "unread", field_with(options))
    read = compiled(tmp_path / "read", field_with(options), defined=True, definitions=definitions)
    return unread.messages[0].fields[0], read.messages[0].fields[0]


SELF_EVIDENT = [
    "(depot.opts.spec).inner.inner.n = 1, (opts.spec).on = true, deprecated = true, (.depot.opts.spec).tone = BLUE",
    "( opts . spec ) . /* ] */ n = - 0x1F",
    "(opts.spec) = { n: 017; inner < d: -1.5e-3 >, more: [{ n: 1 }, { }] more { on: False } }",
    "(opts.spec) = { inner { } ns: [] }, (opts.spec).n = 9223372036854775807",
    "(opts.spec).ns = 2, (opts.spec).ns = 1",
    r"""(opts.spec).text = "a\n\x41\101\"];" /* and */ '\'\\u0041\u00e9\ud83d\ude00\U0001F600é\?'""",
    r'(opts.spec).data = "\377\0"',
    "(opts.spec).(opts.extra) = 1, (opts.spec).inner = { [depot.opts.extra]: 2 }",
    "(opts.specs) = { n: 1 }, (opts.specs) = { n: 2 }",
    "(opts.spec) = { d: -inf f: .5 }",
]
TYPED = [
    "(opts.spec) = { tone: 1 on: t ns: 1 d: 1 f: 0.1 data: 'a' text: 'a' inner { tone: NAVY on: 0 d: inf f: 1e99 } }",
    "(opts.spec) = { counts { key: 'b' value: 1 } counts { key: 'a' } counts { value: 2 } }",
    "(opts.specs) = { more { } }",
]


@pytest.mark.parametrize("options", SELF_EVIDENT + TYPED)
def test_the_text_gives_what_protoc_gives(tmp_path, options):
    unread, read = both_ways(tmp_path, options)
    name = "depot.opts.specs" if "specs" in options else "depot.opts.spec"
    expected = custom_option(read, name)
    assert expected
    assert repr(option_anywhere(unread, name, read)) == repr(expected)
    assert (option_anywhere(unread, name) == expected) == (options in SELF_EVIDENT)


def test_a_zero_that_proto3_implies_is_not_set(tmp_path):
    spec = "message Spec { int32 n = 1; optional int32 m = 2; string s = 3; repeated int32 ns = 4; Spec in = 5; }"
    definitions = well_known("descriptor") + spec + "extend google.protobuf.FieldOptions { Spec spec = 5001; }"
    unread, read = both_ways(tmp_path, "(spec) = { n: 0 m: 0 s: '' ns: 0 in { } }", proto(definitions))
    expected = {"m": 0, "ns": [0], "in": {}}
    assert option_anywhere(unread, "depot.spec", read) == custom_option(read, "depot.spec") == expected


EVERYWHERE = """
option (opts.on_File) = 1;
message option {
  option (opts.on_Message) = 2;
  map<string, int32> group = 1 [(opts.on_Field) = 3];
  oneof rpc { option (opts.on_Oneof) = 4; int32 extend = 2 [default = -1, (opts.on_Field) = 5]; }
  optional group Lid = 3 [(opts.on_Field) = 6] {
    option (opts.on_Message) = 7; optional int32 n = 1 [(opts.on_Field) = 8];
  }
  enum Tone { option (opts.on_Enum) = 9; RED = -1 [(opts.on_EnumValue) = 10]; BLUE = 0; };
  extensions 50 to 60;
  extend .depot.v1.option { optional int32 inner = 50 [(opts.on_Field) = 11]; }
}
extend .depot.v1.option { optional int32 outer = 51 [(opts.on_Field) = 12]; }
service Dock {
  rpc Plain(.depot.v1.option) returns (.depot.v1.option);
  rpc Load(stream .depot.v1.option) returns (.depot.v1.option) { option (opts.on_Method) = 13; }
  option (opts.on_Service) = 14;
}"""


def test_each_setting_is_found_on_its_own_element(tmp_path):
    def values(file):
        elements = [file, *file.symbols.values(), *file.services[0].methods, *file.all_enums[0].values]
        elements += [member for message in file.all_messages for member in (*message.fields, *message.oneofs)]
        return [option_anywhere(it, f"depot.opts.on_{type(it).__name__}") for it in elements]

    found = values(compiled(tmp_path / "unread", EVERYWHERE))
    assert found == values(compiled(tmp_path / "read", EVERYWHERE, defined=True))
    assert sorted(filter(None, found)) == list(range(1, 15))


@pytest.mark.parametrize(("name", "value"), [("depot.v1.x", 1), ("depot.x", 1), ("x", 1), ("yard.x", None)])
def test_a_relative_name_stands_for_options_in_the_scopes_around_it(tmp_path, name, value):
    assert option_anywhere(compiled(tmp_path, field_with("(x) = 1")).messages[0].fields[0], name) == value


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("(a.b).c = 1, (d) = 1", "(a.b).c = 2, (d) = 1", {"a.b"}),
        ("(a.b) = 1", "(d) = 1", {"a.b", "d"}),
        ("(a.b) = 1", "deprecated = true", {"a.b"}),
        ("(a.b) = 1", "(a.b) = true", {"a.b"}),
        ("(a.b) = 1, (a.b) = 2", "(a.b) = 2, (a.b) = 1", {"a.b"}),
        ("(a.b) = { 1 2 }", "(a.b) = { 1 3 }", {"a.b"}),
        ("(a.b).c = 16, (a.b).d = 'xy', (e) = -nan", '(e) = -NaN, (a.b) = { d: "x" "y" c: [0x10] }', set()),
        ("(opts.x) = 1", "(.depot.opts.x) = 1", set()),
    ],
)
def test_which_unread_options_changed(tmp_path, old, new, changed):
    files = compiled(tmp_path / "old", field_with(old)), compiled(tmp_path / "new", field_with(new))
    old_field, new_field = (file.messages[0].fields[0] for file in files)
    names = ("a.b", "d", "e", "depot.opts.x")
    values = {name: both_values(old_field, new_field, name) for name in names}
    assert {name for name, (before, after) in values.items() if repr(before) != repr(after)} == changed


def test_an_option_that_moves_to_another_element_changed(tmp_path):
    body = "message Crate {{ optional bool a = 1 {}; optional bool b = 2 {}; }}".format
    old, new = compiled(tmp_path / "old", body("[(x) = 1]", "")), compiled(tmp_path / "new", body("", "[(x) = 1]"))
    assert unread_options_differ(old, new)


def test_another_edit_leaves_equal_definitions_unpaired(tmp_path):
    old = compiled(tmp_path / "old", field_with("(x) = 1"))
    new = compiled(tmp_path / "new", "message Lid { } // new\n" + field_with("(x)=1"))
    assert not unread_options_differ(old, new)


@pytest.mark.parametrize(
    "setting",
    [
        " = 5", " = { string: 5 }", " = { string { min_len: 'a' max_len: [1, 2] } }", ".string.min_len.x = 1", " = -",
        ".int32 = { gt: A lt: { } in: { } }", ".duration.lt.seconds = 'a'", " = { 'a': \" }", "", ".cel = 1e",
        f".float.gt = {'9' * 5000}", f"{' . a' * 2000} = 1", r".string.const = '\ud800\U00110000\x'",
    ],
    ids=lambda setting: setting[:30],
)  # fmt: skip
def test_a_constraint_that_no_compiler_would_take_still_gets_a_verdict(tmp_path, setting):
    sound = "(buf.validate.field) = { string { min_len: 1 max_len: 2 } int32 { gt: 1 lt: 5 in: 1 } }"
    odd = f"int32 a = 1 [(buf.validate.field){setting}];\nint32 b = 2 [(buf.validate.field){setting}];"
    for side, fields in (("sound", f"int32 a = 1 [{sound}];"), ("odd", odd)):
        text = proto(f'import "buf/validate/validate.proto"; message Crate {{ {fields} }}')
        write(tmp_path / side, {"depot.proto": text})
    assert guard(tmp_path, "compare", "sound", "odd").code in (0, 1)
    assert guard(tmp_path, "compare", "odd", "sound").code == 1  # b is deleted
