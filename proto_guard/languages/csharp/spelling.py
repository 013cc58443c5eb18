"""How the generator turns a schema's names into C#'s, and which words C# refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from proto_guard.languages.names import Name
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, EnumValue, Field, File, as_text

_KEYWORDS = frozenset(
    """
    abstract as base bool break byte case catch char checked class const continue decimal default delegate do double
    else enum event explicit extern false finally fixed float for foreach goto if implicit in int interface internal is
    lock long namespace new null object operator out override params private protected public readonly ref return sbyte
    sealed short sizeof stackalloc static string struct switch this throw true try typeof uint ulong unchecked unsafe
    ushort using virtual void volatile while
    """.split()  # noqa: SIM905
)
# A property with such a name gains an underscore.
IN_EVERY_MESSAGE = frozenset(
    "CalculateSize Clone Descriptor Equals GetHashCode MergeFrom OnConstruction Parser ToString WriteTo".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Za-z]+|[0-9]+")
_CAPITAL_AFTER_CAPITAL = re.compile(r"(?<=[A-Z])[A-Z]")


@remembered
def pascal_case(name: str) -> str:
    text = "".join([word[0].upper() + word[1:] for word in _WORD.findall(name)])
    return f"_{text}" if name[:1] == "_" and text[:1].isdigit() else text


def variable(name: str, capitalized: str) -> str:
    """After a leading underscore the first letter stays a capital."""
    return f"{capitalized}_" if name[0] == "_" else f"{capitalized[:1].lower()}{capitalized[1:]}_"


def default_namespace(file: File) -> str:
    return ".".join(map(pascal_case, file.package.split(".")))


def namespace(file: File) -> str:
    options = file.proto.options
    return as_text(options.csharp_namespace) if options.HasField("csharp_namespace") else default_namespace(file)


def source_name(field: Field) -> str:
    """A group, and in editions a field that looks like one, is named after its message."""
    message = field.message if field.kind == "message" and field.delimited else None
    if message and message.parent is field.parent and message.name.lower() == field.name:
        return message.name
    return field.name


def property_name(capitalized: str, owner: str) -> str:
    return f"{capitalized}_" if capitalized in IN_EVERY_MESSAGE or capitalized in (owner, "Types") else capitalized


def enum_member(value: EnumValue) -> str:
    """Without its enum's name before it, and before it is told apart from its siblings."""
    rest = _without_prefix(value.name, value.parent.name.replace("_", "").lower())
    text = pascal_case(_CAPITAL_AFTER_CAPITAL.sub(_lowered, rest))
    return f"_{text}" if text[:1].isdigit() else text


def _lowered(found: re.Match[str]) -> str:
    return found[0].lower()


def _without_prefix(name: str, prefix: str) -> str:
    if not name.replace("_", "").lower().startswith(prefix):
        return name
    rest = name.lstrip("_")
    for _ in prefix:
        rest = rest[1:].lstrip("_")
    return rest or name


def private(text: str, element: Element, role: str, scope: str = "") -> Name:
    return Name(text, element, role, scope, is_public=False)


def checked(name: Name) -> Iterator[Name]:
    """The name, with one to clash with if it is a keyword: types and RPCs are not escaped."""
    yield name
    if name.text in _KEYWORDS:
        yield private(name.text, name.element, "keyword with the name", name.scope)
