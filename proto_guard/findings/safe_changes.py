"""What a changelog lists beside the breaks: additions and deprecations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from proto_guard.diff.element_events import Added, Kept
from proto_guard.diff.files import definitions
from proto_guard.diff.pairing import Changes
from proto_guard.findings.finding import SafeChange
from proto_guard.rules.http_option import gained_routes, routes_of
from proto_guard.schema.model import Element, EnumValue, Field, File, Method, Oneof


def noun(element: Element) -> str:
    return "extension" if isinstance(element, Field) and element.is_extension else element.noun


def is_deprecated(element: Element) -> bool:
    """A file is also if all that it defines is."""
    parts = definitions(element) if isinstance(element, File) else []
    return is_marked_deprecated(element) or (bool(parts) and all(map(is_marked_deprecated, parts)))


def is_marked_deprecated(element: Element) -> bool:
    return not isinstance(element, Oneof) and element.proto.HasField("options") and element.proto.options.deprecated


def _particulars(element: Element) -> str:
    if isinstance(element, Field):
        label = "repeated " * (element.repeated and not element.entry) + "optional " * element.proto.proto3_optional
        return f" ({label}{element.type_text}, number {element.number})"
    if isinstance(element, EnumValue):
        return f" (number {element.number})"
    if isinstance(element, Method):
        request = "stream " * element.proto.client_streaming + element.request.full_name
        response = "stream " * element.proto.server_streaming + element.response.full_name
        routes = " and ".join(map(str, routes_of(element)))
        return f" (takes {request}, returns {response}{', serves ' * bool(routes)}{routes})"
    return ""


def safe_changes(changes: Changes) -> Iterator[SafeChange]:
    for event in changes.events:
        if isinstance(event, Added):
            yield _change("added", event.new, f"was added{_particulars(event.new)}")
        elif isinstance(event, Kept) and is_marked_deprecated(event.new) != is_marked_deprecated(event.old):
            if is_marked_deprecated(event.new):
                yield _change("deprecated", event.new, "was deprecated")
            else:
                yield _change("changed", event.new, "is no longer deprecated")
        if isinstance(event, Kept) and isinstance(rpc := event.new, Method):
            for route in gained_routes(event, changes.side_by_side):
                message = f"route {route} of {rpc.full_name} was added"
                yield SafeChange("added", "route", rpc.full_name, rpc.file.path, message)


def _change(kind: Literal["added", "deprecated", "changed"], new: Element, what: str) -> SafeChange:
    return SafeChange(kind, noun(new), new.full_name, new.file.path, f"{noun(new)} {new.full_name} {what}")
