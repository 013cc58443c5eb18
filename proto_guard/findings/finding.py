"""Results as plain data, which every output format reads."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from proto_guard.config.settings import Waiver
from proto_guard.levels import Level, Readers, Severity, Side
from proto_guard.reservation import Reservation
from proto_guard.waivers.reading import waiver_comment

Bump = Literal["major", "minor", "patch", "none"]


class Witness(NamedTuple):
    encoding: Literal["binary", "json"]
    writer: Side
    writer_type: str
    reader_type: str
    payload: str  # hex, or the JSON text
    wrote: str
    read: str

    @property
    def sentence(self) -> str:
        reader = "new" if self.writer == "old" else "old"
        wrote = self.wrote if self.encoding == "binary" else f"{self.payload} (JSON)"
        return f"{self.writer} code writes {wrote}, {reader} code reads {self.read}"


class Finding(NamedTuple):
    """Public: the attributes down to `languages`, which are the keys of the JSON format."""

    rule: str
    severity: Severity
    level: Level
    readers: Readers | None
    symbol: str
    change: str | None
    path: str
    line: int | None  # from 1; None if the file is gone or has no source
    column: int | None  # in characters, from 1
    baselines: tuple[str, ...]
    message: str
    fix: str
    waived: str | None = None
    witness: Witness | None = None
    shipped: str | None = None  # a place where what it breaks has shipped
    languages: tuple[str, ...] | None = None  # those that it hurts; None for all
    end_column: int | None = None  # one past the last character, on the same line
    source_line: str | None = None
    headline: str = ""  # the message, with the full name in place of the short one
    reservation: Reservation | None = None  # the edit that `fix` makes for it
    waivers: tuple[Waiver, ...] = ()  # those that add up to it
    inside: tuple[Finding, ...] = ()  # for a swap of types: the breaks in the new one, which each need a waiver too
    accept: str = "proto-guard accept"  # the command that sees this finding
    may_be_commented: bool = True  # whether a comment could waive it
    never_shipped: bool = False  # so it is a warning, and would else be an error

    @property
    def waiver_comment(self) -> str:
        return waiver_comment(self.rule, self.symbol, self.change)


class SafeChange(NamedTuple):
    """A change that does not break the chosen level."""

    kind: Literal["added", "deprecated", "changed"]
    noun: str  # "field", "enum value", ...
    symbol: str
    path: str
    message: str


class Verdict(NamedTuple):
    """Public: `ok`, `bump`, and those that docs/reference/python.md lists."""

    findings: Sequence[Finding] = ()  # by path and line; waived ones too
    safe_changes: Sequence[SafeChange] = ()
    beyond: Sequence[SafeChange] = ()  # those of them that break a stricter level than the chosen one
    levels: Sequence[Level] = ("source",)  # at which the change was judged, the strictest last
    baselines: Sequence[str] = ()
    changed_files: int = 0
    notices: Sequence[str] = ()  # what could not be judged, and why
    hints: Sequence[str] = ()
    details: Sequence[str] = ()  # for --verbose
    fail_on: Severity = "error"
    routine: Sequence[str] = ()  # lineage versions that were compared as in every run, whatever changed
    new_waivers: Sequence[Waiver] = ()  # those that the change adds, whether or not they cover anything
    explained: Collection[Finding] = ()  # those that only an earlier change's waivers let through
    loosened: Sequence[str] = ()  # the settings whose edit hid a break
    hidden: Sequence[str] = ()  # for a changelog: those breaks, in words
    unjudged: Sequence[str] = ()  # the changed files that could not be judged; a notice says why

    def __bool__(self) -> bool:
        """A tuple is always true, which would let `assert check()` pass any break."""
        return self.ok

    @property
    def level(self) -> Level:
        return self.levels[-1]

    def blocks(self, finding: Finding) -> bool:
        return finding.waived is None and (finding.severity == "error" or self.fail_on == "warning")

    @property
    def ok(self) -> bool:
        """Whether nothing blocks."""
        return not self.blocks_unjudged and not any(map(self.blocks, self.findings))

    @property
    def approved(self) -> int:
        """How many breaks this change's own waivers let through."""
        return sum(map(self.is_approved, self.findings))

    def is_approved(self, finding: Finding) -> bool:
        return bool(finding.waivers) and self.blocks(finding._replace(waived=None)) and finding not in self.explained

    @property
    def blocks_unjudged(self) -> bool:
        return bool(self.unjudged) and self.fail_on == "warning"

    @property
    def bump(self) -> Bump:
        """A waived or hidden break is still a break. What only sets side-by-side versions apart is none."""
        own = [finding for finding in self.findings if not set(finding.baselines) <= set(self.routine)]
        if self.loosened or any(finding.severity == "error" for finding in own):
            return "major"
        if self.safe_changes or own or self.unjudged:
            return "minor"
        return "patch" if self.changed_files else "none"
