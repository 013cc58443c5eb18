"""`proto-guard fixtures`."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from proto_guard.cli.fixtures_project import FixturesProject, fixtures_at, held_by, open_fixtures
from proto_guard.cli.reporting import warn
from proto_guard.console import printable
from proto_guard.errors import CannotJudge, suggestion
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.layout import MANIFEST
from proto_guard.fixtures.notes import past_generations, pruning, remains, retirement
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.problems import Problem, damage
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.trees import DiskTree, GitTree
from proto_guard.fixtures.update import Update
from proto_guard.fixtures.verify import Verification
from proto_guard.judging.baselines import resolve_baselines
from proto_guard.judging.options import Options
from proto_guard.report.phrases import count

_LISTED = 20


def run(options: Options, action: str, verbose: bool, **arguments: Any) -> int:
    actions: dict[str, Callable[..., int]] = {"update": _update, "verify": _verify, "retire": _retire, "prune": _prune}
    with open_fixtures(options, needs_git=action == "update") as place:
        return actions[action](place, **arguments)


def _update(place: FixturesProject) -> int:
    workspace, catalog = place.workspace, place.catalog
    plan = Update(catalog, place.store, held_by(workspace, resolve_baselines(workspace))).run()
    changed = plan.apply(place.root)
    warn([*workspace.notices, *plan.notices])
    left = Store(DiskTree(place.root), plan.top).load() if changed else place.store
    problems = [it for it in damage(left, _outputs(catalog)) if it.kind != "orphaned"]
    verdict = f"some fixtures in {plan.top} are damaged" if problems else f"the fixtures in {plan.top} are up to date"
    _say(describe(plan, changed) or [verdict])
    print("".join(f"\n{problem.text()}" for problem in problems), end="")
    return int(bool(problems))


def describe(plan: Plan, changed: Sequence[str]) -> list[str]:
    """A line for each generation or other file."""
    manifests = {path for path in (*plan.writes, *plan.removals) if path.endswith(f"/{MANIFEST}")}
    lines: dict[str, str] = {}
    for path in changed:
        verb = "restored" if path in plan.restored else "removed" if path in plan.removals else "wrote"
        folder = posixpath.dirname(path)
        lines.setdefault(folder if f"{folder}/{MANIFEST}" in manifests else path, verb)
    shown = [f"{verb} {path}" for path, verb in lines.items()]
    return shown if len(shown) <= _LISTED else [*shown[:_LISTED], f"and {len(shown) - _LISTED} more"]


def _say(lines: Sequence[str]) -> None:
    print("\n".join(map(printable, lines)))


def _outputs(catalog: Catalog) -> set[str | None]:
    return {sample.output for sample in catalog.fixtures.samples}


def problems_of(
    catalog: Catalog, store: Store, holders: Sequence[GitTree] = (), head: GitTree | None = None
) -> list[Problem]:
    verification = Verification(catalog, store, head)
    damaged = list(damage(store, _outputs(catalog), holders))
    stale = verification.staleness()
    warn(verification.notices)
    return [*damaged, *stale, *verification.replay()]


def _problems(place: FixturesProject) -> list[Problem]:
    """History is not needed. Where there is a last commit, it shows a whole folder that was deleted since."""
    holders: list[GitTree] = []
    head = None
    workspace = place.workspace
    if workspace.checkout:
        head = fixtures_at(workspace, workspace.head) if workspace.head else None
        if workspace.options.against:
            holders += held_by(workspace, resolve_baselines(workspace)).baselines
        elif head and "HEAD" in workspace.settings.against:
            holders.append(head)
    return problems_of(place.catalog, place.store, holders, head)


def _verify(place: FixturesProject) -> int:
    problems = _problems(place)
    print("".join(f"{problem.text()}\n" for problem in problems), end="")
    generations = place.store.generations.values()
    samples = count(sum(len(generation.samples) for generation in generations), "fixture")
    verdict = count(len(problems), "problem") if problems else "all verified"
    print(f"{samples} in {count(len(generations), 'generation')}: {verdict}")
    return int(bool(problems))


def _chooser(names: Sequence[str], store: Store) -> Callable[[str], bool]:
    known = {generation.place[1] for generation in store.load().generations.values()}
    known.update(folder.split("/")[-2] for folder in store.dropped)
    known.update(path.split("/")[-3] for path in store.unreadable if path.count("/") > 2)
    for pattern in names:
        if not any(fnmatchcase(name, pattern) for name in known):
            near = suggestion(pattern, sorted(known))
            raise CannotJudge(f"no fixture is of {pattern}", near if near.endswith("?") else "give a full name")
    return lambda name: not names or any(fnmatchcase(name, pattern) for pattern in names)


def _retire(place: FixturesProject, names: Sequence[str], reason: str) -> int:
    if not reason.strip():
        raise CannotJudge("--reason is empty", "say why the old data no longer matters")
    chosen = _chooser(names, place.store)
    problems = [it for it in _problems(place) if (it.breach or it.folders) and chosen(it.symbol)]
    plan = retirement(place.store, problems, reason.strip())
    lines = describe(plan, plan.apply(place.root))
    _say([*(f"retired: {problem.message}" for problem in problems), *lines] or ["there is nothing to retire"])
    return 0


def _prune(place: FixturesProject, names: Sequence[str], keep: int, reason: str | None, dry_run: bool) -> int:
    if keep < 0:
        raise CannotJudge("--keep is negative", "give the number of past generations to keep")
    store, chosen = place.store, _chooser(names, place.store)
    verification = Verification(place.catalog, store)
    if stale := verification.staleness():
        raise CannotJudge(f"the fixtures are not current: {stale[0].message}", f"{stale[0].fix} first")
    past = past_generations(verification, keep, chosen)
    if past and not dry_run and not (reason or "").strip():
        types = {generation.place[1] for generation in past}
        if broken := next((it for it in verification.replay() if it.symbol in types), None):
            raise CannotJudge(
                f"pruning would hide what `verify` reports: {broken.message}",
                "mend that first, or say with `--reason TEXT` why the old data no longer matters",
            )
    plan = pruning(store, past, reason)
    plan.remove(remains(store, chosen))
    if dry_run:
        lines = [f"would remove {folder}" for folder in dict.fromkeys(map(posixpath.dirname, plan.removals))]
    else:
        lines = describe(plan, plan.apply(place.root))
    _say(lines or ["there is nothing to prune"])
    return 0
