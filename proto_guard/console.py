"""What goes to the terminal beside the results: safe text, colour and progress."""

import os
import re
import sys
import time
from collections.abc import Callable
from typing import TextIO

Progress = Callable[[str], None]  # told how far the work is, and "" when it is done

_CONTROLS = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_QUIET_SECONDS = 2.0


def printable(text: str) -> str:
    """One line that a terminal or a CI log shows and does not obey."""
    if not text.isprintable():  # the pattern is slow to compile
        text = re.sub(_CONTROLS, lambda found: found[0].encode("unicode_escape").decode(), text)
    return text.replace("##[", "#\\x23[")


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def tell(label: str, text: str) -> None:
    """Write to stderr. Later lines are indented and never start a CI workflow command."""
    first, *rest = text.split("\n")
    lines = [f"{label}: {printable(first)}"]
    lines += ["  " + re.sub(r"^\s*::", r"\\x3a:", printable(line.removeprefix("  "))) for line in rest]
    print("\n".join(lines), file=sys.stderr)


def no_progress(text: str) -> None:
    pass


class ProgressLine:
    """Says on a terminal how far the work is, once it has taken two seconds."""

    def __init__(self) -> None:
        self._next = time.monotonic() + _QUIET_SECONDS
        self._drawn = False

    def __call__(self, text: str) -> None:
        if not text and self._drawn:
            self._draw("")
            self._drawn = False
        if text and time.monotonic() >= self._next and sys.stderr.isatty():
            self._next = time.monotonic() + 0.2
            self._drawn = True
            self._draw(f"proto-guard: {printable(text)}")

    def _draw(self, line: str) -> None:
        print(f"{line:<70}\r", end="", file=sys.stderr, flush=True)
