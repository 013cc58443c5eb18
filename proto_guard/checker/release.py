"""Whether a version may be tagged: its build would pass, and its number rises as the changes call for."""

from __future__ import annotations

from typing import NamedTuple

from proto_guard.checker.changelog import since_baselines
from proto_guard.checker.check import check
from proto_guard.checker.relevance import difference
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.events.event import Event
from proto_guard.findings.finding import Verdict
from proto_guard.history.graph import descends_from
from proto_guard.history.tags import is_prerelease, looks_like_a_version, numbers_of, series, version_order


class Release(NamedTuple):
    tag: str
    tagged: Workspace  # that of its build
    changes: Verdict  # since the release before it
    build: Verdict
    problems: list[str]


def planned_release(workspace: Workspace, version: str) -> Release:
    tag = _tag_for(workspace, version)
    previous = _previous(workspace, tag)
    is_first = not previous and not workspace.options.against
    since = workspace.with_options(
        workspace.options._replace(against=workspace.options.against or [previous or "HEAD"])
    )
    changes = since_baselines(since, from_nothing=is_first)
    tagged = workspace.with_event(Event("push", tag=tag))
    build = _build(workspace, tagged)
    problems = [] if build.ok else [f"the build of {tag} would fail"]
    problems += _of_number(tag, previous, changes.bump) if previous else ()
    return Release(tag, tagged, changes, build, problems)


def _tag_for(workspace: Workspace, version: str) -> str:
    """Spelled as the earlier tags are, so that a missing `v` does not make it a first release."""
    if not looks_like_a_version(version):
        raise CannotJudge(f"{version} is not a version", "give --release the tag that you mean to make, such as v1.2.0")
    tags, head = workspace.releases.every_tag, workspace.head
    if not head:
        raise CannotJudge("there is no commit to tag", "commit the schemas first")
    if workspace.repository.history_is_cut():
        raise CannotJudge("this shallow clone may lack earlier releases", workspace.releases.clone.fetch_advice())
    known = sorted({series(tag) for tag in tags if looks_like_a_version(tag)})
    own = series(version)
    if own in ("", "v") and known and own not in known:
        known = [it for it in known if it in ("", "v")] or known
        if known[1:]:
            raise CannotJudge(f"{version} may belong to {' or '.join(known)}", "give --release the tag's whole name")
        version = known[0] + version.removeprefix(own)
    if tags.get(version, head) != head:
        raise CannotJudge(f"the tag {version} already exists, at another commit", "give --release the next version")
    return version


def _previous(workspace: Workspace, tag: str) -> str | None:
    """The last full release that has a lower number, or that HEAD descends from."""
    tags, head = workspace.releases.every_tag, workspace.head
    assert head
    own = (it for it in tags if it != tag and series(it) == series(tag) and looks_like_a_version(it))
    for name in sorted((it for it in own if not is_prerelease(it)), key=version_order, reverse=True):
        if version_order(name) < version_order(tag) or descends_from(workspace.repository, head, tags[name]):
            return name
    return None


def _build(workspace: Workspace, tagged: Workspace) -> Verdict:
    """What is not committed yet must pass as a commit first."""
    is_edited = difference(workspace.at(workspace.head).snapshot, workspace.candidate.snapshot)
    if is_edited and not (commit := check(workspace.with_options(workspace.options))).ok:
        return commit
    return check(tagged)


def _of_number(tag: str, previous: str, bump: str) -> list[str]:
    was, now = ([*numbers_of(it), 0, 0][:3] for it in (previous, tag))
    # Below 1.0 each number stands for the one before it.
    place = min(2, {"major": 0, "minor": 1}.get(bump, 2) + (was[0] == 0))
    has_risen = version_order(tag) > version_order(previous)
    if has_risen and (place == 2 or now[: place + 1] > was[: place + 1]):
        return []
    least = series(tag) + ".".join(map(str, [*was[:place], was[place] + 1, 0, 0][:3]))
    cause = {"major": "a breaking change", "minor": "what was added or changed"}.get(bump, "any release")
    return [f"{tag} is too low: after {previous}, {cause} calls for {least} at least"]
