"""Go's generator: protoc-gen-go, or gogo's where a file imports gogoproto."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.languages import go
from proto_guard.languages.names import Generator
from proto_guard.schema.model import File
from proto_guard.schema.option_libraries import GOGOPROTO


def _gogo(files: Sequence[File]) -> Generator | None:
    """It knows no editions."""
    if not GOGOPROTO.is_comparable(*files) or any(file.uses_editions for file in files):
        return None

    from proto_guard.languages import gogo

    return gogo.GENERATOR


GENERATOR = go.GENERATOR._replace(replacement=_gogo)
