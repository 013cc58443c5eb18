"""What a rule is and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from proto_guard.diff.element_events import Added, Kept, Pairing
from proto_guard.levels import Level, Side
from proto_guard.reservation import Reservation
from proto_guard.samples.values import Value
from proto_guard.schema.model import Element, Enum, EnumValue, Field, Message

# Where a claim's message names its element. A headline gives the full name for both.
NAME, FULL_NAME = "\ufff9", "\ufffa"
Slot = tuple[str, str, int]  # a message's or enum's identity, and a number in it
Via = tuple[tuple[Field, Field], ...]  # pairs of fields that lead from one message down to another
Encoding = Literal["binary", "json", "json-proto-names"]


class Probe(NamedTuple):
    """A recipe for a message that shows a harm. The reader is the harm's."""

    writes: tuple[tuple[Field, Sequence[Value] | None], ...]  # each field's occurrences: () unset, None typical
    reader: Message  # what the message that holds those fields is read as
    watch: tuple[Field, ...] = ()  # the reader's fields to show even when they are unset
    encoding: Encoding = "binary"
    via: Via = ()  # (writer's, reader's) fields that lead there from the outermost message
    writer: Message | None = None  # needed only where `writes` is empty


class Harm(NamedTuple):
    level: Level
    reader: Side | None = None  # None where it does not depend on who reads
    probe: Probe | None = None
    blocks: bool = True  # False for a hazard, which is a warning
    note: str | None = None  # says what a hazard is, or where in a swapped type a harm lies
    in_swap: bool = False  # it lies inside a swapped type
    languages: tuple[str, ...] | None = None  # those that it hurts; None for all
    # With no language named, "if used" only warns of one that nothing shows to be in use. "unless named" is for a
    # harm that named languages escape, and stays for the generators that are not modelled. "if still used" is
    # "if used", and says nothing of a language that the old side shows no sign of.
    counts: Literal["always", "if used", "if still used", "unless named"] = "always"
    blocks_under_buf: bool = False  # a hazard that buf refuses, and so do we under a buf.yaml
    needs_strict_json: bool = False  # only a reader that refuses unknown keys and names is hurt
    refuses: bool = False  # after a deletion or an addition, the reader refuses the whole message

    @property
    def kind(self) -> object:
        """Every policy weighs harms of one kind alike."""
        return (
            self.level,
            self.reader,
            self.blocks,
            self.blocks_under_buf,
            self.languages,
            self.counts,
            self.needs_strict_json,
        )


class Swap(NamedTuple):
    """Two different types in one place, to be compared by structure."""

    old: Message | Enum
    new: Message | Enum
    via: Via = ()  # the (old, new) fields that hold them


class Claim(NamedTuple):
    """What a rule says of one event. The engine completes it to a breach."""

    message: str  # with NAME or FULL_NAME where it names the element
    fix: str
    harms: Sequence[Harm]
    change: str | None = None
    swaps: Sequence[Swap] = ()
    part: tuple[int, ...] = ()  # the part of the element to point at, as a path in SourceCodeInfo
    subject: Kept[Any] | Added[Any] | None = None  # if the change belongs to another element than the event's
    option: str | None = None  # which one changed, where a rule covers several
    reservation: Reservation | None = None  # what the message or enum should reserve
    removal: bool = False  # a deletion whose number and name nothing else has taken


class Context:
    """What a rule may ask about the whole comparison. `retired` holds the slots that a later baseline lacked."""

    def __init__(
        self,
        pairing: Pairing,
        protected_options: Sequence[str],
        retired: Collection[Slot],
        carriers: list[Kept[Field]] | None = None,
    ) -> None:
        self.pairing = pairing
        self.protected_options = protected_options
        self._retired = retired
        self._carriers = carriers
        self._code_broken: dict[Element, list[Harm]] = {}

    def note_harms(self, old: Element, harms: Iterable[Harm]) -> None:
        for harm in harms:
            if harm.level == "package" and harm.blocks and harm.counts != "unless named":
                self._code_broken.setdefault(old, []).append(harm)

    def breaks_code(self, old: Element, language: str) -> bool:
        """For a rule that runs last: whether another has said so of this element, or of one around it."""
        around: list[Element | None] = [old, old.oneof if isinstance(old, Field) else None]
        while old.parent:
            around.append(old := old.parent)
        harms = (harm for element in around if element for harm in self._code_broken.get(element, ()))
        return any(harm.languages is None or language in harm.languages for harm in harms)

    def inside_swap(self, carriers: list[Kept[Field]]) -> Context:
        """There an enum's only user is the field whose type was swapped."""
        return Context(self.pairing, self.protected_options, self._retired, carriers=carriers)

    def users(self, pair: Kept[Enum]) -> list[Kept[Field]]:
        return self.pairing.users(pair) if self._carriers is None else self._carriers

    def was_retired(self, element: Element) -> bool:
        return bool(self._retired) and isinstance(element, Field | EnumValue) and slot(element) in self._retired


Check = Callable[[Any, Context], Iterable[Claim]]
C = TypeVar("C", bound=Check)


class Rule(NamedTuple):
    """All that is known of a rule. No other code lists rules by their ids."""

    id: str
    check: Check
    level: Level  # the first level that it can break
    why: str
    fix: str
    before: str
    after: str
    blocks: bool = True  # False for a rule that only ever warns
    structural: bool = True  # False if it is about a type's name or place, which a swap changes by definition
    retires: bool = False  # a harm of it that names no reader only leaves a number or name open for reuse
    fails_calls: bool = False  # a harm of it that names no reader hurts old clients alone
    loses_data: bool = False  # a recorded value is lost, even where only generated code breaks
    precaution: bool = False  # it breaks no data that exists yet
    annotated: bool = False  # it reads a message's custom options, which fixtures do not record
    depends_on_data: bool = False  # only some values are hurt, so real messages may all be safe
    repair: Literal["reserve", "restore"] | None = None  # what `proto-guard fix` does about it
    sole: bool = False  # where it fires, what else differs between the two elements is no second change
    relocates: bool = False  # the element lives on in another file or under another name
    renames_member: bool = False
    renumbers: bool = False
    is_collision: bool = False  # two additions, each harmless alone, can cause it together
    runs_last: bool = False  # it hears of files only, and may ask `Context.breaks_code`


RULES: dict[str, Rule] = {}
LISTENERS: dict[tuple[type, type], list[Rule]] = {}


def rule(id: str, events: type | tuple[type, ...], *kinds: type, **record: Any) -> Callable[[C], C]:
    """Register a check for these events on these kinds of element. `example.py` says how examples expand."""
    heard = events if isinstance(events, tuple) else (events,)

    if record.get("depends_on_data"):
        record["fix"] += " `proto-guard replay` shows whether your stored messages are hurt."

    def register(check: C) -> C:
        RULES[id] = Rule(id, check, **record)
        for event in heard:
            for kind in kinds:
                LISTENERS.setdefault((event, kind), []).append(RULES[id])
        return check

    return register


def rule_of_history(id: str, **record: Any) -> Rule:
    """Register a rule that no two versions can show, so that no event leads to it."""
    RULES[id] = Rule(id, lambda event, context: (), **record)
    return RULES[id]


def slot(member: Field | EnumValue) -> Slot:
    holder = member.owner if isinstance(member, Field) else member.parent
    return *holder.identity, member.number


def hazard(level: Level, note: str | None = None, reader: Side | None = None, probe: Probe | None = None) -> Harm:
    return Harm(level, reader, probe, False, note)


def directions(pair: Kept[Any]) -> tuple[tuple[Any, Any, Side], tuple[Any, Any, Side]]:
    """(writer's element, reader's element, the reader's side), old to new first."""
    return (pair.old, pair.new, "new"), (pair.new, pair.old, "old")


def probe(writer: Field, reader: Field, values: Sequence[Value] | None = None, encoding: Encoding = "binary") -> Probe:
    return Probe(((writer, values),), reader.owner, (reader,), encoding)


def routed(harm: Harm, via: Via) -> Harm:
    """The same harm, seen from the message at the start of the (old, new) fields in `via`."""
    if not harm.probe or not via:
        return harm
    steps = via if harm.reader == "new" else tuple((new, old) for old, new in via)
    return harm._replace(probe=harm.probe._replace(via=steps + harm.probe.via))


def both_readers(level: Level) -> list[Harm]:
    """For data that neither schema at hand can write, such as that of a retired field."""
    return [Harm(level, "new"), Harm(level, "old")]


def code_in(*languages: str, level: Level = "package") -> Harm:
    """Their generated code stops compiling."""
    return Harm(level, languages=languages, counts="if used")


CODE = Harm("package")
