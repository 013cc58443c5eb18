"""Visiting only the paths that differ, a batch at a time, counts what comparing every field of every message does."""

import os
import random
from collections import Counter

from google.protobuf.message import DecodeError
from support import proto

from proto_guard.checker.options import Options
from proto_guard.checker.workspace import open_repository
from proto_guard.replay.inputs import Batch
from proto_guard.replay.lookup import find_message
from proto_guard.replay.payloads import Payloads
from proto_guard.replay.reader import Reader
from proto_guard.replay.redaction import Redaction
from proto_guard.replay.replay import Tally
from proto_guard.schema.runtime_versions import is_repeated

FAMILIES = int(os.environ.get("PROTO_GUARD_REPLAYS", "25"))
VALUES = {
    "int32": [0, 1, -1], "int64": [0, 2, -1, 2**40], "uint32": [0, 1, 2**31], "sint64": [0, 1, -3],
    "fixed32": [0, 5], "bool": [False, True], "double": [0.0, 1.5], "string": ["", "a"], "bytes": [b"", b"a", b"\xff"],
}  # fmt: skip


def family(chance, name):
    """The old and new text of three messages that hold each other."""
    old, new = [], []
    for index in range(3):
        before, after = {}, {}
        width = chance.choice([4, 4, 22])
        for number in range(1, width):
            kind = chance.choice([*VALUES, *(f"{name}_{it}" for it in range(3))])
            label = chance.choice(["", "optional", "repeated"])
            before[number] = after[number] = f"{label} {kind} f{number} = {number};"
            edit = chance.randrange(8)
            if edit == 0:
                del after[number]
            elif edit == 1:
                after[number] = f"{label} {kind} f{number} = {number + 100};"
            elif edit in (2, 3) and kind in VALUES:
                other = "string" if kind == "bytes" else chance.choice(list(VALUES))
                after[number] = f"{label} {other} f{number} = {number};"
        old.append(f"message {name}_{index} {{ {' '.join(before.values())} }}")
        new.append(f"message {name}_{index} {{ {' '.join(after.values())} }}")
    return "\n".join(old), "\n".join(new)


def fill(chance, message, model, depth=0):
    for field in chance.sample(model.fields, chance.randrange(4)):
        content = getattr(message, field.name)
        for _ in range(chance.randrange(3) if field.repeated else 1):
            if field.message and depth < 3:
                inner = content.add() if field.repeated else content
                inner.SetInParent()
                fill(chance, inner, field.message, depth + 1)
            elif not field.message and field.repeated:
                content.append(chance.choice(VALUES[field.kind]))
            elif not field.message:
                setattr(message, field.name, chance.choice(VALUES[field.kind]))
    return message


def values(message, field):
    """None if it is unset."""
    content = getattr(message, field.name)
    if is_repeated(field):
        return list(content) or None
    return [content] if (message.HasField(field.name) if field.has_presence else content) else None


def changed_fields(old, new):
    for field in old.DESCRIPTOR.fields:
        other = new.DESCRIPTOR.fields_by_name.get(field.name)
        before, after = values(old, field), values(new, other) if other else None
        if not before or not after or len(before) != len(after):
            if before or after:
                yield field.full_name
            continue
        for one, two in zip(before, after, strict=True):
            one, two = (it.encode() if isinstance(it, str) else it for it in (one, two))
            if field.message_type:
                yield from changed_fields(one, two)
            elif one != two and (one or two):
                yield field.full_name


def set_fields(message, today):
    """But not those inside a deleted field."""
    for field, content in message.ListFields():
        yield field.full_name
        if field.message_type and (kept := today.fields_by_name.get(field.name)):
            for inner in content if is_repeated(field) else [content]:
                yield from set_fields(inner, kept.message_type)


def test_the_counts_are_those_of_a_full_comparison(repo):
    chance = random.Random(13)
    texts = [family(chance, f"M{index}") for index in range(FAMILIES)]
    repo.commit({"a.proto": proto("\n".join(old for old, _ in texts))})
    repo.write({"a.proto": proto("\n".join(new for _, new in texts))})
    totals = Counter()
    with open_repository(Options(folder=repo.root)) as workspace:
        sides = workspace.compiler(workspace.at(workspace.head)), workspace.compiler()
        for index in range(FAMILIES):
            name = f"depot.M{index}_0"
            old, new = (Reader(workspace, side, "", find_message(workspace, name, side=side)) for side in sides)
            messages = [fill(chance, old.root_class(), old.root).SerializeToString() for _ in range(60)]
            expected, firsts, refused = Counter(), {}, 0
            for number, data in enumerate(messages, 1):
                try:
                    fields = set(changed_fields(old.root_class.FromString(data), new.root_class.FromString(data)))
                except (DecodeError, UnicodeDecodeError):
                    refused += 1
                    continue
                expected.update(fields)
                firsts = dict.fromkeys(fields, number) | firsts

            tally = Tally(old, new, Redaction([], [], list, workspace), Payloads(workspace, None, old, new, ()), [])
            tally.add(Batch(messages[:25], "binary", "f"))
            tally.add(Batch(messages[25:], "binary", "f", 26))
            changed = {name: it.changed for name, it in tally.outcome.fields.items() if it.changed.count}
            assert {name: it.count for name, it in changed.items()} == expected, texts[index]
            assert {name: it.first.number for name, it in changed.items()} == firsts
            assert tally.outcome.refused == refused
            parsed = map(old.root_class.FromString, messages)
            used = Counter(name for it in parsed for name in set(set_fields(it, new.root_class.DESCRIPTOR)))
            assert dict(tally.outcome.touched) == {name: used[name] for name in tally.outcome.touched}
            assert name not in tally.outcome.fields  # each refusal was traced to a field
            totals.update(changed=tally.outcome.changed, refused=refused)
    assert totals["changed"] > 100
    assert totals["refused"] > 5
