"""Finds and reads the configuration."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from proto_guard.config.globs import Globs, is_within
from proto_guard.config.policy import Layer
from proto_guard.config.settings import FixtureSettings, Lineage, SampleSettings, Settings, Wait, Waiver
from proto_guard.config.table import Table, normal_path
from proto_guard.config.version_patterns import is_pattern
from proto_guard.errors import CannotJudge, suggestion
from proto_guard.files import (
    BUF_FILES,
    BUF_TEMPLATES,
    OWN_FILE,
    PYPROJECT,
    decode_text,
    diagnose_text,
    read_if_present,
    to_utf8,
)
from proto_guard.languages.known import LANGUAGES
from proto_guard.levels import JSON_READERS, LEVELS, READERS, SEVERITIES
from proto_guard.reading import CONFIGURATION, read_whole
from proto_guard.sources.described import is_server
from proto_guard.sources.snapshot import Snapshot

if TYPE_CHECKING:
    from proto_guard.config.buf import BufWorkspace
    from proto_guard.config.managed import ManagedMode

WAIVER_FORMAT = 1  # of a file in the `waivers` folder
_REMOVALS: tuple[Literal["never", "deprecated"], ...] = ("never", "deprecated")
_POLICY_KEYS = ("level", "readers", "rules", "languages", "json_readers")
_ROOT_KEYS = (
    "fail_on",
    "against",
    "shipped",
    "allow_removal",
    "removal_after",
    "protected_options",
    "allow",
    "waivers",
    "fixtures",
    "payloads",
)
_KEYS = (*_POLICY_KEYS, "roots", "include", "exclude", "override", "lineage", *_ROOT_KEYS)
_MAX_KEY_PARTS = 64  # tomllib's time and memory grow with the square of their number
_LONG_KEY = r"""(?m)(?:^|^[ \t]*\[\[?|[{,])(?:[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*\.){%d}"""
_OUR_TABLE = re.compile(rb"""(^|\r)[ \t]*((\[+\s*)?tool\s*\.\s*)?["']?proto-guard["']?\s*[].=]""", re.MULTILINE)


def load_settings(base: Path, read: Callable[[str], bytes | None], chosen: Path | None = None) -> Settings:
    """`read` gives a file at the top of the repository; `chosen` is --config."""
    if chosen:
        return parse_settings(base, chosen, str(chosen), _read_chosen(chosen))
    if (own := read(OWN_FILE)) is not None:
        return parse_settings(base, base / OWN_FILE, OWN_FILE, own)
    if (pyproject := read(PYPROJECT)) and has_our_table(pyproject):
        return parse_settings(base, base / PYPROJECT, PYPROJECT, pyproject)
    return Settings(base)


def _read_chosen(chosen: Path) -> bytes:
    if not chosen.exists():
        raise CannotJudge(f"cannot read {chosen}: there is no such file", "give --config an existing file")
    return read_whole(chosen, CONFIGURATION)


def parse_settings(base: Path, file: Path, label: str, data: bytes) -> Settings:
    document = Table(parse_toml(label, data), label)
    if "proto-guard" in document.table("tool").data:
        return _settings(base, file, document.table("tool").table("proto-guard"))
    return Settings(base) if file.name == PYPROJECT else _settings(base, file, document)


def settings_on_disk(folder: Path, chosen: Path | None = None) -> Settings:
    return load_settings(folder, partial(read_if_present, folder), chosen)


def with_inner_files(settings: Settings, snapshot: Snapshot, *, read_projects: bool = True) -> Settings:
    """With what the files among the schemas say: buf's, ours in the folders of projects, and waivers."""
    settings = with_waiver_files(settings, snapshot)._replace(buf=_load_buf(snapshot))
    for file in sorted(snapshot.named(OWN_FILE), key=len) if read_projects else ():
        folder = posixpath.dirname(file)
        # One that speaks for no judged schema may be a dependency's, or an example.
        applies = folder and any(settings.judges(path) for path in snapshot.ids if is_within(path, folder))
        if applies and (data := snapshot.read_any(file)) is not None:
            settings = _with_project(settings, _project(snapshot.root, folder, file, data))
    return settings._replace(managed=_load_managed(settings, snapshot))


def _load_managed(settings: Settings, snapshot: Snapshot) -> ManagedMode | None:
    texts = {path: snapshot.read_any(path) or b"" for name in BUF_TEMPLATES for path in snapshot.named(name)}
    if not any(b"managed" in text for text in texts.values()):
        return None

    from proto_guard.config.managed import ManagedMode

    def holds_judged_schemas(folder: str) -> bool:
        return any(settings.judges(path) for path in snapshot.ids if is_within(path, folder))

    return ManagedMode(texts, settings.buf, holds_judged_schemas)


def _load_buf(snapshot: Snapshot) -> BufWorkspace | None:
    if files := [path for name in BUF_FILES for path in snapshot.named(name)]:
        from proto_guard.config.buf import BufWorkspace

        return BufWorkspace(snapshot, files)
    return None


def _project(root: Path, folder: str, file: str, data: bytes) -> Settings:
    table = Table(parse_toml(file, data), file)
    for key in filter(table.data.__contains__, _ROOT_KEYS):
        raise table.error(key, "can be set only at the repository's root", f"move it to the {OWN_FILE} there")
    return _settings(root / folder, root / file, table)._replace(folder=folder)


def _with_project(settings: Settings, project: Settings) -> Settings:
    lineages = [
        lineage._replace(versions=tuple(normal_path(f"{project.folder}/{it}") for it in lineage.versions))
        for lineage in project.lineages
    ]
    return settings._replace(projects=[*settings.projects, project], lineages=[*settings.lineages, *lineages])


def has_our_table(pyproject: bytes) -> bool:
    """Told without parsing, so that another tool's mistake in pyproject.toml is not ours to report."""
    return bool(_OUR_TABLE.search(to_utf8(pyproject)))


def parse_toml(label: str, data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    CONFIGURATION.check(label, len(data))
    text = re.sub(r"\r+\n?", "\n", decode_text(data))
    if text.count(".") >= _MAX_KEY_PARTS and re.search(_LONG_KEY % _MAX_KEY_PARTS, text):
        raise CannotJudge(f"{label} has a key that is over the limit of {_MAX_KEY_PARTS} parts", "correct that key")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:  # a number of thousands of digits is no TOMLDecodeError
        raise diagnose_text(label, to_utf8(data)) or CannotJudge(
            f"{label} is not valid TOML: {error}", "correct that line"
        ) from error


def check_rule(rule: str, where: str) -> str:
    from proto_guard.rules import RULES

    if rule not in RULES:
        near = suggestion(rule, RULES)
        raise CannotJudge(f"{where}: unknown rule {rule}", near if near.endswith("?") else "see `proto-guard rules`")
    return rule


def _settings(base: Path, file: Path, table: Table) -> Settings:
    table.only(_KEYS)
    return Settings(
        base,
        file,
        top=_layer(table),
        fail_on=table.choice("fail_on", SEVERITIES) or "error",
        against=_against(table),
        against_is_given=bool(table.texts("against")),
        shipped=table.texts("shipped"),
        allow_removal=table.choice("allow_removal", _REMOVALS) or "never",
        removal_after=_wait(table),
        roots=table.paths("roots"),
        include=table.paths("include"),
        exclude=_globs(table, "exclude"),
        protected_options=[name.strip("().") for name in table.texts("protected_options")],
        overrides=[_override(override) for override in table.tables("override")],
        lineages=[_lineage(lineage) for lineage in table.tables("lineage")],
        waivers=[waiver for allow in table.tables("allow") for waiver in _waivers(allow)],
        waivers_folder=table.inner_path("waivers") if "waivers" in table.data else None,
        fixtures=_fixtures(table.table("fixtures")) if "fixtures" in table.data else None,
        payloads=_payloads(table.table("payloads")),
    )


def _against(table: Table) -> tuple[str, ...]:
    if any(map(is_server, table.texts("against"))):
        problem = "names a server, which would let a pull request choose what CI connects to"
        raise table.error("against", problem, "name it with --against, or with the Action's `against` input")
    return table.texts("against") or ("HEAD",)


def _override(table: Table) -> tuple[Globs, Layer]:
    if not table.only(("paths", *_POLICY_KEYS)).texts("paths"):
        raise table.error("paths", "is required", 'add paths = ["folder/**"]')
    return _globs(table, "paths"), _layer(table)


def _globs(table: Table, key: str) -> Globs:
    try:
        return Globs(pattern.replace("\\", "/") for pattern in table.texts(key))
    except re.error as error:
        raise table.error(key, f"has a bad pattern: {error.msg}", "correct the [...] range") from error
    except ValueError as error:
        raise table.error(key, f"has a bad pattern: {error}", "use fewer `*` and `**` in it") from error


def _layer(table: Table) -> Layer:
    rules = table.table("rules")
    severities = {check_rule(rule, rules.where): rules.choice(rule, (*SEVERITIES, "off")) or "" for rule in rules.data}
    for language in table.texts("languages"):
        if language not in LANGUAGES:
            raise table.error("languages", f'cannot hold "{language}"', f"use any of {', '.join(LANGUAGES)}")
    return Layer(
        table.choice("level", LEVELS),
        table.choice("readers", READERS),
        severities,
        table.texts("languages"),
        table.choice("json_readers", JSON_READERS),
    )


def _lineage(table: Table) -> Lineage:
    versions = table.only(("versions", *_POLICY_KEYS)).paths("versions")
    fewest = 1 if any(map(is_pattern, versions)) else 2
    if len(set(versions)) < max(fewest, len(versions)):
        raise table.error(
            "versions", "needs two or more different files or folders, or a pattern", "list them, oldest first"
        )
    layer = _layer(table)
    return Lineage(versions, layer._replace(level=layer.level or "json"))


def _wait(table: Table) -> Wait | None:
    if "removal_after" not in table.data:
        return None
    found = re.fullmatch(r"([0-9]{1,5}) +(day|release)s?", str(table.data["removal_after"]).strip())
    if not found:
        raise table.error("removal_after", "is not a length of time", 'write it as "30 days" or "2 releases"')
    return Wait(int(found[1]), found[2])


def _waivers(table: Table, reason: str | None = None) -> list[Waiver]:
    """Those of one `[[allow]]`. In the `waivers` folder, its file gives the reason."""
    for key in (key for key in table.data if key in _KEYS and not reason):  # as when it was appended to the file
        raise table.error(key, "stands inside a waiver", "move that line above the file's first table")
    table.only(("rule", "symbol", "symbols", "change", "path", *(() if reason else ("reason",))))
    rule, path = check_rule(table.required("rule"), table.where), table.text("path")
    if "symbol" in table.data and "symbols" in table.data:
        raise table.error("symbol", "cannot be used together with `symbols`", "add it to that list")
    symbols, reason = table.texts("symbols") or [table.required("symbol")], reason or table.required("reason")
    return [Waiver(rule, it, table.text("change"), path and normal_path(path), reason, table.where) for it in symbols]


def with_waiver_files(settings: Settings, snapshot: Snapshot) -> Settings:
    """With those of the `waivers` folder, unless it has them."""
    paths = snapshot.under(settings.waivers_folder) if settings.waivers_folder else ()
    waivers = dict.fromkeys(settings.waivers)
    for path in sorted(path for path in paths if path.endswith(".toml")):
        table = Table(parse_toml(path, snapshot.read_any(path) or b""), path)
        if table.data.get("format", WAIVER_FORMAT) != WAIVER_FORMAT:
            raise table.error("format", f"is not {WAIVER_FORMAT}, which this release reads", "upgrade proto-guard")
        reason = table.only(("format", "reason", "allow")).required("reason")
        found = (waiver for allow in table.tables("allow") for waiver in _waivers(allow, reason))
        waivers |= dict.fromkeys(waiver._replace(stored_in=path) for waiver in found)
    return settings._replace(waivers=list(waivers)) if paths else settings


def _fixtures(table: Table) -> FixtureSettings:
    table.only(("dir", "messages", "sample", "values"))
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
    return FixtureSettings(table.inner_path("dir"), messages, samples, _sample_values(table.table("values")))


def _sample_values(table: Table) -> dict[str, Any]:
    return {_field_name(table, name): _with_dates_as_text(value) for name, value in table.data.items()}


def _payloads(table: Table) -> dict[str, list[str]]:
    return {_field_name(table, name): [it.lstrip(".") for it in table.texts(name)] for name in table.data}


def _field_name(table: Table, key: str) -> str:
    if "." not in key.lstrip("."):
        raise table.error(key, "is not a field's full name", 'put the name in quotes: "depot.Crate.id" = ...')
    return key.lstrip(".")


def _with_dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_dates_as_text(item) for item in value]
    return value if isinstance(value, str | int | float) else value.isoformat()
