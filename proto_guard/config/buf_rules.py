"""buf's rule ids and categories, in terms of ours."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proto_guard.config.policy import Policy, Selector
from proto_guard.levels import RANK, Level

CATEGORIES: dict[str, Level] = {
    "FILE": "source",
    "PACKAGE": "package",
    "WIRE_JSON": "json",
    "WIRE": "wire",
    "CSR": "json",
}
_LETTERS = {"F": "FILE", "P": "PACKAGE", "J": "WIRE_JSON", "W": "WIRE", "C": "CSR"}
_FILE_OPTIONS = (
    "cc_enable_arenas", "cc_generic_services", "csharp_namespace", "go_package", "java_generic_services",
    "java_multiple_files", "java_outer_classname", "java_package", "objc_class_prefix", "optimize_for",
    "php_class_prefix", "php_metadata_namespace", "php_namespace", "py_generic_services", "ruby_package",
    "swift_prefix",
)  # fmt: skip

# id: (its categories' letters in v2, its counterparts). "rule:option" means only the changes of that option.
_TABLE = {
    "ENUM_NO_DELETE": ("FC", "enum-deleted type-renamed definition-moved"),
    "EXTENSION_NO_DELETE": ("F", "extension-deleted definition-moved"),
    "FILE_NO_DELETE": ("FC", "file-deleted file-moved"),
    "MESSAGE_NO_DELETE": ("FC", "message-deleted type-renamed definition-moved"),
    "SERVICE_NO_DELETE": ("F", "service-deleted definition-moved"),
    "PACKAGE_ENUM_NO_DELETE": ("P", "enum-deleted type-renamed"),
    "PACKAGE_EXTENSION_NO_DELETE": ("P", "extension-deleted"),
    "PACKAGE_MESSAGE_NO_DELETE": ("P", "message-deleted type-renamed"),
    "PACKAGE_NO_DELETE": ("P", "file-deleted"),
    "PACKAGE_SERVICE_NO_DELETE": ("P", "service-deleted"),
    "ENUM_SAME_TYPE": ("FP", "enum-openness-changed"),
    "ENUM_VALUE_NO_DELETE": ("FPC", "enum-value-deleted"),
    "EXTENSION_MESSAGE_NO_DELETE": ("FPC", "extension-range-shrunk"),
    "FIELD_NO_DELETE": ("FPC", "field-deleted"),
    "FIELD_SAME_CARDINALITY": ("FP", "field-cardinality-changed field-presence-changed"),
    "FIELD_SAME_CPP_STRING_TYPE": ("FP", "generated-api-changed:(pb.cpp).string_type"),
    "FIELD_SAME_JAVA_UTF8_VALIDATION": ("FP", "generated-api-changed:(pb.java).utf8_validation"),
    "FIELD_SAME_JSTYPE": ("FP", "generated-api-changed:jstype"),
    "FIELD_SAME_TYPE": ("FPC", "field-type-changed field-encoding-changed"),
    "FIELD_SAME_UTF8_VALIDATION": ("FP", "field-utf8-changed"),
    "FILE_SAME_SYNTAX": ("FPC", ""),
    "MESSAGE_NO_REMOVE_STANDARD_DESCRIPTOR_ACCESSOR": ("FPC", "generated-api-changed:no_standard_descriptor_accessor"),
    "ONEOF_NO_DELETE": ("FPC", "oneof-renamed"),
    "RPC_NO_DELETE": ("FP", "rpc-deleted"),
    **{f"FILE_SAME_{option.upper()}": ("FP", f"file-option-changed:{option}") for option in _FILE_OPTIONS},
    "ENUM_SAME_JSON_FORMAT": ("FPJC", "json-support-dropped"),
    "MESSAGE_SAME_JSON_FORMAT": ("FPJC", "json-support-dropped"),
    "ENUM_VALUE_SAME_NAME": ("FPJC", "enum-value-renamed"),
    "FIELD_SAME_JSON_NAME": ("FPJC", "field-json-name-changed"),
    "FIELD_SAME_NAME": ("FPJC", "field-renamed"),
    "FIELD_SAME_DEFAULT": ("FPJWC", "field-default-changed enum-default-changed"),
    "FIELD_SAME_ONEOF": ("FPJWC", "field-oneof-changed"),
    "FILE_SAME_PACKAGE": ("FPJWC", "package-changed"),
    "MESSAGE_SAME_REQUIRED_FIELDS": ("FPJWC", "required-field-added field-required-changed"),
    "RESERVED_ENUM_NO_DELETE": ("FPJWC", "reservation-dropped reservation-reused"),
    "RESERVED_MESSAGE_NO_DELETE": ("FPJWC", "reservation-dropped reservation-reused"),
    "RPC_SAME_CLIENT_STREAMING": ("FPJWC", "rpc-streaming-changed"),
    "RPC_SAME_SERVER_STREAMING": ("FPJWC", "rpc-streaming-changed"),
    "RPC_SAME_IDEMPOTENCY_LEVEL": ("FPJWC", "rpc-idempotency-changed"),
    "RPC_SAME_REQUEST_TYPE": ("FPJWC", "rpc-request-changed"),
    "RPC_SAME_RESPONSE_TYPE": ("FPJWC", "rpc-response-changed"),
    "ENUM_VALUE_NO_DELETE_UNLESS_NAME_RESERVED": ("JC", "enum-value-deleted"),
    "FIELD_NO_DELETE_UNLESS_NAME_RESERVED": ("JC", "field-deleted"),
    "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY": ("JC", "field-cardinality-changed"),
    "FIELD_WIRE_JSON_COMPATIBLE_TYPE": ("JC", "field-type-changed field-encoding-changed"),
    "ENUM_VALUE_NO_DELETE_UNLESS_NUMBER_RESERVED": ("JWC", "enum-value-deleted"),
    "FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED": ("JWC", "field-deleted"),
    "FIELD_WIRE_COMPATIBLE_CARDINALITY": ("W", "field-cardinality-changed"),
    "FIELD_WIRE_COMPATIBLE_TYPE": ("W", "field-type-changed field-encoding-changed"),
    "MESSAGE_SAME_MESSAGE_SET_WIRE_FORMAT": ("", "message-set-changed"),
    "FILE_SAME_PHP_GENERIC_SERVICES": ("", ""),
}
# The letters that differ in older versions of buf.yaml.
_V1 = {"EXTENSION_NO_DELETE": "", "PACKAGE_EXTENSION_NO_DELETE": "", "FIELD_SAME_DEFAULT": ""}
_OLDER = {
    "v1": _V1,
    "v1beta1": {
        **_V1,
        "FILE_SAME_PACKAGE": "F",
        "FIELD_SAME_CARDINALITY": "FPJW",
        "FIELD_SAME_TYPE": "FPJW",
        "FIELD_WIRE_COMPATIBLE_TYPE": "",
        "FIELD_WIRE_JSON_COMPATIBLE_TYPE": "",
    },
}
_FORMER_IDS = {
    "FIELD_SAME_CTYPE": ("FIELD_SAME_CPP_STRING_TYPE",),
    "FILE_SAME_JAVA_STRING_CHECK_UTF8": ("FIELD_SAME_JAVA_UTF8_VALIDATION",),
    "FIELD_SAME_LABEL": (
        "FIELD_SAME_CARDINALITY",
        "FIELD_WIRE_COMPATIBLE_CARDINALITY",
        "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY",
    ),
}


def _selector(word: str) -> Selector:
    rule, _, option = word.partition(":")
    return rule, option


COUNTERPARTS = {id: tuple(map(_selector, ours.split())) for id, (_, ours) in _TABLE.items()}


def expand(names: Iterable[str], version: str = "v2") -> set[str]:
    """The rule ids that these ids and categories stand for."""
    older = _OLDER.get(version, {})
    wanted = set(names)
    letters = {letter for letter, category in _LETTERS.items() if category in wanted}
    ids = {id for id, (own, _) in _TABLE.items() if id in wanted or letters.intersection(older.get(id, own))}
    return ids.union(*(_FORMER_IDS.get(name, ()) for name in wanted))


class Choice(NamedTuple):
    """The rules and categories that one module chooses for one file."""

    version: str
    use: tuple[str, ...]
    without: tuple[str, ...]
    ignore_unstable: bool


def translate(choices: Sequence[Choice]) -> Policy:
    """The policy that blocks what any of them does."""
    used = {id for it in choices for id in expand(it.use, it.version)}
    on = {id for it in choices for id in expand(it.use, it.version) - expand(it.without, it.version)}
    levels = [CATEGORIES[name] for it in choices for name in it.use if name in CATEGORIES]
    level: Level = max(levels, key=RANK.__getitem__, default="source")
    # Two types are compared by structure, so below `package` a new name for the same bytes passes.
    by_structure: dict[str, Level] = {
        "FIELD_WIRE_COMPATIBLE_TYPE": "wire",
        "FIELD_WIRE_JSON_COMPATIBLE_TYPE": "json",
        "RPC_SAME_REQUEST_TYPE": level,
        "RPC_SAME_RESPONSE_TYPE": level,
    }
    return Policy(
        level,
        buf_rules={id: by_structure.get(id, "source") for id in on},
        excepted=frozenset(selector for id in used - on for selector in COUNTERPARTS[id]),
        only_buf_rules=not levels,
        ignore_unstable=all(it.ignore_unstable for it in choices),
    )
