"""The rules' records, for people and for programs. docs/reference/rules.md is the Markdown form."""

from __future__ import annotations

import textwrap

from proto_guard.report.json import VERSION, dump
from proto_guard.rules.record import Rule

_INTRODUCTION = """\
# Rules

<!-- Written by `make docs` from the rule records. Edit those, not this page. -->

A rule's level is the first that it can break; a finding has the level at which that change really breaks.
Examples are proto3, in package `depot` and file `depot.proto`, unless they say otherwise.
`proto-guard explain RULE` shows one rule in the terminal.
"""


def _table(rules: list[Rule]) -> str:
    width = max(len(rule.id) for rule in rules)
    lines = []
    for rule in rules:
        gist = textwrap.shorten(rule.why, 70, placeholder=" ...")
        lines.append(f"{rule.id:<{width}}  {rule.level:<7}  {_severity(rule):<7}  {gist}")
    return "\n".join(lines)


def _data(rules: list[Rule]) -> str:
    keys = ("id", "level", "why", "fix", "before", "after")
    records = [{key: getattr(rule, key) for key in keys} | {"severity": _severity(rule)} for rule in rules]
    return dump({"version": VERSION, "rules": records}).removesuffix("\n")


def _severity(rule: Rule) -> str:
    return "error" if rule.blocks else "warning"


def explanation(rule: Rule) -> str:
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


RENDERERS = {"text": _table, "json": _data, "markdown": _page}
