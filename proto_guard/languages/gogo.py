"""Go, as gogoproto's generators write it: gogo/protobuf 1.3.2, and the `castrepeated` of Cosmos's fork."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from proto_guard.languages import go
from proto_guard.languages.go_spelling import Member, camel_case
from proto_guard.languages.go_stubs import stub_names
from proto_guard.languages.names import Definition, Generator, Name
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message
from proto_guard.schema.options import option_anywhere

Options = Mapping[str, Any]  # by name without `gogoproto.`. Those that are set nowhere are left out
Reader = Callable[[Element], Options]

_METHODS = {
    "equal": ["Equal"],
    "verbose_equal": ["VerboseEqual"],
    "compare": ["Compare"],
    "gostring": ["GoString"],
    "protosizer": ["ProtoSize"],
    "description": ["Description"],
    "onlyone": ["GetValue", "SetValue"],
    "face": ["Proto", "TestProto"],
    "messagename": ["XXX_MessageName"],
}
_OPTIONS: dict[type, list[str]] = {
    Field: [
        "customname", "embed", "customtype", "casttype", "castkey", "castvalue", "castrepeated", "stdtime",
        "stdduration", "wktpointer", "nullable", "jsontag", "moretags",
    ],
    Message: [
        *_METHODS, "goproto_getters", "goproto_extensions_map", "populate", "goproto_stringer", "stringer", "marshaler",
        "unsafe_marshaler", "unmarshaler", "unsafe_unmarshaler", "sizer", "typedecl",
    ],
    Enum: ["enum_customname", "goproto_enum_prefix", "goproto_enum_stringer", "enum_stringer", "enumdecl"],
    EnumValue: ["enumvalue_customname"],
}  # fmt: skip
_OPTIONS[File] = [f"{name}_all" for name in (*_OPTIONS[Message], *_OPTIONS[Enum]) if name != "enum_customname"]
_ON_BY_DEFAULT = (
    "nullable", "goproto_getters", "goproto_extensions_map", "goproto_stringer", "typedecl", "goproto_enum_prefix",
    "goproto_enum_stringer", "enumdecl",
)  # fmt: skip
# The methods that a field gives way to, whether or not they are generated.
_AVOIDED = (
    "Reset", "String", "ProtoMessage", "Marshal", "Unmarshal", "ExtensionRangeArray", "ExtensionMap", "Descriptor",
    "MarshalTo", "Equal", "VerboseEqual", "GoString", "ProtoSize",
)  # fmt: skip
_SCALARS = {
    "double": "float64", "float": "float32", "sint32": "int32", "sint64": "int64", "sfixed32": "int32",
    "sfixed64": "int64", "fixed32": "uint32", "fixed64": "uint64", "bytes": "[]byte",
}  # fmt: skip


def _own_options(element: Element) -> Options:
    if not (element.proto.HasField("options") or element.file.unread_options):
        return {}
    values = ((name, option_anywhere(element, f"gogoproto.{name}")) for name in _OPTIONS.get(type(element), ()))
    return {name: value for name, value in values if isinstance(value, bool | str)}


own_options = remembered(_own_options, most=4096)


def options_of(element: Element) -> Options:
    """With what the file's `_all` options say."""
    of_file = {name.removesuffix("_all"): value for name, value in own_options(element.file).items()}
    inherited = {name: of_file[name] for name in _OPTIONS.get(type(element), ()) if name in of_file}
    return {**inherited, **own_options(element)}


def is_on(options: Options, name: str) -> bool:
    return bool(options.get(name, name in _ON_BY_DEFAULT))


def _type_name(definition: Element, read: Reader) -> str:
    path = definition.full_name.removeprefix(f"{definition.file.package}.").split(".")
    path[-1] = str(read(definition).get("enum_customname") or path[-1])
    return camel_case("_".join(path))


def _held_type(field: Field, options: Options) -> str:
    """Of one value, without the pointer."""
    if chosen := options.get("customtype") or options.get("casttype"):
        return str(chosen)
    if options.get("stdtime"):
        return "time.Time"
    if options.get("stdduration"):
        return "time.Duration"
    named = field.message or field.enum
    if not named:
        return _SCALARS.get(field.kind, field.kind)
    is_wrapper = named.file.name == "google/protobuf/wrappers.proto" and isinstance(named, Message)
    if options.get("wktpointer") and is_wrapper:
        assert field.message
        return _held_type(field.message.fields[0], {})
    # With its package, so that a type of the user's own is never taken for it.
    package = "" if named.file.package == field.file.package else f"{named.file.package}."
    return (package + _type_name(named, options_of)).lstrip(".")


def _is_pointer(field: Field, options: Options) -> bool:
    is_custom = bool(options.get("customtype"))
    if not is_on(options, "nullable") or (field.repeated and is_custom):
        return False
    if field.message:
        return True
    if field.repeated or field.oneof:
        return False
    return is_custom or (field.has_presence and field.kind != "bytes")


def _go_type(field: Field, options: Options) -> str:
    if field.entry:
        return str(options.get("casttype") or _map_type(field.entry, options))
    if field.repeated and options.get("castrepeated"):
        return str(options["castrepeated"])
    return "[]" * field.repeated + "*" * _is_pointer(field, options) + _held_type(field, options)


def _map_type(entry: Message, options: Options) -> str:
    key, value = entry.fields
    of_value = {**options, "casttype": options.get("castvalue")}
    is_pointer = is_on(options, "nullable") and bool(value.message or options.get("customtype"))
    return f"map[{options.get('castkey') or _held_type(key, {})}]{'*' * is_pointer}{_held_type(value, of_value)}"


def struct_names(message: Message, read: Reader = options_of) -> dict[Member, str]:
    """In the order of declaration, a name gains underscores until it and its getter are free."""
    taken = {*_AVOIDED, *([] if is_on(read(message), "protosizer") else ["Size"])}
    names: dict[Member, str] = {}
    for member in (member for field in message.fields for member in (field, field.oneof) if member):
        if member not in names:
            name = str(read(member).get("customname") or camel_case(member.name))
            while name in taken or f"Get{name}" in taken:
                name += "_"
            names[member] = name
            taken.update((name, f"Get{name}"))
    return names


def _member_names(definition: Definition, read: Reader) -> Iterator[Name]:
    options = read(definition)
    if isinstance(definition, Enum) and definition.closed and not is_on(options, "goproto_enum_stringer"):
        yield Name("MarshalJSON()", definition, "JSON writer")
    if not isinstance(definition, Message):
        return
    for member, name in struct_names(definition, read).items():
        if isinstance(member, Field):
            yield from _field_names(member, name, read)
        else:
            yield Name(name, member, "struct field")
            yield Name(f"Get{name}", member, "getter")
    for option, methods in _METHODS.items():
        if is_on(options, option):
            yield from (Name(method, definition, f"method {method}") for method in methods)
    if definition.extension_ranges and not is_on(options, "goproto_extensions_map"):
        yield Name("GetExtensions", definition, "extensions' getter")


def _field_names(field: Field, name: str, read: Reader) -> Iterator[Name]:
    options, of_message = read(field), read(field.owner)
    kind = _go_type(field, options)
    if field.message and options.get("embed"):
        name = kind.lstrip("*").rpartition(".")[2]
        yield Name(f"the embedding of {name}", field, "embedding")
    yield Name(name, field, "struct field", f"wrapper of {name}" if field.oneof else "", kind)
    if is_on(of_message, "face"):
        yield Name(f"Get{name}", field, "getter", form=kind)
    elif (field.oneof or is_on(of_message, "goproto_getters")) and not (
        options.get("embed") or options.get("customtype")
    ):
        yield Name(f"Get{name}", field, "getter", form=kind if field.message else kind.removeprefix("*"))


def _declarations(element: Element, read: Reader) -> Iterator[Name]:
    if isinstance(element, Enum):
        return _enum_declarations(element, read)
    if isinstance(element, Message):
        return _message_declarations(element, read)
    assert isinstance(element, Field)
    path = element.full_name.removeprefix(f"{element.file.package}.").split(".")
    text = f"E_{'_'.join(map(camel_case, path))}"
    return iter([Name(text, element, "variable", form=_go_type(element, read(element)))])


def _enum_declarations(enum: Enum, read: Reader) -> Iterator[Name]:
    own = _type_name(enum, read)
    yield Name(own, enum, "type")
    yield Name(f"{own}_name", enum, "map of names")
    yield Name(f"{own}_value", enum, "map of numbers")
    outer = _type_name(enum.parent, read) if isinstance(enum.parent, Message) else own
    prefix = f"{outer}_" if is_on(read(enum), "goproto_enum_prefix") else ""
    for value in enum.values:
        text = f"{prefix}{read(value).get('enumvalue_customname') or value.name}"
        yield Name(text, value, "constant", is_public=text[0].isupper())
    if enum.closed:
        yield Name(f"{own}.Enum()", enum, "pointer method")
        yield Name(f"{own}.UnmarshalJSON()", enum, "JSON method")


def _message_declarations(message: Message, read: Reader) -> Iterator[Name]:
    own = _type_name(message, read)
    yield Name(own, message, "type")
    if is_on(read(message), "populate"):
        yield Name(f"NewPopulated{own}", message, "random value's maker")
    if is_on(read(message), "face"):
        yield Name(f"{own}Face", message, "interface")
        yield Name(f"New{own}FromFace", message, "maker")
    nested = {_type_name(inner, read) for inner in (*message.messages, *message.enums)}
    for member, name in struct_names(message, read).items():
        if isinstance(member, Field) and member.proto.default_value:
            yield Name(f"Default_{own}_{camel_case(member.name)}", member, "default constant")
        if isinstance(member, Field) and member.oneof:
            wrapper = f"{own}_{name}"
            while wrapper in nested:
                wrapper += "_"
            yield Name(wrapper, member, "oneof wrapper")


def names_around(element: Element, read: Reader = options_of) -> list[Name]:
    """All that the element's options bear on, with their types."""
    if isinstance(element, Field) and element.is_extension:
        return list(_declarations(element, read))
    definition = element.parent if isinstance(element, Field | EnumValue) else element
    assert isinstance(definition, Message | Enum)
    outside = (name._replace(scope="package") for name in _declarations(definition, read))
    return [*_member_names(definition, read), *outside]


def _all_declarations(file: File) -> Iterator[Name]:
    messages = (message for message in file.all_messages if not message.is_map_entry)
    for element in (*messages, *file.all_enums, *file.all_extensions):
        yield from _declarations(element, options_of)


def _file_names(file: File) -> Iterator[Name]:
    scope = go.scope_of(file)
    for name in (*_all_declarations(file), *go.forwarded(file, _all_declarations)):
        yield name._replace(scope=scope, form="")
    output = f"{posixpath.basename(file.name).removesuffix('.proto')}.pb.go"
    yield Name(output, file, "output file", scope, is_public=False)
    yield from stub_names(file, scope)


def _untyped_member_names(definition: Definition) -> Iterator[Name]:
    """A type holds other definitions' names. Whatever changes one, an option or the schema, has its own rule."""
    return (name._replace(form="") for name in _member_names(definition, options_of))


GENERATOR = Generator("go", "Go", _file_names, _untyped_member_names, go.GENERATOR.package_word)
