"""How the generator turns a schema's names into Java's, and which words Java refuses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from proto_guard.languages.names import Name
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, Field, File, as_text

KEYWORDS = frozenset(
    """
    _ abstract assert boolean break byte case catch char class const continue default do double else enum extends false
    final finally float for goto if implements import instanceof int interface long native new null package private
    protected public return short static strictfp super switch synchronized this throw throws transient true try void
    volatile while
    """.split()  # noqa: SIM905
)
# Their getters would override those of every message, so the generator appends an underscore.
_FORBIDDEN = frozenset(
    """
    AllFields CachedSize Class DefaultInstanceForType DescriptorForType InitializationErrorString ParserForType
    SerializedSize UnknownFields
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Za-z]+|[0-9]+")


def package(file: File) -> str:
    options = file.proto.options
    return as_text(options.java_package) if options.HasField("java_package") else file.package


def package_roots(file: File) -> set[str]:
    """Generated code spells out packages. A class, or in an expression a variable, with such a name hides them."""
    return {"com", package(file).partition(".")[0]}


@remembered
def capitalized(name: str) -> str:
    return "".join([word[0].upper() + word[1:] for word in _WORD.findall(name)])


def uncapitalized(name: str) -> str:
    """After a leading underscore the first letter stays a capital."""
    text = capitalized(name)
    return text[:1].lower() + text[1:] if name[:1].isalpha() else text


def accessor_stem(field: Field) -> str:
    """`Items` of `getItemsList()`, before it is told apart from its siblings."""
    stem = capitalized(_source_name(field))
    return f"{stem}_" if stem in _FORBIDDEN else stem


def variable_stem(field: Field) -> str:
    name = _source_name(field)
    return uncapitalized(name) + "_" * (capitalized(name) in _FORBIDDEN)


def _source_name(field: Field) -> str:
    """A group, and in editions a field that looks like one, is named after its message."""
    message = field.message if field.delimited else None
    if message and message.parent is field.parent and message.name.lower() == field.name:
        return message.name
    return field.name


def number_constant(field: Field) -> Name:
    return Name(f"{field.name.upper()}_FIELD_NUMBER", field, "number constant")


def extension_names(extensions: Iterable[Field]) -> Iterator[Name]:
    for extension in extensions:
        variable = variable_stem(extension)
        if variable in KEYWORDS or variable == "java":
            variable += "_"
        yield from checked(Name(variable, extension, "extension constant"), package_roots(extension.file))
        yield number_constant(extension)


def reserved(text: str, owner: Element, scope: str = "") -> Name:
    return Name(text, owner, "reserved name", scope, is_public=False)


def checked(name: Name, *taken: Iterable[str]) -> Iterator[Name]:
    """The name, with one to clash with if Java refuses it or it is among the `taken`."""
    yield name
    owner = name.element.parent or name.element
    if not name.text.replace("$", "_").isidentifier():
        yield Name(name.text, owner, "word that Java cannot parse in the code", name.scope, is_public=False)
    elif name.text in KEYWORDS or any(name.text in words for words in taken):
        yield reserved(name.text, owner, name.scope)
