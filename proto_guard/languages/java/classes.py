"""A file's classes: the outer one, those in it and beside it, and names that Java refuses where they stand."""

from __future__ import annotations

import math
import posixpath
from collections.abc import Iterator

from proto_guard.languages.java.accessors import held
from proto_guard.languages.java.members import classes_of, inner_classes, is_large
from proto_guard.languages.java.spelling import (
    accessor_stem,
    capitalized,
    checked,
    extension_names,
    package,
    package_roots,
    reserved,
)
from proto_guard.languages.java.stubs import stub_class
from proto_guard.languages.names import Definition, Name
from proto_guard.schema.model import Element, Field, File, Message, Service, as_text

_NO_CLASS_NAMES = frozenset(("java", "permits", "record", "sealed", "var", "yield"))
# A message inherits these classes, and in its own code they would hide it.
_INHERITED_CLASSES = frozenset(
    """
    BuilderParent ExtendableBuilder ExtendableMessage ExtendableMessageOrBuilder FieldAccessorTable GeneratedExtension
    InternalOneOfEnum UnusedPrivateParameter
    """.split()  # noqa: SIM905
)
_IN_SERVICE = ("Interface", "BlockingInterface", "Stub", "BlockingStub")
_IN_OUTER_CLASS = ("descriptor", "descriptorData")
_OF_JAVA_LANG = frozenset(("Double", "Float", "NullPointerException", "RuntimeException", "String", "SuppressWarnings"))


def outer_class(file: File) -> str:
    options = file.proto.options
    if options.HasField("java_outer_classname"):
        return as_text(options.java_outer_classname)
    name = capitalized(posixpath.basename(file.name).removesuffix(".proto"))
    if file.features["java.use_old_outer_classname_default"] == "false":
        return f"{name}Proto"
    return f"{name}OuterClass" if any(it.name == name for it in _definitions(file)) else name


def is_nested(top_level: Element) -> bool:
    """Whether it lies in the outer class."""
    if isinstance(top_level, Field):
        return True
    nesting = top_level.features["java.nest_in_file_class"]
    return not top_level.file.proto.options.java_multiple_files if nesting == "LEGACY" else nesting == "YES"


def _definitions(file: File) -> list[Definition]:
    return [*file.all_messages, *file.all_enums, *file.services]


def file_names(file: File) -> Iterator[Name]:
    shared = package(file) or "the default package"
    outer = Name(outer_class(file), file, "outer class", shared)
    refused = _NO_CLASS_NAMES | package_roots(file)
    yield from checked(outer, refused)
    # Refusals come before the plain names, so that a finding shows what a class clashes with and not the class twice.
    for definition in _definitions(file):
        if definition.name == outer.text:  # the generator refuses this wherever it is nested
            yield Name(outer.text, definition, "name", shared, is_public=False)
        if definition.name in _OF_JAVA_LANG:
            yield from _hiding_java_lang(definition)
    top_level: list[Definition] = [*file.messages, *file.enums, *file.services]
    for definition in top_level:
        nested = is_nested(definition)
        for name in classes_of(definition, "" if nested else shared):
            yield from _misplaced(name, [outer] if nested else [], refused)
            yield name
    yield from (stub_class(service, shared) for service in file.services)
    yield from extension_names(file.extensions)
    yield from (reserved(text, file) for text in _IN_OUTER_CLASS)
    for message in file.all_messages:
        variable = f"internal_static_{message.full_name.replace('.', '_')}_descriptor"
        yield Name(variable, _declared(message), "descriptor variable", is_public=False)


def _declared(message: Message) -> Element:
    """A map's entry is declared by its field."""
    if message.is_map_entry and isinstance(message.parent, Message):
        return next((field for field in message.parent.fields if field.entry is message), message)
    return message


def _misplaced(name: Name, around: list[Name], refused: frozenset[str]) -> Iterator[Name]:
    """Clashes for this class and those in it. None may have the name of a class around it."""
    _, *rivals = checked(name, refused)
    rivals += [outer._replace(role=f"enclosing {outer.role}") for outer in around if outer.text == name.text]
    is_own_class = name.role == "class"
    if is_own_class and isinstance(name.element, Message) and name.text in _INHERITED_CLASSES:
        rivals.append(reserved(name.text, name.element.file))
    if rivals:
        yield from _clash(name, rivals[0])
    if is_own_class:
        for inner in _classes_in(name.element):
            yield from _misplaced(inner, [*around, name], refused)


def _classes_in(definition: Element) -> Iterator[Name]:
    if isinstance(definition, Service):
        yield from (Name(text, definition, "inner class") for text in _IN_SERVICE)
    elif isinstance(definition, Message):
        yield from inner_classes(definition)
        for field in definition.fields:
            if field.entry and held(field).kind == "message":
                yield Name(f"{accessor_stem(field)}Converter", field, "private class")


def _clash(name: Name, rival: Name) -> Iterator[Name]:
    """Both in one scope, whatever their own are."""
    return (it._replace(scope="", is_public=False) for it in (name, rival))


def _hiding_java_lang(definition: Definition) -> Iterator[Name]:
    """Generated code names a few classes of java.lang without their package."""
    for name in classes_of(definition, ""):
        scope = definition.parent
        assert scope
        for user in _definitions(definition.file):
            is_inside = user.location[: len(scope.location)] == scope.location
            if is_inside and name.text in _needs_of_java_lang(user):
                yield from _clash(name, Name(name.text, user, "class of java.lang that is needed in the code"))
                return


def _needs_of_java_lang(user: Definition) -> Iterator[str]:
    if is_large(user):
        yield "String"
    if not isinstance(user, Message) or user.is_map_entry:
        return
    for field in user.fields:
        kinds = {it.kind for it in (field.entry.fields if field.entry else [field])}
        if kinds & {"string", "bytes", "enum", "message"}:
            yield "NullPointerException"
        if field.entry:
            yield "RuntimeException"
        if field.repeated or field.oneof or field.kind == "string":
            yield "SuppressWarnings"
        if isinstance(field.default, float) and not math.isfinite(field.default):
            yield field.kind.title()
