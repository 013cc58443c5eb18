"""`proto-guard audit`: what each use would have stopped, and what is already wrong or due."""

import sys

from proto_guard.audit import report
from proto_guard.audit.audit import Audit
from proto_guard.checker.options import Options
from proto_guard.checker.workspace import in_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine, no_progress
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.init.survey import as_set_up
from proto_guard.sources.git import Repository

_MOST_COMMITS = 2**31 - 1  # that git can count


def run(commits: int, format: str) -> int:
    if commits < 0:
        raise CannotJudge(f"--commits cannot be {commits}", "give the number of commits to check, or 0 for none")
    options, progress = Options(), ProgressLine() if sys.stderr.isatty() else no_progress
    with Repository.discover(options.folder.absolute()) as repository:
        workspace = in_repository(options, repository, Event(branch=repository.current_branch()), progress)
        audit = Audit(as_set_up(workspace), min(commits, _MOST_COMMITS))
        warn(list(dict.fromkeys(audit.workspace.notices)), ())
        sys.stdout.write(report.json(audit) if format == "json" else report.text(audit))
    return 0
