"""The names inside a type. No member may have the name of another, or that of the type itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from proto_guard.languages.csharp.spelling import (
    IN_EVERY_MESSAGE,
    checked,
    enum_member,
    pascal_case,
    private,
    property_name,
    source_name,
    variable,
)
from proto_guard.languages.names import Definition, Name
from proto_guard.schema.model import Element, Enum, Field, Message, Oneof, Service

_TYPES, _EXTENSIONS = "Types", "Extensions"  # the classes that hold what is nested in a message
# ClearExtension is left out: the method that a field or a oneof gives that name is an overload.
_IN_EXTENDABLE_MESSAGE = ("GetExtension", "GetOrInitializeExtension", "HasExtension", "SetExtension")


def member_names(definition: Definition) -> Iterator[Name]:
    if isinstance(definition, Message):
        return _message_names(definition)
    return _enum_names(definition) if isinstance(definition, Enum) else _stub_names(definition)


def _message_names(message: Message) -> Iterator[Name]:
    yield private(message.name, message, "class name")
    if message.name in IN_EVERY_MESSAGE:
        yield private(message.name, message, "standard member")
    for field in message.fields:
        yield from _field_names(field, message)
    if message.oneofs:
        for oneof in dict.fromkeys(field.oneof for field in message.fields if field.oneof):
            yield from _oneof_names(oneof)
    nested = [*(inner for inner in message.messages if not inner.is_map_entry), *message.enums]
    if nested:
        yield private(_TYPES, message, "class of nested types")
        yield private(_TYPES, message, "class of nested types", _TYPES)
        yield from (name for inner in nested for name in checked(Name(inner.name, inner, "type", _TYPES)))
    if message.extensions:
        yield private(_EXTENSIONS, message, "class of extensions")
        yield from extension_names(message.extensions, message, _EXTENSIONS)
    if message.proto.extension_range:
        yield from (private(text, message, "standard method") for text in _IN_EXTENDABLE_MESSAGE)
        yield from _beside_clear_extension(message)


def _field_names(field: Field, message: Message) -> Iterator[Name]:
    name = source_name(field)
    capitalized = pascal_case(name)
    text = property_name(capitalized, message.name)
    yield Name(text, field, "property")
    yield Name(f"{text}FieldNumber", field, "number constant")
    if not field.oneof:
        yield private(variable(name, capitalized), field, "variable")
    is_nullable = field.kind == "message" and not field.delimited
    if not is_nullable and field.has_presence:
        yield Name(f"Has{text}", field, "presence test")
        yield Name(f"Clear{text}", field, "clearer")
        if field.kind != "message" and not field.oneof:
            yield private(f"{text}DefaultValue", field, "default value")


def _beside_clear_extension(message: Message) -> Iterator[Name]:
    if "ClearExtension" in (message.name, *(pascal_case(field.name) for field in message.fields)):
        yield private("ClearExtension", message, "standard method")


def _oneof_names(oneof: Oneof) -> Iterator[Name]:
    text = pascal_case(oneof.name)
    yield Name(f"{text}Case", oneof, "case property")
    yield Name(f"{text}OneofCase", oneof, "case enum")
    yield Name(f"Clear{text}", oneof, "clearer")
    yield private(variable(oneof.name, text), oneof, "variable")
    yield private(variable(oneof.name, f"{text}Case"), oneof, "case variable")


def extension_names(extensions: Iterable[Field], holder: Element, holding_class: str) -> Iterator[Name]:
    """Each text says which class it is in, because a file's names have no scope but the namespace."""
    yield private(f"{holding_class}.{holding_class}", holder, "class of extensions")
    for extension in extensions:
        text = property_name(pascal_case(source_name(extension)), extension.proto.extendee.rpartition(".")[2])
        yield private(f"{holding_class}.{text}", extension, "constant")


def _enum_names(enum: Enum) -> Iterator[Name]:
    """In the order of declaration, a member gains underscores until it is free. Aliases may trade their names."""
    taken: set[str] = set()
    first_spelling: dict[tuple[int, str], str] = {}
    for value in enum.values:
        plain = text = enum_member(value)
        while text in taken:
            text += "_"
        taken.add(text)
        yield Name(first_spelling.setdefault((value.number, plain), text), value, "member", scope=value.name)


def _stub_names(service: Service) -> Iterator[Name]:
    """They change only with their RPC's own name, so they can only clash."""
    if service.name in ("BindService", "Descriptor"):
        yield from (private(service.name, service, role) for role in ("gRPC class", "standard member"))
    yield from (private(f"{service.name}{side}", service, "gRPC class", "RPCs") for side in ("Base", "Client"))
    for method in service.methods:
        yield from checked(private(method.name, method, "gRPC method", "RPCs"))
        if not method.proto.client_streaming:
            overload = method.proto.input_type
            if method.name.endswith("Async"):
                yield private(method.name, method, "gRPC method", overload)
            if not method.proto.server_streaming:
                yield private(f"{method.name}Async", method, "asynchronous gRPC method", overload)
