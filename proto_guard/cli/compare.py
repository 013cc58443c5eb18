"""`proto-guard compare`: two files, folders, archives, descriptor sets or servers, without git."""

from proto_guard import api
from proto_guard.checker.options import Options
from proto_guard.cli.reporting import report
from proto_guard.console import ProgressLine

_FLAGS = ("level", "readers", "languages", "json_readers", "fail_on", "config", "imports", "headers", "timeout")


def run(options: Options, old: str, new: str, format: str, verbose: bool) -> int:
    flags = {name: getattr(options, name) for name in _FLAGS}
    return report(api.compare(old, new, **flags, progress=ProgressLine()), format, verbose=verbose)
