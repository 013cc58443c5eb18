"""The one handler that turns a failure into a sentence and an exit code, for the commands and the Action."""

from __future__ import annotations

import sys
from collections.abc import Callable

from proto_guard import __version__
from proto_guard.errors import CannotJudge, blaming_the_environment
from proto_guard.urls import without_credentials

CANNOT_JUDGE, BUG, INTERRUPTED = 2, 3, 130


def guarded(work: Callable[[], int], complain: Callable[[str], None]) -> int:
    try:
        with blaming_the_environment():
            status = work()
            sys.stdout.flush()
        return status
    except CannotJudge as failure:
        complain(str(failure))
        return CANNOT_JUDGE
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED
    except Exception:
        import traceback

        trace = without_credentials(traceback.format_exc())
        complain(f"this is a bug in proto-guard {__version__}; please report it\n{trace}")
        return BUG
