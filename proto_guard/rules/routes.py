"""Rules on REST routes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Added, Kept
from proto_guard.rules.http_option import arriving_routes, routes_on_both_sides
from proto_guard.rules.record import NAME, Claim, Context, Harm, rule
from proto_guard.schema.model import Method, Service

_HTTP = """import "google/api/annotations.proto";
message Crate { string id = 1; }
service Dock { rpc Get(Crate) returns (Crate) { option (google.api.http).get = "PATH"; } }"""
_DOCK = """import "google/api/annotations.proto";
message Crate { string id = 1; }
service Dock {
  rpc Get(Crate) returns (Crate) { option (google.api.http).get = "/v1/crates/{id}"; }"""


def _covers(wide: str, narrow: str) -> bool:
    """Whether a route matches every URL of another, and binds the same fields from it."""
    if re.findall(r"{([\w.]+)", wide) != re.findall(r"{([\w.]+)", narrow):
        return False
    wide, narrow = (re.sub(r"{([\w.]+)}", r"{\1=*}", route) for route in (wide, narrow))
    pattern = re.escape(wide).replace(r"\*\*", "[^}]+").replace(r"\*", r"(?:\*(?!\*)|[^/}*]+)")
    return bool(re.fullmatch(pattern, narrow))


@rule(
    "http-route-changed", Kept, Method, level="json", fails_calls=True,
    why="Old REST clients call a verb and path, with a body, that google.api.http no longer maps to the RPC.",
    fix="Keep the old route in additional_bindings.",
    before=_HTTP.replace("PATH", "/v1/crates/{id}"),
    after=_HTTP.replace("PATH", "/v1/boxes/{id}"),
)  # fmt: skip
def http_route_changed(pair: Kept[Method], context: Context) -> Iterator[Claim]:
    before, after = routes_on_both_sides(pair, context.pairing.side_by_side)
    for key, route in before.items():
        heir = after.get(key) or next((after[other] for other in after if _covers(other, key)), None)
        if not heir:
            fix = f"keep {route} in additional_bindings"
            yield Claim(f"{NAME} no longer serves {route}", fix, [Harm("json")], str(route))
        elif (heir.body, heir.response_body) != (route.body, route.response_body):
            part = "body" if heir.body != route.body else "response_body"
            old, new = getattr(route, part), getattr(heir, part)
            message = f'the {part} of {route} changed from "{old}" to "{new}"'
            yield Claim(message, f'keep {part}: "{old}"', [Harm("json")], f'{route} {part}: "{old}" -> "{new}"')


@rule(
    "http-route-taken", (Added, Kept), Method, Service, level="json", fails_calls=True, is_collision=True,
    why="A new route matches requests that another RPC serves, so old REST clients may reach the wrong one. "
    "It is a break where the two are in one service or name one default_host, and the new route is the same as the "
    "old or has `*` for its `**`. It is a warning where they may be served apart, or the effect depends on an id or on "
    "the router. Other hosts, other versions of a package and copies of a file do not count.",
    fix="Give the new route a path or a custom verb of its own.",
    before=_DOCK + "\n}",
    after=_DOCK + '\n  rpc Peek(Crate) returns (Crate) { option (google.api.http).get = "/v1/crates/{id}"; }\n}',
)  # fmt: skip
def http_route_taken(event: Kept[Any] | Added[Any], context: Context) -> Iterator[Claim]:
    if context.pairing.side_by_side:  # no old client calls the later version
        return
    if arriving := arriving_routes(event):
        from proto_guard.rules.route_overlaps import overlaps  # few edits bring a route

        for rpc, route in arriving:
            yield from overlaps(rpc, route, context)
