"""`proto-guard explain`."""

from proto_guard.config.load import check_rule
from proto_guard.report.rules import explanation
from proto_guard.rules import RULES


def run(rule: str) -> int:
    print(explanation(RULES[check_rule(rule, "explain")]))
    return 0
