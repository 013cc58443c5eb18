"""Repositories with golden fixtures, and a reading of them that uses only the documented format."""

import json
from typing import NamedTuple

from support import proto

CONFIG = '[fixtures]\ndir = "golden"\n'
CRATE = "message Crate { int64 qty = 1; string tag = 2; }"


def start(repo, files, settings="", fixtures=""):
    """Commit schemas with their fixtures. A text stands for the body of depot.proto."""
    repo.write({"proto-guard.toml": f"{settings}\n{CONFIG}{fixtures}"})
    advance(repo, files)


def advance(repo, files):
    """Commit an edit past the hook, with updated fixtures."""
    repo.write({"depot.proto": proto(files)} if isinstance(files, str) else files)
    update(repo)
    return repo.commit()


def update(repo, *arguments):
    result = repo.guard("fixtures", "update", *arguments)
    assert result.code == 0, result.out + result.err
    return result


def verify(repo, *arguments):
    return repo.guard("fixtures", "verify", *arguments)


def assert_verifies(repo):
    result = verify(repo)
    assert result.code == 0, result.out + result.err


def contents(repo):
    files = (path for path in (repo.root / "golden").rglob("*") if path.is_file())
    return {path.relative_to(repo.root).as_posix(): path.read_bytes() for path in files}


def generations(repo, name):
    """The folders of one type's generations."""
    return sorted(path.parent for path in (repo.root / "golden").rglob(f"{name}/*/generation.json"))


class Stored(NamedTuple):
    path: object
    message: str
    file: str
    values: object


def samples(repo):
    found = []
    for path in sorted((repo.root / "golden").rglob("generation.json")):
        manifest = json.loads(path.read_bytes())
        for name in manifest["files"]:
            if name.endswith(".binpb"):
                values = json.loads((path.parent / name).with_suffix(".json").read_bytes())
                found.append(Stored(path.parent / name, manifest["message"], manifest["file"], values))
    return found
