"""What a changelog lists beside the breaks: additions and deprecations."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.changes.events import Added, Kept
from proto_guard.changes.pairing import Changes
from proto_guard.findings.finding import SafeChange
from proto_guard.schema.model import Element, Field, Oneof


def noun(element: Element) -> str:
    return "extension" if isinstance(element, Field) and element.is_extension else element.noun


def _deprecated(element: Element) -> bool:
    return not isinstance(element, Oneof) and element.proto.HasField("options") and element.proto.options.deprecated


def safe_changes(changes: Changes) -> Iterator[SafeChange]:
    for event in changes.events:
        if isinstance(event, Added):
            new = event.new
            yield SafeChange("added", noun(new), new.full_name, new.file.path, f"{noun(new)} {new.full_name} was added")
        elif isinstance(event, Kept) and _deprecated(event.new) and not _deprecated(event.old):
            new = event.new
            message = f"{noun(new)} {new.full_name} was deprecated"
            yield SafeChange("deprecated", noun(new), new.full_name, new.file.path, message)
