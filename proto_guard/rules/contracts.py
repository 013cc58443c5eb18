"""Rules on API contracts that custom options state: Google's annotations, and any that configuration names."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from proto_guard.changes.events import Added, Kept
from proto_guard.memo import remembered
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message, Method, Oneof, Service
from proto_guard.schema.options import both_values, custom_option, is_unread, options_differ

_BEHAVIOR = "google.api.field_behavior"
_VERBS = ("get", "put", "post", "delete", "patch")
_HTTP = """import "google/api/annotations.proto";
message Crate { string id = 1; }
service Dock { rpc Get(Crate) returns (Crate) { option (google.api.http).get = "PATH"; } }"""
_FIELD = 'import "google/api/field_behavior.proto";\n'
_CLIENT = 'import "google/api/client.proto";\nmessage Crate { string id = 1; }\n'
_OPTION = 'import "google/protobuf/descriptor.proto";\nextend google.protobuf.FieldOptions { string column = 5000; }\n'


def _annotation_values(pair: Kept[Any], name: str) -> tuple[Any, Any]:
    """One of Google's options on each side; (None, None) where it cannot have changed or could not be read."""
    if not options_differ(pair.old, pair.new) or is_unread(pair.old, name) or is_unread(pair.new, name):
        return None, None
    return custom_option(pair.old, name), custom_option(pair.new, name)


class _Route(NamedTuple):
    text: str
    body: str
    response_body: str


def _routes(http: dict[str, Any] | None, side_by_side: bool) -> dict[str, _Route]:
    """Each route by what it matches."""
    if not http:
        return {}
    routes = {}
    for binding in [http, *http.get("additional_bindings", ())]:
        custom = binding.get("custom", {})
        if verb := next((verb for verb in _VERBS if verb in binding), custom.get("kind", "")):
            text = f"{verb.upper()} {binding.get(verb, custom.get('path', ''))}"
            key = text.replace("=*}", "}")
            if side_by_side:  # each version serves its own prefix
                key = re.sub(r"/v\d\w*/", "/v/", key, count=1)
            routes[key] = _Route(text, binding.get("body", ""), binding.get("response_body", ""))
    return routes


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
    values = _annotation_values(pair, "google.api.http")
    before, after = (_routes(http, context.pairing.side_by_side) for http in values)
    for key, route in before.items():
        text = route.text
        heir = after.get(key) or next((after[other] for other in after if _covers(other, key)), None)
        if not heir:
            yield Claim(f"{NAME} no longer serves {text}", f"keep {text} in additional_bindings", [Harm("json")], text)
        elif (heir.body, heir.response_body) != (route.body, route.response_body):
            part = "body" if heir.body != route.body else "response_body"
            old, new = getattr(route, part), getattr(heir, part)
            message = f'the {part} of {text} changed from "{old}" to "{new}"'
            yield Claim(message, f'keep {part}: "{old}"', [Harm("json")], f'{text} {part}: "{old}" -> "{new}"')


def _gained_behaviors(pair: Kept[Field]) -> set[str]:
    before, after = _annotation_values(pair, _BEHAVIOR)
    return set(after or ()) - set(before or ())


@rule(
    "behavior-required-added", Kept, Field, level="wire",
    why="With google.api.field_behavior = REQUIRED the server refuses requests that leave the field out, "
    "as old clients may.",
    fix="Leave the field optional, and give its absence a meaning.",
    before=_FIELD + "message Crate { string id = 1; }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = REQUIRED]; }",
)  # fmt: skip
def behavior_required_added(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if "REQUIRED" in _gained_behaviors(pair):
        yield Claim(f"{NAME} is now REQUIRED", f"keep {pair.old.name} optional", [Harm("wire", "new")])


@rule(
    "behavior-required-field-added", Added, Field, level="wire",
    why="Old clients cannot set a new field, so a server that requires it refuses all their requests.",
    fix="Make the field optional, and give its absence a meaning.",
    before=_FIELD + "message Crate { }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = REQUIRED]; }",
)  # fmt: skip
def behavior_required_field_added(event: Added[Field], context: Context) -> Iterator[Claim]:
    new = event.new
    behaviors = custom_option(new, _BEHAVIOR) or ()
    if new.is_extension or not event.parent or "REQUIRED" not in behaviors or "OUTPUT_ONLY" in behaviors:
        return
    # One more way to fill an existing oneof asks nothing of old clients.
    if not new.oneof or all(oneof.name != new.oneof.name for oneof in event.parent.old.oneofs):
        yield Claim(f"REQUIRED field {NAME} was added", f"make {new.name} optional", [Harm("wire", "new")])


@rule(
    "behavior-restricted", Kept, Field, level="wire", blocks=False,
    why="The server now ignores the field in requests (OUTPUT_ONLY), refuses to change it (IMMUTABLE) or no longer "
    "returns it (INPUT_ONLY). Often the annotation only writes down what was always so.",
    fix="Check that the server already behaved this way.",
    before=_FIELD + "message Crate { string id = 1; }",
    after=_FIELD + "message Crate { string id = 1 [(google.api.field_behavior) = IMMUTABLE]; }",
)  # fmt: skip
def behavior_restricted(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if gained := ", ".join(sorted(_gained_behaviors(pair) & {"OUTPUT_ONLY", "IMMUTABLE", "INPUT_ONLY"})):
        yield Claim(f"{NAME} is now {gained}", "check that no old client relies on more", [hazard("wire")], gained)


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _resource(resource: dict[str, Any]) -> list[str]:
    kind = resource.get("type", "")
    return [f"{kind} pattern {pattern}" for pattern in resource.get("pattern", ())] or [kind]


def _operation(info: dict[str, Any], element: Element) -> Iterable[str]:
    for key, name in info.items():
        yield f"{key} {name.lstrip('.').removeprefix(f'{element.file.package}.')}"


# For each kind of element: its options, each with the way to list the promises that a value makes.
_PROMISES: dict[type, dict[str, Callable[[Any, Element], Iterable[str]]]] = {
    Method: {
        "google.api.method_signature": lambda value, _: [f'"{",".join(_words(text))}"' for text in value],
        "google.longrunning.operation_info": _operation,
    },
    Service: {
        "google.api.default_host": lambda value, _: [value.removesuffix(":443")],
        "google.api.oauth_scopes": lambda value, _: filter(None, _words(value)),
    },
    Message: {"google.api.resource": lambda value, _: _resource(value)},
    Field: {"google.api.resource_reference": lambda value, _: [f"{key} {text}" for key, text in value.items()]},
    File: {"google.api.resource_definition": lambda value, _: [line for item in value for line in _resource(item)]},
}


@remembered
def _still_defined(file: File) -> set[str]:
    """A resource may move between a message and the file's own definitions."""
    resources = [custom_option(message, "google.api.resource") for message in file.all_messages]
    for visible in file.visible:
        resources += custom_option(visible, "google.api.resource_definition") or ()
    return {line for resource in resources if resource for line in (*_resource(resource), resource.get("type", ""))}


@rule(
    "client-annotation-changed", Kept, *_PROMISES, level="package",
    why="Client libraries are generated from google.api.method_signature, default_host, oauth_scopes, resource, "
    "resource_definition and resource_reference, and from google.longrunning.operation_info. "
    "What is removed or changed there takes an overload, a helper, a type or an endpoint from them.",
    fix="Keep the old value, and add the new one after it where the option takes several.",
    before=_CLIENT + 'service Dock { rpc Get(Crate) returns (Crate) { option (google.api.method_signature) = "id"; } }',
    after=_CLIENT + "service Dock { rpc Get(Crate) returns (Crate); }",
)  # fmt: skip
def client_annotation_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    for option, promises in _PROMISES[type(pair.old)].items():
        before, after = _annotation_values(pair, option)
        if not before or before == after:
            continue
        kept = list(promises(after, pair.new)) if after else []
        lost = [promise for promise in promises(before, pair.old) if promise not in kept]
        if lost and option.endswith(("resource", "resource_definition")):
            defined = _still_defined(pair.new.file)
            lost = [promise for promise in lost if promise not in defined]
        if lost:
            name, text = option.rpartition(".")[2], ", ".join(lost)
            gained = ", ".join(promise for promise in kept if promise not in promises(before, pair.old))
            what = f"changed from {text} to {gained}" if gained else f"lost {text}"
            change = f"{name}: {text} -> {gained or '(none)'}"
            yield Claim(f"{name} of {NAME} {what}", f"keep {text} in ({option})", [CODE], change)


@rule(
    "protected-option-changed", Kept, File, Message, Field, Oneof, Enum, EnumValue, Service, Method, level="wire",
    structural=False,
    why="The configuration lists this option under `protected_options`, so any change to it, or setting or removing it "
    "on an existing element, blocks at every level. Where its definition cannot be imported, it is read from the text. "
    'The example has `protected_options = ["depot.column"]`.',
    fix="Keep the option's value.",
    before=_OPTION + 'message Crate { int32 qty = 1 [(column) = "qty"]; }',
    after=_OPTION + 'message Crate { int32 qty = 1 [(column) = "amount"]; }',
)  # fmt: skip
def protected_option_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    for option in context.protected_options:
        values = both_values(pair.old, pair.new, option)
        before, after = ("(unset)" if value is None else json.dumps(value, default=repr) for value in values)
        if before != after:
            message = f"({option}) of {NAME} changed from {before} to {after}"
            yield Claim(message, f"keep ({option}) as {before}", [Harm("wire")], f"{option}: {before} -> {after}")
