"""The one expected failure."""

import contextlib
from collections.abc import Iterable, Iterator


class CannotJudge(Exception):
    """Something the user can mend stopped the run (exit 2)."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}\n  fix: {remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        """So that it survives the way back from a pool of processes."""
        return type(self), (self.cause, self.remedy)


class Unreadable(CannotJudge):
    """A file's content could not be had, which says nothing of whether it compiles."""


@contextlib.contextmanager
def blaming_the_environment() -> Iterator[None]:
    """A failure of the operating system is no bug of ours."""
    try:
        yield
    except BrokenPipeError as error:
        raise CannotJudge("the output pipe was closed before the whole result was written", "") from error
    except OSError as error:
        what = f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror or error)
        raise CannotJudge(what, "check free disk space and permissions") from error


def suggestion(word: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt word: the nearest known one, or all of them."""
    import difflib

    choices = list(known)
    if near := difflib.get_close_matches(word, choices, n=1, cutoff=0.5):
        return f"did you mean {near[0]}?"
    return "use one of " + ", ".join(choices)
