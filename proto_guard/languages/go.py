"""Go, as protoc-gen-go 1.36 writes it in the open, hybrid and opaque APIs."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

from proto_guard.languages.go_spelling import (
    Member,
    accessor_stems,
    camel_case,
    identifier,
    struct_names,
    type_name,
    without_enum_prefix,
)
from proto_guard.languages.go_stubs import origins, stub_names
from proto_guard.languages.names import Definition, Generator, Name
from proto_guard.schema.model import Element, Enum, Field, File, Message, Oneof, as_text

_OPEN, _HYBRID, _OPAQUE = "API_OPEN", "API_HYBRID", "API_OPAQUE"
_ACCESSOR_ROLES = {"Get": "getter", "Set": "setter", "Has": "presence test", "Clear": "clearer", "Which": "case getter"}


class Package(NamedTuple):
    """Equal for the files whose code lands in one Go package."""

    import_path: str
    folder: str | None  # of the schemas, where the import path is unset or means something else in each project

    def __str__(self) -> str:
        return self.import_path if self.folder is None else f"{self.folder or '.'}/"


def import_path(file: File) -> str:
    """Empty where go_package is unset."""
    return as_text(file.proto.options.go_package).partition(";")[0]


def package_name(file: File) -> str:
    """As in the package clause. Empty where go_package is unset."""
    return package_name_in(as_text(file.proto.options.go_package))


def package_name_in(go_package: str) -> str:
    path, _, name = go_package.partition(";")
    return name or (identifier(posixpath.basename(path.rstrip("/"))) if path else "")


def package_at(path: str, import_path: str) -> Package:
    """Of the schema at `path`. Only an import path that starts with a host is the same everywhere."""
    host = import_path.partition("/")[0]
    return Package(import_path, None if "." in host.strip(".") else posixpath.dirname(path))


def package_of(file: File) -> Package:
    return package_at(file.path, import_path(file))


def imports_package(importer: Package, imported: Package) -> bool:
    """Whether a schema's import becomes one in Go."""
    return importer != imported and not (importer.import_path and importer.import_path == imported.import_path)


def _level(element: Element) -> str:
    return element.features["go.api_level"]


def scope_of(file: File) -> str:
    """Without go_package, flags may give each of a folder's Protobuf packages a Go package of its own."""
    return f"{package_of(file)} {import_path(file) or file.package}"


def _file_names(file: File) -> Iterator[Name]:
    scope = scope_of(file)
    for name in (*_declarations(file), *forwarded(file, _declarations)):
        yield name._replace(scope=scope)
    stem = posixpath.basename(file.name).removesuffix(".proto")
    yield Name(f"{stem}.pb.go", file, "output file", scope, is_public=False)
    if file.proto.service:
        yield Name(f"{stem}_grpc.pb.go", file, "gRPC output file", scope, is_public=False)
    yield from _legacy_methods(file)
    yield from stub_names(file, scope)


def _declarations(file: File) -> Iterator[Name]:
    for message in file.all_messages:
        if not message.is_map_entry:
            yield from _message_declarations(message)
    for enum in file.all_enums:
        yield from _enum_declarations(enum)
    for extension in file.all_extensions:
        outer = "" if extension.parent is file else f"{type_name(extension.parent)}_"
        yield Name(f"E_{outer}{camel_case(extension.name)}", extension, "variable")


def forwarded(file: File, declarations: Callable[[File], Iterator[Name]]) -> Iterator[Name]:
    """`import public` declares an alias for each exported name of a file in another package, but not its aliases."""
    for imported in file.public_imports:
        if imports_package(package_of(file), package_of(imported)) and not imported.is_opaque:
            for name in declarations(imported):
                if name.is_public:
                    yield Name(name.text, file, f"forwarded {name.text}")


def _legacy_methods(file: File) -> Iterator[Name]:
    """Listed with the file, whose edition or features take them from all its types at once."""
    if _level(file) == _OPEN:
        for enum in file.all_enums:
            if enum.features["go.legacy_unmarshal_json_enum"] == "true":
                text = f"{type_name(enum)}.UnmarshalJSON()"
                yield Name(text, enum, "JSON method", feature="(pb.go).legacy_unmarshal_json_enum")
            yield Name(f"{type_name(enum)}.EnumDescriptor()", enum, "descriptor method")
    for message in file.all_messages:
        if _level(message) == _OPEN and not message.is_map_entry:
            yield Name(f"{type_name(message)}.Descriptor()", message, "descriptor method")


def _enum_declarations(enum: Enum) -> Iterator[Name]:
    own = type_name(enum)
    yield Name(own, enum, "type")
    yield Name(f"{own}_name", enum, "map of names")
    yield Name(f"{own}_value", enum, "map of numbers")
    outer = type_name(enum.parent) if isinstance(enum.parent, Message) else own
    for value in enum.values:
        stripping = value.features["go.strip_enum_prefix"]
        spelled = value.name if stripping == "KEEP" else without_enum_prefix(value)
        yield Name(f"{outer}_{spelled}", value, "constant")
        if stripping == "GENERATE_BOTH" and spelled != value.name:
            yield Name(f"{outer}_{value.name}", value, "prefixed constant")


def _message_declarations(message: Message) -> Iterator[Name]:
    own = type_name(message)
    yield Name(own, message, "type")
    if _level(message) != _OPEN:
        yield Name(f"{own}_builder", message, "builder")
    if not any(field.oneof or field.has_default for field in message.fields):
        return
    nested = {type_name(inner) for inner in (*message.messages, *message.enums)}
    names = struct_names(message)
    for field in message.fields:
        if field.has_default:
            yield Name(f"Default_{own}_{names[field]}", field, "default constant")
        if field.oneof:
            yield from _oneof_member_declarations(field, f"{own}_{names[field]}", nested)
    for oneof in _written_oneofs(message):
        stem = f"{own}_{names[oneof]}"
        if _level(message) != _OPEN:
            yield Name(f"{stem}_not_set_case", oneof, "constant for no case")
        yield Name(f"is{stem}", oneof, "interface", is_public=False)


def _oneof_member_declarations(field: Field, stem: str, nested: set[str]) -> Iterator[Name]:
    """A wrapper gives way to the types nested in its own message, and to nothing else."""
    wrapper = stem
    while wrapper in nested:
        wrapper += "_"
    if _level(field.owner) == _OPAQUE:
        yield Name(wrapper[0].lower() + wrapper[1:], field, "oneof wrapper", is_public=False)
    else:
        yield Name(wrapper, field, "oneof wrapper")
    if _level(field.owner) != _OPEN:
        yield Name(f"{stem}_case", field, "case constant")


def _written_oneofs(message: Message) -> list[Oneof]:
    return list(dict.fromkeys(field.oneof for field in message.fields if field.oneof))


def _member_names(definition: Definition) -> Iterator[Name]:
    if not isinstance(definition, Message):
        return
    level = _level(definition)
    members: list[Member] = [*definition.fields, *_written_oneofs(definition)]
    yield Name("ProtoReflect", definition, "reflection method", is_public=False)
    stems = accessor_stems(definition) if level != _OPEN else {}
    struct = struct_names(definition) if level != _OPAQUE else {}
    struct_fields = set(stems.values()) if level == _HYBRID else set()
    for member in members:
        accessors = list(_accessors(member, stems[member], struct_fields)) if stems else []
        if struct:
            yield from _open_names(member, struct[member], accessors)
        yield from accessors
        if stems and isinstance(member, Field):
            yield Name(stems[member], member, "builder field", "builder", _holding(member))


def _open_names(member: Member, name: str, accessors: list[Name]) -> Iterator[Name]:
    if isinstance(member, Oneof):
        yield Name(name, member, "struct field")
    elif not member.oneof:
        yield Name(name, member, "struct field", form=_holding(member))
    getter = next((accessor for accessor in accessors if accessor.role == "getter"), None)
    if not getter:
        yield Name(f"Get{name}", member, "getter")
    elif getter.text != f"Get{name}":
        yield Name(f"Get{name}", member, "older getter")


def _accessors(member: Member, stem: str, struct_fields: set[str]) -> Iterator[Name]:
    """If one of them would be spelled as a struct field is, all gain an underscore."""
    if isinstance(member, Oneof):
        verbs = ["Which", "Has", "Clear"]
    else:
        verbs = ["Get", "Set", "Has", "Clear"] if member.has_presence else ["Get", "Set"]
    gap = "_" if any(verb + stem in struct_fields for verb in verbs) else ""
    for verb in verbs:
        yield Name(f"{verb}{gap}{stem}", member, _ACCESSOR_ROLES[verb])


def _holding(field: Field) -> str:
    is_pointer = field.kind == "message" or (field.has_presence and field.kind != "bytes")
    return "a pointer" if is_pointer and not field.repeated else "a value"


def _package_word(file: File) -> str | None:
    return import_path(file).rstrip("./") or file.package or None


GENERATOR = Generator("go", "Go", _file_names, _member_names, _package_word, origins=origins)
