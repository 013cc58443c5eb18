"""Rules: small pure functions over one event. Importing a module registers its rules."""

from proto_guard.rules import (  # noqa: F401
    behaviors,
    client_annotations,
    definitions,
    enums,
    extensions,
    field_identity,
    field_values,
    file_options,
    generated_code,
    generated_names,
    go_packages,
    gogoproto,
    held_names,
    json_names,
    moves,
    nanopb,
    oneofs,
    paging,
    protected_options,
    retiring,
    routes,
    services,
    strict_json,
    validation,
)
from proto_guard.rules.record import RULES

__all__ = ["RULES"]
