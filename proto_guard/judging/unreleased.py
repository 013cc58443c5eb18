"""Notices when a refused change only undoes something that was never released."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.findings.weighing import weigh_in_both_homes
from proto_guard.judging.breaches import breaches_of
from proto_guard.judging.plan import between
from proto_guard.judging.workspace import Workspace
from proto_guard.report.phrases import count
from proto_guard.snapshots.tags import series

_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_MAX_FILES = 20


def unreleased_hints(workspace: Workspace, head: str, verdict: Verdict) -> list[str]:
    blocking = [finding for finding in verdict.findings if verdict.blocks(finding)]
    paths = {finding.path for finding in blocking}
    try:
        for name, spec, commit in _releases(workspace, head) if len(paths) <= _MAX_FILES else ():
            if not any(_undoes_a_line(workspace, head, commit, path) for path in paths):
                continue
            if undone := _undone(workspace, commit, blocking):
                which = (
                    "this only undoes"
                    if len(undone) == len(blocking)
                    else f"in {count(len(undone), 'case')} this only undoes"
                )
                return [
                    f"{which} what is not in {name}. If it was never released, judge with `--against '{spec}'`, "
                    f'or set `against = ["{spec}"]` in proto-guard.toml'
                ]
    except CannotJudge:
        pass  # a hint is no part of the verdict
    return []


def _undone(workspace: Workspace, release: str, blocking: list[Finding]) -> list[Finding]:
    """The findings that are no break against the release."""
    old = workspace.at(release)
    gone = old.snapshot.ids.keys() - workspace.candidate.snapshot.ids.keys()  # what was released may have moved since
    if len(gone) > _MAX_FILES:
        return []
    [comparison] = between(workspace, [old], workspace.candidate, {*gone, *(finding.path for finding in blocking)})
    if comparison.broken.before:
        return []
    released = set()
    for _, breach in breaches_of(workspace, [comparison]):
        weight = weigh_in_both_homes(breach, workspace.settings)
        if weight and weight.severity:
            released.add(breach.symbol)
    # A break under a name that HEAD no longer has may be this one, released before a rename.
    doubtful = {symbol.rpartition(".")[0] for symbol in released - {finding.symbol for finding in blocking}}
    return [
        finding
        for finding in blocking
        if finding.symbol not in released and finding.symbol.rpartition(".")[0] not in doubtful
    ]


def _releases(workspace: Workspace, head: str) -> Iterator[tuple[str, str, str]]:
    """What may stand for "released": (its name, its --against spec, its commit)."""
    repository = workspace.repository
    if (tag := repository.nearest_tag(head)) and (commit := repository.commit(f"refs/tags/{tag}")):
        yield tag, f"latest:{series(tag)}*", commit
        return
    for branch in _MAIN_BRANCHES:
        if (tip := repository.commit(branch)) and (base := repository.merge_base(head, tip)):
            yield branch, f"merge-base:{branch}", base
            return


def _undoes_a_line(workspace: Workspace, head: str, release: str, path: str) -> bool:
    """A cheap test that spares most refused commits a second compilation."""

    def lines(data: bytes | None) -> Counter[bytes]:
        return Counter(line.strip() for line in (data or b"").splitlines())

    objects = (workspace.repository.read_object(f"{commit}:{path}") for commit in (release, head))
    released, committed = (lines(found.data if found else None) for found in objects)
    now = lines(workspace.candidate.snapshot.read_any(path))
    return bool((committed - now) & (committed - released))
