"""Files that protoc can be given: texts, entries of descriptor sets, and the definitions that come installed."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard.errors import CannotJudge
from proto_guard.schema.features import raw_fields
from proto_guard.schema.limits import check_nesting
from proto_guard.schema.model import File
from proto_guard.schema.runtime_versions import imported_names
from proto_guard.schema.text import Header, header, tidy
from proto_guard.sources.snapshot import Reader, check_size

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    from proto_guard.schema.outline import Outline

_GOOGLE_COMMON = ("api/", "rpc/", "type/", "longrunning/", "iam/", "cloud/", "logging/type/", "gapic/")
_INSTALLED_AS = {"google/longrunning/operations.proto": "google/longrunning/operations_proto.proto"}
_BUF_IMAGE_FIELD = 8042


class Source:
    """Schema text."""

    descriptor: FileDescriptorProto | None = None

    def __init__(self, path: str, read: Reader) -> None:
        self.path = path
        self._read = read

    @cached_property
    def text(self) -> bytes:
        data = self._read()
        check_size(self.path, len(data))
        text = tidy(data)
        check_nesting(self.path, text)
        return text

    @cached_property
    def header(self) -> Header:
        return header(self.text)

    @cached_property
    def outline(self) -> Outline:
        from proto_guard.schema.outline import Outline

        return Outline(self.text, self.header.package)

    @cached_property
    def type_names(self) -> set[str]:
        return self.outline.types

    @cached_property
    def extension_names(self) -> set[str]:
        return self.outline.extensions if b"extend" in self.text else set()


class DescribedSource(Source):
    """A file that is already compiled."""

    descriptor: FileDescriptorProto

    def __init__(self, descriptor: FileDescriptorProto) -> None:
        super().__init__(descriptor.name, bytes)
        self.descriptor = descriptor
        imports = imported_names(descriptor)
        public = frozenset(name for index, name in enumerate(imports) if index in descriptor.public_dependency)
        self.header = Header(descriptor.package, imports, public)

    @cached_property
    def type_names(self) -> set[str]:
        file = File(self.path, self.descriptor)
        return {kind.full_name for kind in (*file.all_messages, *file.all_enums)}

    @cached_property
    def extension_names(self) -> set[str]:
        return {field.full_name for field in File(self.path, self.descriptor).all_extensions}


def is_marked_as_import(file: FileDescriptorProto) -> bool:
    """Whether a buf image says that this file is a dependency."""
    from google.protobuf.message import DecodeError

    for field in raw_fields(file.SerializePartialToString()):
        if field.field_number == _BUF_IMAGE_FIELD and isinstance(field.data, bytes):
            with contextlib.suppress(DecodeError):  # a damaged mark excuses nothing
                return any(mark.field_number == 1 and mark.data for mark in raw_fields(field.data))
    return False


def _package_folders(name: str) -> Iterable[str]:
    spec = importlib.util.find_spec(name)
    return (spec and spec.submodule_search_locations) or ()


@cache
def compiler_folder() -> Path:
    for folder in _package_folders("grpc_tools"):
        return Path(folder)
    raise CannotJudge("the grpcio-tools package is not installed", "reinstall proto-guard with its dependencies")


@cache
def installed(name: str) -> Source | None:
    """A well-known type or one of Google's common protos, from its maker's package."""
    if ".." in name.split("/"):
        return None
    if name.startswith("google/protobuf/"):
        folders = [compiler_folder() / "_proto"]
    elif name.startswith("google/") and name.removeprefix("google/").startswith(_GOOGLE_COMMON):
        folders = [Path(folder).parent for folder in _package_folders("google")]
    else:
        return None
    files = (folder / _INSTALLED_AS.get(name, name) for folder in folders)
    return next((Source(f"<installed>/{name}", file.read_bytes) for file in files if file.is_file()), None)
