"""Everything that is read has a limit, and descriptor sets are read as people save them."""

import gzip
import os
import sys

import pytest
from google.protobuf import json_format
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorSet
from support import proto, run

from proto_guard.reading import ANY_FILE, BUF_FILE, CI_EVENT, CONFIGURATION, DESCRIPTOR_SET, MIB, SCHEMA

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
BREAK = ["field-type-changed"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and devices")


@pytest.fixture
def changed(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    return repo


def refusal(result):
    assert result.code == 2, result
    return result.err


def wide_set():
    files = FileDescriptorSet()
    crate = files.file.add(name="depot.proto", package="depot", syntax="proto3").message_type.add(name="Crate")
    crate.field.add(name="qty", number=1, type=FieldDescriptorProto.TYPE_INT64, label="LABEL_OPTIONAL")
    return files


def compared(repo, data):
    repo.write({"old.set": data})
    return repo.guard("compare", "old.set", "depot.proto", "--format", "json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("lead", ["", "\n", " \r\n\t"])
def test_a_json_set_as_it_is_saved(changed, encoding, lead):
    data = (lead + json_format.MessageToJson(wide_set())).encode(encoding)
    assert compared(changed, data).rules == compared(changed, gzip.compress(data)).rules == BREAK


def test_a_binary_set_that_starts_like_json(changed):
    files = wide_set()
    comment = files.file[0].source_code_info.location.add()
    while files.file[0].ByteSize() < ord("{"):
        comment.leading_comments += "a"
    assert files.SerializeToString().startswith(b"\n{")
    assert compared(changed, files.SerializeToString()).rules == BREAK


def test_a_mistake_in_a_json_set_has_a_line(changed):
    assert "line 2" in refusal(compared(changed, '{"file": [\n,]}'))


def test_a_damaged_mark_in_an_image(changed):
    [file] = wide_set().file
    file.MergeFromString(b"\xd2\xf6\x03\x02\x92\x00")
    assert compared(changed, FileDescriptorSet(file=[file]).SerializeToString()).rules == BREAK


def test_a_set_is_limited_after_expansion(changed):
    packed = gzip.compress(bytes(MIB)) * (DESCRIPTOR_SET.size // MIB + 1)
    assert "old.set, once expanded, is over the size limit" in refusal(compared(changed, packed))


@pytest.mark.parametrize(
    ("name", "limit", "arguments"),
    [
        ("proto-guard.toml", CONFIGURATION, ()),
        ("own.toml", CONFIGURATION, ("--config", "own.toml")),
        ("buf.yaml", BUF_FILE, ()),
        ("buf.work.yaml", BUF_FILE, ()),
        ("old.binpb", DESCRIPTOR_SET, ("--against", "old.binpb")),
        ("deps.binpb", ANY_FILE, ("-I", "deps.binpb")),
        ("event.json", CI_EVENT, ("--against", "ci")),
    ],
)
def test_a_file_over_its_limit(changed, name, limit, arguments):
    changed.write({name: ""})
    os.truncate(changed.root / name, limit.size + 1)
    result = changed.check(*arguments, env={"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": "event.json"})
    assert f"{name} is over the size limit of {limit.size // MIB} MiB" in refusal(result)


def test_a_baseline_over_the_limit_is_not_one_that_never_compiled(repo):
    repo.commit({"depot.proto": WIDE + " " * SCHEMA.size})
    repo.write({"depot.proto": NARROW})
    assert "depot.proto is over the size limit" in refusal(repo.check())


MERGES = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(30))


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("buf.yaml", MERGES, "aliases expanded"),
        ("buf.yaml", "modules: &a [*a]", "aliases expanded"),
        ("buf.yaml", "version: !!bool v2", "not valid YAML"),
        ("buf.yaml", "version: !!timestamp v2", "not valid YAML"),
        ("buf.yaml", 'version: "\\UFFFFFFFF"', "not valid YAML"),
        ("buf.yaml", "breaking: {ignore_only: {~: [a]}}", "not a string"),
        ("proto-guard.toml", "level = " + "9" * 5000, "proto-guard.toml"),
        ("proto-guard.toml", "a." * 100_000 + "a = 1", "64 parts"),
        ("event.json", "[" * 100_000, "GITHUB_EVENT_PATH"),
        ("event.json", "[]", "not a JSON object"),
    ],
    ids=range(10),
)
def test_text_that_no_parser_can_bear(changed, name, text, words):
    changed.write({name: text})
    event = {"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": "event.json"}
    assert words in refusal(changed.check("--against", "ci" if name == "event.json" else "HEAD", env=event))


def test_ordinary_aliases_are_read(changed):
    changed.write({"buf.yaml": "version: v2\nlint: &same {ignore: [depot.proto]}\nbreaking: {<<: *same}"})
    assert changed.check().findings == []


@posix_only
def test_an_endless_device(changed):
    assert "size limit" in refusal(changed.check("--config", "/dev/zero"))
    assert "size limit" in refusal(changed.check("--against", "/dev/zero"))
    assert changed.check("--config", os.devnull).rules == BREAK
    os.symlink("/dev/zero", changed.root / "proto-guard.toml")
    assert "a pipe or a device" in refusal(changed.check())


@posix_only
def test_a_pipe_without_a_writer(changed):
    os.mkfifo(changed.root / "pipe")
    assert "nothing was written" in refusal(changed.check("--config", "pipe"))


@posix_only
def test_a_pipe_is_read_to_its_end(changed):
    changed.write({"old.set": wide_set().SerializeToString()})
    script = "proto-guard compare <(head -c 9 old.set; sleep 1; tail -c +10 old.set) depot.proto --format json"
    assert run(changed.root, "bash", "-c", script).rules == BREAK
