"""Reads the `managed` block of a buf.gen.yaml (v1beta1, v1, v2) as one list of rules."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proto_guard.config.buf import is_on, joined
from proto_guard.config.buf_yaml import parse_buf_yaml
from proto_guard.config.globs import is_within
from proto_guard.config.table import Table, normal_path
from proto_guard.files import decode_text
from proto_guard.languages.usage import languages_of_template

# The keys of v1, and the option that `except` switches off for a module.
_V1_KEYS = {
    "cc_enable_arenas": "",
    "java_multiple_files": "",
    "java_string_check_utf8": "",
    "java_package_prefix": "java_package",
    "csharp_namespace": "csharp_namespace",
    "optimize_for": "optimize_for",
    "go_package_prefix": "go_package",
    "objc_class_prefix": "objc_class_prefix",
    "ruby_package": "ruby_package",
    "swift_prefix": "swift_prefix",
}


class Rule(NamedTuple):
    """An entry of v2's `disable` or `override`. What is empty stands for all."""

    option: str
    value: str | None  # None disables
    module: str = ""
    path: str = ""  # an import name, or a folder of them
    field: str = ""


class Input(NamedTuple):
    folder: str
    paths: Sequence[str] = ()
    excluded: Sequence[str] = ()

    def holds(self, path: str) -> bool:
        is_chosen = any(is_within(path, place) for place in self.paths or [self.folder])
        return is_chosen and not any(is_within(path, place) for place in self.excluded)


class Template(NamedTuple):
    file: str
    inputs: Sequence[Input]
    languages: frozenset[str]  # of its plugins
    rules: Sequence[Rule] | None  # None where managed mode is off


def read_template(file: str, data: bytes) -> Template:
    table = Table(parse_buf_yaml(file, data), file)
    inputs = list(_inputs(table, posixpath.dirname(file)))
    return Template(file, inputs, languages_of_template(decode_text(data)), _rules(table))


def _inputs(table: Table, folder: str) -> Iterator[Input]:
    """As if buf were run in the template's folder, with no argument."""
    if not table.tables("inputs"):
        yield Input(folder or ".")
    for entry in table.tables("inputs"):
        paths, excluded = (joined(folder, entry.paths(key)) for key in ("paths", "exclude_paths"))
        yield from (Input(place, paths, excluded) for place in joined(folder, entry.paths("directory")))
        yield from (Input(posixpath.dirname(it), [it]) for it in joined(folder, entry.paths("proto_file")))


def _rules(table: Table) -> list[Rule] | None:
    if isinstance(table.data.get("managed"), str):  # v1beta1
        return list(_v1_rules(table.table("options"))) if is_on(table, "managed") else None
    managed = table.table("managed")
    if not is_on(managed, "enabled"):
        return None
    if table.text("version") != "v2":
        return list(_v1_rules(managed))
    disabled = [_v2_rule(entry, None) for entry in managed.tables("disable")]
    return disabled + [_v2_rule(entry, entry.text("value") or "") for entry in managed.tables("override")]


def _v2_rule(entry: Table, value: str | None) -> Rule:
    field, path = entry.text("field") or "", entry.text("path")
    option = entry.text("file_option") or entry.text("field_option") or ""
    return Rule(option.lower(), value, entry.text("module") or "", normal_path(path) if path else "", field)


def _v1_rules(managed: Table) -> Iterator[Rule]:
    for key, excepted in _V1_KEYS.items():
        if not isinstance(managed.data.get(key), dict):
            if value := managed.text(key):
                yield Rule(key, value)
            continue
        entry = managed.table(key)
        if default := entry.text("default"):
            yield Rule(key, default)
        yield from (Rule(excepted or key, None, module) for module in entry.texts("except"))
        by_module = entry.table("override")
        yield from (Rule(key, by_module.text(module) or "", module) for module in by_module.data)
    by_option = managed.table("override")
    for option in sorted(by_option.data):
        by_file = by_option.table(option)
        for path in sorted(by_file.data):
            yield Rule(option.lower(), by_file.text(path) or "", path=normal_path(path))
