"""The real text of a schema that a clean filter scrambled on its way into git, as git-crypt and Git LFS do."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from proto_guard.errors import Unreadable
from proto_guard.files import diagnose_text, to_utf8
from proto_guard.leftovers import scratch_folder
from proto_guard.sources.git_process import Command
from proto_guard.sources.listing import decode_path, encode_path

_STATEMENT = re.compile(
    rb"(?m)^[ \t]*(?:(?:syntax|edition)\s*=|(?:package|import|option|message|enum|service|extend)[ \t]+[\w\"'(.])"
)
_COMMENT = re.compile(rb"//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_NO_FILTER = ("unspecified", "unset", "set")


class StoredSchema:
    """`location` holds the variables that lead git to the repository."""

    def __init__(self, root: Path, location: Mapping[str, str], blob_id: str, path: str) -> None:
        self._root = root
        self._location = location
        self._blob_id = blob_id
        self._path = path

    def real_text(self, stored: bytes, read_beside: Callable[[str], bytes | None] | None) -> bytes:
        """`read_beside` gives the other files of its snapshot."""
        if _looks_like_a_schema(stored):
            return stored
        smudged = self._smudged(self._root, self._location)
        if smudged is None and read_beside:
            smudged = self._smudged_as_then(read_beside)
        return stored if smudged is None else smudged

    def _smudged_as_then(self, read_beside: Callable[[str], bytes | None]) -> bytes | None:
        """The filter may have been dropped since. git reads attributes from a work tree, so it is given one."""
        names = [str(folder / ".gitattributes") for folder in PurePosixPath(self._path).parents]
        attributes = {name: read_beside(name) or b"" for name in names}
        if not any(b"filter" in text for text in attributes.values()) or ".." in self._path.split("/"):
            return None
        with contextlib.ExitStack() as cleanup:
            folder = scratch_folder(cleanup)
            for name, text in attributes.items():
                file = Path(folder, name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text)
            return self._smudged(Path(folder), {**self._location, "GIT_WORK_TREE": folder})

    def _smudged(self, folder: Path, location: Mapping[str, str]) -> bytes | None:
        """None if no filter applies."""
        question = Command(folder, ("check-attr", "-z", "--stdin", "filter"), location)
        name = decode_path(question.output(encode_path(f"./{self._path}\0"))).split("\0")[2]
        if name in _NO_FILTER:
            return None
        command = Command(folder, ("cat-file", "--filters", f"--path={self._path}", self._blob_id), location)
        text = command.attempt()
        # Unless the filter is `required`, git gives back what is stored when it fails or is not set up.
        if text is not None and _looks_like_a_schema(text):
            return text
        named = diagnose_text(self._path, text or b"")
        why = command.complaint or (named.cause if named else "its output is not a schema")
        raise Unreadable(
            f"{self._path} is stored through the git filter `{name}`, which did not restore its text: {why}",
            f"set up `filter.{name}.smudge` in this clone, and unlock the repository if it is encrypted",
        )


def _looks_like_a_schema(data: bytes) -> bool:
    """Also one with mistakes, or with only comments."""
    text = to_utf8(data)
    if b"\0" in text:
        return False
    code = _COMMENT.sub(b"\n", text)
    return not code.strip() or bool(_STATEMENT.search(code))
