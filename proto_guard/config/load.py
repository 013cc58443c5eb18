"""Finds and reads the configuration."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from proto_guard.config.globs import Globs
from proto_guard.config.settings import FixtureSettings, Layer, Lineage, SampleSettings, Settings, Waiver
from proto_guard.config.table import Table, normal_path
from proto_guard.errors import CannotJudge, suggestion
from proto_guard.files import decode_text, diagnose_text, read_if_present, to_utf8
from proto_guard.levels import LEVELS, READERS, SEVERITIES
from proto_guard.snapshots.snapshot import Snapshot

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace

OWN_FILE, PYPROJECT = "proto-guard.toml", "pyproject.toml"
BUF_FILES = ("buf.yaml", "buf.work.yaml")
_POLICY_KEYS = ("level", "readers", "rules")
_KEYS = (
    *_POLICY_KEYS, "fail_on", "against", "roots", "include", "exclude", "protected_options",
    "override", "lineage", "allow", "fixtures",
)  # fmt: skip
_OUR_TABLE = re.compile(rb"""(^|\r)[ \t]*((\[+\s*)?tool\s*\.\s*)?["']?proto-guard["']?\s*[].=]""", re.MULTILINE)


def load_settings(base: Path, read: Callable[[str], bytes | None], chosen: Path | None = None) -> Settings:
    """`read` gives a file at the top of the repository; `chosen` is --config."""
    settings = Settings(base)
    if chosen:
        try:
            found: tuple[Path, str, bytes] | None = chosen, str(chosen), chosen.read_bytes()
        except OSError as error:
            raise CannotJudge(f"cannot read {chosen}: {error.strerror}", "give --config an existing file") from error
    elif (data := read(OWN_FILE)) is not None:
        found = base / OWN_FILE, OWN_FILE, data
    else:
        data = read(PYPROJECT)
        found = (base / PYPROJECT, PYPROJECT, data) if data and has_our_table(data) else None
    if found:
        file, label, data = found
        document = Table(parse_toml(label, data), label)
        nested = file.name == PYPROJECT or "proto-guard" in document.table("tool").data
        if not nested or "proto-guard" in document.table("tool").data:
            settings.file = file
            _apply(document.table("tool").table("proto-guard") if nested else document, settings)
    return settings


def settings_on_disk(folder: Path, chosen: Path | None = None) -> Settings:
    return load_settings(folder, partial(read_if_present, folder), chosen)


def load_buf(snapshot: Snapshot) -> BufWorkspace | None:
    if files := [path for name in BUF_FILES for path in snapshot.named(name)]:
        from proto_guard.config.buf import BufWorkspace

        return BufWorkspace(snapshot, files)
    return None


def has_our_table(pyproject: bytes) -> bool:
    """Told without parsing, so that another tool's mistake in pyproject.toml is not ours to report."""
    return bool(_OUR_TABLE.search(to_utf8(pyproject)))


def parse_toml(label: str, data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(re.sub(r"\r+\n?", "\n", decode_text(data)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise diagnose_text(label, to_utf8(data)) or CannotJudge(
            f"{label} is not valid TOML: {error}", "correct that line"
        ) from error


def check_rule(rule: str, where: str) -> str:
    from proto_guard.rules import RULES

    if rule not in RULES:
        near = suggestion(rule, RULES)
        raise CannotJudge(f"{where}: unknown rule {rule}", near if near.endswith("?") else "see `proto-guard rules`")
    return rule


def _apply(table: Table, settings: Settings) -> None:
    table.only(_KEYS)
    settings.top = _layer(table)
    settings.fail_on = table.choice("fail_on", SEVERITIES) or "error"
    settings.against = table.texts("against") or ("HEAD",)
    settings.roots = table.paths("roots")
    settings.include = table.paths("include")
    settings.exclude = _globs(table, "exclude")
    settings.protected_options = [name.strip("().") for name in table.texts("protected_options")]
    for override in table.tables("override"):
        if not override.only(("paths", *_POLICY_KEYS)).texts("paths"):
            raise override.error("paths", "is required", 'add paths = ["folder/**"]')
        settings.overrides.append((_globs(override, "paths"), _layer(override)))
    settings.lineages = [_lineage(lineage) for lineage in table.tables("lineage")]
    settings.waivers = [_waiver(allow) for allow in table.tables("allow")]
    if "fixtures" in table.data:
        settings.fixtures = _fixtures(table.table("fixtures"))


def _globs(table: Table, key: str) -> Globs:
    try:
        return Globs(pattern.replace("\\", "/") for pattern in table.texts(key))
    except re.error as error:
        raise table.error(key, f"has a bad pattern: {error.msg}", "correct the [...] range") from error


def _layer(table: Table) -> Layer:
    rules = table.table("rules")
    severities = {check_rule(rule, rules.where): rules.choice(rule, (*SEVERITIES, "off")) or "" for rule in rules.data}
    return Layer(table.choice("level", LEVELS), table.choice("readers", READERS), severities)


def _lineage(table: Table) -> Lineage:
    versions = table.only(("versions", *_POLICY_KEYS)).paths("versions")
    if len(set(versions)) < max(2, len(versions)):
        raise table.error("versions", "needs two or more different files or folders", "list them, oldest first")
    layer = _layer(table)
    return Lineage(versions, layer._replace(level=layer.level or "json"))


def _waiver(table: Table) -> Waiver:
    table.only(("rule", "symbol", "change", "path", "reason"))
    rule, path = check_rule(table.required("rule"), table.where), table.text("path")
    symbol, reason = table.required("symbol"), table.required("reason")
    return Waiver(rule, symbol, table.text("change"), path and normal_path(path), reason, table.where)


def _fixtures(table: Table) -> FixtureSettings:
    table.only(("dir", "messages", "sample"))
    samples = tuple(
        SampleSettings(
            sample.only(SampleSettings._fields).inner_path("source"),
            sample.inner_path("file"),
            sample.required("message").lstrip("."),
            sample.inner_path("output") if "output" in sample.data else None,
        )
        for sample in table.tables("sample")
    )
    messages = table.texts("messages") if "messages" in table.data else None
    return FixtureSettings(table.inner_path("dir"), messages, samples)
