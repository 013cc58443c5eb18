"""A finding's identity across runs, by which code hosts tell a new one from a known one."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator

from proto_guard.findings.finding import Finding


def fingerprinted(findings: Iterable[Finding]) -> Iterator[tuple[Finding, str]]:
    """Lines and baselines are left out, because they move. Hosts drop duplicates, so repeats are numbered."""
    seen: Counter[str] = Counter()
    for finding in findings:
        identity = json.dumps([finding.rule, finding.path, finding.symbol, finding.change])
        seen[identity] += 1
        yield finding, hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
