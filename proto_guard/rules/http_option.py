"""The REST routes that google.api.http gives to an RPC, and those that a change brings."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from proto_guard.diff.element_events import Added, Kept
from proto_guard.rules.google_options import records, text
from proto_guard.schema.model import Method, Service
from proto_guard.schema.options import both_values, option_anywhere

_OPTION = "google.api.http"
_METHODS = ("get", "put", "post", "delete", "patch")


class Route(NamedTuple):
    method: str  # of HTTP
    template: str
    body: str
    response_body: str

    def __str__(self) -> str:
        return f"{self.method} {self.template}"


def _routes(http: Any) -> list[Route]:
    routes = []
    for main in records(http):
        for binding in (main, *records(main.get("additional_bindings"))):
            targets: list[tuple[Any, Any]] = [(method, binding[method]) for method in _METHODS if method in binding]
            targets += [(custom.get("kind"), custom.get("path")) for custom in records(binding.get("custom"))]
            bodies = text(binding.get("body")), text(binding.get("response_body"))
            routes += [Route(text(method).upper(), text(path), *bodies) for method, path in targets if text(method)]
    return routes


def routes_of(rpc: Method) -> list[Route]:
    return _routes(option_anywhere(rpc, _OPTION))


def _by_key(http: Any, side_by_side: bool) -> dict[str, Route]:
    """Each route by what it matches and binds."""
    routes = {}
    for route in _routes(http):
        key = str(route).replace("=*}", "}")
        if side_by_side:  # each version serves its own prefix
            key = re.sub(r"/v\d\w*/", "/v/", key, count=1)
        routes[key] = route
    return routes


def routes_on_both_sides(pair: Kept[Method], side_by_side: bool) -> tuple[dict[str, Route], dict[str, Route]]:
    """Both are empty where nothing can have changed."""
    before, after = both_values(pair.old, pair.new, _OPTION)
    return _by_key(before, side_by_side), _by_key(after, side_by_side)


def gained_routes(pair: Kept[Method], side_by_side: bool = False) -> list[Route]:
    before, after = routes_on_both_sides(pair, side_by_side)
    return [route for key, route in after.items() if key not in before]


def arriving_routes(event: Kept[Any] | Added[Any]) -> list[tuple[Method, Route]]:
    """Those that come with a new binding, RPC or service."""
    if isinstance(event, Kept):
        return [(event.new, route) for route in gained_routes(event)] if isinstance(event.new, Method) else []
    rpcs = event.new.methods if isinstance(event.new, Service) else [event.new]
    return [(rpc, route) for rpc in rpcs if isinstance(rpc, Method) for route in routes_of(rpc)]
