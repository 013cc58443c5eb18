"""Pushes and pulls through the real pre-commit. Each remedy is run as it is printed."""

import json
import re
import shlex

import pytest
import yaml
from git_hooks import install_pre_commit
from golden_support import CONFIG, advance, contents, update, verify
from support import PROJECT, Repo, proto, run

N, M = "int64 n = 3;", "string m = 3;"
ALLOW = 'allow_removal = "deprecated"\n'


def schema(more="", tag="string tag = 2;"):
    return {"depot.proto": proto(f"message Crate {{\nint64 qty = 1;\n{tag}\n{more}\n}}")}


@pytest.fixture
def hooked(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    published = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())[0]
    hooks = {"repos": [{"repo": "local", "hooks": [{**published, "language": "system"}]}]}
    repo.commit({**schema(), ".pre-commit-config.yaml": json.dumps(hooks)})
    repo.git("remote", "add", "origin", Repo.create(tmp_path / "remote", "--bare").root)
    publish(repo, "-u")
    install_pre_commit(repo, "pre-commit", "pre-push")
    return repo


def publish(repo, *arguments):
    repo.git("push", "-q", "--no-verify", *arguments, "origin", "HEAD")


def git(repo, *arguments):
    result = run(repo.root, "git", *arguments)
    return result.code, result.out + result.err


def passes(repo, *arguments):
    status, output = git(repo, *arguments)
    assert status == 0, output


def refused(repo, *arguments):
    status, output = git(repo, *arguments)
    assert status == 1 and "hook id: proto-guard" in output, output
    return output


def obey(repo, output, start):
    """Run the one printed command that starts so."""
    [command] = set(re.findall(f"`({start}[^`]*)`", output))
    program, *arguments = shlex.split(command.replace("REASON", "meant"))
    result = repo.guard(*arguments) if program == "proto-guard" else run(repo.root, program, *arguments)
    assert result.code == 0, result.out + result.err
    return result.out


def commit(repo):
    repo.git("add", "-A")
    if git(repo, "commit", "-m", "change")[0]:  # the hook may have written fixtures
        repo.git("add", "-A")
        passes(repo, "commit", "-m", "change")


def teammate_pushes(repo, files):
    other = Repo(repo.root.parent / "remote").clone(repo.root.parent / "other")
    advance(other, files) if (other.root / "golden").exists() else other.commit(files)
    publish(other)


def revert_a_shipped_generation(repo, settings=""):
    advance(repo, {"proto-guard.toml": settings + CONFIG})
    publish(repo)
    advance(repo, schema(N))
    repo.git("tag", "v1.1")
    shipped = contents(repo)
    repo.git("revert", "--no-edit", "HEAD")
    return shipped


@pytest.mark.parametrize("settings", ["", 'against = ["HEAD"]\n'])
def test_a_reverted_generation_is_restored_before_the_push_passes(hooked, settings):
    shipped = revert_a_shipped_generation(hooked, settings)
    hooked.git("push", "-q", "--no-verify", "origin", "v1.1:refs/heads/main")
    output = refused(hooked, "push")
    obey(hooked, output, "proto-guard fix --against origin/main")
    obey(hooked, output, "proto-guard accept --against origin/main")
    commit(hooked)
    obey(hooked, refused(hooked, "push"), "git checkout")
    commit(hooked)
    passes(hooked, "push")
    assert shipped.items() <= contents(hooked).items()


def test_a_release_tagged_within_the_push_keeps_its_generation(hooked):
    revert_a_shipped_generation(hooked)
    output = refused(hooked, "push")
    hooked.git("tag", "-d", "v1.1")
    passes(hooked, "push", "--dry-run")
    hooked.git("tag", "v1.1", "HEAD~")
    obey(hooked, output, "proto-guard accept --against v1.1")
    commit(hooked)
    obey(hooked, refused(hooked, "push"), "proto-guard fixtures retire")
    commit(hooked)
    passes(hooked, "push")


@pytest.mark.parametrize("folder", ["golden", "moved"])
def test_the_remedy_of_verify_against_restores(repo, folder):
    advance(repo, {**schema(), "proto-guard.toml": CONFIG})
    advance(repo, schema(N))
    repo.git("tag", "v1.1")
    repo.git("revert", "--no-edit", "HEAD")
    if folder != "golden":
        repo.git("mv", "golden", folder)
        repo.commit({"proto-guard.toml": CONFIG.replace("golden", folder)})
    repo.write(schema(N))
    repo.commit()
    obey(repo, verify(repo, "--against", "v1.1").out, "git ")
    update(repo)
    assert verify(repo, "--against", "v1.1").code == 0


def test_a_pushed_trial_may_be_replaced(hooked):
    advance(hooked, {"proto-guard.toml": CONFIG})
    hooked.git("switch", "-qc", "topic")
    advance(hooked, schema(N))
    publish(hooked, "-u")
    advance(hooked, schema(M))
    passes(hooked, "push")


@pytest.mark.parametrize("branch", ["main", "topic"])
@pytest.mark.parametrize("rewritten", [None, "string n = 3;"])
def test_a_force_push_must_not_break_a_branch_that_ships(hooked, branch, rewritten):
    hooked.git("switch", "-qC", branch)
    hooked.commit(schema(N))
    publish(hooked, "-u")
    hooked.git("reset", "-q", "--hard", "HEAD~")
    if rewritten:
        hooked.commit(schema(rewritten))
    if branch == "main":
        obey(hooked, refused(hooked, "push", "--force-with-lease"), "proto-guard accept --against")
        commit(hooked)
    passes(hooked, "push", "--force-with-lease")


def test_a_force_push_that_breaks_nothing_passes(hooked):
    hooked.commit(schema(N))
    publish(hooked)
    hooked.git("reset", "-q", "--hard", "HEAD~")
    hooked.commit(schema(f"{N} bool wet = 4;"))
    passes(hooked, "push", "--force")


def test_the_last_fetched_tip_stands_in_for_one_that_this_clone_lacks(hooked):
    hooked.commit(schema(N))
    publish(hooked)
    teammate_pushes(hooked, {"notes": ""})
    hooked.git("reset", "-q", "--hard", "HEAD~")
    hooked.commit({"other": ""})
    assert "depot.Crate.n" in refused(hooked, "push", "--force")


def test_a_force_push_to_a_url_is_judged_too(hooked):
    url = hooked.git("remote", "get-url", "origin")
    hooked.git("remote", "remove", "origin")
    hooked.commit(schema(N))
    hooked.git("push", "-q", "--no-verify", url, "main")
    hooked.git("reset", "-q", "--hard", "HEAD~")
    assert "depot.Crate.n" in refused(hooked, "push", "--force", url, "main")


def test_the_printed_accept_waives_only_what_blocks(hooked):
    hooked.git("switch", "-qc", "topic")
    hooked.commit(schema(N))
    publish(hooked, "-u")
    hooked.commit(schema("string n = 3;", tag="int64 tag = 2;"))
    waived = obey(hooked, refused(hooked, "push"), "proto-guard accept --against")
    assert ("Crate.tag" in waived, "Crate.n" in waived) == (True, False)
    commit(hooked)
    passes(hooked, "push")


def pull_a_clash(repo, resolution):
    teammate_pushes(repo, schema(M))
    assert git(repo, "pull", "--no-rebase")[0] == 1
    repo.write(schema(resolution))


def test_an_unpushed_field_moves_aside_in_a_pull(hooked):
    hooked.commit(schema(N))
    pull_a_clash(hooked, f"{N} string m = 4;")
    assert "depot.Crate.m" in refused(hooked, "commit", "-am", "merge")
    hooked.write(schema(f"{M} int64 n = 4;"))
    hooked.git("tag", "v1")
    assert "shipped in v1" in refused(hooked, "commit", "-am", "merge")
    hooked.git("tag", "-d", "v1")
    passes(hooked, "commit", "-am", "merge")
    passes(hooked, "push")


def test_the_generation_of_a_field_that_moved_aside_is_replaced(hooked):
    advance(hooked, {"proto-guard.toml": CONFIG})
    publish(hooked)
    advance(hooked, schema(N))
    pull_a_clash(hooked, f"{M} int64 n = 4;")
    commit(hooked)
    passes(hooked, "push")


def test_an_unpushed_field_does_not_yield_to_a_topic(hooked):
    hooked.git("switch", "-qc", "topic")
    hooked.commit(schema(M))
    publish(hooked)
    hooked.git("switch", "-q", "main")
    hooked.commit(schema(N))
    assert git(hooked, "merge", "topic")[0] == 1
    hooked.write(schema(f"{M} int64 n = 4;"))
    refused(hooked, "commit", "-am", "merge")


def deprecate_and_remove(repo, settings, mark=" [deprecated = true]"):
    repo.commit({"proto-guard.toml": settings}, tag="v1")
    publish(repo)
    repo.commit(schema(N, tag=f"string tag = 2{mark};"))
    repo.commit(schema(N, tag='reserved 2; reserved "tag";'))
    return refused(repo, "push")


def test_a_deprecation_is_pushed_before_its_removal(hooked):
    output = deprecate_and_remove(hooked, ALLOW)
    assert "mark it deprecated" not in output
    obey(hooked, output, "git push")
    passes(hooked, "push")


def test_no_push_is_advised_that_would_not_ship_the_deprecation(hooked):
    output = deprecate_and_remove(hooked, f'{ALLOW}shipped = ["tags:v*"]')
    assert ("must ship before its removal" in output, "`git push" in output) == (True, False)


def test_what_was_never_deprecated_keeps_its_remedy(hooked):
    assert "mark it deprecated" in deprecate_and_remove(hooked, ALLOW, mark="")
