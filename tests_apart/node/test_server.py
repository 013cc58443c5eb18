"""A real @grpc/grpc-js server reports a rewritten schema, and so gets no verdict. It needs node and npm."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import pytest
from support import Repo, proto, run

SERVER = Path(__file__).with_name("server.cjs")
SERVICE = "service Dock { rpc Load(Crate) returns (Crate); }"
PLAIN = f"message Crate {{ int64 unit_cost = 1; }} {SERVICE}"
RICH = f"""import "money.proto"; import "google/protobuf/timestamp.proto";
message Crate {{
  int64 unit_cost = 1; map<string, bank.Money> tolls = 2; oneof the_way {{ string by_road = 3; Lid by_rail = 4; }}
  optional int32 max_qty = 5; Tone tone = 6; google.protobuf.Timestamp made_at = 7; message Lid {{ }}
}}
enum Tone {{ TONE_NONE = 0; }} {SERVICE}"""
MONEY = {"money.proto": proto("message Money { int64 cents = 1; }", package="bank")}
SCHEMAS = {
    "scalars, in a file named like its package": {"depot.proto": proto(PLAIN)},
    "no package": {"depot.proto": proto(PLAIN, package="")},
    "a versioned package": {"depot/v1/dock.proto": proto(PLAIN, package="depot.v1")},
    "proto2": {"depot.proto": proto(PLAIN.replace("int64", "required int64"), "proto2")},
    "every kind of field": {"depot/v1/dock.proto": proto(RICH, package="depot.v1"), **MONEY},
    "every kind of field, in a file named like its package": {"depot.proto": proto(RICH), **MONEY},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    (folder / "package.json").write_text("{}")
    packages = ("@grpc/grpc-js@1", "@grpc/reflection@1", "@grpc/proto-loader")
    installed = run(folder, shutil.which("npm") or "npm", "install", "--no-audit", "--no-fund", *packages)
    assert installed.code == 0, installed.err
    shutil.copy(SERVER, folder)
    return folder


@contextlib.contextmanager
def serving(project, *arguments):
    with subprocess.Popen(["node", SERVER.name, *arguments], cwd=project, stdout=subprocess.PIPE) as server:
        try:
            yield f"grpc://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


@pytest.mark.parametrize("field_case", ["keep", "camel"])
@pytest.mark.parametrize("files", SCHEMAS.values(), ids=SCHEMAS)
def test_neither_the_same_schema_nor_a_broken_one_gets_a_verdict(tmp_path, project, files, field_case):
    repo = Repo.create(tmp_path / "repo")
    repo.write(files)
    main = next(iter(files))
    with serving(project, repo.root, field_case, main) as address:
        for text in (files[main], files[main].replace("int64", "string")):
            repo.write({main: text})
            result = repo.check("--against", address, "--timeout", "60")
            assert (result.code, "does not report its real schema" in result.err) == (2, True), result
