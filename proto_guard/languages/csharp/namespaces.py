"""What a file declares in its namespace, and in those around it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from proto_guard.languages.csharp.members import extension_names
from proto_guard.languages.csharp.spelling import checked, default_namespace, namespace, pascal_case, private
from proto_guard.languages.names import Name
from proto_guard.schema.model import File


def file_names(file: File) -> Iterator[Name]:
    own = namespace(file)
    shared = own or "the global namespace"
    stem = pascal_case(posixpath.basename(file.name).removesuffix(".proto"))
    yield private(f"{stem}Reflection", file, "reflection class", shared)
    if file.proto.extension:
        yield private(f"{stem}Extensions", file, "class of extensions", shared)
        yield from extension_names(file.extensions, file, f"{stem}Extensions")
    for definition in (*file.messages, *file.enums):
        yield from checked(Name(definition.name, definition, "type", shared))
    for service in file.services:
        yield from checked(private(service.name, service, "gRPC class", shared))
    while "." in own:
        own, _, last = own.rpartition(".")
        yield Name(last, file, "namespace", own, is_public=False, is_package=True)


def package_word(file: File) -> str | None:
    """Where the option only repeats the package, other files may leave it out."""
    own = namespace(file)
    return (file.package if own == default_namespace(file) else own) or None


def origins(text: str) -> list[str]:
    return [text.removesuffix("Reflection"), text.removesuffix("Extensions")]
