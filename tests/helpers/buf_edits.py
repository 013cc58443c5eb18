"""Edits of every kind, to put before both buf and us. Each is written as a row of `verdicts.py`.

Each gets a file `@.proto` and a package `@` of its own, where `@` stands for a name that no other edit has.
"""

from verdicts import E23, E24, P2, P3, file

TEXT_OPTIONS = (
    "csharp_namespace go_package java_outer_classname java_package objc_class_prefix php_class_prefix "
    "php_metadata_namespace php_namespace ruby_package swift_prefix"
)
SWITCHES = "cc_enable_arenas cc_generic_services java_generic_services java_multiple_files py_generic_services"
BEST_EFFORT = "«|option features.json_format = LEGACY_BEST_EFFORT;»"
DOCK = "message M { } message N { bool a = 1; } message O { string a = 1; } message P { } service Dock { rpc Load%s }"
TYPES = " message N { bool a = 1; } message O { string a = 1; } message P { bool a = 1; } enum E { Z = 0; A = 1; }"
EVERYTHING = "message M@ { enum E { Z = 0; } extensions 1; } extend M@ { optional bool x = 1; } service S@ { }"
USED = "message M@ { M@ a = 1; } service S@ { rpc Load(M@) returns (M@); }"
SECOND = file("@b.proto")
# buf misses the deletion of a package's last message, enum, extension or service.
OTHERS = file("@d.proto") + P2 + EVERYTHING.replace("@", "").replace(" x ", " y ")


def m(body, first=""):
    return f"{first}message M {{ {body} }}"


def e(body, first=""):
    return f"{first}enum E {{ Z = 0; {body} }}"


def swapped(one, other, first=""):
    """Two fields, whose numbers stand at `%s`."""
    return m(f"{one % '«1|2»'}; {other % '«2|1»'};", first)


def extended(body):
    return P2 + f"message M {{ extensions 1 to 9; }} message N {{ extensions 1 to 9; }} {body}"


EDITS = {
    "nothing but additions": m("bool a = 1; «|bool b = 2;»") + e("«|A = 1;»") + "«|message N { }»",
    **{name: f'option {name} = "«A|B»";' for name in TEXT_OPTIONS.split()},
    **{name: f"option {name} = «false|true»;" for name in SWITCHES.split()},
    "optimize_for": "option optimize_for = «SPEED|CODE_SIZE»;",
    "implied option": '«|option java_package = "@";»',
    "harmless syntax": f"«{P3}|{E23}»" + m("repeated bool a = 1;"),
    "required respelt": f"«{P2}|{E23}»" + m("«required|» bool a = 1 «|[features.field_presence=LEGACY_REQUIRED]»;"),
    "proto2 to proto3": f"«{P2}|{P3}»" + m("«optional|» string a = 1;") + e(""),
    "proto3 to proto2": f"«{P3}|{P2}»" + m("«|optional» string a = 1;") + e(""),
    "edition 2024": f"«{E23}|{E24}»" + m("string a = 1;"),
    "last import of a well-known type": '«import "google/protobuf/empty.proto";|»',
    # Files and packages
    "package changed": "package @«|.next»;\n" + m(""),
    "package changed, with uses": "package @«|.next»;\n" + USED,
    "package left": P2 + "package @«|.next»;\n" + EVERYTHING + OTHERS,
    "package changed, used elsewhere": "package @.«a|b»;\nmessage N { }" + SECOND + 'import "@.proto"; '
    + m("@.«a|b».N n = 1;") + "service S { rpc Load(@.«a|b».N) returns (M); }",
    "file deleted": "«" + SECOND + P2 + EVERYTHING + "|»" + OTHERS,
    "empty file deleted": "«" + SECOND + "|»",
    "package deleted": "«" + SECOND + P2 + "package @.gone;\n" + EVERYTHING + "|»",
    "empty package deleted": "«" + SECOND + "package @.gone;|»",
    "file moved": file("@«b|c».proto") + USED,
    "file moved and edited": file("@«b|c».proto") + m("«bool a|string b» = 1;"),
    "file moved to another package": file("@«b|c».proto") + "package @«|.next»;\n" + USED,
    "file merged into another": "«" + SECOND + "|»" + USED,
    # Definitions
    "message deleted": "«message N { }|»" + OTHERS,
    "message deleted, with nested": P2 + f"«message N {{ {EVERYTHING.partition('service')[0]} }}|»" + OTHERS,
    "nested message deleted": m("«message N { }|»"),
    "enum deleted": "«enum E { Z = 0; }|»" + OTHERS,
    "service deleted": m("") + "«service S { rpc Load(M) returns (M); }|»",
    "empty service deleted": "«service R { }|»" + OTHERS,
    "message renamed": m("«N|O» a = 1;") + "message «N|O» { enum E { Z = 0; } E e = 1; }",
    "enum renamed": m("«E|F» a = 1;") + "enum «E|F» { Z = 0; }",
    "map's value renamed": m("map<bool, «N|O»> a = 1;") + "message «N|O» { }",
    "request renamed": "message «N|O» { } message M { } service S { rpc Load(«N|O») returns (M); }",
    "response renamed": "message «N|O» { } message M { } service S { rpc Load(M) returns («N|O»); }",
    "definitions moved": P2 + f"«{EVERYTHING}|»" + SECOND + P2 + f"«|{EVERYTHING}»",
    "moved behind import public": '«message M { }|import public "@b.proto";»' + SECOND + "«|message M { }»",
    # Fields
    "field deleted": m("«bool a = 1;|»"),
    "field deleted, number reserved": m("«bool a = 1|reserved 1»;"),
    "field deleted, name reserved": m('«bool a = 1|reserved "a"»;'),
    "field retired": m('«bool a = 1|reserved 1; reserved "a"»;'),
    "required field retired": m('«required bool a = 1|reserved 1; reserved "a"»;', P2),
    "map deleted": m("«map<bool, bool> a = 1;|»"),
    "group deleted": m("«optional group G = 1 { }|»", P2),
    "oneof retired": m('«oneof o { bool a = 1; }|reserved 1; reserved "a";»'),
    "field deleted and shifted over": m("«bool a = 1;|» string b = «2|1»;"),
    "field replaced": m("«bool a|repeated string b» = 1;"),
    "field renumbered": m("bool a = «1|2»;"),
    "field renumbered, number reserved": m("bool a = «1|2; reserved 1»;"),
    "required field renumbered": m("required bool a = «1|2»;", P2),
    "fields shifted": m("«|bool c = 1;» bool a = «1|2»; bool b = «2|3»;"),
    "numbers swapped": swapped("bool a = %s", "bool b = %s"),
    "types swapped": swapped("bool a = %s", "repeated string b = %s"),
    "labels swapped": swapped("required int32 a = %s", "optional int32 b = %s [default = 4]", P2),
    "jstype swapped": swapped("int64 a = %s [jstype = JS_STRING]", "int64 b = %s"),
    "strings swapped": swapped("string a = %s [features.utf8_validation = NONE, ctype = CORD]", "string b = %s", E23),
    "swapped out of a oneof": m("oneof o { bool a = «1|2»; } bool b = «2|1»;"),
    "field renamed": m("bool «a|b» = 1;"),
    "field renamed, JSON name kept": m('bool «a|b» = 1 [json_name = "a"];'),
    "map renamed": m("map<bool, bool> «a|b» = 1;"),
    "group renamed": m("optional group «G|H» = 1 { }", P2),
    "JSON name": m('bool a = 1 «|[json_name = "b"]»;'),
    **{
        f"{old} to {new}": m(f"«{old}|{new}» a = 1;") + TYPES
        for old, new in (
            ("bool", "string"), ("int32", "int64"), ("int32", "sint32"), ("string", "bytes"), ("bytes", "string"),
            ("int32", "E"), ("E", "int32"), ("N", "bytes"), ("int32", "N"), ("N", "O"), ("N", "P"),
            ("bool", "repeated bool"), ("repeated string", "string"), ("optional bool", "bool"),
            ("bool", "optional bool"), ("N", "optional N"), ("repeated N", "map<bool, bool>"),
            ("map<bool, bool>", "map<bool, string>"), ("map<bool, bool>", "map<bool, N>"),
        )
    },
    "map to its entries": m("«map<bool, bool>|repeated N» a = 1;") + "message N { bool key = 1; bool value = 2; }",
    "made required": m("«optional|required» bool a = 1;", P2),
    "made optional": m("«required|optional» bool a = 1;", P2),
    "required to repeated": m("«required|repeated» bool a = 1;", P2),
    "required field added": m("«|required bool a = 1;»", P2),
    "delimited": m("M a = 1 «|[features.message_encoding = DELIMITED]»;", E23),
    "packed": m("repeated bool a = 1 «|[packed = false]»;"),
    "default": m("optional int32 a = 1 [default = «1|2»];", P2),
    "default and type": m("optional «int32|string» a = 1 «[default = 1]|»;", P2),
    "required field's default": m("required int32 a = 1 [default = «1|2»];", P2),
    "ctype": m("bytes a = 1 «|[ctype = CORD]»;"),
    "ctype made public": m("bytes a = 1 «[ctype = STRING_PIECE]|»;"),
    "jstype": m("int64 a = 1 «|[jstype = JS_NUMBER]»;"),
    "UTF-8": m("string a = 1 «|[features.utf8_validation = NONE]»;", E23),
    "Java's UTF-8": P2 + "«|option java_string_check_utf8 = true;»" + m("optional string a = 1;"),
    "into a oneof": m("«|oneof o {» bool a = 1; «|}»"),
    "two into a oneof": m("«|oneof o {» M a = 1; M b = 2; «|}»"),
    "out of a oneof": m("«oneof o {|» bool a = 1; «}|»"),
    "oneof renamed": m("oneof «o|p» { bool a = 1; }"),
    # Messages and extensions
    "descriptor accessor": m("«|option no_standard_descriptor_accessor = true;»"),
    "message's JSON format": m(BEST_EFFORT, E23),
    "file's JSON format": E23 + BEST_EFFORT + m("") + e(""),
    "reserved number dropped": m("«reserved 1;|»"),
    "reserved name dropped": m('«reserved "a";|»'),
    "reserved number reused": m("«reserved 1|bool a = 1»;"),
    "reserved name reused": m('«reserved "a"|bool a = 1»;'),
    "extension range shrunk": m("extensions 1 to «9|5»;", P2),
    "extension deleted": extended("extend M { «optional bool a = 1;|» optional bool b = 2; }"),
    "group extension deleted": extended("extend M { «optional group G = 1 { }|» optional bool b = 2; }"),
    "extension renamed": extended("extend M { optional bool «a|b» = 1; }"),
    "extension renumbered": extended("extend M { optional bool a = «1|2»; }"),
    "extensions swapped": extended("extend M { optional bool a = «1|2»; optional string b = «2|1»; }"),
    "extension retyped": extended("extend M { optional «bool|string» a = 1; }"),
    "extendee changed": extended("extend «M|N» { optional bool a = 1; }"),
    "field to extension": m("«optional bool a = 1;|extensions 1; extend M { optional bool a = 1; }»", P2),
    "extension to field": m("«extensions 1; extend M { optional bool a = 1; }|optional bool a = 1;»", P2),
    # Enums
    "enum closed": E23 + "enum E { «|option features.enum_type = CLOSED;» Z = 0; }",
    "enum's JSON format": e(BEST_EFFORT, E23),
    "value deleted": e("«A = 1;|»"),
    "value deleted, number reserved": e("«A = 1|reserved 1»;"),
    "value deleted, name reserved": e('«A = 1|reserved "A"»;'),
    "value retired": e('«A = 1|reserved 1; reserved "A"»;'),
    "value deleted and shifted over": e("«A = 1;|» B = «2|1»;"),
    "value renamed": e("«A|B» = 1;"),
    "value renumbered": e("A = «1|2»;"),
    "values swapped": e("A = «1|2»; B = «2|1»;"),
    "alias deleted": e("A = 1; «option allow_alias = true; B = 1;|»"),
    "default value renumbered": m("optional E a = 1 [default = A];", P2) + e("A = «1|2»;"),
    "first value changed": m("optional E a = 1;", P2) + "enum E { «A = 1; B = 2|B = 2; A = 1»; }",
    "enum's reserved number dropped": e("«reserved 1;|»"),
    "enum's reserved name reused": e('«reserved "A"|A = 1»;'),
    # RPCs
    "RPC deleted": m("") + "service Dock { «rpc Load(M) returns (M);|» }",
    "RPC renamed": DOCK % "«|All»(M) returns (M);",
    "client streaming": DOCK % "(«|stream» M) returns (M);",
    "server streaming": DOCK % "(M) returns («|stream» M);",
    "request changed": DOCK % "(«N|O») returns (M);",
    "response changed": DOCK % "(M) returns («N|O»);",
    "request swapped for its like": DOCK % "(«M|P») returns (M);",
    "weaker idempotency": DOCK % "(M) returns (M) { «option idempotency_level = IDEMPOTENT;|» }",
    "stronger idempotency": DOCK % "(M) returns (M) { «|option idempotency_level = IDEMPOTENT;» }",
}  # fmt: skip
