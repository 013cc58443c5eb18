"""The types in protovalidate's and protoc-gen-validate's options, as far as written values do not show them."""

from __future__ import annotations

from proto_guard.schema.option_libraries import NEVER_EMPTY_FORMATS
from proto_guard.schema.option_types import Path, Typing

_REPEATED = {"in", "not_in", "example", "cel", "cel_expression", "oneof", "fields", "paths"}
# These have the type that their rules are for.
_OPERANDS = {"const", "lt", "lte", "gt", "gte", "in", "not_in", "example", "prefix", "suffix", "contains"}
_SWITCHES = {
    "required", "disabled", "skip", "skipped", "ignore_empty", "defined_only", "unique", "no_sparse", "finite",
    "strict", "lt_now", "gt_now", "uri_ref", *NEVER_EMPTY_FORMATS,
}  # fmt: skip
_IGNORE = ("IGNORE_UNSPECIFIED", "IGNORE_IF_ZERO_VALUE", "IGNORE_IF_DEFAULT_VALUE", "IGNORE_ALWAYS")
_REGEXES = ("KNOWN_REGEX_UNSPECIFIED", "KNOWN_REGEX_HTTP_HEADER_NAME", "KNOWN_REGEX_HTTP_HEADER_VALUE")
_OLDER_REGEXES = ("UNKNOWN", "HTTP_HEADER_NAME", "HTTP_HEADER_VALUE")  # protoc-gen-validate's
# Of the messages that a finding may quote whole: a CEL rule, and a duration.
_RANKS = {"id": 1, "message": 2, "expression": 3, "seconds": 1, "nanos": 2}


def constraint_typing(option: str, path: Path) -> Typing:
    *scopes, name = path or ("",)
    if name == "ignore":
        return Typing("enum", enum_names=dict(enumerate(_IGNORE)))
    if name == "well_known_regex":
        names = _REGEXES if option.startswith("buf.") else _OLDER_REGEXES
        return Typing("enum", enum_names=dict(enumerate(names)))
    if name in _SWITCHES:
        return Typing("bool")
    if name in _RANKS:
        return Typing(rank=_RANKS[name])
    is_operand = name in _OPERANDS and scopes[-1:] in (["float"], ["double"], ["bytes"], ["bool"])
    return Typing(scopes[-1] if is_operand else "", name in _REPEATED)
