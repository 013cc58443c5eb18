"""SARIF 2.1.0, for code scanning."""

import re
from collections import Counter
from typing import Any
from urllib.parse import quote

from proto_guard import __version__
from proto_guard.console import printable
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.fingerprints import fingerprinted
from proto_guard.report.json import dump, finding_data
from proto_guard.report.order import gravest_first
from proto_guard.report.phrases import account, summary
from proto_guard.rules import RULES

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MOST_RESULTS = 25_000  # GitHub refuses a report that has more


def render(verdict: Verdict) -> str:
    kept = sorted(fingerprinted(verdict.findings), key=lambda pair: gravest_first(pair[0]))[:MOST_RESULTS]
    rules = sorted({finding.rule for finding, _ in kept})
    notices = dict.fromkeys(filter(None, [omission(verdict), *verdict.notices]))
    notifications = [{"level": "warning", "message": _message(notice)} for notice in notices]
    notifications += [{"level": "note", "message": _message(summary(verdict))}] if verdict.approved else []
    run = {
        "tool": {"driver": {"name": "proto-guard", "version": __version__, "rules": list(map(_rule, rules))}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, fingerprint, rules.index(finding.rule), verdict.blocks(finding))
            for finding, fingerprint in kept
        ],
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def omission(verdict: Verdict) -> str | None:
    """A sentence about the findings that do not fit, if there are any."""
    left_out = sorted(verdict.findings, key=gravest_first)[MOST_RESULTS:]
    if not left_out:
        return None
    kinds = Counter(f"{it.severity}s" if it.waived is None else "waived" for it in left_out)
    counts = ", ".join(f"{kind}: {count:,}" for kind, count in kinds.items())
    return (
        f"the SARIF report holds the {MOST_RESULTS:,} most severe of {len(verdict.findings):,} findings, because "
        f"code scanning takes no more (left out: {counts}); `--format json` lists them all"
    )


def _rule(rule_id: str) -> dict[str, Any]:
    rule = RULES[rule_id]
    return {
        "id": rule_id,
        "shortDescription": _message(rule_id.replace("-", " ").capitalize()),
        "fullDescription": _message(rule.why),
        "help": _message(rule.fix, f"For an example, run: proto-guard explain {rule_id}"),
        "defaultConfiguration": {"level": "error" if rule.blocks else "warning"},
    }


def _result(finding: Finding, fingerprint: str, rule_index: int, blocks: bool) -> dict[str, Any]:
    data = finding_data(finding)
    waivers = [] if finding.waived is None else [finding.waived]
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        # Not every viewer honours suppressions, and a waived break must not fail those that do not.
        "level": "note" if waivers else finding.severity,
        "message": _message(*account(finding, blocks)),
        "locations": [_location(finding)],
        "partialFingerprints": {"protoGuardChange/v1": fingerprint},
        "suppressions": [{"kind": "external", "status": "accepted", "justification": reason} for reason in waivers],
        "properties": {key: data[key] for key in ("level", "readers", "change", "baselines", "witness")},
    }


def _location(finding: Finding) -> dict[str, Any]:
    # Code scanning needs a region, so a finding about a whole file, such as a deleted one, is put on line 1.
    region = {"startLine": finding.line or 1, "startColumn": finding.column, "endColumn": finding.end_column}
    physical = {
        "artifactLocation": {"uri": quote(finding.path, errors="surrogateescape")},
        "region": {key: value for key, value in region.items() if value},
    }
    return {"physicalLocation": physical, "logicalLocations": [{"fullyQualifiedName": finding.symbol}]}


def _message(*lines: str) -> dict[str, str]:
    """Even in plain text, SARIF reads {0} as a placeholder and [text](target) as a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", "\n".join(map(printable, lines)))
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}
