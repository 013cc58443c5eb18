"""What is already wrong or due in today's schemas."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from proto_guard.audit.deletions import Deletions
from proto_guard.checker.freed import note_uncompiled, own_schemas
from proto_guard.checker.removals import Removals
from proto_guard.checker.verdict import judge
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.importers import ImportIndex
from proto_guard.findings.finding import Verdict
from proto_guard.findings.safe_changes import is_marked_deprecated
from proto_guard.history.deprecation import Shipping
from proto_guard.history.tags import series
from proto_guard.schema.compiler import Request, compile_together
from proto_guard.schema.model import Element, File


class Deprecated(NamedTuple):
    symbol: str
    since: Shipping | None  # the first release that had it, else the commit; None if it has not shipped
    obstacle: str | None  # None if it may go now


def last_release(workspace: Workspace) -> str | None:
    """The highest that HEAD succeeds. Numbers of different series do not compare, so of those the newest."""
    assert workspace.head
    releases = workspace.releases
    tags = {tag.name: tag.commit for tag in releases.tags or releases.with_specs(()).tags}
    highest = {series(tag): tag for tag in releases.succeeded_by(workspace.head, tags)}
    times = workspace.repository.tag_times()
    return max(reversed(highest.values()), key=lambda tag: times.get(tag, 0), default=None)


def since_release(workspace: Workspace, tag: str) -> Verdict:
    trial = workspace.with_options(workspace.options._replace(against=(tag,)))
    return judge(trial, [workspace.at(workspace.releases.every_tag[tag], tag)._replace(is_release=True)])


def deprecations(workspace: Workspace) -> list[Deprecated]:
    compiler = workspace.compiler()
    paths = sorted(ImportIndex(compiler.resolver).mentioning(own_schemas(workspace), ["deprecated"]))
    compile_together([Request(compiler, paths, positions=True)], workspace.progress)
    for path in filter(compiler.failures.__contains__, paths):
        note_uncompiled(workspace, path, "deprecations")
    files = (compiler.files[path] for path in paths if path not in compiler.failures)
    elements = [element for file in files for element in _elements(file) if is_marked_deprecated(element)]
    if not elements:
        return []
    obstacles, removals = Deletions(workspace).obstacles(elements), Removals(workspace)
    found: list[Deprecated] = []
    for element in elements:
        workspace.progress(f"dated {len(found)} of {len(elements)} deprecations")
        age = removals.age(element)
        found.append(Deprecated(element.full_name, age.release or age.first, obstacles.get(element)))
    return found


def _elements(file: File) -> Iterator[Element]:
    yield file
    for message in file.all_messages:
        yield from (message, *message.fields)
    for enum in file.all_enums:
        yield from (enum, *enum.values)
    for service in file.services:
        yield from (service, *service.methods)
    yield from file.all_extensions
