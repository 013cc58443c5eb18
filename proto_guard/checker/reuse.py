"""New fields and enum values that take a number which a shipped version gave to something else."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from proto_guard.checker.plan import Comparison
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.element_events import Added, ElementEvent, Kept
from proto_guard.diff.pairing import with_nested
from proto_guard.history.releases import TAGS, Releases
from proto_guard.rules.engine import Breach, breach_of
from proto_guard.rules.retiring import (
    NUMBER_REUSED,
    NUMBER_TAKEN,
    Member,
    free_numbers,
    members,
    reuse_of_shipped,
    taken_on_trunk,
)
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.model import Element, Enum, EnumValue, Field, Location, Message

if TYPE_CHECKING:
    from proto_guard.history.numbers import Clash, Locations, Numbers
    from proto_guard.schema.numbering import Entry


class Reuse(NamedTuple):
    breach: Breach
    where: str  # the version that gave the number away


def reused_numbers(workspace: Workspace, comparison: Comparison, refused: Collection[Element | None]) -> list[Reuse]:
    """`refused` are the new elements that an error already points at."""
    added = _added_members(workspace, comparison, refused)
    if not added or not comparison.commit:
        return []

    from proto_guard.history.numbers import Numbers  # only a new number pays for it

    releases = _releases(workspace)
    bases = [comparison.commit, *(incoming.commit for incoming in comparison.incoming)]
    past = workspace.past
    if workspace.repository.history_is_cut():
        workspace.notices.append(
            "new numbers were not checked against earlier versions, which this shallow clone lacks; "
            f"{releases.clone.fetch_advice()}"
        )
    past.load(path for path, _ in added)
    numbers = Numbers(releases, past, bases, workspace.head, is_on_a_topic=_is_on_a_topic(workspace, comparison))
    dropped = cache(partial(_dropped, workspace, releases, comparison.old.snapshot.ids))
    found: list[Reuse] = []
    for (path, name), own in added.items():
        if path in comparison.old.files and comparison.old.files[path].defines(name):
            found += _of_definition(workspace, comparison, numbers, tuple(past.locations((path, name))), own)
            continue
        # The name may have shipped before, here or in a file beside this one.
        former = [(it, name) for it in dropped(posixpath.dirname(path)).get(name, ()) if it != path]
        if former or past.has_other_versions(path, comparison.old.snapshot.ids.get(path)):
            found += _of_definition(workspace, comparison, numbers, ((path, name), *former), own)
    return found


def _dropped(workspace: Workspace, releases: Releases, base: Mapping[str, str], folder: str) -> dict[str, list[str]]:
    """By name, the files of a folder that defined it in the last release, and no longer do in the base."""
    found = defaultdict(list)
    released = workspace.at(releases.tags[0].commit).snapshot.ids if releases.tags else {}
    for path in (it for it in released if released[it] != base.get(it) and posixpath.dirname(it) == folder):
        then, now = (workspace.past.in_blob(side.get(path), path) for side in (released, base))
        for name in then.keys() - now.keys():
            found[name].append(path)
    return found


def _added_members(
    workspace: Workspace, comparison: Comparison, refused: Collection[Element | None]
) -> dict[Location, list[Member]]:
    """By where the baseline has their definition. A new one may be bringing back a name that shipped."""
    added: defaultdict[Location, list[Member]] = defaultdict(list)
    for event in comparison.changes.events:
        if isinstance(event, Added) and isinstance(event.new, Message | Enum):
            for holder in with_nested([event.new]):
                assert isinstance(holder, Message | Enum)
                added[holder.identity] += members(holder)
        elif numbered := _newly_numbered(event):
            member, holder = numbered
            if not (holder.reserves(member.number) and member in refused):
                added[holder.identity].append(member)
    return {location: own for location, own in added.items() if own and workspace.selects(own[0].file.path)}


def _newly_numbered(event: ElementEvent) -> tuple[Member, Message | Enum] | None:
    """A member with a number that its old holder did not use, and that holder."""
    if not isinstance(event, Added | Kept) or not isinstance(event.new, Field | EnumValue) or not event.parent:
        return None
    holder = event.parent.old
    is_own = isinstance(holder, Message | Enum) and not (isinstance(event.new, Field) and event.new.is_extension)
    return (event.new, holder) if is_own and event.new.number not in holder.by_number else None


def _releases(workspace: Workspace) -> Releases:
    """Whoever compares only with releases guards only those."""
    kinds = [spec.partition(":") for spec in workspace.settings.against]
    if workspace.every_break_blocks and all(kind in ("latest", "tags") for kind, _, _ in kinds):
        return workspace.releases.with_specs([f"{TAGS}{pattern}" for _, _, pattern in kinds])
    return workspace.releases


def _is_on_a_topic(workspace: Workspace, comparison: Comparison) -> bool:
    """A pull request into the trunk is, since its merge is checked again."""
    event, releases = workspace.event, workspace.releases
    if event.tag or releases.ships(event.branch):
        return False
    return not releases.ships(comparison.target) or any(tip.name == comparison.target for tip in releases.trunk)


def _of_definition(
    workspace: Workspace, comparison: Comparison, numbers: Numbers, locations: Locations, added: list[Member]
) -> Iterator[Reuse]:
    holder = added[0].parent
    assert isinstance(holder, Message | Enum)
    entries = _entries(holder, added)
    brought = _brought(workspace, comparison, [holder.identity, locations[0]])
    if not (clashes := numbers.clashes(locations, [entry for entry in entries if entry.number not in brought])):
        return
    free = free_numbers(holder, numbers.taken(locations))
    for entry, clash in clashes.items():
        new, where = entries[entry], clash.sighting.where
        event: Kept[Any] = Kept(new, new)
        if clash.owner and clash.blocks:
            old = _compiled(workspace, clash, holder)
            claim = reuse_of_shipped(old, new, clash.owner.name, where, next(free))
            yield Reuse(breach_of(NUMBER_REUSED, claim, Kept(old or new, new), comparison.changes), where)
        elif not workspace.every_break_blocks:
            claim = taken_on_trunk(new, clash.owner and clash.owner.name, where, next(free))
            yield Reuse(breach_of(NUMBER_TAKEN, claim, event, comparison.changes), where)


def _brought(workspace: Workspace, comparison: Comparison, locations: list[Location]) -> set[int]:
    """The numbers that the other side of a merge uses. Taking them was not this change's doing."""
    past, found = workspace.past, set[int]()
    for incoming in comparison.incoming:
        blobs = workspace.at(incoming.commit).snapshot.ids
        for path, name in {former for location in locations for former in past.locations(location)}:
            if numbering := past.in_blob(blobs.get(path), path).get(name):
                found.update(entry.number for entry in numbering.entries)
    return found


def _entries(holder: Message | Enum, added: list[Member]) -> dict[Entry, Member]:
    """As they are written, which is how the past is known too. A group's field has its name in lower case."""
    from proto_guard.schema.numbering import Entry, numberings

    numbering = numberings(holder.file.text or b"").get(holder.full_name)
    written = {(it.number, it.name.lower()): it for it in numbering.entries} if numbering else {}
    return {written.get((it.number, it.name.lower())) or Entry(it.number, it.name, "", ""): it for it in added}


def _compiled(workspace: Workspace, clash: Clash, today: Message | Enum) -> Member | None:
    """The number's former owner. None if its file does not compile there."""
    assert clash.owner
    path, name = clash.sighting.location
    side = workspace.compiler(workspace.at(clash.sighting.commit))
    compile_together([Request(side, side.snapshot.ids.keys() & {path})])
    holder = side.files[path].symbols.get(name) if path in side.files else None
    is_alike = isinstance(holder, Message | Enum) and type(holder) is type(today)
    return holder.by_number.get(clash.owner.number) if isinstance(holder, Message | Enum) and is_alike else None
