"""Advice beside a refusal, where the state of the branch explains it better than the schemas do."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from proto_guard import shell
from proto_guard.findings.finding import Verdict
from proto_guard.judging.plan import Comparison, between
from proto_guard.judging.shipped import Shipped
from proto_guard.judging.verdict import verdict_of
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.rules import RULES
from proto_guard.rules.engine import Engine
from proto_guard.snapshots.git import Branch
from proto_guard.snapshots.places import Places

Judge = Callable[[Workspace, Sequence[Version]], Verdict]


def collided(workspace: Workspace, verdict: Verdict) -> list[str]:
    """A merge ships both sides, so neither side's element can be renamed within it."""
    blocking = filter(verdict.blocks, verdict.findings)
    if not any(RULES[it.rule].is_collision for it in blocking) or not workspace.repository.merging():
        return []
    return [
        "if each side of this merge added one of the two, change the one that has not shipped, and do so on its own "
        "branch: `git merge --abort`, commit the change there, and merge again"
    ]


def shipped_only_here(workspace: Workspace, comparisons: Sequence[Comparison], verdict: Verdict) -> list[str]:
    """The current branch may ship by its name alone, or hold unpushed commits. The advice is tried first."""
    if not (places := workspace.places):
        return []
    name = workspace.repository.current_branch()
    copies = [branch for branch in places.every_branch if branch.name == name]
    if {branch.label for branch in copies}.isdisjoint(finding.shipped for finding in verdict.findings):
        return []

    def passes_without(branches: Sequence[Branch]) -> bool:
        others = places.among([branch for branch in places.every_branch if branch not in branches])
        return verdict_of(workspace, comparisons, (), Shipped(workspace, others)).ok

    if (prefix := places.ships_by_prefix(name)) and passes_without(copies):
        return [
            f'this has shipped only in {name}, which counts as a release branch because its name starts with "{prefix}"'
            "; if it is a topic branch, list what does ship under `shipped` in proto-guard.toml"
        ]
    pushed = next((branch for branch in copies if branch.remote), None)
    is_ahead = pushed and pushed.commit != workspace.head and not workspace.candidate.commit
    if not pushed or not is_ahead or workspace.repository.merging():
        return []
    if workspace.repository.merge_base(pushed.commit, "HEAD") != pushed.commit:
        return []
    if not passes_without([branch for branch in copies if not branch.remote]):
        return []
    return [
        f"only your unpushed commits on {name} have what this breaks; to rework them, run "
        f"`{shell.command('git', 'reset', '--soft', pushed.label)}`, which keeps your files, and commit again"
    ]


def behind(workspace: Workspace, baselines: Sequence[Version], verdict: Verdict, judge: Judge) -> list[str]:
    """Against a branch that has moved on, what it added since counts as deleted. The advice is tried first."""
    [baseline, *others], head = baselines or [workspace.candidate], workspace.head
    is_named = baseline.label in workspace.settings.against and baseline.commit not in (None, head)
    if others or not is_named or not head or not baseline.commit:
        return []
    base = workspace.repository.merge_base(head, baseline.commit)
    if not base or base == baseline.commit or not _will_catch_up(workspace, baseline.label, baseline.commit):
        return []
    fork = workspace.at(base)
    if not judge(workspace, [fork]).ok or not _fork_breaks_alike(workspace, baseline, fork, verdict):
        return []
    against = shell.command("--against", f"merge-base:{baseline.label}")
    return [f"this branch is only behind {baseline.label}; judge it with `{against}`"]


def _will_catch_up(workspace: Workspace, label: str, commit: str) -> bool:
    """Nobody is behind a release that was made off the trunk, and the trunk is behind no other branch."""
    repository = workspace.repository
    places = Places(repository, ())
    if any(repository.merge_base(tip.commit, commit) == commit for tip in places.trunk):
        return True
    is_on_trunk = repository.current_branch() in (tip.name for tip in places.trunk)
    return not is_on_trunk and label in (branch.label for branch in places.every_branch)


def _fork_breaks_alike(workspace: Workspace, baseline: Version, fork: Version, verdict: Verdict) -> bool:
    """If not, the branch's own work clashes with the baseline's, as when both take one number."""
    [comparison] = between(workspace, [baseline], fork)
    breaches = Engine(comparison.changes, workspace.settings.protected_options).breaches()
    lagging = {(it.rule.id, it.symbol, it.change) for it in breaches}
    return all((it.rule, it.symbol, it.change) in lagging for it in verdict.findings if verdict.blocks(it))
