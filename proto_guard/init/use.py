"""What `init` shows of the audit, and the use that it writes."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path

import tomlkit

from proto_guard.audit.commits import Replayed, open_past, replay, settings_to_try
from proto_guard.audit.report import table
from proto_guard.audit.uses import Keys
from proto_guard.checker.workspace import Workspace
from proto_guard.edits.settings import with_keys
from proto_guard.files import read_if_present
from proto_guard.init.step import Step

_COMMITS = 20
_SECONDS = 5.0
_MOST_SCHEMAS = 2000  # with more, one commit alone may take longer than that


class _OutOfTime(BaseException):
    """No failure, so nothing on the way may take it for one."""


def brief_table(workspace: Workspace, uses: Mapping[str, Keys]) -> tuple[list[str], bool]:
    """Of as many commits as the time allows, and whether there were any."""
    end = time.monotonic() + _SECONDS

    def progress(text: str) -> None:
        if time.monotonic() > end:
            raise _OutOfTime
        workspace.progress(text)

    trial = workspace.with_options(workspace.options)
    trial.progress = progress
    tried, replayed = settings_to_try(workspace, uses), list[Replayed]()
    # The table is only advice, so nothing may stop the setup. `audit` says what is wrong.
    with contextlib.suppress(_OutOfTime, Exception):
        if trial.head and len(trial.candidate.snapshot.ids) <= _MOST_SCHEMAS:
            open_past(trial)
            replayed.extend(replay(trial, tried, _COMMITS))
    workspace.progress("")
    return table(tried, replayed), bool(replayed)


def with_use_set(root: Path, configuration: Step, use: str, keys: Keys) -> Step:
    """Of a configuration that was already there."""
    before = read_if_present(root, configuration.path) or b""
    after = with_keys(configuration.path, before, keys)
    if after == before:
        return configuration._replace(outcome=f"kept, as it already has the settings for {use}")
    said = [f"{key} = {tomlkit.item(value).as_string()}" for key, value in keys.items() if value]
    said += (f"no `{key}`" for key, value in keys.items() if not value and _has(configuration.path, before, key))
    return configuration.edited(f"set for {use}: {', '.join(said)}", after)


def _has(name: str, data: bytes, key: str) -> bool:
    return with_keys(name, data, {key: None}) != data
