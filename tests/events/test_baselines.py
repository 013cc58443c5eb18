"""`--against`: revisions, merge bases and releases."""

import json
import random
import shlex

import pytest
from ci_events import crate
from support import proto

from proto_guard.history.tags import series, version_order

NARROWED = crate("int32 qty = 1;")


def baselines(result):
    return [finding["baselines"] for finding in result.findings]


def run_the_remedy(repo, result):
    assert result.code == 2
    repo.git(*shlex.split(result.err.split("run `git ")[1].split("`")[0]))


@pytest.mark.parametrize(
    "ordered",
    [
        "v0.9 v1.0.0-alpha v1.0.0-beta.2 v1.0.0-beta.11 v1.0.0-RC.1 v1.0.0 v1.0.0.post1 v1.9.0 v1.10.0 v2",
        "k8s-v1.9.0 k8s-v1.10.0-rc1 k8s-v1.10.0",
        "s3/1.2.0 s3/1.10.0",
        "release-2024-01-15 release-2024-01-15.1 release-2024-10-02 release-2025-01-01",
        "rel1_2_3 rel1_10_0",
    ],
)
def test_version_order(ordered):
    tags = ordered.split()
    assert sorted(random.Random(0).sample(tags, len(tags)), key=version_order) == tags
    assert len(set(map(series, tags))) == 1


def test_series_keeps_components_apart():
    assert [series(tag) for tag in ("api/v1.2.0", "s3-v1.0", "s4-v1.0", "1.2")] == ["api/v", "s3-v", "s4-v", ""]


def test_merge_base_does_not_blame_a_branch_for_what_main_added(repo):
    repo.commit(crate())
    repo.git("branch", "topic")
    repo.commit(crate("int64 qty = 1; string added = 2;"))
    repo.git("checkout", "-q", "topic")
    assert repo.check("--against", "main").code == 1
    assert repo.check("--against", "merge-base:main").code == 0
    repo.commit(NARROWED)
    assert repo.check("--against", "merge-base:main").rules == ["field-type-changed"]


def test_latest_is_the_highest_version_that_head_succeeds(repo):
    def latest(branch):
        repo.git("switch", "-q", branch)
        return json.loads(repo.check("--against", "latest:v*").out)["baselines"]

    first = repo.commit(crate())
    repo.commit(tag="v1.10.0")
    repo.git("tag", "-a", "-m", "made last", "v1.9.0", first)
    repo.git("branch", "early")
    assert latest("main") == ["v1.10.0"]
    for minor in (11, 12):
        repo.commit({"minor": str(minor)})
        repo.git("switch", "-qc", f"rel-1.{minor}")
        repo.commit(tag=f"v1.{minor}.0")
        assert latest("main") == [f"v1.{minor}.0"]
    repo.git("switch", "-qc", "rel-1.13", "rel-1.12")
    repo.commit(tag="v1.13.0")
    assert [latest(it) for it in ("early", "rel-1.11", "rel-1.12")] == [["v1.10.0"], ["v1.11.0"], ["v1.12.0"]]


def test_a_number_retired_and_reused_is_one_finding(repo):
    repo.commit(crate("int64 qty = 1; string label = 2;"), tag="v1.0.0")
    repo.commit(crate(), tag="v2.0.0")
    repo.write(crate("int64 qty = 1; bool sealed = 2;"))
    assert repo.check("--against", "latest:v*").rules == repo.check("--against", "tags:v*").rules == ["number-reused"]


def test_a_finding_shared_by_several_baselines_is_shown_once(repo):
    repo.commit(crate(), tag="v1.9.0")
    repo.commit({"more.proto": proto("message More {}")}, tag="v1.10.0")
    repo.write(NARROWED)
    result = repo.check("--against", "HEAD", "--against", "tags:v*", "--against", "latest:v*")
    assert baselines(result) == [["v1.9.0", "v1.10.0", "HEAD"]]


def test_a_tags_own_build_is_compared_with_the_release_before(repo):
    repo.commit(crate(), tag="v1.0.0")
    repo.commit(NARROWED, tag="v2.0.0")
    assert repo.check("--against", "latest:v*").code == 0
    assert baselines(repo.check("--against", "latest:v*", env={"GITHUB_REF": "refs/tags/v2.0.0"})) == [["v1.0.0"]]


@pytest.mark.parametrize("spec", ["latest:v*", "tags:v*"])
def test_a_pattern_without_a_match_passes_only_if_there_is_no_release(repo, tmp_path, spec):
    repo.commit(crate())
    clone = repo.clone(tmp_path / "clone", "--no-tags")
    for each in (repo, clone):
        result = each.guard("check", "--against", spec)
        assert (result.code, f"{spec} matches no tag" in result.err) == (0, True)
        assert result.out.startswith("proto-guard: nothing was compared")
    repo.git("tag", "v1")
    clone.commit(NARROWED)
    run_the_remedy(clone, clone.check("--against", spec))
    assert clone.check("--against", spec).code == 1


@pytest.mark.parametrize(
    "spec", ["latest:v*", "tags:v*", "v1.0.0", "HEAD~2", "merge-base:origin/main", "origin/main~0"]
)
def test_what_a_shallow_clone_lacks_is_refused_with_a_command_that_mends_it(repo, tmp_path, spec):
    repo.commit(crate(), tag="v1.0.0")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit(NARROWED)
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    result = clone.check("--against", spec)
    assert "shallow" in result.err
    run_the_remedy(clone, result)
    assert clone.check("--against", spec).rules == ["field-type-changed"]


def test_tags_is_refused_when_a_shallow_clone_has_only_some(repo, tmp_path):
    repo.commit(crate(), tag="v1.0.0")
    repo.commit(NARROWED, tag="v2.0.0")
    clone = repo.clone(tmp_path / "clone", "--depth=1")
    assert clone.check("--against", "latest:v*").code == 0
    assert clone.check("--against", "tags:v*").code == 2


def test_a_merge_base_that_missing_history_could_hide_is_not_guessed(repo, tmp_path):
    repo.commit(crate())
    repo.git("branch", "side")
    repo.commit(crate("int64 qty = 1; string label = 2;"))
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit(crate())
    for _ in range(3):
        repo.commit()
    repo.git(
        "merge", "-q", "--no-ff", "-m", "join", repo.git("commit-tree", "-p", "side", "-m", "aside", "side^{tree}")
    )
    clone = repo.clone(tmp_path / "clone", "--depth=3", "--no-single-branch")
    clone.git("fetch", "-q", "--depth=2", "origin", "main")
    assert clone.git("merge-base", "HEAD", "origin/main") == repo.git("rev-parse", "side")
    run_the_remedy(clone, clone.check("--against", "merge-base:origin/main"))
    assert clone.check("--against", "merge-base:origin/main").code == 1


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("nonesuch", "unknown revision nonesuch"),
        ("newest:v*", "latest:PATTERN"),
        ("latest", "latest:v*"),
        ("merge-base:", "merge-base:origin/main"),
        ("--all", "unknown revision --all"),
    ],
)
def test_bad_specs_are_explained(repo, spec, said):
    repo.commit(crate())
    result = repo.check(f"--against={spec}")
    assert result.code == 2
    assert said in result.err


def test_a_branch_that_only_the_remote_has_is_pointed_to(repo, tmp_path):
    repo.commit(crate())
    repo.git("branch", "stable")
    assert "use origin/stable" in repo.clone(tmp_path / "clone").check("--against", "stable").err
