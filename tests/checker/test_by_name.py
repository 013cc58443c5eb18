"""What is deployed, as a baseline: a descriptor set, a buf image, a folder or a running server."""

import contextlib
import json

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from real_runtime import descriptors
from servers import serving
from support import guard, proto, run, write

CRATE = "message Crate { int64 qty = 1; }"
DOCK = 'import "depot/crate.proto"; import "google/protobuf/empty.proto";\n'
DOCK += "service Dock { rpc Load(Crate) returns (google.protobuf.Empty); }"
DEPLOYED = {"depot/crate.proto": proto(CRATE), "depot/dock.proto": proto(DOCK)}
NARROWED = {"api/depot/crate.proto": proto("\n" + CRATE.replace("int64", "int32"))}


@pytest.fixture
def deploy(repo, tmp_path):
    """Commits the files under api/, and returns the --against for a deployed copy of them."""
    with contextlib.ExitStack() as servers:

        def start(kind, files=DEPLOYED):
            folder = tmp_path / "deployed"
            write(folder, files)
            repo.commit({f"api/{name}": text for name, text in files.items()})
            if kind == "server":
                return servers.enter_context(serving(descriptors(folder, files)))
            if kind == "set":
                write(tmp_path, {"set.binpb": FileDescriptorSet(file=descriptors(folder, files)).SerializeToString()})
                return tmp_path / "set.binpb"
            if kind == "image":
                built = run(folder, "buf", "build", "-o", "../image.binpb", env={"BUF_CACHE_DIR": str(tmp_path / "c")})
                assert built.code == 0, built.err
                return tmp_path / "image.binpb"
            return folder

        yield start


def entry(repo, against):
    return json.loads(repo.guard("diff", "--against", against, "--format", "json").out)


@pytest.mark.parametrize("kind", ["set", "image", "folder", "server"])
def test_check_diff_and_matrix_take_it(repo, deploy, kind):
    against = deploy(kind)
    unchanged = repo.check("--against", against)
    assert (unchanged.findings, unchanged.err, entry(repo, against)["bump"]) == ([], "", "none")

    repo.commit(NARROWED)
    [finding] = repo.check("--against", against).findings
    assert (finding["rule"], finding["path"], finding["line"]) == ("field-type-changed", "api/depot/crate.proto", 4)
    assert (finding["baselines"], finding["witness"]["read"]) == ([str(against)], "qty: 705032704")
    assert entry(repo, against)["bump"] == "major"
    [table] = json.loads(repo.guard("matrix", "--against", against, "--format", "json").out)["matrices"]
    assert [(it["writer"], it["reader"]) for it in table["cells"] if it["reads"] == "no"] == [
        (str(against), "work tree")
    ]


@pytest.mark.parametrize("kind", ["set", "folder", "server"])
def test_a_deleted_file_is_a_break_unless_it_is_excluded(repo, deploy, kind):
    against = deploy(kind)
    repo.write({"api/depot/dock.proto": None})
    assert repo.check("--against", against).rules == ["file-deleted"]
    repo.write({"proto-guard.toml": 'exclude = ["dock.proto"]'})
    assert repo.check("--against", against).rules == []


@pytest.mark.parametrize("kind", ["set", "folder", "server"])
def test_namesakes_and_broken_strangers_are_left_alone(repo, deploy, kind):
    against = deploy(kind)
    stranger = proto("message Crate { string qty = 1; }", package="yard")
    repo.write({"aa/depot/crate.proto": stranger, "bad/junk.proto": "junk"})
    assert repo.check("--against", against).findings == []
    repo.write(NARROWED)
    assert repo.check("--against", against).rules == ["field-type-changed"]
    repo.write({"api/depot/crate.proto": "junk"})
    assert repo.check("--against", against).code == 2


@pytest.mark.parametrize("kind", ["set", "folder", "server"])
def test_a_buf_workspace_waivers_and_paths_apply(repo, deploy, kind):
    against = deploy(kind)
    repo.write({"buf.yaml": "version: v2\nmodules:\n  - path: api\n", **NARROWED})
    assert repo.check("--against", against, "--against", "HEAD").findings[0]["baselines"] == [str(against), "HEAD"]
    assert repo.check("--against", against, "api/depot/dock.proto").findings == []
    assert repo.guard("accept", "--against", against, "--reason", "small").code == 0
    assert repo.check("--against", against).code == 0


def test_a_folder_in_the_repository_is_not_compared_with_itself(repo):
    repo.commit({f"{top}/{name}": text for top in ("a-release", "api") for name, text in DEPLOYED.items()})
    repo.commit({**NARROWED, "proto-guard.toml": 'against = ["a-release"]'})
    result = guard(repo.root / "api", "check", "--format", "json")
    assert [finding["path"] for finding in result.findings] == ["api/depot/crate.proto"]


def test_a_revision_wins_over_a_folder_of_its_name(repo):
    repo.commit({"v1/depot.proto": proto(CRATE)}, tag="v1")
    repo.commit({"v1/depot.proto": proto("message Crate { }")})
    assert repo.check("--against", "v1").rules == ["field-deleted"]


@pytest.mark.parametrize(
    ("spec", "cause"), [(".", "own work tree"), ("docs", "holds no .proto"), ("docs/a", "damaged")]
)
def test_a_baseline_that_could_only_pass_is_refused(repo, spec, cause):
    repo.commit({"depot.proto": proto(CRATE), "docs/a": "text"})
    result = repo.check("--against", spec)
    assert (result.code, cause in result.err) == (2, True), result.err


def test_only_what_a_server_reports_is_judged(repo, deploy):
    against = deploy("server")
    repo.write({"api/yard/bay.proto": proto("message Bay { }", package="yard")})
    repo.write({"api/depot/crate.proto": proto(f"// Holds things.\n{CRATE}")})
    repo.write({"api/grpc/health/v1/health.proto": proto("service Health { }", package="grpc.health.v1")})
    assert entry(repo, against)["bump"] == "none"


def test_a_definition_that_left_a_servers_file_is_followed(repo, deploy):
    against = deploy("server")
    repo.write({"api/depot/crate.proto": proto('import public "depot/box.proto";')})
    repo.write({"api/depot/box.proto": NARROWED["api/depot/crate.proto"]})
    assert repo.check("--against", against, "--level", "wire").rules == ["field-type-changed"]


def test_a_dependency_that_the_repository_dropped_is_no_deleted_file(repo, deploy):
    hints = proto("message Hint { }", package="thirdparty")
    against = deploy(
        "server", {**DEPLOYED, "hints.proto": hints, "depot/crate.proto": proto(f'import "hints.proto"; {CRATE}')}
    )
    repo.write({"api/hints.proto": None, "api/depot/crate.proto": proto(CRATE)})
    assert repo.check("--against", against).findings == []


@pytest.mark.parametrize(
    ("syntax", "body"),
    [
        ("proto2", "message Crate { extensions 9 [declaration = { number: 9 reserved: true }]; }"),
        ("2024", "option features.enforce_naming_style = STYLE_LEGACY; message Crate { int32 Qty = 1; }"),
        ("2024", "option features.default_symbol_visibility = LOCAL_ALL; export message Crate { } message Lid { }"),
        (
            "proto3",
            'import "google/protobuf/descriptor.proto"; message Crate { option (table) = "crates"; }\n'
            "extend google.protobuf.MessageOptions { string table = 5000 [retention = RETENTION_SOURCE]; }",
        ),
    ],
)
def test_what_reflection_leaves_out_is_no_change(repo, deploy, syntax, body):
    against = deploy("server", {**DEPLOYED, "depot/crate.proto": proto(body, syntax)})
    repo.write({"proto-guard.toml": 'protected_options = ["depot.table"]'})
    assert (repo.check("--against", against).findings, entry(repo, against)["bump"]) == ([], "none")


def test_headers_reach_the_server_and_a_refusal_is_exit_2(repo, tmp_path, closed_port):
    write(tmp_path / "deployed", DEPLOYED)
    repo.commit(DEPLOYED)
    with serving(descriptors(tmp_path / "deployed", DEPLOYED), metadata={"authorization": "Bearer x"}) as address:
        assert repo.check("--against", address).code == 2
        assert repo.check("--against", address, "--header", "Authorization: Bearer x").findings == []
    stopped = repo.check("--against", f"grpc://127.0.0.1:{closed_port}", "--timeout", "2")
    assert (stopped.code, stopped.out) == (2, "")


def test_a_configuration_cannot_name_a_server(repo, deploy):
    repo.write({"proto-guard.toml": f'against = ["{deploy("server")}"]'})
    result = repo.check()
    assert (result.code, "names a server" in result.err) == (2, True)


def test_a_stale_copy_hides_no_break(repo, deploy):
    against = deploy("set")
    repo.write({**NARROWED, **{f"a/copy/{name}": text for name, text in DEPLOYED.items()}})
    result = repo.check("--against", against)
    assert [finding["path"] for finding in result.findings] == ["api/depot/crate.proto"]
    assert "not its copy a/copy/depot/" in result.err


def test_compare_leaves_the_old_folder_out_of_the_new_one(tmp_path):
    write(tmp_path / "release", DEPLOYED)
    write(tmp_path, {"depot/crate.proto": proto(CRATE)})
    assert guard(tmp_path, "compare", "release", ".", "--format", "json").rules == ["file-deleted"]
    assert "a path is empty" in guard(tmp_path, "compare", "", ".").err


def test_a_json_image_keeps_its_custom_options(tmp_path):
    option = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { string column = 5000; }'
    user = proto('import "option.proto"; message Crate { int64 qty = 1 [(column) = "qty"]; }')
    write(tmp_path, {"api/option.proto": proto(option), "api/crate.proto": user})
    write(tmp_path, {"proto-guard.toml": 'protected_options = ["depot.column"]'})
    cache = {"BUF_CACHE_DIR": str(tmp_path / "cache")}
    assert run(tmp_path, "buf", "build", "api", "-o", "whole.json", env=cache).code == 0
    part = ("--path", "api/crate.proto", "--exclude-imports")
    assert run(tmp_path, "buf", "build", "api", *part, "-o", "part.json", env=cache).code == 0
    assert guard(tmp_path, "compare", "whole.json", "api", "--format", "json").findings == []
    assert "lacks its definition" in guard(tmp_path, "compare", "part.json", "api").err


@pytest.mark.parametrize(("spec", "words"), [("../gone.binpb", "does not exist"), ("localhost:50051", "grpc://")])
def test_a_mistyped_baseline_is_not_taken_for_a_revision(repo, spec, words):
    assert words in repo.check("--against", spec).err
