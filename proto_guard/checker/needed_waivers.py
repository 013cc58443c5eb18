"""Which waivers some version still needs: those that are steps of a break between it and the candidate.

That is at any level, since a flag or a later configuration may ask for a stricter one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proto_guard import shell
from proto_guard.checker.approvals import Approvals
from proto_guard.checker.baselines import resolve_baselines
from proto_guard.checker.breaches import breaches_of
from proto_guard.checker.plan import Comparison, between, plan
from proto_guard.checker.reuse import reused_numbers
from proto_guard.checker.versions import Version
from proto_guard.checker.waivers_in_force import added_since
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.history.releases import Releases
from proto_guard.waivers.reading import subject


class Need(NamedTuple):
    why: str
    in_doubt: bool = False


def needs(workspace: Workspace, waivers: Sequence[Waiver], chosen: Sequence[Waiver]) -> dict[Waiver, Need]:
    """For those of the `chosen` that are needed. `waivers` are all of the candidate's."""
    workspace = workspace.with_options(workspace.options._replace(paths=(), all_files=False))
    plain = workspace.with_options(workspace.options._replace(against=(), shipped=()))
    # `--against` only adds to the configured baselines. Locally `ci` is none: the trunk and the forks stand for it.
    specs = [spec for spec in (*workspace.settings.against, *plain.settings.against) if spec != "ci"]
    baselines = resolve_baselines(workspace, specs or ["HEAD"])
    doubt = _doubt(workspace, baselines, specs, plain)
    found: dict[object, Need] = {}

    def note(comparisons: Sequence[Comparison]) -> None:
        for comparison, breaches in breaches_of(workspace, comparisons):
            approvals = Approvals(workspace, comparison, waivers)
            breaches += (reuse.breach for reuse in reused_numbers(workspace, comparison, ()))
            for breach in [*breaches, *(inner for it in breaches if it.inside for inner in it.inside())]:
                approvals.of(breach)
            for waiver in approvals.consulted:
                found.setdefault(_identity(waiver), Need(f"{comparison.labels[-1]} needs it"))

    note(plan(workspace, baselines))
    seen = set()
    for version in _other_versions(workspace, plain):
        waiting = [waiver for waiver in chosen if _identity(waiver) not in found]
        lacked = set(added_since(workspace, [version.commit], waivers)).intersection(waiting) if waiting else set()
        content = frozenset(version.snapshot.contents.items()), frozenset(lacked)
        if lacked and content not in seen:
            seen.add(content)
            workspace.progress(f"looking for the waivers that {version.label} needs")
            [comparison] = between(workspace, [version], workspace.candidate)
            note([comparison])
            doubt = doubt or _unreadable(workspace, comparison)
    in_doubt = Need(doubt, in_doubt=True) if doubt else None
    return {waiver: need for waiver in chosen if (need := found.get(_identity(waiver), in_doubt))}


def _identity(waiver: Waiver) -> object:
    """Copies stay together: it is by being one more that a copy approves a second break."""
    return subject(waiver), waiver.reason


def _other_versions(workspace: Workspace, plain: Workspace) -> Iterator[Version]:
    """What has shipped, and what a push or a pull request will meet."""
    releases, head = workspace.releases, workspace.head
    own = (it for it in releases.every_branch if it.remote and it.name == workspace.event.branch)
    for branch in (*releases.trunk, *own):
        yield workspace.at(branch.commit, branch.label)
    for tip in releases.trunk:
        if head and (fork := workspace.repository.merge_base(head, tip.commit)):
            yield workspace.at(fork, f"{tip.label}, where this branch left it")
    if guarded := _guarded(workspace, plain):
        yield from (workspace.at(ref.commit, ref.name) for ref in guarded.refs)


def _guarded(workspace: Workspace, plain: Workspace) -> Releases | None:
    """None where the configuration names its baselines, and nothing else is compared."""
    return workspace.releases if workspace.options.shipped or not plain.every_break_blocks else None


def _doubt(workspace: Workspace, baselines: Sequence[Version], specs: Sequence[str], plain: Workspace) -> str | None:
    """Why there may be versions that this clone lacks."""
    if workspace.repository.history_is_cut():
        fetch = shell.command("git", "fetch", "--unshallow", "--tags", workspace.repository.remote())
        return f"this shallow clone lacks versions that may need it; run `{fetch}`"
    matched = {baseline.spec for baseline in baselines}
    for spec in specs:
        if spec not in matched:
            return f'the baseline "{spec}" matches no tag; correct it, or fetch the tags'
    guarded = _guarded(workspace, plain)
    return guarded.doubt if guarded else None


def _unreadable(workspace: Workspace, comparison: Comparison) -> str | None:
    broken = comparison.broken
    for path in broken.before:
        return f"{path} does not compile in {comparison.labels[0]}, which may need it"
    for path in broken.now:
        return f"{path} does not compile in {workspace.candidate.label}"
    return None
