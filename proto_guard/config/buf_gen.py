"""The languages that buf.gen.yaml generates."""

from __future__ import annotations

import re
from functools import cached_property

from proto_guard.files import decode_text
from proto_guard.sources.snapshot import Snapshot

_TEMPLATES = ("", ".go", ".java", ".cpp", ".ts", ".es", ".web", ".python", ".py")
_FILES = [f"buf.gen{template}.yaml" for template in _TEMPLATES]
_PLUGIN_KEYS = ("name", "plugin", "remote", "local", "protoc_builtin", "path")
# By a word of the plugin's name. Each other plugin, such as go-grpc or connect-es, builds on one of these.
_LANGUAGES = {
    "go": "go", "java": "java", "kotlin": "java", "cpp": "cpp", "es": "typescript", "python": "python",
    "pyi": "python",
}  # fmt: skip


class BufGen:
    """Read only when a finding depends on it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def languages(self) -> frozenset[str]:
        """Of every such file: which schemas one is run on depends on a command line that is not at hand."""
        found: set[str] = set()
        for path in (path for name in _FILES for path in self._snapshot.named(name)):
            for plugin in _plugins(decode_text(self._snapshot.read_any(path) or b"")):
                last = plugin.replace("\\", "/").partition(":")[0].rpartition("/")[2]
                found.update(_LANGUAGES[word] for word in re.split(r"\W|_", last) if word in _LANGUAGES)
        return frozenset(found)


def _plugins(text: str) -> list[str]:
    """Line by line, so that a mistake in a file that only buf needs hides none of its other plugins."""
    keys = "|".join(_PLUGIN_KEYS)
    values = re.findall(rf"""(?m)^[^#\n]*?\b(?:{keys})["']?[ \t]*:[ \t]*([^[#\n,}}]+)""", text)
    listed = re.findall(r"(?m)^[^#\n]*?\b(protoc-gen-[\w-]+)", text)  # as one word of a command
    return [*listed, *(value.strip(" \t\r'\"") for value in values)]
