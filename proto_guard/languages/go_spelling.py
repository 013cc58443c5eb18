"""How protoc-gen-go spells a schema's names, and tells apart those of one message."""

from __future__ import annotations

import re

from proto_guard.memo import remembered
from proto_guard.schema.model import Element, EnumValue, Field, Message, Oneof

Member = Field | Oneof

_KEYWORDS = """
    break case chan const continue default defer else fallthrough for func go goto if import interface map package
    range return select struct switch type var
"""
# The methods, past and present, that a field gives way to. ProtoReflect is not among them.
_AVOIDED = "Reset String ProtoMessage Marshal Unmarshal ExtensionRangeArray ExtensionMap Descriptor"


@remembered
def camel_case(name: str) -> str:
    """Of a name that may hold dots. A separator is dropped only before a small letter."""
    name = re.sub(r"(?<![^.])_([a-z]?)", lambda found: f"X{found[1].upper()}", name)  # so that it is exported
    name = re.sub(r"(?:[._]|(?<![A-Za-z]))([a-z])", lambda found: found[1].upper(), name)
    return name.replace(".", "_")


def identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text)
    return name if name[:1].isalpha() and name not in _KEYWORDS.split() else f"_{name}"


def type_name(definition: Element) -> str:
    return camel_case(definition.full_name.removeprefix(f"{definition.file.package}."))


def without_enum_prefix(value: EnumValue) -> str:
    letters = "_*".join(value.parent.name.replace("_", ""))
    return re.sub(f"^_*{letters}_*", "", value.name, flags=re.IGNORECASE) or value.name


def _oneof_of(field: Field) -> Oneof | None:
    """Also the one that protoc makes up for proto3 `optional`, which takes a name like any other."""
    return field.owner.oneofs[field.proto.oneof_index] if field.proto.HasField("oneof_index") else None


def struct_names(message: Message) -> dict[Member, str]:
    """Those of the open API. In the order of declaration, a name gains underscores until it and its getter are free."""
    taken = set(_AVOIDED.split())
    names: dict[Member, str] = {}
    for field in message.fields:
        name = camel_case(field.name)
        while name in taken or f"Get{name}" in taken:
            name += "_"
        names[field] = name
        taken.update((name, f"Get{name}"))
        if (oneof := _oneof_of(field)) and oneof not in names:
            name = camel_case(oneof.name)
            while name in taken:
                name += "_"
            names[oneof] = name
            taken.add(name)
            taken.discard(f"Get{name}")  # the generator forgets that a oneof has a getter
    return names


def accessor_stems(message: Message) -> dict[Member, str]:
    """What follows Get or Set in the hybrid and opaque APIs. Fields that are spelled alike all gain their numbers."""
    members: list[Member] = [*message.fields, *message.oneofs]
    stems = {member: camel_case(member.name) for member in members}
    first_with: dict[str, Field] = {}
    for field in message.fields:
        if stems[field] == "Build":
            stems[field] += "_"
        first = first_with.setdefault(stems[field], field)
        if first is not field:
            for twin in (first, field):
                stems[twin] += f"_{twin.number}"
                if oneof := _oneof_of(twin):
                    stems[oneof] += f"_{twin.number}"
    return stems
