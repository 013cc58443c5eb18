"""`proto-guard fixtures update --backfill`."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.cli.reporting import warn
from proto_guard.console import printable
from proto_guard.fixtures.backfill import Backfill
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.problems import RETIRE
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.verify import Verification
from proto_guard.report.phrases import count


def write_past(catalog: Catalog, store: Store, specs: Sequence[str]) -> None:
    workspace = catalog.workspace
    catalog.compile(catalog.paths)  # a mistake in today's schemas must stop the run before anything is written
    held = Held(workspace, resolve_baselines(workspace))
    plan = Backfill(catalog, held.without_unfinished(store, captures=False), held).plan(specs)
    lines = plan.describe(plan.apply(workspace.root))
    warn(plan.notices)
    print("\n".join(map(printable, lines or ["those releases have all their generations"])))


def warn_of_past_breaks(catalog: Catalog, store: Store) -> None:
    if problems := list(Verification(catalog, store).replay()):
        warn(
            [
                f"today's schemas break past generations in {count(len(problems), 'way')}. `proto-guard fixtures "
                f"verify` lists them, and fails until you mend them or accept them with {RETIRE}"
            ]
        )
