"""Notices when a refused change only undoes something that was never released."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from proto_guard.changes.pairing import Changes
from proto_guard.changes.scope import Scope, compile_scopes
from proto_guard.cli.project import Project
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding, Verdict
from proto_guard.findings.judge import Comparison, weigh_all
from proto_guard.report.phrases import count
from proto_guard.snapshots.versions import series

_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_MAX_FILES = 20


def unreleased_hints(project: Project, head: str, verdict: Verdict) -> list[str]:
    blocking = [finding for finding in verdict.findings if verdict.blocks(finding)]
    paths = {finding.path for finding in blocking}
    try:
        for name, spec, commit in _releases(project, head) if len(paths) <= _MAX_FILES else ():
            if not any(_undoes_a_line(project, head, commit, path) for path in paths):
                continue
            if undone := _undone(project, commit, blocking):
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


def _undone(project: Project, release: str, blocking: list[Finding]) -> list[Finding]:
    """The findings that are no break against the release."""
    old = project.compiler_at(release)
    gone = old.snapshot.ids.keys() - project.candidate.ids.keys()  # what was released may have moved since
    if len(gone) > _MAX_FILES:
        return []
    scope = Scope(old, project.compiler, project.settings, only={*gone, *(finding.path for finding in blocking)})
    compile_scopes([scope], project.progress)
    weighed = weigh_all([Comparison((), Changes(*scope.files()))], project.settings)
    released = {it.breach.symbol for it in weighed if it.weight.severity}
    # A break under a name that HEAD no longer has may be this one, released before a rename.
    doubtful = {symbol.rpartition(".")[0] for symbol in released - {finding.symbol for finding in blocking}}
    return [
        finding
        for finding in (() if scope.broken_before else blocking)
        if finding.symbol not in released and finding.symbol.rpartition(".")[0] not in doubtful
    ]


def _releases(project: Project, head: str) -> Iterator[tuple[str, str, str]]:
    """What may stand for "released": (its name, its --against spec, its commit)."""
    repository = project.repository
    if (tag := repository.nearest_tag(head)) and (commit := repository.commit(f"refs/tags/{tag}")):
        yield tag, f"latest:{series(tag)}*", commit
        return
    for branch in _MAIN_BRANCHES:
        if (tip := repository.commit(branch)) and (base := repository.merge_base(head, tip)):
            yield branch, f"merge-base:{branch}", base
            return


def _undoes_a_line(project: Project, head: str, release: str, path: str) -> bool:
    """A cheap test that spares most refused commits a second compilation."""

    def lines(data: bytes | None) -> Counter[bytes]:
        return Counter(line.strip() for line in (data or b"").splitlines())

    objects = (project.repository.read_object(f"{commit}:{path}") for commit in (release, head))
    released, committed = (lines(found.data if found else None) for found in objects)
    now = lines(project.candidate.read_any(path))
    return bool((committed - now) & (committed - released))
