"""The agents as separate processes, over real gRPC on loopback."""

import socket
import subprocess
import sys

import grpc
import pytest
from real_runtime import descriptors
from support import PROJECT, guard, run

from proto_guard.sources.reflection import reflect


def agent(version, *flags):
    return run(PROJECT, sys.executable, f"agent_{version}.py", *flags)


@pytest.fixture
def serve():
    servers = []

    def start(version):
        command = [sys.executable, f"agent_{version}.py", "--serve", "0"]
        servers.append(subprocess.Popen(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True))
        address = servers[-1].stdout.readline().split()[-1]
        assert address.startswith("127.0.0.1:")
        return servers[-1], address

    yield start
    for server in servers:
        server.kill()
        server.wait()
        server.stdout.close()


@pytest.mark.parametrize("client", ["v1", "v2"])
@pytest.mark.parametrize("server", ["v1", "v2"])
def test_every_pairing(serve, server, client):
    process, address = serve(server)
    answer = agent(client, "--connect", address, "--id", "-7", "--payload", "hi", "--timestamp", "5000000000")
    process.terminate()
    assert answer.code == 0, answer.err
    for side, text in ((client, answer.out), (server, process.communicate()[0])):
        assert f"agent {side} received" in text
        assert '  id: -7\n  payload: "hi"\n  timestamp: 5000000000\n' in text


def test_new_fields_survive_a_v1_server(serve):
    process, address = serve("v1")
    answer = agent("v2", "--connect", address, "--metadata", "urgent", "--tags", "7", "8")
    process.terminate()
    assert '  metadata: "urgent"\n  tags: [7, 8]\n' in answer.out
    seen = process.communicate()[0]
    assert "urgent" not in seen
    assert "does not know: 4, 5" in seen


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_each_agent_reports_its_own_schema(serve, version):
    _, address = serve(version)
    reported = reflect(f"grpc://{address}")
    assert reported.files == descriptors(PROJECT / "proto", [f"message_{version}.proto"])
    assert (reported.services, reported.notices) == (["agent.communication.Agent"], [])


def test_bad_bytes_are_refused_and_the_server_goes_on(serve):
    _, address = serve("v2")
    with (
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
        pytest.raises(grpc.RpcError) as error,
    ):
        channel.unary_unary("/agent.communication.Agent/Echo")(b"\xff", timeout=10)
    assert error.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert agent("v1", "--connect", address).code == 0


def assert_one_line(result, words):
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert words in result.err


def test_absent_peer_silent_peer_and_taken_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        assert_one_line(agent("v2", "--connect", port), "no agent is listening")
        held.listen()
        assert_one_line(agent("v1", "--connect", port, "--timeout", "0.3"), "within the deadline of 0.3 s")
        assert_one_line(agent("v2", "--serve", port), "cannot listen")


def test_v2_is_judged_against_a_running_v1(serve):
    """As SCHEMA_EVOLUTION.md shows it."""
    _, v1 = serve("v1")
    _, v2 = serve("v2")
    forward = guard(PROJECT, "compare", f"grpc://{v1}", "proto/message_v2.proto")
    assert forward == (0, f"proto-guard: no breaking changes (1 changed file against grpc://{v1}, level source)\n", "")
    back = guard(PROJECT, "compare", f"grpc://{v2}", "proto/message_v1.proto", "--format", "json")
    assert back.rules == ["field-deleted"] * 2
