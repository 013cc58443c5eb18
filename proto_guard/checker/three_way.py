"""What a change newly does to an earlier version, and which of its own breaches each such damage comes from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from proto_guard.checker.plan import Comparison, on_files
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.element_events import Kept
from proto_guard.diff.files import definitions
from proto_guard.diff.pairing import Changes, Guidance, Successor, no_successor, outermost, with_nested
from proto_guard.rules.engine import Breach, Engine
from proto_guard.rules.record import Harm
from proto_guard.schema.model import Element, EnumValue, Field, File, Method, Oneof


class ThreeWayDiff:
    """Three versions: an earlier one, the baseline of `change`, and the candidate.

    Elements are followed from the first to the last through the second, so that a rename in one step and a new type
    in the next do not pass for a deletion and an addition. Only what bears on these `breaches` is judged.
    """

    def __init__(
        self,
        workspace: Workspace,
        earlier: Version,
        change: Comparison,
        paths: Collection[str],
        breaches: Sequence[Breach],
        successor: Successor = no_successor,
        *,
        numbers_first: bool = False,
    ) -> None:
        self._workspace = workspace
        self._change = change
        side = workspace.compiler(earlier)
        self.past = on_files(workspace, side, change.old, paths, Guidance(successor, numbers_first))
        whole = on_files(workspace, side, change.new, paths, Guidance(self._through_baseline, numbers_first))
        names = names_concerned(breaches)
        kept = (event for event in self.past.changes.events if isinstance(event, Kept))
        names |= {outermost(it.old).name for it in kept if outermost(it.new).name in names}  # before any renaming
        for comparison in (self.past, whole):
            comparison.changes.narrow(names)
        self._with_last = any(breach.rule.runs_last for breach in breaches)
        self.before = self._breaches(self.past)
        known: dict[object, Counter[object]] = {}
        for breach in self.before:
            known.setdefault(_cause(breach), Counter()).update(harm.kind for harm in breach.harms)
        self.fresh = []
        for breach in self._breaches(whole):
            if harms := list(_beyond(breach.harms, known.get(_cause(breach), Counter()))):
                self.fresh.append(breach._replace(harms=harms))

    def _breaches(self, comparison: Comparison) -> list[Breach]:
        engine = Engine(comparison.changes, self._workspace.settings.protected_options)
        return [*engine.breaches(with_last=self._with_last), *engine.breaches_inside_swaps()]

    def _through_baseline(self, old: Element, added: Sequence[Element]) -> Element | None:
        middle = self.past.changes.became(old)
        last = self._change.changes.became(middle) or middle if middle else None
        return next((element for element in added if last and element.identity == last.identity), None)

    def causes(self, damage: Breach, breaches: BreachIndex) -> list[Breach]:
        """Where one element changed in two ways, only the way that did this damage."""
        related = breaches.about(damage, self.past.changes)
        return [breach for breach in related if breach.rule is damage.rule] or related


def names_concerned(breaches: Sequence[Breach]) -> set[str]:
    """Of the outermost definitions that they are about, on either side."""
    elements = (it for breach in breaches for it in (breach.old, breach.new, *deleted_with(breach)) if it)
    return {outermost(element).name for element in elements if not isinstance(element, File)}


def deleted_with(breach: Breach) -> list[Element]:
    """The definitions that go with a deleted file or message."""
    if not breach.deletes:
        return []
    return with_nested(definitions(breach.old) if isinstance(breach.old, File) else [breach.old])


class BreachIndex:
    """The breaches of one comparison, by the elements that they concern."""

    def __init__(self, breaches: Sequence[Breach]) -> None:
        self._breaches = breaches
        self._by_key: defaultdict[object, list[int]] = defaultdict(list)
        for index, breach in enumerate(breaches):
            pointed_at = [("new", breach.new.identity)] if breach.new and not breach.deletes else []
            for key in (("old", breach.old.identity), *pointed_at, *_member_keys(breach)):
                self._by_key[key].append(index)

    def about(self, early: Breach, between: Changes) -> list[Breach]:
        """Those of the element that `early` concerns. It has the same new side; `between` leads from its old one."""
        keys = [*_member_keys(early), ("new", early.new and early.new.identity)]
        keys += (("old", outer.identity) for image in _images(early.old, between) for outer in _with_parents(image))
        indexes = sorted({index for key in keys for index in self._by_key.get(key, ())})
        return [self._breaches[it] for it in indexes if _concern_one_element(early, self._breaches[it], between)]


def _member_keys(breach: Breach) -> list[object]:
    holder = _holder(breach)
    if not holder or not _is_member(breach.old):
        return []
    return [(holder.identity, _number(breach.old)), (holder.identity, breach.old.name)]


def _concern_one_element(early: Breach, late: Breach, between: Changes) -> bool:
    if not (early.deletes or late.deletes):
        if _same(early.new, late.new):
            return True
    elif not late.deletes and late.rule.retires and _same(early.new, late.new):
        return True  # a deletion became graver, because its reservation was dropped
    if _is_member(early.old) and _is_member(late.old):
        same_number = _number(early.old) == _number(late.old)
        same_name = early.old.name == late.old.name and (early.deletes or late.deletes)
        return (same_number or same_name) and _same(_holder(early), _holder(late))
    if not (early.deletes or late.deletes):
        return False
    return any(_same(outer, late.old) for image in _images(early.old, between) for outer in _with_parents(image))


def _images(old: Element, between: Changes) -> list[Element]:
    """What it became, and for a file also what its definitions did."""
    parts = [old, *definitions(old)] if isinstance(old, File) else [old]
    return [between.became(part) or part for part in parts]


def _with_parents(element: Element) -> list[Element]:
    return [element, *_with_parents(element.parent)] if element.parent else [element]


def _same(one: Element | None, other: Element | None) -> bool:
    return bool(one and other and one.identity == other.identity)


def _is_member(element: Element) -> bool:
    return isinstance(element, EnumValue | Method | Oneof) or (isinstance(element, Field) and not element.is_extension)


def _number(member: Element) -> object:
    return member.number if isinstance(member, Field | EnumValue) else member


def _holder(breach: Breach) -> Element | None:
    return breach.new if breach.deletes or not breach.new else breach.new.parent


def _cause(breach: Breach) -> object:
    """Without the path, so that moving a file makes no old breach new."""
    return breach.rule.id, breach.old.identity, breach.change


def _beyond(harms: Sequence[Harm], known: Counter[object]) -> Iterator[Harm]:
    left = known.copy()
    for harm in harms:
        left[harm.kind] -= 1
        if left[harm.kind] < 0:
            yield harm
