"""Rules on the names in generated code. They run last, and say nothing of what another rule has reported."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from proto_guard.diff.element_events import Added, Kept
from proto_guard.errors import sparing_the_verdict
from proto_guard.languages.area import Area, Troubles
from proto_guard.languages.generators import GENERATORS
from proto_guard.languages.name_conflicts import Clash, Loss
from proto_guard.languages.names import Generator, Name
from proto_guard.memo import remembered
from proto_guard.rules.advice import former_syntax, set_feature
from proto_guard.rules.name_areas import FileEdit, file_edit
from proto_guard.rules.record import NAME, Claim, Context, code_in, rule
from proto_guard.schema.model import Element, File


@remembered
def _troubled(edit: FileEdit) -> list[tuple[Generator, Area, Troubles]]:
    found = ((generator, area, area.troubles(generator)) for area in edit.areas for generator in GENERATORS)
    return [(generator, area, troubles) for generator, area, troubles in found if troubles.losses or troubles.clashes]


def _summed_up(generator: Generator, troubles: Sequence[Loss | Clash]) -> str:
    more = f", and {len(troubles) - 1} more" if len(troubles) > 1 else ""
    return f"{generator.title}: {troubles[0].sentence}{more}"


def _renaming(
    culprit: Element, edit: FileEdit, area: Area | None, context: Context, others: Sequence[Element] = ()
) -> str:
    from proto_guard.rules.free_names import suggested_name  # few runs have such a finding

    name = None
    if area and not isinstance(culprit, File):
        with sparing_the_verdict():
            name = suggested_name(culprit, others, edit, area, context)
    return f"give {culprit.name} another name" + (f", such as {name}" if name else "")


@rule(
    "generated-name-lost", (Kept, Added), File, level="package", runs_last=True, is_collision=True,
    why="The schema's own names stay, but a generator now spells one of them otherwise, drops it, or gives it another "
    "type, so code that uses it stops compiling. Mostly a new name is too like an old one, and the generator "
    "tells the two apart by renaming both.",
    fix="Give the new element the name that the finding suggests.",
    before='option java_package = "com.example";\nmessage Crate { repeated string items = 1; }',
    after='option java_package = "com.example";\nmessage Crate { repeated string items = 1; int32 items_count = 2; }',
)  # fmt: skip
def generated_name_lost(event: Kept[File] | Added[File], context: Context) -> Iterator[Claim]:
    edit = file_edit(event, context)
    for generator, area, troubles in _troubled(edit):
        if not troubles.losses:
            continue
        harms = [code_in(generator.language)]
        blamed = {}
        with sparing_the_verdict():
            blamed = area.blame(generator, troubles.losses, edit.added_to(area))
        for culprit, caused in blamed.items():
            message = f"adding {NAME} changes other generated names. {_summed_up(generator, caused)}"
            fix = _renaming(culprit, edit, area, context, [other for other in blamed if other is not culprit])
            yield Claim(message, fix, harms, _change(generator, caused[0].name.text), subject=Added(culprit, None))
        explained = {loss.name for caused in blamed.values() for loss in caused}
        if rest := [loss for loss in troubles.losses if loss.name not in explained]:
            subject = _pair_of(rest, area, edit)
            what = subject.new.path if isinstance(subject.new, File) else NAME
            message = f"the generated code of {what} changes. {_summed_up(generator, rest)}"
            fix = _restoring(rest[0].name, generator, subject)
            yield Claim(message, fix, harms, _change(generator, rest[0].name.text), subject=subject)


def _restoring(lost: Name, generator: Generator, subject: Kept[Any]) -> str:
    old, new = subject.old, subject.new
    if lost.feature:
        return set_feature(old, new, lost.feature, True)
    fix = f"undo the change that takes {lost.text} from {generator.title} code"
    return fix if old.file.edition == new.file.edition else f"{fix}; if it is the syntax, {former_syntax(old.file)}"


def _change(generator: Generator, text: str) -> str:
    return f"{generator.title}: {text}"


def _pair_of(lost: Sequence[Loss], area: Area, edit: FileEdit) -> Kept[Any]:
    """The one element that loses names, or else the area."""
    first = lost[0].name.element
    if all(loss.name.element is first for loss in lost) and (new := edit.counterparts.new_of(first)):
        return Kept(first, new)
    assert area.old
    return Kept(area.old, area.new)


@rule(
    "generated-name-clash", (Kept, Added), File, level="package", runs_last=True, is_collision=True,
    why="protoc accepts the schema, but a generator gives two things one name, or takes one that the language or its "
    "runtime needs, so the generated code does not compile. A clash that the baseline had is not reported.",
    fix="Give the new element the name that the finding suggests.",
    before='option java_package = "com.example";\nmessage Crate { string label = 1; }',
    after='option java_package = "com.example";\nmessage Crate { string label = 1; bytes label_bytes = 2; }',
)  # fmt: skip
def generated_name_clash(event: Kept[File] | Added[File], context: Context) -> Iterator[Claim]:
    edit = file_edit(event, context)
    for generator, area, troubles in _troubled(edit):
        by_culprit: dict[Element, list[Clash]] = {}
        for clash in troubles.clashes:
            by_culprit.setdefault(_newer(clash, edit), []).append(clash)
        for culprit, clashes in by_culprit.items():
            if edit.counterparts.is_new(culprit) and not isinstance(culprit, File):
                fix = _renaming(culprit, edit, area, context)
            else:
                fix = f"undo the change that makes {generator.title} declare {clashes[0].first.text} twice"
            yield _clash(generator, culprit, clashes, fix, edit)
    for generator, clash in _clashes_with_other_files(edit, context):
        yield _clash(generator, clash.first.element, [clash], _parting(generator, clash, edit, context), edit)


def _clashes_with_other_files(edit: FileEdit, context: Context) -> Iterator[tuple[Generator, Clash]]:
    neighbours = context.pairing.neighbours
    if not neighbours or not edit.outside:
        return
    for generator in GENERATORS:
        if (word := generator.package_word(edit.new)) and (fresh := edit.new_in_package(generator)):
            from proto_guard.rules.package_names import clashes_with_neighbours  # only a new name pays for it

            yield from ((generator, it) for it in clashes_with_neighbours(edit, generator, word, fresh, neighbours))


def _parting(generator: Generator, clash: Clash, edit: FileEdit, context: Context) -> str:
    """The fix for a clash with another file."""
    own, theirs = clash
    if own.is_package:
        return f"give the package another name, or set an option that names another {generator.title} {own.role}"
    fix = _renaming(own.element, edit, edit.outside, context)
    place = f"that {generator.title} {theirs.role}" if theirs.is_package else f"the same {generator.title} package"
    fix += f", as {theirs.element.file.path} is in {place}"
    if isinstance(own.element, File) and generator.language == "java":
        fix += ", or set java_outer_classname"
    return fix


def _newer(clash: Clash, edit: FileEdit) -> Element:
    """Of two new elements, or two old ones, the inner or the later."""
    elements = (clash.first.element, clash.second.element)
    return max(elements, key=lambda it: (edit.counterparts.is_new(it), len(it.location), it.location))


def _clash(generator: Generator, culprit: Element, clashes: list[Clash], fix: str, edit: FileEdit) -> Claim:
    what = culprit.path if isinstance(culprit, File) else NAME
    message = f"with {what}, generated code does not compile. {_summed_up(generator, clashes)}"
    change = _change(generator, clashes[0].first.text)
    return Claim(message, fix, [code_in(generator.language)], change, subject=edit.counterparts.event_of(culprit))
