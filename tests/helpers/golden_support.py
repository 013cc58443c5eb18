"""Repositories with golden fixtures, and a reading of them that uses only the documented format."""

import gzip
import re
import shlex
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from google.protobuf import descriptor_pool, json_format, text_format
from google.protobuf.message_factory import GetMessageClass
from real_runtime import descriptors, load
from support import PROJECT, proto

CONFIG = '[fixtures]\ndir = "golden"\n'
CRATE = "message Crate { int64 qty = 1; string tag = 2; }"


def start(repo, texts, settings="", fixtures=""):
    """Commit schemas with their fixtures. A text stands for the body of depot.proto."""
    repo.write({"proto-guard.toml": f"{settings}\n{CONFIG}{fixtures}"})
    advance(repo, texts)


def advance(repo, texts):
    """Commit an edit past the hook, with updated fixtures."""
    repo.write({"depot.proto": proto(texts)} if isinstance(texts, str) else texts)
    update(repo)
    return repo.commit()


def update(repo, *arguments):
    result = repo.guard("fixtures", "update", *arguments)
    assert result.code == 0, result.out + result.err
    return result


def verify(repo, *arguments):
    return repo.guard("fixtures", "verify", *arguments)


def assert_verifies(repo):
    result = verify(repo)
    assert result.code == 0, result.out + result.err


def contents(repo):
    paths = (path for path in (repo.root / "golden").rglob("*") if path.is_file())
    return {path.relative_to(repo.root).as_posix(): path.read_bytes() for path in paths}


def files(repo):
    """The fixture files, the earliest first."""
    return sorted(it for it in (repo.root / "golden").glob("*") if it.suffix in (".fixtures", ".txtpb"))


@cache
def _file_class():
    pool, _ = load(descriptors_of_format())
    return GetMessageClass(pool.FindMessageTypeByName("proto_guard.fixtures.File"))


def descriptors_of_format():
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PROJECT / "proto_guard/fixtures/format.proto", folder)
        return descriptors(Path(folder), ["format.proto"])


def read(path):
    if path.suffix == ".txtpb":
        return text_format.Parse(path.read_text(encoding="utf-8"), _file_class()())
    return _file_class().FromString(gzip.decompress(path.read_bytes()))


def generations(repo, name):
    """The files that have samples or a whole definition of a type."""

    def has(generation):
        recorded = [it.name for schema in generation.schema for it in schema.definitions if it.whole]
        return name in recorded or any(it.message == name for it in generation.sets)

    return [path for path in files(repo) if any(map(has, read(path).generations))]


class Stored(NamedTuple):
    path: object
    name: str
    message: str
    file: str
    data: bytes
    decoded: object

    @property
    def values(self):
        pool = self.decoded.DESCRIPTOR.file.pool
        return json_format.MessageToDict(self.decoded, preserving_proto_field_name=True, descriptor_pool=pool)


def samples(repo, message=None):
    found = []
    for path in files(repo):
        for generation in read(path).generations:
            pool = descriptor_pool.DescriptorPool()
            for schema in generation.schema:
                pool.AddSerializedFile(schema.descriptor_proto)
            for own in (it for it in generation.sets if message in (None, it.message)):
                parse = GetMessageClass(pool.FindMessageTypeByName(own.message)).FromString
                found += [Stored(path, it.name, own.message, own.file, it.data, parse(it.data)) for it in own.samples]
    return found


def stored_text(repo):
    """All that the fixtures hold, uncompressed."""
    return b"".join(read(path).SerializeToString() for path in files(repo))


def hook(repo, *arguments):
    """As git calls it for a commit."""
    return repo.guard("hook", *arguments, env={"GIT_INDEX_FILE": ".git/index"})


def obey(repo, result):
    """Run the git commands that a refusal printed."""
    assert result.code == 1, result.out + result.err
    said = result.out + result.err
    commands = re.findall(r"(?m)^ +(git .*)$", said) or re.findall(r"run `(git .*?)`", said)
    assert commands, said
    for command in commands:
        repo.git(*shlex.split(command)[1:])
