"""A version's settings as single values, which can be compared, mixed and put back in force."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from proto_guard.checker.settings.files import own_file
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.load import load_settings, parse_toml, with_inner_files
from proto_guard.config.table import Table
from proto_guard.config.version_patterns import expanded
from proto_guard.files import OWN_FILE
from proto_guard.sources.snapshot import MemorySnapshot

# These say nothing of which changes break. Waivers are shown on their own.
_OURS_LEFT_OUT = ("allow", "fixtures", "payloads")
_BUFS_LEFT_OUT = ("lint", "deps", "name")


class Setting(NamedTuple):
    inner_file: str | None  # None for our configuration at the root, whichever file holds it
    keys: tuple[str, ...]  # from the outermost table


Values = Mapping[Setting, Any]  # one that is not set is absent


def values_of(workspace: Workspace, version: Version, inner_files: Sequence[str]) -> Values:
    """Those of our configuration, and of these files among the schemas."""
    values: dict[Setting, Any] = {}
    if own := own_file(workspace, version):
        document = Table(parse_toml(own.path, own.data), own.path)
        if "proto-guard" in document.table("tool").data:
            document = document.table("tool").table("proto-guard")
        elif own.path.endswith("pyproject.toml"):
            document = Table({}, own.path)
        ours = {key: value for key, value in document.data.items() if key not in _OURS_LEFT_OUT}
        values.update(_flattened(Setting(None, ()), ours))
    for path in inner_files:
        if (data := version.snapshot.read_any(path)) is None:
            continue
        if path.endswith(OWN_FILE):
            values.update(_flattened(Setting(path, ()), parse_toml(path, data)))
        else:
            theirs = {key: value for key, value in _yaml(path, data).items() if key not in _BUFS_LEFT_OUT}
            values.update(_flattened(Setting(path, ()), {"version": "v1beta1", **theirs}))
    return values


def merged(ours: Values, base: Values, theirs: Values, result: Values) -> Values:
    """`ours`, with what the other side of a merge changed since `base`. Of two rival values, `result` chooses."""
    values = dict(ours)
    for setting in {*base, *theirs}:
        own, before, brought = ours.get(setting), base.get(setting), theirs.get(setting)
        if brought == before:
            continue
        if own == before or brought == result.get(setting):
            values[setting] = brought
        elif all(isinstance(value, list | None) for value in (own, before, brought)):
            values[setting] = _merged_list(own or [], before or [], brought or [])
    return {setting: value for setting, value in values.items() if value is not None}


def in_force(workspace: Workspace, values: Values, inner_files: Sequence[str]) -> Workspace:
    """With today's waivers. Of the files among the schemas, only `inner_files` are replaced."""
    snapshot = workspace.candidate.snapshot
    settings = load_settings(workspace.root, {OWN_FILE: _text(values, None)}.get)
    replaced = MemorySnapshot(snapshot, {path: _text(values, path) for path in inner_files})
    settings = with_inner_files(settings, replaced, read_projects=not workspace.options.config)

    def exists(version: str) -> bool:
        return any(is_within(path, version) for path in snapshot.ids)

    # A version that is gone has been judged as a deletion, and leaves nothing to compare.
    lineages = [
        it._replace(versions=tuple(filter(exists, it.versions))) for it in expanded(settings.lineages, snapshot.ids)
    ]
    settings = settings._replace(file=workspace.settings.file, waivers=workspace.settings.waivers, lineages=lineages)
    return workspace.with_settings(settings._replace(also_judging=workspace.settings))


def _text(values: Values, file: str | None) -> bytes | None:
    import tomlkit

    if not (document := _document(values, file)):
        return None
    if file is None or file.endswith(OWN_FILE):
        return tomlkit.dumps(document).encode()
    return json.dumps(document, default=str, ensure_ascii=False).encode()  # JSON is YAML


def _merged_list(own: list[Any], before: list[Any], brought: list[Any]) -> list[Any]:
    kept = [item for item in own if item in brought or item not in before]
    return kept + [item for item in brought if item not in before and item not in own]


def _yaml(path: str, data: bytes) -> dict[str, Any]:
    from proto_guard.config.buf_yaml import parse_buf_yaml

    return Table(parse_buf_yaml(path, data), path).data


def _flattened(table: Setting, content: Mapping[str, Any]) -> Iterator[tuple[Setting, Any]]:
    for key, value in content.items():
        setting = table._replace(keys=(*table.keys, str(key)))
        if isinstance(value, dict):
            yield from _flattened(setting, value)
        elif value is not None:
            yield setting, value


def _document(values: Values, inner_file: str | None) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for setting, value in values.items():
        if setting.inner_file != inner_file:
            continue
        *outer, last = setting.keys
        table = document
        for key in outer:
            if not isinstance(table.get(key), dict):  # the other version had a plain value here
                table[key] = {}
            table = table[key]
        table[last] = value
    return document
