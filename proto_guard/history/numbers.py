"""Finds the shipped versions that gave a number to another field or enum value."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from proto_guard.history.definitions import PastDefinitions
from proto_guard.history.graph import commits_between
from proto_guard.history.releases import Releases
from proto_guard.schema.model import Location
from proto_guard.schema.numbering import Entry, Numbering
from proto_guard.sources.git import Edit

Locations = tuple[Location, ...]  # those that one definition has had, the latest first


class Sighting(NamedTuple):
    """A message or an enum, as one commit has it."""

    where: str
    commit: str
    location: Location
    numbering: Numbering
    is_tag: bool
    is_ahead: bool  # only the trunk has it, and the change's base does not
    ships: bool


class Clash(NamedTuple):
    sighting: Sighting
    owner: Entry | None  # None where the number is reserved
    blocks: bool


class _Commit(NamedTuple):
    where: str
    id: str
    is_tag: bool = False
    is_on_trunk: bool = False
    ships: bool = True


class Numbers:
    """As they stood for a change that leads from `bases` to `tip`: what has shipped with the change is not its past.

    A change `is_on_a_topic` while it can still meet the trunk's newer commits in a merge.
    """

    def __init__(
        self, releases: Releases, past: PastDefinitions, bases: Sequence[str], tip: str | None, *, is_on_a_topic: bool
    ) -> None:
        self._releases = releases
        self._repository = releases.clone.repository
        self._past = past
        self._bases = bases
        self._tip = tip
        self._is_on_a_topic = is_on_a_topic
        self._trunk_blobs: dict[str, list[str]] = {}
        self._sightings: dict[Locations, list[Sighting]] = {}

    def clashes(self, locations: Locations, added: Sequence[Entry]) -> dict[Entry, Clash]:
        """Of the new members of one definition."""
        forms = {form for location in locations for form in self._past.forms(location)}
        doubtful = {number for number, _, _ in forms - {entry.form for entry in added}}
        reserved = [span for numbering in self._on_trunk(locations[0]) for span in numbering.reserved]
        suspects = (entry for entry in added if entry.number in doubtful or _within(entry.number, reserved))
        found = {entry: self._clash(locations, entry) for entry in suspects}
        return {entry: clash for entry, clash in found.items() if clash}

    def taken(self, locations: Locations) -> list[tuple[int, int]]:
        """All that any of those versions has used or reserved."""
        numberings = {sighting.numbering for sighting in self._seen(locations)}
        used = {(entry.number, entry.number) for numbering in numberings for entry in numbering.entries}
        return [*used, *(span for numbering in numberings for span in numbering.reserved)]

    def _clash(self, locations: Locations, new: Entry) -> Clash | None:
        seen = self._seen(locations)
        owners = [(it, entry) for it in seen for entry in it.numbering.entries if entry.number == new.number]
        if same := next((it for it, entry in owners if entry.form == new.form), None):
            # It is back, unless the number has had another type since. A new name alone is a renaming.
            later = itertools.takewhile(lambda pair: pair[0] is not same, owners)
            owners = [(it, entry) for it, entry in later if entry.type != new.type]
        clashes = [Clash(it, entry, self._blocks(it)) for it, entry in owners if it.ships or it.is_ahead]
        if not same:
            reserving = (it for it in seen if it.is_ahead and _within(new.number, it.numbering.reserved))
            clashes += (Clash(it, None, blocks=False) for it in reserving)
        return max(clashes, key=lambda it: (it.blocks, it.sighting.is_tag), default=None)

    def _blocks(self, sighting: Sighting) -> bool:
        return sighting.ships and not (sighting.is_ahead and self._is_on_a_topic)

    def _on_trunk(self, location: Location) -> list[Numbering]:
        path, name = location
        if path not in self._trunk_blobs:
            tips = {tip.commit for tip in self._releases.trunk}.difference(self._bases)
            blobs = (self._repository.read_object(f"{tip}:{path}") for tip in tips)
            self._trunk_blobs[path] = [blob.id for blob in blobs if blob and blob.kind == "blob"]
        versions = (self._past.in_blob(blob_id, path) for blob_id in self._trunk_blobs[path])
        return [version[name] for version in versions if name in version]

    def _seen(self, locations: Locations) -> list[Sighting]:
        """In the branches' tips, then in their earlier commits, then in the tags; each kind newest first."""
        if locations not in self._sightings:
            paths = list(dict.fromkeys(path for path, _ in locations))
            commits = [commit for commit in self._commits(paths) if commit.id not in self._after]
            blobs = {path: self._repository.blob_ids([commit.id for commit in commits], path) for path in paths}
            found: dict[object, Sighting] = {}
            for index, commit in enumerate(commits):
                is_ahead = commit.is_on_trunk and commit.id in self._ahead
                for path, name in locations:
                    if numbering := self._past.in_blob(blobs[path][index], path).get(name):
                        traits = commit.is_tag, is_ahead, commit.ships
                        sighting = Sighting(commit.where, commit.id, (path, name), numbering, *traits)
                        found.setdefault((numbering, traits), sighting)
                        break
            self._sightings[locations] = list(found.values())
        return self._sightings[locations]

    def _commits(self, paths: Collection[str]) -> list[_Commit]:
        releases = self._releases
        shipping = {ref.name for ref in releases.branches}
        tips = [
            _Commit(branch.label, branch.commit, False, branch in releases.trunk, branch.label in shipping)
            for branch in releases.mainlines
        ]
        if releases.doubt:  # then all of the base counts as shipped
            tips += (_Commit(base[:12], base) for base in self._bases)
        earlier: list[_Commit] = []
        walked: set[str] = set()
        for tip in (it for it in tips if it.ships and it.id not in walked):
            walked.add(tip.id)
            # A trunk's own line counts in full, also where another trunk has merged it.
            is_whole = tip.is_on_trunk or not releases.trunk
            edits = self._editing(paths, tip.id) if is_whole else self._editing_off_trunk(paths, tip.id)
            earlier += (tip._replace(where=f"{id[:12]} on {tip.where}", id=id) for id in edits)
        return [*tips, *earlier, *(_Commit(tag.name, tag.commit, is_tag=True) for tag in releases.tags)]

    def _editing(self, paths: Collection[str], tip: str) -> list[str]:
        return self._past.editing(paths, tip)

    def _editing_off_trunk(self, paths: Collection[str], tip: str) -> list[str]:
        return [commit for commit in self._own_lines[tip] if not self._edited[commit].isdisjoint(paths)]

    @cached_property
    def _own_lines(self) -> dict[str, dict[str, list[str]]]:
        """By each branch's tip, its commits that the trunk lacks, with their first parents. One walk finds all."""
        tips = [*(branch.commit for branch in self._releases.mainlines), *self._bases]
        trunk = [tip.commit for tip in self._releases.trunk]
        parents = dict(commits_between(self._repository, trunk, tips))
        lines: dict[str, dict[str, list[str]]] = {}
        for tip in dict.fromkeys(tips):
            line, commit = lines.setdefault(tip, {}), tip
            while commit in parents:  # what an earlier branch has is that one's
                line[commit] = list(parents.pop(commit)[:1])
                commit = next(iter(line[commit]), "")
        return lines

    @cached_property
    def _edited(self) -> defaultdict[str, set[str]]:
        """The schemas that each of those commits changed."""
        steps = [" ".join([commit, *first]) for line in self._own_lines.values() for commit, first in line.items()]
        found = defaultdict(set)
        for edit in self._repository.edits(steps, ["*.proto"]):
            found[edit.commit].add(edit.path)
        return found

    @cached_property
    def _after(self) -> set[str]:
        return self._releases.commits_after(self._bases, self._tip)

    @cached_property
    def _ahead(self) -> Collection[str]:
        return commits_between(self._repository, self._bases, (tip.commit for tip in self._releases.trunk))


class EveryNumber(Numbers):
    """For asking about all the definitions. It walks each branch once, and not once for each file."""

    def __init__(self, releases: Releases, past: PastDefinitions, head: str) -> None:
        # What the trunk has gained since `head` left it is not its past.
        trunk = releases.trunk[-1].commit if releases.trunk else None
        super().__init__(releases, past, [head], trunk, is_on_a_topic=True)
        self._lines: dict[str, list[Edit]] = {}

    def former_owners(self, locations: Locations, today: Numbering) -> list[tuple[Entry, str]]:
        """For each shipped number that a definition no longer uses or reserves: who had it last, and where."""
        ever = {number for location in locations for number, _, _ in self._past.forms(location)}
        unused = {it for it in ever - {entry.number for entry in today.entries} if not _within(it, today.reserved)}
        owners: dict[int, tuple[Entry, str]] = {}
        for seen in self._seen(locations) if unused else ():
            if seen.ships and not seen.is_ahead and seen.numbering.kind == today.kind:
                for entry in seen.numbering.entries:
                    owners.setdefault(entry.number, (entry, seen.where))
        return [owners[number] for number in sorted(unused & owners.keys())]

    def _editing(self, paths: Collection[str], tip: str) -> list[str]:
        return list(dict.fromkeys(edit.commit for edit in self.edits(tip) if edit.path in paths))

    def edits(self, tip: str) -> list[Edit]:
        """Of every schema, along a branch's own line."""
        if tip not in self._lines:
            rows = self._repository.walk([tip], (), "--first-parent", "--parents", paths=["*.proto"])
            # Given a parent after a commit, git compares the two alone.
            self._lines[tip] = self._repository.edits([" ".join(row.split()[:2]) for row in rows], ["*.proto"])
        return self._lines[tip]


def _within(number: int, spans: Sequence[tuple[int, int]]) -> bool:
    return any(low <= number <= high for low, high in spans)
