"""The agents as programs, their generated code, the demo, and this repository's use of its own hook."""

import shutil
import subprocess
import sys

import pytest
from support import PROJECT, run

EXAMPLE = ("proto", "messages", "proto-guard.toml", ".pre-commit-config.yaml", ".gitattributes")
V2 = "proto/message_v2.proto"
MORE_FIELDS = """bytes signature = 106; Sender sender = 107; repeated Sender hops = 108; map<string, Key> keys = 109;
    Mood mood = 110; bool urgent = 111; repeated string notes = 112; Sender reply_to = 113;"""
MORE_TYPES = """message Sender { string name = 1; Key key = 2; } message Key { bytes secret = 1; }
    enum Mood { MOOD_UNSPECIFIED = 0; MOOD_GLAD = 1; }"""
RICH_AGENT = r"""
import agent_cli
from generated.message_v2_pb2 import DESCRIPTOR, MOOD_GLAD, AgentMessage, Mood

assert Mood.Name(MOOD_GLAD) == "MOOD_GLAD"
SAMPLE = {"signature": b"", "sender": {}, "hops": [{"name": "a"}, {}], "keys": {"k": {"secret": b"\0\xff"}},
          "mood": "MOOD_GLAD", "urgent": True, "notes": ["n"]}
serialize = lambda **fields: AgentMessage(**fields).SerializeToString()
agent_cli.run("agent v3", DESCRIPTOR, SAMPLE, serialize, AgentMessage.FromString)
"""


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


def test_a_schema_edit_fails_the_example_until_the_code_is_generated_and_then_every_kind_of_field_shows(copy):
    for name in ("examples", "generated"):
        shutil.copytree(PROJECT / name, copy.root / name)
    for file in (*PROJECT.glob("agent_*.py"), PROJECT / "test_schema_evolution.py"):
        shutil.copy(file, copy.root)
    copy.write({V2: copy.read(V2).replace("tags = 5;", f"tags = 5; {MORE_FIELDS}") + MORE_TYPES})
    tests = (sys.executable, "-m", "pytest", "-q", "test_schema_evolution.py", "-k", "generated_code")
    stale = run(copy.root, *tests)
    assert "generated/message_v2_pb2.py is stale against proto/message_v2.proto; run `make generate`" in stale.out
    assert "1 failed, " in stale.out

    assert run(copy.root, sys.executable, "examples/generate_agent_code.py").code == 0
    copy.write({"agent_v3.py": RICH_AGENT})
    flags = ("--signature", "a\tb", "--sender", '{"name": "é", "key": {}}', "--no-urgent", "--notes", "x", "y")
    command = [sys.executable, "agent_v3.py", "--send", *flags]
    copy.write({"sent.bin": subprocess.check_output(command, cwd=copy.root)})
    shown = run(copy.root, sys.executable, "agent_v3.py", "--file", "sent.bin", env={"PYTHONIOENCODING": "utf-8"})
    assert shown.out.splitlines()[-8:] == [
        '  signature: "a\\tb"',
        '  sender: { name: "é" key { } }',
        '  hops: [{ name: "a" }, { }]',
        '  keys: {"k": { secret: "\\000\\377" }}',
        "  mood: MOOD_GLAD",
        "  urgent: false",
        '  notes: ["x", "y"]',
        "  reply_to: { } (not set)",
    ]


def test_the_samples_and_fixtures_are_current(copy):
    result = copy.guard("fixtures", "verify")
    assert result.code == 0, result.out + result.err


def test_an_edit_to_v2_is_judged_against_v1_even_once_committed(copy):
    copy.commit({V2: copy.read(V2).replace("string payload = 2;", 'reserved 2; reserved "payload";')})
    in_v2 = [finding for finding in copy.check().findings if finding["path"] == V2]
    assert [(it["rule"], it["baselines"]) for it in in_v2] == [("field-deleted", ["proto/message_v1.proto"])]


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
    refused, accepted, old_code, agents = result.out.split("\n== ")[1:]
    assert "error[field-type-changed]" in refused
    assert "messages/golden" in accepted
    assert "v1.0.0 passes on today's samples" in old_code
    assert 'payload: "hello from v1"' in agents
    assert 'payload: "hello from v2"' in agents
