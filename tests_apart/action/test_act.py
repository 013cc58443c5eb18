"""The workflow that `init` writes, run by nektos act with no Docker and no network but loopback."""

import json
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from action_runner import TOKEN, outputs
from ci_events import ZEROS, Server, crate
from packaging_source import copy_source
from support import PROJECT, Repo, run

from proto_guard.cli.action_install import requirements
from proto_guard.init.origin import Origin
from proto_guard.init.texts import Survey, workflow

WORKFLOW = ".github/workflows/proto-guard.yml"
UNSHARE = ["unshare", "-n"]
OFFLINE = [
    "--platform=ubuntu-latest=-self-hosted",
    "--action-offline-mode",
    "--no-cache-server",
    "--container-daemon-socket=-",
]
SHOW_OUTPUTS = """\
        id: guard
      - if: always()
        env:
          OUTPUTS: ${{ toJSON(steps.guard.outputs) }}
        run: echo "outputs:" $OUTPUTS
"""
NARROWED = crate("int32 qty = 1;")
EXTENDED = crate("int64 qty = 1; string label = 2;")


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The Action's install has no index to ask."""
    for program in ("act", "unshare", "ip"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH; conda-forge has act, and Linux has the others")
    folder = tmp_path_factory.mktemp("wheels")
    if (trial := run(folder, *UNSHARE, "true")).code:
        pytest.skip(f"`unshare -n` is refused here: {trial.err.strip()}")
    result = run(folder, sys.executable, "-m", "pip", "download", "--quiet", *requirements())
    assert result.code == 0, result.err
    return folder


@pytest.fixture
def server(tmp_path, wheels):
    """Set up by `init`. The workflow gets the Action's address, and a step that shows its outputs."""
    server = Server.create(tmp_path / "server")
    server.commit(crate(), tag="v1.0.0")
    assert server.guard("init", "--owners", "@acme/api").code == 0
    written = server.read(WORKFLOW)
    addressed, count = re.subn(r"uses: (?!actions/)\S+@\S+", "uses: acme/proto-guard@v1", written)
    assert count == 1, written
    server.commit({WORKFLOW: addressed + SHOW_OUTPUTS})
    return server


@pytest.fixture
def act(server, wheels, tmp_path):
    action = copy_source(tmp_path / "action")
    shutil.copy(PROJECT / "action.yml", action)

    def act(env, comments=()):
        file, ref = Path(env["GITHUB_EVENT_PATH"]), env["GITHUB_REF"]
        event, head = json.loads(file.read_text()), ""
        if pull := event.get("pull_request"):
            event["number"] = pull["number"] = 1
            head = pull["head"]["sha"]
        file.write_text(json.dumps(event | {"ref": ref}))
        # act copies this folder in place of running actions/checkout.
        job = server.checkout(ref, depth=0, into=env["GITHUB_SHA"])
        command = ["act", env["GITHUB_EVENT_NAME"], *OFFLINE, f"--eventpath={file}"]
        command += [f"--local-repository=acme/proto-guard@v1={action}"]
        command += ["--env=PIP_NO_INDEX=1", f"--env=PIP_FIND_LINKS={wheels}"]
        home = {name: str(tmp_path / "home") for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")}
        variables = home | {"ACT_DISABLE_VERSION_CHECK": "1", "PYTHONPATH": str(PROJECT / "tests/helpers")}
        offline = [*UNSHARE, sys.executable, Path(__file__).with_name("offline.py")]
        done = run(job.root, *offline, head, json.dumps(comments), *command, env=variables)
        assert done.code == 0, done.err
        result = SimpleNamespace(**done.json)
        print(result.log)  # shown if the test fails
        assert TOKEN not in result.log and "was not written" not in result.log
        result.outputs = json.loads(re.search(r"outputs: (\{.*\})", result.log)[1])
        return result

    return act


def test_a_breaking_pull_request_and_then_a_clean_one(server, act):
    broken = act(server.pull_request(NARROWED))
    assert (broken.code, broken.outputs) == (1, outputs("fail", "major"))
    assert "::error file=depot.proto,line=4," in broken.log
    (comment,) = broken.comments
    assert "1 breaking change" in comment["body"] and "Example: " in comment["body"]

    server.git("branch", "-D", "topic")
    clean = act(server.pull_request(EXTENDED), broken.comments)
    assert (clean.code, clean.outputs) == (0, outputs("pass", "minor"))
    assert "WARNING" not in clean.log
    (comment,) = clean.comments
    assert "no breaking changes" in comment["body"] and "label was added" in comment["body"]


def test_a_pull_request_that_touches_no_schema(server, act):
    result = act(server.pull_request({"note.txt": "no schema"}))
    assert (result.code, result.outputs, result.comments) == (0, outputs("pass", "none"), [])


def test_an_action_that_is_cloned_from_another_host(server, act, tmp_path):
    """Its own schemas lie in the checkout then, and are not the pull request's."""
    source = Repo.create(tmp_path / "action")
    origin = Origin("https://git.example.com/proto-guard", source.commit())
    written = workflow(Survey(1, False, [], ["main"], "v*"), origin)
    server.commit({WORKFLOW: written.replace(origin.url, source.root.as_uri()) + SHOW_OUTPUTS})
    result = act(server.pull_request(NARROWED))
    assert (result.code, result.outputs) == (1, outputs("fail", "major"))
    assert "1 breaking change (1 changed file" in result.comments[0]["body"]


def test_an_approved_pull_request(server, act):
    server.write(NARROWED)
    assert server.guard("accept", "--reason", "@ann counted them").code == 0
    (waiver,) = server.git("ls-files", "--others").splitlines()
    result = act(server.pull_request({}))
    assert (result.code, result.outputs) == (0, outputs("pass", "major", approved=1))
    (comment,) = result.comments
    assert "1 approved break" in comment["body"] and waiver in comment["body"]
    assert "@ann" not in comment["body"]


@pytest.mark.parametrize(
    ("schema", "code", "verdict", "bump"), [(EXTENDED, 0, "pass", "minor"), (NARROWED, 1, "fail", "major")]
)
def test_a_tag(server, act, schema, code, verdict, bump):
    server.commit(schema, tag="v1.1.0")
    result = act(server.event("push", "refs/tags/v1.1.0", before=ZEROS))
    assert (result.code, result.outputs) == (code, outputs(verdict, bump))
    assert "against v1.0.0" in result.log
    assert not result.requests
