"""Judges the recent commits again, as the hook would have under each of several settings."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from proto_guard.audit.timeline import Timeline
from proto_guard.audit.uses import STRICT, Keys, with_use
from proto_guard.checker.breaches import breaches_of
from proto_guard.checker.plan import plan
from proto_guard.checker.verdict import verdict_of
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Settings
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.events.event import Event
from proto_guard.files import SCHEMA_PATTERNS
from proto_guard.findings.finding import Finding
from proto_guard.history.definitions import PastDefinitions

DEFAULT, CONFIGURED = "default", "yours"


class Replayed(NamedTuple):
    commit: str
    blocking: Mapping[str, list[Finding]]  # by the name of the settings
    failure: str | None = None  # why it cannot be judged, for which the hook stops it under any settings

    def is_stopped(self, name: str) -> bool:
        return bool(self.failure or self.blocking[name])


def open_past(workspace: Workspace) -> None:
    """Gives it a past that stores nothing, and that has all the branches which any use ships."""
    releases = workspace.releases
    tips = [*releases.tips, *releases.with_specs(()).tips, *releases.every_tag.values()]
    workspace.past = PastDefinitions(
        workspace.repository, workspace.parents, tips, may_store=False, progress=workspace.progress
    )


def settings_to_try(workspace: Workspace, uses: Mapping[str, Keys]) -> dict[str, Settings]:
    """The strict default, each use, and the repository's own if they are none of these."""
    today = workspace.configured
    found = {name: with_use(today, keys) for name, keys in {DEFAULT: STRICT, **uses}.items()}
    known = list(found.values())
    if not today.buf:  # then naming the default level changes nothing
        known.append(with_use(today, STRICT | {"level": "source"}))
    return found if today in known else found | {CONFIGURED: today}


def replay(workspace: Workspace, tried: Mapping[str, Settings], most: int) -> Iterator[Replayed]:
    """The newest first. What the clone lacks ends the replay, with a notice."""
    repository, head = workspace.repository, workspace.head
    assert head
    patterns = SCHEMA_PATTERNS if workspace.candidate.snapshot.options_files else ["*.proto"]
    commits = repository.walk([head], (), "--first-parent", f"--max-count={most}", paths=patterns)
    cut = repository.cut_commits()
    commits = [commit for commit in commits if commit not in cut]
    if not commits:
        return
    timeline = Timeline(workspace.releases, head, commits[-1])
    branch = repository.current_branch()
    for done, commit in enumerate(commits):
        status = f"checked {done} of {len(commits)} commits"
        workspace.progress(status)
        try:
            yield Replayed(commit, _blocking(workspace, Event("push", commit, branch), timeline, tried, status))
        except Unreadable as failure:
            workspace.notices.append(f"{commit[:12]} and earlier were not checked: {failure.cause}; {failure.remedy}")
            return
        except CannotJudge as failure:
            yield Replayed(commit, {}, ": ".join(line.strip(" :") for line in failure.cause.splitlines()[:2]))
        gc.collect(1)  # the command has switched this off, and each commit leaves its compiled files behind


def _blocking(
    workspace: Workspace, event: Event, timeline: Timeline, tried: Mapping[str, Settings], status: str
) -> dict[str, list[Finding]]:
    """The commit is compiled and compared once: a use only changes how its breaches are weighed."""
    commit = event.tip
    assert commit
    own = workspace.settings_of(workspace.at(commit).snapshot)
    step = workspace.of_commit(commit, _as_then(workspace.configured, own))
    step = step.with_event(event).with_releases(timeline.before(commit))
    step.progress = lambda _: workspace.progress(status)
    step.past = workspace.past.seen_from(commit)
    base = [step.at(next(iter(workspace.repository.parents(commit)), None))]
    comparisons = plan(step, base)
    breaches = breaches_of(step, comparisons)
    found = {}
    for name, settings in tried.items():
        trial = step.with_settings(step.configured._replace(top=settings.top, shipped=settings.shipped))
        verdict = verdict_of(trial, comparisons, base, breaches)
        found[name] = list(filter(verdict.blocks, verdict.findings))
    return found


def _as_then(today: Settings, own: Settings) -> Settings:
    """Today's, with the waivers that the commit carried and the folders that it imported from."""
    settings = today._replace(waivers=own.waivers, waivers_folder=own.waivers_folder)
    if "HEAD" not in today.against:  # nobody asked that every break of the parent block
        settings = settings._replace(against_is_given=False)
    return settings._replace(roots=own.roots, include=own.include) if own.file else settings
