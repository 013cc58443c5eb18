"""What differs between the releases of Python's Protobuf runtime, and of the protoc that goes with each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from proto_guard.errors import Unreadable
from proto_guard.schema.features import PROTO2, PROTO3

Release = tuple[int, ...]  # major and minor


class _Support(NamedTuple):
    """The first releases that read an edition."""

    protobuf: Release
    grpcio_tools: Release


# Those whose defaults features.py holds.
_EDITIONS = {"2023": _Support((5, 27), (1, 66)), "2024": _Support((6, 32), (1, 81))}
_LATEST = max(_EDITIONS)
_FIRST_NOT_MODELLED = "2026"  # there is no 2025, so that is a mistake in the schema
_SOUND_EQUALITY = (6, 33)
_ELSEWHERE = "run proto-guard from a virtual environment of its own, as pre-commit does"
UPGRADE_REMEDY = f"{_ELSEWHERE}, or run `pip install --upgrade protobuf grpcio-tools grpcio-reflection`"


def is_repeated(field: Any) -> bool:
    """Of a runtime's field descriptor. Release 6 added `is_repeated`, and 7 removed `label`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == field.LABEL_REPEATED)


def is_required(field: Any) -> bool:
    """Likewise."""
    return bool(field.is_required if hasattr(field, "is_required") else field.label == field.LABEL_REQUIRED)


def imported_names(file: Any) -> tuple[str, ...]:
    """Of a FileDescriptorProto. `import option` came with edition 2024."""
    return (*file.dependency, *getattr(file, "option_dependency", ()))


def visibility(message_or_enum: Any) -> int:
    """Of a descriptor proto. `export` and `local` came with edition 2024."""
    return int(getattr(message_or_enum, "visibility", 0))


def same_proto(one: Any, other: Any) -> bool:
    """In releases 4 and 5, `==` overlooks unknown fields that the right side appends, such as a second option."""
    return bool(one == other and (_runtime_release() >= _SOUND_EQUALITY or other == one))


def edition_year(file: Any) -> str:
    """Of a FileDescriptorProto. Empty for proto2 and proto3, and where the runtime has no name for the edition."""
    if file.edition in (0, PROTO2, PROTO3):
        return ""
    named = file.DESCRIPTOR.fields_by_name["edition"].enum_type.values_by_number[file.edition]
    return str(named.name).removeprefix("EDITION_")


def require_runtime_for(path: str, file: Any) -> None:
    """Of a FileDescriptorProto. An old runtime would quietly drop what a later edition adds."""
    if (file.syntax == "editions" or file.edition) and file.edition not in (PROTO2, PROTO3):
        _require_runtime(path, edition_year(file))


def require_runtime_for_json(path: str, file: Mapping[str, Any]) -> None:
    """Of a FileDescriptorProto in ProtoJSON, which release 4 cannot even parse if it names a later edition."""
    if edition := file.get("edition"):
        _require_runtime(path, edition.removeprefix("EDITION_"))


def _require_runtime(path: str, year: str) -> None:
    from google.protobuf import __version__

    name = f"edition {year}" if year else "a later edition"
    if _runtime_release() < _EDITIONS.get(year, _EDITIONS[_LATEST]).protobuf:
        raise Unreadable(f"{path} uses {name}, which protobuf {__version__} cannot read", UPGRADE_REMEDY)
    if year not in _EDITIONS:
        raise _not_modelled(path, name)


def require_compiler_for(path: str, year: str) -> None:
    """Of a text that protoc refused. An old protoc takes a later edition for a mistake in the schema."""
    if year >= _FIRST_NOT_MODELLED:
        raise _not_modelled(path, f"edition {year}")
    if year in _EDITIONS and (version := _compiler_older_than(_EDITIONS[year].grpcio_tools)):
        cause = f"{path} uses edition {year}, which the protoc of grpcio-tools {version} cannot compile"
        raise Unreadable(cause, UPGRADE_REMEDY)


def _not_modelled(path: str, name: str) -> Unreadable:
    """Each edition changes some defaults, so another's would give wrong verdicts."""
    return Unreadable(
        f"{path} uses {name}; this proto-guard and its compiler are too old for any after {_LATEST}",
        "upgrade proto-guard; until then, list the file and those that import it under `exclude` in proto-guard.toml",
    )


def old_compiler_advice() -> str:
    """To follow the remedy of a compile error, since an old protoc lacks newer options and well-known files."""
    if version := _compiler_older_than(_EDITIONS[_LATEST].grpcio_tools):
        return f"; if it needs a later protoc than that of grpcio-tools {version}, {_ELSEWHERE}"
    return ""


@cache
def _compiler_older_than(release: Release) -> str | None:
    """The version of grpcio-tools, if so."""
    from importlib import metadata

    try:
        version = metadata.version("grpcio-tools")
    except metadata.PackageNotFoundError:
        return None
    return version if _release(version) < release else None


@cache
def _runtime_release() -> Release:
    from google.protobuf import __version__

    return _release(__version__)


def _release(version: str) -> Release:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))
