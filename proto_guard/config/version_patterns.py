"""Expands the patterns among a lineage's versions."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from proto_guard.config.settings import Lineage

_STABLE = "~"  # sorts after `alpha` and `beta`


def is_pattern(version: str) -> bool:
    return "*" in version


def expanded(lineages: Sequence[Lineage], paths: Collection[str]) -> list[Lineage]:
    """A pattern that matches nothing stays, to be reported as any version that does not exist."""
    found = []
    for lineage in lineages:
        versions = [match for version in lineage.versions for match in _matches(version, paths) or [version]]
        found.append(lineage._replace(versions=tuple(dict.fromkeys(versions))))
    return found


def _matches(version: str, paths: Collection[str]) -> list[str]:
    """The files and folders, oldest first. `*` stays within one name, and holds a digit: `validation` is no `v*`."""
    if not is_pattern(version):
        return []
    pattern = re.compile(r"[^/\d]*\d[^/]*".join(map(re.escape, re.split(r"\*+", version))) + "(?=/|$)")
    return sorted({found[0] for found in map(pattern.match, paths) if found}, key=_age)


def _age(version: str) -> list[tuple[str, int]]:
    """v1, v2alpha1, v2beta1, v2, v10."""
    parts = re.findall(r"(\D*)(\d*)", version.removesuffix(".proto"))
    return [(words or _STABLE, int(number or 0)) for words, number in parts]
