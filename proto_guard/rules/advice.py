"""How to give an element back a trait, in the syntax that its file has now."""

from __future__ import annotations

from proto_guard.schema.features import EDITION_2023, EDITION_2024, PROTO2, PROTO3
from proto_guard.schema.model import Element, Field, File

_SYNTAXES = {PROTO2: 'syntax = "proto2";', PROTO3: 'syntax = "proto3";'}
_SINCE_2024 = (
    "(pb.cpp).enum_name_uses_string_view", "(pb.java).large_enum", "(pb.java).nest_in_file_class",
    "(pb.go).strip_enum_prefix",
)  # fmt: skip


def former_syntax(old: Element) -> str:
    """For a trait that today's syntax has no words for."""
    first_line = _SYNTAXES.get(old.file.edition) or f'edition = "{old.file.edition - EDITION_2023 + 2023}";'
    return f"keep `{first_line}` for {old.name}"


def set_option(element: Element, name: str, value: object) -> str:
    text = f"{name} = {str(value).lower() if isinstance(value, bool) else value}"
    if isinstance(element, Field):
        return f"set `{text}` on {element.name}"
    return f"set `option {text};` in {element.name}"


def set_feature(old: Element, new: Element, name: str, value: object) -> str:
    """`name` is what follows `features.`. A language's own features need their import."""
    if new.file.edition < (EDITION_2024 if name in _SINCE_2024 else EDITION_2023):
        return former_syntax(old)
    advice = set_option(new, f"features.{name}", value)
    if name.startswith("(pb."):
        language = name.removeprefix("(pb.").partition(")")[0]
        if not new.file.find(f"pb.{language}"):
            advice += f', with `import "google/protobuf/{language}_features.proto";`'
    return advice


def set_presence(old: Field, new: Field, presence: str) -> str:
    """`presence` is a value of features.field_presence."""
    if new.file.edition == PROTO2:
        labels = {"EXPLICIT": "optional", "LEGACY_REQUIRED": "required"}
        if presence in labels:
            return f"label {new.name} `{labels[presence]}`"
    elif new.file.edition == PROTO3 and presence != "LEGACY_REQUIRED":
        return f"label {new.name} `optional`" if presence == "EXPLICIT" else f"remove `optional` from {new.name}"
    return set_feature(old, new, "field_presence", presence)


def set_default(old: Field, new: Field, value: str | None) -> str:
    """`value` is None where the old field named none."""
    if value is None:
        return f"remove `default` from {new.name}"
    return former_syntax(old) if new.file.edition == PROTO3 else set_option(new, "default", value)


def set_encoding(old: Field, new: Field) -> str:
    if new.is_group:
        return f"declare {new.name} as a message and a field, not as a group"
    if old.is_group and new.file.edition == PROTO2:
        return f"keep {old.name} a group"
    return set_feature(old, new, "message_encoding", "DELIMITED" if old.delimited else "LENGTH_PREFIXED")


def set_string_type(old: Element, new: Element, value: object) -> str:
    """Before edition 2024, a field may say it with ctype, but not both ways at once."""
    takes_ctype = isinstance(new, Field) and new.file.edition < EDITION_2024
    has_ctype = isinstance(new, Field) and new.proto.options.HasField("ctype")
    if takes_ctype and value != "VIEW" and (has_ctype or not new.file.uses_editions):
        return set_option(new, "ctype", value)
    advice = set_feature(old, new, "(pb.cpp).string_type", "STRING" if value == "STRING_PIECE" else value)
    return f"remove `ctype` from {new.name}, and {advice}" if has_ctype and new.file.uses_editions else advice


def set_java_check(old: Element, new: Element, verifies: object) -> str:
    if new.file.edition == PROTO2 and isinstance(new, File):
        return set_option(new.file, "java_string_check_utf8", verifies)
    return set_feature(old, new, "(pb.java).utf8_validation", "VERIFY" if verifies else "DEFAULT")


def set_java_nesting(old: Element, new: Element, is_nested: object) -> str:
    """Edition 2024 has no word for a whole file."""
    if isinstance(new, File) and new.edition < EDITION_2024:
        return set_option(new, "java_multiple_files", not is_nested)
    advice = set_feature(old, new, "(pb.java).nest_in_file_class", "YES" if is_nested else "NO")
    if isinstance(new, File):
        return advice.replace(f"` in {new.name}", "` in each top-level message, enum and service", 1)
    return advice
