"""Schemas as plain data: their edits, their merges, and what the Protobuf runtime makes of two of them.

A state is a dict of messages, fields, reservations and waivers. The key of a message or a field is the name that it was
born with, so whatever happens to it, the model knows what is what. Nothing here uses proto-guard.
"""

from functools import cache
from typing import NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

FILES = ("a.proto", "b.proto")
SAMPLES = {
    "int64": (1, -(2**63)),
    "int32": (1, -(2**31)),
    "uint32": (1, 2**32 - 1),
    "string": ("é",),
    "double": (0.1,),
    "bool": (True,),
}


class Message(NamedTuple):
    name: str
    file: str


class Field(NamedTuple):
    message: str
    name: str
    kind: str
    number: int


class Reserved(NamedTuple):
    """It is its own key."""

    message: str
    number: int


class Waiver(NamedTuple):
    text: str  # as `accept` wrote it; never parsed
    breaks: tuple  # what the oracle saw when it was accepted


class Commit:
    def __init__(self, id, state, parents):
        self.id, self.state, self.parents = id, state, parents
        self.ancestors = frozenset([self]).union(*(parent.ancestors for parent in parents))  # and itself
        self.line = (self, *parents[0].line) if parents else (self,)  # the first parents, newest first


def latest(commits):
    """Those that no other of them descends from."""
    found = [it for it in commits if not any(it in other.ancestors for other in commits if other is not it)]
    return sorted(found, key=lambda it: it.id)


def every(sort, state):
    return {key: it for key, it in state.items() if isinstance(it, sort)}


def fields_of(state, message):
    return {key: it for key, it in every(Field, state).items() if it.message == message}


def holder(state, message, number):
    """The key of the field that has the number."""
    return next((key for key, it in fields_of(state, message).items() if it.number == number), None)


def symbol(state, key):
    return (state[state[key].message].name, state[key].name) if isinstance(state.get(key), Field) else None


def without(state, keys):
    return {key: it for key, it in state.items() if key not in keys}


def edited(state, verb, key, *words):
    """None if the edit does not apply."""
    if (key in state) == (verb in ("add", "message")):
        return None
    match verb, *words:
        case "message", file:
            # A field that is its alone, so that it resembles no other message.
            serial = int(key[1:])
            new = {**state, key: Message(key, file), f"id{serial}": Field(key, f"id{serial}", "string", 500 + serial)}
        case "add", message, name, kind, number:
            new = {**without(state, [Reserved(message, int(number))]), key: Field(message, name, kind, int(number))}
        case "rename", name:
            new = {**state, key: state[key]._replace(name=name)}
        case "retype", kind:
            new = {**state, key: state[key]._replace(kind=kind)}
        case "renumber", number:
            new = {**state, key: state[key]._replace(number=int(number))}
        case "move", file:
            new = {**state, key: state[key]._replace(file=file)}
        case ("reserve",):
            reserved = Reserved(state[key].message, state[key].number)
            new = {**without(state, [key]), reserved: reserved}
        case ("delete",):
            new = without(state, [key, *(name for name, it in every(Field | Reserved, state).items() if it[0] == key)])
        case _:
            raise ValueError(f"no such edit: {verb} {words}")
    return new if new != state and compiles(new) else None


def compiles(state):
    places = [(it.message, it.number) for it in every(Field | Reserved, state).values()]
    return len(set(places)) == len(places) and all(message in state for message, _ in places)


def merged(base, ours, theirs):
    """None for a conflict. Two fields may be left with one number."""
    result = {}
    for key in {**ours, **theirs}:
        sides = base.get(key), ours.get(key), theirs.get(key)
        parts = list(zip(*sides, strict=True)) if all(sides) else [sides]
        if any(len(set(part)) == 3 for part in parts):
            return None
        chosen = [other if mine == old else mine for old, mine, other in parts]
        if element := type(sides[0])(*chosen) if all(sides) else chosen[0]:
            result[key] = element
    return result


def is_legible(old, new):
    """Whether one commit from the one to the other would still show what became what, and what each waiver is about."""
    for key, it in every(Message | Field, old).items():
        is_renamed = key in new and new[key].name != it.name
        if is_renamed and (new[key]._replace(name=it.name) != it or fields_of(old, key) != fields_of(new, key)):
            return False
    for key, it in every(Field, old).items():
        if key not in new and holder(new, it.message, it.number):  # it would read as a rename
            return False
    waived = [it for key, waiver in every(Waiver, new).items() if key not in old for it in waiver.breaks]
    return all(it.symbol == (symbol(old, it.field) or symbol(new, it.field)) for it in waived)


def texts(state, settings):
    lines = {file: ['syntax = "proto3";', "package depot;"] for file in FILES}
    for key, message in every(Message, state).items():
        lines[message.file] += [
            f"message {message.name} {{",
            *(f"  {it.kind} {it.name} = {it.number};" for it in fields_of(state, key).values()),
            *(f"  reserved {it.number};" for it in every(Reserved, state) if it.message == key),
            "}",
        ]
    files = {file: "\n".join([*body, ""]) for file, body in lines.items()}
    return {**files, "proto-guard.toml": settings + "".join(it.text for it in every(Waiver, state).values())}


def is_hurt(old, new, key):
    """Whether a value of that field of `old` fails to cross in either direction, or its number is left open."""
    field = old[key]
    if field.message not in new:  # no program of the new version reads it
        return False
    if key not in new:
        return Reserved(field.message, field.number) not in new
    return not (_crosses(old, new, key) and _crosses(new, old, key))


def _crosses(writer, reader, key):
    write, read = (_message_class(tuple(fields_of(it, it[key].message).values())) for it in (writer, reader))
    for value in SAMPLES[writer[key].kind]:
        try:
            received = read.FromString(write(**{writer[key].name: value}).SerializeToString())
        except DecodeError:
            return False
        if [(field.name, held) for field, held in received.ListFields()] != [(reader[key].name, value)]:
            return False
    return True


@cache
def _message_class(fields):
    file = descriptor_pb2.FileDescriptorProto(name="model.proto", syntax="proto3")
    message = file.message_type.add(name="Model")
    for it in fields:
        message.field.add(name=it.name, number=it.number, type=f"TYPE_{it.kind.upper()}", label="LABEL_OPTIONAL")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
