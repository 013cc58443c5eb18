"""Rules on the names by which JSON finds a field."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from proto_guard.diff.element_events import Added, Kept
from proto_guard.diff.members import label_of
from proto_guard.memo import remembered
from proto_guard.rules.held_names import mask_hazards
from proto_guard.rules.record import CODE, FULL_NAME, NAME, Claim, Context, Harm, Probe, directions, hazard, probe, rule
from proto_guard.schema.model import Field, Message

_NAME, _JSON_NAME = (1,), (10,)  # in SourceCodeInfo


class _Clash(NamedTuple):
    """`taker`'s json_name is a key of `other` too."""

    taker: Field
    other: Field
    refused: bool  # by upb, which then loads nothing of the file

    @property
    def harm(self) -> Harm:
        both = f'{self.other.name} and {self.taker.name} both answer to "{self.taker.json_name}"'
        if self.refused:
            return Harm("wire", note=f"{both}, so the upb runtime refuses to load the schema")
        return hazard("json", both)


@remembered  # a message's events come together
def _clashes(message: Message) -> dict[Field, _Clash]:
    """By each of the two fields."""
    if len(message.by_json_key) == sum(len(field.json_keys) for field in message.fields):
        return {}
    checked = not message.proto.options.deprecated_legacy_json_field_conflicts
    strict = checked and message.features["json_format"] == "ALLOW"
    by_name = {field.name: field for field in message.fields}
    by_json_name: dict[str, Field] = {}
    found = []
    for field in message.fields:
        twin = by_json_name.setdefault(field.json_name, field)
        namesake = by_name.get(field.json_name, field)
        if twin is not field:
            found.append(_Clash(field, twin, checked))
        elif namesake is not field:
            found.append(_Clash(field, namesake, strict and namesake.location < field.location))
    found.sort(key=lambda clash: clash.refused)
    return {field: clash for clash in found for field in (clash.taker, clash.other)}


def _under_key(writer: Field, reader: Field, key: str) -> Probe:
    return probe(writer, reader, None, "json" if key == writer.json_name else "json-proto-names")


def _takeovers(new: Field, before: Message, old: Field | None = None) -> Iterator[tuple[str, list[Harm]]]:
    """Each key that the field gained and that another field had or has. `old` is what the field was."""
    clash = _clashes(new.owner).get(new)
    for key in new.json_keys:
        if old and key in old.json_keys:
            continue
        harms = []
        former = before.by_json_key.get(key)
        clashes = clash is not None and clash.taker.json_name == key
        if former:
            # A reader tries json_name first, so a mere name does not win a key from the field that keeps it.
            if not clashes or key == new.json_name:
                harms.append(Harm("json", "new", _under_key(former, new, key)))
            harms.append(Harm("json", "old", _under_key(new, former, key)))
        if clash and clashes and (former or clash.taker is new):
            harms.append(clash.harm)
        if harms:
            yield key, harms


def _key_harms(pair: Kept[Field]) -> list[Harm]:
    harms = []
    for writer, reader, side in directions(pair):
        if lost := next((key for key in writer.json_keys if key not in reader.json_keys), None):
            harms.append(Harm("json", side, _under_key(writer, reader, lost)))
    return harms + [harm for _, taken in _takeovers(pair.new, pair.old.owner, pair.old) for harm in taken]


@rule(
    "field-renamed", Kept, Field, level="json", renames_member=True,
    why="JSON names a field by its name, so values under the other name are dropped. Keeping json_name is not enough: "
    "writers may use the proto name. An extension's name is its full name, and a field that becomes one is renamed. "
    "A FieldMask holds names in binary too, so renaming a field that one can name is a warning at `wire`.",
    fix="Keep the name, or add a field under the new name and deprecate this one.",
    before="message Crate { int32 qty = 1; }",
    after="message Crate { int32 amount = 1; }",
)  # fmt: skip
def field_renamed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    before, after = label_of(old), label_of(new)
    if before == after:
        return
    if not (context.pairing.side_by_side and old.name == new.name and old.is_extension == new.is_extension):
        message = f"{f'[{FULL_NAME}]' if old.is_extension else NAME} was renamed to {after}"
        harms = [*_key_harms(pair), CODE, *mask_hazards(pair, context)]
        yield Claim(message, f"keep the name {before}", harms, f"{before} -> {after}", part=_NAME)


@rule(
    "field-json-name-changed", Kept, Field, level="json",
    why="JSON writers use json_name as the key. A reader that does not know the key drops the value.",
    fix="Keep the field's json_name.",
    before="message Crate { int32 unit_cost = 1; }",
    after='message Crate { int32 unit_cost = 1 [json_name = "cost"]; }',
)  # fmt: skip
def field_json_name_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    before, after = pair.old.json_name, pair.new.json_name
    if before != after and label_of(pair.old) == label_of(pair.new):
        message = f'the JSON name of {NAME} changed from "{before}" to "{after}"'
        fix = f"keep json_name = {json.dumps(before, ensure_ascii=False)}"
        yield Claim(message, fix, _key_harms(pair), f"{before} -> {after}", part=_JSON_NAME)


@rule(
    "field-json-name-taken", (Added, Kept), Field, Message, level="wire",
    why="A new field answers to a JSON key that another field had, so that field's values land in it (`json`). "
    "The upb runtime, which Python uses, refuses to load a file at all (`wire`) if two fields have one JSON name, or, "
    "where json_format is ALLOW as in proto3, if a json_name is the name of a field declared before it.",
    fix="Give the new field a name and a json_name that no other field has had.",
    before="message Crate { int32 unit_cost = 1; }",
    after='message Crate { int32 unit_cost = 1; int32 rebate = 2 [json_name = "unit_cost"]; }',
)  # fmt: skip
def field_json_name_taken(event: Added[Any] | Kept[Any], context: Context) -> Iterator[Claim]:
    new = event.new
    if isinstance(event, Kept):
        if isinstance(new, Message):
            yield from _newly_refused(event)
    elif event.parent and isinstance(new, Message):  # it takes the rest of its file down with it
        yield from _refused_within(new)
    elif event.parent and not new.is_extension:
        before = event.parent.old
        if taken := dict(_takeovers(new, before)):
            key = next(iter(taken))
            harms = [harm for own in taken.values() for harm in own]
            former = before.by_json_key.get(key)
            what = f'takes over the JSON key "{key}" of {former.name}' if former else "shares a JSON key"
            yield Claim(f"{NAME} {what}", f"give {new.name} another JSON name", harms, key)


def _newly_refused(pair: Kept[Message]) -> Iterator[Claim]:
    """An old clash turns fatal when the fields change places or the message gets stricter."""
    clashes = _clashes(pair.new)
    if not clashes:
        return
    for kept in pair.members:
        clash, earlier = clashes.get(kept.new), _clashes(pair.old).get(kept.old)
        if clash and earlier and clash.taker is kept.new and clash.refused and not earlier.refused:
            yield _refusal(clash, kept)


def _refused_within(outer: Message) -> Iterator[Claim]:
    messages = [outer]
    for message in messages:
        messages += message.messages
        for field, clash in _clashes(message).items():
            if clash.refused and clash.taker is field:
                yield _refusal(clash, Kept(field, field))


def _refusal(clash: _Clash, subject: Kept[Field]) -> Claim:
    fix = f"give {clash.taker.name} another JSON name"
    return Claim(f"{NAME} shares a JSON key", fix, [clash.harm], clash.taker.json_name, subject=subject)
