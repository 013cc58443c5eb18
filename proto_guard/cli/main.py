"""Runs one command, and turns every failure into a sentence and an exit code."""

from __future__ import annotations

import contextlib
import importlib
import io
import signal
import sys
import threading
from collections.abc import Sequence

from proto_guard import __version__
from proto_guard.cli.arguments import parse
from proto_guard.console import tell
from proto_guard.errors import CannotJudge

CANNOT_JUDGE, BUG, INTERRUPTED = 2, 3, 130


def main(argv: Sequence[str]) -> int:
    _prepare_process()
    try:
        try:
            arguments = parse(argv)
            status = int(importlib.import_module(f"proto_guard.cli.{arguments.module}").run(arguments))
        except SystemExit as request:
            status = int(request.code or 0)
        sys.stdout.flush()
    except CannotJudge as failure:
        return _fail(CANNOT_JUDGE, str(failure))
    except KeyboardInterrupt:
        return _fail(INTERRUPTED, "interrupted")
    except BrokenPipeError:
        return _fail(CANNOT_JUDGE, "the output pipe was closed before the whole result was written")
    except OSError as error:
        what = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        return _fail(CANNOT_JUDGE, f"{what}\nfix: check free disk space and permissions")
    except Exception:
        import traceback

        return _fail(BUG, f"this is a bug in proto-guard {__version__}; please report it\n{traceback.format_exc()}")
    return status


def _prepare_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        # Being told to stop cleans up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def _fail(status: int, message: str) -> int:
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    with contextlib.suppress(OSError):
        tell("error", message)
    return status
