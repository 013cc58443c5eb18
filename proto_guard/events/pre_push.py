"""The push that git describes to a pre-push hook: the remote in its arguments, and one line for each ref on stdin."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import threading
import time
from typing import NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.events.push import push_event
from proto_guard.sources.git import Repository
from proto_guard.sources.listing import decode_path

_LINE = re.compile(r".+ (?P<new>[0-9a-f]{40,64}) (?P<ref>\S+) (?P<old>[0-9a-f]{40,64})")
_LINE_START = re.compile(r"refs/|\S+ [0-9a-f]{40}")
_SECONDS_FOR_A_PUSH = 60.0
_SECONDS_IN_DOUBT = 2.0  # any other caller may hold a pipe open for ever
_PASS_IT_ON = "let a pre-push hook read git's input (in lefthook, set `use_stdin: true`)"
_MOST_BYTES = 32 << 20  # over 200,000 refs
_STDIN = 0


class Push(NamedTuple):
    events: list[Event] | None  # None if it may be none, and only the notice is of use
    notice: str = ""


def announced_push(repository: Repository, remote: str | None, *, is_commit: bool) -> Push | None:
    """None if this run is no push. `remote` is the hook's first argument, which a script may not have passed on."""
    stdin = _Input()
    is_whole = stdin.is_whole_within(_SECONDS_IN_DOUBT)
    lines = stdin.lines()
    is_push = (remote and not is_commit) or any(map(_LINE_START.match, lines))
    if is_push and not is_whole:
        if not stdin.is_whole_within(_SECONDS_FOR_A_PUSH):
            raise CannotJudge(
                f"the pushed refs are unknown: stdin could not be read to its end in {_SECONDS_FOR_A_PUSH:g} s",
                f"{_PASS_IT_ON}, and close the pipe after it",
            )
        lines = stdin.lines()
    updates = [found for line in lines if (found := _LINE.fullmatch(line)) and len(found["old"]) == len(found["new"])]
    if len(updates) < len(lines) and (updates or is_push):
        raise CannotJudge(
            "stdin does not hold the lines that git gives a pre-push hook", "pass git's own input on unchanged"
        )
    if updates:
        events = (_event(repository, remote, it["ref"], it["old"], it["new"]) for it in updates)
        return Push(list(filter(None, events)))
    if is_commit:
        return None
    if presumed := _presumed(repository, remote):
        return presumed
    if remote:
        return Push([])
    doubt = (
        'stdin stayed open and gave no refs, so no push was checked; in a pre-push hook, run `proto-guard hook "$@"`'
    )
    return None if is_whole else Push(None, doubt)


def _event(repository: Repository, remote: str | None, ref: str, old: str, new: str) -> Event | None:
    """None if the ref is deleted, or is a tag of no commit."""
    tip = repository.commit(new) if new.strip("0") else None
    old_tip = repository.commit(old) if old.strip("0") else None
    return push_event(repository, tip, ref, remote or repository.remote(), old_tip) if tip else None


def _presumed(repository: Repository, remote: str | None) -> Push | None:
    """git gives no line if nothing is to be pushed, but lefthook or an earlier command may also have kept them."""
    branch, tip = repository.current_branch(), repository.commit("HEAD")
    name = remote or repository.remote()
    if not branch or not tip or not (remote or name in repository.remotes):
        return None
    old = repository.commit(f"refs/remotes/{name}/{branch}")
    if old and repository.merge_base(old, tip) == tip:
        return None
    found = _event(repository, name, f"refs/heads/{branch}", old or "", tip)
    notice = f"no refs came on stdin, so this was checked as a push of {branch}; {_PASS_IT_ON}"
    return Push([found], notice) if found else None


class _Input:
    """stdin, as far as it has come. A terminal is never read."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._ended = threading.Event()
        self._is_whole = False
        if _may_hold_refs():
            # A thread, because Windows cannot wait on a pipe with a timeout.
            threading.Thread(target=self._pour, daemon=True).start()
        else:
            self._is_whole = True
            self._ended.set()

    def is_whole_within(self, seconds: float) -> bool:
        return self._ended.wait(seconds) and self._is_whole

    def lines(self) -> list[str]:
        return [line.strip() for line in decode_path(bytes(self._data)).split("\n") if line.strip()]

    def _pour(self) -> None:
        """Input that is endless or cannot be read ends too, but is not whole."""
        with contextlib.suppress(OSError):
            while not self._is_whole and len(self._data) <= _MOST_BYTES:
                try:
                    chunk = os.read(_STDIN, 1 << 16)
                except BlockingIOError:  # the caller made its pipe non-blocking
                    time.sleep(0.01)
                    continue
                self._data += chunk
                self._is_whole = not chunk
        self._ended.set()


def _may_hold_refs() -> bool:
    try:
        return not stat.S_ISCHR(os.fstat(_STDIN).st_mode)
    except OSError:  # it is closed
        return False
