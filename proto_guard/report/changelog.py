"""A verdict as a changelog entry: Markdown, plain text or JSON."""

from __future__ import annotations

from collections.abc import Iterator

from proto_guard.console import printable
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.json import VERSION, dump, finding_data
from proto_guard.report.markup import Spelling, code, escape
from proto_guard.report.phrases import baseline_names, count

_KINDS = ("added", "deprecated", "changed")


def markdown(verdict: Verdict, title: str) -> str:
    lines = [f"## {escape(title)}", "", f"Version bump: **{verdict.bump}** {escape(_basis(verdict))}."]
    for heading, items in _sections(verdict, escape, code):
        lines += ["", f"### {heading}", "", *(f"- {item}" for item in items)]
    return "\n".join(lines) + "\n"


def text(verdict: Verdict, title: str) -> str:
    lines = [title, f"Version bump: {verdict.bump} {_basis(verdict)}"]
    for heading, items in _sections(verdict, str, str):
        lines += ["", f"{heading}:", *(f"  {item}" for item in items)]
    return "".join(f"{printable(line)}\n" for line in lines)


def data(verdict: Verdict, title: str) -> str:
    document = {
        "version": VERSION,
        "title": title,
        "bump": verdict.bump,
        "level": verdict.level,
        "baselines": list(verdict.baselines),
        "breaking": [finding_data(finding) for finding in verdict.findings if finding.severity == "error"],
        "warnings": [finding_data(finding) for finding in verdict.findings if finding.severity != "error"],
        **{kind: [change._asdict() for change in verdict.safe_changes if change.kind == kind] for kind in _KINDS},
        "notices": list(dict.fromkeys(verdict.notices)),
        "unjudged": list(verdict.unjudged),
        "approved": verdict.approved,
        "loosened": list(verdict.loosened),
    }
    return dump(document)


RENDERERS = {"markdown": markdown, "text": text, "json": data}


def _basis(verdict: Verdict) -> str:
    return f"(against {baseline_names(verdict.baselines)}, level {verdict.level})"


def _sections(verdict: Verdict, prose: Spelling, name: Spelling) -> Iterator[tuple[str, list[str]]]:
    def named(sentence: str, symbol: str) -> str:
        """The symbol as code, so that it can be copied and searched for as it is."""
        before, found, after = f" {sentence} ".partition(f" {symbol} ")
        parts = (prose(before.strip()), name(symbol), prose(after.strip())) if found else (prose(sentence),)
        return " ".join(filter(None, parts))

    def described(finding: Finding) -> str:
        line = f"{named(finding.headline, finding.symbol)} ({name(finding.rule)}, level {finding.level})"
        return line if finding.waived is None else f"{line}. Waived: {prose(finding.waived)}"

    sections = {
        "Breaking changes": [described(finding) for finding in verdict.findings if finding.severity == "error"],
        "Warnings": [described(finding) for finding in verdict.findings if finding.severity != "error"],
        **{kind.capitalize(): [] for kind in _KINDS},
    }
    for change in verdict.safe_changes:
        sections[change.kind.capitalize()].append(named(change.message, change.symbol))
    sections["Breaking changes"] += (f"{prose(it)}, which only a loosened setting allows" for it in verdict.hidden)
    sections["Not checked"] = [name(path) for path in verdict.unjudged]
    if verdict.bump == "patch":
        files = count(verdict.changed_files, "file")
        sections["Changed"].append(f"only what no rule checks, such as comments or custom options, in {files}")
    return ((heading, list(dict.fromkeys(items))) for heading, items in sections.items() if items)
