"""Which folders hold examples, tests or other people's schemas, and so need not be judged."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.schema.imports import Resolver

_VENDORED = "vendored"
_KINDS = {
    _VENDORED: re.compile(r"_?vendor|third[_-]?party|3rd[_-]?party|node_modules"),
    "examples": re.compile(r"_?examples?|samples?|demos?"),
    "tests": re.compile(r"tests?|testing|__tests__|test[_-]?(?:data|protos?|fixtures)|(?:integration|e2e)[_-]?tests?"),
}
_ALSO_PRODUCTS = ("vendor", "testing", "sample", "samples", "demo", "demos")
_VERSION = re.compile(r"v\d+(?:p\d+)?(?:(?:alpha|beta)\d*)?")
_DOMAIN_ENDINGS = ("com", "org", "net", "io")
_PATTERN_MARKS = re.compile(r"[*?\[\\]")


class Folder(NamedTuple):
    """One that is named like a folder of examples, tests or vendored schemas."""

    path: str
    kind: str
    schemas: Sequence[str]
    why_judged: str | None = None  # None: it is left out
    importer: str | None = None  # a judged schema that imports from it, though it is left out


def suspect_folders(resolver: Resolver, paths: Sequence[str]) -> list[Folder]:
    """In doubt a folder stays judged: a missed break costs more than a refused example."""
    folders = [it._replace(why_judged=_sign_of_a_product(resolver, it)) for it in _by_name(paths)]
    homes = {path: it.path for it in folders if not it.why_judged for path in it.schemas}
    if len(homes) == len(paths):
        return [it._replace(why_judged="there are no other schemas") for it in folders]
    importers = _importers(resolver, paths, homes, {it.path: it for it in folders}) if homes else {}
    return [_with_importer(it, importers[it.path]) if it.path in importers else it for it in folders]


def _by_name(paths: Iterable[str]) -> list[Folder]:
    """The outermost such folder of each schema."""
    schemas: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for path in paths:
        names = path.split("/")[:-1]
        for depth, name in enumerate(names, 1):
            if kind := next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(name.lower())), None):
                schemas["/".join(names[:depth]), kind].append(path)
                break
    return [Folder(folder, kind, found) for (folder, kind), found in sorted(schemas.items())]


def _sign_of_a_product(resolver: Resolver, folder: Folder) -> str | None:
    if _PATTERN_MARKS.search(folder.path):
        return "`exclude` would read its name as a pattern"
    parent, name = ["", *folder.path.lower().split("/")][-2:]
    if name == "example" and parent.rpartition(".")[2] in _DOMAIN_ENDINGS:
        return "it is part of a domain name"
    for path in folder.schemas:
        package = _package(resolver, path)
        words = package.lower().split(".")
        is_versioned = any(map(_VERSION.fullmatch, words))
        mirrors_the_path = f".{parent}.{name}." in f".{package.lower()}."
        if name in words and (name in _ALSO_PRODUCTS or is_versioned or mirrors_the_path):
            return f"it is part of the package {package}"
        below = path.removeprefix(f"{folder.path}/").partition("/")[0]
        if _VERSION.fullmatch(below):
            return f"it has versions, such as {below}"
    return None


def _package(resolver: Resolver, path: str) -> str:
    try:
        return resolver.source(path).header.package
    except CannotJudge:
        return ""


def _importers(
    resolver: Resolver, paths: Iterable[str], homes: dict[str, str], folders: dict[str, Folder]
) -> dict[str, str]:
    """For each folder in `homes`, a judged schema that imports from it. Examples and tests are then judged too."""
    importers: dict[str, str] = {}
    judged = [path for path in paths if path not in homes]
    for path in judged:
        for imported in _imports(resolver, path):
            home = homes.get(imported)
            if home and home not in importers:
                importers[home] = path
                if folders[home].kind != _VENDORED:
                    judged += folders[home].schemas
    return importers


def _imports(resolver: Resolver, path: str) -> list[str]:
    """With the targets of links, through which a link is judged."""
    found = [path]
    with contextlib.suppress(CannotJudge):  # the trial compilation reports it
        source = resolver.source(path)
        for name in source.header.imports:
            if imported := resolver.resolve(source, name):
                found.append(imported.path)
    return [resolver.snapshot.links.get(it, it) for it in found]


def _with_importer(folder: Folder, importer: str) -> Folder:
    if folder.kind == _VENDORED:
        return folder._replace(importer=importer)
    return folder._replace(why_judged=f"{importer} imports from it")
