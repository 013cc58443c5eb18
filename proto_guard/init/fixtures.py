"""`proto-guard init --fixtures`: the `[fixtures]` table and the first samples."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from proto_guard.checker.workspace import Workspace
from proto_guard.config.load import load_settings, parse_toml
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, encode_like, inside, read_if_present
from proto_guard.fixtures.catalog import Catalog
from proto_guard.fixtures.plan import Plan
from proto_guard.fixtures.shipped import Shipped
from proto_guard.fixtures.store import on_disk, read_store
from proto_guard.fixtures.update import Update
from proto_guard.init.step import Step

_MOST_SCHEMAS = 1000  # more would take minutes
_FIRST_TEST = """\
from proto_guard.testing import golden


@golden("{name}")
def test_decodes(fixture):
    decoded = fixture.values  # put your own code here: my_decoder(fixture.data)
    fixture.check(decoded)
"""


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


def first_fixtures(workspace: Workspace) -> tuple[Plan, list[str]]:
    """What `fixtures update` would write, and the lines of a first test. Nothing is written yet."""
    catalog = Catalog(workspace)
    top = catalog.fixtures.dir
    inside(workspace.root, top)
    update = Update(catalog, read_store(on_disk(workspace, top), top), Shipped(workspace))
    sets = update.store.sets
    if not (largest := max(sets, key=lambda it: len(update.store.samples(sets[it])), default=None)):
        return update.plan, []
    return update.plan, _FIRST_TEST.format(name=largest[1]).splitlines()
