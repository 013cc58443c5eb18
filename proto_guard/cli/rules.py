"""`proto-guard rules`."""

from proto_guard.report.rules import RENDERERS
from proto_guard.rules import RULES


def run(format: str) -> int:
    print(RENDERERS[format]([RULES[name] for name in sorted(RULES)]))
    return 0
