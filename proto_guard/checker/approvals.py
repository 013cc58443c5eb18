"""Which waivers approve a break. One that had shipped before the change began approves no new one."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.plan import Comparison
from proto_guard.checker.waivers_in_force import added_since, history_of
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.history.steps import History, Steps, holder_of
from proto_guard.rules.engine import Breach
from proto_guard.waivers.reading import has_reason, placeholder_notices, subject


class Approvals:
    """Of one comparison. `waivers` are all of the candidate's that can bear on it."""

    def __init__(self, workspace: Workspace, comparison: Comparison, waivers: Sequence[Waiver]) -> None:
        self._workspace = workspace
        self._comparison = comparison
        self._waivers = waivers
        self._of_all = history_of(waivers, comparison.old, comparison.new)
        self._placeholders = [waiver for waiver in waivers if not has_reason(waiver)]
        self._of_new: dict[tuple[str, ...], History] = {}

    @property
    def consulted(self) -> set[Waiver]:
        """The waivers that were steps of what was asked so far."""
        histories = self._of_new.values() if self._comparison.commit else [self._of_all]
        return {waiver for history in histories for waiver in history.consulted}

    def of(self, breach: Breach) -> Steps:
        commit, notices = self._comparison.commit, self._workspace.notices
        if not self._waivers:
            return ()
        steps = self._own(breach, commit) if commit else self._of_all.approval(breach)
        if not steps and commit and (older := self._of_all.approval(breach)):
            # On a branch, a waiver may be committed before its break.
            forks = [fork.commit for fork in self._workspace.releases.standing(commit).forks]
            steps = self._since(forks).direct_approval(breach) if forks else ()
            if not steps:
                notices.append(
                    f"{older[-1].origin}: the waiver of {subject(older[-1])} is older than this change, so it "
                    "approves no new break; if this one is meant too, waive it again"
                )
        if not steps and (vague := self._of_all.incomplete(breach)):
            notices.append(
                f"{vague.origin}: this waiver covers nothing until you add its change to it: {breach.change}"
            )
        if not steps:
            notices += placeholder_notices(it for it in self._placeholders if it.symbol == breach.symbol)
        return steps

    def _own(self, breach: Breach, commit: str) -> Steps:
        """A waiver may use a name that the definition had on the way, or before the baseline if two branches met."""
        history = self._since([commit])
        if (steps := history.approval(breach)) or not history.names_a_namesake_of(breach):
            return steps
        holder = holder_of(breach.old)
        ends = (holder, breach.pairing.became(holder) or holder)
        return history.approval(breach, [it for end in ends for it in self._workspace.past.locations(end.identity)[1:]])

    def _since(self, commits: Sequence[str]) -> History:
        key = tuple(commits)
        if key not in self._of_new:
            added = added_since(self._workspace, commits, self._waivers)
            self._of_new[key] = history_of(added, self._comparison.old, self._comparison.new)
        return self._of_new[key]
