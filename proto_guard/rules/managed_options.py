"""What buf's managed mode means for the rules on options. They see the options that generators are handed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import wraps
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.rules.record import Check, Claim, Context, Harm
from proto_guard.schema.model import Element, Field, File, Message

_OVERRIDDEN = "managed mode overrides it, so the code that buf generates stays the same"
_SPELLINGS = {"(pb.java).utf8_validation": "java_string_check_utf8"}


def minding_managed_mode(check: Check) -> Check:
    """For a rule whose claims each name an option."""

    @wraps(check)
    def both_ways(pair: Kept[Any], context: Context) -> Iterator[Claim]:
        managed = pair.old.file.managed | pair.new.file.managed
        if not managed:
            yield from check(pair, context)
            return
        written = {it.option: it for it in check(Kept(_as_written(pair.old), _as_written(pair.new)), context)}
        for claim in check(pair, context):
            option = _SPELLINGS.get(claim.option or "", claim.option or "")
            if option not in managed:
                written.pop(claim.option, None)
                yield claim
            elif not _follows_a_name(pair.old.file, pair.new.file, option):
                harms = [*_if_generated(claim), *_under_buf(written.pop(claim.option, None))]
                yield claim._replace(harms=harms, fix=_restoring(pair, option))
        for claim in written.values():
            subject = Kept(pair.old.file, pair.new.file) if claim.subject and _is_of_file(claim.subject) else None
            yield claim._replace(harms=_under_buf(claim, _OVERRIDDEN), subject=subject)

    return both_ways


def _as_written(element: Element) -> Any:
    file = element.file.as_written
    if isinstance(element, File):
        return file
    if isinstance(element, Field) and not element.is_extension:
        return file.resolve(element.owner.full_name, Message).by_number[element.number]
    return file.symbols[element.full_name]


def _is_of_file(subject: Any) -> bool:
    return isinstance(subject.new, File)


def _follows_a_name(old: File, new: File, option: str) -> bool:
    """A new package or file name has its own rule."""
    if option not in old.managed & new.managed:
        return False
    if option == "java_outer_classname":
        return old.name != new.name
    return old.package != new.package and option.endswith(("_package", "_namespace", "_prefix"))


def _if_generated(claim: Claim) -> list[Harm]:
    """Nobody wrote the option, so it shows no language to be in use. What leaves the API as it is does no harm."""
    return [harm._replace(counts="if still used") for harm in claim.harms if harm.counts != "unless named"]


def _under_buf(written: Claim | None, note: str | None = None) -> list[Harm]:
    """`buf breaking` reads the written options."""
    harms = (harm for harm in (written.harms if written else ()) if harm.reader is None)
    return [harm._replace(blocks=False, blocks_under_buf=True, note=note) for harm in harms]


def _restoring(pair: Kept[Any], option: str) -> str:
    if option in pair.new.file.managed:
        return f"in buf.gen.yaml, add an `override` to `managed` that keeps {option} for {pair.new.file.name}"
    return f"keep managed mode on for {pair.new.file.name} in buf.gen.yaml, or write the old {option} into that file"
