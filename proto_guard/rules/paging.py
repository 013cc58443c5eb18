"""The rule on paging that is added to an existing RPC."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Added, Kept, Pairing
from proto_guard.memo import remembered
from proto_guard.rules.record import NAME, Claim, Context, hazard, rule
from proto_guard.schema.model import Element, Field, File, Message, Method

_TOKEN, _NEXT_TOKEN = "pagetoken", "nextpagetoken"
_LIST = """message Query {REQUEST }
message Crates { repeated string ids = 1;RESPONSE }
service Dock { rpc List(Query) returns (Crates); }"""


def _word(field: Field) -> str:
    return field.name.replace("_", "").lower()


def _has(message: Message, word: str) -> bool:
    return any(_word(field) == word for field in message.fields)


def _is_paged(request: Message, response: Message) -> bool:
    return _has(request, _TOKEN) and _has(response, _NEXT_TOKEN)


class _History:
    """What one comparison says of the old side, by the identity of each new element."""

    def __init__(self, pairing: Pairing) -> None:
        self.added = {event.new.identity for event in pairing.events if isinstance(event, Added)}
        self.old: dict[object, Any] = {it.new.identity: it.old for it in pairing.events if isinstance(it, Kept)}
        self.tokens = [it.new for it in pairing.events if isinstance(it, Added) and _is_token(it.new)]
        self.files = _files_using({token.owner for token in self.tokens}, pairing)

    def is_new(self, rpc: Method) -> bool:
        return rpc.identity in self.added or bool(rpc.parent and rpc.parent.identity in self.added)


@remembered
def _history(pairing: Pairing) -> _History:
    return _History(pairing)


def _is_token(element: Element) -> bool:
    return isinstance(element, Field) and not element.is_extension and _word(element) in (_TOKEN, _NEXT_TOKEN)


def _files_using(messages: set[Message], pairing: Pairing) -> list[File]:
    """The messages' own, and those in which an RPC may take or return one."""
    files = {message.file.path: message.file for message in messages}
    if messages and (neighbours := pairing.neighbours):
        texts = neighbours.holding({message.name for message in messages})
        suspects = [path for path, text in texts.items() if text is None or re.search(rb"\brpc\b", text)]
        files.update((file.path, file) for file in neighbours.compiled(set(suspects) - files.keys()))
    return list(files.values())


def _has_other_types(pair: Kept[Method], pairing: Pairing) -> bool:
    old, new = pair.old, pair.new
    return not (pairing.same_type(old.request, new.request) and pairing.same_type(old.response, new.response))


def _paged_by(token: Field, pairing: Pairing) -> Iterator[Method]:
    """The existing RPCs that keep their types. Where both tokens are new, the request's answers for them."""
    history = _history(pairing)
    new_tokens = {(it.owner.identity, _word(it)) for it in history.tokens}
    for rpc in (rpc for file in history.files for service in file.services for rpc in service.methods):
        request, response = rpc.request, rpc.response
        holder = request if _word(token) == _TOKEN else response
        if holder.identity != token.owner.identity or history.is_new(rpc) or not _is_paged(request, response):
            continue
        old = history.old.get(rpc.identity)
        if old and _has_other_types(Kept(old, rpc), pairing):
            continue
        if _word(token) == _TOKEN or (request.identity, _TOKEN) not in new_tokens:
            yield rpc


@rule(
    "paging-added", (Added, Kept), Field, Method, level="wire", blocks=False, structural=False,
    why="An RPC is paged once its request has page_token and its response next_page_token. Old clients take the first "
    "page for the whole list, and generated client libraries come to return a pager.",
    fix="Add a new RPC that is paged, or return everything to a request that sets no page size.",
    before=_LIST.replace("REQUEST", "").replace("RESPONSE", ""),
    after=_LIST.replace("REQUEST", " string page_token = 1;").replace("RESPONSE", " string next_page_token = 2;"),
)  # fmt: skip
def paging_added(event: Kept[Any] | Added[Any], context: Context) -> Iterator[Claim]:
    fix = "add a new RPC that is paged, or return everything to a request that sets no page size"
    harms = [hazard("wire", "old clients may take the first page for the whole list")]
    new, pairing = event.new, context.pairing
    if isinstance(event, Added):
        for rpc in _paged_by(new, pairing) if _is_token(new) else ():
            yield Claim(f"{NAME} adds paging to {rpc.full_name}", fix, harms, rpc.name)
    elif isinstance(new, Method) and _has_other_types(event, pairing):
        request, response = event.old.request, event.old.response
        is_known = not (request.is_opaque or response.is_opaque)
        if is_known and not _is_paged(request, response) and _is_paged(new.request, new.response):
            yield Claim(f"{NAME} is now paged", fix, harms)
