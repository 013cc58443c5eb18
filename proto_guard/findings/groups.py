"""Findings that have one cause, such as the messages that one refactor moved."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.findings.finding import Finding
from proto_guard.rules import RULES

MANY = 4  # fewer are as quickly read one by one


def grouped(findings: Sequence[Finding]) -> list[list[Finding]]:
    """In their order. The same change in one file has one cause, and so have all moves of one kind."""
    by_cause: dict[object, list[Finding]] = {}
    for finding in findings:
        by_cause.setdefault(_cause(finding), []).append(finding)
    groups = []
    for finding in findings:
        alike = by_cause[_cause(finding)]
        if len(alike) < MANY:
            groups.append([finding])
        elif finding is alike[0]:
            groups.append(alike)
    return groups


def _cause(finding: Finding) -> object:
    what = None if RULES[finding.rule].relocates else (finding.change, finding.path)
    return finding.rule, what, finding.severity, finding.waived, finding.never_shipped, finding.baselines
