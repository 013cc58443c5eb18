"""`proto-guard accept --prune`: removes the waivers that neither a version nor a fixture needs."""

from __future__ import annotations

import os
from collections.abc import Sequence

from proto_guard import shell
from proto_guard.checker.needed_waivers import Need, needs
from proto_guard.checker.options import Options
from proto_guard.checker.pruning import removals, without
from proto_guard.checker.waivers_in_force import commented_waivers
from proto_guard.checker.workspace import Workspace, in_repository, open_repository
from proto_guard.cli.reporting import warn
from proto_guard.config.settings import Waiver
from proto_guard.console import ProgressLine, printable
from proto_guard.edits.writing import write_all
from proto_guard.errors import CannotJudge
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.store import Store, on_disk, read_store
from proto_guard.fixtures.verify import Verification
from proto_guard.report.phrases import count
from proto_guard.waivers.reading import subject


def run(options: Options, rules: Sequence[str], symbols: Sequence[str], verbose: bool) -> int:
    with open_repository(options._replace(staged=False), ProgressLine()) as workspace:
        waivers = _chosen(workspace, rules, symbols)
        kept = _kept(workspace, waivers)
        if options.staged:  # the files on disk are edited, so both they and the index must do without
            index = in_repository(options, workspace.repository, workspace.event, workspace.progress)
            kept |= _kept(index, [waiver for waiver in waivers if waiver not in kept])
        if workspace.settings.fixtures:
            kept |= _kept_for_fixtures(workspace, [waiver for waiver in waivers if waiver not in kept])
        # An entry is one approval, so it stays whole.
        staying = {it.origin for it in workspace.settings.waivers if it in kept or it not in waivers}
        kept = {
            it: Need("other waivers in its entry are still needed") for it in waivers if it.origin in staying
        } | kept
        spent = [waiver for waiver in waivers if waiver not in kept]
        edits = removals(workspace, spent)
        workspace.progress("")
    write_all(edits)

    warn(workspace.notices)
    for waiver in waivers:
        if waiver not in kept:
            print(printable(f"removed {waiver.origin}: {subject(waiver)} -- {waiver.reason}"))
        elif verbose or kept[waiver].in_doubt:
            print(printable(f"kept {waiver.origin}: {subject(waiver)}, because {kept[waiver].why}"))
    result = f"removed {count(len(spent), 'waiver')}" if spent else "nothing to prune"
    if kept:
        result += f", kept {count(len(kept), 'waiver')}"
    if edits:
        paths = (os.path.relpath(edit.file).replace(os.sep, "/") for edit in edits)
        result += f"; commit the edit: {shell.command('git', 'add', *map(shell.pathspec, paths))}"
    print(printable(f"proto-guard: {result}"))
    return 0


def _all_waivers(workspace: Workspace) -> list[Waiver]:
    whole = workspace.with_options(workspace.options._replace(paths=()))
    return [*workspace.settings.waivers, *commented_waivers(whole, workspace.candidate.snapshot.ids)]


def _chosen(workspace: Workspace, rules: Sequence[str], symbols: Sequence[str]) -> list[Waiver]:
    waivers = (it for it in _all_waivers(workspace) if workspace.selects(it.path or it.symbol))
    return [it for it in waivers if (not rules or it.rule in rules) and (not symbols or it.symbol in symbols)]


def _kept(workspace: Workspace, waivers: list[Waiver]) -> dict[Waiver, Need]:
    return needs(workspace, _all_waivers(workspace), waivers) if waivers else {}


def _kept_for_fixtures(workspace: Workspace, waivers: list[Waiver]) -> dict[Waiver, Need]:
    """Those without which `fixtures verify` would have more to report."""
    if not waivers:
        return {}
    assert workspace.settings.fixtures
    top = workspace.settings.fixtures.dir
    try:
        store = read_store(on_disk(workspace, top), top)
        if Verification(Catalog(workspace), store).damage():
            why = "damaged fixtures may need it; see `proto-guard fixtures verify`"
            return dict.fromkeys(waivers, Need(why, in_doubt=True))
        known = _problems(workspace, store)
    except CannotJudge as failure:
        why = f"the fixtures cannot be verified: {failure.cause.splitlines()[0]}"
        return dict.fromkeys(waivers, Need(why, in_doubt=True))

    # All at once, then by halves. Each trial is without those already found spent: two may stand in for each other.
    spent: list[Waiver] = []
    kept = {}
    groups = [waivers]
    while groups:
        group = groups.pop()
        if _problems(without(workspace, [*spent, *group]), store) <= known:
            spent += group
        elif len(group) == 1:
            kept[group[0]] = Need("a fixture needs it")
        else:
            groups += (group[: len(group) // 2], group[len(group) // 2 :])
    return kept


def _problems(workspace: Workspace, store: Store) -> set[tuple[str, str, str]]:
    problems = Verification(Catalog(workspace), store).refuted()
    return {(problem.kind, problem.path, problem.message) for problem in problems}
