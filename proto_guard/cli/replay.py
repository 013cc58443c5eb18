"""`proto-guard replay`: what a change does to real messages."""

import sys
from pathlib import Path

from proto_guard.checker.options import Options
from proto_guard.checker.workspace import open_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine
from proto_guard.replay.replay import replay
from proto_guard.report.replay import RENDERERS, notices


def run(
    options: Options, inputs: list[str], message: str, file: Path | None, delimited: bool, format: str, verbose: bool
) -> int:
    with open_repository(options, ProgressLine()) as workspace:
        result = replay(workspace, inputs, message, file, delimited=delimited)
    warn(notices(result), result.details if verbose else ())
    sys.stdout.write(RENDERERS[format](result))
    return 0 if result.ok else 1
