"""Which languages are in use: by a file's own options, and by what else its repository holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from proto_guard.files import BUF_TEMPLATES, decode_text
from proto_guard.languages.known import KNOWN, OTHER, Language
from proto_guard.schema.option_libraries import GOGOPROTO
from proto_guard.sources.snapshot import Snapshot

if TYPE_CHECKING:
    from proto_guard.schema.model import File

_PLUGIN_KEYS = ("name", "plugin", "remote", "local", "protoc_builtin", "path")
_NOT_OURS = {"vendor", "third_party", "3rdparty", "node_modules"}


def language_of_option(name: str) -> str | None:
    return next((it.name for it in KNOWN if name.startswith(it.option_prefix)), None)


def languages_shown_by(file: File) -> set[str]:
    options = [option.name for option, _ in file.as_written.proto.options.ListFields() if not option.is_extension]
    imported = {imported.name for imported in file.imports}
    by_import = (it.name for it in KNOWN if f"google/protobuf/{it.name}_features.proto" in imported)
    by_gogoproto = ["go"] * GOGOPROTO.is_used_by(file)
    return {*filter(None, map(language_of_option, options)), *by_import, *by_gogoproto}


class Usage:
    """Of one repository. It is read only when a finding depends on it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._before: dict[Snapshot, Usage] = {}

    def add_base(self, snapshot: Snapshot) -> None:
        """What it shows counts too, so that a change cannot hide its break by deleting a manifest."""
        self._before.setdefault(snapshot, Usage(snapshot))

    def shows(self, languages: Collection[str]) -> bool:
        sides = (self, *self._before.values())
        return any(name in side.by_buf or name in side.by_code for side in sides for name in languages)

    @cached_property
    def by_buf(self) -> frozenset[str]:
        """Of every buf.gen.yaml: which schemas one is run on depends on a command line that is not at hand."""
        paths = (path for name in BUF_TEMPLATES for path in self._snapshot.named(name))
        return frozenset(language for path in paths for language in languages_of_template(self._text(path)))

    @cached_property
    def by_code(self) -> dict[str, str]:
        """For each language, a generated file or a manifest that shows it."""
        signs = ((it.name, next(self._signs(it), None)) for it in (*KNOWN, OTHER))
        return {name: path for name, path in signs if path}

    def _signs(self, language: Language) -> Iterator[str]:
        for suffix in language.generated:
            yield from self._ending(suffix)
        for suffix in language.manifests:
            yield from (path for path in self._ending(suffix) if re.search(language.dependency, self._text(path)))

    def _ending(self, suffix: str) -> Iterator[str]:
        return (path for path in self._snapshot.ending(suffix) if _NOT_OURS.isdisjoint(path.split("/")))

    def _text(self, path: str) -> str:
        return decode_text(self._snapshot.read_any(path) or b"")


def languages_of_template(text: str) -> frozenset[str]:
    """Those that the plugins of one buf.gen.yaml generate."""
    words: set[str] = set()
    for plugin in _plugins(re.sub(r"(?ms)^managed:.*?(?=^\w|\Z)", "", text)):  # a `path` there is a schema's
        last = plugin.replace("\\", "/").partition(":")[0].rpartition("/")[2]
        words.update(re.split(r"\W|_", last))
    return frozenset(it.name for it in KNOWN if not words.isdisjoint(it.plugins))


def _plugins(text: str) -> list[str]:
    """Line by line, so that a mistake in a file that only buf needs hides none of its other plugins."""
    keys = "|".join(_PLUGIN_KEYS)
    values = re.findall(rf"""(?m)^[^#\n]*?\b(?:{keys})["']?[ \t]*:[ \t]*([^[#\n,}}]+)""", text)
    listed = re.findall(r"(?m)^[^#\n]*?\b(protoc-gen-[\w-]+)", text)  # as one word of a command
    return [*listed, *(value.strip(" \t\r'\"") for value in values)]
