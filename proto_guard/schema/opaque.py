"""Names the types that a file takes from imports that are missing, and declares them, empty, for protoc."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from proto_guard.schema.model import OPAQUE_FOLDER
from proto_guard.schema.outline import SCALARS, TypeUse
from proto_guard.schema.text import joined, scopes

if TYPE_CHECKING:
    from proto_guard.schema.sources import Source

_TYPE_NAME = re.compile(r"\.?[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)
# Each has a package of its own, so no type that is written without a package comes from there.
_OPTION_LIBRARIES = (
    "gogoproto/gogo.proto", "validate/validate.proto", "options/annotations.proto", "cosmos_proto/cosmos.proto",
    "amino/amino.proto",
)  # fmt: skip


def opaque_uses(source: Source, visible: Sequence[Source], missing: Sequence[str]) -> dict[TypeUse, str]:
    """Each use of a type that no visible file declares, with a name under which protoc will find it.

    That name need not be the true one, so no verdict rests on it. `visible` starts with the source itself.
    """
    types = {name for file in visible for name in file.type_names}
    unknown = [use for use in source.outline.uses if _TYPE_NAME.fullmatch(use.written) and not _is_known(use, types)]
    opaque = [use for use in unknown if _may_be_missing(use.written, visible, missing)]
    packages = {prefix for file in visible for prefix in scopes(file.header.package)}
    while True:  # the declarations bring packages of their own, in which protoc then looks too
        names = {use: _declared_name(use.written, source.header.package, packages) for use in opaque}
        brought = {prefix for name in names.values() for prefix in scopes(name.rpartition(".")[0])}
        if brought <= packages:
            return names
        packages |= brought


def _is_known(use: TypeUse, types: Collection[str]) -> bool:
    """What a declared type lacks inside it cannot come from elsewhere, so its name counts as known too."""
    for scope in [""] if use.written.startswith(".") else scopes(use.scope):
        if any(joined(scope, start) in types for start in scopes(use.written.lstrip(".")) if start):
            return True
    return False


def _may_be_missing(written: str, visible: Sequence[Source], missing: Sequence[str]) -> bool:
    """False for a mistake, which protoc then reports."""
    holders = [name for name in missing if not name.endswith(_OPTION_LIBRARIES)]
    if "." not in written:
        return bool(holders) and not (written.islower() and intended(written, SCALARS))
    package = written.lstrip(".").rpartition(".")[0]
    folder = f"/{package.replace('.', '/')}/"
    # Where a package that was found has a folder of its own name, a missing part of it would be in that folder too.
    found = (file for file in visible[1:] if file.header.package == package and folder in f"/{file.path}")
    is_found = package == "google.protobuf" or (package != visible[0].header.package and any(found))
    return not is_found or any(folder in f"/{name}" for name in missing)


def intended(written: str, known: Collection[str]) -> str | None:
    """The known name from which this one is a slip of the keyboard away."""

    def shortened(name: str) -> set[str]:
        return {(name[:index] + name[index + 1 :]).lower() for index in range(len(name) + 1)}

    return min((name for name in known if shortened(name) & shortened(written)), default=None)


def _declared_name(written: str, own_package: str, packages: Collection[str]) -> str:
    """As it is written, unless its first word is a package in an inner scope: protoc then looks only there."""
    first, qualified, _ = written.partition(".")
    inner = (scope for scope in scopes(own_package) if first and qualified and joined(scope, first) in packages)
    return joined(next(inner, ""), written.lstrip("."))


def declaring_file(name: str, all_names: Collection[str]) -> str:
    """The import name of the file that declares this opaque type. A nested one shares its holder's."""
    outermost = [scope for scope in scopes(name) if scope in all_names][-1]
    return f"{OPAQUE_FOLDER}{outermost}.proto"


def declarations(names: Collection[str]) -> dict[str, bytes]:
    """The text of each such file."""
    files = {}
    for name in names:
        if declaring_file(name, names) == f"{OPAQUE_FOLDER}{name}.proto":
            package = name.rpartition(".")[0]
            opening = f'syntax = "proto2"; package {package};' if package else 'syntax = "proto2";'
            files[declaring_file(name, names)] = f"{opening} {_message(name, names)}".encode()
    return files


def _message(name: str, all_names: Collection[str]) -> str:
    below = (other.removeprefix(f"{name}.") for other in all_names if other.startswith(f"{name}."))
    children = sorted({rest.partition(".")[0] for rest in below})
    nested = " ".join(_message(f"{name}.{child}", all_names) for child in children)
    return f"message {name.rpartition('.')[2]} {{ extensions 1 to max; {nested} }}"
