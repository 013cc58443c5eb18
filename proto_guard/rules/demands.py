"""What protovalidate and protoc-gen-validate demand of a message: the fields that cannot be left out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from proto_guard.memo import remembered
from proto_guard.schema.model import Element, Field, Message
from proto_guard.schema.option_libraries import NEVER_EMPTY_FORMATS
from proto_guard.schema.options import option_anywhere

Rules = dict[str, Any]
_NEVER_EMPTY = {"const", "prefix", "suffix", "contains", "len", "len_bytes", *NEVER_EMPTY_FORMATS}
_HEADER_NAMES = ("KNOWN_REGEX_HTTP_HEADER_NAME", "HTTP_HEADER_NAME")
# What RE2 spells otherwise than Python, and cannot bear on an empty text: which character is asked for, and flags.
_ONE_CHARACTER = r"\\[pPx]\{\^?\w+\}|\\[pP]\w|\\x\w\w|\\[^AzbB]|\[\^?\]?(\[:\^?\w+:\]|\\.|[^\]\\])*\]"
_FLAGS = r"\(\?[imsU-]+\)"


class Demand(NamedTuple):
    element: Element  # which states it
    fields: frozenset[Field]  # one of them must be set


@remembered
def demands(message: Message) -> list[Demand]:
    return [*_of_protovalidate(message), *_of_protoc_gen_validate(message)]


def _of_protovalidate(message: Message) -> Iterator[Demand]:
    own = rules_of(message, "buf.validate.message")
    if own.get("disabled"):
        return
    grouped: set[Field] = set()
    for group in map(as_rules, as_list(own.get("oneof"))):
        fields = frozenset(field for field in message.fields if field.name in as_list(group.get("fields")))
        grouped |= fields
        if group.get("required"):
            yield Demand(message, fields)
    for oneof in message.oneofs:
        if rules_of(oneof, "buf.validate.oneof").get("required"):
            yield Demand(oneof, frozenset(field for field in message.fields if field.oneof is oneof))
    for field in message.fields:
        rules = rules_of(field, "buf.validate.field")
        ignore = rules.get("ignore", "IGNORE_IF_ZERO_VALUE" if field in grouped else "IGNORE_UNSPECIFIED")
        if ignore == "IGNORE_ALWAYS" or rules.get("skipped"):
            continue
        checks_zero = ignore == "IGNORE_UNSPECIFIED" and not rules.get("ignore_empty") and not field.has_presence
        if rules.get("required") or (checks_zero and any(map(_refuses_zero, _by_type(rules)))):
            yield Demand(field, frozenset([field]))


def _of_protoc_gen_validate(message: Message) -> Iterator[Demand]:
    if option_anywhere(message, "validate.disabled") or option_anywhere(message, "validate.ignored"):
        return
    for oneof in message.oneofs:
        if option_anywhere(oneof, "validate.required"):
            yield Demand(oneof, frozenset(field for field in message.fields if field.oneof is oneof))
    for field in message.fields:
        if field.proto.HasField("oneof_index"):  # it is checked only where it is set, as is proto3's `optional`
            continue
        for rules in _by_type(rules_of(field, "validate.rules")):
            checks_zero = not rules.get("ignore_empty") and not field.has_presence
            if rules.get("required") or (checks_zero and _refuses_zero(rules)):
                yield Demand(field, frozenset([field]))


def runs_cel_on_zero(field: Field) -> bool:
    rules = rules_of(field, "buf.validate.field")
    checks_zero = rules.get("ignore", "IGNORE_UNSPECIFIED") == "IGNORE_UNSPECIFIED" and not field.has_presence
    return checks_zero and bool(rules.get("cel") or rules.get("cel_expression"))


def takes_only_defined_values(field: Field) -> bool:
    """Whether a number that its enum lacks is refused, in the field or in its items."""
    for option in ("buf.validate.field", "validate.rules"):
        rules = rules_of(field, option)
        items = as_rules(as_rules(rules.get("repeated")).get("items"))
        is_checked = rules.get("ignore") != "IGNORE_ALWAYS"
        if is_checked and as_rules((items or rules).get("enum")).get("defined_only"):
            return True
    return False


def _refuses_zero(rules: Rules) -> bool:
    """Of the rules for one type. Without presence, an unset field is checked as its zero value."""
    return not _has_zero_in_range(rules) or any(_is_unmet(name, value) for name, value in rules.items())


def _is_unmet(name: str, value: Any) -> bool:
    if name == "in":
        return all(as_list(value))
    if name == "not_in":
        return not all(as_list(value))
    if name == "pattern":
        return not _matches_empty(str(value))
    if name == "well_known_regex":
        return value in _HEADER_NAMES
    return bool(value) and (name in _NEVER_EMPTY or name.startswith("min_"))


def _has_zero_in_range(rules: Rules) -> bool:
    """A lower limit above the upper one asks for the values outside the two."""
    limits = {name: value for name, value in rules.items() if isinstance(value, int | float)}
    is_above = limits.get("gt", -1) < 0 and limits.get("gte", 0) <= 0
    is_below = limits.get("lt", 1) > 0 and limits.get("lte", 0) >= 0
    lower, upper = limits.get("gt", limits.get("gte")), limits.get("lt", limits.get("lte"))
    if lower is not None and upper is not None and lower > upper:
        return is_above or is_below
    return is_above and is_below


def _matches_empty(pattern: str) -> bool:
    """One that Python cannot read is taken not to, as few do."""
    plain = re.sub(_FLAGS, "", re.sub(_ONE_CHARACTER, "x", pattern)).replace(r"\z", "$")
    try:
        return bool(re.search(plain, ""))
    except (re.error, OverflowError, RecursionError):
        return False


# No compiler has checked a constraint that was read from the text, so a value may have any shape.
def as_rules(value: Any) -> Rules:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def rules_of(element: Element, option: str) -> Rules:
    return as_rules(option_anywhere(element, option))


def _by_type(rules: Rules) -> list[Rules]:
    return [inner for inner in rules.values() if isinstance(inner, dict)]
