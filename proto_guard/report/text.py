"""The format for people at a terminal."""

import sys
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial

from proto_guard.console import printable, wants_colour
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.findings.groups import MANY, grouped
from proto_guard.report.phrases import advice, beyond, effect, place, summary

_COLOURS = {"error": "1;31", "warning": "1;33", "waived": "1;36", "margin": "34", "passed": "32"}


def render(verdict: Verdict) -> str:
    coloured = wants_colour(sys.stdout)

    def paint(role: str, text: str) -> str:
        return f"\033[{_COLOURS[role]}m{text}\033[0m" if coloured else text

    lines = []
    groups = grouped(verdict.findings)
    for finding, *others in groups:
        role = "waived" if finding.waived is not None else finding.severity
        lines.append(f"{paint(role, f'{role}[{finding.rule}]')}: {printable(finding.headline)}")
        for margin, text in _details(finding, others, verdict.blocks(finding), partial(paint, role)):
            lines.append(f"{paint('margin', margin)} {text}".rstrip())
        lines.append("")
    lines += (f"hint: {printable(hint)}" for hint in verdict.hints)
    if sum(verdict.blocks(group[0]) for group in groups) >= MANY:
        lines.append(printable(f'hint: if they are all meant, run `{verdict.findings[0].accept} --reason "REASON"`'))
    if verdict.beyond:
        lines.append(beyond(verdict))
    lines.append(paint("passed" if verdict.ok else "error", printable(f"proto-guard: {summary(verdict)}")))
    return "\n".join(lines) + "\n"


def _details(
    finding: Finding, others: list[Finding], blocks: bool, highlight: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    gutter = " " * max(2, len(str(finding.line or "")) + 1)
    yield f"{gutter}-->", printable(f"{place(finding)}   ({effect(finding)})")
    if finding.source_line and finding.column and finding.end_column:
        before, through = (_width(finding.source_line[: column - 1]) for column in (finding.column, finding.end_column))
        yield f"{gutter} |", ""
        yield f"{finding.line:>{len(gutter)}} |", _shown(finding.source_line)
        yield f"{gutter} |", highlight(" " * before + "^" * max(1, through - before))
    yield from ((f"{gutter} =", printable(note)) for note in advice(finding, blocks, others))


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    visible = [char for char in _shown(text) if not unicodedata.combining(char)]
    return len(visible) + sum(unicodedata.east_asian_width(char) in "WF" for char in visible)
