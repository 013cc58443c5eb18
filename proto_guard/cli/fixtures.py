"""`proto-guard fixtures`, and the parts of the hook and of the Action that follow their check."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TextIO

from proto_guard import shell
from proto_guard.checker.baselines import bases, compares_with_base, resolve_baselines
from proto_guard.checker.options import Options
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.cli.arguments import parse
from proto_guard.cli.failures import guarded
from proto_guard.cli.fixtures_add import add
from proto_guard.cli.fixtures_export import export
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine, printable, tell
from proto_guard.errors import CannotJudge
from proto_guard.findings.finding import Finding
from proto_guard.fixtures.catalog import Catalog, open_catalog
from proto_guard.fixtures.fixed import Fixed
from proto_guard.fixtures.fixer_advice import advice_after
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.hook import update_commit
from proto_guard.fixtures.layout import ExactDisk
from proto_guard.fixtures.notes import chooser, pruning, retirement
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.problems import Problem, damage
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.update import Scope, plan_update
from proto_guard.fixtures.verify import Verification
from proto_guard.report.phrases import count


def run(options: Options, action: str, verbose: bool, **arguments: Any) -> int:
    actions: dict[str, Callable[..., int]] = {
        "update": _update_with_past,
        "add": add,
        "verify": _verify,
        "retire": _retire,
        "prune": _prune,
        "export": export,
    }
    with open_catalog(options, ProgressLine(), needs_git=action in ("update", "add")) as catalog:
        return actions[action](catalog, _on_disk(catalog), **arguments)


def _update_with_past(catalog: Catalog, store: Store, backfill: Sequence[str], deepen: bool) -> int:
    if not backfill:
        return _update(catalog, store, deepen)
    from proto_guard.cli.fixtures_backfill import warn_of_past_breaks, write_past

    write_past(catalog, store, backfill)
    status = _update(catalog, _on_disk(catalog), deepen)
    warn_of_past_breaks(catalog, _on_disk(catalog))
    return status


def _on_disk(catalog: Catalog) -> Store:
    top = catalog.fixtures.dir
    return Store(ExactDisk(catalog.workspace.root, top), top)


def _update(catalog: Catalog, store: Store, deepen: bool) -> int:
    workspace = catalog.workspace
    _undo_fixers(catalog, store)
    plan = plan_update(catalog, store, Held(workspace, resolve_baselines(workspace)), Scope(deepen=deepen)).plan
    changed = plan.apply(workspace.root)
    warn([*workspace.notices, *plan.notices])
    left = Store(store.snapshot, store.top).load() if changed else store
    problems = [it for it in damage(left) if it.kind != "orphaned"]
    verdict = f"some fixtures in {plan.top} are damaged" if problems else f"the fixtures in {plan.top} are up to date"
    _say(plan.describe(changed) or [verdict])
    print("".join(f"\n{problem.text()}" for problem in problems), end="")
    return int(bool(problems))


def _undo_fixers(catalog: Catalog, store: Store) -> None:
    """Before anything is planned, so that no generation is taken for damaged and replaced."""
    fixed = Fixed(catalog, store)
    fixed.look_at([*store.load().paths, *catalog.fixtures.sample_paths])
    plan = Plan(store.top)
    plan.restore(fixed.originals)
    if restored := plan.describe(plan.apply(catalog.workspace.root)):
        _say(restored)
    _advise(advice_after(catalog, fixed.paths))


def _with_fixers_named(catalog: Catalog, store: Store, problems: list[Problem]) -> list[Problem]:
    fixed = Fixed(catalog, store)
    fixed.look_at(problem.path for problem in problems if problem.kind in ("altered", "stale"))
    _advise(advice_after(catalog, fixed.paths))
    return list(map(fixed.explained, problems))


def _verify(catalog: Catalog, store: Store, baselines: Sequence[Version] | None = None) -> int:
    problems = _with_fixers_named(catalog, store, Verification(catalog, store).problems(warn, baselines))
    status = _report(problems, sys.stdout)
    samples = count(sum(len(generation.samples) for generation in store.generations.values()), "fixture")
    verdict = count(len(problems), "problem") if problems else "all verified"
    print(f"{samples} in {count(len(store.generations), 'generation')}: {verdict}")
    return status


def _retire(catalog: Catalog, store: Store, names: Sequence[str], reason: str) -> int:
    if not reason.strip():
        raise CannotJudge("--reason is empty", "say why the old data no longer matters")
    chosen = chooser(store, names)
    problems = Verification(catalog, store).problems(warn)
    retired = [it for it in problems if (it.breach or it.folders) and chosen(it.symbol)]
    plan = retirement(store, retired, reason.strip())
    lines = plan.describe(plan.apply(catalog.workspace.root))
    _say([*(f"retired: {problem.message}" for problem in retired), *lines] or ["there is nothing to retire"])
    return 0


def _prune(catalog: Catalog, store: Store, names: Sequence[str], keep: int, reason: str | None, dry_run: bool) -> int:
    if keep < 0:
        raise CannotJudge("--keep is negative", "give the number of past generations to keep")
    may_hide_breaks = dry_run or bool((reason or "").strip())
    plan = pruning(catalog, store, chooser(store, names), keep, reason, may_hide_breaks)
    if dry_run:
        lines = [f"would remove {folder}" for folder in dict.fromkeys(map(posixpath.dirname, plan.removals))]
    else:
        lines = plan.describe(plan.apply(catalog.workspace.root))
    _say(lines or ["there is nothing to prune"])
    return 0


# The hook reports on stderr, so that stdout stays one document in every --format.


def verify_pushed(workspace: Workspace) -> tuple[int, list[str]]:
    """Returns the exit code, and the notices that it has printed."""
    catalog = Catalog(workspace)
    store = Store(workspace.candidate.snapshot, catalog.fixtures.dir)
    verification = Verification(catalog, store)
    is_guarded = not workspace.every_break_blocks or compares_with_base(workspace)
    problems = verification.problems(warn, bases(workspace) if is_guarded else [])
    return _report(_with_fixers_named(catalog, store, problems), sys.stderr), verification.notices


def update_for_commit(
    workspace: Workspace, baselines: Sequence[Version], findings: Sequence[Finding]
) -> tuple[int, list[str]]:
    """Likewise."""
    assert workspace.settings.fixtures
    outcome = update_commit(workspace, baselines, findings)
    written, add_command = outcome.written, outcome.add_command
    warn(outcome.notices, [f"removed the trial {name}" for name in outcome.removed])
    _advise(outcome.advice)
    if add_command:
        state = "were updated, and are" if written else "are"
        lines = [f"the golden fixtures {state} not in the commit yet. From the top of the repository, run:"]
        lines += ["", f"    {add_command}", "", "and commit again. With `git commit PATH`, name those paths too."]
        _say(lines, sys.stderr)
    elif written:
        tell("note", f"{count(len(written), 'fixture file')} on disk differed from the index, and no longer do")
    needs_a_look = add_command or (written and not workspace.options.staged)
    status = _report(outcome.problems, sys.stderr) or int(bool(needs_a_look))
    if outcome.is_refuted:
        add = shell.command("git", "add", shell.pathspec(workspace.settings.fixtures.dir))
        lines = ["the golden fixtures refute this commit, so none was written."]
        lines.append(f"To retire a break, run `proto-guard fixtures update` first, and `{add}` afterwards.")
        _say(lines, sys.stderr)
    return status, [*outcome.notices, *(["\n".join(outcome.advice)] if outcome.advice else [])]


def _advise(lines: Sequence[str]) -> None:
    """Not through `warn`, which would indent the line that is to be pasted."""
    if lines:
        _say([f"warning: {lines[0]}", *lines[1:], ""], sys.stderr)


def _say(lines: Sequence[str], stream: TextIO | None = None) -> None:
    print("\n".join(map(printable, lines)), file=stream)


def _report(problems: Sequence[Problem], stream: TextIO) -> int:
    print("".join(f"{problem.text()}\n" for problem in problems), end="", file=stream)
    return int(bool(problems))


def _verify_event() -> int:
    """Private, for the Action. `--against ci` will not do, because that flag makes every generation held."""
    options = parse(["fixtures", "verify", *sys.argv[1:]])[1]["options"]
    with open_catalog(options, ProgressLine(), needs_git=True) as catalog:
        return _verify(catalog, _on_disk(catalog), bases(catalog.workspace))


if __name__ == "__main__":
    sys.exit(guarded(_verify_event, partial(tell, "error")))
