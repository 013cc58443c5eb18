"""Field names that live on as text: in protovalidate's rules, and in the paths of a FieldMask."""

from __future__ import annotations

import re
from collections.abc import Iterator

from proto_guard.diff.element_events import Added, Deleted, Kept, Pairing
from proto_guard.diff.importers import ImportIndex
from proto_guard.diff.neighbours import Neighbours
from proto_guard.memo import remembered
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Field, File, Location, Message

_WORDS = ("validate", "FieldMask")  # one search serves both
_RULE = 'import "buf/validate/validate.proto";\nmessage Crate {\n  option (buf.validate.message).cel_expression = '
_DEFINITIONS = """
// file: buf/validate/validate.proto
syntax = "proto2";
package buf.validate;
import "google/protobuf/descriptor.proto";
extend google.protobuf.MessageOptions { optional MessageRules message = 1159; }
message MessageRules { repeated string cel_expression = 5; }"""


@rule(
    "constraint-field-lost", (Deleted, Kept), Field, level="wire", annotated=True,
    why="A protovalidate rule names a field in text that no compiler checks: in a CEL expression, or in a message's "
    "`oneof` rule. Once the field is deleted or renamed, the rule no longer compiles, and validation fails.",
    fix="Edit or remove the rule in the same change.",
    before=_RULE + '"this.low <= this.high";\n  int32 low = 1;\n  int32 high = 2;\n}' + _DEFINITIONS,
    after=_RULE + '"this.low <= this.high";\n  int32 low = 1;\n  reserved 2;\n  reserved "high";\n}' + _DEFINITIONS,
)  # fmt: skip
def constraint_field_lost(event: Deleted[Field] | Kept[Field], context: Context) -> Iterator[Claim]:
    old = event.old
    if old.is_extension or not event.parent or (isinstance(event, Kept) and event.new.name == old.name):
        return
    home: Message = event.parent.new
    for file in _files_with_rules(home.file, old.name, context.pairing.neighbours):
        from proto_guard.rules.constraint_names import dangling_names  # most repositories have no such file

        if reading := dangling_names(file).get((home.identity, old.name)):
            holder = reading.holder.full_name
            fate = "deleted" if isinstance(event, Deleted) else "renamed"
            message = f"{NAME} was {fate}, but a {reading.what} of {holder} still reads it, so validation fails"
            yield Claim(message, f"edit or remove that rule in {file.path}", [Harm("wire")], holder)


def _files_with_rules(own: File, name: str, neighbours: Neighbours | None) -> list[File]:
    """Those that may read the name."""
    files = [own] if own.unread_options or own.find("buf.validate.field") or own.find("buf.validate.message") else []
    if not neighbours:
        return files
    word = re.compile(rb"[.?`]\s*%s\b" % name.encode())  # in another file, only a CEL rule can
    paths = [path for path, text in _with_cel(neighbours).items() if text is None or word.search(text)]
    return files + neighbours.compiled(set(paths) - {own.path})


@remembered
def _with_cel(neighbours: Neighbours) -> dict[str, bytes | None]:
    return {path: text for path, text in neighbours.holding(_WORDS).items() if text is None or b"expression" in text}


def mask_hazards(pair: Kept[Field], context: Context) -> list[Harm]:
    """Of a renamed field."""
    if pair.old.is_extension or pair.new.is_extension or pair.new.type_text == "google.protobuf.FieldMask":
        return []
    mask = _masks(pair.new.file, context.pairing).get(pair.new.owner.identity)
    note = mask and f'a path in the FieldMask {mask.full_name} may hold "{pair.old.name}", in binary too'
    return [hazard("wire", note)] if note else []


@remembered
def _masks(own: File, pairing: Pairing) -> dict[Location, Field]:
    """For each message that a FieldMask can name the fields of, one such mask. It is complete for this file's."""
    files = [own]
    neighbours = pairing.neighbours
    texts = neighbours.holding(_WORDS) if neighbours else {}
    if neighbours and (holders := {path for path, text in texts.items() if text is None or b"FieldMask" in text}):
        # What a mask reads is told by the RPC, which may lie in a third file.
        suspects = holders.union(neighbours.holding(["rpc"]))
        if not neighbours.side.snapshot.descriptors:
            suspects &= _imports(neighbours).importers([own.path], transitive=True)
        files += neighbours.compiled(suspects - {own.path})
    elif not own.find("google.protobuf.FieldMask"):
        return {}

    from proto_guard.rules.field_masks import masked_messages

    # No old writer sends a mask that is new.
    return masked_messages(files, {event.new.identity for event in pairing.events if isinstance(event, Added)})


@remembered
def _imports(neighbours: Neighbours) -> ImportIndex:
    return ImportIndex(neighbours.side.resolver)
