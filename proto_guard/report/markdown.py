"""Markdown, for a job summary or a comment on a pull request."""

from collections.abc import Sequence

from proto_guard.config.settings import Waiver
from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.report.markup import code, escape, with_commands
from proto_guard.report.phrases import effect, place, summary, way_to_waive

Section = tuple[str, Sequence[str]]  # a heading and its list items
_ROOM_PER_SECTION = 200  # for its heading, and the line that counts what was left out
_LONGEST_TITLE = 1000


def render(verdict: Verdict) -> str:
    return document(summary(verdict), sections(verdict))


def sections(verdict: Verdict) -> list[Section]:
    """In the order in which they deserve space."""
    entries: dict[str, list[str]] = {"error": [], "warning": [], "waived": []}
    for finding in verdict.findings:
        kind = finding.severity if finding.waived is None else "waived"
        entries[kind].append(_entry(finding, verdict.blocks(finding)))
    beyond = set(verdict.beyond)
    used = {waiver for finding in verdict.findings for waiver in finding.waivers}
    return [
        ("Notices", [with_commands(notice) for notice in dict.fromkeys([*verdict.notices, *verdict.hints])]),
        ("Breaking changes", entries["error"]),
        ("New waivers", [_waiver(it, it in used) for it in verdict.new_waivers]),
        ("Warnings", entries["warning"]),
        ("Waived", entries["waived"]),
        ("Breaking only at a stricter level", [_change(it) for it in verdict.beyond]),
        ("Safe changes", [_change(it) for it in verdict.safe_changes if it not in beyond]),
    ]


def document(title: str, parts: Sequence[Section], limit: float = float("inf")) -> str:
    """Whole items are left out, and counted, to stay within `limit` bytes."""
    lines = [f"## proto-guard: {escape(title[:_LONGEST_TITLE])}"]
    room = limit - len(lines[0].encode()) - _ROOM_PER_SECTION * len(parts)
    for heading, items in parts:
        if not items:
            continue
        lines += ["", f"### {heading}", ""]
        left_out = 0
        for item in items:
            size = len(item.encode()) + len("- \n")
            if size > room:
                left_out += 1
            else:
                lines.append(f"- {item}")
                room -= size
        if left_out:
            lines.append(f"- ... and {left_out} more, for which there is no room here")
    return "\n".join(lines) + "\n"


def _change(change: SafeChange) -> str:
    return f"{escape(change.message)} ({code(change.path)})"


def _waiver(waiver: Waiver, is_used: bool) -> str:
    named = " ".join(filter(None, (waiver.symbol, waiver.change)))
    lines = [f"{code(named)} ({code(waiver.rule)})", f"At {code(waiver.origin)}", f"Reason: {escape(waiver.reason)}"]
    if not is_used:
        lines.append("It covers no finding of this change")
    return "\n  - ".join(lines)


def _entry(finding: Finding, blocks: bool) -> str:
    lines = [
        f"{escape(finding.headline)} ({code(finding.rule)})",
        f"At {code(place(finding))}, {escape(effect(finding))}",
    ]
    if finding.witness:
        lines.append(f"Witness: {escape(finding.witness.sentence)}")
    lines.append(
        f"Fix: {with_commands(finding.fix)}" if finding.waived is None else f"Reason: {escape(finding.waived)}"
    )
    if blocks:
        lines.append(f"Or waive it: {code(way_to_waive(finding))}")
    return "\n  - ".join(lines)
