"""Rules on changes that harm only strict JSON readers. Where another rule reports the change, it has this harm too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Added, Deleted, Kept, Pairing
from proto_guard.diff.usage import Identity
from proto_guard.levels import Side
from proto_guard.memo import remembered
from proto_guard.rules.enums import unknown_number_harms
from proto_guard.rules.record import NAME, Claim, Context, Harm, rule
from proto_guard.rules.refusals import describes_schemas, unknown_key, unknown_name
from proto_guard.rules.retiring import reused_reservations
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message

_ONLY_STRICT = 'Only with `json_readers = "strict"`: '
_ROLL_OUT = 'Roll out readers before writers, and waive this. If readers are always updated first, set readers = "new".'


def _readers_first(name: str) -> str:
    return f'update every JSON reader before anything writes {name}, and run `proto-guard accept --reason "REASON"`'


@rule(
    "strict-json-field-added", Added, Field, Message, level="json",
    why=_ONLY_STRICT + "old code refuses a whole JSON message that holds a field or an extension that it lacks.",
    fix=_ROLL_OUT,
    before="message Crate { int32 qty = 1; }",
    after="message Crate { int32 qty = 1; string tag = 2; }",
)  # fmt: skip
def strict_json_field_added(event: Added[Any], context: Context) -> Iterator[Claim]:
    new, holders = event.new, event.parent
    if isinstance(new, Field) and holders and holders.new.identity == new.owner.identity:
        if not _is_reported_anyway(new, holders.old):
            yield _addition(new, holders.old)
        return
    for extension in _extensions_in(new):
        if not _lies_in(extension.owner, _added(context.pairing)):
            claim = _addition(extension, _former(extension.owner, context.pairing))
            yield claim._replace(subject=Added(extension, None))


def _addition(new: Field, reader: Message | None) -> Claim:
    message = f"{'extension' if new.is_extension else 'field'} {NAME} was added"
    return Claim(message, _readers_first(new.name), unknown_key(new, reader, "old"))


def _is_reported_anyway(new: Field, before: Message) -> bool:
    if new.is_extension:
        return False
    takes_a_key = any(key in before.by_json_key for key in new.json_keys)
    return new.required or takes_a_key or bool(reused_reservations(new, before))


@rule(
    "strict-json-value-added", Added, EnumValue, level="json",
    why=_ONLY_STRICT + "old code refuses a whole JSON message that holds an enum value's name that it lacks. "
    "For a closed enum, closed-enum-value-added says so.",
    fix=_ROLL_OUT,
    before="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; }",
    after="message Crate { Tone tone = 1; }\nenum Tone { TONE_NONE = 0; TONE_RED = 1; }",
)  # fmt: skip
def strict_json_value_added(event: Added[EnumValue], context: Context) -> Iterator[Claim]:
    new = event.new
    assert event.parent
    enums: Kept[Enum] = event.parent
    if new.number in enums.old.by_number:  # an alias that is written is enum-value-renamed
        return
    if not unknown_number_harms(new, enums, "old", context) and not reused_reservations(new, enums.old):
        harms = unknown_name(new, enums.old, context.users(enums), "old")
        yield Claim(f"{NAME} was added to {enums.new.name}", _readers_first(new.name), harms)


@rule(
    "strict-json-extension-lost", Deleted, Message, File, level="json",
    why=_ONLY_STRICT + "a deleted message or file declared an extension of a message that stays, so new code refuses "
    "old JSON that holds it.",
    fix="Keep the extension where it was declared, and mark it deprecated.",
    before='syntax = "proto2";\nmessage Crate { extensions 100; }\n'
    "message Lid { message Toll { extend Crate { optional int32 toll = 100; } } }",
    after='syntax = "proto2";\nmessage Crate { extensions 100; }\nmessage Lid { }',
)  # fmt: skip
def strict_json_extension_lost(event: Deleted[Any], context: Context) -> Iterator[Claim]:
    gone = event.lost if isinstance(event.old, File) else [event.old]
    for extension in (found for element in gone for found in _extensions_in(element)):
        if harms := lost_extension_harms(extension, event.parent, context.pairing):
            message = f"{NAME} was deleted with its extension {extension.name} of {extension.owner.full_name}"
            yield Claim(message, f"keep {extension.full_name} and mark it deprecated", harms, extension.full_name)


def lost_extension_harms(old: Field, scope: Kept[Any] | None, pairing: Pairing) -> list[Harm]:
    """None where the extended message went too."""
    if scope and scope.old.identity == old.owner.identity:  # as in a swap
        return unknown_key(old, scope.new, "new")
    if describes_schemas(old) or _lies_in(old.owner, _deleted(pairing)):
        return []
    home = pairing.became(old.owner) or _namesake(old.owner, pairing, "new")
    return unknown_key(old, home if isinstance(home, Message) else None, "new")


def _extensions_in(element: Element) -> list[Field]:
    """Itself, or those that are declared inside it."""
    found = [element] if isinstance(element, Field) and element.is_extension else []
    if isinstance(element, Message) and _declares_extensions(element.proto):
        found += element.extensions
        found += (extension for nested in element.messages for extension in _extensions_in(nested))
    return [extension for extension in found if not describes_schemas(extension)]


def _declares_extensions(message: Any) -> bool:
    """Asks the descriptor, so that a new message's model is not built for nothing."""
    return bool(message.extension) or any(map(_declares_extensions, message.nested_type))


@remembered
def _added(pairing: Pairing) -> set[Identity]:
    return {it.new.identity for it in pairing.events if isinstance(it, Added) and isinstance(it.new, Message)}


@remembered
def _deleted(pairing: Pairing) -> set[Identity]:
    deletions = (event for event in pairing.events if isinstance(event, Deleted))
    return {it.identity for event in deletions for it in (event.old, *event.lost) if isinstance(it, Message)}


def _lies_in(element: Element | None, outers: set[Identity]) -> bool:
    while element and element.identity not in outers:
        element = element.parent
    return element is not None


@remembered
def _kept(pairing: Pairing, kind: type) -> dict[Identity, Kept[Any]]:
    """By what each became."""
    return {it.new.identity: it for it in pairing.events if isinstance(it, Kept) and isinstance(it.old, kind)}


def _former(new: Message, pairing: Pairing) -> Message | None:
    pair: Kept[Message] | None = _kept(pairing, Message).get(new.identity)
    return pair.old if pair else _namesake(new, pairing, "old")


def _namesake(message: Message, pairing: Pairing, side: Side) -> Message | None:
    """An unchanged message, as any changed file of that side sees it."""
    files = (getattr(pair, side) for pair in _kept(pairing, File).values())
    found = (file.find(message.full_name) for file in files)
    return next((it for it in found if isinstance(it, Message)), None)
