"""Runs action.yml's steps as a runner does, against simulated events in depth-1 clones."""

import json
import re

import pytest
from action_runner import BASH, MERGE, outputs, run_action
from ci_events import ZEROS, Server, crate
from real_runtime import descriptors
from servers import serving
from support import PROJECT, Repo, proto

from proto_guard.cli import action_install

NARROWED = crate("int32 qty = 1;")

pytestmark = pytest.mark.skipif(not BASH, reason="bash is not installed")


@pytest.fixture
def server(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit(crate())
    return server


def test_a_breaking_pull_request_fails_in_a_checkout_that_another_user_owns(server, tmp_path):
    """As in a `container:` job, with a submodule that the schema imports from."""
    units = Repo.create(tmp_path / "units")
    units.commit({"unit.proto": proto("message Unit {}")})
    server.git("submodule", "add", "-q", units.root.as_uri(), "units")
    importing = 'import "units/unit.proto";\n'
    server.commit({"depot.proto": crate()["depot.proto"] + importing})
    env = server.pull_request({"depot.proto": NARROWED["depot.proto"] + importing})
    env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    job = server.checkout(MERGE, depth=2)
    job.git("submodule", "update", "-q", "--init")
    assert job.check(env=env).code == 2
    configured = job.git("config", "--list")
    outcome = run_action(job.root, env, in_bash=True)
    assert (outcome.code, outcome.outputs) == (1, outputs("fail", "major")), outcome.log
    (annotation,) = outcome.annotations("error")
    assert annotation.startswith("::error file=depot.proto,line=4,")
    assert not outcome.annotations("warning")
    assert "Example: old code writes qty: " in outcome.summary
    assert job.git("config", "--list") == configured
    # A repository above the workspace is not the job's checkout.
    (job.root / "workspace").mkdir()
    assert "safe.directory" in run_action(job.root / "workspace", env).summary


def test_a_failed_install_is_an_error(repo, tmp_path):
    outcome = run_action(repo.root, {}, action_path=tmp_path / "holds no installer")
    assert (outcome.code, outcome.outputs) == (2, outputs("error", ""))
    assert "could not install" in outcome.annotations("error")[0]
    assert "could not install" in outcome.summary


def test_the_installer_reads_every_dependency():
    tomllib = pytest.importorskip("tomllib")
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert action_install.requirements() == project["dependencies"]


def test_summary_lists_waived_breaks_and_safe_changes(server):
    waiver = "// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small <b>counts</b>"
    env = server.pull_request(crate(f"{waiver}\n  int32 qty = 1;\n  string label = 2;"))
    outcome = run_action(server.checkout(MERGE).root, env)
    assert (outcome.code, outcome.outputs) == (0, outputs("pass", "major", approved=1))
    assert "Reason: small &lt;b>counts&lt;/b>" in outcome.summary
    assert "depot.Crate.label was added" in outcome.summary
    assert not outcome.annotations("error")


def test_level_path_and_sarif_inputs(server):
    server.commit({"api/a.proto": proto("message A { int32 one = 1; }", package="api")})
    env = server.pull_request({**NARROWED, "api/a.proto": proto("message A { int32 uno = 1; }", package="api")})
    job = server.checkout(MERGE)
    assert run_action(job.root, env, {"path": "api", "level": "wire"}).code == 0
    assert run_action(job.root, env, {"path": "api", "sarif": "out/report.sarif"}).code == 1
    (result,) = json.loads(job.read("out/report.sarif"))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "api/a.proto"


def test_repository_checked_out_below_the_workspace(server):
    env = server.pull_request(NARROWED)
    job = server.checkout(MERGE, into="workspace/code")
    assert "file=depot.proto" in run_action(job.root.parent, env, {"path": "code"}).annotations("error")[0]


def test_tag_build_and_several_baselines(server):
    server.git("tag", "v1.0.0")
    server.commit(crate("int64 qty = 1; string label = 2;"), tag="v1.1.0")
    env = server.event("push", "refs/tags/v1.1.0", before=ZEROS)
    assert run_action(server.checkout("v1.1.0").root, env).outputs == outputs("pass", "minor")
    env = server.event("push", "refs/heads/main", before=server.git("rev-parse", "HEAD"))
    server.commit(NARROWED)
    outcome = run_action(server.checkout("main", depth=0, into="full").root, env, {"against": "HEAD\ntags:v*"})
    assert re.search(r"against v1.0.0, v1.1.0, \w+ \(before the push\)", outcome.summary)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"against": "v1.0.0"}, "fetch-depth: 0"),
        ({"level": "$(touch ran)"}, "input level: invalid choice"),
        ({"path": "nonesuch"}, "nonesuch does not exist"),
        ({}, "depot.proto:4"),
    ],
)
def test_what_cannot_be_judged_fails_with_its_cause(server, inputs, cause):
    env = server.pull_request(crate("int64 qty = ;"))
    job = server.checkout(MERGE)
    outcome = run_action(job.root, env, inputs | {"sarif": "report.sarif"}, in_bash="level" in inputs)
    assert (outcome.code, outcome.outputs) == (2, outputs("error", ""))
    assert cause in outcome.annotations("error")[0]
    assert cause in outcome.summary
    assert job.git("status", "--porcelain") == ""


def test_fixtures_are_verified_where_configured(server):
    server.write({"proto-guard.toml": '[fixtures]\ndir = "golden"\n'})
    assert server.guard("fixtures", "update").code == 0
    server.commit()
    env = server.pull_request({"note.txt": "no schema changes"})
    job = server.checkout(MERGE)
    outcome = run_action(job.root, env)
    assert (outcome.code, outcome.outputs) == (0, outputs("pass", "none")), outcome.log
    assert "fixtures verified" in outcome.summary
    damaged = next(job.root.glob("golden/*.fixtures"))
    damaged.write_bytes(b"\xff")
    outcome = run_action(job.root, env)
    assert (outcome.code, outcome.outputs["verdict"]) == (1, "fail")
    assert damaged.name in outcome.annotations("error")[0]
    assert any(damaged.name in line for line in outcome.log.splitlines() if not line.startswith("::"))
    assert re.search(rf"### Fixtures\n\n- error.*\n  - golden/.*{damaged.name}\n  - fix: ", outcome.summary)


def test_a_change_cannot_drop_past_fixtures_unnoticed(server):
    server.write({"proto-guard.toml": '[fixtures]\ndir = "golden"\n'})
    server.guard("fixtures", "update")
    before = server.commit()
    server.git("rm", "-rq", "golden")
    server.commit(crate("int64 qty = 1; string label = 2;"))
    server.guard("fixtures", "update")
    server.commit()
    assert server.guard("fixtures", "verify").code == 0
    job, env = server.checkout("main"), server.event("push", "refs/heads/main", before=before)
    assert run_action(job.root, env).outputs["verdict"] == "fail"
    assert job.guard("fixtures", "verify", env=env).code == 1


def test_a_lineage_adds_nothing_to_an_unrelated_change(server):
    lineage = '[[lineage]]\nversions = ["depot.proto", "next.proto"]\n'
    server.commit({**crate("int64 qty = 1; string label = 2;", "next.proto"), "proto-guard.toml": lineage})
    env = server.pull_request({"note.txt": "no schema changes"})
    outcome = run_action(server.checkout(MERGE).root, env)
    assert outcome.outputs == outputs("pass", "none")
    assert "label" not in outcome.summary


def test_summary_of_a_huge_change_fits(server):
    name = "field_" + "x" * 4000
    server.commit(crate("\n".join(f"int32 {name}{number} = {number};" for number in range(1, 100))))
    env = server.pull_request(crate("\n".join(f"int32 {name}{it} = {it + 100};" for it in range(1, 100))))
    outcome = run_action(server.checkout(MERGE).root, env, {"level": "package"})
    assert outcome.code == 1
    assert len(outcome.summary.encode()) < 2**20
    assert "more, for which there is no room" in outcome.summary


def test_a_server_with_headers(server):
    server.commit({"dock.proto": proto('import "depot.proto"; service Dock { rpc Load(Crate) returns (Crate); }')})
    deployed = descriptors(server.root, ["dock.proto"])
    server.commit(NARROWED)
    env = server.pull_request({"note.txt": "no schema changes"})
    with serving(deployed, metadata={"a": "1", "b": "2 3"}) as address:
        outcome = run_action(server.checkout(MERGE).root, env, {"against": address, "headers": "a: 1\nb: 2 3\n"})
    assert outcome.outputs == outputs("fail", "major"), outcome.log
