"""A collision that a merge creates shows against each parent, with the other's addition to blame. It is one fault."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from proto_guard.checker.plan import Comparison
from proto_guard.checker.workspace import Workspace
from proto_guard.findings.finding import Finding
from proto_guard.languages.renaming import folded
from proto_guard.rules.engine import Breach
from proto_guard.schema.model import Element, Field, File, Method, Oneof


class Seen(NamedTuple):
    finding: Finding
    breach: Breach
    comparison: Comparison


def without_mirrors(workspace: Workspace, seen: Sequence[Seen]) -> list[Finding]:
    """The graver of two stays. Of equals a waived one does, or else the one that blames the side that does not ship."""
    head_ships = workspace.every_break_blocks or workspace.releases.ships(workspace.event.branch)

    def rank(it: Seen) -> tuple[bool, bool, bool]:
        is_against_head = it.comparison.commit == workspace.head
        return it.finding.severity != "error", it.finding.waived is None, is_against_head != head_ships

    unpaired: list[Seen] = []
    repeated = set()
    for this in sorted((it for it in seen if it.breach.rule.is_collision and it.comparison.incoming), key=rank):
        mirror = next((it for it in unpaired if _are_mirrors(it, this)), None)
        if not mirror:
            unpaired.append(this)
            continue
        unpaired = [it for it in unpaired if it is not mirror]
        if this.finding.waived is None:  # a waiver that is in use must not pass for spent
            repeated.add(this.breach.key)
    return [it.finding for it in seen if it.breach.key not in repeated]


def _are_mirrors(one: Seen, other: Seen) -> bool:
    """In doubt they are not, and both are reported."""
    if one.breach.rule is not other.breach.rule or one.finding.languages != other.finding.languages:
        return False
    if not set(one.finding.baselines).isdisjoint(other.finding.baselines):
        return False
    return _is_hurt_by(one.breach, other.breach) and _is_hurt_by(other.breach, one.breach)


def _is_hurt_by(victim: Breach, breach: Breach) -> bool:
    """Whether `breach` is about the very thing that `victim` blames."""
    blamed, culprit, change = victim.new, breach.new, breach.change or ""
    if not blamed or not culprit:
        return False
    if breach.rule.id == "go-import-cycle":
        return set(change.split(" -> ")) == set((victim.change or "").split(" -> "))
    if breach.rule.id == "http-route-taken":
        return isinstance(blamed, Method) and breach.old.identity == blamed.identity
    if blamed.file.path != culprit.file.path:
        return change == victim.change and blamed.file.path in breach.message
    # The generated name that is lost or taken is made from the name of what it stood for.
    is_named = not isinstance(blamed, File) and folded(blamed.name) in folded(change)
    return is_named and _holder(blamed) == _holder(culprit)


def _holder(element: Element) -> str | None:
    """A member's generated names lie in its message's class, and a definition's in the file."""
    return element.parent.full_name if isinstance(element, Field | Oneof) and element.parent else None
