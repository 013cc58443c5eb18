"""An edit to a file that is not judged counts where a judged field or RPC holds its type."""

import pytest
from support import Repo, proto

HINGE = "message Hinge { int64 width = 1; } message Unused { int64 qty = 1; }"
FILES = {
    "lib/hinge.proto": proto(HINGE, package="parts"),
    "lib/lid.proto": proto('import "hinge.proto"; message Lid { Hinge hinge = 1; }', package="parts"),
    "depot.proto": proto('import "lid.proto"; message Crate { parts.Lid lid = 1; }'),
    "yard.proto": proto('import "depot.proto"; message Yard { Crate crate = 1; }'),
}


@pytest.mark.parametrize("setting", ["exclude", "include"])
def test_a_break_deep_in_an_embedded_type_is_reported_once_with_a_witness(repo, setting):
    repo.commit({**FILES, "proto-guard.toml": f'{setting} = ["lib"]'})
    repo.write({"lib/hinge.proto": FILES["lib/hinge.proto"].replace("int64 width", "int32 width")})
    [finding] = repo.check().findings
    assert (finding["symbol"], finding["level"], finding["path"]) == ("depot.Crate.lid", "wire", "depot.proto")
    assert "width changed from int64 to int32" in finding["message"]
    assert finding["witness"]
    assert repo.guard("accept", "--reason", "agreed").code == 0
    assert repo.check().code == 0
    repo.commit()
    repo.write({"lib/hinge.proto": FILES["lib/hinge.proto"].replace("int64 width", "string width")})
    assert repo.check().code == 1


@pytest.mark.parametrize(("old", "new"), [("int64 qty", "string qty"), ("width = 1;", "width = 1; bool oiled = 2;")])
def test_a_safe_edit_or_one_to_a_type_that_nothing_holds_passes(repo, old, new):
    repo.commit({**FILES, "proto-guard.toml": 'exclude = ["lib"]'})
    repo.write({"lib/hinge.proto": FILES["lib/hinge.proto"].replace(old, new)})
    assert repo.check().findings == []


def test_a_submodule_update_that_breaks_a_request_blocks(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"hinge.proto": FILES["lib/hinge.proto"]})
    repo.git("submodule", "add", library.root.as_uri(), "lib")
    service = 'import "hinge.proto"; message Done { } service Dock { rpc Fit(parts.Hinge) returns (Done); }'
    repo.commit({"depot.proto": proto(service)})
    Repo(repo.root / "lib").commit({"hinge.proto": FILES["lib/hinge.proto"].replace("int64", "int32")})
    assert repo.check().rules == ["rpc-request-changed"]
    assert repo.check("--staged").rules == []
    repo.git("add", "lib")
    assert repo.check("--staged").rules == ["rpc-request-changed"]

    repo.commit()
    without = repo.clone(tmp_path / "clone").check("--against", "HEAD~", "--fail-on", "warning")
    assert (without.code, "git submodule update --init" in without.err) == (1, True)
