"""`proto-guard check`."""

from proto_guard import api
from proto_guard.checker.options import Options
from proto_guard.cli.reporting import report
from proto_guard.console import ProgressLine


def run(options: Options, format: str, verbose: bool) -> int:
    flags = options._asdict()
    verdict = api.check(flags.pop("folder"), **flags, progress=ProgressLine())
    return report(verdict, format, verbose=verbose)
