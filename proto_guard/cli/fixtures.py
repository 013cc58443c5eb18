"""`proto-guard fixtures`."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from proto_guard import shell
from proto_guard.checker.baselines import bases
from proto_guard.checker.options import Options
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.cli.fixtures_hook import report, say
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine, tell
from proto_guard.errors import CannotJudge
from proto_guard.files import path_inside, write_atomically
from proto_guard.fixtures.archive import crosscheck_archive
from proto_guard.fixtures.backfill import backfill as plan_backfill
from proto_guard.fixtures.captures import Capturing
from proto_guard.fixtures.catalog import Catalog, open_catalog
from proto_guard.fixtures.crosscheck import Crosscheck, old_versions
from proto_guard.fixtures.export import exported
from proto_guard.fixtures.fates import Fates
from proto_guard.fixtures.migration import migration
from proto_guard.fixtures.notes import Pruning, chooser, retirement
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.problems import RETIRE, Problem, damage
from proto_guard.fixtures.shipped import Shipped
from proto_guard.fixtures.show import shown
from proto_guard.fixtures.store import Store, on_disk, read_store
from proto_guard.fixtures.update import Update
from proto_guard.fixtures.verify import Verification
from proto_guard.replay.inputs import Form, read_batches
from proto_guard.replay.lookup import find_message
from proto_guard.report.phrases import count

_NEED_GIT = ("update", "add", "crosscheck")


def run(options: Options, action: str, verbose: bool, **arguments: Any) -> int:
    actions: dict[str, Callable[..., int]] = {
        "update": _update,
        "add": _add,
        "verify": _verify,
        "show": _show,
        "export": _export,
        "crosscheck": _crosscheck,
        "retire": _retire,
        "prune": _prune,
        "migrate": _migrate,
    }
    if action == "export" and (served := crosscheck_archive()):
        return _write_lines(served.fates, **arguments)
    with open_catalog(options, ProgressLine(), needs_git=action in _NEED_GIT) as catalog:
        return actions[action](catalog, _on_disk(catalog), **arguments)


def _on_disk(catalog: Catalog) -> Store:
    top = catalog.fixtures.dir
    return read_store(on_disk(catalog.workspace, top), top)


def _apply(catalog: Catalog, plan: Plan, otherwise: str = "") -> None:
    lines = plan.describe(plan.apply(catalog.workspace.root))
    warn([*catalog.workspace.notices, *plan.notices])
    catalog.workspace.notices.clear()
    if lines or otherwise:
        say(lines or [otherwise])


def _refuse(problems: Iterable[Problem], outcome: str) -> None:
    if found := list(problems):
        raise CannotJudge(
            f"{outcome}, because the fixtures have {count(len(found), 'problem')}: {found[0].message}",
            "run `proto-guard fixtures verify`, and fix what it reports",
        )


def _update(catalog: Catalog, store: Store, backfill: Sequence[str]) -> int:
    workspace, shipped = catalog.workspace, Shipped(catalog.workspace)
    if problems := list(damage(workspace, store, shipped, workspace.parents)):
        return report(problems, sys.stdout)  # new samples would hide the loss
    if backfill:
        catalog.compile(catalog.paths)  # a mistake in today's schemas must stop the run before anything is written
        _apply(catalog, plan_backfill(catalog, store, backfill), "those releases already have their fixtures")
        store = _on_disk(catalog)
    update = Update(catalog, store, shipped)
    _apply(catalog, update.plan, f"the fixtures in {store.top} are up to date")
    if backfill and (problems := list(Verification(catalog, update.store).refuted())):
        ways = count(len(problems), "way")
        verify = "`proto-guard fixtures verify` lists them, and fails until you fix them or accept them with"
        warn([f"today's schemas break the fixtures of past versions in {ways}. {verify} {RETIRE}"])
    return 0


def _add(catalog: Catalog, store: Store, inputs: Sequence[str], message: str, file: Path | None, **form: Any) -> int:
    found = find_message(catalog.workspace, message, file)
    capturing = Capturing(catalog, store, found)
    plan = capturing.plan(read_batches(inputs, Form(**form)))
    repeats = f"{count(capturing.repeats, 'message')} skipped as already kept"
    if not capturing.samples:
        print(f"nothing was added: {repeats}")
        return 0
    _apply(catalog, plan)
    kept = f"kept {count(len(capturing.samples), 'message')} of {found.full_name}"
    say([f"{kept}; {repeats}" if capturing.repeats else kept])
    if not any(samples.is_captured for sets in store.sets.values() for samples in sets):
        tell(
            "note",
            "captured messages will be committed as they are, so make sure that they hold no secrets or personal data",
        )
    return 0


def _bases_of_build(workspace: Workspace) -> list[Version] | None:
    """In CI the change is committed, so only its base shows the files that it deleted."""
    if workspace.event.kind != "build" or workspace.options.against:
        return None
    try:
        return bases(workspace)
    except CannotJudge as failure:
        warn([f"deleted fixtures were not looked for, as {failure.cause}"])
        return None


def _verify(catalog: Catalog, store: Store) -> int:
    verification = Verification(catalog, store, _bases_of_build(catalog.workspace))
    problems = verification.problems()
    warn(verification.notices)
    status = report(problems, sys.stdout)
    verdict = count(len(problems), "problem") if problems else "all verified"
    print(f"{count(len(store.samples()), 'sample')} in {count(len(store.files), 'file')}: {verdict}")
    return status


def _show(catalog: Catalog, store: Store, names: Sequence[str]) -> int:
    for line in shown(catalog, store, names):
        say([line])
    return 0


def _export(catalog: Catalog, store: Store, out: Path | None) -> int:
    if out and path_inside(out, catalog.workspace.root / store.top):
        raise CannotJudge(f"{out} lies in {store.top}, which holds only fixtures", "give --out another place")
    verification = Verification(catalog, store)
    _refuse(verification.problems(), "nothing was exported")
    warn(verification.notices)
    return _write_lines(Fates(verification.store, lambda: catalog), out)


def _write_lines(fates: Fates, out: Path | None) -> int:
    if out and out.exists() and not out.is_file():
        raise CannotJudge(f"{out} is not a regular file", "give --out a file's name, or use standard output")
    lines = [f"{json.dumps(line, separators=(',', ':'))}\n" for line in exported(fates)]
    if out:
        write_atomically(out, "".join(lines).encode())
        print(f"wrote {count(len(lines), 'sample')} to {out}")
    else:
        sys.stdout.writelines(lines)
    return 0


def _crosscheck(catalog: Catalog, store: Store, words: Sequence[str]) -> int:
    """It reports on stderr, as stdout is the command's."""
    workspace = catalog.workspace
    versions = old_versions(workspace)
    verification = Verification(catalog, store, [])
    _refuse(verification.damage() or verification.stale(), "nothing was run")
    warn(workspace.notices)
    failed = 0
    for version in versions:
        crosscheck = Crosscheck(catalog, verification.store, version)
        workspace.progress("")
        warn(crosscheck.notices)
        tell("crosscheck", f"running `{shell.command(*words)}` in {version.label}")
        status, has_asked = crosscheck.run(words)
        is_misread = report(crosscheck.misreadings(), sys.stderr)
        if status or is_misread:
            why = f"the command exited with {status}" if status else "its schema misreads them"
            why += "" if has_asked or not status else ", before it read any sample. Has that version such tests?"
            tell("crosscheck", f"{version.label} fails on today's samples: {why}")
            failed = 1
        elif has_asked:
            tell("crosscheck", f"{version.label} passes on today's samples")
        else:
            warn([f"in {version.label} the command used neither @golden nor `fixtures export`, so it read no sample"])
    return failed


def _retire(catalog: Catalog, store: Store, names: Sequence[str], reason: str) -> int:
    if not reason.strip():
        raise CannotJudge("--reason is empty", "say why the old data no longer matters")
    chosen, verification = chooser(store, names), Verification(catalog, store)
    retired = [it for it in verification.damage() or verification.refuted() if chosen(it.symbol)]
    if retired:
        say([f"retired: {problem.message if problem.symbol else problem.path}" for problem in retired])
    _apply(catalog, retirement(store, retired, reason.strip()), "there is nothing to retire")
    return 0


def _prune(catalog: Catalog, store: Store, names: Sequence[str], keep: int, reason: str | None, dry_run: bool) -> int:
    if keep < 0:
        raise CannotJudge("--keep is negative", "give the number of past versions to keep")
    verification = Verification(catalog, store)
    _refuse(verification.damage() or verification.stale(), "nothing was pruned")
    pruning = Pruning(catalog, verification.store, chooser(store, names), keep)
    if dry_run:
        lines = [f"would remove {it}" for it in pruning.described()]
        say([*lines, "today's samples would be written anew"] if lines else ["there is nothing to prune"])
        return 0
    reason = (reason or "").strip()
    for problem in (it for it in (() if reason else verification.refuted()) if it.symbol in pruning.names):
        raise CannotJudge(
            f"pruning would hide what `verify` reports: {problem.message}",
            "fix that first, or say with `--reason TEXT` why the old data no longer matters",
        )
    _apply(catalog, pruning.plan(reason), "there is nothing to prune")
    return 0


def _migrate(catalog: Catalog, store: Store) -> int:
    _refuse(Verification(catalog, store).damage(), "nothing was migrated")
    plan = migration(catalog, store)
    changed = plan.apply(catalog.workspace.root)
    warn(plan.notices)
    if not changed:
        print(f"the fixtures in {store.top} need no migration")
        return 0
    written = [f"wrote {path}" for path in changed if path in plan.writes]
    add = shell.command("git", "add", shell.pathspec(store.top))
    say(
        [
            *written,
            f"removed {count(len(changed) - len(written), 'file')} of format 1; in the repository's root, run `{add}`",
        ]
    )
    return 0
