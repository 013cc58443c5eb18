"""The event that a GitHub Actions job runs for."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.files import decode_text
from proto_guard.reading import CI_EVENT, read_whole
from proto_guard.sources.clone import Clone
from proto_guard.sources.git import Repository

_HEADS, _TAGS = "refs/heads/", "refs/tags/"


def github_event(repository: Repository, head: str) -> Event:
    event = _of_ref(os.environ.get("GITHUB_REF", ""))
    try:
        job = _Job(repository, head)
        return job.event()._replace(default=job.default_branch)
    except CannotJudge as problem:  # as in a container that lacks the event's file
        return event._replace(problem=problem)


def _of_ref(ref: str) -> Event:
    if ref.startswith(_TAGS):
        return Event(tag=ref.removeprefix(_TAGS))
    return Event(branch=ref.removeprefix(_HEADS) if ref.startswith(_HEADS) else "")


class _Job:
    def __init__(self, repository: Repository, head: str) -> None:
        self._repository = repository
        self._head = head
        self._name = os.environ.get("GITHUB_EVENT_NAME", "")
        self._payload = _payload()
        self.default_branch = self._text("repository", "default_branch")

    def _text(self, *keys: str | int) -> str:
        """Empty if the payload has none there."""
        data = self._payload
        try:
            for key in keys:
                data = data[key]
        except (LookupError, TypeError):
            return ""
        return data if isinstance(data, str) else ""

    def event(self) -> Event:
        if self._name == "workflow_run":
            return self._workflow_run()
        if self._name.startswith("pull_request"):
            return self._pull_request()
        if base := self._text("merge_group", "base_sha"):
            return Event(target=self._text("merge_group", "base_ref").removeprefix(_HEADS), base=base, holds_base=True)
        # For several events the ref is the default branch, whatever the job then checks out.
        if not self._text("before") and self._head != self._repository.commit(os.environ.get("GITHUB_SHA") or "HEAD"):
            return Event()
        return _of_ref(os.environ.get("GITHUB_REF") or self._text("ref"))._replace(before=self._text("before"))

    def _pull_request(self) -> Event:
        base, tip = (self._text("pull_request", side, "sha") for side in ("base", "head"))
        event = Event(target=self._text("pull_request", "base", "ref"), base=base)
        head, parents = self._head, self._repository.parents(self._head)
        is_events_own = self._name == "pull_request" and os.environ.get("GITHUB_SHA", head) == head
        if len(parents) == 2 and head not in (tip, base) and (parents[1] == tip or is_events_own):
            return event._replace(base=parents[0], holds_base=True)  # the trial merge; `base.sha` can lag behind it
        if head != tip and (head == base or self._name == "pull_request_target"):
            raise CannotJudge(
                "the checkout is the pull request's base, not its changes", "run this on the `pull_request` event"
            )
        return event

    def _workflow_run(self) -> Event:
        """The job follows another run, and is to judge what that one built."""
        tip, name = self._text("workflow_run", "head_sha"), self._text("workflow_run", "head_branch")
        is_pull_request = self._text("workflow_run", "event").startswith("pull_request")
        if not is_pull_request and name and name == self.default_branch:
            return Event(branch=name)
        if self._head != tip and self._head == os.environ.get("GITHUB_SHA"):
            raise CannotJudge(
                "the checkout is the default branch, not the commit of the run that this one follows",
                "give actions/checkout `ref: ${{ github.event.workflow_run.head_sha }}`",
            )
        if not is_pull_request:
            return Event(tag=name) if self._is_tag(name) else Event(branch=name)
        # A fork's pull request is not listed.
        target, base = (self._text("workflow_run", "pull_requests", 0, "base", key) for key in ("ref", "sha"))
        parents = self._repository.parents(self._head)
        if parents[1:] == [tip]:  # the trial merge
            return Event(target=target, base=parents[0], holds_base=True)
        return Event(target=target, base=base)

    def _is_tag(self, name: str) -> bool:
        """The payload of a run calls a tag its branch."""
        refs = Clone(self._repository, may_fetch=True).remote_refs
        return (refs.tags if refs else self._repository.tags()).get(name) == self._head


def _payload() -> Any:
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        raise _bad_event("the variable is not set")
    try:
        event = json.loads(decode_text(read_whole(Path(path), CI_EVENT)))
    except CannotJudge as failure:
        raise _bad_event(failure.cause.removeprefix("cannot read ")) from failure
    except (ValueError, RecursionError) as error:
        raise _bad_event(str(error)) from error
    if not isinstance(event, dict):
        raise _bad_event("it is not a JSON object")
    return event


def _bad_event(why: str) -> CannotJudge:
    return CannotJudge(f"cannot read the event in GITHUB_EVENT_PATH: {why}", CI_EVENT.remedy)
