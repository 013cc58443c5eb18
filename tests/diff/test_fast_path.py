"""Compiling only what a change reaches reports exactly what `--all` does, on seeded random repositories."""

import copy
import os
import random
from dataclasses import dataclass, field

import pytest

from proto_guard.sources.tracked import IndexSnapshot

ROUNDS = int(os.environ.get("PROTO_GUARD_ROUNDS", "8"))
EDITS_PER_ROUND = 6
PACKAGES = ("a", "a.b", "a.b", "c")


@dataclass
class Definition:
    kind: str  # message or enum
    name: str
    members: list = field(default_factory=list)  # (label, type, name, number), or (name, number)
    extendable: bool = False


@dataclass
class Schema:
    package: str
    syntax: str
    imports: dict = field(default_factory=dict)  # name -> "public" or ""
    definitions: list = field(default_factory=list)
    tail: str = ""

    def text(self):
        lines = [f'syntax = "{self.syntax}";', f"package {self.package};"]
        lines += [f'import {how} "{name}";' for name, how in self.imports.items()]
        for it in self.definitions:
            if it.kind == "enum":
                body = [f"{name} = {number};" for name, number in it.members]
            else:
                labels = {"required": "optional"} if self.syntax == "proto3" else {}
                body = [
                    f"{labels.get(label, label)} {kind} {name} = {number};" for label, kind, name, number in it.members
                ]
                body += ["extensions 100 to 199;"] * (it.extendable and self.syntax == "proto2")
            lines += [f"{it.kind} {it.name} {{", *body, "}"]
        return "\n".join([*lines, self.tail, ""])


def visible(files, name):
    found = list(files[name].imports)
    for imported in found:
        found += [other for other, how in files[imported].imports.items() if how and other not in found]
    return found


def enum(name):
    return Definition("enum", name, [(f"{name}_ZERO", 0), (f"{name}_ONE", 1)])


def generate(rng):
    files = {}
    for index in range(7):
        name = f"d{index % 3}/f{index}.proto"
        imports = {other: rng.choice(["", "", "public"]) for other in rng.sample(list(files), min(index, 2))}
        schema = files[name] = Schema(rng.choice(PACKAGES), rng.choice(["proto2", "proto3"]), imports)
        usable = [
            (files[other], it)
            for other in visible(files, name)
            for it in files[other].definitions
            if it.kind == "message" or files[other].syntax == "proto3" or schema.syntax == "proto2"
        ]
        members = [("optional", "int64", "qty", 1)]
        for number, (home, it) in enumerate(rng.sample(usable, min(len(usable), 3)), 2):
            kind = it.name if f"{schema.package}.".startswith(f"{home.package}.") else f"{home.package}.{it.name}"
            members.append((rng.choice(["optional", "required", "repeated"]), kind, f"f{number}", number))
        schema.definitions = [Definition("message", f"M{index}", members, True), enum(f"E{index}")]
        extendable = [(home, it) for home, it in usable if it.extendable and home.syntax == schema.syntax == "proto2"]
        if extendable and rng.random() < 0.5:
            home, it = rng.choice(extendable)
            schema.tail = f"extend .{home.package}.{it.name} {{ optional int32 x{index} = {100 + index}; }}"
    # An option whose value names a field of a file that the user of the option does not import.
    first = files["d0/f0.proto"]
    extension = f"extend google.protobuf.FileOptions {{ optional .{first.package}.M0 note = 5000; }}"
    files["options.proto"] = Schema(
        "o", "proto2", {"d0/f0.proto": "", "google/protobuf/descriptor.proto": ""}, [], extension
    )
    files["user.proto"] = Schema("u", "proto3", {"options.proto": ""}, [], "option (o.note) = { qty: 1 };")
    return files


def edit(files, rng):
    names = [name for name in files if name.startswith("d") and files[name].definitions]
    name, other_name = rng.sample(names, 2)
    schema, other = files[name], files[other_name]
    it = rng.choice(schema.definitions)
    kind = rng.randrange(17)
    if kind == 0:
        schema.definitions.remove(it)
    elif kind == 1:  # a message turns into an enum, or back
        schema.definitions[schema.definitions.index(it)] = (
            enum(it.name) if it.kind == "message" else Definition("message", it.name)
        )
    elif kind == 2:  # a new type shadows or repeats another
        schema.definitions.append(Definition("message", rng.choice(other.definitions).name))
    elif kind == 3:  # a new type shadows a package
        schema.definitions.append(Definition("message", rng.choice("abc")))
    elif kind == 4:  # a definition moves, perhaps behind a public import
        schema.definitions.remove(it)
        files["dx/moved.proto"] = Schema(schema.package, schema.syntax, dict(schema.imports), [it])
        schema.imports["dx/moved.proto"] = rng.choice(["", "public"])
    elif kind == 5:  # a file moves, and its importers may follow
        files["dy/" + name] = files.pop(name)
        for importer in files.values():
            if name in importer.imports and rng.random() < 0.7:
                importer.imports["dy/" + name] = importer.imports.pop(name)
    elif kind == 6:
        del files[name]
    elif kind == 7 and schema.imports:
        imported = rng.choice(list(schema.imports))
        schema.imports[imported] = "" if schema.imports[imported] else "public"
    elif kind == 8:
        schema.imports[other_name] = rng.choice(["", "public"])
    elif kind == 9:
        schema.package = rng.choice(PACKAGES)
    elif kind == 10:
        schema.syntax = "proto2" if schema.syntax == "proto3" else "proto3"
    elif kind == 11:
        it.extendable = False
    elif kind == 12:  # a nearer file takes over an import name
        files[f"{name.partition('/')[0]}/{other_name}"] = twin = copy.deepcopy(other)
        twin.definitions[-1].members.reverse()
    elif kind == 13:
        it.members.reverse()
    elif kind == 14:
        it.members.append((f"{it.name}_NEW", 7) if it.kind == "enum" else ("optional", "string", "added", 50))
    elif it.members:
        it.members.pop(0 if kind == 15 else -1)


def texts(files):
    return {f"proto/{name}": schema.text() for name, schema in files.items()}


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_fast_path_reports_what_all_does(repo, seed, monkeypatch):
    if seed % 2:  # as in a large repository, let git search
        monkeypatch.setattr(IndexSnapshot, "searched_from", 0)
    rng = random.Random(seed)
    original = generate(rng)
    repo.write(texts(original))
    assert repo.check().code == 0
    repo.commit()
    for _ in range(EDITS_PER_ROUND):
        files = copy.deepcopy(original)
        for _ in range(rng.choice([1, 1, 2])):
            edit(files, rng)
        for path in (repo.root / "proto").rglob("*.proto"):
            path.unlink()
        repo.write(texts(files))
        fast, slow = repo.check(), repo.check("--all")
        assert (fast.code, fast.out) == (slow.code, slow.out), fast.err + slow.err
