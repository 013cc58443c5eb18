"""Rules on the options of gogoproto, and on those of amino, which Cosmos adds to it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.rules.advice import set_option
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Enum, EnumValue, Field, Message
from proto_guard.schema.option_libraries import AMINO, GOGOPROTO
from proto_guard.schema.options import option_anywhere

_GOGO = 'import "gogoproto/gogo.proto";\n'
_AMINO = 'import "amino/amino.proto";\n'
_AMINO_OPTIONS = {
    Message: ("name", "message_encoding"),
    Field: ("field_name", "dont_omitempty", "encoding", "oneof_name"),
}


@rule(
    "gogoproto-api-changed", Kept, Field, Message, Enum, EnumValue, level="package", structural=False, annotated=True,
    why="One of gogoproto's options gives a Go field, type or constant another name or type, or takes a method away. "
    "It is only a warning for what is switched off to be written by hand: String(), Marshal(), Unmarshal(), Size() and "
    "a type's declaration. A change to an `_all` option is reported once for the file.",
    fix="Give the option its old value.",
    before=_GOGO + "message Lid { }\nmessage Crate { Lid lid = 1 [(gogoproto.nullable) = false]; }",
    after=_GOGO + "message Lid { }\nmessage Crate { Lid lid = 1; }",
)  # fmt: skip
def gogoproto_api_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    if GOGOPROTO.is_comparable(pair.old.file, pair.new.file):
        from proto_guard.rules.gogo_changes import api_claims

        yield from api_claims(pair, context)


@rule(
    "gogoproto-tag-changed", Kept, Field, level="json", structural=False, annotated=True,
    why="`jsontag` gives the key that Go's encoding/json writes and reads, so its JSON changes with it "
    "(`json`). A change to `omitempty` alone is a warning. A tag that changes or goes in `moretags` is lost to the "
    "code that reads it (`package`).",
    fix="Give the option its old value.",
    before=_GOGO + 'message Crate { int32 qty = 1 [(gogoproto.jsontag) = "qty"]; }',
    after=_GOGO + 'message Crate { int32 qty = 1 [(gogoproto.jsontag) = "amount"]; }',
)  # fmt: skip
def gogoproto_tag_changed(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if GOGOPROTO.is_comparable(pair.old.file, pair.new.file):
        from proto_guard.rules.gogo_changes import tag_claims

        yield from tag_claims(pair, context)


@rule(
    "amino-encoding-changed", Kept, Message, Field, level="wire", structural=False, annotated=True,
    why="Cosmos wallets sign a message's amino JSON, so after a change to it their signatures no longer verify. It is "
    "shaped by amino's name, message_encoding, field_name, dont_omitempty, encoding and oneof_name, and in a message "
    "with an amino name by the fields' own names. A file's first annotations are warnings, since they mostly write "
    "down what Go code already did.",
    fix="Give the option its old value. A renamed field keeps its key with (amino.field_name).",
    before=_AMINO + 'message MsgShip { option (amino.name) = "depot/Ship"; }',
    after=_AMINO + 'message MsgShip { option (amino.name) = "depot/MsgShip"; }',
)  # fmt: skip
def amino_encoding_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    if context.pairing.side_by_side or not AMINO.is_comparable(old.file, new.file):
        return
    harm = Harm("wire") if AMINO.is_used_by(old.file) else hazard("wire", "it must say what wallets already sign")
    for name in _AMINO_OPTIONS[type(old)]:
        written = [option_anywhere(side, f"amino.{name}") or None for side in (old, new)]
        before, after = written
        if name == "field_name" and (any(written) or option_anywhere(old.owner, "amino.name")):
            before, after = before or old.name, after or new.name
        if before == after or (name == "dont_omitempty" and _is_always_set(old) and _is_always_set(new)):
            continue
        was, now = ("(unset)" if it is None else json.dumps(it, default=repr) for it in (before, after))
        option = f"(amino.{name})"
        fix = f"remove {option} from {new.name}" if before is None else set_option(new, option, was)
        message = f"{option} of {NAME} changed from {was} to {now}, which changes the bytes that wallets sign"
        yield Claim(message, fix, [harm], f"{option}: {was} -> {now}")


def _is_always_set(field: Field) -> bool:
    return bool(field.message) and not field.repeated and option_anywhere(field, "gogoproto.nullable") is False
