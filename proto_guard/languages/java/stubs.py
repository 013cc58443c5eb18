"""What grpc-java declares. Its names change only with a service's or an RPC's own, so they can only clash."""

from __future__ import annotations

import re
from collections.abc import Iterator

from proto_guard.languages.names import Name
from proto_guard.schema.model import Service

_AFTER_UNDERSCORES = re.compile(r"_+(.?)")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")


def stub_class(service: Service, package: str) -> Name:
    """It never lies in the outer class."""
    return Name(f"{service.name}Grpc", service, "gRPC class", package, is_public=False)


def origins(text: str) -> list[str]:
    return [text.removesuffix("Grpc")]


def stub_members(service: Service) -> Iterator[Name]:
    """Two RPCs whose methods are spelled alike have one getter too. A method also hides a getter of its name."""
    for method in service.methods:
        own = _mixed_case(method.name)
        names = {
            "gRPC method": own if own == "null" or own.endswith("Method") else None,
            "keyword with the name": own if own == "null" else None,  # the only one that is not escaped
            "gRPC descriptor getter": _mixed_case(f"get_{method.name}_method"),
            "gRPC constant": f"METHODID_{_BETWEEN_WORDS.sub('_', method.name).upper()}",
        }
        yield from (Name(text, method, role, "gRPC", is_public=False) for role, text in names.items() if text)


def _mixed_case(name: str) -> str:
    return name[0].lower() + _AFTER_UNDERSCORES.sub(lambda found: found[1].upper(), name[1:])
