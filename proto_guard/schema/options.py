"""Custom options, read with the definitions that the element's own file imports, or without them from its text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from proto_guard.errors import CannotJudge
from proto_guard.schema.model import Element, Field, File, as_text
from proto_guard.schema.runtime_versions import is_repeated

if TYPE_CHECKING:
    from proto_guard.schema.option_statements import Setting


def options_differ(old: Element, new: Element) -> bool:
    """A quick test that spares most elements the cost of `custom_option`."""
    if not (old.proto.HasField("options") or new.proto.HasField("options")):
        return False
    return bool(old.proto.options.SerializePartialToString() != new.proto.options.SerializePartialToString())


def options_files_differ(old: File, new: File) -> bool:
    return None not in (old.options_text, new.options_text) and old.options_text != new.options_text


def unread_options_differ(old: File, new: File) -> bool:
    """Whether equal descriptors may hide an edit. Quick, since it parses no value: another spelling counts."""
    if old.text == new.text and old.unread_options == new.unread_options:
        return False
    if not (old.unread_options or new.unread_options):
        return False

    from proto_guard.schema.written_options import unread_by_element

    return unread_by_element(old) != unread_by_element(new)


def _unread_settings(element: Element, name: str) -> list[Setting]:
    """Most files have none, and never load the reader of option texts."""
    if not element.file.unread_options:
        return []

    from proto_guard.schema.written_options import unread_settings

    return unread_settings(element, name)


def option_anywhere(element: Element, name: str, other: Element | None = None) -> Any:
    """As `custom_option`, but an unread option is taken from the text. `other` may lend its definition."""
    settings = _unread_settings(element, name)
    if not settings:
        return custom_option(element, name)

    from proto_guard.schema.option_types import defined_types
    from proto_guard.schema.written_options import known_types, written_value

    for holder in filter(None, (element, other)):
        if extension := _definition(holder, name):
            return written_value(settings, defined_types(extension, holder.file))
    return written_value(settings, known_types(name))


def both_values(old: Element, new: Element, name: str) -> tuple[Any, Any]:
    """`option_anywhere` of each; (None, None) where it cannot have changed, or a side cannot tell what it sets."""
    written = _unread_settings(old, name), _unread_settings(new, name)
    if written[0] == written[1] and not options_differ(old, new):
        return None, None
    if any(written) and (may_hide(old, name) or may_hide(new, name)):
        return None, None
    return option_anywhere(old, name, new), option_anywhere(new, name, old)


def may_hide(element: Element, name: str) -> bool:
    """A descriptor that came without its imports holds its options as bare numbers."""
    if element.file.text is not None or _definition(element, name):
        return False

    from google.protobuf.unknown_fields import UnknownFieldSet

    options = element.proto.options
    extensions = (field for file in element.file.visible for field in file.all_extensions)
    defined = {field.number for field in extensions if field.proto.extendee == f".{options.DESCRIPTOR.full_name}"}
    custom: Any = UnknownFieldSet(options)
    return any(field.field_number not in defined for field in custom)


def _definition(element: Element, name: str) -> Field | None:
    extension = element.file.find(name)
    options_type = element.proto.options.DESCRIPTOR.full_name
    return extension if isinstance(extension, Field) and extension.proto.extendee == f".{options_type}" else None


def custom_option(element: Element, name: str) -> Any:
    """The compiled option's value as plain data (dicts, lists, enum names), or None if it is not set."""
    if not element.proto.HasField("options"):
        return None
    extension = _definition(element, name)
    if not extension:
        return None
    options_type = element.proto.options.DESCRIPTOR.full_name

    from google.protobuf.message import DecodeError

    from proto_guard.schema.runtime import RuntimeRefusal, runtime_for

    try:
        runtime = runtime_for(extension.file)
    except RuntimeRefusal as refusal:
        raise CannotJudge(
            f"the option {name} cannot be read, because the Protobuf runtime refuses {refusal}", "correct that file"
        ) from refusal
    try:
        options = runtime.message_class(options_type).FromString(element.proto.options.SerializePartialToString())
        return next((_plain(field, value) for field, value in options.ListFields() if field.full_name == name), None)
    except (DecodeError, UnicodeDecodeError):  # protoc lets a string through that is not UTF-8
        return _from_text(element, extension)


def _from_text(element: Element, extension: Field) -> Any:
    from proto_guard.schema.option_types import defined_types
    from proto_guard.schema.written_options import written_settings, written_value

    if element.file.text is None:
        raise CannotJudge(
            f"an option of {element.full_name} in {element.file.name} is damaged, or has text that is not UTF-8",
            "compare with that version's .proto files, or write its descriptors again from files saved as UTF-8",
        )
    return written_value(written_settings(element, extension.full_name), defined_types(extension, element.file))


def _plain(field: Any, value: Any) -> Any:
    if field.message_type and field.message_type.GetOptions().map_entry:
        keys = sorted(value, key=lambda key: as_text(key) if isinstance(key, bytes) else key)
        return {key: _single(field.message_type.fields_by_name["value"], value[key]) for key in keys}
    return [_single(field, item) for item in value] if is_repeated(field) else _single(field, value)


def _single(field: Any, value: Any) -> Any:
    if field.message_type:
        return {inner.name: _plain(inner, content) for inner, content in value.ListFields()}
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return as_text(value) if field.type == field.TYPE_STRING else value
