"""Python, as protoc 35 writes it and the upb runtime loads it, and gRPC's module beside it.

Nothing is renamed there. Where two things have one name, one hides the other, so only the winner is listed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from keyword import iskeyword

from proto_guard.languages.names import Definition, Generator, Name
from proto_guard.schema.model import Enum, Field, File, Message, Service

_METHODS = """
    ByteSize Clear ClearExtension ClearField CopyFrom DiscardUnknownFields FindInitializationErrors FromString
    HasExtension HasField IsInitialized ListFields MergeFrom MergeFromString ParseFromString SerializePartialToString
    SerializeToString SetInParent UnknownFields WhichOneof
"""


def _winners(names: Iterable[Name]) -> Iterable[Name]:
    """A later name hides an earlier one."""
    return {name.text: name for name in names}.values()


def _enum_names(enums: list[Enum]) -> Iterator[Name]:
    for enum in enums:
        yield Name(enum.name, enum, "enum type")
        yield from (Name(value.name, value, "constant") for value in enum.values)


def _number_constant(field: Field) -> Name:
    return Name(f"{field.name.upper()}_FIELD_NUMBER", field, "number constant")


def _classes(messages: list[Message]) -> Iterator[Name]:
    return (Name(message.name, message, "class") for message in messages if not message.is_map_entry)


def _module_assignments(file: File) -> Iterator[Name]:
    yield Name("DESCRIPTOR", file, "descriptor")
    yield from _enum_names(file.enums)
    for extension in file.extensions:
        yield Name(extension.name, extension, "handle")
        yield _number_constant(extension)
    yield from _classes(file.messages)


def _stub_assignments(service: Service) -> Iterator[Name]:
    yield Name(f"_pb2_grpc.{service.name}Stub", service, "gRPC stub")
    yield Name(f"_pb2_grpc.{service.name}Servicer", service, "gRPC servicer")
    yield Name(f"_pb2_grpc.add_{service.name}Servicer_to_server", service, "gRPC registering function")
    yield Name(f"_pb2_grpc.{service.name}", service, "gRPC class")


def _keywords_in_stubs(service: Service) -> Iterator[Name]:
    for element in (service, *service.methods):
        if iskeyword(element.name):
            yield Name(element.name, element, "gRPC name", is_public=False)
            yield Name(element.name, element, "keyword with the name", is_public=False)


def _file_names(file: File) -> Iterator[Name]:
    yield from _winners(_module_assignments(file))
    yield from _winners(name for service in file.services for name in _stub_assignments(service))
    yield Name("_descriptor", file, "runtime import", is_public=False)  # used after the definitions are in place


def _attributes(message: Message) -> Iterator[Name]:
    """Of an instance, from the last place that it looks in to the first."""
    yield from _enum_names(message.enums)
    yield from (Name(extension.name, extension, "handle") for extension in message.extensions)
    yield from map(_number_constant, (*message.fields, *message.extensions))
    yield from (Name(method, message, f"{method} method") for method in _METHODS.split())
    yield from _classes(message.messages)
    yield Name("DESCRIPTOR", message, "descriptor")
    yield from (Name(field.name, field, "attribute") for field in message.fields)


def _refused_json_names(message: Message) -> Iterator[Name]:
    """The runtime will not load a JSON name that is a oneof's name. Those between fields have a rule of their own."""
    if message.features["json_format"] != "ALLOW" or message.proto.options.deprecated_legacy_json_field_conflicts:
        return
    for oneof in message.oneofs:
        for field in message.fields:
            if field.json_name == oneof.name:
                yield Name(oneof.name, oneof, "name", "JSON", is_public=False)
                yield Name(oneof.name, field, "JSON name", "JSON", is_public=False)


def _member_names(definition: Definition) -> Iterator[Name]:
    if isinstance(definition, Message):
        yield from _winners(_attributes(definition))
        yield from _refused_json_names(definition)
    elif isinstance(definition, Service):
        yield from _keywords_in_stubs(definition)


GENERATOR = Generator("python", "Python", _file_names, _member_names)
