"""The hook and `check --staged` agree on what a change can concern."""

import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from real_runtime import descriptors
from support import Repo, proto, write

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
SIZES = [proto(body, package="yard") for body in ("message Size { }", "enum Size { SMALL = 0; }")]
USER = proto('import "size.proto"; message Bin { yard.Size size = 1; }')
BREAK = ["field-type-changed"]

needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")


def staged_rules(repo):
    repo.git("add", "-A")
    hook = repo.guard("hook", "--format", "json", env={"GIT_INDEX_FILE": ".git/index"})
    assert hook.rules == repo.check("--staged").rules
    return hook.rules


def link(repo, name, target):
    (repo.root / name).unlink(missing_ok=True)
    (repo.root / name).symlink_to(target)


@pytest.mark.parametrize("ignore", ["none", "all"])
def test_a_submodule_bump(repo, tmp_path, ignore):
    Repo.create(tmp_path / "parts").commit({"size.proto": SIZES[0]})
    repo.git("submodule", "add", "-q", tmp_path / "parts", "parts")
    repo.commit({"bin.proto": USER})
    Repo(repo.root / "parts").commit({"size.proto": SIZES[1]})
    repo.git("add", "parts")
    repo.git("config", "submodule.parts.ignore", ignore)
    assert staged_rules(repo) == BREAK


def test_a_bump_without_schemas_is_not_blamed_for_an_older_break(repo, tmp_path):
    Repo.create(tmp_path / "parts").commit({"notes": ""})
    repo.git("submodule", "add", "-q", tmp_path / "parts", "parts")
    repo.commit({"depot.proto": WIDE, "proto-guard.toml": 'against = ["v1"]'}, tag="v1")
    repo.commit({"depot.proto": NARROW})
    Repo(repo.root / "parts").commit({"notes": "more"})
    repo.git("add", "-A")
    assert repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"})[:2] == (0, "")


def test_an_included_descriptor_set(repo, tmp_path):
    def described(text):
        write(tmp_path, {"size.proto": text})
        return {"deps.binpb": FileDescriptorSet(file=descriptors(tmp_path, ["size.proto"])).SerializeToString()}

    repo.commit({"bin.proto": USER, "proto-guard.toml": 'include = ["deps.binpb"]', **described(SIZES[0])})
    repo.write(described(SIZES[1]))
    assert staged_rules(repo) == BREAK


@needs_links
@pytest.mark.parametrize(("target", "settings"), [("depot.txt", ""), ("inner.proto", 'exclude = ["inner.proto"]')])
def test_a_link_whose_target_is_not_judged(repo, target, settings):
    link(repo, "depot.proto", target)
    repo.commit({target: WIDE, "proto-guard.toml": settings})
    repo.write({"notes": ""})
    assert staged_rules(repo) == []
    repo.write({target: NARROW})
    assert staged_rules(repo) == BREAK


@needs_links
def test_a_linked_folder_that_is_pointed_elsewhere(repo):
    link(repo, "sizes", "one")
    repo.commit(
        {"one/size.proto": SIZES[0], "two/size.proto": SIZES[1], "bin.proto": USER.replace("size.", "sizes/size.")}
    )
    link(repo, "sizes", "two")
    assert staged_rules(repo) == BREAK


@needs_links
@pytest.mark.parametrize("path", ["link.proto", "linked", "linked/depot.proto"])
def test_naming_a_link_selects_its_target(repo, path):
    link(repo, "link.proto", "api/depot.proto")
    link(repo, "linked", "api")
    repo.commit({"api/depot.proto": WIDE})
    repo.write({"api/depot.proto": NARROW})
    result = repo.check(path)
    assert (result.rules, result.err) == (BREAK, "")
