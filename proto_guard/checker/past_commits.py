"""A break of an earlier release is approved if every commit since passed as a change of its own.

Passing steps can add up to a break that no waiver names, as when one commit deprecates a field and the next removes it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from proto_guard.checker.relevance import difference
from proto_guard.checker.verdict import judge
from proto_guard.checker.versions import Version
from proto_guard.checker.waivers_in_force import added_since, sound_waivers
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.files import BUF_FILES, BUF_TEMPLATES, OWN_FILE, SCHEMA_PATTERNS, path_inside
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.history.graph import descends_from
from proto_guard.history.steps import turned_round
from proto_guard.rules.retiring import NUMBER_REUSED
from proto_guard.waivers.reading import subject


def with_past_approvals(workspace: Workspace, verdict: Verdict, baselines: Sequence[Version]) -> Verdict:
    named = {label for finding in verdict.findings if verdict.blocks(finding) for label in finding.baselines}
    passed, hints = set(), list(verdict.hints)
    for baseline in (it for it in baselines if it.is_past and it.label in named):
        if refused := _first_refused(workspace, baseline):
            hints.append(f"since {baseline.label}, the first change that does not pass is {refused}")
        else:
            passed.add(baseline.label)

    def settled(finding: Finding) -> Finding:
        if not verdict.blocks(finding) or not passed.issuperset(finding.baselines):
            return finding
        return finding._replace(waived=f"each commit since {finding.baselines[0]} passed by itself", inside=())

    workspace.progress("")
    return verdict._replace(findings=list(map(settled, verdict.findings)), hints=hints)


def _first_refused(workspace: Workspace, baseline: Version) -> str | None:
    repository, head = workspace.repository, workspace.head
    assert head and baseline.commit
    if repository.history_is_cut():
        return f"not known, as this clone is shallow; {workspace.releases.clone.fetch_advice()}"
    edited = difference(baseline.snapshot, workspace.candidate.snapshot).schemas
    later_waivers = added_since(workspace, [baseline.commit], sound_waivers(workspace, edited))
    if workspace.event.tag:
        later_waivers += _clashes_waived_elsewhere(workspace, head, edited)
    if refused := _dead_end(workspace, baseline, head, later_waivers):
        return refused[:12]
    is_committed = not difference(workspace.at(head).snapshot, workspace.candidate.snapshot)
    trial = workspace.with_options(workspace.options)
    return None if is_committed or judge(trial, [workspace.at(head)]).ok else workspace.candidate.label


def _clashes_waived_elsewhere(workspace: Workspace, tip: str, paths: Collection[str]) -> Iterator[Waiver]:
    """If another branch took a shipped number of this one with a waiver, it came second, and has answered for that."""

    def reuses(version: Version) -> list[Waiver]:
        waivers = [*workspace.settings_of(version.snapshot).waivers, *sound_waivers(workspace, paths, version)]
        return [waiver for waiver in waivers if waiver.rule == NUMBER_REUSED.id]

    branches = {branch.commit for branch in workspace.releases.branches}
    others = sorted(it for it in branches if not descends_from(workspace.repository, it, tip))
    if len(others) == len(branches):  # only this tag would ship it
        return
    own = set(map(subject, reuses(workspace.candidate)))
    for commit in others:
        yield from (turned_round(waiver) for waiver in reuses(workspace.at(commit)) if subject(waiver) not in own)


def _dead_end(workspace: Workspace, baseline: Version, tip: str, later_waivers: Sequence[Waiver]) -> str | None:
    """The commit that no passing change leads past, on the way from the baseline to the tip.

    A refused commit may have been pushed together with what undoes or waives it. That push began before it, or, after
    a pull, at the commit that was pulled.
    """
    repository, release = workspace.repository, baseline.commit
    assert release
    commits = repository.walk([tip], [release], "--first-parent", "--reverse", paths=_inputs(workspace, baseline))
    refused, start, pulled = None, None, None
    for done, commit in enumerate(commits):
        workspace.progress(f"checked {done} of the {len(commits)} commits since {baseline.label}")
        parent, *merged = repository.parents(commit) or [""]
        if not refused:
            start, pulled = parent or None, None
        pulled = merged[0] if merged else pulled
        passes = _passes(workspace, start, commit, later_waivers)
        if not passes and pulled and descends_from(repository, pulled, release):
            passes = _passes(workspace, pulled, commit, later_waivers)
            passes = passes and not _dead_end(workspace, baseline, pulled, later_waivers)
        refused = None if passes else refused or commit
    return refused


def _inputs(workspace: Workspace, baseline: Version) -> list[str]:
    """Pathspecs for all that can change a schema."""
    paths = set()
    for snapshot in (baseline.snapshot, workspace.candidate.snapshot):
        settings = workspace.settings_of(snapshot)
        own_file = settings.file and path_inside(settings.file, workspace.root)
        inside = (path for path in (*settings.included, *snapshot.links.values()) if not path.startswith(("..", "/")))
        paths.update([*inside, *snapshot.pins(), *filter(None, [own_file])])
    names = (OWN_FILE, *BUF_FILES, *BUF_TEMPLATES)
    return [*SCHEMA_PATTERNS, *(f"*{name}" for name in names), *(f":(literal){path}" for path in paths)]


def _passes(workspace: Workspace, start: str | None, commit: str, later_waivers: Sequence[Waiver]) -> bool:
    """With the settings and waivers that it had, or with today's: a break may have been waived afterwards."""
    today = workspace.configured._replace(waivers=[*workspace.configured.waivers, *later_waivers])
    for settings in (workspace.settings_of(workspace.at(commit).snapshot), today):
        try:
            step = workspace.of_commit(commit, settings)
            if judge(step, [step.at(start)]).ok:
                return True
        except Unreadable:
            raise
        except CannotJudge:
            continue
    return False
