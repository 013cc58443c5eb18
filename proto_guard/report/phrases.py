"""Wording that the formats share."""

from collections.abc import Sequence

from proto_guard.findings.finding import Verdict

_NAMED_BASELINES = 6


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def baseline_names(labels: Sequence[str]) -> str:
    if len(labels) <= _NAMED_BASELINES:
        return ", ".join(labels)
    return f"{', '.join(labels[:3])}, ... {', '.join(labels[-2:])}: {len(labels)} baselines"


def summary(verdict: Verdict) -> str:
    """The result in one line."""
    standing = [finding for finding in verdict.findings if finding.waived is None]
    errors = sum(finding.severity == "error" for finding in standing)
    parts = [count(errors, "breaking change") if errors else "no breaking changes"]
    if len(standing) > errors:
        parts.append(count(len(standing) - errors, "warning"))
    if len(verdict.findings) > len(standing):
        parts.append(f"{len(verdict.findings) - len(standing)} waived")
    against = f" against {baseline_names(verdict.baselines)}" if verdict.baselines else ", with no baseline"
    return f"{', '.join(parts)} ({count(verdict.changed_files, 'changed file')}{against}, level {verdict.level})"
