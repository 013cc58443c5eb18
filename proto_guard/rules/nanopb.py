"""The rules on nanopb's options. Its model is loaded only for a file that has some."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from proto_guard.diff.element_events import Kept
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Enum, Field, File, Message
from proto_guard.schema.options import options_files_differ

if TYPE_CHECKING:
    from proto_guard.languages.nanopb.changes import LimitChange

_CRATE = 'import "nanopb.proto";\nmessage Crate {{ string tag = 1 [(nanopb).{}]; }}'
_BESIDE = "message Crate {{ string tag = 1; }}\n// file: depot.options\ndepot.Crate.tag {}"


def _has_options(pair: Kept[Any]) -> bool:
    return bool(pair.old.file.may_use_nanopb or pair.new.file.may_use_nanopb)


def _limit_changes(pair: Kept[Any]) -> list[LimitChange]:
    if not _has_options(pair) or not isinstance(pair.old, Field):
        return []

    from proto_guard.languages.nanopb.changes import limit_changes

    return limit_changes(pair.old, pair.new)


def _is_tightened(pair: Kept[Any]) -> bool:
    return any(change.hurts_new_readers for change in _limit_changes(pair))


def _code_claims(pair: Kept[Any]) -> Iterator[Claim]:
    from proto_guard.languages.nanopb.changes import code_changes
    from proto_guard.languages.nanopb.options import is_in_use

    if changes := "; ".join(code_changes(pair.old, pair.new)):
        # With a file's first option, the project may be taking up nanopb.
        harm = Harm("package", blocks=is_in_use(pair.old.file))
        yield Claim(f"nanopb's code for {NAME} changed: {changes}", "restore its nanopb options", [harm], changes)


@rule(
    "nanopb-limit-tightened", Kept, Field, level="wire", annotated=True,
    why="nanopb refuses a whole message if a field exceeds its max_size, max_length, max_count or int_size, or misses "
    "its fixed_length or fixed_count. Stored messages and old writers may do so once such a limit shrinks or appears.",
    fix="Keep the limit, or waive this if no message has ever gone beyond the new one.",
    before=_CRATE.format("max_length = 40"),
    after=_CRATE.format("max_length = 8"),
)  # fmt: skip
def nanopb_limit_tightened(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if _is_tightened(pair):
        changes = _limit_changes(pair)
        harms = [Harm("wire", "new"), *(harm for claim in _code_claims(pair) for harm in claim.harms)]
        if any(change.hurts_old_readers for change in changes):
            harms.append(hazard("wire", None, "old"))
        steps = ", ".join(map(str, changes))
        message = f"nanopb no longer takes all the values of {NAME} that it did ({steps})"
        yield Claim(message, "restore the limit, in the field's nanopb options or the .options file", harms, steps)


@rule(
    "nanopb-limit-loosened", Kept, Field, level="wire", blocks=False, annotated=True,
    why="A nanopb limit grew or was removed. Devices with the old code refuse a message that uses the new room.",
    fix="Update every reader before a writer goes beyond the old limit.",
    before=_BESIDE.format("max_length:8"),
    after=_BESIDE.format("max_length:40"),
)  # fmt: skip
def nanopb_limit_loosened(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    if (changes := _limit_changes(pair)) and not _is_tightened(pair):
        steps = ", ".join(map(str, changes))
        message = f"{NAME} may now hold values that old nanopb readers refuse ({steps})"
        fix = "keep to the old limit until every reader is updated"
        yield Claim(message, fix, [hazard("wire", None, "old")], steps)


@rule(
    "nanopb-code-changed", Kept, File, Message, Enum, Field, level="package", annotated=True,
    why="A nanopb option renames, removes or retypes something in the generated C, as type, long_names, mangle_names, "
    "anonymous_oneof and skip_message do. It is a warning where a file gains its first option.",
    fix="Keep the option, or waive this and update the C code with it.",
    before=_CRATE.format("type = FT_POINTER"),
    after=_CRATE.format("type = FT_CALLBACK"),
)  # fmt: skip
def nanopb_code_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    if isinstance(pair.old, File) and context.pairing.side_by_side:  # a lineage's versions are meant to differ in names
        return
    if _has_options(pair) and not _is_tightened(pair):
        yield from _code_claims(pair)


@rule(
    "nanopb-options-unreadable", Kept, File, level="wire", blocks=False, annotated=True, structural=False,
    why="A new line of a schema's .options file is not valid for nanopb 0.4.9. What it may apply to is not checked.",
    fix="Correct the line.",
    before=_BESIDE.format("max_length:40"),
    after=_BESIDE.format("max_length:forty"),
)  # fmt: skip
def nanopb_options_unreadable(pair: Kept[File], context: Context) -> Iterator[Claim]:
    if not options_files_differ(pair.old, pair.new):
        return

    from proto_guard.languages.nanopb.changes import newly_unreadable

    for line in newly_unreadable(pair.old, pair.new)[:1]:
        message = (
            f"the .options file of {NAME} has a line that cannot be read, so what it names was not checked: {line}"
        )
        yield Claim(message, "write it as `package.Message.field option:value`", [hazard("wire")], line)
