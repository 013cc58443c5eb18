"""The recipes in docs/real-data.md, as they are printed. It needs bash, curl, micromamba and a package index."""

import contextlib
import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support import PROJECT, proto, run

from generated.message_v2_pb2 import AgentMessage
from tests.conftest import plain_environment, repo  # noqa: F401  (fixtures)

BLOCK = re.search(r"### Recipes\n\n```sh\n(.*?)```", (PROJECT / "docs/real-data.md").read_text(), re.DOTALL)[1]
RECIPES = {re.match(r"# (\w+)", it)[1]: it for it in BLOCK.split("\n\n")}
BIG = 5_000_000_000
AGENT = {"TYPE": "agent.communication.AgentMessage", "METHOD": "agent.communication.Agent/Echo"}


def must(folder, *command):
    result = run(folder, *command)
    assert result.code == 0, result.out + result.err


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    must(
        folder,
        "micromamba",
        "create",
        "-qy",
        "-p",
        folder / "env",
        "-c",
        "conda-forge",
        "grpcurl",
        "kafkacat",
        "sqlite",
    )
    return folder / "env/bin"


@pytest.fixture
def follow(repo, tools):  # noqa: F811
    """Runs a recipe after a change that narrows each int64, and returns the last line."""

    def follow(name, schema, **variables):
        repo.write({"depot.proto": schema})
        repo.git("add", "depot.proto")
        repo.git("commit", "-qm", "Add the schema", "--allow-empty")
        repo.write({"depot.proto": schema.replace("int64", "int32")})
        variables |= {"PATH": os.environ["PATH"] + os.pathsep + str(tools), "no_proxy": "127.0.0.1"}
        result = run(repo.root, "bash", "-c", RECIPES[name], env=variables)
        assert (result.code, result.err) == (1, "")
        return result.out.splitlines()[-1].removeprefix("proto-guard: ").removesuffix(" (against HEAD)")

    return follow


@contextlib.contextmanager
def serving(*command, **options):
    """Gives the address that ends the first line."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("127.0.0.1:")
            yield address
        finally:
            server.kill()


@pytest.fixture
def agent():
    with serving(sys.executable, "agent_v2.py", "--serve", "0", cwd=PROJECT) as address:
        yield {"schema": (PROJECT / "proto/message_v2.proto").read_text(), "SERVER": address, **AGENT}


def test_each_recipe_has_a_test():
    assert list(RECIPES) == ["Kafka", "gRPC", "grpcurl", "SQLite"]


def test_kafka(follow, tmp_path):
    schema = proto("message Crate { int64 qty = 1; message Lid {} message Line { int64 qty = 1; } }")
    (tmp_path / "depot.proto").write_text(schema)
    python = tmp_path / "venv/bin/python"
    must(tmp_path, sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "depot.proto")
    must(tmp_path, sys.executable, "-m", "venv", "venv")
    must(tmp_path, python, "-m", "pip", "install", "-q", "confluent-kafka[protobuf,schemaregistry]")
    script, environment = Path(__file__).with_name("kafka_producer.py"), os.environ | {"PYTHONPATH": str(tmp_path)}
    with serving(python, script, env=environment) as broker:
        for topic, name in (("first", "depot.Crate"), ("nested", "depot.Crate.Line")):
            assert (
                follow("Kafka", schema, BROKER=broker, TOPIC=topic, TYPE=name) == "of 3 messages, 1 changed, 0 refused"
            )


def test_grpc_frames(follow, agent, repo):  # noqa: F811
    request = AgentMessage(id=1, timestamp=BIG).SerializeToString()
    repo.write({"request.grpc": len(request).to_bytes(5, "big") + request})
    assert follow("gRPC", **agent) == "of 1 message, 1 changed, 0 refused"


def test_grpcurl(follow, agent, repo):  # noqa: F811
    repo.write({"request.json": f'{{"id": 1, "timestamp": {BIG}, "tags": [1, 2]}}'})
    assert follow("grpcurl", **agent) == "of 1 message, 0 changed, 1 refused"


def test_sqlite(follow, repo):  # noqa: F811
    with contextlib.closing(sqlite3.connect(repo.root / "app.db")) as database, database:
        database.execute("create table events (body blob)")
        rows = [[AgentMessage(payload="a\n" * 99, timestamp=it).SerializeToString()] for it in (1, BIG, 3)]
        database.executemany("insert into events values (?)", rows)
    schema = (PROJECT / "proto/message_v2.proto").read_text()
    assert follow("SQLite", schema, **AGENT) == "of 3 messages, 1 changed, 0 refused"
