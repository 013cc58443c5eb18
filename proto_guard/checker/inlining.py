"""Works out, in memory, the comments that `accept --inline` adds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from proto_guard.checker.breaks import Breaks
from proto_guard.checker.comment_places import CommentPlaces, LineMap
from proto_guard.checker.plan import plan
from proto_guard.checker.verdict import judge
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.edits.writing import Edit
from proto_guard.errors import CannotJudge
from proto_guard.files import inside
from proto_guard.findings.finding import Finding
from proto_guard.schema.text import tidy
from proto_guard.sources.snapshot import MemorySnapshot, read_disk
from proto_guard.waivers.comments import Comment, add_comments, can_be_comment
from proto_guard.waivers.reading import inline_waivers, subject, waiver_comment


class Inlining:
    """The candidate gives the places. The files on disk get the comments, and may be ahead of a staged candidate."""

    def __init__(
        self, workspace: Workspace, baselines: Sequence[Version], findings: Sequence[Finding], reason: str
    ) -> None:
        self._workspace = workspace
        self._snapshot = workspace.candidate.snapshot
        self._reason = reason
        found = Breaks(workspace, plan(workspace, baselines)).against_history()
        self._breaches = {breach.key: (it.comparison, breach) for it in found for breach in (it.breach, *it.inside)}
        self._places = CommentPlaces()
        self.edits: list[Edit] = []
        self.fresh: list[Finding] = []  # those that get a comment now
        self.homeless: list[Finding] = []  # those that no comment can hold
        self.holders: list[str] = []  # the files that have the comments, old or new
        self.ahead: list[str] = []  # those of them that have other edits than the candidate's

        by_file: dict[str, list[Finding]] = {}
        for finding in findings:
            if self._has_a_home(finding):
                by_file.setdefault(self._target(finding.path), []).append(finding)
            else:
                self.homeless.append(finding)
        edited = {path: self._add(path, own) for path, own in by_file.items()}
        if edited:
            self._prove(edited, baselines, [finding for own in by_file.values() for finding in own])

    def _target(self, path: str) -> str:
        return self._snapshot.links.get(path, path)

    def _has_a_home(self, finding: Finding) -> bool:
        if not finding.line or finding.path not in self._snapshot.ids:
            return False
        on_disk = (self._workspace.root / finding.path).is_file()
        return on_disk and can_be_comment(finding.rule, finding.symbol, finding.change, self._reason)

    def _add(self, path: str, findings: list[Finding]) -> bytes:
        """Plans the edit of the file on disk, and returns the candidate's text with the same comments."""
        file = inside(self._workspace.root, path)
        judged = self._snapshot.read(findings[0].path)
        on_disk = read_disk(self._workspace.root, path)
        judged_text, disk_text = tidy(judged), tidy(on_disk)
        # The file on disk may be ahead of the staged one that gave the verdict.
        present = Counter(map(subject, inline_waivers(path, disk_text)))
        present.subtract(map(subject, inline_waivers(path, judged_text)))
        lines = LineMap(judged_text, disk_text)
        for_candidate, for_disk = [], []
        for finding in findings:
            comparison, breach = self._breaches[_key(finding)]
            line, indent = self._places.spot(finding, breach, comparison)
            text = waiver_comment(finding.rule, finding.symbol, finding.change, self._reason)
            for_candidate.append(Comment(line, indent, text))
            if present[subject(finding)] < 1:
                for_disk.append(Comment(line if judged_text == disk_text else lines.place_of(line), indent, text))
                self.fresh.append(finding)
        written = add_comments(path, on_disk, for_disk)
        if for_disk:
            self.edits.append(Edit(file, on_disk, written))
        edited = add_comments(path, judged, for_candidate)
        self.holders.append(path)
        if tidy(edited) != tidy(written):
            self.ahead.append(path)
        return edited

    def _prove(self, edited: dict[str, bytes], baselines: Sequence[Version], findings: list[Finding]) -> None:
        texts = {path: edited[self._target(path)] for path in self._snapshot.ids if self._target(path) in edited}
        trial = self._workspace.with_candidate(MemorySnapshot(self._snapshot, texts))
        remedy = "leave out --inline, which records the waivers in the configuration"
        try:
            verdict = judge(trial, baselines)
        except CannotJudge as failure:
            raise CannotJudge(f"nothing was written, because with the comments {failure.cause}", remedy) from failure
        blocking = {_key(finding) for finding in verdict.findings if verdict.blocks(finding)}
        for finding in findings:
            if _key(finding) in blocking:
                raise CannotJudge(f"nothing was written, because a comment does not waive {finding.symbol}", remedy)


def _key(finding: Finding) -> tuple[str, str, str | None, str]:
    return finding.rule, finding.symbol, finding.change, finding.path
