"""Custom options, read with the definitions that the element's own file imports."""

from __future__ import annotations

from typing import Any

from proto_guard.errors import CannotJudge
from proto_guard.schema.model import Element, Field


def options_differ(old: Element, new: Element) -> bool:
    """A quick test that spares most elements the cost of `custom_option`."""
    if not (old.proto.HasField("options") or new.proto.HasField("options")):
        return False
    return bool(old.proto.options.SerializePartialToString() != new.proto.options.SerializePartialToString())


def is_unread(element: Element, name: str) -> bool:
    """Whether the option was dropped from the file because its definition is missing."""
    return any(f".{name}".endswith(f".{written}") for written in element.file.unread_options)


def custom_option(element: Element, name: str) -> Any:
    """The option's value as plain data (dicts, lists, enum names), or None if it is not set."""
    if not element.proto.HasField("options"):
        return None
    extension = element.file.find(name)
    options_type = element.proto.options.DESCRIPTOR.full_name
    if not isinstance(extension, Field) or extension.proto.extendee != f".{options_type}":
        return None

    from proto_guard.schema.runtime import RuntimeRefusal, runtime_for

    try:
        runtime = runtime_for(extension.file)
    except RuntimeRefusal as refusal:
        raise CannotJudge(
            f"the option {name} cannot be read, because the Protobuf runtime refuses {refusal}", "mend that file"
        ) from refusal
    options = runtime.message_class(options_type).FromString(element.proto.options.SerializePartialToString())
    return next((_plain(field, value) for field, value in options.ListFields() if field.full_name == name), None)


def _plain(field: Any, value: Any) -> Any:
    if field.message_type and field.message_type.GetOptions().map_entry:
        return {key: _single(field.message_type.fields_by_name["value"], value[key]) for key in sorted(value)}
    return [_single(field, item) for item in value] if field.is_repeated else _single(field, value)


def _single(field: Any, value: Any) -> Any:
    if field.message_type:
        return {inner.name: _plain(inner, content) for inner, content in value.ListFields()}
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return value
