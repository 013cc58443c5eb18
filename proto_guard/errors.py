"""The one expected failure."""

from collections.abc import Iterable


class CannotJudge(Exception):
    """Something the user can mend stopped the run (exit 2)."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}\n  fix: {remedy}")
        self.cause = cause
        self.remedy = remedy


class Unreadable(CannotJudge):
    """A file's content could not be had, which says nothing of whether it compiles."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt word: the nearest known one, or all of them."""
    import difflib

    choices = list(known)
    if near := difflib.get_close_matches(word, choices, n=1, cutoff=0.5):
        return f"did you mean {near[0]}?"
    return "use one of " + ", ".join(choices)
