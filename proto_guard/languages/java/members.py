"""The names inside the class of a message, an enum or a service."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.languages.java.accessors import field_names, suffixes
from proto_guard.languages.java.spelling import (
    accessor_stem,
    capitalized,
    checked,
    extension_names,
    package_roots,
    reserved,
    uncapitalized,
)
from proto_guard.languages.java.stubs import stub_members
from proto_guard.languages.names import Definition, Name
from proto_guard.schema.model import Enum, Message, Oneof, Service

_TYPES = "types"  # a class may have the name of a variable
# Of what every message or builder declares or inherits, those that a field or an extension can spell.
_IN_EVERY_MESSAGE = (
    "getDescriptor()",
    "getDefaultInstance()",
    "getParentForChildren()",
    "getUnknownFieldSetBuilder()",
    "internalGetFieldAccessorTable()",
    "bitField0_",
    "_",  # a keyword, and the variable of a field whose name has only underscores
    "memoizedIsInitialized",
    "serialVersionUID",
)
_IN_EXTENDABLE_MESSAGE = ("getAllFieldsRaw()", "getExtensionFields()")
_IN_PLAIN_ENUM = ("value", "VALUES", "internalValueMap")
_IN_LARGE_ENUM = ("index()", "value()", "getName()")
_CONSTANTS_IN_A_PART = 1000  # of a large enum
_CALLED_IN_SERVICE = ("getDescriptor",)  # an RPC's method would hide it


def member_names(definition: Definition) -> Iterator[Name]:
    if isinstance(definition, Message):
        return _message_names(definition)
    return _enum_names(definition) if isinstance(definition, Enum) else _service_names(definition)


def classes_of(definition: Definition, scope: str) -> Iterator[Name]:
    """Those that it gives to the class or the package around it."""
    if isinstance(definition, Service) and not definition.file.proto.options.java_generic_services:
        return
    if isinstance(definition, Message) and definition.is_map_entry:
        return
    yield Name(definition.name, definition, "class", scope)
    if isinstance(definition, Message):
        yield Name(f"{definition.name}OrBuilder", definition, "interface", scope)
    elif isinstance(definition, Enum) and is_large(definition):
        for part, _ in enumerate(definition.values[::_CONSTANTS_IN_A_PART]):
            yield Name(f"{definition.name}{part}", definition, "interface for the constants", scope, is_public=False)


def inner_classes(message: Message) -> Iterator[Name]:
    nested: list[Definition] = [*message.messages, *message.enums]
    for inner in nested:
        yield from classes_of(inner, _TYPES)
    yield Name("Builder", message, "builder class", _TYPES)
    for oneof in _real_oneofs(message):
        yield Name(_case_enum(oneof), oneof, "case enum", _TYPES)
    for field in message.fields:
        if field.entry:
            yield Name(f"{accessor_stem(field)}DefaultEntryHolder", field, "private class", _TYPES, is_public=False)


def is_large(enum: Definition) -> bool:
    """Then it is a plain class with constants."""
    return isinstance(enum, Enum) and enum.features["java.large_enum"] == "true"


def _message_names(message: Message) -> Iterator[Name]:
    for field, suffix in suffixes(message).items():
        yield from field_names(field, suffix)
        if field.message is message and not field.repeated and accessor_stem(field) + suffix == "From":
            yield reserved("mergeFrom(value)", message)  # for any other type it is one more overload
    for oneof in _real_oneofs(message):
        yield from _oneof_names(oneof)
    yield from extension_names(message.extensions)
    yield from inner_classes(message)
    for text in _IN_EVERY_MESSAGE + (_IN_EXTENDABLE_MESSAGE if message.extension_ranges else ()):
        yield reserved(text, message)


def _real_oneofs(message: Message) -> list[Oneof]:
    return list(dict.fromkeys(field.oneof for field in message.fields if field.oneof)) if message.oneofs else []


def _case_enum(oneof: Oneof) -> str:
    return f"{capitalized(oneof.name)}Case"


def _oneof_names(oneof: Oneof) -> Iterator[Name]:
    cases, variable = _case_enum(oneof), uncapitalized(oneof.name)
    yield Name(f"get{cases}()", oneof, "case getter")
    yield Name(f"clear{capitalized(oneof.name)}()", oneof, "clearer")
    yield Name(f"{cases}.{variable.upper()}_NOT_SET", oneof, "empty case")
    yield Name(f"{variable}_", oneof, "variable", is_public=False)
    yield Name(f"{variable}Case_", oneof, "case variable", is_public=False)
    for field in oneof.parent.fields:
        if field.oneof is oneof:
            yield Name(f"{cases}.{field.name.upper()}", field, "case")


def _enum_names(enum: Enum) -> Iterator[Name]:
    large = is_large(enum)
    taken = () if large else (*_IN_PLAIN_ENUM, *package_roots(enum.file))
    for value in enum.values:
        if not large or value.name != "UNRECOGNIZED":  # there the class's own constant hides it
            yield from checked(Name(value.name, value, "constant"), taken)
        yield Name(f"{value.name}_VALUE", value, "number constant")
        if not large and enum.by_number[value.number] is value:  # a later alias is a variable, which no switch takes
            yield Name(f"case {value.name}", value, "switch label")
    if not enum.closed:
        yield Name("UNRECOGNIZED", enum, "constant for unknown numbers")
    if large:
        yield from (Name(text, enum, f"method {text}") for text in _IN_LARGE_ENUM)


def _service_names(service: Service) -> Iterator[Name]:
    """They change only with an RPC's own name, so they can only clash."""
    yield from stub_members(service)
    if service.file.proto.options.java_generic_services:
        for method in service.methods:
            overload = method.proto.input_type
            name = Name(uncapitalized(method.name), method, "method", overload, is_public=False)
            yield from checked(name, _CALLED_IN_SERVICE)
