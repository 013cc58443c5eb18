"""`proto-guard init`: looks at a repository, then writes a configuration, the pre-commit entry and a workflow.

It edits a configuration only as a flag asks, and plans every file before it writes the first.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from proto_guard import shell
from proto_guard.audit.uses import Keys, keys_by_use
from proto_guard.checker.options import Options
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.globs import is_within
from proto_guard.config.load import has_our_table, load_settings, with_inner_files
from proto_guard.console import ProgressLine, printable, tell
from proto_guard.edits.writing import Edit, write_all
from proto_guard.errors import CannotJudge
from proto_guard.files import OWN_FILE, PYPROJECT, inside, read_if_present
from proto_guard.init import texts
from proto_guard.init.folders import Folder, suspect_folders
from proto_guard.init.origin import Origin, installed_from
from proto_guard.init.owners import PROTECTION, checked_owners, code_owners, with_waivers_moved
from proto_guard.init.pre_commit import hook_setup
from proto_guard.init.step import Step
from proto_guard.init.survey import Account, account, as_set_up, judged_paths, survey
from proto_guard.init.texts import PLACEHOLDER, Survey
from proto_guard.init.use import brief_table, with_use_set
from proto_guard.levels import USES
from proto_guard.report.phrases import count
from proto_guard.sources.git import Repository
from proto_guard.sources.snapshot import Snapshot
from proto_guard.sources.tracked import Checkout, WorkTreeSnapshot

if TYPE_CHECKING:
    from proto_guard.fixtures.plan import Plan

WORKFLOW = ".github/workflows/proto-guard.yml"
_RUNS_US = re.compile(rb"^[^#\n]*(?:uses:.*proto-guard|proto-guard (?:check|hook))", re.MULTILINE)


def run(fixtures: bool, owners: Sequence[str] | None, use: str | None) -> int:
    with Repository.discover(Path.cwd()) as repository:
        snapshot = WorkTreeSnapshot(Checkout(repository))
        setup = _Setup(repository, snapshot, fixtures, checked_owners(owners or ()), use)
        # Every path is checked before the first is written.
        targets = [(inside(repository.root, step.path), step.data) for step in setup.steps if step.data]
        _say([f"found {count(len(snapshot.ids), '.proto file')}", *setup.account.lines, "", *setup.table])
        write_all([Edit(target, read_if_present(target.parent, target.name), data) for target, data in targets])
        _say([f"{step.path}: {step.outcome}" for step in setup.steps])
        written = [step.path for step in setup.steps if step.data]
        if setup.plan:
            written += _write_fixtures(repository.root, setup.plan)
        _tell_remarks(setup)
        if owners:
            _say(["", *PROTECTION.splitlines()])
        if setup.first_test:
            _say(["", "a first test, to save as test_golden.py and run with pytest:", "", *setup.first_test, ""])
        if not setup.has_fixtures:
            _say(["", "optional: `proto-guard init --fixtures` also stores messages of every version, for tests"])
        _name_next_step(repository, written, setup)
    return 0


class _Setup:
    """All that `init` will write and say."""

    def __init__(
        self, repository: Repository, snapshot: Snapshot, with_fixtures: bool, owners: Sequence[str], use: str | None
    ) -> None:
        root, origin = repository.root, installed_from()
        self.plan: Plan | None = None
        self.first_test: list[str] = []
        self.table: list[str] = []
        folders: Sequence[Folder] = ()
        workspace = None
        keys: Keys = {}
        try:
            workspace = _workspace(snapshot)
            folders = suspect_folders(workspace.compiler().resolver, judged_paths(workspace))
            if use or not workspace.settings.file:
                use, keys = self._choose(as_set_up(workspace), use)
        except CannotJudge as failure:
            if with_fixtures or owners or use:
                raise
            self.account = _not_looked_at(failure)
        found = survey(repository, snapshot, folders, workspace.settings.shipped if workspace else ())
        configuration = _configuration(root, found, use, keys)
        if workspace:
            workspace = _with_configuration(workspace, configuration)
            if with_fixtures:
                from proto_guard.init.fixtures import first_fixtures, with_table

                configuration = with_table(root, configuration, len(judged_paths(workspace)))
                workspace = _with_configuration(workspace, configuration)
                self.plan, self.first_test = first_fixtures(workspace)
            self.account = _account(workspace, folders)
        self.has_fixtures = bool(workspace and workspace.settings.fixtures)
        self.hook = hook_setup(repository, origin)
        workflow = _workflow(root, found, origin)
        owned: list[Step] = []
        if workspace and owners:
            configuration, owned = with_waivers_moved(workspace, configuration)
            owned += code_owners(workspace, owners, [configuration.path, workflow.path])
        self.steps = [configuration, self.hook.step, workflow, *owned]

    def _choose(self, workspace: Workspace, use: str | None) -> tuple[str | None, Keys]:
        uses = keys_by_use(workspace)
        table, has_commits = brief_table(workspace, uses)
        if not use and _can_ask():
            _say([*table, ""])
            use = _ask()
        elif has_commits:
            choose = "" if use else ", and `proto-guard init --for NAME` writes a row's settings"
            self.table = [*table, f"  `proto-guard audit` shows examples{choose}", ""]
        return use, uses[use] if use else {}


def _can_ask() -> bool:
    """A CI job may have a terminal that nobody sits at, and a job in the background is stopped if it reads one."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()) or os.environ.get("CI"):
        return False
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # it is not this process's controlling terminal, and so stops nobody
        return True


def _ask() -> str | None:
    while True:
        print(f"Which row fits your project: {', '.join(USES)}? Enter keeps the strict default: ", end="", flush=True)
        answer = sys.stdin.buffer.readline().decode(errors="replace").strip().lower()
        if answer in ("", "default", *USES):
            print()
            return answer if answer in USES else None


def _workspace(snapshot: Snapshot) -> Workspace:
    settings = load_settings(snapshot.root, snapshot.read_any)
    return Workspace(Options(), Version(snapshot.label, snapshot), settings, ProgressLine())


def _with_configuration(workspace: Workspace, step: Step) -> Workspace:
    if not step.data:
        return workspace
    settings = load_settings(workspace.root, {step.path: step.data}.get)
    return workspace.with_settings(with_inner_files(settings, workspace.candidate.snapshot))


def _account(workspace: Workspace, folders: Sequence[Folder]) -> Account:
    try:
        return account(workspace, folders)
    except CannotJudge as failure:
        return _not_looked_at(failure)


def _not_looked_at(failure: CannotJudge) -> Account:
    return Account([], [f"the schemas cannot be checked yet: {failure.cause}\n{failure.remedy}"])


def _configuration(root: Path, found: Survey, use: str | None, keys: Keys) -> Step:
    if os.path.lexists(root / OWN_FILE):
        kept = Step(OWN_FILE, "kept, as it already exists")
    elif has_our_table(read_if_present(root, PYPROJECT) or b""):
        kept = Step(PYPROJECT, "kept, as it already configures proto-guard")
    else:
        outcome = f"written, for {use}" if use else "written"
        return Step(OWN_FILE, outcome, texts.configuration(found, use, keys).encode())
    return with_use_set(root, kept, use, keys) if use else kept


def _workflow(root: Path, found: Survey, origin: Origin | None) -> Step:
    if os.path.lexists(root / WORKFLOW):
        return Step(WORKFLOW, "kept, as it already exists")
    for other in sorted((root / WORKFLOW).parent.glob("*.y*ml")):
        if _RUNS_US.search(read_if_present(other.parent, other.name) or b""):
            return Step(other.relative_to(root).as_posix(), "kept, as it already runs proto-guard")
    if (root / ".gitlab-ci.yml").exists() and not (root / ".github").exists():
        return Step(".gitlab-ci.yml", "kept; add a job that runs `proto-guard check --against ci`")
    step = Step(WORKFLOW, "written", texts.workflow(found, origin).encode())
    if origin and origin.is_shared:
        return step
    return step.warning(
        f"the workflow will not run until you replace {PLACEHOLDER}{'' if origin else '@REVISION'} in {WORKFLOW} "
        "with a GitHub repository that holds proto-guard: this copy was not installed from one"
    )


def _write_fixtures(root: Path, plan: Plan) -> list[str]:
    """Returns the paths that changed."""
    changed = plan.apply(root)
    _say([f"{plan.top}: {count(len(changed), 'file')} written" if changed else f"{plan.top}: nothing to write"])
    for notice in plan.notices:
        tell("warning", notice)
    return changed


def _tell_remarks(setup: _Setup) -> None:
    for warning in (*setup.account.warnings, *(warning for step in setup.steps for warning in step.warnings)):
        tell("warning", warning)
    for note in (*setup.account.notes, *setup.hook.remarks):
        tell("note", note)


def _name_next_step(repository: Repository, written: list[str], setup: _Setup) -> None:
    commands = []
    if written:
        top = setup.plan.top if setup.plan else None
        places = dict.fromkeys(top if top and is_within(path, top) else path for path in written)
        paths = [os.path.relpath(repository.root / place).replace(os.sep, "/") for place in places]
        force = ["-f"] if repository.ignored(written) else []
        commands.append(shell.command("git", "add", *force, *map(shell.pathspec, paths)))
    if repository.start("config", "--default=", "--get", "core.hooksPath").output().strip():
        tell(
            "warning",
            "nothing is guarded yet: pre-commit does not install its hooks while git's core.hooksPath is set\n"
            "call `proto-guard hook` from the pre-commit and pre-merge-commit hooks in that folder",
        )
    elif setup.hook.install:
        if not shutil.which("pre-commit"):
            commands.append("pip install pre-commit")
        commands.append(setup.hook.install)
    _say(["next:", f"  {' && '.join(commands)}"] if commands else ["next: nothing"])


def _say(lines: Sequence[str]) -> None:
    print("\n".join(map(printable, lines)), flush=True)
