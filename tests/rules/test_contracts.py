"""Contracts that custom options state: Google's annotations, validation constraints and protected options."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from real_runtime import descriptors
from support import guard, write
from verdicts import P2, assert_verdict, compare, file, rows, summary, well_known, write_sides

API = "".join(f'import "google/api/{name}.proto"; ' for name in ("annotations", "client", "field_behavior", "resource"))


def rpc(options, more=""):
    dock = f"service Dock {{ rpc Get(Crate) returns (Crate) {{ {options} }} }}"
    return f"{API}{more} message Crate {{ string id = 1; Crate in = 2; }} {dock}"


def http(rule):
    return rpc(f"option (google.api.http) = {{ {rule} }};")


def behavior(old, new):
    options = (", ".join(f"(google.api.field_behavior) = {word}" for word in words.split()) for words in (old, new))
    return API + "message Crate {{ string id = 1 «{}|{}»; }}".format(*(f"[{text}]" if text else "" for text in options))


def signatures(old, new):
    sides = ("".join(f'option (google.api.method_signature) = "{it}";' for it in side.split()) for side in (old, new))
    return rpc("«{}|{}»".format(*sides))


def resource(body):
    return f'{API} message Crate {{ option (google.api.resource) = {{ type: "x/Crate" {body} }}; }}'


ROUTE, CLIENT = "http-route-changed Dock.Get json", "client-annotation-changed {} package".format
ORDER, UNMARKED = "client-annotation-reordered {} package".format, "behavior-removed Crate.id wire warning"
REQUIRED = "[(google.api.field_behavior) = REQUIRED]"
OPERATION = 'import "google/longrunning/operations.proto";'

GOOGLE = {
    "route added": (rpc('«|option (google.api.http).get = "/v1/crates";»'),),
    "route removed": (rpc('«option (google.api.http).get = "/v1/crates";|»'), ROUTE),
    "route removed with its import": (
        "«"
        + API
        + "|»message M { } service Dock { rpc Get(M) returns (M) { «option (google.api.http).get = '/m';|» } }",
        ROUTE,
    ),
    "verb changed": (http('«put|post»: "/v1/crates"'), ROUTE),
    "custom verb changed": (http('custom { kind: "«HEAD|OPTIONS»" path: "/v1/crates" }'), ROUTE),
    "route moved to additional_bindings": (http('«|get: "/v2/crates" additional_bindings {» get: "/v1/crates" «|}»'),),
    "additional binding removed": (http('get: "/v2/crates" «additional_bindings { get: "/v1/crates" }|»'), ROUTE),
    "body changed": (http('post: "/v1/crates" body: "«*|in»"'), ROUTE),
    "response_body set": (http('get: "/v1/crates" «|response_body: "in"»'), ROUTE),
    "another field bound": (http('get: "/v1/{«id|in.id»}"'), ROUTE),
    "wildcard spelt out": (http('get: "/v1/{id«|=*»}"'),),
    "route widened": (http('get: "/v1/{id=«crates|*»/*}"'),),
    "route widened to any depth": (http('get: "/v1/{id=crates/«*|**»}"'),),
    "route narrowed": (http('get: "/v1/{id=«*|crates»/*}"'), ROUTE),
    "now REQUIRED": (behavior("OPTIONAL", "REQUIRED"), "behavior-required-added Crate.id wire new unshown"),
    "no longer REQUIRED": (behavior("REQUIRED IMMUTABLE", "OPTIONAL"),),
    "behaviors reordered": (behavior("REQUIRED IMMUTABLE", "IMMUTABLE REQUIRED"),),
    "now OUTPUT_ONLY": (behavior("", "OUTPUT_ONLY"), "behavior-restricted Crate.id wire warning"),
    "now IMMUTABLE too": (behavior("REQUIRED", "REQUIRED IMMUTABLE"), "behavior-restricted Crate.id wire warning"),
    "no longer OUTPUT_ONLY": (behavior("OUTPUT_ONLY", "OPTIONAL"), UNMARKED),
    "no longer IDENTIFIER": (behavior("IDENTIFIER IMMUTABLE", "IMMUTABLE"), UNMARKED),
    "OUTPUT_ONLY becomes IDENTIFIER": (behavior("OUTPUT_ONLY IMMUTABLE", "IDENTIFIER"),),
    "REQUIRED field added": (
        f"{API} message Crate {{ «|string id = 1 {REQUIRED};» }}",
        "behavior-required-field-added Crate.id wire new unshown",
    ),
    "REQUIRED field in a new message": (
        f"{API} message Crate {{ «|message Lid {{ string id = 1 {REQUIRED}; }} Lid lid = 1;» }}",
    ),
    "REQUIRED member of an old oneof": (
        f"{API} message Crate {{ oneof o {{ bool a = 1; «|bool b = 2 {REQUIRED};» }} }}",
    ),
    "signature added": (
        rpc('option (google.api.method_signature) = "id"; «|option (google.api.method_signature) = "in";»'),
    ),
    "signature put first": (signatures("id", "in id"), ORDER("Dock.Get")),
    "signatures swapped": (signatures("id in", "in id"), ORDER("Dock.Get")),
    "signature put before one of its types": (signatures("in id", "in in.id id"), ORDER("Dock.Get")),
    "signature put before one of other types": (signatures("in id", "in id,in id"), ORDER("Dock.Get") + " warning"),
    "first signature replaced": (signatures("in id", "in.in id"), CLIENT("Dock.Get")),
    "signature respaced": (rpc('option (google.api.method_signature) = "id,«| »in";'),),
    "signature's arguments reordered": (
        rpc('option (google.api.method_signature) = "«id,in|in,id»";'),
        CLIENT("Dock.Get"),
    ),
    "host changed": (API + 'service Dock { option (google.api.default_host) = "«a|b».example"; }', CLIENT("Dock")),
    "scope added": (API + 'service Dock { option (google.api.oauth_scopes) = "«|b,»a"; }',),
    "scope removed": (API + 'service Dock { option (google.api.oauth_scopes) = "«b,|»a"; }', CLIENT("Dock")),
    "pattern added": (resource('pattern: "a/{a}" «|pattern: "b/{b}"»'),),
    "pattern put first": (resource('«|pattern: "b/{b}"» pattern: "a/{a}"'), ORDER("Crate")),
    "pattern put between": (resource('pattern: ["a/{a}", «|"b/{b}",» "c/{c}"]'), ORDER("Crate") + " warning"),
    "pattern put first on the way from the file to a message": (
        API + "«option (google.api.resource_definition)|message Crate { option (google.api.resource)»"
        ' = { type: "x/Crate" «|pattern: "b/{b}"» pattern: "a/{a}" }; «|}»',
        "client-annotation-reordered depot.proto package",
    ),
    "pattern changed": (resource('pattern: "«a|b»/{a}"'), CLIENT("Crate")),
    "resource moved from the file to a message": (
        API + "«option (google.api.resource_definition)|message Crate { option (google.api.resource)»"
        ' = { type: "x/Crate" pattern: "a/{a}" }; «|}»',
    ),
    "reference changed": (
        API + 'message Crate { string id = 1 [(google.api.resource_reference).«type|child_type» = "x/Crate"]; }',
        CLIENT("Crate.id"),
    ),
    "operation's response changed": (
        rpc('option (google.longrunning.operation_info).response_type = "«Crate|Lid»";', OPERATION),
        CLIENT("Dock.Get"),
    ),
    "operation's response spelt in full": (
        rpc('option (google.longrunning.operation_info).response_type = "«|depot.»Crate";', OPERATION),
    ),
}

# The part of protovalidate's definitions that the rows use.
PROTOVALIDATE = (
    file("buf/validate/validate.proto") + P2 + "package buf.validate;\n" + well_known("descriptor", "duration") + """
    extend google.protobuf.FieldOptions { optional FieldRules field = 1159; }
    extend google.protobuf.OneofOptions { optional OneofRules oneof = 1159; }
    extend google.protobuf.MessageOptions { optional MessageRules message = 1159; }
    message Rule { optional string id = 1; optional string expression = 3; }
    message OneofRules { optional bool required = 1; }
    message MessageRules { repeated Rule cel = 3; repeated MessageOneofRule oneof = 4; }
    message MessageOneofRule { repeated string fields = 1; optional bool required = 2; }
    message EnumRules { optional bool defined_only = 2; }
    enum Ignore { IGNORE_UNSPECIFIED = 0; IGNORE_IF_ZERO_VALUE = 1; IGNORE_ALWAYS = 3; }
    message FieldRules {
      optional Int32Rules int32 = 3; optional StringRules string = 14; optional RepeatedRules repeated = 18;
      optional DurationRules duration = 21; optional bool required = 25; optional Ignore ignore = 27;
      optional EnumRules enum = 16; repeated Rule cel = 23;
    }
    message Int32Rules { optional int32 lt = 2; optional int32 lte = 3; optional int32 gt = 4; optional int32 gte = 5;
      repeated int32 in = 6; repeated int32 not_in = 7; }
    message StringRules { optional uint64 min_len = 2; optional uint64 max_len = 3; optional bool email = 12;
      optional string pattern = 6; }
    message RepeatedRules { optional uint64 min_items = 1; optional FieldRules items = 4; }
    message DurationRules { optional google.protobuf.Duration lt = 3; }"""
)  # fmt: skip


def validated(body):
    return f'import "buf/validate/validate.proto"; {well_known("duration")} message Crate {{ {body} }}{PROTOVALIDATE}'


def constraint(kind, rules):
    return validated(f"{kind} it = 1 [(buf.validate.field) = {{ {rules} }}];")


def added(kind, rules):
    return validated(f"«|{kind} it = 1 [(buf.validate.field) = {{ {rules} }}];»")


ONE_OF = "option (buf.validate.oneof).required = true;"
GROUP = 'option (buf.validate.message).oneof = { fields: ["a", "b"] required: true };'
TIGHTER = "constraint-tightened Crate.it wire new warning unshown"
UNMET = "constrained-field-added Crate.it wire new unshown"
REQUIRED = "constraint-required-added Crate.it wire new unshown"
CONSTRAINTS = {
    "shorter": (constraint("string", "string { max_len: «9|8» }"), TIGHTER),
    "longer": (constraint("string", "string { max_len: «8|9» min_len: «2|1» }"),),
    "two at once": (constraint("string", "string { «max_len: 9 min_len: 1|min_len: 2 max_len: 8» }"), TIGHTER),
    "respelt": (
        constraint("int32", "«ignore: 1 int32: { in: 16 }|int32 < in: [0x10] > ignore: IGNORE_IF_ZERO_VALUE»"),
    ),
    "format added": (constraint("string", "«|string { email: true }»"), REQUIRED),
    "format added to an optional field": (constraint("optional string", "«|string { email: true }»"), TIGHTER),
    "format added to a required field": (constraint("string", "required: true «|string { email: true }»"), TIGHTER),
    "required, in other words": (constraint("string", "«required: true|string { min_len: 1 }»"), TIGHTER),
    "no longer required": (constraint("Crate", "«required: true|»"),),
    "format removed": (constraint("string", "«string { email: true }|»"),),
    "bound made strict": (constraint("int32", "int32 { «lte|lt»: 5 }"), TIGHTER),
    "same bounds, other words": (constraint("int32", "int32 { «gt: 0 lte: 4|gte: 1 lt: 5» }"),),
    "choice withdrawn": (constraint("int32", "int32 { in: [1«, 2|»] }"), TIGHTER),
    "choice added": (constraint("int32", "int32 { in: [1«|, 2»] not_in: [3«, 4|»] }"),),
    "items tightened": (constraint("repeated int32", "repeated { items { int32 { gte: «1|2» } } }"), TIGHTER),
    "duration tightened": (
        constraint("google.protobuf.Duration", "duration { lt { «seconds: 1|nanos: 5» } }"),
        TIGHTER,
    ),
    "exemption withdrawn": (constraint("string", "«ignore: IGNORE_IF_ZERO_VALUE|» string { min_len: 1 }"), REQUIRED),
    "tightened but ignored": (constraint("string", "ignore: IGNORE_ALWAYS string { min_len: «1|2» }"),),
    "oneof required": (validated("oneof it { «|option (buf.validate.oneof).required = true;» bool a = 1; }"), REQUIRED),
    "one more way to fill a required oneof": (validated(f"oneof it {{ {ONE_OF} bool a = 1; «|bool b = 2;» }}"),),
    "new oneof, required": (validated(f"«|oneof it {{ {ONE_OF} bool a = 1; }}»"), UNMET),
    "new message": (validated(f"«|message Lid {{ oneof it {{ {ONE_OF} bool a = 1; }} }} Lid lid = 1;»"),),
    "new fields of which one is required": (
        validated(f"message it {{ «|{GROUP} bool a = 1; bool b = 2;» }}"),
        UNMET,
    ),
    "a required field gains an alternative": (
        validated(f"«|{GROUP} bool b = 2;» bool a = 1 «[(buf.validate.field).required = true]|»;"),
        "constraint-tightened Crate wire new warning unshown",
    ),
    "required field deleted": (
        validated('«bool it = 1 [(buf.validate.field).required = true];|reserved 1; reserved "it";»'),
        "field-deleted Crate.it wire old unshown",
    ),
    "a way to fill a required oneof deleted": (
        validated(f'oneof it {{ {ONE_OF} bool a = 1; «bool b = 2;|» }} «|reserved 2; reserved "b";»'),
        REQUIRED,
        "field-deleted Crate.b package",
    ),
    "value deleted where only defined ones pass": (
        validated(
            'enum Tone { NONE = 0; «RED = 1;|reserved 1; reserved "RED";» }'
            " Tone it = 1 [(buf.validate.field).enum.defined_only = true];"
        ),
        "enum-value-deleted Crate.Tone.RED wire new unshown",
    ),
    "CEL rule added": (
        validated('message it { «|option (buf.validate.message).cel = { expression: "false" };» }'),
        TIGHTER,
    ),
    "CEL rule relabelled": (validated('option (buf.validate.message).cel = { id: "«a|b»" expression: "true" };'),),
    "new field, required": (added("Crate", "required: true"), UNMET),
    "new field, never empty": (added("string", "string { email: true }"), UNMET),
    "new field, never zero": (added("int32", "int32 { in: [1, 2] }"), UNMET),
    "new field, zero allowed": (added("int32", "int32 { gte: 0 lt: 5 }"),),
    "new field, outside a range": (added("int32", "int32 { gt: 5 lt: 1 }"),),
    "new field, outside a range around zero": (added("int32", "int32 { gt: 5 lt: -5 }"), UNMET),
    "new field, zero excluded": (added("int32", "int32 { not_in: [0] }"), UNMET),
    "new list, never empty": (added("repeated int32", "repeated { min_items: 1 }"), UNMET),
    "new list of positive numbers": (added("repeated int32", "repeated { items { int32 { gt: 0 } } }"),),
    "new field, pattern": (added("string", r'string { pattern: "^\\pL+$" }'), UNMET),
    "new field, pattern that may be empty": (added("string", r'string { pattern: "^(?i)[\\w-.]*\\z" }'),),
    "new field, exempt while zero": (added("string", "ignore: IGNORE_IF_ZERO_VALUE string { email: true }"),),
    "new field, required though exempt": (added("string", "ignore: IGNORE_IF_ZERO_VALUE required: true"), UNMET),
    "new field, ignored": (added("string", "ignore: IGNORE_ALWAYS required: true"),),
    "new field, CEL": (
        added("int32", 'cel { expression: "this > 0" }'),
        "constrained-field-added Crate.it wire new warning unshown",
    ),
    "new field with presence": (added("optional string", "string { min_len: 1 }"),),
}

COLUMN = well_known("descriptor") + "extend google.protobuf.FieldOptions { string column = 5000; string note = 5001; }"
PROTECTED = {
    "changed": (COLUMN + 'message Crate { bool a = 1 [(column) = "«a|b»"]; }', "protected-option-changed Crate.a wire"),
    "removed": (COLUMN + 'message Crate { bool a = 1 «[(column) = "a"]|»; }', "protected-option-changed Crate.a wire"),
    "on a new field": (COLUMN + 'message Crate { «|bool a = 1 [(column) = "a"];» }',),
    "another option changed": (COLUMN + 'message Crate { bool a = 1 [(column) = "a", (note) = "«a|b»"]; }',),
}


@rows(GOOGLE)
def test_google_annotations(tmp_path, schema, expected):
    write_sides(tmp_path, schema)
    assert list(map(summary, compare(tmp_path))) == expected


UNDEFINED = {
    **{
        name: GOOGLE[name] for name in GOOGLE if name.startswith(("no", "route moved", "route narrowed", "pattern put"))
    },
    **{name: GOOGLE[name] for name in ("signature put first", "host changed", "REQUIRED field added")},
    "values of the wrong shape": (
        rpc("option (google.api.http) = «7|{ get: 1 custom: 2 additional_bindings: 3 }»;")
        + "message Lid { option (google.api.resource) = «{ type: {} pattern: 1 }|{ type: {} pattern: [2, {}] }»; }",
    ),
}


@rows(UNDEFINED)
def test_google_annotations_without_their_definitions(tmp_path, schema, expected):
    write_sides(tmp_path, schema.replace(API, 'import "absent/options.proto";'))
    assert list(map(summary, compare(tmp_path))) == expected


@rows(CONSTRAINTS)
def test_constraints(tmp_path, schema, expected):
    assert_verdict(tmp_path, schema, expected)


def test_constraints_without_their_definitions_do_not_stop_the_other_rules(tmp_path):
    field = "«int64|int32» a = 1 [(buf.validate.field).required = «true|false»];"
    write_sides(tmp_path, f'import "buf/validate/validate.proto"; message Crate {{ {field} }}')
    assert list(map(summary, compare(tmp_path))) == ["field-type-changed Crate.a wire new"]


def without_definitions(folder, *sides):
    write(folder, {f"{side}/buf/validate/validate.proto": None for side in sides})


@rows(CONSTRAINTS)
def test_constraints_are_the_same_without_their_definitions(tmp_path, schema, expected):
    write(tmp_path, {"proto-guard.toml": 'exclude = ["buf"]'})
    write_sides(tmp_path, schema)
    with_definitions = compare(tmp_path)
    assert sorted(map(summary, with_definitions)) == sorted(expected)
    for sides in (["old"], ["new"], ["old", "new"]):
        write_sides(tmp_path, schema)
        without_definitions(tmp_path, *sides)
        assert compare(tmp_path) == with_definitions, sides


def unvendored(kind, options):
    return f'import "validate/validate.proto"; message Crate {{ {kind} it = 1 [{options}]; }}'


def unvendored_addition(body):
    return f'import "validate/validate.proto"; message Crate {{ «|{body}» }}'


UNVENDORED = {
    "new message field": (unvendored_addition("Crate it = 1 [(validate.rules).message.required = true];"), UNMET),
    "new text": (unvendored_addition("string it = 1 [(validate.rules).string.uuid = true];"), UNMET),
    "new, exempt": (unvendored_addition("string it = 1 [(validate.rules).string = {len: 2 ignore_empty: true}];"),),
    "new oneof": (unvendored_addition("oneof it { option (validate.required) = true; bool a = 1; }"), UNMET),
    "new member": (unvendored_addition("oneof o { Crate it = 1 [(validate.rules).message.required = true]; }"),),
    "new text, not validated": (
        unvendored_addition("option (validate.disabled) = true; string it = 1 [(validate.rules).string.len = 2];"),
    ),
    "validation switched on": (
        'import "validate/validate.proto"; message Crate { «option (validate.disabled) = true;|»'
        " string it = 1 [(validate.rules).string.len = 2]; }",
        "constraint-tightened Crate wire new warning unshown",
        REQUIRED,
    ),
    "lower limit": (unvendored("int32", "(validate.rules).int32.lte = «100|10»"), TIGHTER),
    "higher limit": (unvendored("int32", "(validate.rules).int32.lte = «10|100»"),),
    "whole limits of a float are no integers": (
        unvendored("float", "(validate.rules).float.«gt = 0|gte = 1»"),
        TIGHTER,
    ),
    "one choice of two left": (
        unvendored("string", '(validate.rules).string.in = "a" «, (validate.rules).string.in = "b"|»'),
        TIGHTER,
    ),
    "a second choice": (unvendored("string", '(validate.rules).string = { in: «"a"|["a", "b"]» }'),),
    "exemption under its newer name": (
        unvendored("string", "(buf.validate.field).ignore = «IGNORE_IF_UNPOPULATED|IGNORE_IF_ZERO_VALUE»"),
    ),
    "another package's option": (unvendored("int32", "(rules).int32.lte = «100|10»"),),
    "limit that is no number": (unvendored("int32", "(validate.rules).int32.lte = «100|MAX»"), TIGHTER),
}


@rows(UNVENDORED)
def test_unvendored_constraints(tmp_path, schema, expected):
    write_sides(tmp_path, schema)
    assert list(map(summary, compare(tmp_path))) == expected


@pytest.mark.parametrize(("limit", "imports", "rules"), [(9, True, 0), (8, True, 1), (9, False, 0)])
def test_a_descriptor_set_beside_unvendored_constraints(tmp_path, limit, imports, rules):
    write_sides(tmp_path, constraint("string", f"string {{ max_len: «9|{limit}» }}"))
    without_definitions(tmp_path, "new")
    files = descriptors(tmp_path / "old", ["depot.proto"])
    write(tmp_path, {"old.binpb": FileDescriptorSet(file=files if imports else files[-1:]).SerializeToString()})
    result = guard(tmp_path, "compare", "old.binpb", "new", "--format", "json")
    assert [rule for rule in result.rules if rule != "file-deleted"] == ["constraint-tightened"] * rules


@rows(PROTECTED)
def test_protected_options_without_their_definitions(tmp_path, schema, expected):
    write(tmp_path, {"proto-guard.toml": 'protected_options = ["depot.column"]\nexclude = ["column.proto"]'})
    for lacking in (["old"], ["new"], ["old", "new"]):
        write_sides(tmp_path, schema.replace(COLUMN, 'import "column.proto";') + file("column.proto") + COLUMN)
        write(tmp_path, {f"{side}/column.proto": None for side in lacking})
        assert list(map(summary, compare(tmp_path))) == expected, lacking


@rows(PROTECTED)
def test_protected_options(tmp_path, schema, expected):
    write(tmp_path, {"proto-guard.toml": 'protected_options = ["depot.column"]'})
    assert_verdict(tmp_path, schema, expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("required", "true"),
        ("bool.const", "false"),
        ("string.in", '["a", "it\'s"]'),
        ("string.pattern", r'"^é\\d\"\n"'),
        ("string.const", '"true"'),
        ("string.well_known_regex", "KNOWN_REGEX_HTTP_HEADER_NAME"),
        ("bytes.prefix", r'"\001a\377"'),
        ("float.in", "[0.1, 5]"),
        ("double.lt", "0.10000000149011612"),
        ("double.gt", "-inf"),
        ("duration.lt", "{seconds: 5, nanos: 1}"),
        ("cel", '[{id: "a", expression: "this > 1"}]'),
    ],
)
def test_a_constraint_is_shown_as_it_is_written(tmp_path, name, value):
    scope, _, last = name.rpartition(".")
    rules = f"{scope} {{ {last}: {value} }}" if scope else f"{last}: {value}"
    write_sides(tmp_path, unvendored("string", f"(buf.validate.field) = {{ int32 {{ gt: 0 }} «|{rules}» }}"))
    [finding] = compare(tmp_path)
    assert finding["message"].endswith(f"({name}: (none) -> {value})")


def test_the_change_of_a_constraint_keeps_the_spelling_that_waivers_have(tmp_path):
    rules = 'required: true string { in: "a" } duration { lt { seconds: 5 } }'
    write_sides(tmp_path, unvendored("string", f"(buf.validate.field) = {{ int32 {{ gt: 0 }} «|{rules}» }}"))
    [finding] = compare(tmp_path)
    assert finding["change"] == "duration.lt: (none) -> 5.0, required: (none) -> True, string.in: (none) -> ['a']"
