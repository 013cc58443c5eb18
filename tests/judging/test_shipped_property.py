"""Random histories with branches, merges and tags.

Every field and message has a serial number that no rename or move changes, so the oracle knows what is what.
"""

import itertools
import os
import random
from typing import NamedTuple

import pytest
from support import proto

HISTORIES = int(os.environ.get("PROTO_GUARD_BRANCHINGS", "5"))
STEPS = 24
KINDS = ("int64", "string", "double", "fixed32")  # no two are compatible


class Message(NamedTuple):
    name: str
    file: str


class Field(NamedTuple):
    message: int
    name: str
    kind: str
    number: int
    reserved: bool = False  # it was deleted, and only its reservation is left


class Commit(NamedTuple):
    id: str
    schema: dict  # messages and fields by serial number
    history: frozenset  # the times at which it and its ancestors were made


def texts(schema):
    bodies = {"a.proto": "", "b.proto": ""}
    for serial, message in schema.items():
        if isinstance(message, Message):
            fields = [it for it in schema.values() if isinstance(it, Field) and it.message == serial]
            lines = [
                f'reserved {it.number}; reserved "{it.name}";' if it.reserved else f"{it.kind} {it.name} = {it.number};"
                for it in fields
            ]
            bodies[message.file] += "\n".join([f"message {message.name} {{", *lines, "}\n"])
    return {path: proto(body) for path, body in bodies.items()}


def breaks(old, new):
    """On the wire."""
    for serial, field in old.items():
        if isinstance(field, Field):
            now = new.get(serial)
            if not now or now.number != field.number or (not now.reserved and now.kind != field.kind):
                return True
    return False


class History:
    def __init__(self, repo, seed):
        self.repo, self.rng, self.clock = repo, random.Random(seed), itertools.count(1)
        self.by_tags = seed % 2
        self.tips, self.branch = {}, "main"
        self.shipped = []  # (when, commit)
        self.blocked = self.reworked = 0
        repo.write({"proto-guard.toml": 'level = "wire"\n' + 'shipped = ["tags:v*"]' * self.by_tags})
        self.commit(self.with_message(self.with_message({})), frozenset())
        self.tag()

    @property
    def tip(self):
        return self.tips[self.branch]

    def with_field(self, schema, message):
        serial = next(self.clock)
        return {**schema, serial: Field(message, f"f{serial}", self.rng.choice(KINDS), serial)}

    def with_message(self, schema):
        serial = next(self.clock)
        grown = {**schema, serial: Message(f"M{serial}", self.rng.choice(["a.proto", "b.proto"]))}
        return self.with_field(self.with_field(grown, serial), serial)

    def commit(self, schema, history):
        made = Commit(self.repo.commit(texts(schema)), schema, history | {next(self.clock)})
        self.tips[self.branch] = made
        for when, earlier in self.shipped:
            if earlier.history <= made.history and when < min(made.history - earlier.history):
                assert not breaks(earlier.schema, schema), f"{made.id} breaks {earlier.id}"
        if not self.by_tags and not self.branch.startswith("topic"):
            self.shipped.append((next(self.clock), made))

    def tag(self):
        when = next(self.clock)
        self.repo.git("tag", f"v1.{when}")
        self.shipped.append((when, self.tip))

    def switch(self):
        name = self.rng.choice(["main", "main", "topic-a", "topic-b", "release-1"])
        self.repo.git("switch", "-q", *(() if name in self.tips else ("-c",)), name)
        self.tips.setdefault(name, self.tip)
        self.branch = name
        if not self.by_tags and not name.startswith("topic"):
            self.shipped.append((next(self.clock), self.tip))

    def edit(self):
        rng, schema, fresh = self.rng, self.tip.schema, next(self.clock)
        fields = [serial for serial, it in schema.items() if isinstance(it, Field) and not it.reserved]
        serial = rng.choice(fields[-3:] if rng.random() < 0.5 else fields)
        field, message = schema[serial], schema[schema[serial].message]
        edits = [
            self.with_field(schema, field.message),
            self.with_message(schema),
            {**schema, serial: field._replace(name=f"f{fresh}")},
            {**schema, serial: field._replace(kind=rng.choice(KINDS))},
            {**schema, serial: field._replace(number=fresh)},
            {**schema, serial: field._replace(reserved=len(fields) > 2)},
            {key: it for key, it in schema.items() if key != serial or len(fields) < 3},
            {**schema, field.message: message._replace(name=f"M{fresh}")},
            {**schema, field.message: message._replace(file="a.proto" if message.file == "b.proto" else "b.proto")},
        ]
        [edited] = rng.choices(edits, [3, 1, 3, 3, 2, 1, 2, 2, 1])
        ever_shipped = any(serial in commit.schema for _, commit in self.shipped)
        passed = self.attempt(edited, self.tip.history)
        assert passed or ever_shipped, f"{field} never shipped"
        self.reworked += passed and breaks(schema, edited)

    def merge(self):
        name = self.rng.choice(list(self.tips))
        ours, theirs = self.tip, self.tips[name]
        if theirs.history <= ours.history:
            return
        common = self.repo.git("merge-base", "--all", "HEAD", name).split()
        base = self.schemas[common[0]]
        merged = {}
        for serial in {**ours.schema, **theirs.schema}:
            winner = theirs if ours.schema.get(serial) == base.get(serial) else ours
            if serial in winner.schema:
                merged[serial] = winner.schema[serial]
        self.repo.git("merge", "-q", "--no-ff", "--no-commit", "-s", "ours", name)
        self.attempt(merged, ours.history | theirs.history)

    def attempt(self, schema, history):
        self.repo.write(texts(schema))
        self.repo.git("add", "-A")
        result = self.repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"})
        assert result.code in (0, 1), result.err
        if result.code:
            self.blocked += 1
            self.repo.git("reset", "-q", "--hard")
        else:
            self.commit(schema, history)
        return not result.code

    def run(self):
        self.schemas = {}
        for _ in range(STEPS):
            self.schemas[self.tip.id] = self.tip.schema
            [step] = self.rng.choices([self.edit, self.switch, self.merge, self.tag], [12, 4, 3, 1])
            step()


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_what_shipped_is_never_broken_and_what_did_not_never_blocks(repo, seed):
    history = History(repo, seed)
    history.run()
    assert len(history.schemas) > 1
