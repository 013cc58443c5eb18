"""The one expected failure, and what becomes of the others."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator

from proto_guard.urls import without_credentials

RUNTIME_VARIABLE = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"


class CannotJudge(Exception):
    """Something the user can mend stopped the run (exit 2)."""

    def __init__(self, cause: str, remedy: str) -> None:
        # Any name that the user gave may be a URL, and git repeats its remote's.
        cause, remedy = without_credentials(cause), without_credentials(remedy)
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
        raise CannotJudge(what, "check the path, its permissions and free disk space") from error
    except MemoryError as error:
        raise CannotJudge("proto-guard ran out of memory", "give it more, or check fewer files at once") from error
    except Exception as error:
        if failure := _of_the_environment(error):
            raise failure from error
        raise


def sparing_the_verdict() -> contextlib.suppress:
    """Around what only explains a finding, such as a witness or a name to suggest. If that fails, it is left out."""
    return contextlib.suppress(Exception)


def names_a_missing_runtime() -> bool:
    """Whether the variable asks for a Protobuf runtime that the protobuf package does not have, such as `cpp`."""
    return os.environ.get(RUNTIME_VARIABLE, "upb") not in ("upb", "python")


def _of_the_environment(error: Exception) -> CannotJudge | None:
    """Python raises these as it would for a bug."""
    text = str(error)
    if isinstance(error, RuntimeError) and text.startswith("Symlink loop"):
        return CannotJudge(
            text.replace("Symlink loop from", "there is a loop of symbolic links at"), "correct the link"
        )
    if isinstance(error, ValueError) and "embedded null" in text:
        return CannotJudge("a path or a name holds a NUL character", "remove it")
    if isinstance(error, UnicodeEncodeError) and error.encoding == sys.getfilesystemencoding() != "utf-8":
        return cannot_name(error.object)
    if names_a_missing_runtime() and (isinstance(error, ImportError) or RUNTIME_VARIABLE in text):
        cause = f'{RUNTIME_VARIABLE} is "{os.environ[RUNTIME_VARIABLE]}", a runtime that is not installed'
        return CannotJudge(cause, "unset that variable")
    is_foreign_import = isinstance(error, ImportError) and not (error.name or "").startswith("proto_guard")
    if is_foreign_import or type(error).__name__ == "VersionError":  # protobuf's, for code of another version
        return CannotJudge(f"a dependency cannot be loaded: {text}", "reinstall proto-guard with its dependencies")
    return None


def cannot_name(path: str) -> Unreadable:
    return Unreadable(
        f"{path} cannot be opened while Python takes file names for {sys.getfilesystemencoding()}", "set PYTHONUTF8=1"
    )


def suggestion(word: str, known: Iterable[str]) -> str:
    """A remedy for a misspelt word: the nearest known one, or all of them."""
    import difflib

    choices = list(known)
    if near := difflib.get_close_matches(word, choices, n=1, cutoff=0.5):
        return f"did you mean {near[0]}?"
    return "use one of " + ", ".join(choices)
