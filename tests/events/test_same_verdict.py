"""One change gets one verdict from every entry point, and what a report says to run works on the author's branch."""

import re
import shlex

import pytest
from ci_events import ZEROS, Server, crate
from support import Repo

NARROWED, NOTE = crate("int32 qty = 1;"), {"note.txt": "a later commit"}
ALLOW = {"proto-guard.toml": 'allow_removal = "deprecated"\n'}


@pytest.fixture
def server(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit({**crate("int64 qty = 1; string tag = 2;"), **ALLOW}, tag="v1.0.0")
    return server


def pushed(repo, ref, start, remote="origin"):
    variables = {"FROM_REF": start, "TO_REF": repo.git("rev-parse", "HEAD"), "REMOTE_BRANCH": ref}
    env = {f"PRE_COMMIT_{name}": value for name, value in {**variables, "REMOTE_NAME": remote}.items()}
    return repo.guard("hook", env=env)


def tag_build(server, name, depth=1):
    server.git("tag", name)
    return server.checkout(name, depth=depth, into=name).check(env=server.event("push", f"refs/tags/{name}"))


def obey(repo, report):
    commands = re.findall(r"`(proto-guard (?:fix|accept)[^`]*)`", report)
    assert commands, report
    for command in dict.fromkeys(commands):
        assert repo.guard(*shlex.split(command.replace("REASON", "meant"))[1:]).code == 0
    return repo.commit()


def test_a_second_push_of_a_broken_branch_is_refused_by_the_hook_and_by_ci(server, tmp_path):
    server.git("switch", "-qc", "topic")
    first = server.commit(crate())
    server.commit(NOTE)
    server.git("switch", "-q", "main")
    author = server.clone(tmp_path / "author")
    author.git("switch", "-q", "topic")
    build = server.checkout("topic").guard("check", env=server.event("push", "refs/heads/topic", before=first))
    assert (build.code, pushed(author, "refs/heads/topic", first).code) == (1, 1)
    obey(author, build.out)
    assert pushed(author, "refs/heads/topic", first).code == 0


def test_the_commands_of_a_pull_requests_report_carry_its_base_and_flags(server, tmp_path):
    env = server.pull_request(crate(), meanwhile={"other.proto": 'syntax = "proto3"; message Other { }'})
    report = server.checkout("refs/pull/1/merge").guard("check", "--format", "markdown", "--level", "package", env=env)
    assert "`proto-guard fix --against merge-base:origin/main --level package`" in report.out
    author = server.clone(tmp_path / "author")
    author.git("switch", "-q", "topic")
    obey(author, report.out)
    assert author.check("--against", "merge-base:origin/main").code == 0


def test_a_fork_excuses_nothing_and_ships_nothing(server, tmp_path):
    ours, fork = server.clone(tmp_path / "ours"), server.clone(tmp_path / "fork")
    before = ours.git("rev-parse", "HEAD")
    fork.commit(crate("int32 qty = 1; string tag = 2; bool wet = 3;"))
    ours.git("remote", "add", "contributor", fork.root)
    ours.git("fetch", "-q", "contributor")
    ours.write(crate("int64 qty = 1; string tag = 2; string note = 3;"))
    assert ours.check().findings == []
    ours.git("reset", "-q", "--hard", "contributor/main")
    assert pushed(ours, "refs/heads/main", before).code == pushed(ours, "refs/heads/topic", before).code == 1


@pytest.mark.parametrize("depth", [0, 1])
def test_a_tags_build_is_green_if_each_commit_was(server, depth):
    server.commit(crate("int64 qty = 1; string tag = 2 [deprecated = true];"))
    server.commit(crate('int64 qty = 1; reserved 2; reserved "tag";'))
    result = tag_build(server, "v1.1.0", depth)
    assert (result.code, [it["waived"] for it in result.findings]) == (0, ["each commit since v1.0.0 passed by itself"])
    assert server.check("--against", "v1.0.0").code == 1
    culprit = server.commit(crate('int32 qty = 1; reserved 2; reserved "tag";'))
    server.commit(NOTE)
    result = tag_build(server, "v1.2.0", depth)
    assert (result.code, culprit[:12] in result.out) == (1, True)


def test_each_commit_counts_with_the_settings_that_it_had(server):
    server.commit({"proto-guard.toml": 'level = "wire"'})
    server.commit(crate("int64 amount = 1; string tag = 2;"))
    server.commit(ALLOW)
    assert tag_build(server, "v1.1.0").code == 0


def test_a_build_with_no_base_is_compared_with_the_last_release_until_it_is_waived(server):
    server.commit(crate())
    server.commit(NOTE)
    server.git("tag", "old-2019-01", "HEAD~2")
    env = {"CIRCLECI": "true", "CIRCLE_BRANCH": "main"}
    result = server.checkout("main").guard("check", env=env)
    assert result.code == 1
    obey(server, result.out)
    assert server.checkout("main", into="again").check(env=env).code == 0


def test_a_repository_that_a_job_makes_for_itself_is_checked_as_anywhere(server, tmp_path):
    env = server.event("push", "refs/heads/main", before="1" * 40)
    scratch = Repo.create(tmp_path / "scratch")
    scratch.commit(crate())
    scratch.write(NARROWED)
    assert scratch.check(env=env).findings[0]["baselines"] == ["HEAD"]


def test_a_first_release_says_that_nothing_was_compared(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit(crate(), tag="v1")
    result = server.checkout("v1").guard("check", env=server.event("push", "refs/tags/v1", before=ZEROS))
    assert result.code == 0 and result.out.startswith("proto-guard: nothing was compared")
