"""`proto-guard audit`, and the `fix --all` that it names."""

import shlex

import pytest
from support import Repo, proto

CONFIG = "proto-guard.toml"
ALLOWED = {CONFIG: 'allow_removal = "deprecated"\n'}
OLD = "[deprecated = true]"


def crate(fields, name="crate.proto"):
    return {name: proto(f"message Crate {{\n  {fields}\n}}")}


def audit(repo, *arguments):
    result = repo.guard("audit", "--format", "json", *arguments)
    assert result.code == 0, result.err
    return result.json


def on_day(day):
    return {f"GIT_{who}_DATE": f"2024-01-{day:02}T12:00:00Z" for who in ("AUTHOR", "COMMITTER")}


def commit_on(repo, day, files):
    repo.write(files)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "change", env=on_day(day))
    return repo.git("rev-parse", "HEAD")


def files_of(repo):
    return {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}


def test_each_use_stops_its_own_commits_and_nothing_is_written(repo):
    repo.commit(crate("int32 qty = 1; int32 size = 2;"), tag="v1.0.0")
    renamed = repo.commit(crate("int32 count = 1; int32 size = 2;"))
    repo.commit({"README": "no schema"})
    widened = repo.commit(crate("int32 count = 1; int64 size = 2;"))
    repo.commit(crate("int32 count = 1; int64 size = 2; int32 tag = 3;"))
    unreleased = repo.commit(crate("int32 count = 1; int64 size = 2; string tag = 3;"))
    before = files_of(repo)
    found = audit(repo)
    assert files_of(repo) == before
    assert found["commits"] == 5
    assert found["stopped"] == {"api": [widened, renamed], "services": [unreleased, widened], "storage": [unreleased]}
    assert [it["rule"] for it in found["unreleased"]] == ["field-renamed", "field-type-changed"]
    assert audit(repo, "--commits", "2")["stopped"]["api"] == []
    said = repo.guard("audit").out
    assert "  default    3 of 5  anyone" in said
    assert f"  {renamed[:12]}  depot.Crate.qty was renamed to count [field-renamed]\n" in said
    assert "since v1.0.0: 2 breaks\n" in said


def test_only_what_had_shipped_by_then_counts(repo):
    commit_on(repo, 1, crate("int32 qty = 1;"))
    repo.git("tag", "v1.0.0")
    repo.git("branch", "release/1")
    added = commit_on(repo, 2, crate("int32 qty = 1; int32 size = 2;"))
    commit_on(repo, 3, crate("int32 qty = 1; int32 bulk = 2;"))
    repo.git("tag", "-am", "late", "v1.1.0", added, env=on_day(4))
    repo.git("checkout", "-q", "release/1")
    commit_on(repo, 5, crate("int32 qty = 1; string note = 2; string tag = 3;"))
    repo.git("checkout", "-q", "main")
    reused = commit_on(repo, 6, crate("int32 qty = 1; int32 bulk = 2; bool lid = 3;"))
    assert audit(repo)["stopped"] == {"api": [], "services": [reused], "storage": [reused]}


def test_a_merge_is_judged_against_its_first_parent(repo):
    repo.commit(crate("int32 qty = 1;"))
    repo.git("checkout", "-qb", "topic")
    repo.commit(crate("int32 qty = 1; int32 size = 2;"))
    repo.commit(crate("string qty = 1; string size = 2;"))
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
    found = audit(repo)
    assert (found["commits"], found["stopped"]["storage"]) == (2, [repo.git("rev-parse", "HEAD")])


def test_a_waiver_counts_once_and_also_after_it_was_pruned(repo):
    repo.commit(crate("int32 qty = 1;"))
    repo.write(crate("string qty = 1;"))
    repo.guard("accept", "--reason", "never set")
    repo.commit()
    back = repo.commit(crate("int32 qty = 1;"))
    again = repo.commit(crate("string qty = 1;"))
    repo.commit({CONFIG: 'level = "json"\n'})
    assert audit(repo)["stopped"]["api"] == [again, back]
    assert "  yours      2 of 4  as configured" in repo.guard("audit").out


def test_a_commit_that_does_not_compile_is_stopped_and_named(repo):
    repo.commit(crate("int32 qty = 1;"))
    broken = repo.commit(crate("int32 qty = 1"))
    repo.commit(crate("int32 qty = 1; int32 size = 2;"))
    found = audit(repo)
    assert list(found["stopped"].values()) == [[broken]] * 3
    assert [(it["commit"], "crate.proto" in it["cause"]) for it in found["unjudged"]] == [(broken, True)]
    assert "cannot be checked, and so stopped under any settings:" in repo.guard("audit").out


def test_a_work_tree_that_does_not_compile_leaves_the_table(repo):
    repo.commit(crate(f"int32 qty = 1 {OLD}; int32 size = 2;"), tag="v1.0.0")
    repo.write(crate(f"int32 qty = 1 {OLD}; size"))
    result = repo.guard("audit")
    assert (result.code, "0 of 1" in result.out, "no breaks" in result.out) == (0, True, False)
    assert "crate.proto may have deleted numbers" in result.err
    assert "nothing was compared with the last release" in result.err


@pytest.mark.parametrize("start", ["", "api"])
def test_the_printed_command_reserves_every_freed_number(repo, start):
    lid = "enum Lid { LID_NONE = 0; %s }"
    example = "examples/crate.proto"
    repo.commit(crate("int32 qty = 1; int32 size = 2; int32 tag = 3; int32 was = 4; int32 kept = 5;", "api/a.proto"))
    repo.commit({"api/lid.proto": proto(lid % "LID_TIN = 1;"), example: proto("message M { int32 x = 1; }")})
    repo.commit(crate("int32 qty = 1; int32 other = 4; int32 size = 6; reserved 5;", "api/a.proto"))
    repo.commit({"api/lid.proto": proto(lid % ""), example: proto("message M { }")})
    repo.git("mv", "api/a.proto", "api/b.proto")
    repo.commit()
    here = Repo(repo.root / start)
    found = audit(here)
    freed = {it["symbol"]: it["number"] for it in found["freed"]}
    assert freed == {"depot.Crate.size": 2, "depot.Crate.tag": 3, "depot.Lid.LID_TIN": 1}
    assert here.guard(*shlex.split(found["fix"])[1:]).code == 0
    assert 'reserved 2, 3;\n  reserved "tag";' in repo.read("api/b.proto")
    assert (audit(here)["freed"], repo.check().code) == ([], 0)
    assert "reserved" not in repo.read(example)


def test_a_number_that_a_merge_brought_has_shipped(repo):
    repo.commit(crate("int32 qty = 1;"))
    repo.git("checkout", "-qb", "topic")
    repo.commit(crate("int32 qty = 1; int32 draft = 3;"))
    repo.commit(crate("int32 qty = 1; int32 size = 2;"))
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
    repo.commit(crate("int32 qty = 1;"))
    assert audit(repo)["freed"] == [{"symbol": "depot.Crate.size", "number": 2}]


def test_what_never_shipped_or_is_new_on_the_trunk_is_not_freed(repo):
    repo.commit(crate("int32 qty = 1;"))
    repo.git("branch", "topic")
    repo.commit(crate("int32 qty = 1; int32 size = 2;"), tag="v1.0.0")
    repo.git("checkout", "-q", "topic")
    repo.commit(crate("int32 qty = 1; int32 tag = 3;"))
    repo.commit(crate("int32 qty = 1;"))
    assert audit(repo)["freed"] == []


def test_a_deprecation_dates_from_its_first_release_or_else_its_commit(repo):
    commit_on(repo, 1, crate(f"int32 a = 1 {OLD}; int32 b = 2; int32 c = 3;"))
    repo.git("tag", "-am", "first", "v1.0.0", env=on_day(2))
    second = commit_on(repo, 3, crate(f"int32 a = 1 {OLD}; int32 b = 2 {OLD}; int32 c = 3;"))
    repo.write(crate(f"int32 a = 1 {OLD}; int32 b = 2 {OLD}; int32 c = 3 {OLD};"))

    def listed(settings):
        repo.write({CONFIG: settings})
        return [(it["since"], it["date"], it["removable"]) for it in audit(repo)["deprecated"]]

    assert listed("") == [("v1.0.0", "2024-01-02", False), (second, "2024-01-03", False), (None, None, False)]
    assert 'a, since v1.0.0 (2024-01-02): needs allow_removal = "deprecated"' in repo.guard("audit").out
    assert [it[2] for it in listed(ALLOWED[CONFIG])] == [True, True, False]
    assert [it[2] for it in listed(ALLOWED[CONFIG] + 'removal_after = "1 release"')] == [True, False, False]
    assert [it[2] for it in listed('level = "wire"')] == [True, True, True]


def test_only_what_can_go_by_itself_is_removable(repo):
    marked = "option deprecated = true;"
    body = f"""
message Crate {{
\toptional Lid lid = 1 {OLD}; /* é */ required int32 qty = 2 {OLD};
  oneof pick {{ int32 only = 3 {OLD}; }}
  optional Size size = 4 [default = BIG];
}}
message Lid {{ {marked} }}
message Spare {{ {marked} map<string, Spare> more = 1; }}
enum Size {{ SMALL = 1; BIG = 2 {OLD}; HUGE = 3 {OLD}; }}
service Dock {{ rpc Load(Crate) returns (Crate) {{ {marked} }} }}
"""
    files = {
        "a.proto": proto(f'import "b.proto";\n{body}', "proto2"),
        "b.proto": proto(marked),
        "c.proto": proto(f"{marked} message Gone {{ }}"),
    }
    repo.commit(files | ALLOWED)
    found = {it["symbol"].removeprefix("depot."): it for it in audit(repo)["deprecated"]}
    may_go = ["Crate.lid", "Crate.only", "Dock.Load", "Size.HUGE", "Spare", "c.proto"]
    assert sorted(name for name in found if found[name]["removable"]) == may_go
    assert found["Lid"]["obstacle"] == "depot.Crate.lid still uses it"
    assert "messages are refused without it" in found["Crate.qty"]["obstacle"]
    assert found["Size.BIG"]["obstacle"] == "the schemas do not compile without it"
    assert found["b.proto"]["obstacle"] == "a.proto still imports it"


def test_a_repository_with_little_past_gets_a_sentence(repo, tmp_path):
    assert repo.guard("audit") == (0, "there is no commit yet, so there is nothing to audit\n", "")
    assert audit(repo)["stopped"] == {"api": [], "services": [], "storage": []}
    repo.commit({"README": ""})
    assert repo.guard("audit") == (0, "there are no .proto files, so there is nothing to audit\n", "")
    repo.commit(crate("int32 qty = 1;"))
    broken = repo.commit(crate("string qty = 1;"))
    assert "there is no release to compare with" in repo.guard("audit").out
    assert repo.guard("audit", "--commits", "-1").code == 2
    for depth, stopped in ((1, []), (2, [broken])):
        found = audit(repo.clone(tmp_path / f"shallow{depth}", f"--depth={depth}"))
        assert (found["commits"], found["stopped"]["api"]) == (depth - 1, stopped)
        assert "this clone is shallow" in found["notices"][0]
