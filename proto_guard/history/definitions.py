"""What git's history says of a message or an enum: where it was before, and what it has ever numbered.

Reading a file's whole history is slow, so a summary of it is kept in the git folder. A summary only ever says where to
look, and may say too much. So a lost, old or damaged one changes no result.
"""

from __future__ import annotations

import contextlib
import copy
import json
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from proto_guard.console import Progress, no_progress
from proto_guard.errors import CannotJudge
from proto_guard.files import write_atomically
from proto_guard.schema.model import Location
from proto_guard.schema.numbering import Numbering, numberings
from proto_guard.schema.text import tidy
from proto_guard.sources.git import Edit, Repository
from proto_guard.sources.listing import encode_path
from proto_guard.sources.snapshot import content_id

Form = tuple[int, str, str]  # a member's number, name and type
_CACHE = "proto-guard/summaries-1"
_FEW_FILES = 200  # of a commit that edits more, only the nearby ones are searched for a definition's origin
_KEPT_VERSIONS = 64  # for each file whose past is read
_MOST_VERSIONS = 4096


class _Summary(NamedTuple):
    """Of every version of one file that the tips descend from."""

    tips: set[str]
    forms: dict[str, set[Form]]  # by definition
    arrivals: dict[str, set[str]]  # the commits that put each definition there


class PastDefinitions:
    """`heads` are the commits that the candidate follows, and `others` the tips of all else that has shipped.

    With `since`, only the commits after those are read, and nothing is stored.
    """

    def __init__(
        self,
        repository: Repository,
        heads: Sequence[str],
        others: Iterable[str] = (),
        since: Collection[str] = (),
        *,
        may_store: bool = True,
        progress: Progress = no_progress,
    ) -> None:
        self._repository = repository
        self._heads = heads
        self._tips = {*heads, *others}
        self._since = since
        self._progress = progress
        self._may_store = may_store and not since
        self._summaries: dict[str, _Summary] = {}
        self._unread: dict[str, list[Edit]] = {}  # what each file's summary still lacks
        self._versions: dict[str, dict[str, Numbering]] = {}
        self._edits: dict[str, list[Edit]] = {}
        self._origins: dict[tuple[str, str, str, bool], Location | None] = {}
        self._lines: dict[object, list[str]] = {}
        self._lost: dict[Edit, dict[str, Numbering]] = {}
        self._before_heads: dict[str, bool] = {}
        self._later: Collection[str] = ()  # the commits before the heads that are not the past here

    def seen_from(self, commit: str) -> PastDefinitions:
        """For a commit that the heads descend from. The two share all that either reads."""
        earlier = copy.copy(self)
        earlier._later = set(self._repository.walk(self._heads, [commit]))
        return earlier

    def in_blob(self, blob_id: str | None, path: str) -> dict[str, Numbering]:
        """The definitions of one version of a file."""
        if not blob_id:
            return {}
        if blob_id not in self._versions:
            if len(self._versions) >= min(_KEPT_VERSIONS * max(1, len(self._summaries)), _MOST_VERSIONS):
                del self._versions[next(iter(self._versions))]
            self._versions[blob_id] = numberings(tidy(self._repository.blob(blob_id, path)))
        return self._versions[blob_id]

    def editing(self, paths: Collection[str], tip: str) -> list[str]:
        """The commits of a branch's own line that changed one of the files, the newest first."""
        if (key := (tuple(paths), tip)) not in self._lines:
            self._progress("reading the history of the branches")
            pathspecs = [f":(literal){path}" for path in paths]
            self._lines[key] = self._repository.walk([tip], (), "--first-parent", paths=pathspecs)
        return self._lines[key]

    def forms(self, location: Location) -> Collection[Form]:
        """At least those that it has had there, on any branch."""
        path, name = location
        return self._summary(path).forms.get(name, ())

    def has_other_versions(self, path: str, blob_id: str | None) -> bool:
        """Whether the file may ever have had another content. If not, nothing of it need be read."""
        self.load([path])
        return bool(self._summaries[path].forms) or any(edit.after != blob_id for edit in self._unread.get(path, ()))

    def locations(self, location: Location, *, unedited: bool = False) -> list[Location]:
        """This one, and those that the definition was moved or renamed from, the latest first.

        With `unedited`, a renaming counts only if its commit left the members as they were.
        """
        found = [location]
        for path, name in found:
            arrivals = sorted(filter(self._repository.commit, self._summary(path).arrivals.get(name, ())))
            for commit in arrivals:
                if (asked := (commit, path, name, unedited)) not in self._origins:
                    self._origins[asked] = self._origin(*asked)
                origin = self._origins[asked]
                if origin and origin not in found and self._is_past(commit):
                    found.append(origin)
        return found

    def _is_past(self, commit: str) -> bool:
        if commit not in self._before_heads:
            self._before_heads[commit] = not self._repository.walk([commit], self._heads, "-1")
        return self._before_heads[commit] and commit not in self._later

    def _origin(self, commit: str, path: str, name: str, unedited: bool) -> Location | None:
        """The definition that this commit took away as it added this one, if there is proof that the two are one."""
        if commit not in self._edits:
            self._edits[commit] = self._repository.edits([commit], ["*.proto"])
        edits = self._edits[commit]
        arrived = next((self.in_blob(edit.after, path).get(name) for edit in edits if edit.path == path), None)
        if not arrived:
            return None
        proofs = {}
        for edit in edits if len(edits) <= _FEW_FILES else _near(edits, path):
            for former, numbering in self._taken_away(edit).items():
                if not unedited or former == name or _members(numbering) == _members(arrived):
                    proofs[edit.path, former] = _proof((edit.path, former), numbering, (path, name), arrived)
        return max((it for it in proofs if any(proofs[it])), key=proofs.__getitem__, default=None)

    def _taken_away(self, edit: Edit) -> dict[str, Numbering]:
        if edit not in self._lost:
            before = self.in_blob(edit.before[0], edit.path)
            after = self.in_blob(edit.after, edit.path) if before else {}
            self._lost[edit] = {name: before[name] for name in sorted(before.keys() - after.keys())}
        return self._lost[edit]

    def load(self, paths: Iterable[str]) -> None:
        """Many files at once cost one walk through the history."""
        fresh = {path: self._stored(path) for path in paths if path not in self._summaries}
        self._summaries.update(fresh)
        behind = [path for path, summary in fresh.items() if not self._tips <= summary.tips]
        if not behind:
            return
        repository = self._repository
        known = set.intersection(*(fresh[path].tips for path in behind))
        pathspecs = [f":(literal){path}" for path in behind] if len(behind) <= _FEW_FILES else ["*.proto"]
        commits = repository.walk(self._tips, known, "--ignore-missing", "--simplify-merges", paths=pathspecs)
        edits = [edit for edit in repository.edits(commits, pathspecs) if edit.path in fresh and edit.after]
        repository.gather({blob for edit in edits for blob in (*edit.before, edit.after) if blob})
        for edit in edits:
            self._unread.setdefault(edit.path, []).append(edit)
        # A shallow clone's summary would pass for whole once the clone is.
        if len(behind) <= _FEW_FILES and self._may_store and not repository.history_is_cut():
            for path in behind:
                self._store(path, self._summary(path)._replace(tips=self._tips))

    def _summary(self, path: str) -> _Summary:
        self.load([path])
        for edit in self._unread.pop(path, ()):
            self._progress(f"reading the history of {path}")
            self._add(edit, self._summaries[path])
        return self._summaries[path]

    def _add(self, edit: Edit, summary: _Summary) -> None:
        parents = [self.in_blob(blob, edit.path) for blob in edit.before]
        for name, numbering in self.in_blob(edit.after, edit.path).items():
            earlier = [parent[name] for parent in parents if name in parent]
            if not earlier:
                summary.arrivals.setdefault(name, set()).add(edit.commit)
            if numbering not in earlier:
                summary.forms.setdefault(name, set()).update(entry.form for entry in numbering.entries)

    def _file(self, path: str) -> Path:
        return self._repository.common_dir / _CACHE / content_id(encode_path(path))

    def _stored(self, path: str) -> _Summary:
        if self._since:
            return _Summary(set(self._since), {}, {})
        with contextlib.suppress(OSError):
            checksum, _, data = self._file(path).read_bytes().partition(b"\n")
            if checksum == content_id(data).encode():
                tips, forms, arrivals = json.loads(data)
                forms = {name: set(map(tuple, own)) for name, own in forms.items()}
                return _Summary(set(tips), forms, {name: set(commits) for name, commits in arrivals.items()})
        return _Summary(set(), {}, {})

    def _store(self, path: str, summary: _Summary) -> None:
        data = json.dumps(summary, default=list, separators=(",", ":")).encode()
        with contextlib.suppress(OSError, CannotJudge):  # the git folder may be read-only
            write_atomically(self._file(path), content_id(data).encode() + b"\n" + data)


def _members(numbering: Numbering) -> set[Form]:
    """With only the built-in types, since the others may be renamed in the same commit."""
    return {(it.number, it.name, it.type if it.type.islower() else "") for it in numbering.entries}


def _near(edits: Iterable[Edit], path: str) -> Iterator[Edit]:
    folder, base = posixpath.split(path)
    return (edit for edit in edits if posixpath.dirname(edit.path) == folder or posixpath.basename(edit.path) == base)


def _proof(was_at: Location, was: Numbering, now_at: Location, now: Numbering) -> tuple[int, ...]:
    """The signs that one definition became the other, the surest first. A shape alone is none outside its file."""
    if was.kind != now.kind:
        return ()
    (old_path, old_name), (new_path, new_name) = was_at, now_at
    (old_scope, _, old_word), (new_scope, _, new_word) = old_name.rpartition("."), new_name.rpartition(".")
    same_file = posixpath.basename(old_path) == posixpath.basename(new_path)
    if not same_file and old_word != new_word and old_scope != new_scope:  # most pairs, and no sign below fits them
        return ()
    shared = len({entry.name for entry in was.entries} & {entry.name for entry in now.entries})
    keeps_names = bool(shared) and 2 * shared >= len(was.entries)
    shapes = [{(entry.number, entry.type) for entry in it.entries} for it in (was, now)]
    return (
        old_name == new_name,
        old_word == new_word and (same_file or keeps_names),
        shared if keeps_names and (same_file or old_scope == new_scope) else 0,
        old_path == new_path and bool(was.entries) and shapes[0] <= shapes[1],
    )
