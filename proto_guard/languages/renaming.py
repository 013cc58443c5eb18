"""A copy of a file in which some elements have other names, to try whether those are free."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from proto_guard.languages.name_conflicts import Location
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message, Oneof, Service

_CHILDREN: dict[type, dict[int, str]] = {
    File: {4: "messages", 5: "enums", 6: "services", 7: "extensions"},
    Message: {2: "fields", 3: "messages", 4: "enums", 6: "extensions", 8: "oneofs"},
    Enum: {2: "values"},
    Service: {2: "methods"},
}


def element_at(file: File, location: Location) -> Any:
    element: Any = file
    for number, index in zip(location[::2], location[1::2], strict=True):
        element = getattr(element, _CHILDREN[type(element)][number])[index]
    return element


def children(element: Element) -> list[Element]:
    return [child for name in _CHILDREN.get(type(element), {}).values() for child in getattr(element, name)]


def other_names(element: Element) -> Iterator[str]:
    """In the element's own style, and none that protoc would refuse beside its siblings."""
    scope = element.parent.parent if isinstance(element, EnumValue) else element.parent
    siblings = children(scope) if scope else []
    taken = {folded(it.name) for it in siblings}
    taken.update(folded(value.name) for it in siblings if isinstance(it, Enum) for value in it.values)
    return (name for name in _variants(element) if folded(name) not in taken)


def value_prefix(enum: Enum) -> str:
    """What the style guide starts each of its values with."""
    return re.sub(r"(?<=.)(?=[A-Z])", "_", enum.name).upper()


def folded(name: str) -> str:
    return name.replace("_", "").lower()


def _variants(element: Element) -> list[str]:
    name = element.name
    if isinstance(element, EnumValue):
        prefix = value_prefix(element.parent)
        rest = name.removeprefix(f"{prefix}_")
        return [f"{prefix}_{rest}", f"{prefix}_IS_{rest}", f"{prefix}_{rest}_KIND", f"{prefix}_IS_{rest}_KIND"]
    if isinstance(element, Field | Oneof):
        return [*(name + suffix for suffix in ("_value", "_info") if not name.endswith(suffix)), f"the_{name}"]
    suffixes = ("Service", "Api") if isinstance(element, Service) else ("Info", "Data")
    return [f"{name}{suffix}" for suffix in suffixes]


def renamed(file: File, names: Mapping[Element, str]) -> File:
    """Every element keeps its location."""
    proto = type(file.proto)()
    proto.CopyFrom(file.proto)
    draft = File(file.path, proto, file.imports)
    for element, name in names.items():
        element_at(draft, element.location).proto.name = name
    fields = [*file.all_extensions, *(field for message in file.all_messages for field in message.fields)]
    for user in (*fields, *(method for service in file.services for method in service.methods)):
        _follow_references(user, element_at(draft, user.location).proto, names)
    copy = File(file.path, proto, file.imports)
    copy.missing_imports = file.missing_imports
    copy.text, copy.unread_options = file.text, file.unread_options  # for the options that shape names
    return copy


def _follow_references(user: Element, proto: Any, names: Mapping[Element, str]) -> None:
    if isinstance(user, Field) and user.enum and user.has_default:
        value = user.enum.by_name[proto.default_value]
        proto.default_value = names.get(value, value.name)
    for key in ("type_name", "extendee") if isinstance(user, Field) else ("input_type", "output_type"):
        if target := user.file.find(getattr(proto, key)):
            setattr(proto, key, _reference(target, names))


def _reference(element: Element, names: Mapping[Element, str]) -> str:
    """Any of the messages around it may be renamed too."""
    if not element.parent:
        return f".{element.scope}" if element.scope else ""
    return f"{_reference(element.parent, names)}.{names.get(element, element.name)}"
