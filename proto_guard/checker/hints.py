"""Advice beside a refusal, where the state of the branch explains it better than the schemas do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proto_guard import shell
from proto_guard.checker.commands import with_working_commands
from proto_guard.checker.deprecations import with_deprecation_advice
from proto_guard.checker.plan import Comparison, between
from proto_guard.checker.verdict import judge, verdict_of
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.findings.finding import Verdict
from proto_guard.history.graph import descends_from
from proto_guard.history.releases import release_word
from proto_guard.rules import RULES
from proto_guard.rules.engine import Engine
from proto_guard.sources.git import Branch


def with_hints(
    workspace: Workspace, verdict: Verdict, baselines: Sequence[Version], comparisons: Sequence[Comparison]
) -> Verdict:
    if verdict.ok:
        return verdict
    hints = [
        *verdict.hints,
        *_behind(workspace, baselines, verdict),
        *_collided(workspace, verdict),
        *_shipped_only_here(workspace, comparisons, verdict),
        *_committed(workspace, verdict),
    ]
    verdict = with_deprecation_advice(workspace, verdict._replace(hints=hints), baselines)
    return with_working_commands(workspace, verdict, baselines)


def _collided(workspace: Workspace, verdict: Verdict) -> Iterator[str]:
    """A merge ships both sides, so neither side's element can be renamed within it."""
    if workspace.event.merged and any(RULES[it.rule].is_collision for it in verdict.findings if verdict.blocks(it)):
        yield (
            "if each side of this merge added one of the two, change the one that has not shipped, and do so on its "
            "own branch: `git merge --abort`, commit the change there, and merge again"
        )


def _committed(workspace: Workspace, verdict: Verdict) -> Iterator[str]:
    event, repository = workspace.event, workspace.repository
    blocking = list(filter(verdict.blocks, verdict.findings))
    if event.kind != "push" or not event.tip or not blocking or not (event.branch or event.tag):
        return
    drops_commits = event.before and not descends_from(repository, event.tip, event.before)
    if drops_commits and workspace.releases.is_mainline(event.branch):
        yield f"this push drops commits that {event.branch} has on the remote; to keep them, pull before you push"
    accept = '`proto-guard accept --reason "REASON"`'
    steps = f"to waive it, run {accept}"
    if any(finding.reservation for finding in blocking):
        steps = f"to reserve what was deleted, run `proto-guard fix`; to waive what is left, {accept}"
    where = "" if repository.commit("HEAD") == event.tip else "check out what you are pushing; "
    yield f"this is already committed, so name the baseline: {where}{steps}; then commit, and push again"


def _shipped_only_here(workspace: Workspace, comparisons: Sequence[Comparison], verdict: Verdict) -> Iterator[str]:
    """The current branch may ship by its name alone, or hold unpushed commits. The advice is tried first."""
    event, releases = workspace.event, workspace.releases
    if workspace.every_break_blocks or event.kind == "build":
        return
    copies = [branch for branch in releases.every_branch if branch.name == event.branch]
    if {branch.label for branch in copies}.isdisjoint(finding.shipped for finding in verdict.findings):
        return

    def passes_without(branches: Sequence[Branch]) -> bool:
        return verdict_of(workspace.with_releases(releases.without(branches)), comparisons, ()).ok

    pushed = next((branch for branch in copies if branch.remote), None)
    if not workspace.settings.shipped and (word := release_word(event.branch)) and passes_without(copies):
        yield (
            f"this has shipped only in {event.branch}, which counts as a release branch because its name starts with "
            f'"{word}"; if it is a topic branch, list what does ship under `shipped` in proto-guard.toml'
        )
    elif pushed and _is_ahead(workspace, pushed) and passes_without([it for it in copies if not it.remote]):
        reset = shell.command("git", "reset", "--soft", pushed.label)
        yield (
            f"only your unpushed commits on {event.branch} have what this breaks; to rework them, run "
            f"`{reset}`, which keeps your files, and commit again"
        )


def _is_ahead(workspace: Workspace, pushed: Branch) -> bool:
    event, head = workspace.event, workspace.head
    if event.kind != "commit" or event.merged or not head or head == pushed.commit:
        return False
    return descends_from(workspace.repository, head, pushed.commit)


def _behind(workspace: Workspace, baselines: Sequence[Version], verdict: Verdict) -> Iterator[str]:
    """Against a branch that has moved on, what it added since counts as deleted. The advice is tried first."""
    [baseline, *others], head = baselines or [workspace.candidate], workspace.head
    is_named = baseline.label in workspace.settings.against and baseline.commit not in (None, head)
    if others or not is_named or not head or not baseline.commit:
        return
    base = workspace.repository.merge_base(head, baseline.commit)
    if not base or base == baseline.commit or not _will_catch_up(workspace, baseline.target, baseline.commit):
        return
    fork = workspace.at(base)
    if not judge(workspace.with_options(workspace.options), [fork]).ok:
        return
    if _fork_breaks_alike(workspace, baseline, fork, verdict):
        against = shell.command("--against", f"merge-base:{baseline.label}")
        yield f"this branch is only behind {baseline.label}; check it with `{against}`"
    else:
        yield (
            f"{baseline.label} has since added something that clashes with this branch, as when both take one number; "
            "rebase on it, and give this branch's field or value the next free number"
        )


def _will_catch_up(workspace: Workspace, branch: str, commit: str) -> bool:
    """Nobody is behind a release that was made off the trunk, and the trunk is behind no other branch."""
    trunk = workspace.releases.trunk
    if any(descends_from(workspace.repository, tip.commit, commit) for tip in trunk):
        return True
    return bool(branch) and workspace.event.branch not in (tip.name for tip in trunk)


def _fork_breaks_alike(workspace: Workspace, baseline: Version, fork: Version, verdict: Verdict) -> bool:
    """If not, the branch's own work clashes with the baseline's."""
    [comparison] = between(workspace, [baseline], fork)
    breaches = Engine(comparison.changes, workspace.settings.protected_options).breaches()
    lagging = {(it.rule.id, it.symbol, it.change) for it in breaches}
    return all((it.rule, it.symbol, it.change) in lagging for it in verdict.findings if verdict.blocks(it))
