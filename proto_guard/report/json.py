"""The JSON format. Programs read it, so keys are only ever added."""

import json
from typing import Any

from proto_guard.findings.finding import Finding, Verdict

VERSION = 1
_KEYS = (
    "rule", "severity", "level", "readers", "symbol", "change", "path", "line", "column", "baselines",
    "message", "fix", "waived",
)  # fmt: skip


def finding_data(finding: Finding) -> dict[str, Any]:
    return {key: getattr(finding, key) for key in _KEYS} | {"witness": finding.witness and finding.witness._asdict()}


def render(verdict: Verdict) -> str:
    document = {
        "version": VERSION,
        "findings": [finding_data(finding) for finding in verdict.findings],
        "notices": list(verdict.notices),
        "hints": list(verdict.hints),
    }
    return json.dumps(document, indent=2) + "\n"
