"""A collision that a merge creates is one finding."""

import pytest
from support import Repo, proto

GO = 'option go_package = "example.com/{}";'
GAP = "\n//" * 4 + "\n"  # so that git merges the two edits
ROUTE = 'rpc {}(Crate) returns (Crate) {{ option (google.api.http).get = "/v1/crates"; }}'
FIELDS = {"a.proto": f'option java_package = "com.example"; message Crate {{{GAP}OURS{GAP}THEIRS{GAP}}}'}
FILES = {"a.proto": GO.format("a") + "message Crate { OURS }", "b.proto": GO.format("a") + "THEIRS"}
DOCK = {
    "a.proto": f'import "google/api/annotations.proto"; message Crate {{ }} service Dock {{{GAP}OURS{GAP}THEIRS{GAP}}}'
}
PACKAGES = {
    "a.proto": GO.format("a") + "OURS",
    "a2.proto": GO.format("a"),
    "b.proto": GO.format("b") + "THEIRS",
    "b2.proto": GO.format("b"),
}
CLASH = FIELDS, "bytes label_bytes = 1;", "string label = 2;"
LOSS = FIELDS, "int32 items_count = 1;", "repeated string items = 2;"


def merge(repo, files, on_main, on_topic, into="main"):
    def filled(ours, theirs):
        return {path: proto(text.replace("OURS", ours).replace("THEIRS", theirs)) for path, text in files.items()}

    repo.commit(filled("", ""))
    repo.git("switch", "-qc", "topic")
    repo.commit(filled("", on_topic))
    repo.git("switch", "-q", "main")
    repo.commit(filled(on_main, ""))
    repo.git("switch", "-q", into)
    repo.git("merge", "--no-commit", "topic" if into == "main" else "main")


@pytest.mark.parametrize("into", ["main", "topic"])
@pytest.mark.parametrize(
    ("sides", "fix"),
    [
        (CLASH, "give label another name"),
        (LOSS, "give items another name"),
        ((FILES, "message Lid { }", "message Crate_Lid { }"), "give Crate_Lid another name"),
        ((DOCK, ROUTE.format("Get"), ROUTE.format("Peek")), "give Peek a path"),
        ((PACKAGES, 'import "b2.proto";', 'import "a2.proto";'), "drop the import of a2.proto"),
    ],
    ids=["clash", "loss", "two files", "route", "cycle"],
)
def test_it_blames_the_side_that_has_not_shipped(repo, sides, fix, into):
    merge(repo, *sides, into)
    result = repo.check()
    [finding] = result.findings
    assert result.code == 1 and finding["fix"].startswith(fix)


def test_two_collisions_stay_two(repo):
    merge(repo, FIELDS, "int32 a_count = 1; repeated int32 pegs = 3;", "repeated int32 a = 2; int32 pegs_count = 4;")
    assert [it["symbol"] for it in repo.check().findings] == ["depot.Crate.a", "depot.Crate.pegs_count"]


@pytest.mark.parametrize("sides", [CLASH, LOSS], ids=["clash", "loss"])
def test_one_waiver_serves_the_merge_and_its_push(repo, tmp_path, sides):
    merge(repo, *sides)
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    repo.git("push", "-q", "origin", "main", "topic")
    repo.guard("accept", "--reason", "no Java user yet")
    assert repo.read("proto-guard.toml").count("[[allow]]") == 1 and repo.check().code == 0
    before, after = repo.git("rev-parse", "HEAD"), repo.commit()
    push = {"PRE_COMMIT_FROM_REF": before, "PRE_COMMIT_TO_REF": after, "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main"}
    assert repo.guard("hook", env=push).code == repo.check("--against", "origin/main").code == 0
