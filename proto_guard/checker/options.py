"""What the flags, or the arguments of an API call, said."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from proto_guard.levels import JsonReaders, Level, Readers, Severity

DEFAULT_TIMEOUT = 10.0


class Options(NamedTuple):
    """What is None or empty is left to the configuration."""

    folder: Path = Path()  # where the run starts, and with it every relative path below
    level: Level | None = None
    readers: Readers | None = None
    languages: Sequence[str] = ()
    json_readers: JsonReaders | None = None
    fail_on: Severity | None = None
    config: Path | None = None
    imports: Sequence[Path] = ()
    against: Sequence[str] = ()
    shipped: Sequence[str] = ()
    paths: Sequence[Path] = ()
    staged: bool = False
    all_files: bool = False
    headers: Sequence[str] = ()  # for servers, as is the timeout
    timeout: float = DEFAULT_TIMEOUT
