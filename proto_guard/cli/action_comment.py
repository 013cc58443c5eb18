"""The GitHub Action's last step: keeps one comment on the pull request up to date.

Private: action.yml runs this file. It is the only process that is given the token, and it starts no other.
It imports only the standard library, so that it can correct an old comment when proto-guard could not be installed.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import posixpath
import re
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from email.message import Message
from pathlib import Path
from typing import Any

_SECONDS = 90.0  # for the whole step, with its waits
_USUAL_WAIT = 60  # what GitHub asks for when a rate limit names no time
_ATTEMPTS = 3
_MOST_PAGES = 100
_DEFAULT_AUTHOR = "github-actions[bot]"
_NO_REPORT = "## proto-guard: could not check\n\nThe job's log has the cause.\n"
_WHO_MAY_WRITE = "The job needs `pull-requests: write`; on a pull request from a fork or Dependabot it cannot have that"


class NotWritten(Exception):
    """Says why."""


class Forbidden(NotWritten):
    """The token lacks a permission, or the server lacks the endpoint."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would take the token along, to any host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class _Api:
    def __init__(self, root: str, token: str) -> None:
        self.root = root
        self._deadline = time.monotonic() + _SECONDS
        self._opener = urllib.request.build_opener(_NoRedirects)
        self._headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "User-Agent": "proto-guard",
        }

    def call(self, method: str, url: str, **fields: str) -> tuple[Any, Message]:
        """Only a rate limit is tried again: after any other failure the comment may have been written."""
        data = json.dumps(fields).encode() if fields else None
        request = urllib.request.Request(url, data, self._headers, method=method)
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                with self._opener.open(request, timeout=_SECONDS) as response:
                    return json.load(response), response.headers
            except urllib.error.HTTPError as refusal:
                with refusal:
                    wait = _wait_after(refusal)
            if attempt == _ATTEMPTS or time.monotonic() + wait > self._deadline:
                break
            time.sleep(wait)
        raise NotWritten(f"GitHub's rate limit was reached, and lasts {wait:.0f} s more")

    def pages(self, url: str) -> Iterator[Any]:
        for _ in range(_MOST_PAGES):
            items, headers = self.call("GET", url)
            if not isinstance(items, list):
                raise NotWritten("GitHub's answer is not a list of comments")
            yield from items
            following = re.search(r'<([^>]*)>\s*;\s*rel="next"', headers.get("Link", ""))
            if not following:
                return
            url = following[1]
            if not url.startswith(f"{self.root}/"):
                raise NotWritten("the next page of comments is not under GITHUB_API_URL")
        raise NotWritten(f"there are more than {_MOST_PAGES} pages of comments")

    def own_login(self) -> str:
        """REST's /user refuses the token of a job or an app. GraphQL answers for every kind."""
        url = self.root.removesuffix("/v3") + "/graphql"  # Enterprise Server has /api/v3 and /api/graphql
        try:
            answer, _ = self.call("POST", url, query="{ viewer { login } }")
        except Forbidden:
            return _DEFAULT_AUTHOR
        return str(answer["data"]["viewer"]["login"])


def _wait_after(refusal: urllib.error.HTTPError) -> float:
    """The seconds that a rate limit asks for. Raises for any other refusal."""
    headers, message = refusal.headers, _message_of(refusal)
    if refusal.code in (403, 429):
        if headers.get("retry-after", "").isdecimal():
            return int(headers["retry-after"])
        if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1  # the clocks may differ a little
        if refusal.code == 429 or "rate limit" in message.lower():
            return _USUAL_WAIT
    answer = f"GitHub answered {refusal.code}" + (f" ({message})" if message else "")
    if refusal.code in (403, 404):
        raise Forbidden(f"{answer}. {_WHO_MAY_WRITE}")
    raise NotWritten(answer)


def _message_of(refusal: urllib.error.HTTPError) -> str:
    try:
        return str(json.load(refusal)["message"])
    except (ValueError, LookupError, TypeError):
        return ""


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _marker() -> str:
    """Jobs that judge different things keep a comment each."""
    subject = [posixpath.normpath(_variable(name)) for name in ("PROTO_GUARD_PATH", "PROTO_GUARD_CONFIG")]
    return f"<!-- proto-guard {hashlib.sha256(json.dumps(subject).encode()).hexdigest()[:16]} -->"


def _connect() -> _Api:
    root, token = _variable("GITHUB_API_URL").rstrip("/"), _variable("PROTO_GUARD_TOKEN")
    if not root.startswith(("https://", "http://")):
        raise NotWritten("GITHUB_API_URL does not name an API")
    if not re.fullmatch(r"[!-~]+", token):
        raise NotWritten("the input `token` is empty, or is not a token")
    return _Api(root, token)


def _update() -> None:
    switch = _variable("PROTO_GUARD_COMMENT").lower()
    if switch not in ("true", "false", ""):
        raise NotWritten("the input `comment` must be true or false")
    if switch != "true" or not _variable("GITHUB_EVENT_NAME").startswith("pull_request"):
        return
    pull = json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())["pull_request"]
    report = _variable("PROTO_GUARD_REPORT")
    marker = _marker()
    body = f"{marker}\n{Path(report).read_text(encoding='utf-8') if report else _NO_REPORT}".strip()

    api = _connect()
    repository, number = f"{api.root}/repos/{_variable('GITHUB_REPOSITORY')}", int(pull["number"])
    comments = f"{repository}/issues/{number}/comments"
    ours = _ours(api, comments, marker)
    # Two runs at once can each have made one, and neither may stay wrong.
    outdated = [comment for comment in ours if comment["body"].replace("\r\n", "\n").strip() != body]
    writes = [("PATCH", f"{repository}/issues/comments/{int(comment['id'])}") for comment in outdated]
    if not ours and _variable("PROTO_GUARD_IS_NEWS") == "true":
        writes.append(("POST", comments))
    for method, url in writes:
        _require_head(api, f"{repository}/pulls/{number}", pull["head"]["sha"])
        api.call(method, url, body=body)


def _ours(api: _Api, comments: str, marker: str) -> list[Any]:
    """Anyone can write the marker, and the token could edit their comment too."""
    marked = [it for it in api.pages(f"{comments}?per_page=100") if (it.get("body") or "").startswith(marker)]
    login = api.own_login() if marked else None
    return [it for it in marked if it["user"] and it["user"]["login"] == login]  # a deleted account is null


def _require_head(api: _Api, url: str, judged: str) -> None:
    with contextlib.suppress(Forbidden):  # a token may be able to comment, yet not to read this
        pull, _ = api.call("GET", url)
        if pull["head"]["sha"] != judged:
            raise NotWritten("the pull request has a newer commit than this run checked")


def _why_not() -> str:
    """Empty if all went well."""
    try:
        _update()
    except NotWritten as failure:
        return str(failure)
    except OSError as error:
        return f"GitHub could not be reached, or a file could not be read: {error}"
    except Exception as error:  # whatever was sent, the job's result stands
        return f"GitHub's event or answer is not as documented ({type(error).__name__})"
    return ""


def _notice(why: str) -> str:
    """One line of plain ASCII, since part of it is the server's."""
    if token := _variable("PROTO_GUARD_TOKEN"):
        why = why.replace(token, "***")
    why = re.sub(r"[^ -~]|##\[", " ", why[:500]).replace("%", "%25")
    return f"::notice title=proto-guard::The comment was not written: {why}. The job summary has the report."


def main() -> None:
    # In a thread, because a socket's timeout does not end an answer that trickles.
    reasons: list[str] = []
    worker = threading.Thread(target=lambda: reasons.append(_why_not()), daemon=True)
    worker.start()
    worker.join(_SECONDS)
    if why := reasons[0] if reasons else f"GitHub did not answer within {_SECONDS:.0f} s":
        print(_notice(why), flush=True)


if __name__ == "__main__":
    main()
