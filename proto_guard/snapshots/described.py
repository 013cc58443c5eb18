"""Snapshots of files that are already compiled: a descriptor set, a buf image, or what a server reports."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from proto_guard.errors import CannotJudge
from proto_guard.files import diagnose_text
from proto_guard.snapshots.snapshot import Snapshot, content_id

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto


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

    files = descriptor_pb2.FileDescriptorSet()
    try:
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        if data.startswith(b"{"):
            json_format.Parse(data, files, ignore_unknown_fields=True)
        else:
            files.ParseFromString(data)
        whole = bool(files.file) and all(isinstance(file.name, str) and file.name for file in files.file)
    except (message.DecodeError, json_format.ParseError, OSError, EOFError, zlib.error, UnicodeDecodeError):
        whole = False
    if not whole:
        raise diagnose_text(label, data) or CannotJudge(
            f"{label} is damaged, or is not a descriptor set in binary, JSON or gzip",
            "write it again with `protoc --include_imports -o FILE ...` or `buf build -o FILE`",
        )
    return DescribedSnapshot(label, files.file)
