"""GitLab's Code Quality report."""

from proto_guard.console import printable
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.fingerprints import fingerprinted
from proto_guard.report.json import dump
from proto_guard.report.phrases import advice, count


def render(verdict: Verdict) -> str:
    tally = [f"this change has {count(verdict.approved, 'approved break')}"]  # the format has no summary
    issues = [
        {
            "description": printable(
                "; ".join([finding.headline, *advice(finding, blocks=False), *tally * verdict.is_approved(finding)])
            ),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _severity(finding),
            # A line is required, even for a file that is gone.
            "location": {"path": finding.path, "lines": {"begin": finding.line or 1}},
        }
        for finding, fingerprint in fingerprinted(verdict.findings)
    ]
    return dump(issues)


def _severity(finding: Finding) -> str:
    if finding.waived is not None:
        return "info"
    return "critical" if finding.severity == "error" else "minor"
