"""Writes the files of a `waivers` folder: each one reason, and the breaks that it approves."""

from __future__ import annotations

import datetime
import itertools
import re
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

from proto_guard.config.load import WAIVER_FORMAT
from proto_guard.edits.writing import Edit
from proto_guard.files import inside
from proto_guard.waivers.tables import Entry, allow_tables, quoted

_LONGEST_SLUG = 40


def waiver_file(root: Path, folder: str, reason: str, entries: Sequence[Entry], taken: Collection[Path] = ()) -> Edit:
    """A new one, whose name no other branch gives to other waivers. The entries have no reason of their own."""
    data = f"format = {WAIVER_FORMAT}\nreason = {quoted(reason)}\n\n{allow_tables(entries)}".encode()
    slug = "-".join(re.findall(r"[a-z0-9]+", reason.lower()))[:_LONGEST_SLUG].strip("-")
    stem = "-".join(filter(None, (datetime.date.today().isoformat(), slug, f"{zlib.crc32(data):08x}")))
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    files = (inside(root, f"{folder}/{name}.toml") for name in names)
    return Edit(next(file for file in files if not file.exists() and file not in taken), None, data)
