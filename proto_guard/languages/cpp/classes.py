"""What a message's class declares."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.languages.cpp.accessors import STORAGE, field_names
from proto_guard.languages.cpp.spelling import (
    camel_case,
    enum_helpers,
    escaped,
    extension_names,
    false_overloads,
    flat_name,
    identifier,
    replaced_by_macros,
    taken,
    type_name,
)
from proto_guard.languages.cpp.stubs import stub_members
from proto_guard.languages.cpp.words import words
from proto_guard.languages.names import Definition, Name
from proto_guard.schema.model import Message, Oneof, Service

# What the generator declares or calls in a class. Its names with a trailing underscore are left out.
_OF_EVERY_CLASS = words("""
    ByteSizeLong Clear ClearHasBit CopyFrom FullMessageName GetArena GetCachedSize GetClassData InternalSwap
    IsInitialized MergeFrom MergeImpl New SetHasBit SharedCtor SharedDtor Swap UnsafeArenaSwap default_instance
    kIndexInFileMessages mutable_unknown_fields unknown_fields
""")
_OF_REFLECTION = words("GetDescriptor GetMetadata GetReflection descriptor")
_OF_EXTENDABLE = words("""
    AddExtension ClearExtension ExtensionSize GetExtension GetRepeatedExtension HasExtension MutableExtension
    MutableRepeatedExtension ReleaseExtension SetAllocatedExtension SetExtension
""")
# A nested type or an enum value with such a name compiles, and hides the function from its callers.
_INHERITED = (
    "ByteSize", "DebugString", "GetTypeName", "InitializationErrorString", "ParseFromString", "SerializeAsString",
    "SerializeToString", "ShortDebugString",
)  # fmt: skip


def member_names(definition: Definition) -> list[Name]:
    if isinstance(definition, Service):  # gRPC's plugin refuses a file with generic services
        is_generic = definition.file.proto.options.cc_generic_services
        return list(_method_names(definition) if is_generic else stub_members(definition))
    if not isinstance(definition, Message):
        return []
    names = [*field_names(definition), *_nested_names(definition)]
    for oneof in dict.fromkeys(field.oneof for field in definition.fields if field.oneof):
        names += _oneof_names(oneof)
    names += (name for extension in definition.extensions for name in extension_names(extension))
    return [*names, *false_overloads(names), *replaced_by_macros(names), *_runtime_names(definition, names)]


def _method_names(service: Service) -> Iterator[Name]:
    for method in service.methods:
        name = Name(f"{method.name}(controller, request, response, done)", method, "method")
        yield from (name, *replaced_by_macros([name]))
        if method.name == service.name:
            yield taken(name.text, service, "constructor")
        elif escaped(method.name) != method.name:
            yield taken(name.text, method, "keyword with the name")


def _nested_names(message: Message) -> Iterator[Name]:
    for inner in message.messages:
        if not inner.is_map_entry:
            yield Name(type_name(inner.name), inner, "alias")
    for enum in message.enums:
        yield Name(type_name(enum.name), enum, "alias")
        yield from enum_helpers(enum, enum.name, enum.name)
        yield from (Name(escaped(value.name), value, "constant") for value in enum.values)


def _oneof_names(oneof: Oneof) -> Iterator[Name]:
    """Unlike a field's name, a oneof's is neither lower-cased nor escaped."""
    name = oneof.name
    yield Name(f"{name}_case() const", oneof, "case getter")
    yield Name(f"{camel_case(name)}Case", oneof, "case enum")
    yield Name(f"{name.upper()}_NOT_SET", oneof, "empty case")
    yield Name(f"clear_{name}()", oneof, "clearer")
    yield taken(f"has_{name}() const", oneof, "private presence test")
    yield taken(f"clear_has_{name}()", oneof, "private clearer")
    yield taken(f"{name}_", oneof, "data member", STORAGE)
    yield taken(f"{camel_case(name)}Union", oneof, "union", STORAGE)


def _runtime_names(message: Message, names: list[Name]) -> Iterator[Name]:
    """What every class has, whatever the schema says."""
    own = flat_name(message)
    members = [name for name in names if not name.scope]
    reserved = _OF_EVERY_CLASS if message.file.is_lite else _OF_EVERY_CLASS | _OF_REFLECTION
    if message.proto.options.no_standard_descriptor_accessor:
        reserved -= {"descriptor"}
    if message.extension_ranges:
        reserved |= _OF_EXTENDABLE
    if own in reserved:
        yield from (taken(own, message, "constructor"), taken(own, message, "standard member"))
    for name in members:
        if identifier(name) == own:
            yield taken(name.text, message, "constructor")
        elif name.text in reserved:
            yield taken(name.text, message, "standard member")
    yield from (taken(it, message, "standard data member", STORAGE) for it in ("_cached_size_", "_has_bits_"))
    hiding = {own, *(name.text for name in members)}
    yield from (Name(f"{it}()", message, f"inherited {it}") for it in _INHERITED if it not in hiding)
