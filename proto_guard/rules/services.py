"""Rules on RPCs."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.diff.element_events import Deleted, Kept
from proto_guard.diff.opaque_types import sameness
from proto_guard.rules.encoding import OPAQUE_HARMS
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, Swap, hazard, rule
from proto_guard.schema.model import Message, Method

_TYPES = "message Crate { int64 qty = 1; }\nmessage Pallet { int32 qty = 1; }\n"
_LOAD = _TYPES + "service Dock { rpc Load(Crate) returns (Crate); }"
_IDEMPOTENCY = ("IDEMPOTENCY_UNKNOWN", "NO_SIDE_EFFECTS", "IDEMPOTENT")
_PROMISE = {"IDEMPOTENCY_UNKNOWN": 0, "IDEMPOTENT": 1, "NO_SIDE_EFFECTS": 2}
_REQUEST, _RESPONSE = (2,), (3,)  # in SourceCodeInfo


@rule(
    "rpc-deleted", Deleted, Method, level="wire", fails_calls=True,
    why="A call from an old client fails as unimplemented. A renamed RPC is a deleted one to it.",
    fix="Keep the RPC and mark it deprecated.",
    before=_LOAD,
    after=_TYPES + "service Dock { }",
)  # fmt: skip
def rpc_deleted(event: Deleted[Method], context: Context) -> Iterator[Claim]:
    name = event.old.name
    yield Claim(f"RPC {NAME} was deleted", f"keep {name} and mark it deprecated", [Harm("wire"), CODE], removal=True)


def _swapped(pair: Kept[Method], role: str, part: tuple[int, ...], context: Context) -> Iterator[Claim]:
    old: Message = getattr(pair.old, role)
    new: Message = getattr(pair.new, role)
    fix = f"keep {old.full_name} as the {role}, and add a new RPC"
    if old.is_opaque or new.is_opaque:
        before, after = old.full_name, new.full_name
        message = f"the {role} of {NAME} changed from {before} to {'another ' * (before == after)}{after}"
        if harms := OPAQUE_HARMS[sameness(old, pair.old.file, new, pair.new.file)]:
            yield Claim(message, fix, harms, f"{before} -> {after}", part=part)
    elif not context.pairing.same_type(old, new):
        renamed = old.full_name != new.full_name
        before, after = (old.full_name, new.full_name) if renamed else (old.file.path, new.file.path)
        if before == after:
            message = f"the {role} of {NAME} changed with its type, {old.full_name} of {after}"
            yield Claim(message, f"keep {old.full_name} compatible with what it was", [], None, [Swap(old, new)], part)
        else:
            message = f"the {role} of {NAME} changed from {before} to {after}"
            yield Claim(message, fix, [CODE] if renamed else [], f"{before} -> {after}", [Swap(old, new)], part)


@rule(
    "rpc-request-changed", Kept, Method, level="wire",
    why="The two request types are compared by structure, so the level is the one at which they really differ.",
    fix="Keep the request type, and add a new RPC.",
    before=_LOAD,
    after=_TYPES + "service Dock { rpc Load(Pallet) returns (Crate); }",
)  # fmt: skip
def rpc_request_changed(pair: Kept[Method], context: Context) -> Iterator[Claim]:
    return _swapped(pair, "request", _REQUEST, context)


@rule(
    "rpc-response-changed", Kept, Method, level="wire",
    why="The two response types are compared by structure, so the level is the one at which they really differ.",
    fix="Keep the response type, and add a new RPC.",
    before=_LOAD,
    after=_TYPES + "service Dock { rpc Load(Crate) returns (Pallet); }",
)  # fmt: skip
def rpc_response_changed(pair: Kept[Method], context: Context) -> Iterator[Claim]:
    return _swapped(pair, "response", _RESPONSE, context)


def _streaming(method: Method) -> str:
    if method.proto.client_streaming:
        return "bidirectional" if method.proto.server_streaming else "client-streaming"
    return "server-streaming" if method.proto.server_streaming else "unary"


@rule(
    "rpc-streaming-changed", Kept, Method, level="wire",
    why="A side that expects exactly one message fails the call when it gets none or several.",
    fix="Keep the RPC as it was, and add a new one.",
    before=_LOAD,
    after=_TYPES + "service Dock { rpc Load(Crate) returns (stream Crate); }",
)  # fmt: skip
def rpc_streaming_changed(pair: Kept[Method], context: Context) -> Iterator[Claim]:
    name, before, after = pair.old.name, _streaming(pair.old), _streaming(pair.new)
    if before != after:
        fix = f"keep {name} {before}, and add a new RPC"
        yield Claim(f"{NAME} changed from {before} to {after}", fix, [Harm("wire"), CODE], f"{before} -> {after}")


@rule(
    "rpc-idempotency-changed", Kept, Method, level="package",
    why="Generated clients may retry the call, or send it as a GET, on the strength of idempotency_level. "
    "Taking that promise back is a break, and a warning at `wire`; making a stronger one is a warning.",
    fix="Keep idempotency_level, and add a new RPC for the new behaviour.",
    before=_TYPES + "service Dock { rpc Load(Crate) returns (Crate) { option idempotency_level = IDEMPOTENT; } }",
    after=_LOAD,
)  # fmt: skip
def rpc_idempotency_changed(pair: Kept[Method], context: Context) -> Iterator[Claim]:
    old, new = pair.old.proto.options.idempotency_level, pair.new.proto.options.idempotency_level
    if old != new:
        before, after = _IDEMPOTENCY[old], _IDEMPOTENCY[new]
        harms = [hazard("package", "new clients may repeat the call to old servers")]
        if _PROMISE[after] < _PROMISE[before]:
            harms = [CODE, hazard("wire", "old clients may still repeat the call")]
        message = f"idempotency_level of {NAME} changed from {before} to {after}"
        yield Claim(message, f"keep it {before}", harms, f"{before} -> {after}")
