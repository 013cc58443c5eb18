"""`proto-guard diff`: every change as a changelog entry, with the version bump that it calls for."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from proto_guard.checker.baselines import bases
from proto_guard.checker.changelog import of_lineages, since_baselines
from proto_guard.checker.options import Options
from proto_guard.checker.release import Release, planned_release
from proto_guard.checker.workspace import Workspace, open_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine, tell
from proto_guard.edits.changelog import prepend_entry
from proto_guard.errors import CannotJudge
from proto_guard.files import inside, read_if_present, write_atomically
from proto_guard.findings.finding import Verdict
from proto_guard.report import render
from proto_guard.report.changelog import RENDERERS, markdown
from proto_guard.report.phrases import count


def run(
    options: Options,
    lineage: bool,
    title: str | None,
    release: str | None,
    changelog: Path | None,
    format: str,
    verbose: bool,
) -> int:
    if release is not None and (lineage or options.paths):
        raise CannotJudge("--release checks the whole repository", "leave out --lineage and paths, or --release")
    with open_repository(options, ProgressLine()) as workspace:
        planned = None if release is None else planned_release(workspace, release)
        if planned and workspace.settings.fixtures:
            planned.problems.extend(_of_fixtures(planned))
        verdict = planned.changes if planned else _changes(workspace, lineage)
    title = title or release or "Unreleased"
    warn(verdict.notices, verdict.details if verbose else ())
    if changelog and not (planned and planned.problems):
        _prepend(workspace.root, changelog, verdict, title)
    sys.stdout.write(RENDERERS[format](verdict, title))
    sys.stdout.flush()
    return _conclude(planned) if planned else 0


def _changes(workspace: Workspace, lineage: bool) -> Verdict:
    verdict = of_lineages(workspace) if lineage else since_baselines(workspace)
    nothing_asked = not (lineage or workspace.options.against) and verdict.baselines == ["HEAD"]
    if nothing_asked and verdict.bump == "none" and workspace.settings.lineages:
        tell(
            "note",
            "nothing differs from HEAD, so this compares the last two versions of each lineage, as --lineage does",
        )
        return of_lineages(workspace)
    return verdict


def _of_fixtures(release: Release) -> list[str]:
    from proto_guard.fixtures.catalog import Catalog
    from proto_guard.fixtures.store import on_disk, read_store
    from proto_guard.fixtures.verify import Verification

    catalog = Catalog(release.tagged)
    store = read_store(on_disk(release.tagged, catalog.fixtures.dir), catalog.fixtures.dir)
    found = Verification(catalog, store, bases(release.tagged)).problems()
    cause = f"the fixtures have {count(len(found), 'problem')}"
    return [f"the build of {release.tag} would fail, as {cause}: {first.message}" for first in found[:1]]


def _conclude(release: Release) -> int:
    """On standard error, as the entry may be on its way to a file."""
    if not release.build.ok:
        sys.stderr.write(render(release.build, "text"))
    for problem in release.problems:
        tell("error", problem)
    if not release.problems:
        tell("note", f"{release.tag} is ready to be tagged")
    return int(bool(release.problems))


def _prepend(root: Path, file: Path, verdict: Verdict, title: str) -> None:
    target = Path(os.path.abspath(file))
    if target.is_relative_to(root):  # a link in the repository must not lead the write out of it
        target = inside(root, target.relative_to(root).as_posix())
    before = read_if_present(target.parent, target.name) or b""
    if verdict.bump == "none":
        tell("note", f"nothing changed, so {file} was left alone")
    elif (after := prepend_entry(str(file), before, markdown(verdict, title))) == before:
        tell("note", f"{file} already starts with this entry")
    else:
        write_atomically(target, after)
        tell("note", f"the entry is now at the top of {file}")
