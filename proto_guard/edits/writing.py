"""Writes several of the user's files together: all of them, or none."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.files import read_if_present, write_atomically


class Edit(NamedTuple):
    file: Path
    before: bytes | None  # None for a new file
    after: bytes | None  # None deletes it


def write_all(edits: Sequence[Edit]) -> None:
    for edit in edits:
        if read_if_present(edit.file.parent, edit.file.name) != edit.before:
            raise CannotJudge(f"nothing was written, because {edit.file} changed meanwhile", "run this again")
    done: list[Edit] = []
    try:
        for edit in edits:
            _put(edit.file, edit.after)
            done.append(edit)
    except BaseException:  # an interrupt too
        for edit in done:
            _put(edit.file, edit.before)
        raise


def _put(file: Path, data: bytes | None) -> None:
    if data is None:
        file.unlink()
    else:
        write_atomically(file, data)
