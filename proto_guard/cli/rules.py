"""`proto-guard rules` and `proto-guard explain`. docs/rules.md is the output of `rules --format markdown`."""

from __future__ import annotations

import json
import textwrap
from argparse import Namespace

from proto_guard.config.load import check_rule
from proto_guard.rules import RULES
from proto_guard.rules.record import Rule

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the rule records. Edit those, not this page. -->

A rule's level is the first that it can break; a finding has the level at which that change really breaks.
Examples are proto3, in package `depot` and file `depot.proto`, unless they say otherwise.
`proto-guard explain RULE` shows one rule in the terminal.
"""


def run(arguments: Namespace) -> int:
    rules = [RULES[name] for name in sorted(RULES)]
    if arguments.command == "explain":
        print(_explanation(RULES[check_rule(arguments.rule, "explain")]))
    elif arguments.format == "json":
        keys = ("id", "level", "why", "fix", "before", "after")
        records = [{key: getattr(rule, key) for key in keys} | {"severity": _severity(rule)} for rule in rules]
        print(json.dumps({"version": 1, "rules": records}, indent=2))
    elif arguments.format == "markdown":
        print(_page(rules))
    else:
        width = max(len(rule.id) for rule in rules)
        for rule in rules:
            gist = textwrap.shorten(rule.why, 70, placeholder=" ...")
            print(f"{rule.id:<{width}}  {rule.level:<7}  {_severity(rule):<7}  {gist}")
    return 0


def _severity(rule: Rule) -> str:
    return "error" if rule.blocks else "warning"


def _explanation(rule: Rule) -> str:
    examples = (
        f"{label}:\n{textwrap.indent(text, '    ')}" for label, text in (("before", rule.before), ("after", rule.after))
    )
    heading = f"{rule.id} ({_severity(rule)}, from level {rule.level})"
    return "\n\n".join([heading, textwrap.fill(rule.why, 100), *examples, textwrap.fill(f"fix: {rule.fix}", 100)])


def _page(rules: list[Rule]) -> str:
    rows = (f"| [{rule.id}](#{rule.id}) | `{rule.level}` | {_severity(rule)} |" for rule in rules)
    sections = (
        f"## {rule.id}\n\n{rule.why}\n\n"
        f"```proto\n// before\n{rule.before}\n\n// after\n{rule.after}\n```\n\n**Fix.** {rule.fix}"
        for rule in rules
    )
    return "\n".join([_INTRODUCTION, "| rule | level | severity |\n|---|---|---|", *rows, "", "\n\n".join(sections)])
