"""Which messages a FieldMask names the fields of. No schema says so, but the conventions of APIs do."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from proto_guard.schema.model import Element, Field, File, Location, Message

_MASK = "google.protobuf.FieldMask"
_READING_MASK = re.compile(r"read|response|return|view|select|output|projection")
_WRITING_MASK = re.compile(r"update|write|patch")
_READING_REQUEST = re.compile(r"(Batch)?(Get|List|Search|Query|Read|Find|Fetch|Lookup|Watch|Stream)(?![a-z])")


def masked_messages(files: Sequence[File], added: Collection[Location]) -> dict[Location, Field]:
    """Each with one mask that can name its fields. Masks in what was `added` do not count."""
    responses = defaultdict(list)
    messages = [message for file in files for message in file.all_messages]
    for method in (method for file in files for service in file.services for method in service.methods):
        responses[method.request.identity].append(method.response)
        messages.append(method.request)
    found: dict[Location, Field] = {}
    for mask in (field for message in messages for field in message.fields if _is_mask(field)):
        if any(element.identity in added for element in _with_parents(mask)):
            continue
        queue = _targets(mask, responses[mask.owner.identity])
        for message in queue:
            if message.identity not in found:
                found[message.identity] = mask
                queue += _embedded(message).values()
    return found


def _is_mask(field: Field) -> bool:
    return field.type_text == _MASK


def _with_parents(element: Element) -> Iterator[Element]:
    yield element
    if element.parent:
        yield from _with_parents(element.parent)


def _embedded(message: Message, *, repeated: bool = False) -> dict[str, Message]:
    """By field name. A path ends at a list or a map, so it names nothing inside their items."""
    fields = (field for field in message.fields if field.repeated == repeated and not field.entry)
    held = {field.name: field.message for field in fields if field.message}
    return {name: it for name, it in held.items() if it.file.package != "google.protobuf"}


def _targets(mask: Field, responses: list[Message]) -> list[Message]:
    """The messages that its paths start from."""
    request = mask.owner
    beside = {**_embedded(request, repeated=True), **_embedded(request)}
    if named := beside.get(mask.name.removesuffix("_mask").removesuffix("_update").removesuffix("_field")):
        return [named]
    writes = _WRITING_MASK.search(mask.name)
    reads = _READING_MASK.search(mask.name) or _READING_REQUEST.match(request.name)
    if not writes and (reads or not beside) and responses:
        # That of a page applies to each of its items.
        return [*responses, *(item for it in responses for item in _embedded(it, repeated=True).values())]
    if not writes and reads:
        return []
    resources = [it for it in beside.values() if it.name in request.name or it in responses]
    # With no message beside it, an update's mask says which of the request's own fields are meant.
    is_update = writes or request.name.startswith(("Update", "Patch"))
    return resources or list(_embedded(request).values() or beside.values()) or ([request] if is_update else [])
