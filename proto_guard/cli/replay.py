"""`proto-guard replay`: what a change does to real messages."""

import sys
from pathlib import Path
from typing import Any

from proto_guard.checker.options import Options
from proto_guard.checker.workspace import open_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine
from proto_guard.replay.inputs import Form
from proto_guard.replay.replay import replay
from proto_guard.report.replay import RENDERERS, notices


def run(
    options: Options,
    inputs: list[str],
    message: str,
    file: Path | None,
    payload: list[str],
    format: str,
    verbose: bool,
    **form: Any,
) -> int:
    with open_repository(options, ProgressLine()) as workspace:
        result = replay(workspace, inputs, Form(**form), message, file, [name.lstrip(".") for name in payload])
    warn(notices(result), result.details if verbose else ())
    sys.stdout.write(RENDERERS[format](result))
    return 0 if result.ok else 1
