"""Imports are found with no configuration, or the message says how to provide them."""

import os
import sys

import pytest
from protoc_here import protoc
from support import Repo, proto, write

BREAK = ["field-type-changed"]


def crate(name, kind="int64", field="common.Id id = 2;", package="depot"):
    return proto(f'import "{name}";\nmessage Crate {{ {kind} qty = 1; {field} }}', package=package)


def common(body="message Id { }"):
    return proto(body, package="common")


def narrowed(repo, path, *flags):
    repo.write({path: repo.read(path).replace("int64 qty", "int32 qty")})
    return repo.check(*flags)


@pytest.mark.parametrize(
    ("importer", "imported", "name"),
    [
        ("depot.proto", "id.proto", "id.proto"),
        ("proto/depot/depot.proto", "proto/common/id.proto", "common/id.proto"),
        ("a/src/main/proto/depot.proto", "b/src/main/proto/common/id.proto", "common/id.proto"),
        ("api/depot.proto", "api/id.proto", "id.proto"),
        ("api/depot.proto", "third_party/x/y/common/id.proto", "common/id.proto"),
        ("api/depot.proto", "api/common/id.proto", "example.com/org/project/api/common/id.proto"),
        ("api/depot.proto", "types/id.proto", "project/types/id.proto"),
        ("api/v1/id.proto", "id.proto", "id.proto"),
    ],
)
def test_layouts(repo, importer, imported, name):
    repo.commit({importer: crate(name), imported: common()})
    assert narrowed(repo, importer).rules == BREAK


def test_verbose_shows_the_roots(repo):
    repo.commit({"a/proto/depot.proto": crate("common/id.proto"), "b/proto/common/id.proto": common()})
    assert "import roots: a/proto, b/proto" in narrowed(repo, "a/proto/depot.proto", "--verbose").err


def test_nearest_file_of_a_name_wins_and_clashes_do_not_matter(repo):
    for service, name in (("a", "Id"), ("b", "Key")):
        repo.write({f"{service}/proto/depot.proto": crate("id.proto", field=f"common.{name} id = 2;")})
        repo.write({f"{service}/proto/id.proto": common(f"message {name} {{ }}")})
    repo.commit({"testdata/broken.proto": "on purpose"})
    narrowed(repo, "a/proto/depot.proto")
    for flags in ((), ("--all",)):
        findings = narrowed(repo, "b/proto/depot.proto", *flags).findings
        assert [finding["path"] for finding in findings] == ["a/proto/depot.proto", "b/proto/depot.proto"]
    assert "testdata/broken.proto was not checked" in repo.check("--all").err


def test_many_files_that_define_one_name(repo):
    repo.commit({f"v{n}.proto": proto("message Crate { int64 qty = 1; }") for n in range(9)})
    repo.write({f"v{n}.proto": proto("message Crate { int32 qty = 1; }") for n in range(9)})
    assert repo.check().rules == BREAK * 9


def test_a_true_tie_names_both_and_the_remedy_works(repo):
    repo.commit(
        {"c/depot.proto": crate("id.proto"), "a/id.proto": common(), "b/id.proto": common("message Id { bool b = 1; }")}
    )
    result = narrowed(repo, "c/depot.proto")
    assert result.code == 2
    assert "a/id.proto or b/id.proto" in result.err
    assert repo.check("-I", "a").rules == BREAK


def test_identical_copies_are_no_tie(repo):
    repo.commit({"c/depot.proto": crate("id.proto"), "a/id.proto": common(), "b/id.proto": common()})
    assert narrowed(repo, "c/depot.proto").rules == BREAK


def test_an_import_that_now_means_another_file_is_compared(repo):
    repo.commit({"a/depot.proto": crate("id.proto"), "id.proto": common("message Id { int64 n = 1; }")})
    repo.write({"a/id.proto": common("message Id { string n = 1; }")})
    assert [(it["symbol"], it["level"]) for it in repo.check().findings] == [("depot.Crate.id", "wire")]


def test_submodule_is_read_as_each_side_pins_it(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"proto/common/id.proto": common()})
    repo.git("submodule", "add", library.root.as_uri(), "lib")
    repo.commit({"depot.proto": crate("common/id.proto")})
    Repo(repo.root / "lib").commit({"proto/common/id.proto": common("message Key { }")})
    repo.write({"depot.proto": crate("common/id.proto", field="common.Key id = 2;")})
    assert [finding["change"] for finding in repo.check().findings] == ["common.Id -> common.Key"]

    clone = repo.clone(tmp_path / "clone")
    assert "git submodule update --init" in narrowed(clone, "depot.proto", "--verbose").err
    clone.git("submodule", "update", "--init")
    assert clone.check().rules == BREAK


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_links_to_files_and_folders(repo):
    repo.write({"shared/id.proto": common("message Id { int64 qty = 1; }"), "a/depot.proto": crate("linked/id.proto")})
    repo.write({"b/depot.proto": crate("alias.proto")})
    os.symlink("../shared", repo.root / "a/linked")
    os.symlink("../shared/id.proto", repo.root / "b/alias.proto")
    os.symlink("loop.proto", repo.root / "loop.proto")
    repo.commit()
    assert [finding["path"] for finding in narrowed(repo, "shared/id.proto").findings] == ["shared/id.proto"]
    narrowed(repo, "a/depot.proto")
    assert narrowed(repo, "b/depot.proto").rules == BREAK * 3


@pytest.mark.parametrize("folder", ["vendor", ".cache/x", "node_modules/pkg"])
def test_ignored_folders_are_importable(repo, folder):
    repo.commit(
        {
            ".gitignore": folder.split("/")[0],
            "depot.proto": crate("common/id.proto"),
            f"{folder}/common/id.proto": common(),
        }
    )
    assert narrowed(repo, "depot.proto").rules == BREAK


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("google/protobuf/timestamp.proto", "google.protobuf.Timestamp"),
        ("google/api/httpbody.proto", "google.api.HttpBody"),
        ("google/rpc/status.proto", "google.rpc.Status"),
        ("google/type/money.proto", "google.type.Money"),
        ("google/longrunning/operations.proto", "google.longrunning.Operation"),
        ("google/iam/v1/policy.proto", "google.iam.v1.Policy"),
    ],
)
def test_googles_definitions_resolve_offline(repo, name, kind):
    repo.commit({"depot.proto": crate(name, field=f"{kind} other = 2;")})
    result = narrowed(repo, "depot.proto")
    assert (result.rules, result.err) == (BREAK, "")


@pytest.mark.parametrize("ignored", ["", "third_party"])
def test_a_vendored_copy_wins(repo, ignored):
    vendored = {"third_party/google/type/money.proto": proto("message Coin { }", package="google.type")}
    repo.commit(
        {
            ".gitignore": ignored,
            "depot.proto": crate("google/type/money.proto", field="google.type.Coin c = 2;"),
            **vendored,
        }
    )
    assert narrowed(repo, "depot.proto").rules == BREAK


OPTIONS = """import "buf/validate/validate.proto"; import "gogoproto/gogo.proto"; import "google/api/annotations.proto";
option (gogoproto.marshaler_all) = true;
message Crate {
  option (buf.validate.message).cel = { id: "a;b", expression: "this.x[0] > 1" };
  string a = 2 [(buf.validate.field).string = { in: ["x", "]"] }, json_name = "A", (gogoproto.nullable) = false];
  string b = 3 [deprecated = true, (gogoproto.nullable) = false, json_name = "B"];
  string c = 4 [(gogoproto.nullable) = false, (buf.validate.field).required = true]; int64 qty = 1;
}
service Dock { rpc Get(Crate) returns (Crate) { option (google.api.http).get = "/v1/a"; option (gogoproto.x) = 1; } }"""


def test_a_file_is_judged_without_the_definitions_of_its_options(repo):
    repo.commit({"depot.proto": proto(OPTIONS)})
    repo.write({"depot.proto": proto(OPTIONS.replace('"A"', '"Z"').replace("/v1/a", "/v1/b"))})
    result = narrowed(repo, "depot.proto")
    assert result.rules == ["field-json-name-changed", "field-type-changed", "http-route-changed"]
    assert (result.findings[1]["line"], result.findings[1]["column"]) == (9, 86)
    assert "buf/validate/validate.proto, gogoproto/gogo.proto" in repo.check("--verbose").err


def test_another_librarys_file_of_that_name_is_not_taken_for_the_import(repo):
    body = 'import "validate/validate.proto"; message Crate { int64 qty = 1 [(validate.rules).int64.gt = 0]; }'
    repo.commit({"api/depot.proto": proto(body), "x/buf/validate/validate.proto": proto("", package="buf.validate")})
    result = narrowed(repo, "api/depot.proto", "--verbose")
    assert result.rules == BREAK
    assert "import not found: validate/validate.proto" in result.err


def test_a_missing_import_is_not_bound_to_a_neighbour_with_the_same_last_folder(repo):
    meta = 'import "k8s.io/meta/v1/generated.proto"; message Job { k8s.io.meta.v1.Time at = 1; int64 qty = 2; }'
    files = {f"batch/{it}/generated.proto": proto(meta, package=f"k8s.io.batch.{it}") for it in ("v1", "v2")}
    repo.commit(files)
    result = narrowed(repo, "batch/v2/generated.proto", "--verbose")
    assert result.rules == BREAK
    assert "import not found: k8s.io/meta/v1/generated.proto" in result.err


def test_a_bare_import_is_not_bound_to_an_unrelated_namesake(repo):
    hidden = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { bool hidden = 50001; }'
    plugins = 'import "options.proto"; option (bus.fanout) = true; message Crate { int64 qty = 1; }'
    both = 'import "audit/options.proto"; message Lid { int32 id = 1 [(audit.hidden) = true]; }'
    repo.commit({"audit/options.proto": proto(hidden, package="audit"), "a/depot.proto": proto(plugins)})
    repo.commit({"b/depot.proto": proto(plugins + both, package="yard")})
    narrowed(repo, "a/depot.proto")
    assert narrowed(repo, "b/depot.proto").rules == BREAK * 2


@pytest.mark.parametrize("package", ["common", ""])
def test_a_bare_import_finds_a_file_in_another_folder_whose_names_it_uses(repo, package):
    field = f"{package}.Id id = 2;"
    library = proto("message Id { } message Key { }", package=package)
    repo.commit({"lib/id.proto": library, "api/depot.proto": crate("id.proto", field=field)})
    repo.write({"api/depot.proto": crate("id.proto", field=field.replace("Id", "Key"))})
    assert repo.check("--level", "wire").findings == []


def test_included_folders_are_not_judged(repo):
    repo.commit(
        {
            "proto-guard.toml": 'include = ["lib"]',
            "depot.proto": crate("id.proto"),
            "lib/id.proto": common("message Id { } message Unused { int64 qty = 1; }"),
        }
    )
    assert narrowed(repo, "lib/id.proto").findings == []


@pytest.mark.parametrize("name", ["../secret.proto", "/secret.proto", "a/../../secret.proto"])
def test_an_import_cannot_leave_the_roots(repo, tmp_path, name):
    write(tmp_path, {"secret.proto": common()})
    repo.write({"depot.proto": crate(name)})
    result = repo.check()
    assert result.code == 2
    assert name in result.err


def test_imports_in_comments_and_strings_are_not_imports(repo):
    body = '// import "a.proto";\n/* import "b.proto"; */ option java_package = "import \'c.proto\';";\n'
    repo.commit(
        {
            "depot.proto": proto(body + "import/**/'id' \".proto\"; message Crate { int64 qty = 1; common.Id i = 2; }"),
            "id.proto": common(),
        }
    )
    result = narrowed(repo, "depot.proto")
    assert (result.rules, result.err) == (BREAK, "")


def test_an_import_cycle_is_a_compile_error(repo):
    repo.write({"a.proto": proto('import "b.proto";'), "b.proto": proto('import "a.proto";')})
    result = repo.check()
    assert result.code == 2
    assert "recursively imports itself" in result.err


def test_an_untracked_environment_is_not_judged(repo):
    repo.commit({"depot.proto": proto("message Crate { int64 qty = 1; }")})
    repo.write({"env/lib/site-packages/x/broken.proto": "nonsense"})
    assert narrowed(repo, "depot.proto").rules == BREAK


@pytest.mark.parametrize("earlier", ["", 'roots = ["old"]'])
def test_a_configured_root_that_moved(repo, earlier):
    repo.commit({"proto-guard.toml": earlier, "old/depot.proto": crate("id.proto"), "old/id.proto": common()})
    repo.git("mv", "old", "new")
    renamed = {
        "new/depot.proto": crate("id.proto", field="common.Key id = 2;"),
        "new/id.proto": common("message Key { }"),
    }
    repo.write({"proto-guard.toml": 'roots = ["new"]', **renamed})
    result = repo.check()
    assert ("type-renamed" in result.rules, result.err) == (True, "")


def test_a_long_chain_of_public_imports(repo):
    chain = {f"link{n}.proto": proto(f'import public "link{n + 1}.proto";') for n in range(500)}
    repo.commit({**chain, "link500.proto": common(), "depot.proto": crate("link0.proto")})
    assert narrowed(repo, "depot.proto").rules == BREAK


def test_a_baseline_borrows_an_import_that_is_vendored_now(repo):
    repo.commit({"depot.proto": crate("common/id.proto")})
    repo.write({"third_party/common/id.proto": common()})
    assert narrowed(repo, "depot.proto").rules == BREAK


def test_correcting_a_new_files_import_is_a_repair(repo):
    repo.commit({"depot.proto": crate("idd.proto"), "id.proto": common()})
    repo.write({"depot.proto": crate("id.proto")})
    assert repo.check().code == 0


def test_stale_build_output_is_not_imported(repo):
    sources = {"api-proto/src/depot.proto": crate("id.proto"), "common/src/id.proto": common()}
    repo.commit({".gitignore": "build/", "api-proto/build/extracted/id.proto": common(), **sources})
    repo.write({"common/src/id.proto": common("enum Id { ID_NONE = 0; }")})
    assert "field-type-changed" in repo.check("--level", "wire").rules
    repo.write({"common/src/id.proto": None, "common/src/key.proto": common()})
    assert "common/src/id.proto is gone" in repo.check().err


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_to_a_file_of_another_ending(repo):
    repo.write({"depot.in": proto("message Crate { int64 qty = 1; }")})
    os.symlink("depot.in", repo.root / "depot.proto")
    repo.commit()
    assert narrowed(repo, "depot.in").rules == BREAK


def test_an_installed_file_copes_with_older_vendored_options(repo):
    older = proto("", package="google.api")
    importer = crate("google/longrunning/operations.proto", field="google.longrunning.Operation o = 2;")
    repo.commit(
        {
            "depot.proto": importer,
            "vendor/google/api/field_behavior.proto": older,
            "vendor/google/api/client.proto": older,
        }
    )
    assert narrowed(repo, "depot.proto").rules == BREAK


def test_one_file_under_two_names_is_explained(repo):
    repo.write({"proto/id.proto": common(), "proto/depot.proto": proto('import "id.proto"; import "proto/id.proto";')})
    assert "imported under two names, id.proto and proto/id.proto" in repo.check().err


def test_a_file_may_share_the_name_of_a_missing_import(repo):
    repo.commit({"proto/validate/validate.proto": crate("validate/validate.proto", field="")})
    assert narrowed(repo, "proto/validate/validate.proto").rules == BREAK


def test_a_submodule_update_reaches_its_importers(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"common/id.proto": common()})
    repo.git("submodule", "add", library.root.as_uri(), "lib")
    repo.commit({"depot.proto": crate("common/id.proto")})
    Repo(repo.root / "lib").commit({"common/id.proto": common("enum Id { ID_NONE = 0; }")})
    repo.git("add", "lib")
    assert repo.check().rules == repo.check("--staged").rules == BREAK


def test_a_new_descriptor_set_reaches_its_importers(repo, tmp_path):
    def describe(body):
        write(tmp_path, {"id.proto": common(body)})
        protoc(tmp_path, "-I.", f"-o{repo.root}/deps.binpb", "id.proto")

    describe("message Id { }")
    repo.commit({"proto-guard.toml": 'include = ["deps.binpb"]', "depot.proto": crate("id.proto")})
    describe("enum Id { ID_NONE = 0; }")
    assert repo.check().rules == BREAK


def test_releases_that_differ_only_in_a_dependency_are_both_compared(repo, tmp_path):
    repo.write({"proto-guard.toml": 'include = ["deps.binpb"]', "depot.proto": crate("id.proto")})
    for tag, body in (("v1", "message Id { }"), ("v2", "enum Id { ID_NONE = 0; }"), (None, "message Id { }")):
        write(tmp_path, {"id.proto": common(body)})
        protoc(tmp_path, "-I.", f"-o{repo.root}/deps.binpb", "id.proto")
        repo.commit(tag=tag)
    assert [finding["baselines"] for finding in repo.check("--against", "tags:v*").findings] == [["v2"]]
