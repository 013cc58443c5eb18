"""What gRPC's plugin declares in a service's class. It changes only with an RPC's own name, so it can only clash."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.languages.cpp.spelling import escaped, replaced_by_macros, taken
from proto_guard.languages.cpp.words import words
from proto_guard.languages.names import Name
from proto_guard.schema.model import Method, Service

_IN_EVERY_SERVICE = words("""
    AsyncService CallbackService ExperimentalCallbackService NewStub Service SplitStreamedService StreamedService
    StreamedUnaryService Stub StubInterface service_full_name
""")
# The classes that declare a function for each RPC, and their templates' parameter.
_AROUND_METHODS = words("BaseClass Service Stub StubInterface async async_interface")


def stub_members(service: Service) -> Iterator[Name]:
    if service.name in _IN_EVERY_SERVICE:
        yield from (taken(service.name, service, role) for role in ("gRPC class", "standard member"))
    for method in service.methods:
        name = taken(f"{method.name}()", method, "gRPC method")
        yield from (name, *replaced_by_macros([name]))
        if method.name in _AROUND_METHODS:
            yield taken(name.text, service, "gRPC inner class")
        elif escaped(method.name) != method.name:
            yield taken(name.text, method, "keyword with the name")
        # Every kind of RPC has these two, and where any of the functions of two RPCs clash, these do.
        overload = _overload(method)
        yield taken(f"PrepareAsync{method.name}()", method, "asynchronous gRPC method", overload)
        yield taken(f"PrepareAsync{method.name}Raw()", method, "private gRPC method", overload)


def _overload(method: Method) -> str:
    """The one parameter by which those functions can differ."""
    proto = method.proto
    if not proto.client_streaming:
        return f"const {proto.input_type}&"
    return "none" if proto.server_streaming else f"{proto.output_type}*"
