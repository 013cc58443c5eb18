"""Markdown, for a job summary or a comment on a pull request."""

from collections.abc import Sequence

from proto_guard.config.settings import Waiver
from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.findings.groups import grouped
from proto_guard.report.markup import code, escape, with_commands
from proto_guard.report.phrases import effect, likewise, place, summary, way_to_waive

Section = tuple[str, Sequence[str]]  # a heading and its list items
_ROOM_PER_SECTION = 200  # for its heading, and the line that counts what was left out
_LONGEST_TITLE = 1000


def render(verdict: Verdict) -> str:
    return document(summary(verdict), sections(verdict))


def sections(verdict: Verdict) -> list[Section]:
    """In the order in which they deserve space."""
    entries: dict[str, list[str]] = {"error": [], "warning": [], "approved": [], "waived": []}
    for finding, *others in grouped(verdict.findings):
        kind = "approved" if verdict.is_approved(finding) else "waived"
        entries[finding.severity if finding.waived is None else kind].append(_entry(finding, others, verdict))
    beyond = set(verdict.beyond)
    used = {waiver for finding in verdict.findings for waiver in finding.waivers}
    unused: dict[str, list[Waiver]] = {}
    for waiver in (it for it in verdict.new_waivers if it not in used):
        unused.setdefault(waiver.origin, []).append(waiver)
    return [
        ("Notices", [with_commands(notice) for notice in dict.fromkeys([*verdict.notices, *verdict.hints])]),
        ("Breaking changes", entries["error"]),
        ("Approved breaks", entries["approved"]),
        ("New waivers that cover no finding", list(map(_waivers, unused.values()))),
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


def _waivers(entry: list[Waiver]) -> str:
    first, *others = entry
    named = code(" ".join(filter(None, (first.symbol, first.change)))) + (f" and {len(others)} more" if others else "")
    return "\n  - ".join(
        [f"{named} ({code(first.rule)})", f"At {code(first.origin)}", f"Reason: {escape(first.reason)}"]
    )


def _entry(finding: Finding, others: list[Finding], verdict: Verdict) -> str:
    lines = [
        f"{escape(finding.headline)} ({code(finding.rule)})",
        f"At {code(place(finding))}, {escape(effect(finding))}",
    ]
    if finding.witness:
        lines.append(f"Example: {escape(finding.witness.sentence)}")
    if others:
        lines.append(f"And {escape(likewise(others))}")
    if finding.waived is None:
        lines.append(f"Fix: {with_commands(finding.fix)}")
    else:
        origin = f" ({code(finding.waivers[-1].origin)})" if finding.waivers else ""
        lines.append(f"Reason: {escape(finding.waived)}{origin}")
    if verdict.blocks(finding):
        lines.append(f"Or waive {'them' if others else 'it'}: {code(way_to_waive(finding, bool(others)))}")
    return "\n  - ".join(lines)
