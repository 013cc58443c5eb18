"""`proto-guard init --fixtures`: the `[fixtures]` table and the first generations."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import load_settings, parse_toml
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, encode_like, inside, read_if_present
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.held import Held
from proto_guard.fixtures.layout import ExactDisk
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.store import Store
from proto_guard.fixtures.update import Scope, plan_update
from proto_guard.init.step import Step

_MOST_SCHEMAS = 1000  # more would take minutes, and write tens of thousands of files


def with_table(root: Path, step: Step, schemas: int) -> Step:
    """The configuration's step, with fixtures switched on. What the file holds stays as it is."""
    original = step.data or read_if_present(root, step.path) or b""
    if _has_fixtures(root, step.path, original):
        return step
    is_tool_table = "proto-guard" in parse_toml(step.path, original).get("tool", {})
    header = "[tool.proto-guard.fixtures]" if is_tool_table else "[fixtures]"
    folder = _free_folder(root)
    if schemas > _MOST_SCHEMAS:
        raise CannotJudge(
            f"fixtures for every message of {schemas} files would take minutes, so nothing was written",
            f'run `proto-guard init`, add {header} with dir = "{folder}" and messages = ["your.package.*"] '
            f"to {step.path}, and run this again",
        )
    text = decode_text(original)
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = newline if text.endswith("\n") else newline * 2
    edited = encode_like(step.path, f'{text}{gap if text else ""}{header}{newline}dir = "{folder}"{newline}', original)
    try:
        is_safe = not (root / step.path).is_symlink() and _has_fixtures(root, step.path, edited)
    except CannotJudge:  # an inline table cannot be continued
        is_safe = False
    if not is_safe:
        raise CannotJudge(
            f"{step.path} cannot be extended safely, so nothing was written",
            f'add fixtures = {{ dir = "{folder}" }} to its settings, and run this again',
        )
    return step.edited("fixtures are switched on", edited)


def _has_fixtures(root: Path, name: str, data: bytes) -> bool:
    return bool(load_settings(root, {name: data}.get).fixtures)


def _free_folder(root: Path) -> str:
    """One that holds nothing of the user's."""
    tests = root / "tests"
    parent = "" if tests.is_symlink() or tests.is_file() else "tests/"
    names = itertools.chain(["golden", "golden-proto"], (f"golden-proto-{number}" for number in itertools.count(2)))
    return next(parent + name for name in names if not os.path.lexists(root / parent / name))


def first_generations(workspace: Workspace) -> Plan:
    """What `fixtures update` would write. Nothing is written yet."""
    catalog = Catalog(workspace)
    top = catalog.fixtures.dir
    inside(workspace.root, top)
    store = Store(ExactDisk(workspace.root, top), top)
    plan = plan_update(catalog, store, Held(workspace, resolve_baselines(workspace)), Scope()).plan
    workspace.progress("")
    return plan
