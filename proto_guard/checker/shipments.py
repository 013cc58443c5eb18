"""Which breaks against a baseline also break something that has shipped."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from posixpath import basename
from typing import TYPE_CHECKING, NamedTuple

from proto_guard.checker.layout import remanaged
from proto_guard.checker.plan import Comparison
from proto_guard.checker.relevance import difference
from proto_guard.checker.three_way import BreachIndex, ThreeWayDiff, deleted_with, names_concerned
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.diff.element_events import Kept
from proto_guard.diff.importers import ImportIndex
from proto_guard.diff.pairing import Successor, outermost
from proto_guard.findings.safe_changes import is_deprecated
from proto_guard.findings.weighing import is_error
from proto_guard.history.graph import commits_between
from proto_guard.history.releases import Fork, Releases, ShippedRef
from proto_guard.rules.engine import Breach
from proto_guard.schema.model import Element, Enum, EnumValue, Field, File, Location, Message, Method

if TYPE_CHECKING:
    from proto_guard.history.definitions import PastDefinitions
    from proto_guard.schema.numbering import Numbering


class Shipment(NamedTuple):
    """Where the broken element shipped."""

    where: str
    deprecated: bool  # there


Found = dict[object, Shipment]  # by each breach's key


class Shipments:
    def __init__(self, workspace: Workspace, change: Comparison, releases: Releases) -> None:
        self._workspace = workspace
        self._repository = workspace.repository
        self._change = change
        self._releases = releases
        self.doubts: list[str] = []

    def of(self, breaches: Sequence[Breach]) -> Found:
        """Those of the change's breaches that break something shipped."""
        if not self._change.commit:  # what is deployed has shipped
            return _all(breaches, self._change.labels[0])
        aside = list(filter(_moves_aside, breaches))
        if not aside or not (published := self._without_the_unpushed()):
            return self._in_releases(breaches)
        elsewhere = Shipments(self._workspace, self._change, published)
        found = elsewhere._in_releases(aside)
        self.doubts += elsewhere.doubts
        return found | self._in_releases([breach for breach in breaches if not _moves_aside(breach)])

    def _without_the_unpushed(self) -> Releases | None:
        """When a pull brings a clash of numbers, one field must yield, and only this clone knows the unpushed one."""
        event = self._workspace.event
        if self._change.commit != self._workspace.head or not event.merged:
            return None
        copies = [branch for branch in self._releases.every_branch if branch.name == event.branch]
        if not any(branch.remote for branch in copies):  # then the local one is what ships
            return None
        published = self._releases.without([branch for branch in copies if not branch.remote])
        return published if all(published.standing(commit).within for commit in event.merged) else None

    def _in_releases(self, breaches: Sequence[Breach]) -> Found:
        change, event = self._change, self._workspace.event
        assert change.commit
        standing = self._releases.standing(change.commit)
        if standing.doubt:
            self.doubts.append(f"all of {change.labels[0]} counts as shipped, because {standing.doubt}")
        if not standing.forks:
            return _all(breaches, standing.within.name if standing.within else change.labels[0])
        found: Found = {}
        if change.commit in event.merged and self._releases.ships(event.branch):
            # Such a merge must not lose what it brings in, though it may move a field aside.
            found = _all([it for it in breaches if not _moves_aside(it)], f"{event.branch} (with this merge)")
        for fork in standing.forks:
            found |= self._at_fork(fork, [it for it in breaches if it.key not in found])
        by_file = defaultdict(list)
        for breach in (it for it in breaches if it.key not in found):
            by_file[_home(breach)].append(breach)
        for path, own in by_file.items():
            found |= self._under_their_names(path, own, standing.forks)
        return found

    def _at_fork(self, fork: Fork, breaches: list[Breach]) -> Found:
        found = self._followed(self._workspace.at(fork.commit), fork.ref.name, breaches)
        if not fork.ref.is_tag or fork.ref.commit == fork.commit:
            return found
        # Only the tag shipped, and its branch may have dropped the element first.
        tag = self._workspace.at(fork.ref.commit)
        suspects = [breach for breach in breaches if breach.key in found]
        untraced = {it.key: found[it.key] for it in suspects if self._lacks_holder(tag, it)}
        return untraced | self._followed(tag, fork.ref.name, suspects)

    def _lacks_holder(self, version: Version, breach: Breach) -> bool:
        """Then it may have the member under a name that this branch never saw."""
        member = breach.old
        if not isinstance(member, Field | EnumValue) or not isinstance(member.parent, Message | Enum):
            return False
        return member.parent.full_name not in self._defined(version, _home(breach))

    def _followed(self, earlier: Version, name: str, breaches: list[Breach]) -> Found:
        """Through whatever renames and moves lie between it and the baseline."""
        differing = difference(earlier.snapshot, self._change.old.snapshot).schemas
        differing |= remanaged(self._workspace, earlier.snapshot, self._change.old.snapshot)
        untouched = [it for it in breaches if _home(it) in earlier.snapshot.ids and _home(it) not in differing]
        # An addition is known by today's file, which its holder may have just moved into.
        found = _all([it for it in untouched if not (it.old is it.new and self._lacks_holder(earlier, it))], name)
        breaches = [breach for breach in breaches if breach.key not in found]
        if not breaches:
            return found
        renamed_from = self._former_locations(breaches, earlier)
        paths = {*self._change.paths, *self._bearing_on(breaches, differing, earlier)}
        paths.update(path for path, _ in renamed_from)
        view_of = partial(
            ThreeWayDiff, self._workspace, earlier, self._change, paths, breaches, _successor(renamed_from)
        )
        views = [view_of()]
        if any(map(_was_renumbered, views[0].past.changes.events)):  # or renamed, and its name given to another
            views.append(view_of(numbers_first=True))
        index = BreachIndex(breaches)
        for view in views:
            for damage in filter(self._is_error, view.fresh):
                for breach in view.causes(damage, index):
                    found.setdefault(breach.key, Shipment(name, is_deprecated(damage.old)))
        unreadable = views[0].past.broken.before
        texts = ImportIndex(views[0].past.old.resolver)
        for breach in breaches if unreadable else ():
            if _home(breach) in unreadable or texts.mentioning(unreadable, [outermost(breach.old).name]):
                found.setdefault(breach.key, self._in_doubt(breach, unreadable[0], name))
        return found

    def _former_locations(self, breaches: list[Breach], earlier: Version) -> dict[Location, Location]:
        """Where the baseline has each broken type that the earlier version lacks, by where it was before."""
        assert earlier.commit
        wholes = (it for breach in breaches for it in (*_around(breach.old), *deleted_with(breach)))
        types = {element.identity for element in wholes if isinstance(element, Message | Enum)}
        arrived = [(path, name) for path, name in sorted(types) if name not in self._defined(earlier, path)]
        self._past.load(path for path, _ in arrived)
        return {former: location for location in arrived for former in self._past.locations(location)[1:]}

    def _defined(self, version: Version, path: str) -> dict[str, Numbering]:
        return self._past.in_blob(version.snapshot.ids.get(path), path)

    @cached_property
    def _past(self) -> PastDefinitions:
        """Of the commits since the baseline left what ships."""
        from proto_guard.history.definitions import PastDefinitions  # a baseline that has shipped needs no history

        assert self._change.commit
        forks = [fork.commit for fork in self._releases.standing(self._change.commit).forks]
        return PastDefinitions(self._repository, [self._change.commit], since=forks)

    def _bearing_on(self, breaches: list[Breach], differing: set[str], earlier: Version) -> set[str]:
        """The files that the broken elements may have come from, or that may have come to use them."""
        files = {breach.old.file for breach in breaches}
        names = names_concerned(breaches)
        found = {path for path in differing if basename(path) in {basename(file.path) for file in files}}
        for side in (self._workspace.compiler(earlier), self._change.old):
            found |= ImportIndex(side.resolver).mentioning(differing.intersection(side.snapshot.ids), names)
        return found

    def _under_their_names(self, path: str, breaches: list[Breach], forks: Sequence[Fork]) -> Found:
        """Any other release may have one, from a backport or a squashed merge. There only a namesake is the same."""
        at_forks = [self._texts(self._workspace.at(fork.commit).snapshot.ids.get(path), path) for fork in forks]
        came_later = [breach for breach in breaches if not any(text_of(breach) for text_of in at_forks)]
        found: Found = {}
        tried: set[object] = set()
        for ref, blob_id, options_id in self._distinct_versions(path):
            # For what a fork has, it speaks for the releases before it.
            asked = came_later if ref.name in self._before_forks else breaches
            text_of = self._texts(blob_id if asked else None, path)
            texts = {it.key: (text, options_id) for it in asked if it.key not in found and (text := text_of(it))}
            suspects = [it for it in asked if it.key in texts and (it.key, texts[it.key]) not in tried]
            tried.update(texts.items())
            if suspects:
                found |= self._in_ref(ref, suspects)
        return found

    @cached_property
    def _before_forks(self) -> set[str]:
        assert self._change.commit
        refs = {ref.name: ref.commit for ref in self._earlier_refs}
        forks = self._releases.standing(self._change.commit).forks
        ancestors = (commits_between(self._repository, [fork.commit], refs.values()) for fork in forks)
        return {name for elsewhere in ancestors for name, commit in refs.items() if commit not in elsewhere}

    def _distinct_versions(self, path: str) -> Iterator[tuple[ShippedRef, str, str | None]]:
        """Each content that the file and its `.options` file have shipped with, and the first ref that has it."""
        refs = self._earlier_refs
        ids_of = partial(self._repository.blob_ids, [ref.commit for ref in refs])
        options = self._change.old.snapshot.options_files.get(path)
        options_ids = ids_of(options) if options else [None for _ in refs]
        first: dict[tuple[str, str | None], ShippedRef] = {}
        for ref, blob_id, options_id in zip(refs, ids_of(path), options_ids, strict=True):
            if blob_id:
                first.setdefault((blob_id, options_id), ref)
        self._repository.gather(blob_id for blob_id, _ in first)
        return ((ref, *ids) for ids, ref in first.items())

    @cached_property
    def _earlier_refs(self) -> list[ShippedRef]:
        assert self._change.commit
        later = self._releases.commits_after([self._change.commit, *self._workspace.event.merged], self._workspace.head)
        return [ref for ref in self._releases.refs if ref.commit not in later]

    def _texts(self, blob_id: str | None, path: str) -> Callable[[Breach], object]:
        """How one version of a file spells what a breach hurts. Of equal ones, only one need be compiled."""
        defined = self._past.in_blob(blob_id, path)
        statements = cache(lambda name: {it.name.lower(): it.text for it in defined[name].entries})

        def text_of(breach: Breach) -> object:
            hurt = breach.old.parent if breach.adds and breach.old.parent else breach.old
            if isinstance(hurt, File) or (isinstance(hurt, Field) and hurt.is_extension):
                return blob_id
            holder = hurt if hurt.full_name in hurt.file.symbols else hurt.parent
            if not holder or holder.full_name not in defined:
                return None
            if isinstance(hurt, Field | EnumValue | Method):
                return statements(holder.full_name).get(hurt.name.lower())
            return defined[holder.full_name]

        return text_of

    def _in_ref(self, ref: ShippedRef, breaches: list[Breach]) -> Found:
        paths = {path for breach in breaches for path in breach.homes}
        view = ThreeWayDiff(self._workspace, self._workspace.at(ref.commit), self._change, paths, breaches)
        if view.past.broken.before:
            return {breach.key: self._in_doubt(breach, _home(breach), ref.name) for breach in breaches}
        # A release that differs from the baseline in the same way is out of date, or ahead.
        # Going back to the shipped form must not answer to it.
        differing = set(map(_kind_of_change, view.before))
        index = BreachIndex([breach for breach in breaches if _kind_of_change(breach) not in differing])
        found: Found = {}
        for damage in filter(self._is_error, view.fresh):
            for breach in view.causes(damage, index):
                if breach.symbol == damage.symbol:
                    found.setdefault(breach.key, Shipment(ref.name, is_deprecated(damage.old)))
        return found

    def _in_doubt(self, breach: Breach, path: str, where: str) -> Shipment:
        self.doubts.append(f"{breach.symbol} counts as shipped, because {path} does not compile in {where}")
        return Shipment(where, deprecated=False)

    def _is_error(self, breach: Breach) -> bool:
        return is_error(breach, self._workspace.settings, None)


def _all(breaches: Sequence[Breach], where: str) -> Found:
    return {breach.key: Shipment(where, is_deprecated(breach.old)) for breach in breaches}


def _successor(later_by_former: dict[Location, Location]) -> Successor:
    def successor(old: Element, free: Sequence[Element]) -> Element | None:
        later = later_by_former.get(old.identity)
        return next((new for new in free if new.identity == later and type(new) is type(old)), None) if later else None

    return successor


def _kind_of_change(breach: Breach) -> object:
    return breach.rule.id, breach.symbol, breach.option


def _home(breach: Breach) -> str:
    return breach.old.file.path


def _around(element: Element) -> list[Element]:
    """It and the definitions that it lies in, the outermost last."""
    found = [element]
    while (parent := found[-1].parent) and parent.parent:
        found.append(parent)
    return found


def _was_renumbered(event: object) -> bool:
    """Also a field that was retired in place: its name has another number now."""
    if not isinstance(event, Kept) or not isinstance(event.old, Field | EnumValue):
        return False
    if isinstance(event.new, Field) and event.old.name != event.new.name:
        return event.old.name in event.new.owner.by_json_key
    return bool(event.old.number != event.new.number)


def _moves_aside(breach: Breach) -> bool:
    old, new = breach.old, breach.new
    if not (isinstance(old, Field | EnumValue) and isinstance(new, Field | EnumValue)) or old.number == new.number:
        return False
    holder = new.owner if isinstance(new, Field) else new.parent
    return old.number in holder.by_number or holder.reserves(old.number)
