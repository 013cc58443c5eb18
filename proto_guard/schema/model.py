"""Compiled files as rules see them: linked, with editions features resolved, and built only when asked for."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from proto_guard.schema.features import EDITION_2023, PROTO2, PROTO3, Features, edition_defaults, inherit
from proto_guard.schema.runtime_versions import require_runtime_for

if TYPE_CHECKING:
    from google.protobuf import descriptor_pb2 as pb

    from proto_guard.sources.snapshot import Snapshot

# FieldDescriptorProto.Type, by number. A group is a message with delimited encoding.
_KINDS = (
    "", "double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string", "message",
    "message", "bytes", "uint32", "enum", "sfixed32", "sfixed64", "sint32", "sint64",
)  # fmt: skip
_GROUP, _REQUIRED, _REPEATED = 10, 2, 3
_LITE_RUNTIME = 3
MAP_KEY, MAP_VALUE = 1, 2  # the field numbers in a map's entry
OPAQUE_FOLDER = "proto-guard-opaque/"  # holds the empty declarations of types whose import is missing
Default = int | float | bytes | None
Location = tuple[str, str]  # a file's path, and a full name
T = TypeVar("T", bound="Element")


def as_text(value: str | bytes) -> str:
    """The runtime gives bytes for a descriptor's string that is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="backslashreplace")


class Element:
    """Anything with a name and a place in a file."""

    noun: ClassVar[str]
    proto: Any
    file: File
    parent: Element | None
    name: str
    full_name: str

    def __init__(self, parent: Element, proto: Any, *step: int) -> None:
        self.proto = proto
        self.parent = parent
        self.file = parent.file
        self.name = proto.name
        self.full_name = f"{parent.scope}.{proto.name}" if parent.scope else proto.name
        self.location: tuple[int, ...] = (*parent.location, *step)  # the path in SourceCodeInfo

    @property
    def scope(self) -> str:
        return self.full_name

    @property
    def identity(self) -> Location:
        """One file can be compiled more than once, so elements are told apart by this."""
        return self.file.path, self.full_name

    @property
    def is_opaque(self) -> bool:
        """Whether only its name is known, because the file that defines it is missing."""
        return self.file.name.startswith(OPAQUE_FOLDER)

    @cached_property
    def features(self) -> Features:
        assert self.parent
        return inherit(self.parent.features, self.proto) if self.file.uses_editions else self.file.features

    def _children(self, kind: type[T], protos: Sequence[Any], number: int) -> list[T]:
        return [kind(self, proto, number, index) for index, proto in enumerate(protos)]

    def __repr__(self) -> str:
        return f"<{self.noun} {self.full_name}>"


class File(Element):
    noun = "file"
    proto: pb.FileDescriptorProto

    def __init__(self, path: str, proto: pb.FileDescriptorProto, imports: Sequence[File] = ()) -> None:
        require_runtime_for(path, proto)
        self.proto = proto
        self.parent = None
        self.file = self
        self.location = ()
        self.path = self.full_name = path  # as the user knows it
        self.name = proto.name  # as it is imported
        self.root: str | None = None  # where the settings say that this name starts; None if that was inferred
        self.package: str = proto.package
        self.imports = list(imports)
        self.edition: int = proto.edition or (PROTO3 if proto.syntax == "proto3" else PROTO2)
        self.uses_editions = self.edition >= EDITION_2023
        self.text: bytes | None = None  # what protoc read, where it read text
        self.options_text: bytes | None = None  # as `Snapshot.options_of`
        self.source_info: pb.SourceCodeInfo | None = None
        self.unread_options: frozenset[str] = frozenset()  # dropped because their definition is missing
        self.missing_imports: Sequence[str] = ()
        # What only an enum can have, as it is written on fields of opaque types. By the field's full name and option.
        self.opaque_options: Mapping[tuple[str, str], str] = {}
        self.opaque_spellings: Mapping[str, Collection[str]] = {}  # how it writes each, by the type's declared name
        self.snapshot: Snapshot | None = None  # that it was compiled from
        self.managed: frozenset[str] = frozenset()  # the options in `proto` that buf's managed mode has decided
        self.as_written = self  # without those
        self.shared_runtime: list[Any] = []  # where `runtime_for` keeps its pool
        self._found: dict[str, Element | None] = {}

    @property
    def scope(self) -> str:
        return self.package

    @cached_property
    def features(self) -> Features:
        return inherit(edition_defaults(self.edition), self.proto)

    @cached_property
    def messages(self) -> list[Message]:
        return self._children(Message, self.proto.message_type, 4)

    @cached_property
    def enums(self) -> list[Enum]:
        return self._children(Enum, self.proto.enum_type, 5)

    @cached_property
    def services(self) -> list[Service]:
        return self._children(Service, self.proto.service, 6)

    @cached_property
    def extensions(self) -> list[Field]:
        return self._children(Field, self.proto.extension, 7)

    @cached_property
    def all_messages(self) -> list[Message]:
        """Nested ones and map entries too, parents first."""
        found = list(self.messages)
        for message in found:
            found.extend(message.messages)
        return found

    @cached_property
    def all_enums(self) -> list[Enum]:
        return self.enums + [enum for message in self.all_messages for enum in message.enums]

    @cached_property
    def all_extensions(self) -> list[Field]:
        return self.extensions + [field for message in self.all_messages for field in message.extensions]

    @cached_property
    def symbols(self) -> dict[str, Element]:
        """Messages, enums, extensions and services by full name."""
        elements: list[Element] = [*self.all_messages, *self.all_enums, *self.all_extensions, *self.services]
        return {element.full_name: element for element in elements}

    def defines(self, full_name: str) -> bool:
        """Whether it is among the `symbols`. For a new top-level name, those need not be built."""
        top = full_name.removeprefix(f"{self.package}.").partition(".")[0]
        top_level: list[Element] = [*self.messages, *self.enums, *self.extensions, *self.services]
        return any(element.name == top for element in top_level) and full_name in self.symbols

    @property
    def is_lite(self) -> bool:
        return self.proto.options.optimize_for == _LITE_RUNTIME

    @cached_property
    def imports_nanopb(self) -> bool:
        names = (*(file.name for file in self.visible[1:]), *self.missing_imports, *self.unread_options)
        return any("nanopb" in name for name in names)

    @property
    def may_use_nanopb(self) -> bool:
        """Its `.options` file can turn out to be another program's."""
        return bool(self.options_text) or self.imports_nanopb

    @property
    def public_imports(self) -> list[File]:
        names = {self.proto.dependency[index] for index in self.proto.public_dependency}
        return [imported for imported in self.imports if imported.name in names]

    @cached_property
    def exported(self) -> list[File]:
        """This file and those that it passes on with `import public`."""
        files, seen = [self], {self}
        for file in files:
            fresh = [imported for imported in file.public_imports if imported not in seen]
            files += fresh
            seen.update(fresh)
        return files

    @cached_property
    def visible(self) -> list[File]:
        """The files whose names this one may use, itself first."""
        return list(dict.fromkeys([self, *(file for imported in self.imports for file in imported.exported)]))

    @cached_property
    def visible_paths(self) -> frozenset[str]:
        return frozenset(file.path for file in self.visible[1:])

    def closure(self) -> list[File]:
        """This file and all that it imports, each after its own imports."""
        ordered: list[File] = []
        seen = {self}
        stack: list[tuple[File, Iterator[File]]] = [(self, iter(self.imports))]
        while stack:
            importer, pending = stack[-1]
            file = next((file for file in pending if file not in seen), None)
            if file:
                seen.add(file)
                stack.append((file, iter(file.imports)))
            else:
                stack.pop()
                ordered.append(importer)
        return ordered

    def find(self, full_name: str) -> Element | None:
        name = full_name.lstrip(".")
        if name not in self._found:
            holders = (file for file in self.visible if name.startswith(file.package) and name in file.symbols)
            self._found[name] = next((file.symbols[name] for file in holders), None)
        return self._found[name]

    def resolve(self, full_name: str, kind: type[T]) -> T:
        found = self.find(full_name)
        assert isinstance(found, kind), f"{self.path}: {full_name} is not a {kind.noun}"
        return found


class Reserving(Element):
    """A message or an enum: what can retire numbers and names."""

    @property
    def reserved_ranges(self) -> list[tuple[int, int]]:
        """Both ends included."""
        past_end = isinstance(self, Message)
        return [(span.start, span.end - past_end) for span in self.proto.reserved_range]

    @cached_property
    def reserved_names(self) -> frozenset[str]:
        return frozenset(map(as_text, self.proto.reserved_name))

    @cached_property
    def _sorted_ranges(self) -> list[tuple[int, int]]:
        return sorted(self.reserved_ranges)

    def reserves(self, number: int) -> bool:
        begun = bisect_right(self._sorted_ranges, (number, math.inf))
        if not begun:
            return False
        _, end = self._sorted_ranges[begun - 1]
        return number <= end


class Message(Reserving):
    noun = "message"
    proto: pb.DescriptorProto

    @cached_property
    def fields(self) -> list[Field]:
        return self._children(Field, self.proto.field, 2)

    @cached_property
    def by_number(self) -> dict[int, Field]:
        return {field.number: field for field in self.fields}

    @cached_property
    def by_json_key(self) -> dict[str, Field]:
        return {key: field for field in self.fields for key in field.json_keys}

    @cached_property
    def messages(self) -> list[Message]:
        return self._children(Message, self.proto.nested_type, 3)

    @cached_property
    def enums(self) -> list[Enum]:
        return self._children(Enum, self.proto.enum_type, 4)

    @cached_property
    def extensions(self) -> list[Field]:
        """Those declared inside this message, whatever they extend."""
        return self._children(Field, self.proto.extension, 6)

    @cached_property
    def oneofs(self) -> list[Oneof]:
        """With the ones that protoc makes up for proto3 `optional`, which no field's `oneof` names."""
        return self._children(Oneof, self.proto.oneof_decl, 8)

    @property
    def extension_ranges(self) -> list[tuple[int, int]]:
        """Both ends included."""
        return [(span.start, span.end - 1) for span in self.proto.extension_range]

    @cached_property
    def is_map_entry(self) -> bool:
        return self.proto.HasField("options") and self.proto.options.map_entry


class Oneof(Element):
    noun = "oneof"
    parent: Message


class Field(Element):
    """A field or an extension."""

    noun = "field"
    proto: pb.FieldDescriptorProto
    parent: Message | File

    def __init__(self, parent: Element, proto: pb.FieldDescriptorProto, *step: int) -> None:
        super().__init__(parent, proto, *step)
        self.number: int = proto.number
        self.kind: str = _KINDS[proto.type]  # a scalar's name, "message" or "enum"
        self.repeated: bool = proto.label == _REPEATED  # maps too
        self.is_extension = bool(proto.extendee)

    @cached_property
    def features(self) -> Features:
        if not self.file.uses_editions:
            return self.file.features
        return inherit((self.oneof or self.parent).features, self.proto)

    @cached_property
    def owner(self) -> Message:
        """The message whose bytes hold this field."""
        if self.is_extension:
            return self.file.resolve(self.proto.extendee, Message)
        assert isinstance(self.parent, Message)
        return self.parent

    @cached_property
    def message(self) -> Message | None:
        return self.file.resolve(self.proto.type_name, Message) if self.kind == "message" else None

    @cached_property
    def enum(self) -> Enum | None:
        return self.file.resolve(self.proto.type_name, Enum) if self.kind == "enum" else None

    @cached_property
    def oneof(self) -> Oneof | None:
        if not self.proto.HasField("oneof_index") or self.proto.proto3_optional:
            return None
        return self.owner.oneofs[self.proto.oneof_index]

    @cached_property
    def entry(self) -> Message | None:
        """A map's entry message."""
        return self.message if self.repeated and self.message and self.message.is_map_entry else None

    @property
    def holds_opaque(self) -> bool:
        """Whether its type, or its map's value type, is opaque."""
        value = self.entry.by_number[MAP_VALUE] if self.entry else self
        return bool(value.message and value.message.is_opaque)

    @property
    def in_map(self) -> bool:
        return not self.is_extension and self.owner.is_map_entry

    @property
    def required(self) -> bool:
        return self.proto.label == _REQUIRED or self.features["field_presence"] == "LEGACY_REQUIRED"

    @property
    def has_presence(self) -> bool:
        if self.repeated:
            return False
        always = self.kind == "message" or self.is_extension or self.proto.HasField("oneof_index")
        return always or self.features["field_presence"] != "IMPLICIT"

    @property
    def is_group(self) -> bool:
        """Written with proto2's `group`, which declares the field and its message at once."""
        return self.proto.type == _GROUP and not self.file.uses_editions

    @property
    def delimited(self) -> bool:
        if self.kind != "message" or self.entry or self.in_map:
            return False
        return self.proto.type == _GROUP or self.features["message_encoding"] == "DELIMITED"

    @property
    def packed(self) -> bool:
        if not self.repeated or self.kind in ("string", "bytes", "message"):
            return False
        if self.proto.options.HasField("packed"):
            return self.proto.options.packed
        return self.features["repeated_field_encoding"] == "PACKED"

    @property
    def verifies_utf8(self) -> bool:
        return self.kind == "string" and self.features["utf8_validation"] == "VERIFY"

    @property
    def json_name(self) -> str:
        """The key that a ProtoJSON writer uses by default."""
        return f"[{self.full_name}]" if self.is_extension else as_text(self.proto.json_name)

    @property
    def json_keys(self) -> tuple[str, ...]:
        """Every key that a ProtoJSON writer may use and a reader accepts."""
        return (self.json_name,) if self.is_extension or self.json_name == self.name else (self.json_name, self.name)

    @property
    def type_text(self) -> str:
        if self.entry:
            key, value = self.entry.fields
            return f"map<{key.type_text}, {value.type_text}>"
        return self.proto.type_name.lstrip(".") or self.kind

    @property
    def has_default(self) -> bool:
        return self.proto.HasField("default_value")

    @property
    def default(self) -> Default:
        """What an unset field reads as: an enum's number, a string's bytes, None for messages and lists."""
        if self.repeated or self.kind == "message":
            return None
        text: str | bytes = self.proto.default_value  # bytes, where a string's default is not UTF-8
        if isinstance(text, bytes):
            return text
        if self.enum:
            return (self.enum.by_name[text] if text else self.enum.values[0]).number
        if self.kind == "string":
            return text.encode()
        if self.kind == "bytes":
            return text.encode().decode("unicode_escape").encode("latin-1")
        if self.kind == "bool":
            return text == "true"
        return float(text or 0) if self.kind in ("float", "double") else int(text or 0)


class Enum(Reserving):
    noun = "enum"
    proto: pb.EnumDescriptorProto

    @cached_property
    def values(self) -> list[EnumValue]:
        return self._children(EnumValue, self.proto.value, 2)

    @cached_property
    def by_name(self) -> dict[str, EnumValue]:
        return {value.name: value for value in self.values}

    @cached_property
    def by_number(self) -> dict[int, EnumValue]:
        """Of aliases the first, whose name JSON writers use."""
        return {value.number: value for value in reversed(self.values)}

    @property
    def closed(self) -> bool:
        return self.features["enum_type"] == "CLOSED"


class EnumValue(Element):
    noun = "enum value"
    parent: Enum

    @property
    def number(self) -> int:
        return int(self.proto.number)


class Service(Element):
    noun = "service"
    proto: pb.ServiceDescriptorProto

    @cached_property
    def methods(self) -> list[Method]:
        return self._children(Method, self.proto.method, 2)


class Method(Element):
    noun = "RPC"
    proto: pb.MethodDescriptorProto

    @property
    def request(self) -> Message:
        return self.file.resolve(self.proto.input_type, Message)

    @property
    def response(self) -> Message:
        return self.file.resolve(self.proto.output_type, Message)
