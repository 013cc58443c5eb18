"""An edition whose defaults are not known is refused as such, wherever it turns up."""

import json

import pytest
from support import guard, proto, write

CRATE = "message Crate { int64 qty = 1; }"


def is_refused(result, name):
    return result.code == 2 and f"uses {name}" in result.err and "too old" in result.err


@pytest.mark.parametrize("year", ["2026", "2031"])
@pytest.mark.parametrize("side", ["old", "new"])
def test_a_later_edition_is_not_taken_for_a_broken_schema(repo, year, side):
    years = {"old": "2023", "new": "2023", side: year}
    repo.commit({"depot.proto": proto(CRATE, years["old"])})
    repo.write({"depot.proto": proto(CRATE.replace("int64", "string"), years["new"])})
    assert is_refused(repo.check(), f"edition {year}")


def test_the_remedy_for_an_imported_file_of_a_later_edition_works(repo):
    repo.commit({"lid.proto": proto("", "2026"), "other.proto": proto("")})
    repo.write({"depot.proto": proto('import "lid.proto";'), "other.proto": proto(CRATE)})
    assert is_refused(repo.check(), "edition 2026")
    repo.write({"proto-guard.toml": 'exclude = ["lid.proto", "depot.proto"]'})
    assert repo.check().code == 0


@pytest.mark.parametrize("year", ["2022", "2025"])
def test_an_edition_that_never_existed_is_a_mistake_that_can_be_corrected(repo, year):
    repo.commit({"depot.proto": proto(CRATE, "2023")})
    repo.write({"depot.proto": proto(CRATE, year)})
    assert "correct the schema" in repo.check().err
    repo.commit()
    repo.write({"depot.proto": proto(CRATE, "2023")})
    assert repo.check().code == 0


@pytest.mark.parametrize(
    ("edition", "name"),
    [("EDITION_2026", "edition 2026"), ("EDITION_UNSTABLE", "edition UNSTABLE"), ("EDITION_2031", "a later edition")],
)
def test_a_descriptor_of_a_later_edition_is_not_given_the_defaults_of_2024(tmp_path, edition, name):
    file = {"name": "depot.proto", "package": "depot", "syntax": "editions", "edition": edition}
    write(tmp_path, {"set.json": json.dumps({"file": [file]}), "depot.proto": proto("", "2024")})
    assert is_refused(guard(tmp_path, "compare", "set.json", "depot.proto"), name)
    assert is_refused(guard(tmp_path, "compare", "depot.proto", "set.json"), name)
