"""Reading the user's files, and recognising a wrong type."""

import os

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from support import write

from proto_guard.errors import CannotJudge
from proto_guard.replay.fit import misfit, wrong_type
from proto_guard.replay.inputs import Record, read_records
from proto_guard.replay.parsing import parse
from proto_guard.replay.redaction import Redaction

FIELD = FieldDescriptorProto(name="qty", number=7, json_name="qty").SerializeToString()


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*inputs, delimited=False):
    return list(read_records(inputs, delimited=delimited))


def test_a_folder_is_read_in_order_and_by_suffix(tmp_path):
    lines = '\ufeff{"a":1}\r\n\r\n{"a":2}'.encode("utf-16-le")
    write(tmp_path, {"d/b/x.bin": b"", "d/a.JSON": "{}", "d/.keep": "", "d/c.jsonl": lines, "d/e.txtpb": "a: 1"})
    assert [(it.where.replace(os.sep, "/"), it.encoding, it.data) for it in read("d")] == [
        ("d/a.JSON", "json", b"{}"),
        ("d/b/x.bin", "binary", b""),
        ("d/c.jsonl:1", "json", b'{"a":1}'),
        ("d/c.jsonl:3", "json", b'{"a":2}'),
        ("d/e.txtpb", "text", b"a: 1"),
    ]


def test_a_stream_is_split_wherever_the_reads_end(tmp_path):
    write(tmp_path, {"s": (b"\x81\x01" + b"a" * 129 + b"\0") * 2000 + b"\x80\x80\x10" + b"b" * 2**18})
    records = read("s", delimited=True)
    assert [it.data for it in records] == [b"a" * 129, b""] * 2000 + [b"b" * 2**18]
    assert records[-1].where == "s, message 4001 at byte 264000"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\1a\5ab", "s, message 2 at byte 2: the stream is cut off after 2 of its 5 bytes"),
        (b"\1a\x80", "s, message 2 at byte 2: the stream is cut off inside its length"),
        (b"\xff\xff\xff\xff\x7fabc", "message 1 at byte 0: its length is given as over 256 MiB"),
        (b"\x80" * 11, "its length is given as over"),
        (b"", "there is no message in s"),
    ],
)
def test_a_damaged_stream_says_where(tmp_path, data, cause):
    write(tmp_path, {"s": data})
    with pytest.raises(CannotJudge, match=cause):
        read("s", delimited=True)


def test_nothing_to_read_is_an_error(tmp_path):
    write(tmp_path, {"d/.keep": ""})
    with pytest.raises(CannotJudge, match="the folder d holds no file"):
        read("d")
    with pytest.raises(CannotJudge, match="gone does not exist"):
        read("d", "gone")


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_text_is_read_alike_with_any_line_end(end):
    text = f"\ufeff# it's one{end}name: 'a\rb' # isn't it{end}number: 12\n"
    assert parse(FieldDescriptorProto, text.encode(), "text") == FieldDescriptorProto(name="a\rb", number=12)


@pytest.mark.parametrize(
    ("data", "encoding", "why"),
    [
        (FIELD + b"\xf8\x07\x01\xf0\x07\x01", "binary", None),
        (b"", "binary", None),
        (b"\xf8\x07\x01", "binary", "1 of its 1 fields are unknown"),
        (b"\x08\x01\x18\x01", "binary", "another wire type"),
        (FIELD[:-1], "binary", "does not parse"),
        (b'{"name": "a", "later": 1}', "json", None),
        (b'{"colour": "red"}', "json", "unknown"),
        (b"[]", "json", "not a JSON object"),
        (b"name: 'a' later: 1", "text", None),
        (b"colour: 1", "text", "colour"),
    ],
)
def test_a_wrong_type_is_told_from_unknown_fields(data, encoding, why):
    found = misfit(Record(data, encoding, "f"), FieldDescriptorProto)
    assert why in found if why else found is None


def test_a_stream_is_told_from_one_message(tmp_path):
    one = FileDescriptorProto(name="bin.proto").SerializeToString()
    write(tmp_path, {"stream": (bytes([len(FIELD)]) + FIELD) * 3, "one": one})
    assert not any(misfit(it, FieldDescriptorProto) for it in read("stream", delimited=True))
    for [record, *_], message_class, remedy in (
        (read("stream"), FieldDescriptorProto, "pass --delimited"),
        (read("one", delimited=True), FileDescriptorProto, "leave out --delimited"),
    ):
        assert misfit(record, message_class)
        assert wrong_type(record, message_class, Redaction([], [], list)).remedy.endswith(remedy)
