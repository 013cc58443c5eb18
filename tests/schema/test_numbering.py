"""Numbers read from text are those that protoc gives."""

import pytest

from proto_guard.schema.numbering import numberings

TEXT = b"""syntax = "proto2";
package a . b;
option (x) = { y: 1; z = 2 };
/* message Hidden { int32 a = 1;
}
*/
message M {
  option max_size = 7;
  optional .a.b.N  n=1 [default = "} ;", (o) = { k: [{v: 2}] }];  // int32 old = 9;
  repeated int32 list = 010;
  map < string , a.N > by_name = 0x10;
  oneof pick { string s = 3; }
  optional group Part = 4 { required bool on = 1; }
  reserved 5, 20 to max; reserved "f1";
  extensions 6 to 7;
  extend Other { optional int32 ext = 100; }
message Inner {
enum E { NEG = -1; }
}
  optional int32 reserved_for = 2;
}
service S { rpc Get (M) returns (M) { option (http) = { get: "/{id}" }; } rpc Put(M) returns (M); }
"""


@pytest.mark.parametrize("text", [TEXT, TEXT.replace(b"/* message Hidden { int32 a = 1;\n}\n*/", b"")])
def test_every_kind_of_statement(text):
    found = numberings(text)
    assert {name: [entry.form for entry in it.entries] for name, it in found.items()} == {
        "a.b.M": [
            (1, "n", "N"), (8, "list", "repeated int32"), (16, "by_name", "map<string,N>"), (3, "s", "string"),
            (4, "Part", "group"), (2, "reserved_for", "int32"),
        ],
        "a.b.M.Part": [(1, "on", "bool")],
        "a.b.M.Inner": [],
        "a.b.M.Inner.E": [(-1, "NEG", "")],
        "a.b.S": [(0, "Get", "rpc"), (0, "Put", "rpc")],
    }  # fmt: skip
    assert found["a.b.M"].reserved == ((5, 5), (20, 2**31 - 1))


@pytest.mark.parametrize("text", [b"", b"}}} ]] ;", b"message {", b"message M { int32 = ; a = 99999999999999999999; ["])
def test_what_is_no_schema_has_none(text):
    assert not any(it.entries for it in numberings(text).values())
