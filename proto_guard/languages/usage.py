"""Which languages are in use: by a file's own options, and by what else its repository holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from proto_guard.files import decode_text
from proto_guard.languages.known import KNOWN, OTHER, Language
from proto_guard.sources.snapshot import Snapshot

if TYPE_CHECKING:
    from proto_guard.schema.model import File

_TEMPLATES = ("", ".go", ".java", ".cpp", ".ts", ".es", ".web", ".python", ".py")
_PLUGIN_KEYS = ("name", "plugin", "remote", "local", "protoc_builtin", "path")
_NOT_OURS = {"vendor", "third_party", "3rdparty", "node_modules"}


def language_of_option(name: str) -> str | None:
    return next((it.name for it in KNOWN if name.startswith(it.option_prefix)), None)


def languages_shown_by(file: File) -> set[str]:
    options = [option.name for option, _ in file.proto.options.ListFields() if not option.is_extension]
    imported = {imported.name for imported in file.imports}
    by_import = (it.name for it in KNOWN if f"google/protobuf/{it.name}_features.proto" in imported)
    return {*filter(None, map(language_of_option, options)), *by_import}


class Usage:
    """Of one repository. It is read only when a finding depends on it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def languages(self) -> frozenset[str]:
        return self.by_buf.union(self.by_code)

    @cached_property
    def by_buf(self) -> frozenset[str]:
        """Of every buf.gen.yaml: which schemas one is run on depends on a command line that is not at hand."""
        words: set[str] = set()
        for path in (path for template in _TEMPLATES for path in self._snapshot.named(f"buf.gen{template}.yaml")):
            for plugin in _plugins(self._text(path)):
                last = plugin.replace("\\", "/").partition(":")[0].rpartition("/")[2]
                words.update(re.split(r"\W|_", last))
        return frozenset(it.name for it in KNOWN if not words.isdisjoint(it.plugins))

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


def _plugins(text: str) -> list[str]:
    """Line by line, so that a mistake in a file that only buf needs hides none of its other plugins."""
    keys = "|".join(_PLUGIN_KEYS)
    values = re.findall(rf"""(?m)^[^#\n]*?\b(?:{keys})["']?[ \t]*:[ \t]*([^[#\n,}}]+)""", text)
    listed = re.findall(r"(?m)^[^#\n]*?\b(protoc-gen-[\w-]+)", text)  # as one word of a command
    return [*listed, *(value.strip(" \t\r'\"") for value in values)]
