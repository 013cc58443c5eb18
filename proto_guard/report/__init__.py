"""Output formats. Each is one module with `render(verdict) -> str`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from proto_guard.findings.finding import Verdict

FORMATS = ("text", "json", "github", "sarif", "junit", "gitlab", "markdown")


def render(verdict: Verdict, format: str) -> str:
    return str(importlib.import_module(f"{__name__}.{format}").render(verdict))
