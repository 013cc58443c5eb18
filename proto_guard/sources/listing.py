"""What git prints for a tree or an index, searched as raw text so that a huge one costs little."""

from __future__ import annotations

from typing import NamedTuple

FILE_LINK, SUBMODULE = "120000", "160000"


class Entry(NamedTuple):
    mode: str
    id: str


class Listing:
    """Records are `mode type id<TAB>path` from ls-tree, or `mode id stage<TAB>path` from ls-files."""

    def __init__(self, raw: bytes) -> None:
        self._raw = "\0" + decode_path(raw)
        first = self._raw[1:100].partition("\t")[0].split(" ")
        self._is_index = len(first[-1]) == 1
        # A search reads the whole text, which is too slow for each of thousands of fixtures.
        self._folders: set[str] = set()
        self._in_folders: dict[str, Entry] = {}

    def _records(self, needle: str) -> list[tuple[str, str, str]]:
        """(head, tab, path) of each record that holds the needle, in which NUL marks a record's start or end."""
        raw, records = self._raw, []
        at = raw.find(needle)
        while at >= 0:
            end = raw.index("\0", at + 1)
            records.append(raw[raw.rfind("\0", 0, at + 1) + 1 : end].partition("\t"))
            at = raw.find(needle, end)
        return records

    def _id(self, head: str) -> str:
        return head[7:-2] if self._is_index else head.rpartition(" ")[2]

    def _matching(self, needle: str) -> dict[str, Entry]:
        return {path: Entry(head[:6], self._id(head)) for head, _, path in self._records(needle)}

    def paths(self) -> list[str]:
        return [record.partition("\t")[2] for record in self._raw.split("\0")[1:-1]]

    def file_ids(self, suffix: str) -> dict[str, str]:
        """Of the plain files with this ending."""
        return {path: self._id(head) for head, _, path in self._records(f"{suffix}\0") if head.startswith("100")}

    def ending(self, suffix: str) -> dict[str, Entry]:
        return self._matching(f"{suffix}\0")

    def under(self, folder: str) -> dict[str, Entry]:
        entries = self._matching(f"\t{folder}/")
        self._folders.add(folder)
        self._in_folders.update(entries)
        return entries

    def moved(self, folder: str, name: str) -> Listing:
        """Only the files of one folder, as if it had another name."""
        records = (f"{head}\t{name}{path.removeprefix(folder)}\0" for head, _, path in self._records(f"\t{folder}/"))
        return Listing(encode_path("".join(records)))

    def get(self, path: str) -> Entry | None:
        if is_within_any(path.rpartition("/")[0], self._folders):
            return self._in_folders.get(path)
        return self._matching(f"\t{path}\0").get(path)

    def with_mode(self, mode: str) -> dict[str, Entry]:
        return self._matching(f"\0{mode} ")

    def schema_links(self) -> dict[str, Entry]:
        return {path: entry for path, entry in self.with_mode(FILE_LINK).items() if path.endswith(".proto")}

    def unmerged(self) -> list[str]:
        """In an index: the paths with conflicts."""
        records = (record for stage in "123" for record in self._records(f" {stage}\t"))
        return sorted({path for head, _, path in records if not head.endswith(" 0")})


def is_within_any(path: str, folders: set[str]) -> bool:
    """Whether the path is one of the folders or lies in one."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return bool(path)


def decode_path(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def encode_path(path: str) -> bytes:
    return path.encode("utf-8", "surrogateescape")
