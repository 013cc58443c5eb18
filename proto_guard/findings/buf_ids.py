"""The rule ids under which buf reports a breach.

We report a change once, and buf reports each of its consequences. It knows a field or enum value only by its number,
a definition by its name and a file by its import name, so it sees no renumbering, no renamed type and no move.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from proto_guard.config.buf_rules import COUNTERPARTS
from proto_guard.diff.element_events import Kept, Pairing
from proto_guard.diff.files import definitions
from proto_guard.memo import remembered
from proto_guard.rules.engine import Breach
from proto_guard.rules.generated_code import java_verifies, string_type
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message, Method, Service

_KINDS = {Message: "MESSAGE", Enum: "ENUM", Service: "SERVICE", Field: "EXTENSION"}
_TYPE = ("FIELD_SAME_TYPE", "FIELD_WIRE_COMPATIBLE_TYPE", "FIELD_WIRE_JSON_COMPATIBLE_TYPE")
_NAMES = {"FIELD_SAME_NAME", "FIELD_SAME_JSON_NAME"}
# What buf compares in two fields of one number. Where either has None, the rule does not apply.
_TRAITS: dict[str, Callable[[Field], object]] = {
    **dict.fromkeys(_TYPE, lambda it: (it.kind, it.delimited, it.proto.type_name, it.type_text)),
    "FIELD_SAME_NAME": lambda it: it.full_name if it.is_extension else it.name,
    "FIELD_SAME_JSON_NAME": lambda it: None if it.is_extension else it.json_name,
    "FIELD_SAME_ONEOF": lambda it: it.oneof.name if it.oneof else "",
    "FIELD_SAME_CARDINALITY": lambda it: (it.repeated, it.required, bool(it.entry), it.has_presence),
    "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY": lambda it: (it.repeated, it.required, bool(it.entry)),
    "FIELD_WIRE_COMPATIBLE_CARDINALITY": lambda it: (it.repeated, it.required),
    "MESSAGE_SAME_REQUIRED_FIELDS": lambda it: it.required,
    "FIELD_SAME_DEFAULT": lambda it: None if it.default is None else it.default or 0,
    "FIELD_SAME_JSTYPE": lambda it: it.proto.options.jstype if it.kind.endswith("64") else None,
    "FIELD_SAME_CPP_STRING_TYPE": lambda it: string_type(it) if it.kind in ("string", "bytes") else None,
    "FIELD_SAME_UTF8_VALIDATION": lambda it: it.verifies_utf8 if it.kind == "string" else None,
    "FIELD_SAME_JAVA_UTF8_VALIDATION": lambda it: java_verifies(it) if it.kind == "string" else None,
}


def buf_ids(breach: Breach) -> Iterator[str]:
    if breach.inner:  # buf sees only that the type is another
        yield from (*_TYPE, "RPC_SAME_REQUEST_TYPE", "RPC_SAME_RESPONSE_TYPE")
        return
    yield from _CONSEQUENCES.get(breach.rule.id, _counterparts)(breach)
    old, new = breach.old.file, (breach.new or breach.old).file
    if old.name == new.name and old.edition != new.edition and not (old.uses_editions and new.uses_editions):
        yield "FILE_SAME_SYNTAX"


def _counterparts(breach: Breach) -> list[str]:
    return _ids_for(breach.rule.id, breach.option)


@remembered
def _ids_for(rule: str, option: str | None) -> list[str]:
    return [id for id, selectors in COUNTERPARTS.items() if (rule, "") in selectors or (rule, option) in selectors]


def _of_number(breach: Breach) -> Iterator[str]:
    """What became of the member's old number."""
    old, new = breach.old, breach.new
    if isinstance(old, EnumValue):
        enum = new.parent if isinstance(new, EnumValue) else new
        assert isinstance(enum, Enum)
        yield from _of_value(old, enum, breach.pairing)
        return
    assert isinstance(old, Field)
    home = new.owner if isinstance(new, Field) else new
    assert isinstance(home, Message)
    fields = breach.pairing.extensions(home, "new") if old.is_extension else []
    heir = next((it for it in fields if it.number == old.number), home.by_number.get(old.number))
    if heir:
        yield from _differences(old, heir)
    if not old.is_extension and old.number not in home.by_number:
        yield from _vacated("FIELD", old, home)
    requires_fresh_number = isinstance(new, Field) and new.required and new.number not in old.owner.by_number
    if requires_fresh_number or (old.required and not heir):
        yield "MESSAGE_SAME_REQUIRED_FIELDS"
    if old.oneof and all(oneof.name != old.oneof.name for oneof in home.oneofs):
        yield "ONEOF_NO_DELETE"
    if old.is_extension and isinstance(new, Field) and old.json_name != new.json_name:
        yield from _gone([old])
        if not new.is_extension:
            yield "EXTENSION_MESSAGE_NO_DELETE"
    own_type = old.message if old.entry or old.is_group else None
    if own_type and not old.is_extension and all(it.name != own_type.name for it in home.messages):
        yield from _gone(_within(own_type))


def _differences(old: Field, new: Field) -> Iterator[str]:
    for id, read in _TRAITS.items():
        before, after = read(old), read(new)
        if before != after and None not in (before, after):
            yield id
    if old.entry and new.entry and old.entry.name == new.entry.name:
        for inner in zip(old.entry.fields, new.entry.fields, strict=True):
            yield from (id for id in _differences(*inner) if id != "FIELD_SAME_CARDINALITY")


def _of_value(old: EnumValue, enum: Enum, pairing: Pairing) -> Iterator[str]:
    if old.number not in enum.by_number:
        yield from _vacated("ENUM_VALUE", old, enum)
    elif old.name not in enum.by_name or enum.by_name[old.name].number != old.number:
        yield "ENUM_VALUE_SAME_NAME"
    if any(user.old.default != user.new.default for user in pairing.users(Kept(old.parent, enum))):
        yield "FIELD_SAME_DEFAULT"


def _vacated(kind: str, old: Field | EnumValue, home: Message | Enum) -> Iterator[str]:
    yield f"{kind}_NO_DELETE"
    if not home.reserves(old.number):
        yield f"{kind}_NO_DELETE_UNLESS_NUMBER_RESERVED"
    if old.name not in home.reserved_names:
        yield f"{kind}_NO_DELETE_UNLESS_NAME_RESERVED"


def _of_reshaped_field(breach: Breach) -> set[str]:
    """Its names and its number have rules of their own."""
    return {*_counterparts(breach), *_of_number(breach)} - _NAMES


def _within(element: Element) -> list[Element]:
    """It and the definitions inside it; of a file, only those."""
    found = definitions(element) if isinstance(element, File) else [element]
    if isinstance(element, Field) and element.is_group and element.message:
        found.append(element.message)
    for outer in found:
        if isinstance(outer, Message):
            found += [*outer.messages, *outer.enums, *outer.extensions]
    return found


def _gone(elements: Iterable[Element], scopes: Iterable[str] = ("", "PACKAGE_")) -> set[str]:
    kinds = {_KINDS[type(element)] for element in elements}
    return {f"{scope}{kind}_NO_DELETE" for scope in scopes for kind in kinds}


def _of_definition(breach: Breach) -> Iterator[str]:
    """It is deleted, moved or renamed. Of a file that is gone too, buf says only that."""
    old, pairing = breach.old, breach.pairing
    file = pairing.became(old.file)
    keeps_name = breach.rule.id == "definition-moved"
    if file and file.name == old.file.name:
        yield from _gone(_within(old), [""])
    if not keeps_name:
        yield from _gone(_within(old), ["PACKAGE_"])
        yield from (id for _, id in retyped_uses(breach))


def _of_file(breach: Breach) -> Iterator[str]:
    """It is deleted, moved, or in another package."""
    old, new, pairing = breach.old.file, breach.new, breach.pairing
    yield "FILE_SAME_PACKAGE" if new and new.name == old.name else "FILE_NO_DELETE"
    if breach.rule.id == "file-moved":
        return
    yield from (id for _, id in retyped_uses(breach))
    lives_on = _lives_on(old.package, pairing)
    if not lives_on:
        yield "PACKAGE_NO_DELETE"
    if lives_on is not False:
        lost = (it for it in definitions(old) if (pairing.became(it) or old).full_name != it.full_name)
        yield from _gone((inner for it in lost for inner in _within(it)), ["PACKAGE_"])


@remembered
def _lives_on(package: str, pairing: Pairing) -> bool | None:
    """Whether any file is still in the package; None if that is not known."""
    if not pairing.neighbours or not package:
        return None
    statement = re.compile(rb"\bpackage\s+%s\s*;" % re.escape(package.encode()))
    texts = pairing.neighbours.holding([package])
    suspects = (path for path, text in texts.items() if text is None or statement.search(text))
    return any(file.package == package for path in suspects for file in pairing.neighbours.compiled([path]))


def retyped_uses(breach: Breach) -> set[tuple[str, str]]:
    """The file and the id for each field or RPC that held one of its types, and now names another."""
    uses = _retyped(breach.pairing)
    return {use for element in _within(breach.old) for use in uses.get(element.full_name, ())}


@remembered
def _retyped(pairing: Pairing) -> dict[str, set[tuple[str, str]]]:
    """By the type's old name."""
    found: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for pair in pairing.events:
        if not isinstance(pair, Kept) or not isinstance(pair.old, Field | Method):
            continue
        old, new = pair.old, pair.new
        if _holder(old) != _holder(new):
            continue
        uses: list[tuple[str, str, Iterable[str]]] = []
        if isinstance(old, Method):
            uses.append((old.proto.input_type, new.proto.input_type, ["RPC_SAME_REQUEST_TYPE"]))
            uses.append((old.proto.output_type, new.proto.output_type, ["RPC_SAME_RESPONSE_TYPE"]))
        else:
            before, after = (it.entry.fields[1] if it.entry else it for it in (old, new))
            uses.append((before.proto.type_name, after.proto.type_name, _TYPE))
        for old_name, new_name, ids in uses:
            if old_name != new_name:
                found[old_name.lstrip(".")].update((new.file.path, id) for id in ids)
    return found


def _holder(member: Field | Method) -> str:
    """buf compares members only under one name."""
    return member.owner.full_name if isinstance(member, Field) else member.full_name


def _of_streaming(breach: Breach) -> Iterator[str]:
    assert breach.new
    for option in ("client_streaming", "server_streaming"):
        if getattr(breach.old.proto, option) != getattr(breach.new.proto, option):
            yield f"RPC_SAME_{option.upper()}"


def _of_its_kind(breach: Breach) -> list[str]:
    """Of a pair of rules, the one for enums or the one for messages. A finding on a whole file stands for both."""
    if isinstance(breach.old, File):
        return _counterparts(breach)
    return [id for id in _counterparts(breach) if ("ENUM" in id) == isinstance(breach.old, Enum | EnumValue)]


# For our other rules, buf reports just their counterparts.
_CONSEQUENCES: dict[str, Callable[[Breach], Iterable[str]]] = {
    rule: consequences
    for consequences, rules in (
        (_of_number, "field-number-changed field-deleted field-renamed number-reused"),
        (_of_number, "enum-value-number-changed enum-value-deleted enum-value-renamed"),
        (_of_reshaped_field, "field-type-changed field-utf8-changed field-oneof-changed"),
        (_of_reshaped_field, "field-cardinality-changed field-required-changed"),
        (
            _of_definition,
            "message-deleted enum-deleted service-deleted extension-deleted type-renamed definition-moved",
        ),
        (_of_file, "file-deleted file-moved package-changed"),
        (_of_streaming, "rpc-streaming-changed"),
        (_of_its_kind, "reservation-dropped reservation-reused json-support-dropped"),
        (lambda _: ["ONEOF_NO_DELETE", "FIELD_SAME_ONEOF"], "oneof-renamed"),
    )
    for rule in rules.split()
}
