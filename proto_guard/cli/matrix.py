"""`proto-guard matrix`: which releases can read which."""

import sys

from proto_guard.checker.matrix import matrices
from proto_guard.checker.options import Options
from proto_guard.checker.workspace import open_repository
from proto_guard.cli.reporting import warn
from proto_guard.console import ProgressLine
from proto_guard.report.matrix import RENDERERS


def run(options: Options, lineage: bool, format: str, verbose: bool) -> int:
    with open_repository(options, ProgressLine()) as workspace:
        result = matrices(workspace, of_lineages=lineage)
    warn(result.notices, result.details if verbose else ())
    sys.stdout.write(RENDERERS[format](result.tables))
    return 0
