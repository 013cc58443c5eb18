"""An edit to only an `.options` file is a change of its schema, wherever changes count."""

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from real_runtime import descriptors
from support import proto

SCHEMA = {"depot.proto": proto("message Crate { string tag = 1; }")}
TIGHTENED = "nanopb-limit-tightened"


def limit(size):
    return {"depot.options": f"depot.Crate.tag max_size:{size}\n"}


@pytest.fixture
def shrunk(repo):
    repo.commit(SCHEMA | limit(40), tag="v1.0.0")
    repo.write(limit(8))
    return repo


def test_the_work_tree_and_the_index_each_have_their_own(shrunk):
    assert (shrunk.check().rules, shrunk.check("--staged").rules) == ([TIGHTENED], [])
    shrunk.git("add", "-A")
    shrunk.write(limit(40))
    assert (shrunk.check().rules, shrunk.check("--staged").rules) == ([], [TIGHTENED])


def test_a_new_file_and_a_deleted_one(repo):
    repo.commit(SCHEMA)
    repo.write(limit(8))
    assert repo.check().rules == [TIGHTENED]
    repo.commit()
    repo.write({"depot.options": None})
    assert "nanopb-limit-loosened" in repo.check().rules


def test_the_hook_refuses_the_commit_until_it_is_waived(shrunk):
    shrunk.git("add", "-A")
    committing = {"GIT_INDEX_FILE": ".git/index"}
    assert TIGHTENED in shrunk.guard("hook", env=committing).out
    assert shrunk.guard("accept", "--reason", "no tag is longer").code == 0
    shrunk.git("add", "-A")
    assert shrunk.guard("hook", env=committing).code == 0


def test_the_hook_skips_a_commit_of_an_unrelated_file(shrunk):
    shrunk.commit()
    shrunk.write({"jvm.options": "-Xmx1g\n"})
    shrunk.git("add", "-A")
    assert shrunk.guard("hook", "--against", "v1.0.0", env={"GIT_INDEX_FILE": ".git/index"}) == (0, "", "")


def test_a_push(shrunk):
    refs = {"PRE_COMMIT_FROM_REF": shrunk.git("rev-parse", "HEAD"), "PRE_COMMIT_TO_REF": shrunk.commit()}
    branches = {"PRE_COMMIT_LOCAL_BRANCH": "refs/heads/main", "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main"}
    result = shrunk.guard("hook", env={"PRE_COMMIT": "1", "PRE_COMMIT_REMOTE_NAME": "origin", **refs, **branches})
    assert (result.code, TIGHTENED in result.out) == (1, True)


def test_diff_and_audit(shrunk):
    commit = shrunk.commit()
    assert "major" in shrunk.guard("diff", "--against", "v1.0.0").out
    assert commit[:7] in shrunk.guard("audit", "--format", "json").out


def test_only_the_limit_that_shipped_binds(repo):
    repo.commit(SCHEMA | limit(40))
    repo.git("switch", "-qc", "topic")
    repo.commit(limit(80))
    repo.write(limit(60))
    assert repo.check().code == 0
    repo.write(limit(20))
    assert repo.check().code == 1


def test_other_line_ends_are_no_change(shrunk):
    shrunk.write({"depot.options": "depot.Crate.tag max_size:40\r\n"})
    assert "0 changed files" in shrunk.guard("check").out


def test_a_link_is_followed(repo):
    (repo.root / "depot.options").symlink_to("shared.txt")
    repo.commit(SCHEMA | {"shared.txt": "* max_size:40"})
    repo.write({"shared.txt": "* max_size:8"})
    assert repo.check().rules == [TIGHTENED]


def test_the_file_beside_a_link_to_a_schema(repo):
    repo.write({"firmware/depot.options": "* max_size:40"})
    (repo.root / "firmware/depot.proto").symlink_to("../depot.proto")
    repo.commit(SCHEMA)
    repo.write({"firmware/depot.options": "* max_size:8"})
    assert repo.check().rules == [TIGHTENED]


def test_descriptors_say_nothing_of_an_options_file(shrunk, tmp_path):
    files = FileDescriptorSet(file=descriptors(shrunk.root, ["depot.proto"]))
    (tmp_path / "old.binpb").write_bytes(files.SerializeToString())
    assert shrunk.check("--against", tmp_path / "old.binpb").rules == []


def test_fixtures_are_kept_beside_one(repo):
    repo.commit(SCHEMA | limit(8) | {"proto-guard.toml": '[fixtures]\ndir = "golden"\nmessages = ["depot.Crate"]\n'})
    assert repo.guard("fixtures", "update").code == 0
    repo.commit()
    repo.write(limit(40))
    repo.git("add", "-A")
    assert repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"}).code == 0
    assert repo.guard("fixtures", "verify").code == 0
