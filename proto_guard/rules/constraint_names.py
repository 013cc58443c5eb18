"""The names of fields that protovalidate's rules hold, and that no compiler checks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from proto_guard.memo import remembered
from proto_guard.rules.cel import Value, selections, value_of
from proto_guard.rules.demands import Rules, as_list, as_rules, rules_of
from proto_guard.schema.model import Element, File, Location, Message


class Reading(NamedTuple):
    holder: Element  # whose option the rule is
    what: str


@remembered
def dangling_names(file: File) -> dict[tuple[Location, str], Reading]:
    """The first of the file's rules that reads each name which a message lacks."""
    found: dict[tuple[Location, str], Reading] = {}
    for holder in file.all_messages:
        for message, name, reading in _readings(holder):
            if all(field.name != name for field in message.fields):
                found.setdefault((message.identity, name), reading)
    return found


def _readings(message: Message) -> Iterator[tuple[Message, str, Reading]]:
    own = rules_of(message, "buf.validate.message")
    if own.get("disabled"):
        return
    for group in map(as_rules, as_list(own.get("oneof"))):
        yield from ((message, str(name), Reading(message, "`oneof` rule")) for name in as_list(group.get("fields")))
    yield from _in_cel(message, own, Value(message))
    for field in message.fields:
        rules, value = rules_of(field, "buf.validate.field"), value_of(field)
        if value.message and not _is_ignored(rules):
            yield from _in_cel(field, rules, value)
            for container, key in (("repeated", "items"), ("map", "values")):
                inner = as_rules(as_rules(rules.get(container)).get(key))
                yield from () if _is_ignored(inner) else _in_cel(field, inner, Value(value.message))


def _is_ignored(rules: Rules) -> bool:
    return rules.get("ignore") == "IGNORE_ALWAYS" or bool(rules.get("skipped"))


def _in_cel(holder: Element, rules: Rules, this: Value) -> Iterator[tuple[Message, str, Reading]]:
    written: list[Any] = [as_rules(rule).get("expression") for rule in as_list(rules.get("cel"))]
    for expression in filter(None, (*written, *as_list(rules.get("cel_expression")))):
        yield from ((message, name, Reading(holder, "CEL rule")) for message, name in selections(str(expression), this))
