"""Java: what protoc 35.1 generates for the full runtime."""

from __future__ import annotations

from proto_guard.languages.java.classes import file_names, is_nested, outer_class
from proto_guard.languages.java.members import member_names
from proto_guard.languages.java.spelling import package
from proto_guard.languages.java.stubs import origins
from proto_guard.languages.names import Generator

__all__ = ["GENERATOR", "is_nested", "outer_class", "package"]

GENERATOR = Generator("java", "Java", file_names, member_names, lambda file: package(file) or None, origins=origins)
