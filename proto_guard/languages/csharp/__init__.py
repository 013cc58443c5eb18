"""C#: what protoc 35.1 and gRPC's plugin generate."""

from proto_guard.languages.csharp.members import member_names
from proto_guard.languages.csharp.namespaces import file_names, origins, package_word
from proto_guard.languages.csharp.spelling import default_namespace
from proto_guard.languages.names import Generator

__all__ = ["GENERATOR", "default_namespace"]

GENERATOR = Generator("csharp", "C#", file_names, member_names, package_word, origins=origins, nests_packages=True)
