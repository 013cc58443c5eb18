"""What protoc-gen-go-grpc 1.5 and later declare, in the package of the messages."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.languages.go_spelling import camel_case
from proto_guard.languages.names import Name
from proto_guard.schema.model import Element, File, Service

# Around a service's name.
_AFFIXES = {
    ("", "Client"): "client",
    ("", "Server"): "server",
    ("New", "Client"): "client constructor",
    ("Register", "Server"): "registering function",
    ("Unimplemented", "Server"): "base server",
    ("Unsafe", "Server"): "unsafe server",
    ("", "_ServiceDesc"): "description",
}


def stub_names(file: File, scope: str) -> Iterator[Name]:
    """They change only with a service's or an RPC's own name, so they can only clash."""
    for service in file.services:
        for text, element, role in _declarations(service):
            yield Name(text, element, f"gRPC {role}", scope, is_public=False)


def _declarations(service: Service) -> Iterator[tuple[str, Element, str]]:
    own = camel_case(service.name)
    for (prefix, suffix), role in _AFFIXES.items():
        yield f"{prefix}{own}{suffix}", service, role
    for method in service.methods:
        stem = f"{own}_{camel_case(method.name)}"
        yield f"{stem}_FullMethodName", method, "constant"
        if method.proto.client_streaming or method.proto.server_streaming:
            yield f"{stem}Client", method, "client stream"
            yield f"{stem}Server", method, "server stream"


def origins(text: str) -> list[str]:
    fitting = (affixes for affixes in _AFFIXES if text.startswith(affixes[0]) and text.endswith(affixes[1]))
    return [text.removeprefix(prefix).removesuffix(suffix) for prefix, suffix in fitting]
