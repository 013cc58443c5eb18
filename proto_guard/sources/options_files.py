"""Which of nanopb's `.options` files belongs to which schema."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from posixpath import basename

from proto_guard.files import OPTIONS_SUFFIX

_NOT_OURS = {"vendor", "third_party", "3rdparty", "node_modules", "site-packages"}


def assign(options_files: Iterable[str], schemas: Collection[str], links: Collection[str]) -> dict[str, str]:
    """By schema: the file beside it, or else one of its name that a search path would find, if there is no doubt."""
    assigned = {}
    strays = defaultdict(list)
    for path in options_files:
        schema = path.removesuffix(OPTIONS_SUFFIX) + ".proto"
        if schema in schemas:
            assigned[schema] = path
        is_stray = schema not in schemas or schema in links  # a link is judged through its target
        if is_stray and _NOT_OURS.isdisjoint(path.split("/")):
            strays[basename(schema)].append(path)
    seekers = defaultdict(list)
    for schema in schemas if strays else ():
        if schema not in assigned and schema not in links:
            seekers[basename(schema)].append(schema)
    for name, paths in strays.items():
        if len(paths) == len(seekers[name]) == 1:
            assigned[seekers[name][0]] = paths[0]
    return assigned
