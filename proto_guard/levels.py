"""The four levels of strictness and the readers that a policy protects."""

from typing import Final, Literal

Level = Literal["wire", "json", "package", "source"]
Side = Literal["new", "old"]
Readers = Literal["both", "new", "old"]
Severity = Literal["error", "warning"]

LEVELS: Final[tuple[Level, ...]] = ("wire", "json", "package", "source")
READERS: Final[tuple[Readers, ...]] = ("both", "new", "old")
SEVERITIES: Final[tuple[Severity, ...]] = ("error", "warning")
RANK: Final[dict[Level, int]] = {level: rank for rank, level in enumerate(LEVELS)}
