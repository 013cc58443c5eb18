"""Turns `--against` specs, and the event's own base, into versions."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence

from proto_guard.checker.versions import Version, open_version
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.events.ci import branch_name
from proto_guard.events.revisions import KINDS, Revision, Revisions
from proto_guard.history.tags import version_order
from proto_guard.sources.described import is_server

_BASE = "the base"  # the event's own; no revision has a space in its name


def baselines_to_check(workspace: Workspace) -> list[Version]:
    """The configured ones. After the commit, HEAD and the branch itself would be compared with themselves."""
    specs = workspace.settings.against
    return resolve_baselines(workspace, [_BASE if _means_base(workspace, spec) else spec for spec in specs])


def bases(workspace: Workspace) -> list[Version]:
    """What the event's change starts from, whatever is configured."""
    return resolve_baselines(workspace, [_BASE])


def compares_with_base(workspace: Workspace) -> bool:
    return any(_means_base(workspace, spec) for spec in workspace.settings.against)


def starts(workspace: Workspace, baselines: Sequence[Version]) -> list[Version]:
    """The versions whose settings and waivers a change is compared with.

    A configured release is none, or each commit would answer for all that came since.
    """
    in_git = [baseline for baseline in baselines if baseline.snapshot.is_from_git]
    found = [baseline for baseline in in_git if not baseline.is_release]
    if workspace.options.against:
        return found or in_git[-1:] or resolve_baselines(workspace, ["HEAD"])
    if compares_with_base(workspace) or workspace.event.tag:
        return found
    # The change may itself have set `against`, and so must not choose what its settings are compared with.
    with contextlib.suppress(CannotJudge):  # the verdict does not need the event's base
        found[:0] = (base for base in bases(workspace.with_options(workspace.options)) if not base.is_release)
    return found


def resolve_baselines(workspace: Workspace, specs: Sequence[str] = ()) -> list[Version]:
    """The configured ones by default. Releases come first, oldest to newest, then the others as given."""
    repository = workspace.repository
    specs = list(dict.fromkeys(specs or workspace.settings.against))
    revisions = {spec: _revisions(workspace, spec) for spec in specs if not _is_outside_git(workspace, spec)}
    for found in revisions.values():
        for revision in found:
            repository.request_tree(revision.commit)

    by_label: dict[str, Version] = {}
    for spec in specs:
        if spec not in revisions:
            by_label[spec] = _outside_git(workspace, spec)
        for revision in revisions.get(spec, ()):
            by_label[revision.label] = _version(workspace, revision)
    releases = [version for version in by_label.values() if version.is_release]
    others = [version for version in by_label.values() if not version.is_release]
    return sorted(releases, key=lambda version: version_order(version.label)) + others


def _means_base(workspace: Workspace, spec: str) -> bool:
    event = workspace.event
    if spec == "HEAD":
        return True
    if event.kind != "build":
        return False
    named = branch_name(spec.removeprefix("merge-base:"))
    return spec == "ci" or (bool(event.branch) and event.branch == (event.default if named == "HEAD" else named))


def _version(workspace: Workspace, revision: Revision) -> Version:
    if revision.commit and revision.commit == workspace.head:
        revision = revision._replace(incoming=revision.incoming + workspace.event.incoming)
    return Version(snapshot=workspace.at(revision.commit).snapshot, **revision._asdict())


def _revisions(workspace: Workspace, spec: str) -> list[Revision]:
    event, head = workspace.event, workspace.head
    if spec == "ci" and event.kind != "build":
        raise CannotJudge(
            "the baseline `ci` needs the event of a CI system, and there is none here",
            "name the baseline instead: `--against merge-base:origin/main` for a branch that was cut from main",
        )
    if spec == "HEAD" or (spec == _BASE and event.kind == "commit"):
        return [Revision("HEAD", head, spec="HEAD")]
    if spec not in (_BASE, "ci"):
        return Revisions(event, workspace.releases, head, workspace.notices).resolve(spec)
    if event.problem:
        raise event.problem

    from proto_guard.events.bases import Bases

    assert head
    return Bases(event, workspace.releases, head, workspace.notices).find()


def _is_outside_git(workspace: Workspace, spec: str) -> bool:
    """A revision wins over a path of the same name."""
    if is_server(spec):
        return True
    if spec in ("", "HEAD", "ci", _BASE) or spec.partition(":")[0] in KINDS or workspace.repository.commit(spec):
        return False
    start = workspace.options.folder if workspace.options.against else workspace.root
    if re.fullmatch(r"[\w.-]+:\d+", spec):
        raise CannotJudge(f"unknown revision {spec}", f"for a server, write grpc://{spec} or grpcs://{spec}")
    return os.path.exists(start / spec) or spec.startswith(("/", "./", "../"))


def _outside_git(workspace: Workspace, spec: str) -> Version:
    options = workspace.options if workspace.options.against else workspace.options._replace(folder=workspace.root)
    version = open_version(spec, options, workspace.notices)
    version.snapshot.unwrap(workspace.candidate.snapshot)
    if not version.snapshot.ids:
        raise CannotJudge(f"the baseline {spec} holds no .proto file", "check the path")
    if (options.folder / spec).resolve() == workspace.root.resolve():
        raise CannotJudge(f"the baseline {spec} is this repository's own work tree", "name another folder, or HEAD")
    return version._replace(spec=spec)
