"""Which routes that were already served a new route competes with, and how sure the harm is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join
from typing import NamedTuple

from proto_guard.diff.element_events import Deleted, Kept, Pairing
from proto_guard.memo import remembered
from proto_guard.rules.google_options import host_of
from proto_guard.rules.http_option import Route, arriving_routes, routes_of
from proto_guard.rules.record import NAME, Claim, Context, Harm, hazard
from proto_guard.rules.url_patterns import MANY, ONE, Pattern, covers, fixed_words, pattern_of, shared, yields_to
from proto_guard.schema.model import Element, File, Method, Service

_OPTION_WORDS = ("api.http", "(http)")  # the ways to name google.api.http
_PATH = re.compile(rb"""(?:\b(?:get|put|post|delete|patch|path)\s*[:=]\s*)(["'])(/[^"'\\\n]*)\1\s*(?=[\w;,}>])""")
_PATH_KEY = re.compile(rb"""\b(?:get|put|post|delete|patch|path)\s*(?:/[/*]|[:=]\s*["'/])""")
_VERSION = re.compile(r"v\d\w*")


class _Binding(NamedTuple):
    rpc: Method
    route: Route
    pattern: Pattern
    host: str


class _Overlap(NamedTuple):
    old: _Binding
    requests: Pattern  # those that the new route matches too
    harm: Harm


def _binding(rpc: Method, route: Route) -> _Binding:
    assert rpc.parent
    return _Binding(rpc, route, pattern_of(route.method, route.template), _host(rpc.parent))


@remembered
def _host(service: Element) -> str:
    return host_of(service)


def _bindings(element: Element) -> list[_Binding]:
    if isinstance(element, Method):
        return [_binding(element, route) for route in routes_of(element)]
    if isinstance(element, Service):
        return [binding for rpc in element.methods for binding in _bindings(rpc)]
    return [it for service in element.services for it in _bindings(service)] if isinstance(element, File) else []


class _Index:
    """Bindings by their fixed words, which spares comparing each new route with each old one.

    A set of bindings is an integer, with a bit for each.
    """

    def __init__(self, bindings: list[_Binding]) -> None:
        by_ending: dict[tuple[str, str], list[_Binding]] = defaultdict(list)
        for binding in bindings:
            by_ending[binding.pattern.verb, _ending(binding.pattern)].append(binding)
        self._bindings = [binding for group in by_ending.values() for binding in group]
        self._with_verb: dict[str, int] = defaultdict(int)
        self._with_word: dict[tuple[int, str], int] = defaultdict(int)
        self._with_any_word: dict[int, int] = defaultdict(int)
        for index, binding in enumerate(self._bindings):
            self._with_verb[binding.pattern.verb] |= 1 << index
            for place, word in fixed_words(binding.pattern):
                self._with_word[place, word] |= 1 << index
                self._with_any_word[place] |= 1 << index

    def _candidates(self, pattern: Pattern) -> Iterator[_Binding]:
        """Those that have no other word where the pattern has one."""
        chosen = self._with_verb[pattern.verb]
        for place, word in fixed_words(pattern):
            chosen &= self._with_word[place, word] | ~self._with_any_word[place]
        while chosen:
            lowest = chosen & -chosen
            yield self._bindings[lowest.bit_length() - 1]
            chosen -= lowest

    def sharing(self, pattern: Pattern) -> Iterator[tuple[_Binding, Pattern]]:
        """Each with the requests that it shares with the pattern. Those that end in its last word come first."""
        candidates = list(self._candidates(pattern))
        if _ending(pattern) != ONE:
            candidates.sort(key=lambda binding: _ending(binding.pattern) == ONE)
        for binding in candidates:
            if requests := shared(pattern, binding.pattern):
                yield binding, requests


def _ending(pattern: Pattern) -> str:
    return pattern.segments[-1].replace(MANY, ONE)


class _Routing:
    """The routes around one comparison's new ones."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._former: dict[Element, list[_Binding]] = {}  # by the RPC that had them and is kept
        given_up: list[_Binding] = []
        arriving = []
        for event in pairing.events:
            if isinstance(event, Deleted):
                for element in event.lost if isinstance(event.old, File) else [event.old]:
                    given_up += _bindings(element)
                continue
            arriving += [_binding(rpc, route) for rpc, route in arriving_routes(event)]
            if isinstance(event, Kept) and isinstance(event.old, Method):
                before, after = _bindings(event.old), _bindings(event.new)
                self._former[event.new] = before
                given_up += [old for old in before if not any(covers(new.pattern, old.pattern) for new in after)]
        self._given_up = _Index(given_up)
        self._new = [binding for binding in arriving if not self.had(binding, binding.pattern)]
        self._unserved = {(it.rpc.identity, it.route) for it in self._new if not self._was_widened(it)}

    def _predecessors(self, binding: _Binding) -> list[_Binding]:
        """The RPC's own old routes, and those that have moved to it."""
        moved = (old for old, _ in self._given_up.sharing(binding.pattern) if _may_meet(old, binding))
        return [*self._former.get(binding.rpc, ()), *moved]

    def had(self, binding: _Binding, requests: Pattern) -> bool:
        return any(covers(old.pattern, requests) for old in self._predecessors(binding))

    def _was_widened(self, binding: _Binding) -> bool:
        """Then old clients call it, though it is new."""
        present = {it.pattern for it in _bindings(binding.rpc)}
        replaced = (old for old in self._predecessors(binding) if old.pattern not in present)
        return any(covers(binding.pattern, old.pattern) for old in replaced)

    def are_copies(self, one: File, other: File) -> bool:
        """Whether they are never built together: they define one name, or lie in two copies of a package."""
        if one.path == other.path or one.package != other.package:
            return False
        if not one.symbols.keys().isdisjoint(other.symbols):
            return True
        neighbours = self._pairing.neighbours
        if not neighbours or dirname(one.path) == dirname(other.path):
            return False
        namesakes = (join(dirname(a.path), basename(b.path)) for a, b in ((one, other), (other, one)))
        return basename(one.path) != basename(other.path) and any(
            it in neighbours.side.snapshot.ids for it in namesakes
        )

    @cached_property
    def served(self) -> _Index:
        """The routes of the new side that the old side had too."""
        files = {binding.rpc.file.path: binding.rpc.file for binding in self._new}
        if files and (neighbours := self._pairing.neighbours):
            texts = neighbours.holding({word for binding in self._new for word in _search_words(binding)})
            new = _Index(self._new)
            suspects = [path for path, text in texts.items() if path not in files and _may_overlap(text, new)]
            files.update((file.path, file) for file in neighbours.compiled(suspects))
        bindings = (binding for file in files.values() for binding in _bindings(file))
        return _Index([it for it in bindings if (it.rpc.identity, it.route) not in self._unserved])


@remembered
def _routing(pairing: Pairing) -> _Routing:
    return _Routing(pairing)


def _search_words(binding: _Binding) -> tuple[str, ...]:
    """A file holds one of them if it has a route that `_may_meet` this one."""
    package = binding.rpc.file.package
    return (binding.host, package) if binding.host and package else _OPTION_WORDS


def _may_overlap(text: bytes | None, new: _Index) -> bool:
    """By the paths in a file's text. One that is not written as one plain string may be any."""
    if text is None:
        return True
    if b"http" not in text or b"rpc" not in text:
        return False
    for key in _PATH_KEY.finditer(text):
        path = _PATH.match(text, key.start())
        if not path and b"//" in text[text.rfind(b"\n", 0, key.start()) + 1 : key.start()].rpartition(b'"')[2]:
            continue  # prose in a comment
        if not path or any(new.sharing(pattern_of(ONE, path[2].decode(errors="replace")))):
            return True
    return False


def _unversioned(package: str) -> list[str]:
    return [part for part in package.split(".") if not _VERSION.fullmatch(part)]


def _may_meet(one: _Binding, other: _Binding) -> bool:
    """Whether one server may serve both."""
    if one.host and other.host and one.host != other.host:
        return False
    package, other_package = one.rpc.file.package, other.rpc.file.package
    if package == other_package:
        return True
    return one.host == other.host and _unversioned(package) != _unversioned(other_package)


def _in_one_service(one: Method, other: Method) -> bool:
    return bool(one.parent and other.parent and one.parent.identity == other.parent.identity)


def _is_twin(one: Method, other: Method) -> bool:
    """As when a service is split, and both offer the RPC for a time."""
    first, second = ((rpc.name, rpc.proto.input_type, rpc.proto.output_type) for rpc in (one, other))
    return first == second


def _harm(new: _Binding, old: _Binding, requests: Pattern) -> Harm | None:
    """Envoy takes the most specific route, and grpc-gateway the one that was registered last."""
    together = _in_one_service(new.rpc, old.rpc)
    one_server = together or bool(new.host and new.host == old.host)
    if yields_to(new.pattern, old.pattern):
        if not covers(new.pattern, old.pattern):  # it would take both that router and an unlucky id
            return None
        is_earlier = together and new.rpc.location < old.rpc.location
        is_near = one_server or new.rpc.file.package == old.rpc.file.package
        note = "only where the route that is registered last wins, as in grpc-gateway"
        return hazard("json", note) if is_near and not is_earlier else None
    if requests.literals > old.pattern.literals:
        return hazard("json", "only if old clients send such a request")
    if not one_server:
        return hazard("json", "only if one server serves both")
    if _is_twin(new.rpc, old.rpc):
        return hazard("json", "only if the two RPCs behave differently")
    return Harm("json")


def _claim(new: _Binding, old: _Binding, requests: Pattern, harm: Harm, others: int = 0) -> Claim:
    taker = f"{new.route} of {new.rpc.full_name}"
    holder = NAME if old.rpc.file.path == new.rpc.file.path else f"{NAME} in {old.rpc.file.path}"
    if new.pattern == old.pattern:
        message = f"{taker} duplicates a route of {holder}"
    else:
        message = f"{taker} shadows {old.route} of {holder}"
    if requests not in (new.pattern, old.pattern):
        message += f" for {requests}"
    if others:
        message += f" (and overlaps {others} more)"
    fix = f"give {new.rpc.name} a path or a custom verb of its own"
    # The old RPC is what breaks and what may have shipped; the new one is where the edit is.
    return Claim(message, fix, [harm], f"{new.route} of {new.rpc.name}", subject=Kept(old.rpc, new.rpc))


def overlaps(rpc: Method, route: Route, context: Context) -> Iterator[Claim]:
    """Each break, or else one warning: a wide route may overlap hundreds."""
    routing, new = _routing(context.pairing), _binding(rpc, route)
    if routing.had(new, new.pattern):
        return
    found = []
    for old, requests in routing.served.sharing(new.pattern):
        if old.rpc.identity == rpc.identity or not _may_meet(new, old) or routing.had(new, requests):
            continue
        if (harm := _harm(new, old, requests)) and not routing.are_copies(rpc.file, old.rpc.file):
            found.append(_Overlap(old, requests, harm))
    if breaks := [overlap for overlap in found if overlap.harm.blocks]:
        yield from (_claim(new, *overlap) for overlap in breaks)
    elif found:
        nearest = min(found, key=lambda overlap: overlap.old.pattern != new.pattern)
        yield _claim(new, *nearest, others=len(found) - 1)
