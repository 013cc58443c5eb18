"""The candidate's waivers, and which of them an earlier version lacks."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from proto_guard.checker.relevance import difference
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.history.steps import History, location_of
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Location
from proto_guard.schema.text import tidy
from proto_guard.waivers.reading import has_reason, inline_waivers, subject


def commented_waivers(workspace: Workspace, paths: Iterable[str]) -> list[Waiver]:
    """Those in the candidate's selected files among these. A malformed one raises."""
    snapshot, resolver = workspace.candidate.snapshot, workspace.compiler().resolver
    waivers: list[Waiver] = []
    for path in sorted(snapshot.ids.keys() & paths):
        target = snapshot.links.get(path)
        is_second_name = target is not None and target in snapshot.ids and workspace.settings.judges(target)
        if workspace.selects(path) and workspace.settings.judges(path) and not is_second_name:
            waivers += inline_waivers(path, resolver.source(path).text)
    if folder := workspace.settings.waivers_folder:
        why = f"this comment waives nothing, as waivers are kept in {folder}; run `proto-guard accept`"
        workspace.notices.extend(f"{waiver.origin}: {why}" for waiver in waivers)
        return []
    return waivers


def sound_waivers(workspace: Workspace, paths: Iterable[str], version: Version | None = None) -> list[Waiver]:
    """Those in these files of a version, or of the candidate. A file with a malformed one has none."""
    side, waivers = workspace.compiler(version), list[Waiver]()
    if (workspace.settings_of(version.snapshot) if version else workspace.settings).waivers_folder:
        return []
    for path in sorted(side.snapshot.ids.keys() & paths):
        try:
            waivers += list(inline_waivers(path, side.resolver.source(path).text))
        except Unreadable:
            raise
        except CannotJudge:
            continue
    return waivers


def waivers_mentioning(workspace: Workspace, word: str) -> list[Waiver]:
    """The comments in each judged file that has the word. It searches every schema."""
    snapshot = workspace.candidate.snapshot
    suspects = snapshot.search([word])
    judged = filter(workspace.settings.judges, snapshot.ids if suspects is None else suspects)
    return sound_waivers(workspace, (path for path in judged if word.encode() in tidy(snapshot.skim(path))))


def added_since(workspace: Workspace, commits: Iterable[str | None], waivers: Sequence[Waiver]) -> list[Waiver]:
    """Those of the candidate's waivers that none of the commits has. A second copy, or a new reason, is a new one."""
    added = list(waivers)
    for commit in commits if added else ():
        version = workspace.at(commit)
        edited = difference(version.snapshot, workspace.candidate.snapshot).schemas
        today = [waiver for waiver in waivers if not waiver.line or waiver.path in edited]
        today, earlier = _unmatched(today, workspace.settings_of(version.snapshot).waivers, _in_place)
        if today:
            earlier += sound_waivers(workspace, edited, version)
            today, earlier = _unmatched(today, earlier, _in_place)
            today, _ = _unmatched(today, earlier, _anywhere)
        added = list(filter(set(today).__contains__, added))
    return added


def history_of(waivers: Iterable[Waiver], old: Compiler, new: Compiler) -> History:
    return History(filter(has_reason, waivers), partial(defines, old), partial(defines, new))


def _anywhere(waiver: Waiver) -> object:
    """One that moved with its file, or from a comment into the configuration, is still the same."""
    return subject(waiver), waiver.reason


def _in_place(waiver: Waiver) -> object:
    return _anywhere(waiver), waiver.path


def _unmatched(
    today: Sequence[Waiver], earlier: Sequence[Waiver], key: Callable[[Waiver], object]
) -> tuple[list[Waiver], list[Waiver]]:
    """What is left of each list, once those with equal keys are paired off."""

    def less(waivers: Sequence[Waiver], others: Sequence[Waiver]) -> list[Waiver]:
        counts = Counter(map(key, others))
        left = []
        for waiver in waivers:
            counts[key(waiver)] -= 1
            if counts[key(waiver)] < 0:
                left.append(waiver)
        return left

    return less(today, earlier), less(earlier, today)


def defines(side: Compiler, location: Location) -> bool:
    """Whether the side defines that name there. Also true if the file does not compile."""
    path, name = location
    if path not in side.snapshot.ids:
        return False
    with contextlib.suppress(CannotJudge):
        [file] = side.compile([path])
        return name in file.symbols or location == location_of(file)
    return True
