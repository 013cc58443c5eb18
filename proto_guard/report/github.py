"""GitHub Actions workflow commands, which become annotations."""

import re

from proto_guard.console import printable
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.report.order import gravest_first
from proto_guard.report.phrases import account, summary

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, **str.maketrans({":": "%3A", ",": "%2C"})}
_LONGEST_MESSAGE = 4096  # the runner cuts the rest off, counting in UTF-16
_SEE_THE_LOG = "\n... the log and the job summary have the rest"


def render(verdict: Verdict) -> str:
    """GitHub shows only the first ten of each kind, so the gravest come first."""
    findings = sorted(verdict.findings, key=gravest_first)
    errors = sum(_kind(finding) == "error" for finding in findings)
    lines = [_annotation(finding, verdict.blocks(finding)) for finding in findings]
    notices = dict.fromkeys(verdict.notices)
    lines[errors:errors] = (command("warning", notice, title="proto-guard") for notice in notices)
    lines += (command("notice", hint, title="proto-guard") for hint in verdict.hints)
    if verdict.approved:
        lines.insert(errors, command("notice", summary(verdict), title="proto-guard"))
    return "".join(lines)


def command(kind: str, message: str, **properties: str | int | None) -> str:
    """One line, whatever the message and the properties hold."""
    given = {key: _tame(str(value)) for key, value in properties.items() if value}
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in given.items())
    return f"::{kind}{' ' if listed else ''}{listed}::{_tame(message).translate(_IN_MESSAGE)}\n"


def error_in_full(title: str, text: str) -> str:
    """An annotation with as much of the text as fits, then all of it for the log."""
    return command("error", _fitted(_tame(text)), title=title) + log_lines(text)


def _fitted(message: str) -> str:
    units = message.encode("utf-16-le")
    if len(units) // 2 <= _LONGEST_MESSAGE:
        return message
    start = units[: 2 * (_LONGEST_MESSAGE - len(_SEE_THE_LOG))].decode("utf-16-le", errors="ignore")
    whole_lines = start.rpartition("\n")[0]
    return (whole_lines or start) + _SEE_THE_LOG


def log_lines(text: str) -> str:
    """Lines that the runner shows and does not obey."""
    return "".join(re.sub(r"^(\s*)::", r"\1\\x3a:", printable(line)) + "\n" for line in text.split("\n"))


def _kind(finding: Finding) -> str:
    return finding.severity if finding.waived is None else "notice"


def _annotation(finding: Finding, blocks: bool) -> str:
    return command(
        _kind(finding),
        "\n".join(account(finding, blocks)),
        file=finding.path,
        line=finding.line,
        endLine=finding.line,
        col=finding.column,
        endColumn=finding.end_column,
        title=finding.rule,
    )


def _tame(text: str) -> str:
    """Line ends have an escape of their own; the log viewer would obey other control characters."""
    return re.sub(r"[^\r\n]+", lambda line: printable(line[0]), text)
