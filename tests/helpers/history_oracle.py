"""The rule, said again over the model: a change is refused when it newly breaks something that has shipped, and no
waiver of this change names that break.

Each function returns the breaks of a change, at the level `wire`. A break is *sure* if the rule demands a refusal. It
is unsure where the rule can be read both ways, or where only the model can tell what became what. A change with no
break must pass. Nothing here uses proto-guard.
"""

from typing import NamedTuple

from history_model import Field, Reserved, Waiver, every, holder, is_hurt, latest, symbol


class Break(NamedTuple):
    field: str
    aspect: str  # kind, number, reuse, reservation, replaced or lookalike
    old: object  # for a reuse, the fields that had the number
    new: object  # a deleted field's number is None
    symbol: object  # what the field was called
    sure: bool = False


class Shipped(NamedTuple):
    """Sets of commits, as one repository sees them."""

    releases: frozenset = frozenset()  # tags, and the tips of release branches
    trunk_tips: frozenset = frozenset()
    trunk: frozenset = frozenset()  # its first parents
    release_lines: frozenset = frozenset()  # theirs
    former_tips: frozenset = frozenset()  # that a merge has pushed off those lines

    @property
    def tips(self):
        return self.releases | self.trunk_tips

    @property
    def all(self):
        return frozenset().union(*self)

    def forks(self, commit):
        """Where that work left what ships."""
        return latest(commit.ancestors & frozenset().union(*(it.ancestors for it in self.tips)))


def must_pass(breaks):
    """True, False, or None if either verdict will do."""
    if any(it.sure for it in breaks):
        return False
    return None if breaks else True


def unsure(breaks):
    return [it._replace(sure=False) for it in breaks]


def on_either_reading(one, other):
    return [*one, *unsure(other)] if must_pass(one) is must_pass(other) else unsure([*one, *other])


class Change(NamedTuple):
    bases: list
    state: dict
    shipped: Shipped  # before the change
    on_topic: bool
    tip: object = None  # if it is committed

    @property
    def identity(self):
        """Equal for a commit, a push and a build that ask the same question."""
        shipped = self.shipped
        is_spared = self.on_topic and bool(shipped.trunk)
        return frozenset(self.bases), frozenset(self.state.items()), shipped.tips, shipped.trunk, is_spared

    def breaks(self):
        found = []
        for base in self.bases:
            for it in _Step(self, base).breaks():
                others = (other.state for other in self.bases if other is not base)
                aspect = "kind" if it.aspect == "kind" else "number"
                is_inherited = any(_value(other, it.field, aspect) == it.new for other in others)
                found.append(it._replace(sure=it.sure and not is_inherited))
        return found


def _is_in_a_renamed_message(old, new, key):
    message = _value(old, key, "message") or _value(new, key, "message")
    return message in old and message in new and old[message].name != new[message].name


def _took_over(field, key, versions):
    """A field that has taken a shipped number counts as shipped itself."""
    place = Reserved(field.message, field.number)
    return any(place in it.state or holder(it.state, *place) not in (None, key) for it in versions)


def _value(state, key, aspect):
    return getattr(state.get(key), aspect, None)


def _waivers_in(commits):
    return {key for commit in commits for key in every(Waiver, commit.state)}


def _ousted(it):
    return it.old or () if it.aspect == "reuse" else ()


def _leads(steps, old, new):
    reached = {old}
    for _ in steps:
        reached |= {it.new for it in steps if it.old in reached}
    return new in reached


class _Step:
    """A change, from one of its bases."""

    def __init__(self, change, base):
        self.change, self.base, self.shipped = change, base, change.shipped
        self.old, self.new = base.state, change.state
        self.own = change.tip.ancestors - base.ancestors if change.tip else frozenset()
        self.elsewhere = self.shipped.all - self.own
        self.past = (self.shipped.all - self.shipped.former_tips) & base.ancestors
        self.last = latest(self.past)

    def breaks(self):
        for key, field in every(Field, self.old).items():
            if field.message in self.new:
                yield from self._of_old_field(key, field)
        for key, field in every(Field, self.new).items():
            if _value(self.old, key, "number") != field.number or self._takes_a_shipped_name(field.message):
                yield from self._of_new_number(key, field)
        for it in every(Reserved, self.old):
            was_used = any(it in other.state or holder(other.state, *it) for other in self.shipped.all)
            if it not in self.new and it.message in self.new and was_used:
                yield Break(it.message, "reservation", it.number, None, None)

    def _takes_a_shipped_name(self, message):
        """Renamed back, it reads as a new message, whose numbers are all held to that name's past."""
        new = self.new[message]
        is_renamed = message in self.old and self.old[message].name != new.name
        return is_renamed and any(it.state.get(message) == new for it in self.shipped.all)

    def _waived(self, key, aspect):
        """The steps that are surely approved for this change, and those that may be."""
        names = {symbol(state, key) for state in (self.old, self.new, *(it.state for it in self.own))}
        # A field's renaming needs no waiver here, so nothing records a name that neither end has.
        names = {it for it in names if it and it[1] in (_value(self.old, key, "name"), _value(self.new, key, "name"))}
        spent = _waivers_in(self.past) & self.old.keys()  # one that was taken out is new when a change puts it back
        known = _waivers_in([self.base, *self.elsewhere])
        surely, maybe = [], []
        for name, waiver in every(Waiver, self.new).items():
            steps = [it for it in waiver.breaks if (it.field, it.aspect) == (key, aspect)]
            surely += [it for it in steps if it.sure and it.symbol in names and name not in known]
            if aspect == "number":  # whoever approves giving a field's number away approves the end of that field
                field = self.old[key]
                steps += [Break(key, aspect, field.number, None, None) for it in waiver.breaks if key in _ousted(it)]
            maybe += [it for it in steps if name not in spent]
        return surely, maybe

    def _is_replaced(self, key):
        """Another field has its number and it cannot be found by name, so the two ends alone show a rename."""
        field = self.old[key]
        heir = holder(self.new, field.message, field.number)
        return heir not in (None, key) and _value(self.new, key, "name") != field.name

    def _looks_unchanged(self, key):
        field = self.old[key]
        return self._is_replaced(key) and self.new[holder(self.new, field.message, field.number)].kind == field.kind

    def _of_old_field(self, key, field):
        versions = [it for it in self.shipped.all if key in it.state]
        if not is_hurt(self.old, self.new, key):
            return
        if not versions:
            if _took_over(field, key, {*self.past, *self.shipped.forks(self.base)}):
                yield from (it for it in differences(self.old, self.new) if it.field == key)
            return
        if self._is_replaced(key):
            for each in (key, holder(self.new, field.message, field.number)):
                yield Break(each, "lookalike" if self._looks_unchanged(key) else "replaced", None, None, None)
        if key in self.new and field.name != self.new[key].name and field.number != self.new[key].number:
            # The ends show a deletion, and the renaming needed no waiver that could say otherwise.
            yield Break(key, "number", field.number, None, symbol(self.old, key))
        for aspect in ("kind", "number") if key in self.new else ("number",):
            old, new = getattr(field, aspect), _value(self.new, key, aspect)
            surely, maybe = self._waived(key, aspect)
            if _leads(surely, old, new):
                continue
            last = [it.state for it in self.last if key in it.state]
            starts = {old, *(_value(state, key, aspect) for state in last)}
            goes_back = any(_value(it.state, key, aspect) == new for it in self.last) and self._had(key)
            if goes_back and all(_value(it.state, key, aspect) != old for it in versions):
                continue
            may_be_waived = any(_leads(maybe, it, new) for it in starts) or (new is None and bool(maybe))
            # Away from the fork, only the same name in the same file is looked for.
            alike = (it.state for it in self.shipped.tips if it.state.get(key) == field)
            namesakes = [state for state in alike if state[field.message] == self.old[field.message]]
            is_proved = any(is_hurt(state, self.new, key) for state in [*last, *namesakes])
            sure = is_proved and not (goes_back or may_be_waived or self._looks_unchanged(key) or self._came_back(key))
            yield Break(key, aspect, old, new, symbol(self.old, key), sure)

    def _came_back(self, key):
        """It was deleted on the way, so what has its name now may be another field."""
        field = self.old[key]
        was_gone = any(key not in it.state and self.base in it.ancestors for it in self.own)
        was_waived = any(it.new is None for it in self._waived(key, "number")[1]) or self._waived(key, "reuse")[1]
        return key in self.new and (was_gone or was_waived or Reserved(field.message, field.number) in self.new)

    def _had(self, key):
        return any(key in it.state for it in self.past)

    def _of_new_number(self, key, field):
        def rivals(commits):
            return frozenset(holder(it.state, field.message, field.number) for it in commits) - {None, key}

        shipped, on_topic = self.shipped, self.change.on_topic
        counted = shipped.releases | (shipped.trunk & self.base.ancestors if on_topic else shipped.trunk)
        # The commits of a push become the trunk's past only with that push.
        arriving = self.own.intersection(self.change.tip.line) if self.own and shipped.trunk and not on_topic else set()
        suspects = rivals(counted | shipped.release_lines | shipped.former_tips | arriving)
        forms = {it.state[key] for it in self.elsewhere if key in it.state}
        surely, maybe = self._waived(key, "reuse")
        if any(it.new == field.number and suspects <= it.old for it in surely):
            return
        if suspects or any(it != field and (key not in self.old or it.number == field.number) for it in forms):
            former = holder(self.old, field.message, field.number)
            is_unclear = (
                field.message not in self.old
                or any(it.new == field.number for it in maybe)
                or any(it.number == field.number for it in forms)  # it comes back
                or (former and self._looks_unchanged(former))
            )
            # A move or a renaming that only another branch has made is not followed.
            homes = {it.state.get(field.message) for it in self.base.ancestors}
            sure = bool(rivals(it for it in counted if it.state.get(field.message) in homes)) and not is_unclear
            yield Break(key, "reuse", suspects, field.number, symbol(self.new, key), sure)


def breaks_of_merge(parents, state, shipped):
    """What a parent had already done is left to the push, so only what the merge adds to both can count."""
    [base] = latest(parents[0].ancestors & parents[1].ancestors)
    for it in differences(base.state, state):
        if all(_is_in_a_renamed_message(base.state, parent.state, it.field) for parent in parents):
            yield it  # neither parent shows who did it
    for key, field in every(Field, state).items():
        bringers = [it for it in parents if _value(it.state, key, "number") == field.number]
        took_over = any(_took_over(it.state[key], key, shipped.all & it.ancestors) for it in parents if key in it.state)
        if not bringers and (took_over or any(key in it.state for it in shipped.all)):  # it moved aside
            yield Break(key, "number", None, field.number, symbol(state, key))
        if len(bringers) == 1:
            news = shipped.all - bringers[0].ancestors
            if {holder(it.state, field.message, field.number) for it in news} - {None, key}:
                yield Break(key, "reuse", None, field.number, symbol(state, key))


def differences(old, new):
    """All that `accept` might record, if it took every difference for a break."""
    return [
        Break(key, aspect, getattr(field, aspect), _value(new, key, aspect), symbol(old, key))
        for key, field in every(Field, old).items()
        for aspect in ("kind", "number")
        if getattr(field, aspect) != _value(new, key, aspect)
    ]


def never_waived(versions, tags, tip):
    """End to end, whatever the verdicts were: the fields that `tip` has broken, and that no waiver ever named."""
    broken = set()
    for version in versions & tip.ancestors:
        for key, field in every(Field, version.state).items():
            if is_hurt(version.state, tip.state, key) and Reserved(field.message, field.number) not in tip.state:
                broken.add(key)
            heir = holder(tip.state, field.message, field.number)
            if version in tags and heir not in (None, key):
                broken.add(heir)
    waivers = (waiver for commit in tip.ancestors for waiver in every(Waiver, commit.state).values())
    return broken - {key for waiver in waivers for it in waiver.breaks for key in (it.field, *_ousted(it))}
