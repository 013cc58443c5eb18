"""`proto-guard hook`: the entry that pre-commit runs."""

from __future__ import annotations

import os
import posixpath
import sys
from argparse import Namespace
from pathlib import Path

from proto_guard.errors import CannotJudge
from proto_guard.snapshots.git import Repository

_SETTINGS_FILES = ("proto-guard.toml", "buf.yaml", "buf.work.yaml")


def run(arguments: Namespace) -> int:
    repository = Repository.discover(Path.cwd())
    pushed = _pushed_range(repository)
    staged = not pushed and bool(os.environ.get("GIT_INDEX_FILE"))
    touched = repository.staged_paths() if staged else None
    if pushed and pushed[0]:
        touched = repository.changed_between(pushed[0], pushed[1])
    # A merge that keeps this side's schemas as they are still undoes what the other side did to them.
    merged = (it for it in repository.incoming() if it[2]) if staged else ()
    incoming = [path for base, other, _ in merged if base for path in repository.changed_between(base, other)]
    if touched is not None and not _concerns_us(touched + incoming, repository.root, arguments.config):
        if arguments.format != "text":
            _report_nothing(arguments.format)
        return 0

    from proto_guard.cli.check import check
    from proto_guard.cli.project import Project
    from proto_guard.cli.reporting import report
    from proto_guard.snapshots.baselines import Baseline
    from proto_guard.snapshots.ci import in_known_ci, reading_head_as_ci

    project = Project(arguments, repository, staged=staged, pushed=pushed[1] if pushed else None)
    if touched is None and not pushed and in_known_ci():
        project.settings.against = reading_head_as_ci(project.settings.against)
    baselines = project.baselines()
    if pushed:
        start = Baseline(
            f"{pushed[0][:12]} (the start of the range)" if pushed[0] else "the empty repository", pushed[0]
        )
        baselines = [start if baseline.label == "HEAD" else baseline for baseline in baselines]
    verdict = check(project, baselines)
    if touched is None and os.environ.get("CI") and list(verdict.baselines) == ["HEAD"] and not verdict.changed_files:
        notice = "this CI is neither GitHub's nor GitLab's, so HEAD was compared with itself; pass `--against`"
        verdict = verdict._replace(notices=[*verdict.notices, notice])
    status = report(verdict, arguments.format)
    if status or arguments.no_write or not project.settings.fixtures:
        return status

    from proto_guard.cli.fixtures_hook import update_for_commit, verify_pushed

    sys.stdout.flush()
    return verify_pushed(project) if pushed else update_for_commit(project, baselines, touched)


def _pushed_range(repository: Repository) -> tuple[str | None, str] | None:
    """Where the range left the remote's history (None if it holds the root commit), and its tip."""
    start, end = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    end = end or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not end:
        return None
    tip, other = repository.commit(end), repository.commit(start or end)
    base = repository.merge_base(other, tip) if tip and other else None
    if not tip or not other or (not base and repository.shallow_edge()):
        raise CannotJudge(
            f"this clone lacks the history of the range {start or ''}...{end}",
            "check both revisions, or run `git fetch --unshallow` in a shallow clone",
        )
    return (base or other) if start else None, tip


def _concerns_us(touched: list[str], root: Path, chosen: Path | None) -> bool:
    """Whether a schema, sample, fixture or configuration is among the paths. Most commits stop here, so it is lean."""
    if any(path.endswith(".proto") or posixpath.basename(path) in _SETTINGS_FILES for path in touched):
        return True
    if not chosen and not any((root / name).is_file() for name in ("proto-guard.toml", "pyproject.toml")):
        return False

    from proto_guard.config.globs import is_within
    from proto_guard.config.load import settings_on_disk

    try:
        settings = settings_on_disk(root, chosen)
    except CannotJudge:
        return any((root / path).resolve() == (chosen or root / "pyproject.toml").resolve() for path in touched)
    ours = list(settings.include)
    if settings.file and settings.file.resolve().is_relative_to(root.resolve()):
        ours.append(settings.file.resolve().relative_to(root.resolve()).as_posix())
    if settings.fixtures:
        ours.append(settings.fixtures.dir)
        ours += (path for sample in settings.fixtures.samples for path in (sample.source, sample.output) if path)
    return any(is_within(path, place) for path in touched for place in ours)


def _report_nothing(format: str) -> None:
    from proto_guard.findings.finding import Verdict
    from proto_guard.report import render

    print(render(Verdict(), format), end="")
