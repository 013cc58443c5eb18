"""`proto-guard fixtures add`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.cli.reporting import warn
from proto_guard.console import printable, tell
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.fixer_advice import hiding_of
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.update import Scope, plan_update
from proto_guard.report.phrases import count


def add(catalog: Catalog, store: Store, inputs: Sequence[str], message: str, file: Path | None, delimited: bool) -> int:
    # The hook imports this module, and needs none of these.
    from proto_guard.fixtures.capturing import Capturing
    from proto_guard.replay.inputs import read_records
    from proto_guard.replay.lookup import find_message

    workspace = catalog.workspace
    capturing = Capturing(catalog, store, find_message(workspace, message, file))
    draft = capturing.draft(read_records(inputs, delimited=delimited))
    repeats = f"{count(capturing.repeats, 'message')} skipped as already kept"
    if not draft:
        print(f"nothing was added: {repeats}")
        return 0
    is_first = not any(generation.is_capture for generation in store.generations.values())
    scope = Scope({draft.subject.file.path}, (), captures=[draft])
    held = Held(workspace, resolve_baselines(workspace))
    plan = plan_update(catalog, held.without_unfinished(store, captures=True), held, scope).plan
    changed = plan.apply(workspace.root)
    warn([*workspace.notices, *filter(None, [capturing.doubt]), *capturing.notices, *plan.notices])
    warn(hiding_of(catalog, [it for it in changed if "/capture-" in it and it.endswith(".binpb")]))
    kept = f"kept {count(len(draft.samples), 'message')} of {draft.subject.full_name}"
    for line in (*plan.describe(changed), f"{kept}; {repeats}" if capturing.repeats else kept):
        print(printable(line), flush=True)
    if is_first:
        tell("note", "captures will be committed as they are, so make sure that they hold no secrets or personal data")
    return 0
