"""The four levels of strictness and the readers that a policy protects."""

from typing import Final, Literal

Level = Literal["wire", "json", "package", "source"]
Side = Literal["new", "old"]
Readers = Literal["both", "new", "old"]
JsonReaders = Literal["lenient", "strict"]
Severity = Literal["error", "warning"]

LEVELS: Final[tuple[Level, ...]] = ("wire", "json", "package", "source")
READERS: Final[tuple[Readers, ...]] = ("both", "new", "old")
JSON_READERS: Final[tuple[JsonReaders, ...]] = ("lenient", "strict")
SEVERITIES: Final[tuple[Severity, ...]] = ("error", "warning")
USES: Final = {  # by who reads the messages
    "api": "other people's code",
    "services": "your own services",
    "storage": "the program that stored them",
}
RANK: Final[dict[Level, int]] = {level: rank for rank, level in enumerate(LEVELS)}
