"""Which values of real messages may be shown: none that any version of the schema marks `debug_redact`.

Bytes go to a field by number, and JSON and text by name. So a field is judged with all that share either.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property

from proto_guard.checker.workspace import Workspace
from proto_guard.findings.effects import Sight
from proto_guard.replay.counterparts import element
from proto_guard.replay.lookup import mentioning, message_named
from proto_guard.replay.parsing import NOT_JSON
from proto_guard.replay.reader import well_known
from proto_guard.samples.decoded import ANY
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Field, File, Message

REDACTED = "<redacted>"
WITHHELD = "the reason is not shown, as it may quote a debug_redact field"
_STEP = re.compile(r'(\([\w.]+\)|\w+)(?:\[(?:"(?:[^"\\]|\\.)*"|\w+|-\d+)\])?(?:\.|$)')


class Redaction:
    """`roots` are the versions of one message, and `loaded` gives the files that have been used to read it."""

    def __init__(
        self,
        roots: Sequence[Message],
        sides: Sequence[Compiler],
        loaded: Callable[[], Iterable[File]],
        workspace: Workspace,
    ) -> None:
        self._roots, self._sides, self._loaded, self._workspace = roots, sides, loaded, workspace
        self._inside = cache(self._messages_in)

    def _messages_in(self, field: Field) -> set[Message]:
        """Its type, and its payloads. One that a version lacks may have had another name, so it counts as an Any."""
        names = self._workspace.settings.payloads.get(field.full_name, ())
        found = (message_named(self._workspace, side, it, field.file.path) for side in self._sides for it in names)
        carried = (message or well_known(ANY) for message in found)
        # A path may or may not name a map's entry on the way to its value.
        return {it for it in (field.message, element(field).message, *carried) if it}

    def reason(self, words: str) -> str:
        """What a parser said of a whole message. It quotes values, and whole lines."""
        return WITHHELD if not words.startswith(NOT_JSON) and self._may_hold_secret(self._roots) else words

    @property
    def may_hold_secret(self) -> bool:
        return self._may_hold_secret(self._roots)

    def sight(self, sight: Sight, *, is_binary: bool) -> Sight:
        path = self._secret_at(sight.path)
        if path is None:
            return sight
        old, new = (value and REDACTED for value in (sight.old, sight.new))
        # Our own words for one field are safe.
        is_quoting = not sight.path or (sight.old and not is_binary)
        return Sight(path, old, new, self.reason(sight.reason) if sight.reason and is_quoting else sight.reason)

    def _secret_at(self, path: str) -> str | None:
        """The path as far as it may be shown, as a map's key is a value too. None if its value is no secret."""
        messages, at = list(self._roots), 0
        while at < len(path) and self._may_hold_secret(messages):
            step = _STEP.match(path, at)
            fields = _read_alike(messages, step[1]) if step else []
            if not step or not fields:
                return path[:at] + path[at:].partition("[")[0]
            if any(map(_is_marked, fields)) or self._is_unclear(messages, fields):
                return path[: step.end(1)]
            messages = [it for field in fields for it in self._inside(field)]
            at = step.end()
        return path if self._may_hold_secret(messages) else None

    def _is_unclear(self, messages: list[Message], fields: list[Field]) -> bool:
        """Whether the same bytes may be a secret under a name that the path does not show."""
        numbers = [field.number for field in fields]
        spans = (span for message in messages for span in message.extension_ranges)
        is_open = any(first <= number <= last for first, last in spans for number in numbers)
        if (is_open or any(message.full_name == ANY for message in messages)) and self._marks_anything():
            return True
        lists = [field.message for field in fields if field.message and not field.entry]
        return any(field.entry for field in fields) and self._may_hold_secret(lists)

    def _may_hold_secret(self, messages: Iterable[Message]) -> bool:
        waiting = list(messages)
        seen = set(waiting)
        for message in waiting:
            if any(map(_is_marked, message.fields)):
                return True
            fresh = set[Message]().union(*map(self._inside, message.fields)) - seen
            seen |= fresh
            waiting += fresh
        return any(it.full_name == ANY or it.extension_ranges for it in seen) and self._marks_anything()

    def _marks_anything(self) -> bool:
        """An Any or an extension may bring any type."""
        return _has_mark(self._loaded()) or self._is_mentioned

    @cached_property
    def _is_mentioned(self) -> bool:
        found = ((side, mentioning(side, "debug_redact")) for side in self._sides)
        return any(_has_mark(side.compile(paths)) if side.snapshot.descriptors else paths for side, paths in found)


def _read_alike(messages: list[Message], name: str) -> list[Field]:
    """The fields of that name, and all that a shared name or number links to them."""
    fields = [field for message in messages for field in message.fields]
    found = [field for field in fields if name in _keys(field)]
    for field in found:
        keys = _keys(field)
        found += [other for other in fields if other not in found and keys & _keys(other)]
    return found


def _keys(field: Field) -> set[object]:
    return {field.name, field.json_name, (field.number, field.owner.is_map_entry)}


def _is_marked(field: Field) -> bool:
    return field.proto.options.debug_redact


def _has_mark(files: Iterable[File]) -> bool:
    return any(
        _is_marked(field)
        for file in files
        for field in (*file.all_extensions, *(it for message in file.all_messages for it in message.fields))
    )
