"""What git cannot read is never taken for something that is not there."""

import os

import pytest
from ci_events import ZEROS, Server
from support import Repo, proto, run

from proto_guard.errors import Unreadable
from proto_guard.sources.git import Repository

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
COMMITTING = {"GIT_INDEX_FILE": ".git/index"}


def object_file(repo, name):
    id = repo.git("rev-parse", name)
    file = repo.root / ".git/objects" / id[:2] / id[2:]
    file.chmod(0o644)
    return file


def refusal(result):
    assert result.code == 2, result
    return result.err


DAMAGE = {
    "empty object": lambda repo: object_file(repo, "HEAD").write_bytes(b""),
    "missing object": lambda repo: object_file(repo, "HEAD").unlink(),
    "empty ref": lambda repo: repo.write({".git/refs/heads/main": ""}),
    "corrupt ref": lambda repo: repo.write({".git/refs/heads/main": bytes(41)}),
    "null ref": lambda repo: repo.write({".git/refs/heads/main": ZEROS}),
    "lost ref": lambda repo: repo.write({".git/refs/heads/main": None}),
    "detached at nothing": lambda repo: repo.write({".git/HEAD": "1" * 40}),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("edit", [NARROW, None], ids=["edited", "deleted"])
def test_an_unreadable_head(repo, damage, edit):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": edit})
    repo.git("add", "-A")
    DAMAGE[damage](repo)
    assert "cannot read HEAD" in refusal(repo.check())
    assert "cannot read HEAD" in refusal(repo.guard("hook", env=COMMITTING))


@pytest.mark.parametrize("command", ["checkout --orphan fresh", "update-ref -d HEAD"])
def test_a_branch_with_no_commit_yet(repo, command):
    repo.commit({"depot.proto": WIDE})
    repo.git(*command.split())
    repo.write({"depot.proto": NARROW})
    repo.git("add", "-A")
    assert repo.check().code == repo.guard("hook", env=COMMITTING).code == 0


def test_the_hook_with_a_lost_tree(repo):
    repo.commit({"api/depot.proto": WIDE, "notes": ""})
    repo.git("rm", "-r", "api")
    object_file(repo, "HEAD:api").unlink()
    refusal(repo.guard("hook", env=COMMITTING))


def test_a_blob_that_is_cut_short(repo):
    filler = "".join(f"// {os.urandom(30).hex()}\n" for _ in range(2000))
    repo.commit({"depot.proto": filler + WIDE})
    repo.write({"depot.proto": NARROW})
    os.truncate(object_file(repo, "HEAD:depot.proto"), 40_000)
    assert "lacks the content of depot.proto" in refusal(repo.check())


@pytest.fixture
def released(repo):
    """The break came after the release."""
    repo.commit({"api/depot.proto": WIDE}, tag="v1")
    repo.commit({"api/depot.proto": NARROW})
    repo.commit({"notes": ""})
    return repo


def test_a_broken_tag(released):
    released.write({".git/refs/tags/v1": ""})
    assert "refs/tags/v1" in refusal(released.check("--against", "latest:v*"))


def test_a_release_behind_a_lost_commit(released):
    object_file(released, "HEAD~1").unlink()
    assert "Could not read" in refusal(released.check("--against", "latest:v*"))


def test_questions_about_a_damaged_history(released):
    first, lost, head = released.git("rev-list", "--reverse", "HEAD").split()
    object_file(released, lost).unlink()
    with Repository.discover(released.root) as repository:
        for question in (
            lambda: repository.merge_base(first, head),
            lambda: repository.history(head, ["depot.proto"], 10),
            lambda: repository.parents(lost),
            lambda: repository.walk([head], [first]),
        ):
            with pytest.raises(Unreadable):
                question()


@pytest.mark.parametrize("lost", ["v1:", "v1:api", "v1:api/depot.proto"])
def test_a_lost_file_is_not_an_absent_one(released, lost):
    first = released.git("rev-parse", "v1")
    with Repository.discover(released.root) as repository:
        for absent in ("depot.proto", "api/yard.proto", "other/api/depot.proto", "api/depot.proto/a.proto"):
            assert repository.blob_ids([first], absent) == [None]
    object_file(released, lost).unlink()
    with Repository.discover(released.root) as repository, pytest.raises(Unreadable):
        repository.blob_ids([first], "api/depot.proto")


def test_a_remotes_dangling_head_is_no_damage(released):
    released.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone")
    released.write({"api/depot.proto": WIDE.replace("int64", "string")})
    assert released.check().code == 1


@pytest.mark.parametrize("content", ["", "junk\n", "1" * 40])
def test_an_unreadable_merge_head(released, content):
    released.write({".git/MERGE_HEAD": content})
    assert "MERGE_HEAD" in refusal(released.guard("hook", env=COMMITTING))


def test_a_release_without_tags_or_a_remote(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit({"depot.proto": WIDE}, tag="v1")
    server.commit({"depot.proto": NARROW}, tag="v2")
    job = server.checkout("v2", depth=0)
    job.git("remote", "set-url", "origin", (tmp_path / "gone").as_uri())
    assert job.check("--against", "ci", env=server.event("push", "refs/tags/v2")).code == 1
    job.git("tag", "-d", "v1", "v2")
    assert "lacks the tags" in refusal(job.check("--against", "ci", env=server.event("push", "refs/tags/v2")))


def test_a_submodule_that_lacks_the_baselines_pin(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    old_pin = library.commit({"id.proto": proto("message Id { }")})
    repo.git("submodule", "add", library.root.as_uri(), "lib")
    user = proto('import "id.proto"; message User { Id id = 1; }')
    repo.commit({"user.proto": user, "depot.proto": WIDE}, tag="v1")
    library.commit({"id.proto": proto("enum Id { ID_NONE = 0; }")})
    repo.git("submodule", "update", "--remote")
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--recurse-submodules", "--shallow-submodules")
    assert f"fetch origin {old_pin}" in refusal(clone.check("--against", "v1"))
    assert run(clone.root / "lib", "git", "fetch", "origin", old_pin).code == 0
    assert clone.check("--against", "v1").rules == ["field-type-changed"]
