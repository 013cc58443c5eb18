"""The agents as programs, their generated code, the demo, and this repository's use of its own hook."""

import runpy
import shutil
import subprocess
import sys

import pytest
from support import PROJECT, run

EXAMPLE = ("proto", "messages", "proto-guard.toml", ".pre-commit-config.yaml", ".gitattributes")
V2 = "proto/message_v2.proto"


def agent(version, *flags, stdin=b""):
    command = [sys.executable, PROJECT / f"agent_v{version}.py", *flags]
    return subprocess.run(command, input=stdin, capture_output=True, cwd=PROJECT.parent)


@pytest.fixture
def copy(repo):
    for name in EXAMPLE:
        (shutil.copytree if (PROJECT / name).is_dir() else shutil.copyfile)(PROJECT / name, repo.root / name)
    repo.commit()
    return repo


def test_flags_set_what_is_sent_and_each_agent_shows_what_it_knows():
    flags = ("--id", "-3", "--payload", "a\nb", "--timestamp", "9", "--metadata", "m", "--tags", "4", "5")
    sent = agent(2, "--send", *flags).stdout
    old, new = (agent(version, "--receive", stdin=sent).stdout.decode().split("\n")[1:-1] for version in (1, 2))
    shared = ["  id: -3", '  payload: "a\\nb"', "  timestamp: 9"]
    assert old == [*shared, "  skipped fields that this version does not know: 4, 5"]
    assert new[:5] == [*shared, '  metadata: "m"', "  tags: [4, 5]"]


def test_a_file_reads_as_stdin_does():
    sample = PROJECT / "messages/v1_sample.bin"
    shown = agent(2, "--file", sample).stdout
    assert b'metadata: "" (not set)' in shown
    assert shown == agent(2, "--receive", stdin=sample.read_bytes()).stdout


@pytest.mark.parametrize(
    ("version", "flags", "stdin", "said"),
    [
        (1, ["--receive"], b"\x12\x09cut", b"not a valid AgentMessage"),
        (2, ["--receive"], b"\x12\x01\xff", b"not a valid AgentMessage"),
        (1, ["--file", "missing.bin"], b"", b"missing.bin"),
        (2, ["--send", "--id", str(2**31)], b"", b"out of range"),
    ],
)
def test_a_failure_is_one_line(version, flags, stdin, said):
    done = agent(version, *flags, stdin=stdin)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, b"", 1)
    assert said in done.stderr


@pytest.mark.parametrize("runtime", ["upb", "python"])
def test_both_agents_share_a_process_and_import_only_protobuf(runtime):
    program = (
        "import sys, agent_v1; assert 'generated.message_v2_pb2' not in sys.modules; import agent_v2; "
        "assert not {'proto_guard', 'grpc_tools'} & sys.modules.keys(); "
        "print(agent_v1.deserialize_message_v1(agent_v2.serialize_message_v2(7, 'a', 1, 'm', [1])).id)"
    )
    result = run(PROJECT, sys.executable, "-c", program, env={"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": runtime})
    assert (result.out.strip(), result.err) == ("7", "")


@pytest.mark.parametrize("schema", sorted((PROJECT / "proto").glob("*.proto")), ids=lambda schema: schema.stem)
def test_the_generated_code_is_current(schema):
    """Only the module: it holds no compiler version, while the layout of protoc's type stub may change."""
    name = f"{schema.stem}_pb2.py"
    fresh = runpy.run_path(PROJECT / "examples/generate_agent_code.py")["generate"](schema)[name]
    committed = (PROJECT / "generated" / name).read_text(encoding="utf-8")
    assert committed == fresh, "run `python examples/generate_agent_code.py`"


def test_the_samples_and_fixtures_are_current(copy):
    result = copy.guard("fixtures", "verify")
    assert result.code == 0, result.out + result.err


def test_an_edit_to_v2_is_judged_against_v1_even_once_committed(copy):
    copy.commit({V2: copy.read(V2).replace("string payload = 2;", 'reserved 2; reserved "payload";')})
    assert [(it["rule"], it["baselines"]) for it in copy.check().findings] == [
        ("field-deleted", ["proto/message_v1.proto"])
    ]


def test_the_repository_s_own_hook_refuses_a_break_and_regenerates_a_sample(copy, tmp_path):
    def commit():
        result = run(copy.root, "git", "commit", "-am", "edit", env={"PRE_COMMIT_HOME": str(tmp_path / "cache")})
        return result.code, result.out + result.err

    assert run(copy.root, "pre-commit", "install", env={"PRE_COMMIT_HOME": str(tmp_path / "cache")}).code == 0
    schema = copy.read(V2)
    copy.write({V2: schema.replace("int32 id", "string id")})
    code, said = commit()
    assert (code, "field-type-changed" in said) == (1, True)

    copy.write({V2: schema, "messages/v2_sample.txtpb": 'payload: "edited"'})
    code, said = commit()
    assert (code, "git add" in said) == (1, True)
    assert (copy.root / "messages/v2_sample.bin").read_bytes() == b"\x12\x06edited"
    copy.git("add", "messages")
    assert commit()[0] == 0


def test_the_demo_tells_its_story(tmp_path):
    result = run(tmp_path, sys.executable, PROJECT / "examples/demo.py", env={"GITHUB_ACTIONS": "true", "CI": "true"})
    assert result.code == 0, result.out + result.err
    refused, accepted, agents = result.out.split("\n== ")[1:]
    assert "error[field-type-changed]" in refused
    assert "messages/golden" in accepted
    assert 'payload: "hello from v1"' in agents
    assert 'payload: "hello from v2"' in agents
