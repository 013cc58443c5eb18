"""What `init` does with one file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Step(NamedTuple):
    path: str
    outcome: str
    data: bytes | None = None  # None leaves the file alone
    warnings: Sequence[str] = ()

    def edited(self, outcome: str, data: bytes) -> Step:
        return self._replace(outcome=f"{self.outcome}; {outcome}" if self.data else outcome, data=data)

    def warning(self, text: str) -> Step:
        return self._replace(warnings=[*self.warnings, text])
