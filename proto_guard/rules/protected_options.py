"""The rule on options that the configuration names."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.rules.record import NAME, Claim, Context, Harm, rule
from proto_guard.schema.model import Enum, EnumValue, Field, File, Message, Method, Oneof, Service
from proto_guard.schema.options import both_values

_OPTION = 'import "google/protobuf/descriptor.proto";\nextend google.protobuf.FieldOptions { string column = 5000; }\n'


@rule(
    "protected-option-changed", Kept, File, Message, Field, Oneof, Enum, EnumValue, Service, Method, level="wire",
    structural=False,
    why="The configuration lists this option under `protected_options`, so any change to it, or setting or removing it "
    "on an existing element, blocks at every level. Where its definition cannot be imported, it is read from the text. "
    'The example has `protected_options = ["depot.column"]`.',
    fix="Keep the option's value.",
    before=_OPTION + 'message Crate { int32 qty = 1 [(column) = "qty"]; }',
    after=_OPTION + 'message Crate { int32 qty = 1 [(column) = "amount"]; }',
)  # fmt: skip
def protected_option_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    for option in context.protected_options:
        values = both_values(pair.old, pair.new, option)
        before, after = ("(unset)" if value is None else json.dumps(value, default=repr) for value in values)
        if before != after:
            message = f"({option}) of {NAME} changed from {before} to {after}"
            yield Claim(message, f"keep ({option}) as {before}", [Harm("wire")], f"{option}: {before} -> {after}")
