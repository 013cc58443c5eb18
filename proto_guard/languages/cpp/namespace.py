"""What a header declares in its namespace."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.languages.cpp.spelling import (
    enum_helpers,
    escaped,
    extension_names,
    false_overloads,
    flat_name,
    identifier,
    replaced_by_macros,
    taken,
)
from proto_guard.languages.names import Name
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service


def file_names(file: File) -> list[Name]:
    classes = [Name(f"class {flat_name(it)}", it, "class", is_public=not it.is_map_entry) for it in file.all_messages]
    classes += (name for service in file.services for name in _service_classes(service))
    others = [name for enum in file.all_enums for name in _enum_names(enum)]
    others += (name for extension in file.extensions for name in extension_names(extension))
    names = [*classes, *others]
    names += (taken(word, file, "namespace", "package") for word in dict.fromkeys(file.package.split(".")))
    return [*names, *false_overloads(others), *_hidden_classes(classes, others), *replaced_by_macros(names)]


def _service_classes(service: Service) -> Iterator[Name]:
    text = f"class {service.name}"
    if service.file.proto.options.cc_generic_services:
        yield from (Name(text, service, "class"), Name(f"{text}_Stub", service, "stub class"))
        return
    yield taken(text, service, "gRPC class")
    if escaped(service.name) != service.name:
        yield taken(text, service, "keyword with the name")


def _hidden_classes(classes: list[Name], others: list[Name]) -> Iterator[Name]:
    """A function or a constant may have a class's name. It hides the class, which matters if the header uses that."""
    rivals = {identifier(name): name for name in others}
    for name in classes:
        rival = rivals.get(identifier(name))
        if rival and (rival.role == "type" or _is_used_after(name.element, rival.element)):
            yield taken(rival.text, name.element, name.role)


def _is_used_after(definition: Element, rival: Element) -> bool:
    """A header has enums, then classes with their aliases, then extensions, then the bodies of accessors."""
    if isinstance(definition.parent, Message) and not isinstance(rival, Field):
        return True
    file = definition.file
    fields = [*file.all_extensions, *(field for message in file.all_messages for field in message.fields)]
    return any(f".{definition.full_name}" in (field.proto.type_name, field.proto.extendee) for field in fields)


def _enum_names(enum: Enum) -> Iterator[Name]:
    name = flat_name(enum)
    prefix = f"{name}_" if isinstance(enum.parent, Message) else ""
    yield Name(name, enum, "type")
    if enum.name == "name" or name == "value":
        yield taken(name, enum, "helpers' parameter")
    yield from enum_helpers(enum, name, prefix + enum.name)
    for value in enum.values:
        yield Name(prefix + escaped(value.name), value, "constant")
        if value.name == "swap" and not prefix and enum.file.messages:
            yield taken("swap", enum.file.messages[0], "swap function")
