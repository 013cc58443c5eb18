"""The JSON format. Programs read it, so keys are only ever added."""

import json
from typing import Any

from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.phrases import summary

VERSION = 1
_KEYS = (
    "rule", "severity", "level", "readers", "symbol", "change", "path", "line", "column", "baselines",
    "message", "fix", "waived", "shipped", "languages",
)  # fmt: skip


def finding_data(finding: Finding) -> dict[str, Any]:
    return {key: getattr(finding, key) for key in _KEYS} | {"witness": finding.witness and finding.witness._asdict()}


def render(verdict: Verdict) -> str:
    document = {
        "version": VERSION,
        "findings": [finding_data(finding) for finding in verdict.findings],
        "notices": list(verdict.notices),
        "hints": list(verdict.hints),
        "baselines": list(verdict.baselines),
        "unjudged": list(verdict.unjudged),
        "approved": verdict.approved,
        "loosened": list(verdict.loosened),
        "summary": summary(verdict),
    }
    return dump(document)


def dump(document: object) -> str:
    """JSON in ASCII. A file name that is not UTF-8 holds lone surrogates, which strict parsers refuse."""
    return json.dumps(_well_formed(document), indent=2) + "\n"


def _well_formed(value: object) -> object:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {key: _well_formed(inner) for key, inner in value.items()}
    return [_well_formed(inner) for inner in value] if isinstance(value, list | tuple) else value
