"""What the hook says of the fixtures. It uses stderr, so that stdout stays one document in every --format."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TextIO

from proto_guard import shell
from proto_guard.checker.baselines import bases, compares_with_base
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.cli.reporting import warn
from proto_guard.console import printable
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.hook import Commit
from proto_guard.fixtures.problems import Problem
from proto_guard.fixtures.store import read_store


def verify_pushed(workspace: Workspace) -> tuple[int, list[str]]:
    """Returns the exit code, and the notices that it has printed."""
    from proto_guard.fixtures.verify import Verification  # a commit does without

    catalog = Catalog(workspace)
    store = read_store(workspace.candidate.snapshot, catalog.fixtures.dir)
    is_guarded = not workspace.every_break_blocks or compares_with_base(workspace)
    verification = Verification(catalog, store, bases(workspace) if is_guarded else [])
    problems = verification.problems()
    warn(verification.notices)
    return report(problems, sys.stderr), verification.notices


def update_for_commit(workspace: Workspace, baselines: Sequence[Version]) -> tuple[int, list[str]]:
    """Likewise."""
    assert workspace.settings.fixtures
    outcome = Commit(workspace, baselines).outcome()
    warn(outcome.notices)
    lines = list(outcome.changes)
    if report(outcome.problems, sys.stderr):
        add = shell.command("git", "add", shell.pathspec(workspace.settings.fixtures.dir))
        lines.append(f"this commit fails on the fixtures, so none was written. After `fixtures retire`, run `{add}`.")
    elif outcome.commands:
        lines.append("the golden fixtures are not in the commit yet. In the repository's root, run:")
        lines += ["", *(f"    {command}" for command in outcome.commands), ""]
        lines.append("and commit again. With `git commit PATH`, name those paths too.")
    if lines:
        say(lines, sys.stderr)
    needs_a_look = outcome.problems or outcome.commands or (outcome.changes and not workspace.options.staged)
    return int(bool(needs_a_look)), list(outcome.notices)


def say(lines: Sequence[str], stream: TextIO | None = None) -> None:
    print("\n".join(map(printable, lines)), file=stream)


def report(problems: Sequence[Problem], stream: TextIO) -> int:
    print("".join(f"{problem.text()}\n" for problem in problems), end="", file=stream)
    return int(bool(problems))
