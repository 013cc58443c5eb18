"""Reads Google's annotations. One whose definition is missing comes from the text, and so may have any shape."""

from __future__ import annotations

from typing import Any

from proto_guard.schema.model import Element, as_text
from proto_guard.schema.options import option_anywhere

DEFAULT_HOST = "google.api.default_host"


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def texts(value: Any) -> list[str]:
    """Of a repeated string or enum."""
    return [as_text(item) for item in _items(value) if isinstance(item, str | bytes)]


def text(value: Any) -> str:
    return next(iter(texts(value)), "")


def records(value: Any) -> list[dict[str, Any]]:
    """Of a message, repeated or not."""
    return [item for item in _items(value) if isinstance(item, dict)]


def hosts(value: Any) -> list[str]:
    return [host.removesuffix(":443") for host in texts(value) if host]


def host_of(service: Element) -> str:
    """Empty if it names none."""
    return text(hosts(option_anywhere(service, DEFAULT_HOST)))
