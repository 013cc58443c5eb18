"""Snapshots of a repository: a commit, the index and the work tree."""

from __future__ import annotations

import contextlib
import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial

from proto_guard import shell
from proto_guard.errors import CannotJudge, Unreadable, cannot_name
from proto_guard.files import SCHEMA_PATTERNS, read_if_present
from proto_guard.sources.git import DiskState, Repository
from proto_guard.sources.listing import FILE_LINK, SUBMODULE, Listing, decode_path
from proto_guard.sources.snapshot import DiskSnapshot, Reader, Snapshot, content_id, read_disk, walk

_MAX_LINK_HOPS = 16
_WATCHED = (*SCHEMA_PATTERNS, "*buf.yaml", "*buf.work.yaml", "*buf.mod", "*buf.work", "*proto-guard.toml")
_VENDOR_FOLDER = re.compile(r"vendor|third.?party|3rd.?party|extern|deps|include|proto", re.IGNORECASE)
_BUILD_FOLDER = re.compile(r"(^|/)(build|target|out|dist|bin|obj|gen|generated)/")  # holds stale copies
_TOOLING_FOLDER = re.compile(r"(^|/)(node_modules|site-packages|bazel-[^/]*|\.?venv|\.tox|__pycache__)(/|$)")


class Checkout:
    """A repository with what its snapshots share: the state of the files on disk."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._commits: dict[str | None, TrackedSnapshot] = {}

    def at(self, commit: str | None) -> TrackedSnapshot:
        if commit not in self._commits:
            label = commit[:12] if commit else "the empty repository"
            self._commits[commit] = TrackedSnapshot(label, self, self.repository.tree(commit))
        return self._commits[commit]

    def prepare(self, head: str | None, *, work_tree: bool) -> None:
        """Start, side by side, the listings that a check of the index or the work tree goes on to need."""
        self.repository.request_index()
        if work_tree:
            self.repository.request_disk_status(*_WATCHED)
        self.repository.request_tree(head)

    @cached_property
    def status(self) -> dict[str, DiskState]:
        return self.repository.disk_status(*_WATCHED)

    @cached_property
    def _ignored(self) -> list[str]:
        return self.repository.untracked(ignored=True)

    @cached_property
    def vendored(self) -> dict[str, Reader]:
        """Ignored files have no history, so both sides import today's."""
        likely = [path for path in self._ignored if _VENDOR_FOLDER.search(path) and not _TOOLING_FOLDER.search(path)]
        found = self.on_disk([path for path in likely if not _BUILD_FOLDER.search(path)], skip_tooling=True)
        return {path: read for path, read in found.items() if not _BUILD_FOLDER.search(path)}

    @cached_property
    def corners(self) -> dict[str, Reader]:
        untracked = self.repository.untracked(ignored=False)
        tooling = [path for path in untracked if path.endswith(".proto") and _TOOLING_FOLDER.search(path)]
        folders = [path for path in untracked if (self.repository.root / path).is_dir()]
        return self.on_disk(self._ignored + tooling + folders)

    def on_disk(self, entries: list[str], *, skip_tooling: bool = False) -> dict[str, Reader]:
        root = self.repository.root
        paths = [entry for entry in entries if entry.endswith(".proto") and (root / entry).is_file()]
        for entry in entries:
            inner = walk(root / entry, lambda name: skip_tooling and bool(_TOOLING_FOLDER.search(name)))
            with contextlib.suppress(PermissionError):  # an import that needed it is reported as missing
                paths += [posixpath.join(entry, path) for path in inner]
        return {path: partial(read_disk, root, path) for path in paths}


class TrackedSnapshot(Snapshot):
    """The files of a commit or of the index."""

    is_from_git = True

    def __init__(self, label: str, checkout: Checkout, listing: Listing) -> None:
        super().__init__(label, checkout.repository.root)
        self.checkout = checkout
        self.listing = listing
        self._repository = checkout.repository
        self._on_disk: set[str] = set()
        self._ahead: dict[str, bytes] = {}
        self._absent: list[str] = []
        self.ids = listing.file_ids(".proto")
        self.links = {path: self._link_target(path, entry.id) for path, entry in listing.schema_links().items()}
        self._overlay()
        self._follow_links()

    def _overlay(self) -> None:
        """For the work tree, which differs from the listing."""

    def _link_target(self, path: str, blob_id: str) -> str:
        return _relative_to_link(path, decode_path(self._repository.stored(blob_id, path)))

    def _follow_links(self) -> None:
        for path, target in list(self.links.items()):
            for _ in range(_MAX_LINK_HOPS):
                target = self.links.get(target, target)
            self.links[path] = target
            if target in self.ids:
                self.ids[path] = self.ids[target]
            elif not isinstance(self, WorkTreeSnapshot) and (entry := self.listing.get(target)):
                self.ids[path] = entry.id
            elif (self.root / target).is_file():
                self._take_from_disk(target, path)

    def _take_from_disk(self, source: str, path: str) -> None:
        algorithm = "sha256" if len(next(iter(self.ids.values()), "")) == 64 else "sha1"
        self.ids[path] = content_id(read_disk(self.root, source), algorithm)
        self._on_disk.add(source)

    def read(self, path: str) -> bytes:
        source = self.links.get(path, path)
        if source in self._on_disk:
            return read_disk(self.root, source)
        blob_id = self.ids[path]
        stored = self._ahead.pop(blob_id, None) or self._repository.stored(blob_id, path)
        return self._repository.real_text(blob_id, source, stored, self.read_any)

    def read_ahead(self, paths: Sequence[str]) -> None:
        wanted = [self.ids[path] for path in paths if self.links.get(path, path) not in self._on_disk]
        if len(wanted) > 1:
            self._repository.gather(wanted)
            self._ahead = {blob.id: blob.data for blob in self._repository.read_objects(wanted) if blob}

    def read_any(self, path: str) -> bytes | None:
        for _ in range(_MAX_LINK_HOPS):
            entry = self.listing.get(path)
            if not entry or entry.mode == SUBMODULE:
                break
            if entry.mode != FILE_LINK:
                return self._repository.blob(entry.id, path)
            path = self._link_target(path, entry.id)
        return None

    def under(self, folder: str) -> list[str]:
        return list(self.listing.under(folder))

    def named(self, name: str) -> list[str]:
        return [path for path in self.ending(name) if posixpath.basename(path) == name]

    def ending(self, suffix: str) -> list[str]:
        return list(self.listing.ending(suffix))

    def attached(self) -> Mapping[str, Reader]:
        return self._attached

    def remote_corners(self) -> Mapping[str, Reader]:
        return self.checkout.corners

    def pins(self) -> Mapping[str, str]:
        entries = {**self.listing.with_mode(SUBMODULE), **self.listing.with_mode(FILE_LINK)}
        return {path: entry.id for path, entry in entries.items()}

    def absent_submodules(self) -> list[str]:
        self.attached()  # which finds them
        return self._absent

    @cached_property
    def _attached(self) -> dict[str, Reader]:
        found = dict(self.checkout.vendored)
        for folder, entry in self.listing.with_mode(SUBMODULE).items():
            found.update(self._submodule(folder, entry.id))
        folder_links = {link: it for link, it in self.listing.with_mode(FILE_LINK).items() if link not in self.links}
        if not folder_links:
            return found
        known: dict[str, Reader] = {**found, **{path: partial(self.read, path) for path in self.ids}}
        for link, entry in folder_links.items():
            target = self._link_target(link, entry.id)
            prefix = "" if target == "." else f"{target}/"
            inner = {f"{link}/{path[len(prefix) :]}": read for path, read in known.items() if path.startswith(prefix)}
            found.update(inner or self.checkout.on_disk([link], skip_tooling=True))
        return found

    def _submodule(self, folder: str, commit: str) -> Mapping[str, Reader]:
        """The submodule as this side pins it, else as it is checked out, unless that is known to be another commit."""
        repository = self._repository.submodule(folder)
        if repository and repository.commit(commit):
            inner = Checkout(repository).at(commit)
            readers: dict[str, Reader] = {**inner.attached(), **{path: partial(inner.read, path) for path in inner.ids}}
            return {f"{folder}/{path}": read for path, read in readers.items()}
        if not repository:
            self._absent.append(folder)
        checked_out = self.checkout.on_disk([folder])
        today = self._repository.index.get(folder)
        if today and today.mode == SUBMODULE and today.id != commit:
            return dict.fromkeys(checked_out, partial(_refuse_other_pin, folder, commit))
        return checked_out


class IndexSnapshot(TrackedSnapshot):
    searched_from = 100  # files; fewer are read in less time than git takes to start
    _gathered = False

    def __init__(self, checkout: Checkout, label: str = "the index") -> None:
        super().__init__(label, checkout, checkout.repository.index)

    def _overlay(self) -> None:
        if conflicted := [path for path in self.listing.unmerged() if path.endswith(".proto")]:
            raise CannotJudge(f"{conflicted[0]} has an unresolved merge conflict", "resolve it and `git add` the file")

    def skim(self, path: str) -> bytes:
        """The disk is several times quicker than git's compressed objects."""
        if path not in self.checkout.status and path not in self.links:
            with contextlib.suppress(Unreadable):
                return read_disk(self.root, path)
        if not self._gathered:
            self._gathered = True
            sparse = (other for other, state in self.checkout.status.items() if state == "sparse" and other in self.ids)
            self._repository.gather(self.ids[other] for other in sparse if other not in self._on_disk)
        return self.read(path)

    def search(self, words: Collection[str]) -> set[str] | None:
        found = self._repository.search_disk(words) if len(self.ids) > self.searched_from else None
        return None if found is None else self.ids.keys() & {*found, *self._unsearched(), *self.links}

    def _unsearched(self) -> Iterable[str]:
        """The files for which a search of the disk does not speak."""
        return self.checkout.status


class WorkTreeSnapshot(IndexSnapshot):
    """The index, with the edits and the new files that are on disk."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout, "the work tree")

    def _overlay(self) -> None:
        for path, state in self.checkout.status.items():
            file = self.root / path
            if not path.endswith(".proto") or (state == "sparse" and not file.exists()):
                continue
            if state == "untracked" and _TOOLING_FOLDER.search(path):  # an environment that nobody told git to ignore
                continue
            if not path.isascii() and sys.getfilesystemencoding() != "utf-8":  # it would pass for absent
                raise cannot_name(path)
            self.links.pop(path, None)
            if file.is_symlink():
                self.ids.pop(path, None)
                self.links[path] = _relative_to_link(path, file.readlink().as_posix())
            elif file.is_file():
                self._take_from_disk(path, path)
            else:
                self.ids.pop(path, None)

    def _unsearched(self) -> Iterable[str]:
        unread = [path for path, state in self.checkout.status.items() if state != "changed"]
        return [*unread, *self.listing.schema_links()]  # git also skips a file that has replaced a link

    def read_any(self, path: str) -> bytes | None:
        if (data := read_if_present(self.root, path)) is not None:
            return data
        sparse = self.listing.get(path) and self._repository.disk_status(f":(literal){path}").get(path) == "sparse"
        return super().read_any(path) if sparse else None

    def under(self, folder: str) -> list[str]:
        status = self._repository.disk_status(f":(literal){folder}") if self._repository.is_sparse else {}
        left_out = (path for path, state in status.items() if state == "sparse")
        return sorted({*DiskSnapshot(self.root).under(folder), *left_out})

    def ending(self, suffix: str) -> list[str]:
        changed = [path for path in self.checkout.status if path.endswith(suffix)]
        deleted = {path for path in changed if self.read_any(path) is None}
        return [path for path in dict.fromkeys(super().ending(suffix) + changed) if path not in deleted]

    def pins(self) -> Mapping[str, str]:
        return {**super().pins(), **dict.fromkeys(self._moved_submodules, "as checked out")}

    @cached_property
    def _moved_submodules(self) -> list[str]:
        submodules = self.listing.with_mode(SUBMODULE)
        return self._repository.moved_submodules(submodules) if submodules else []

    def _submodule(self, folder: str, commit: str) -> Mapping[str, Reader]:
        return self.checkout.on_disk([folder]) or super()._submodule(folder, commit)


def _refuse_other_pin(folder: str, commit: str) -> bytes:
    """Only when a file of it is needed. Today's in its place would hide what the update changed."""
    fetch = shell.command("git", "-C", folder, "fetch", "origin", commit)
    raise Unreadable(
        f"the submodule {folder} lacks the commit {commit[:12]}, at which one side pins it",
        f"run `{fetch}` (in GitHub Actions, set `fetch-depth: 0`)",
    )


def _relative_to_link(link: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), target))
