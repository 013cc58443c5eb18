"""The numbers that have shipped, and that today's schemas neither use nor reserve."""

from __future__ import annotations

from typing import NamedTuple

from proto_guard.checker.workspace import Workspace
from proto_guard.history.numbers import EveryNumber
from proto_guard.reservation import Reservation
from proto_guard.rules.retiring import is_free
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.model import Enum, Location, Message
from proto_guard.schema.numbering import Numbering, numberings
from proto_guard.schema.text import is_template


class Freed(NamedTuple):
    holder: Message | Enum
    name: str  # of the field or enum value that had it last
    number: int
    where: str  # a version that gave it to that one

    @property
    def symbol(self) -> str:
        return f"{self.holder.full_name}.{self.name}"

    @property
    def reservation(self) -> Reservation:
        return Reservation(((self.number, self.number),), (self.name,))


def freed_numbers(workspace: Workspace) -> list[Freed]:
    """Of the selected files."""
    if not workspace.head:
        return []
    numbers, compiler = EveryNumber(workspace.releases, workspace.past, workspace.head), workspace.compiler()
    today = _definitions(workspace)
    # With the files that are gone, from which definitions may have moved, as each later load would cost a walk.
    gone = {edit.path for edit in numbers.edits(workspace.head) if not edit.after}
    workspace.past.load(gone.union(path for path, _ in today))
    owners = {}
    for done, (location, numbering) in enumerate(today.items()):
        workspace.progress(f"read the history of {done} of {len(today)} definitions")
        if former := numbers.former_owners(tuple(workspace.past.locations(location)), numbering):
            owners[location] = former
    compile_together([Request(compiler, {path for path, _ in owners})], workspace.progress)
    found: list[Freed] = []
    for (path, name), former in owners.items():
        if path in compiler.failures:
            note_uncompiled(workspace, path, "deleted numbers that are not reserved")
        elif isinstance(holder := compiler.files[path].symbols.get(name), Message | Enum):
            # A group's field has its name in lower case.
            named = ((it.name.lower() if it.type.endswith("group") else it.name, it.number, at) for it, at in former)
            found += (Freed(holder, word, number, at) for word, number, at in named if is_free(number, holder))
    return found


def own_schemas(workspace: Workspace) -> list[str]:
    """The judged and selected ones, each under one name."""
    snapshot = workspace.candidate.snapshot
    judged = {path for path in snapshot.ids if workspace.settings.judges(path)}
    return sorted(path for path in judged if workspace.selects(path) and snapshot.links.get(path) not in judged)


def note_uncompiled(workspace: Workspace, path: str, sought: str) -> None:
    if not is_template(workspace.compiler().resolver.source(path).text):
        workspace.notices.append(f"{path} may have {sought}, but does not compile")


def _definitions(workspace: Workspace) -> dict[Location, Numbering]:
    source = workspace.compiler().resolver.source
    found = ((path, numberings(source(path).text)) for path in own_schemas(workspace))
    return {(path, name): it for path, own in found for name, it in own.items() if it.kind != "service"}
