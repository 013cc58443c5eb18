"""Schemas that an older protoc or protobuf.js accepts are judged."""

import pytest
from support import proto

CRATE = "message Crate { optional int64 qty = 1; }"


def narrow(repo, path="depot.proto"):
    repo.write({path: repo.read(path).replace("int64", "int32")})
    return repo.check()


@pytest.mark.parametrize(
    "legacy",
    [
        "option php_generic_services = true;",
        "option javanano_use_deprecated_package = true;",
        "enum Grade { G1_2 = 1; G12 = 2; } message Lid { optional Grade grade = 1; }",
    ],
)
def test_what_an_older_protoc_took_is_judged_at_its_place(repo, legacy):
    repo.commit({"depot.proto": proto(f"{legacy}\n{CRATE}", "proto2")})
    [finding] = narrow(repo).findings
    assert (finding["rule"], finding["line"], finding["column"]) == ("field-type-changed", 4, 26)


def test_a_misspelt_option_is_still_an_error(repo):
    repo.commit({"depot.proto": proto(CRATE)})
    repo.write({"depot.proto": proto("option php_generic_service = true;" + CRATE)})
    assert repo.check().code == 2


def test_imports_relative_to_the_importer_may_reach_one_file_by_several_names(repo):
    repo.commit(
        {
            "common/lid.proto": proto("message Lid { } message Cap { }"),
            "common/box.proto": proto('import "lid.proto"; message Box { Lid lid = 1; }'),
            "common/bag.proto": proto('import "./lid.proto"; message Bag { Lid lid = 1; }'),
            "api/depot.proto": proto(
                'import "../common/lid.proto"; import "../common/box.proto"; import "../common/bag.proto"; '
                "message Crate { int64 qty = 1; Lid lid = 2; Box box = 3; Bag bag = 4; }"
            ),
        }
    )
    repo.write({"api/depot.proto": repo.read("api/depot.proto").replace("Lid lid", "Cap lid")})
    assert repo.check("--level", "wire", "--all").findings == []
    assert narrow(repo, "api/depot.proto").findings[0]["column"] == 107


def test_deleting_a_file_that_is_imported_by_a_relative_path_is_an_error(repo):
    importer = proto('import "../common/lid.proto"; message Crate { Lid lid = 1; }')
    repo.commit({"common/lid.proto": proto("message Lid { }"), "api/depot.proto": importer})
    repo.write({"common/lid.proto": None})
    assert "common/lid.proto is gone" in repo.check().err


def test_the_remedy_for_a_broken_import_that_is_excluded_works(repo):
    files = {"vendor/lid.proto": proto("message Lid { Hinge hinge = 1; }"), "proto-guard.toml": 'exclude = ["vendor"]'}
    repo.commit({**files, "depot.proto": proto(f'import "vendor/lid.proto"; {CRATE}')})
    assert "list the files that import it under `exclude`" in narrow(repo).err
    repo.write({"proto-guard.toml": 'exclude = ["vendor", "depot.proto"]'})
    assert repo.check().code == 0
