"""Either side of a comparison, from any source."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from proto_guard.checker.options import Options
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Incoming
from proto_guard.files import path_inside
from proto_guard.reading import DESCRIPTOR_SET, read_whole
from proto_guard.sources.described import DescribedSnapshot, ServerSnapshot, is_server, read_descriptor_set
from proto_guard.sources.snapshot import FolderSnapshot, LoneFileSnapshot, Snapshot

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


class Version(NamedTuple):
    """The fields after `commit` are a baseline's, and `Revision` says what they mean."""

    label: str
    snapshot: Snapshot
    commit: str | None = None
    is_release: bool = False
    incoming: tuple[Incoming, ...] = ()
    spec: str = ""
    target: str = ""
    is_past: bool = False


def open_version(place: str, options: Options, notices: list[str]) -> Version:
    """A server, a folder, an archive, a .proto file or a descriptor set."""
    if is_server(place):
        from proto_guard.sources.reflection import reflect

        reported = reflect(place, options.headers, options.timeout)
        notices += reported.notices
        return Version(place, ServerSnapshot(place, reported.files))
    path = options.folder / place
    if not place:  # as an unset variable leaves it
        raise CannotJudge("a path is empty", "write `.` for the current folder")
    if path.is_dir():
        return Version(place, FolderSnapshot(path))
    if not path.exists():
        raise CannotJudge(f"{place} does not exist", "give a .proto file, a folder, an archive or a descriptor set")
    if path.name.lower().endswith(_ARCHIVES):
        from proto_guard.sources.archive import ArchiveSnapshot

        return Version(place, ArchiveSnapshot(path, place, notices))
    if path.suffix.lower() == ".proto":
        return Version(place, LoneFileSnapshot(path))
    return Version(place, read_descriptor_set(place, read_whole(path, DESCRIPTOR_SET, place)))


def version_in_memory(label: str, files: FileDescriptorSet) -> Version:
    """Through its bytes, so that the caller's message is left alone and may come from any pool."""
    if not files.file:
        return Version(label, DescribedSnapshot(label, ()))
    return Version(label, read_descriptor_set(label, files.SerializePartialToString()))


def leave_out_nested(old: Version, new: Version) -> None:
    """A folder that lies in the other side is no part of it. Nor is the folder that wraps an archive."""
    for inner, outer in ((old.snapshot, new.snapshot), (new.snapshot, old.snapshot)):
        inner.unwrap(outer)
        both_folders = isinstance(inner, FolderSnapshot) and isinstance(outer, FolderSnapshot)
        if both_folders and (folder := path_inside(inner.root, outer.root)):
            outer.ids = {path: id for path, id in outer.ids.items() if not path.startswith(f"{folder}/")}
