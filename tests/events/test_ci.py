"""The `ci` baseline, against simulated events in depth-1 clones."""

import pytest
from ci_events import ZEROS, Server, crate
from support import proto

NARROWED = crate("int32 qty = 1;")
NOTE = {"note.txt": "a later commit"}
MERGE = "refs/pull/1/merge"


@pytest.fixture
def server(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit({**crate(), "other.proto": proto("message Other { int64 id = 1; }")})
    return server


def judged(job, env):
    return job.check("--against", "ci", env=env)


def symbols(result):
    return [finding["symbol"] for finding in result.findings]


def test_pull_request_fetches_only_its_base_and_is_not_blamed_for_main(server):
    env = server.pull_request(NARROWED, NOTE, meanwhile={"other.proto": proto("message Other { bool id = 1; }")})
    job = server.checkout(MERGE)
    refs = job.git("for-each-ref")
    assert symbols(judged(job, env)) == ["depot.Crate.qty"]
    kinds = job.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert kinds.count("commit") == 2
    assert job.git("for-each-ref") == refs


def test_pull_request_checked_out_at_its_tip_is_compared_with_the_fork_point(server):
    env = server.pull_request(NARROWED, NOTE, meanwhile={"added.proto": proto("message Added {}")})
    payload = {"base": {"sha": server.git("rev-parse", "main")}, "head": {"sha": server.git("rev-parse", "topic")}}
    env = server.event("pull_request", MERGE, pull_request=payload)
    assert symbols(judged(server.checkout("topic"), env)) == ["depot.Crate.qty"]


def test_branch_that_merged_main_after_the_event_is_not_taken_for_the_trial_merge(server):
    env = server.pull_request(NARROWED)
    server.git("checkout", "-q", "topic")
    server.git("merge", "-q", "--no-ff", "-m", "catch up", "main")
    assert symbols(judged(server.checkout("topic"), env)) == ["depot.Crate.qty"]


def test_pull_request_target_refuses_to_judge_the_base_against_itself(server):
    env = server.pull_request(NARROWED) | {"GITHUB_EVENT_NAME": "pull_request_target"}
    result = judged(server.checkout("main"), env)
    assert result.code == 2
    assert "`pull_request` event" in result.err


def test_base_that_cannot_be_fetched_gives_a_command_that_works(server):
    env = server.pull_request(NARROWED)
    job = server.checkout(MERGE)
    job.git("remote", "set-url", "origin", (server.root / "gone").as_uri())
    result = judged(job, env)
    assert result.code == 2
    job.git("remote", "set-url", "origin", server.root.as_uri())
    job.git(*result.err.split("run `git ")[1].split("`")[0].split())
    assert judged(job, env).code == 1


def test_merge_queue_and_push_cover_every_commit(server):
    base = server.git("rev-parse", "HEAD")
    server.commit(NARROWED)
    server.commit(NOTE)
    queue = server.event("merge_group", "refs/heads/main", merge_group={"base_sha": base})
    assert judged(server.checkout("main", into="queue"), queue).code == 1
    push = server.event("push", "refs/heads/main", before=base)
    assert judged(server.checkout("main"), push).code == 1


@pytest.mark.parametrize("before", [ZEROS, "1" * 40], ids=["new", "force-pushed"])
def test_branch_without_a_before_is_compared_with_where_it_left_main(server, before):
    server.pull_request(NARROWED, NOTE, meanwhile={"added.proto": proto("message Added {}")})
    env = server.event("push", "refs/heads/topic", before=before)
    assert symbols(judged(server.checkout("topic"), env)) == ["depot.Crate.qty"]


def test_force_push_to_main_that_lost_its_base_does_not_pass(server):
    server.commit(NARROWED)
    server.commit(NOTE)
    result = judged(server.checkout("main"), server.event("push", "refs/heads/main", before="1" * 40))
    assert result.code == 2
    assert "force push" in result.err


def test_first_push_passes(server):
    result = judged(server.checkout("main"), server.event("push", "refs/heads/main", before=ZEROS))
    assert (result.code, result.err) == (0, "")


def test_manual_run_judges_the_last_commit_and_says_so(server):
    server.commit(NARROWED)
    result = judged(server.checkout("main"), server.event("workflow_dispatch", "refs/heads/main"))
    assert result.code == 1
    assert "only the last commit" in result.err


@pytest.mark.parametrize("depth", [1, 0])
def test_tag_is_compared_with_the_release_before_it(server, depth):
    server.git("tag", "v1.2.0")
    server.commit(NOTE)
    server.git("tag", "-a", "-m", "release", "v1.9.0")
    server.commit(NARROWED, tag="tools/v1.9.5")
    server.commit(tag="v1.10.0-rc.1")
    server.git("tag", "v1.10.0")
    server.commit(tag="v1.11.0")
    result = judged(server.checkout("v1.10.0", depth=depth), server.event("push", "refs/tags/v1.10.0", before=ZEROS))
    assert [finding["baselines"] for finding in result.findings] == [["v1.9.0"]]


def test_first_release_passes_with_a_warning(server):
    server.git("tag", "v1.0.0")
    result = judged(server.checkout("v1.0.0"), server.event("push", "refs/tags/v1.0.0", before=ZEROS))
    assert result.code == 0
    assert "no release comes before v1.0.0" in result.err


def test_full_clone_needs_no_remote_and_is_never_made_shallow(server):
    server.pull_request(NARROWED, NOTE)
    job = server.checkout("topic", depth=0)
    later = server.commit()
    assert judged(job, server.event("merge_group", "refs/heads/topic", merge_group={"base_sha": later})).code == 1
    assert job.git("rev-parse", "--is-shallow-repository") == "false"
    job.git("remote", "set-url", "origin", (server.root / "gone").as_uri())
    assert judged(job, server.event("push", "refs/heads/topic", before=ZEROS)).code == 1


def test_gitlab_merge_request_detached_and_with_merged_results(server):
    base = server.git("rev-parse", "HEAD")
    server.pull_request(NARROWED, NOTE, meanwhile={"other.proto": proto("message Other { bool id = 1; }")})
    env = {"GITLAB_CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}
    assert symbols(judged(server.checkout("topic"), env)) == ["depot.Crate.qty"]
    env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = server.git("rev-parse", "main")
    assert symbols(judged(server.checkout(MERGE, into="merged"), env)) == ["depot.Crate.qty"]


def test_gitlab_push_and_tag(server):
    before = server.commit(tag="v1.0.0")
    server.commit(NARROWED)
    server.commit(NOTE, tag="v2.0.0")
    job = server.checkout("main")
    assert judged(job, {"GITLAB_CI": "true", "CI_COMMIT_BEFORE_SHA": before, "CI_COMMIT_BRANCH": "main"}).code == 1
    assert judged(job, {"GITLAB_CI": "true", "CI_COMMIT_TAG": "v2.0.0"}).findings[0]["baselines"] == ["v1.0.0"]


def test_hook_reads_head_as_ci_only_in_ci(server):
    env = server.pull_request(NARROWED)
    job = server.checkout(MERGE)
    assert job.guard("hook").code == 0
    assert job.guard("hook", env=env).code == 1


def test_missing_or_malformed_events_cannot_be_judged(server):
    assert "needs the event of a CI system" in judged(server, {}).err
    env = server.event("push", "refs/heads/main", before="not-a-commit")
    assert 'gives "not-a-commit" as a commit' in judged(server, env).err
    (server.root.parent / "event.json").write_text("{")
    result = judged(server, env)
    assert result.code == 2
    assert "GITHUB_EVENT_PATH" in result.err
