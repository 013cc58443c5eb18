"""Wording that the formats share."""

from collections.abc import Sequence

from proto_guard.findings.finding import Finding, Verdict

_NAMED_BASELINES = 6
_NAMED_SYMBOLS = 60
_HURT = {"new": ", for new readers", "old": ", for old readers", "both": "", None: ""}


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def baseline_names(labels: Sequence[str]) -> str:
    if len(labels) <= _NAMED_BASELINES:
        return ", ".join(labels)
    return f"{', '.join(labels[:3])}, ... {', '.join(labels[-2:])}: {len(labels)} baselines"


def summary(verdict: Verdict) -> str:
    """The result in one line."""
    unwaived = [finding for finding in verdict.findings if finding.waived is None]
    errors = sum(finding.severity == "error" for finding in unwaived)
    approved = [count(verdict.approved, "approved break")] if verdict.approved else []
    parts = [count(errors, "breaking change"), *approved] if errors else approved
    if verdict.loosened:
        parts.append(f"{count(len(verdict.loosened), 'setting')} loosened to allow a break")
    parts = parts or ["no breaking changes" if verdict.baselines or verdict.routine else "nothing was compared"]
    if len(unwaived) > errors:
        parts.append(count(len(unwaived) - errors, "warning"))
    if waived := len(verdict.findings) - len(unwaived) - verdict.approved:
        parts.append(f"{waived} waived")
    if verdict.unjudged:
        parts.append(f"{count(len(verdict.unjudged), 'file')} not checked")
    against = f" against {baseline_names(verdict.baselines)}" if verdict.baselines else ", with no baseline"
    levels = f"level{'s' * (len(verdict.levels) > 1)} {' and '.join(verdict.levels)}"
    return f"{', '.join(parts)} ({count(verdict.changed_files, 'changed file')}{against}, {levels})"


def place(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.path, finding.line, finding.column) if part)


def effect(finding: Finding) -> str:
    """Which baselines, level and readers a finding concerns."""
    level = f"{'breaks' if finding.severity == 'error' else 'level'}: {finding.level}{_HURT[finding.readers]}"
    shipped = f", shipped in {finding.shipped}" if finding.shipped and finding.shipped not in finding.baselines else ""
    return f"against {baseline_names(finding.baselines)}{shipped}, {level}"


def way_to_waive(finding: Finding, is_one_of_many: bool = False) -> str:
    """A deleted file has no line to hold a comment, and a swap of types may take several."""
    if finding.may_be_commented and finding.line and not finding.inside and not is_one_of_many:
        return finding.waiver_comment
    return f'{finding.accept} --rule {finding.rule} --reason "REASON"'


def likewise(others: Sequence[Finding]) -> str:
    """The rest of a group."""
    more = len(others) - _NAMED_SYMBOLS
    names = [*(it.symbol for it in others[:_NAMED_SYMBOLS]), *([f"and {more} more"] if more > 0 else [])]
    return f"likewise for {len(others)} others: {', '.join(names)}"


def advice(finding: Finding, blocks: bool, others: Sequence[Finding] = ()) -> list[str]:
    """The witness, the others that have the same cause, and what to do about it."""
    notes = [finding.witness.sentence] if finding.witness else []
    notes += [likewise(others)] if others else []
    notes.append(f"fix: {finding.fix}" if finding.waived is None else f"waived: {finding.waived}")
    waiving = f"or waive {'them' if others else 'it'}: {way_to_waive(finding, bool(others))}"
    return [*notes, waiving] if blocks else notes


def account(finding: Finding, blocks: bool) -> list[str]:
    """The whole finding as lines, for formats that have one field of text."""
    return [finding.headline, *advice(finding, blocks), f"at {place(finding)} ({effect(finding)})"]


def beyond(verdict: Verdict) -> str:
    return f"{count(len(verdict.beyond), 'change')} would break only a stricter level; see --level source"
