"""Snapshots of files that are already compiled: a descriptor set, a buf image, or what a server reports."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from proto_guard.errors import CannotJudge
from proto_guard.files import diagnose_text
from proto_guard.snapshots.snapshot import Snapshot, content_id

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

_OPTION_KEY = re.compile(rb'[{,]\s*"\[([\w.]+)\]"\s*:')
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
    from google.protobuf.descriptor_pb2 import EDITION_2024, FeatureSet

    if file.edition >= EDITION_2024:
        file.options.features.enforce_naming_style = FeatureSet.STYLE_LEGACY
        file.options.features.default_symbol_visibility = FeatureSet.VisibilityFeature.EXPORT_ALL
    return file


def is_server(spec: str) -> bool:
    return spec.lower().startswith(("grpc://", "grpcs://"))


def read_descriptor_set(label: str, data: bytes) -> DescribedSnapshot:
    """A FileDescriptorSet or buf image, binary or JSON, perhaps gzipped."""
    import gzip
    import zlib

    from google.protobuf import descriptor_pb2, json_format, message

    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        binary = _from_json(label, data) if data.startswith(b"{") else data
        files = descriptor_pb2.FileDescriptorSet.FromString(binary).file
        whole = bool(files) and all(isinstance(file.name, str) and file.name for file in files)
    except (message.DecodeError, json_format.ParseError, OSError, EOFError, zlib.error, UnicodeDecodeError):
        whole = False
    if not whole:
        raise diagnose_text(label, data) or CannotJudge(
            f"{label} is damaged, or is not a descriptor set in binary, JSON or gzip", _WRITE_AGAIN
        )
    return DescribedSnapshot(label, files)


def _from_json(label: str, text: bytes) -> bytes:
    """JSON names a custom option, so it is read a second time with the definitions that the first reading gave."""
    from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

    plain = json_format.Parse(text, descriptor_pb2.FileDescriptorSet(), ignore_unknown_fields=True)
    options = {name.decode() for name in _OPTION_KEY.findall(text)}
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
