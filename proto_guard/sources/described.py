"""Snapshots of files that are already compiled: a descriptor set, a buf image, or what a server reports."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, diagnose_text, to_utf8
from proto_guard.reading import DESCRIPTOR_SET, MIB
from proto_guard.sources.snapshot import Snapshot, content_id

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

_OPTION_KEY = rb'[{,]\s*"\[([\w.]+)\]"\s*:'
_EDITION_2024 = 1001
_WRITE_AGAIN = "write it again with `protoc --include_imports -o FILE ...` or `buf build -o FILE`"


class DescribedSnapshot(Snapshot):
    """Its paths are import names, and its files have no text."""

    def __init__(self, label: str, files: Iterable[FileDescriptorProto]) -> None:
        super().__init__(label)
        self.descriptors = {file.name: file for file in files}
        self.ids = {name: content_id(file.SerializePartialToString()) for name, file in self.descriptors.items()}

    def read(self, path: str) -> bytes:
        return b""


class ServerSnapshot(DescribedSnapshot):
    """It has only the files that the server uses, and those without their source-retention options."""

    def __init__(self, label: str, files: Iterable[FileDescriptorProto]) -> None:
        super().__init__(label, map(_compilable, files))


def _compilable(file: FileDescriptorProto) -> FileDescriptorProto:
    """Its source may have relaxed these two checks, but such features are not kept in generated code."""
    from google.protobuf.descriptor_pb2 import FeatureSet

    # A runtime without these features is too old for the file, which the compiler will say.
    if file.edition >= _EDITION_2024 and hasattr(FeatureSet, "VisibilityFeature"):
        file.options.features.enforce_naming_style = FeatureSet.STYLE_LEGACY
        file.options.features.default_symbol_visibility = FeatureSet.VisibilityFeature.EXPORT_ALL
    return file


def is_server(spec: str) -> bool:
    return spec.lower().startswith(("grpc://", "grpcs://"))


def read_descriptor_set(label: str, data: bytes) -> DescribedSnapshot:
    """A FileDescriptorSet or buf image, binary or JSON, perhaps gzipped."""
    import zlib

    from google.protobuf import message

    DESCRIPTOR_SET.check(label, len(data))
    try:
        data = _expanded(label, data) if data.startswith(b"\x1f\x8b") else data
        files = _parsed(label, data)
    except (message.DecodeError, OSError, EOFError, zlib.error, UnicodeDecodeError):
        files = []
    if not files or not all(map(_has_sound_names, files)):
        raise diagnose_text(label, data[:MIB]) or CannotJudge(
            f"{label} is damaged, or is not a descriptor set in binary, JSON or gzip", _WRITE_AGAIN
        )
    return DescribedSnapshot(label, files)


def _expanded(label: str, data: bytes) -> bytes:
    import gzip
    import io

    content = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        while chunk := packed.read(MIB):
            content.write(chunk)
            DESCRIPTOR_SET.check(f"{label}, once expanded,", content.tell())
    return content.getvalue()


def _parsed(label: str, data: bytes) -> Sequence[FileDescriptorProto]:
    from google.protobuf import descriptor_pb2, json_format, message

    parse = descriptor_pb2.FileDescriptorSet.FromString
    if not re.match(rb"\s*\{", to_utf8(data)):
        return parse(data).file
    try:
        return parse(_from_json(label, decode_text(data).encode())).file
    except json_format.ParseError as error:
        # A binary set starts with a line feed, and then with `{` if its first file takes 123 bytes.
        with contextlib.suppress(message.DecodeError):
            return parse(data).file
        named = diagnose_text(label, to_utf8(data))
        raise named or CannotJudge(f"{label} is damaged: {str(error)[:300]}", _WRITE_AGAIN) from error


def _has_sound_names(file: FileDescriptorProto) -> bool:
    """upb gives bytes for a string that is not UTF-8."""
    names = (file.name, file.package, *file.dependency, *getattr(file, "option_dependency", ()))  # since protobuf 6.31
    return bool(file.name) and all(isinstance(name, str) for name in names)


def _from_json(label: str, text: bytes) -> bytes:
    """JSON names a custom option, so it is read a second time with the definitions that the first reading gave."""
    from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

    plain = json_format.Parse(text, descriptor_pb2.FileDescriptorSet(), ignore_unknown_fields=True)
    options = {name.decode() for name in re.findall(_OPTION_KEY, text)}
    if not options:
        return plain.SerializePartialToString()
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(descriptor_pb2.DESCRIPTOR.serialized_pb)
    for file in plain.file:
        with contextlib.suppress(TypeError, KeyError):  # an option that needed this file is named below
            pool.Add(file)
    for name in sorted(options):
        try:
            pool.FindExtensionByName(name)
        except KeyError:
            raise CannotJudge(f"{label} sets the option {name} and lacks its definition", _WRITE_AGAIN) from None
    files = message_factory.GetMessageClass(pool.FindMessageTypeByName(plain.DESCRIPTOR.full_name))()
    return json_format.Parse(text, files, ignore_unknown_fields=True, descriptor_pool=pool).SerializePartialToString()
