"""Since when a deprecation has been out. Taking it back, in anything that shipped, starts the time again."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import NamedTuple

from proto_guard.diff.files import definitions
from proto_guard.history.definitions import PastDefinitions
from proto_guard.history.releases import Releases
from proto_guard.history.tags import is_prerelease, series
from proto_guard.schema.model import Element, Field, File, Location
from proto_guard.schema.numbering import deprecated_names
from proto_guard.schema.text import tidy


class Shipping(NamedTuple):
    """A release, or a commit of a branch that ships."""

    name: str
    commit: str
    time: int  # a tag's date, or the committer's


class Age(NamedTuple):
    first: Shipping | None  # None if the deprecation has not shipped
    releases: int  # how many have had it
    release: Shipping | None  # the first of them


class Deprecations:
    """In what `head` follows. With no `branches`, only releases count."""

    def __init__(self, releases: Releases, past: PastDefinitions, head: str, branches: Sequence[str]) -> None:
        self._releases = releases
        self._repository = releases.clone.repository
        self._past = past
        self._head = head
        self._branches = branches
        self._lines: dict[tuple[str, ...], list[list[Shipping]]] = {}
        self._blob_ids: dict[tuple[str, tuple[Shipping, ...]], list[str | None]] = {}
        self._names: dict[str | None, set[str]] = {None: set()}

    def age(self, element: Element) -> Age:
        spellings = self._spellings(element)
        runs = [self._last_run(line, spellings) for line in self._tags]
        releases = max((len({it.commit for it in run if not is_prerelease(it.name)}) for run in runs), default=0)
        release = _earliest(runs)
        paths = tuple(sorted({path for path, _ in spellings}))
        runs += (self._last_run(line, spellings) for line in self._edits(paths))
        return Age(_earliest(runs), releases, release)

    def _spellings(self, element: Element) -> list[tuple[str, set[str]]]:
        """Each file that it has been in, with the names that are marked there if it is deprecated."""
        if isinstance(element, File):
            return [(element.path, names) for names in ({""}, {it.full_name for it in definitions(element)}) if names]
        if isinstance(element, Field) and element.is_extension:
            return [(element.file.path, {element.full_name})]
        is_member = element.full_name not in element.file.symbols
        holder = element.parent if is_member and element.parent else element
        locations: list[Location] = self._past.locations(holder.identity)
        return [(path, {f"{name}.{element.name}" if is_member else name}) for path, name in locations]

    def _last_run(self, line: list[Shipping], spellings: list[tuple[str, set[str]]]) -> list[Shipping]:
        """The newest ones in a row that have the deprecation. Newer ones may already have the removal."""
        key = tuple(line)
        for path in {path for path, _ in spellings if (path, key) not in self._blob_ids}:
            self._blob_ids[path, key] = self._repository.blob_ids([it.commit for it in line], path)
        columns = [(path, names, self._blob_ids[path, key]) for path, names in spellings]

        def has_it(index: int) -> bool:
            return any(names <= self._marked(blob_ids[index], path) for path, names, blob_ids in columns)

        return [line[index] for index in takewhile(has_it, dropwhile(lambda it: not has_it(it), range(len(line))))]

    def _marked(self, blob_id: str | None, path: str) -> set[str]:
        if blob_id and blob_id not in self._names:
            self._names[blob_id] = deprecated_names(tidy(self._repository.blob(blob_id, path)))
        return self._names[blob_id]

    @cached_property
    def _tags(self) -> list[list[Shipping]]:
        """Each series, the newest first."""
        commits = {tag.name: tag.commit for tag in self._releases.tags}
        times = self._repository.tag_times()
        lines: dict[str, list[Shipping]] = {}
        for name in reversed(self._releases.succeeded_by(self._head, commits)):
            time = times.get(name) or self._repository.commit_time(commits[name])
            lines.setdefault(series(name), []).append(Shipping(name, commits[name], time))
        return list(lines.values())

    def _edits(self, paths: tuple[str, ...]) -> list[list[Shipping]]:
        """On each branch, the newest first. What was merged counts from its merge."""
        if paths not in self._lines:
            pathspecs = [f":(literal){path}" for path in paths]
            walks = (
                self._repository.walk([tip], (), "--first-parent", "--timestamp", paths=pathspecs)
                for tip in self._branches
            )
            self._lines[paths] = [
                [Shipping(commit[:12], commit, int(time)) for time, commit in map(str.split, walk)] for walk in walks
            ]
        return self._lines[paths]


def _earliest(runs: list[list[Shipping]]) -> Shipping | None:
    return min((run[-1] for run in runs if run), key=lambda it: it.time, default=None)
