"""Libraries of options that need no setting: a file uses one if it imports it, found or not."""

from __future__ import annotations

import posixpath

from proto_guard.memo import remembered
from proto_guard.schema.model import File

# Of strings, in protovalidate and protoc-gen-validate.
NEVER_EMPTY_FORMATS = {
    "email", "hostname", "address", "host_and_port", "uri", "uuid", "tuuid", "ulid", "ip", "ipv4", "ipv6", "ip_prefix",
    "ipv4_prefix", "ipv6_prefix", "ip_with_prefixlen", "ipv4_with_prefixlen", "ipv6_with_prefixlen", "protobuf_fqn",
    "protobuf_dot_fqn",
}  # fmt: skip


class Library:
    def __init__(self, package: str, file_name: str) -> None:
        self._package = package
        self._file_name = file_name  # projects import it from many folders
        self.is_used_by = remembered(self._is_used_by)

    def _is_defined_for(self, file: File) -> bool:
        return any(imported.package == self._package for imported in file.visible[1:])

    def _is_used_by(self, file: File) -> bool:
        named = (name for name in (*file.proto.dependency, *file.missing_imports) if isinstance(name, str))
        return self._is_defined_for(file) or self._file_name in map(posixpath.basename, named)

    def is_comparable(self, *files: File) -> bool:
        """Whether one uses it, and each can tell its options. A descriptor that came without its imports cannot."""
        users = list(filter(self.is_used_by, files))
        return bool(users) and all(file.text is not None or self._is_defined_for(file) for file in users)


GOGOPROTO = Library("gogoproto", "gogo.proto")
AMINO = Library("amino", "amino.proto")
