"""The base of a build in other CI systems, after a workflow run, and where the baseline names the built branch."""

import shlex

import pytest
from ci_events import Server, crate
from support import proto

NARROWED = crate("int32 qty = 1;")
NOTE = {"note.txt": "a later commit"}
ADDED = {"added.proto": proto("message Added {}")}
WITH_B, NARROWED_B = crate("int64 qty = 1; int64 b = 2;"), crate("int64 qty = 1; int32 b = 2;")
JENKINS = {"JENKINS_HOME": "/jenkins", "BUILD_NUMBER": "7"}


@pytest.fixture
def server(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit(crate(), tag="v1.0.0")
    return server


def broken(job, env):
    return [it["symbol"] for it in job.guard("hook", "--format", "json", env=env).findings]


def test_each_system_names_its_target_branch_or_tag(server):
    server.git("checkout", "-q", "-b", "next")
    server.commit(NARROWED)
    server.git("checkout", "-q", "-b", "topic")
    server.commit(NOTE, tag="v1.1.0")
    job = server.checkout("topic")
    systems = [
        (JENKINS, "CHANGE_TARGET", "", {"TAG_NAME": "v1.1.0"}),
        ({"BUILDKITE": "true"}, "BUILDKITE_PULL_REQUEST_BASE_BRANCH", "", {"BUILDKITE_TAG": "v1.1.0"}),
        (
            {"TF_BUILD": "True"},
            "SYSTEM_PULLREQUEST_TARGETBRANCH",
            "refs/heads/",
            {"BUILD_SOURCEBRANCH": "refs/tags/v1.1.0"},
        ),
        ({"BITBUCKET_BUILD_NUMBER": "7"}, "BITBUCKET_PR_DESTINATION_BRANCH", "", {"BITBUCKET_TAG": "v1.1.0"}),
    ]
    for marks, target, prefix, tag in systems:
        assert broken(job, {**marks, target: f"{prefix}next"}) == []
        assert job.check(env=marks | tag).findings[0]["baselines"][0] == "v1.0.0"
    for ref in ("refs/tags/v1.1.0", "origin/tags/v1.1.0"):  # in a Jenkins job that is not multibranch
        assert job.check(env={**JENKINS, "GIT_BRANCH": ref}).findings[0]["baselines"][0] == "v1.0.0"
    assert broken(job, {"CIRCLECI": "true", "CIRCLE_BRANCH": "topic"}) == ["depot.Crate.qty"]
    assert "gone, is not a branch of origin" in job.guard("hook", env={**JENKINS, "CHANGE_TARGET": "gone"}).err


def test_a_kept_clone_is_not_blamed_for_what_the_target_did_since(server):
    job = server.checkout("main", depth=0)
    server.commit(NARROWED)
    server.git("checkout", "-q", "-b", "topic")
    server.commit(NOTE)
    job.git("fetch", "-q", "origin", "topic")
    job.git("checkout", "-q", "FETCH_HEAD")
    env = {"BUILDKITE": "true", "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main"}
    assert broken(job, env) == []
    job.git("remote", "set-url", "origin", (server.root / "gone").as_uri())
    assert broken(job, env) == ["depot.Crate.qty"]  # the clone's own main is all there is


def test_an_unknown_system_gets_the_fork_point_or_the_last_commit(server):
    server.pull_request(NARROWED, NOTE, meanwhile=ADDED)
    job = server.checkout("topic", depth=0)
    assert broken(job, {"CI": "true"}) == ["depot.Crate.qty"]
    assert broken(job, {"CI": "false"}) == []
    job.git("checkout", "-q", "origin/main")
    result = job.guard("hook", env={"CI": "true"})
    assert result.code == 0 and "only the last commit" in result.err


def test_a_workflow_run_judges_the_whole_branch_and_never_the_default_checkout(server):
    base = server.git("rev-parse", "main")
    server.pull_request(NARROWED, NOTE, meanwhile=ADDED)
    job = server.checkout("topic")
    run = {"head_sha": server.git("rev-parse", "topic"), "head_branch": "topic"}
    for more in (
        {"event": "pull_request", "pull_requests": [{"base": {"sha": base}}]},
        {"event": "push"},
        {"event": "pull_request", "pull_requests": [], "head_branch": "main"},  # of a fork
    ):
        env = server.event("workflow_run", "refs/heads/main", workflow_run=run | more)
        assert broken(job, env) == ["depot.Crate.qty"]
    result = server.guard("hook", env=env)
    assert result.code == 2 and "workflow_run.head_sha" in result.err


def test_a_baseline_that_names_the_built_branch_means_the_base_of_the_push(server):
    before = server.commit({"proto-guard.toml": 'against = ["merge-base:origin/main"]'})
    server.commit(NARROWED)
    server.commit(NOTE)
    server.git("branch", "topic")
    job = server.checkout("main", depth=0)
    assert broken(job, server.event("push", "refs/heads/main", before=before)) == ["depot.Crate.qty"]
    jenkins = {**JENKINS, "GIT_BRANCH": "origin/main", "GIT_PREVIOUS_SUCCESSFUL_COMMIT": before}
    assert broken(job, jenkins) == ["depot.Crate.qty"]
    assert "only the last commit" in job.check("--against", "ci", env=JENKINS).err
    assert broken(job, server.event("push", "refs/heads/topic", before=before)) == []


def builds_of(server, branch):
    """Each system's build of the branch, with no commit before the push."""
    return [
        {"CIRCLECI": "true", "CIRCLE_BRANCH": branch},
        {"BUILDKITE": "true", "BUILDKITE_BRANCH": branch},
        {"TF_BUILD": "True", "BUILD_SOURCEBRANCH": f"refs/heads/{branch}"},
        {"BITBUCKET_BUILD_NUMBER": "7", "BITBUCKET_BRANCH": branch},
        {**JENKINS, "BRANCH_NAME": branch},
        {"GITLAB_CI": "true", "CI_COMMIT_BRANCH": branch, "CI_DEFAULT_BRANCH": "main"},
        server.event("workflow_dispatch", f"refs/heads/{branch}"),
        {"CI": "true"},
    ]


def circle(branch):
    return {"CIRCLECI": "true", "CIRCLE_BRANCH": branch}


def branch_off(server, name, start, *commits):
    server.git("checkout", "-q", "-b", name, start)
    for files in commits:
        server.commit(files)


def test_a_release_branch_is_also_compared_with_its_parent(server):
    branch_off(server, "release/1", "main", WITH_B, NARROWED_B)
    job = server.checkout("release/1", depth=0)
    for env in builds_of(server, "release/1"):
        result = job.guard("hook", env=env)
        assert result.code == 1 and "depot.Crate.b" in result.out and "the last commit" in result.err, env
    assert broken(server.checkout("release/1", into="shallow"), circle("release/1")) == ["depot.Crate.b"]


def test_a_release_branch_still_answers_for_all_since_it_left_main(server):
    branch_off(server, "release/1", "main", NARROWED, NOTE)
    assert broken(server.checkout("release/1"), circle("release/1")) == ["depot.Crate.qty"]


@pytest.mark.parametrize(
    ("shipped", "name", "code"),
    [("", "topic", 0), ('"main", "lts"', "lts", 1), ('"main", "origin/lts"', "lts", 1), ('"main"', "release/1", 0)],
)
def test_only_a_branch_that_ships_may_not_rework_its_own_field(server, shipped, name, code):
    server.commit({"proto-guard.toml": f"shipped = [{shipped}]" if shipped else ""})
    branch_off(server, name, "main", WITH_B, NARROWED_B)
    result = server.checkout(name).guard("hook", env=circle(name))
    assert (result.code, bool(result.err)) == (code, bool(code))


def test_a_release_branch_with_no_commit_of_its_own_is_not_blamed(server):
    server.commit(NARROWED, tag="v2.0.0")
    server.git("branch", "release/8")
    branch_off(server, "release/9", "main", crate("int32 qty = 1; int64 b = 2;"), crate("int32 qty = 1; int32 b = 2;"))
    server.git("branch", "release/10")
    for name, expected in (("release/8", []), ("release/10", []), ("release/9", ["depot.Crate.b"])):
        assert broken(server.checkout(name, into=name.replace("/", "-")), circle(name)) == expected


@pytest.mark.parametrize("name", ["main", "release/1"])
def test_a_kept_clone_knows_that_the_built_branch_has_shipped(server, name):
    job = server.checkout("main", depth=0)
    server.git("checkout", "-q", "-B", name)
    before = server.commit(WITH_B)
    job.git("fetch", "-q", "origin", tip := server.commit(NARROWED_B))
    job.git("checkout", "-q", tip)
    assert job.guard("hook", env=circle(name)).code == 1
    assert job.guard("hook", env={**JENKINS, "BRANCH_NAME": name, "GIT_PREVIOUS_SUCCESSFUL_COMMIT": before}).code == 1


def test_a_branch_is_compared_with_the_release_branch_that_it_left(server):
    branch_off(server, "release/1", "main", crate("int32 qty = 1; int64 b = 2;"))
    branch_off(server, "topic", "release/1", crate("int32 qty = 1; int32 b = 2;"), NOTE)
    server.git("checkout", "-q", "release/1")
    server.commit(ADDED)
    job = server.checkout("topic", depth=0)
    for env in builds_of(server, "topic"):
        result = job.guard("hook", "--format", "json", env=env)
        assert (result.code, [it["symbol"] for it in result.findings]) == (1, ["depot.Crate.b"]), env
    assert "where this branch left release/1" in result.out
    assert broken(server.checkout("topic", into="shallow"), circle("topic")) == ["depot.Crate.b"]


def test_a_branch_that_merges_another_keeps_the_base_that_it_was_cut_from(server):
    branch_off(server, "release/1", "main", ADDED)
    server.git("checkout", "-q", "main")
    server.commit(NARROWED)
    for name, start, merged in (("forward", "main", "release/1"), ("back", "release/1", "main")):
        branch_off(server, name, start)
        server.git("merge", "-q", "-m", "merge", merged)
    assert broken(server.checkout("forward", into="forward"), circle("forward")) == []
    assert broken(server.checkout("back", into="back"), circle("back")) == ["depot.Crate.qty"]


@pytest.mark.parametrize(("start", "merged"), [("main", "release/1"), ("release/1", "main")])
def test_a_branch_must_not_break_what_it_merged(server, start, merged):
    def yard(kind):
        return {"yard.proto": proto(f"message Yard {{ {kind} size = 1; }}")}

    server.git("branch", "release/1")
    for name, files in ((merged, yard("int64")), (start, ADDED)):
        server.git("checkout", "-q", name)
        server.commit(files)
    branch_off(server, "topic", start)
    server.git("merge", "-q", "-m", "merge", merged)
    server.commit(yard("int32"))
    server.commit(NOTE)
    full = server.checkout("topic", depth=0)
    assert broken(full, {"CI": "true"}) == ["depot.Yard.size"]
    assert full.check("--against", "ci", env=circle("topic")).code == 1
    assert broken(server.checkout("topic", into="shallow"), circle("topic")) == ["depot.Yard.size"]


def test_an_unknown_system_with_a_shallow_clone_is_told_what_to_fetch(server):
    branch_off(server, "release/1", "main", WITH_B)
    branch_off(server, "topic", "release/1", NARROWED_B, NOTE)
    job = server.checkout("topic")
    refusal = job.check("--against", "ci", env={"CI": "true"})
    assert refusal.code == 2 and "shallow clone" in refusal.err
    job.git(*shlex.split(refusal.err.split("`")[1])[1:])
    assert job.check("--against", "ci", env={"CI": "true"}).code == 1


def test_a_release_branch_that_cannot_be_fetched_is_named(server):
    branch_off(server, "release/1", "main", WITH_B, NOTE)
    branch_off(server, "topic", "main", ADDED)
    job = server.checkout("topic", depth=2)
    job.git("fetch", "-q", "--depth=1", "origin", "main")
    assert job.guard("hook", env={"CI": "true"}).err == ""
    job.git("fetch", "-q", "--depth=1", "origin", "release/1")
    assert "whether this branch was cut from release/1" in job.guard("hook", env={"CI": "true"}).err
    assert job.guard("hook", env=circle("topic")).err == ""
