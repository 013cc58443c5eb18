"""Whether `check` would pass the deletion of an element. It is really tried, on a copy in memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from proto_guard.checker.baselines import baselines_to_check
from proto_guard.checker.verdict import judge
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.importers import ImportIndex
from proto_guard.edits.reservations import statements_for
from proto_guard.edits.statements import add_statements
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.findings.finding import Finding
from proto_guard.reservation import Reservation
from proto_guard.rules.retiring import members
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Message
from proto_guard.schema.text import character_column
from proto_guard.sources.snapshot import MemorySnapshot


class Deletions:
    """The elements are the candidate's, compiled with positions."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._baselines = baselines_to_check(workspace)
        self._known = {_key(finding) for finding in self._blocking(workspace)}

    def obstacles(self, elements: Sequence[Element]) -> dict[Element, str]:
        """What each must wait for, if it were the only one to go."""
        found = self._needed(elements)
        by_depth = defaultdict(list)  # of one depth, none holds another, so they can be tried together
        for element in elements:
            if element not in found:
                by_depth[len(element.location)].append(element)
        for group in by_depth.values():
            found |= self._tried(group)
        return found

    def _needed(self, elements: Sequence[Element]) -> dict[Element, str]:
        """Those without which a schema would not compile, though it might if its user went too."""
        compiler = self._workspace.compiler()
        index = ImportIndex(compiler.resolver)
        types = {it.identity: it for it in elements if isinstance(it, Message | Enum)}
        homes = {it.file.path for it in types.values()}
        users = index.mentioning(homes | index.importers(homes), {it.name for it in types.values()})
        compile_together([Request(compiler, users)])
        found: dict[Element, str] = {}
        for user, used in (
            use for path in sorted(users & compiler.files.keys()) for use in _uses(compiler.files[path])
        ):
            for whole in _around(used):
                if whole.identity in types and whole not in _around(user):
                    found.setdefault(types[whole.identity], f"{user.full_name} still uses it")
        for element in elements:
            if isinstance(element, File) and (importers := index.importers([element.path])):
                found[element] = f"{min(importers)} still imports it"
            elif isinstance(element, EnumValue) and not element.parent.closed and element is element.parent.values[0]:
                found[element] = "its enum needs a zero value"
        return found

    def _tried(self, elements: list[Element]) -> dict[Element, str]:
        """A failure that names none of them is narrowed down by halves."""
        by_identity = {it.identity: it for it in elements}
        try:
            blocking = [it for it in self._blocking(self._without(elements)) if _key(it) not in self._known]
            if all((it.path, it.symbol) in by_identity for it in blocking):
                return {by_identity[it.path, it.symbol]: self._waits_for(it) for it in blocking}
            obstacle = f"{blocking[0].headline} [{blocking[0].rule}]"
        except Unreadable:
            raise
        except CannotJudge:
            obstacle = "the schemas do not compile without it"
        if len(elements) == 1:
            return {elements[0]: obstacle}
        half = len(elements) // 2
        return self._tried(elements[:half]) | self._tried(elements[half:])

    def _waits_for(self, finding: Finding) -> str:
        """The remedy, which is worded for someone who has already deleted it."""
        return 'needs allow_removal = "deprecated"' if "set allow_removal" in finding.fix else finding.fix

    def _blocking(self, workspace: Workspace) -> list[Finding]:
        verdict = judge(workspace.with_options(workspace.options), self._baselines)
        return list(filter(verdict.blocks, verdict.findings))

    def _without(self, elements: Sequence[Element]) -> Workspace:
        by_file = defaultdict(list)
        for element in elements:
            by_file[element.file].append(element)
        gone = [file.path for file, own in by_file.items() if file in own]
        texts = {file.path: _text_without(file, own) for file, own in by_file.items() if file.path not in gone}
        snapshot = MemorySnapshot(self._workspace.candidate.snapshot, texts)
        for path in gone:
            del snapshot.ids[path]
        return self._workspace.with_candidate(snapshot)


def _key(finding: Finding) -> object:
    return finding.rule, finding.symbol, finding.change, finding.path


def _around(element: Element | None) -> list[Element]:
    return [element, *_around(element.parent)] if element else []


def _uses(file: File) -> Iterator[tuple[Element, Element]]:
    """Each field and RPC, with each type that it names."""
    for field in (*file.all_extensions, *(field for message in file.all_messages for field in message.fields)):
        named = (field.message, field.enum, field.owner if field.is_extension else None)
        yield from ((field.parent if field.in_map else field, used) for used in named if used)
    for rpc in (rpc for service in file.services for rpc in service.methods):
        yield from ((rpc, rpc.request), (rpc, rpc.response))


def _text_without(file: File, elements: Collection[Element]) -> bytes:
    """With their numbers and names reserved. A oneof goes with its last field."""
    assert file.text is not None and file.source_info
    places = {it.location for it in elements}
    for oneof in {it.oneof for it in elements if isinstance(it, Field) and it.oneof}:
        if all(field in elements for field in oneof.parent.fields if field.oneof is oneof):
            places.add(oneof.location)
    lines = file.text.split(b"\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int) -> int:
        before = lines[line].decode(errors="surrogateescape")[: character_column(lines[line], column) - 1]
        return starts[line] + len(before.encode(errors="surrogateescape"))

    text = bytearray(file.text)
    for at in (at for at in file.source_info.location if tuple(at.path) in places):
        first, column, *last, end_column = at.span  # the last line is given only where it is not the first
        start, end = offset(first, column), offset(last[0] if last else first, end_column)
        text[start:end] = b" " * (end - start)
    additions = {}
    for holder in {it.parent for it in elements}:
        if isinstance(holder, Message | Enum):
            gone = [it for it in members(holder) if it in elements]
            wanted = [Reservation(((it.number, it.number),), (it.name,)) for it in gone]
            if statements := statements_for(holder, wanted, gone):
                additions[holder.full_name.removeprefix(f"{file.package}.")] = statements
    return add_statements(file.path, bytes(text), additions)
