"""Reading the user's files, in every form."""

import base64
import gzip
import json
import os

import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from support import write

from proto_guard.errors import CannotJudge
from proto_guard.replay import framings, inputs
from proto_guard.replay.fit import fit
from proto_guard.replay.inputs import Form, Record, read_batches
from proto_guard.replay.parsing import parse

FIELD = FieldDescriptorProto(name="qty", number=7, json_name="qty").SerializeToString()
MESSAGES = [b"\x08\x01", b"\x0a\x03\xfb\xff\xfe", b"\x0a\x81\x01" + b"a" * 129] * 1500 + [b"b" * 2**18]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    return crc ^ 0xFFFFFFFF


def tfrecord(data):
    length = len(data).to_bytes(8, "little")
    crc = crc32c(length)
    masked = (((crc >> 15) | (crc << 17)) + 0xA282EAD8) % 2**32
    return length + masked.to_bytes(4, "little") + data + bytes(4)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


FRAMERS = {
    "grpc": lambda data: len(data).to_bytes(5, "big") + data,
    "length32": lambda data: len(data).to_bytes(4, "big") + data,
    "tfrecord": tfrecord,
    "delimited": lambda data: varint(len(data)) + data,
    "base64": lambda data: base64.b64encode(data) + b"\n",
    "hex": lambda data: data.hex().encode() + b"\n",
}
BINARY = list(FRAMERS)[:4]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*names, **form):
    return [record for batch in read_batches(names, Form(**form)) for record in batch.records()]


def messages(content, name="s", **form):
    with open(name, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return [record.data for record in read(name, **form)]


def test_a_folder_is_read_in_order_and_by_suffix(tmp_path):
    lines = '\ufeff{"a":1}\r\n\r\n{"a":2}'.encode("utf-16-le")
    write(tmp_path, {"d/b/x.bin": b"", "d/a.JSON": "{}", "d/.keep": "", "d/c.jsonl": lines})
    write(tmp_path, {"d/e.txtpb.gz": gzip.compress(b"a: 1")})
    assert [(it.where.replace(os.sep, "/"), it.encoding, it.data) for it in read("d")] == [
        ("d/a.JSON", "json", b"{}"),
        ("d/b/x.bin", "binary", b""),
        ("d/c.jsonl:1", "json", b'{"a":1}'),
        ("d/c.jsonl:3", "json", b'{"a":2}'),
        ("d/e.txtpb.gz", "text", b"a: 1"),
    ]


@pytest.mark.parametrize("framing", FRAMERS)
def test_each_framing_gives_the_messages_back(framing):
    frames = list(map(FRAMERS[framing], MESSAGES))
    assert messages(gzip.compress(b"".join(frames)), "s.gz", framing=framing) == MESSAGES
    assert messages(b"".join(frames), framing=framing) == MESSAGES
    where = f"s, message 4501 at byte {sum(map(len, frames[:-1]))}" if framing in BINARY else "s:4501"
    assert read("s", framing=framing)[-1].where == where


def test_the_checksum_is_crc32c():
    assert crc32c(b"123456789") == 0xE3069283  # its published check value


@pytest.mark.parametrize("framing", BINARY)
def test_a_stream_that_is_cut_anywhere_says_where(framing):
    first, second = map(FRAMERS[framing], MESSAGES[1:3])
    for size in range(1, len(second)):
        with pytest.raises(CannotJudge, match=f"s, message 2 at byte {len(first)}: the stream is cut off"):
            messages(first + second[:size], framing=framing)


@pytest.mark.parametrize("count", [1, 3, 20_000])
@pytest.mark.parametrize("written", ["grpc", "length32", "tfrecord"])
def test_another_binary_framing_is_never_miscounted(written, count):
    for framing in set(BINARY) - {written}:
        with pytest.raises(CannotJudge, match=r"s, message \d+ at byte"):
            messages(FRAMERS[written](b"\x08\x01") * count, framing=framing)


@pytest.mark.parametrize("empty", range(12))
def test_a_delimited_stream_may_start_with_empty_messages(empty):
    assert messages(bytes(empty) + b"\2\x08\1" * 2, framing="delimited") == [b""] * empty + [b"\x08\1"] * 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("framing", "lines"),
    [("base64", ["CgL7/w==", " CgL7_w\t", "CgL7_w== "]), ("hex", ["0a02fbff", " \\x0A02FBFF ", "0x0a 02 fb ff"])],
)
def test_lines_are_read_as_people_save_them(framing, lines, encoding):
    assert messages("\r\n \r\n".join(lines).encode(encoding), framing=framing) == [b"\x0a\x02\xfb\xff"] * 3


@pytest.mark.parametrize("size", [1, 2, 3, 7, 4096])
def test_json_is_split_wherever_the_reads_end(monkeypatch, size):
    monkeypatch.setattr(framings, "CHUNK", size + 3)
    objects = [{"a": 'é}"\U0001f69a' * it, "b": [True, None, -1.5e-9, {}]} for it in range(6)]
    texts = [json.dumps(it, indent=1) for it in objects]
    for text in (
        "".join(texts),
        "\ufeff" + "\r\n\r\n".join(texts),
        json.dumps(objects),
        f"[ ] [{' , '.join(texts)}]\n",
    ):
        assert list(map(json.loads, messages(text, "s.json", framing="json"))) == objects
    assert read("s.json", framing="json")[1].line == texts[0].count("\n") + 1


def test_a_key_leads_to_an_object_or_to_base64():
    records = [{"log": {"body": it}} for it in ({"qty": "é"}, "AAAAAAcACAE=", "AAAAAAcEAgAIAg")]
    found = messages("\n".join(map(json.dumps, records)), at="log.body", confluent=True)
    assert found == ['{"qty": "é"}'.encode(), b"\x08\x01", b"\x08\x02"]
    assert [it.encoding for it in read("s", at="log.body")] == ["json", "binary", "binary"]


@pytest.mark.parametrize(
    ("content", "form", "cause"),
    [
        (b"\xff\xff\xff\xff\x7fabc", {"framing": "delimited"}, "message 1 at byte 0: its length is given as over 256"),
        (b"\x80" * 11, {"framing": "delimited"}, "its length is given as over"),
        (b"\0\0\0\0\0\1\0\0\0\1a", {"framing": "grpc"}, "message 2 at byte 5: it is a compressed gRPC frame"),
        ("CAE=\n\nC", {"framing": "base64"}, "s:3: it is not base64"),
        ("CAé=", {"framing": "base64"}, "s:1: it is not base64"),
        ("0801\n080", {"framing": "hex"}, "s:2: it is not hex"),
        ("[{},\n{}", {"framing": "json"}, "s:2: the stream is cut off inside an array"),
        ('{}\n{"a": "b', {"framing": "json"}, "s:2: it is cut off, or is not JSON"),
        ("[{},]", {"framing": "json"}, "s:1: it is not JSON"),
        ("[{}\n{}]", {"framing": "json"}, "s:2: it is not JSON"),
        ("{}\n7", {"framing": "json"}, "s:2: it is not JSON"),
        pytest.param('{"a":' * 20_000, {"framing": "json"}, "nested too deeply", id="deep"),
        ('{"a": {}}\n{"b": {}}', {"at": "a"}, "s:2: it has neither an object nor base64 at a"),
        ("{}", {"at": "a", "framing": "hex"}, "--at reads JSON records"),
        (b"\x08\x01\x10\x01\x18\0", {"confluent": True}, "s: it does not start with the Confluent"),
        (b"\0\0\0\0\1\4\2", {"confluent": True}, "does not start with the Confluent"),
        (b"", {"confluent": True}, "does not start with the Confluent"),
    ],
)
def test_damage_is_named_with_its_place(content, form, cause):
    with pytest.raises(CannotJudge, match=cause):
        messages(content, **form)


def test_gzip_must_be_whole_and_within_the_limit(monkeypatch):
    packed = gzip.compress(b"0801\n" * 300_000)
    for content, cause in ((packed[:-9], r"s\.gz:\d+: Compressed file ended"), (b"0801\n", "is not a gzip file")):
        with pytest.raises(CannotJudge, match=cause):
            messages(content, "s.gz", framing="hex")
    monkeypatch.setattr(inputs, "EXPANDED", inputs.EXPANDED._replace(size=2**16))
    with pytest.raises(CannotJudge, match="over the size limit"):
        messages(packed, "s.gz", framing="hex")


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
    ("data", "encoding", "expected"),
    [
        (FIELD + b"\xf8\x07\x01\xf0\x07\x01", "binary", True),
        (b"", "binary", False),
        (b"\xf8\x07\x01", "binary", "none of that type's fields"),
        (b"\x08\x01", "binary", "none of that type's fields"),
        (FIELD[:-1], "binary", "does not parse"),
        (b'{"name": "a", "later": 1}', "json", True),
        (b"{}", "json", False),
        (b'{"colour": "red"}', "json", "colour"),
        (b"[]", "json", "not a JSON object"),
        (b"name: 'a' later: 1", "text", True),
        (b"colour: 1", "text", "colour"),
    ],
)
def test_a_wrong_type_is_told_from_unknown_fields(data, encoding, expected):
    found = fit(Record(data, encoding, "f"), FieldDescriptorProto)
    assert expected in found if isinstance(expected, str) else found is expected
