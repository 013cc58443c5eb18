"""A proto-guard.toml in a project's folder applies to the files below it."""

import pytest
from support import guard, proto

TOML = "proto-guard.toml"
OLD, RENAMED = (proto(f"message Crate {{ int64 {name} = 1; }}") for name in ("qty", "count"))
PATHS = ["shop/a.proto", "shop/inner/b.proto", "shopping/c.proto"]


def refused(repo, *flags):
    return [finding["path"] for finding in repo.check(*flags).findings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop": 'level = "wire"'}, ["shopping/c.proto"]),
        ({"": 'level = "wire"', "shop": 'level = "json"'}, PATHS[:2]),
        ({"shop": 'level = "wire"', "shop/inner": 'level = "source"'}, PATHS[1:]),
        ({"shop": 'level = "wire"', "shop/inner": 'readers = "new"'}, ["shopping/c.proto"]),
        ({"shop": 'exclude = ["/inner", "c.proto"]'}, ["shop/a.proto", "shopping/c.proto"]),
        ({"shop": 'include = ["inner", "../shopping"]'}, ["shop/a.proto", "shopping/c.proto"]),
        ({"shop": '[[override]]\npaths = ["/a.proto"]\nrules.field-renamed = "off"'}, PATHS[1:]),
    ],
)
def test_the_nearest_setting_wins(repo, files, expected):
    repo.commit(dict.fromkeys(PATHS, OLD) | {f"./{folder}/{TOML}": text for folder, text in files.items()})
    repo.write(dict.fromkeys(PATHS, RENAMED))
    assert refused(repo) == expected
    assert guard(repo.root / "shop", "check", "--format", "json").findings == repo.check().findings


def test_flags_win_and_a_chosen_file_stands_alone(repo):
    repo.commit({"shop/a.proto": OLD, f"shop/{TOML}": 'level = "wire"', "ci.toml": ""})
    repo.write({"shop/a.proto": RENAMED})
    assert refused(repo) == []
    assert refused(repo, "--level", "json") == refused(repo, "--config", "ci.toml") == ["shop/a.proto"]


def test_one_that_is_not_staged_lets_no_commit_through(repo):
    repo.commit({"shop/a.proto": OLD})
    repo.write({"shop/a.proto": RENAMED, f"shop/{TOML}": 'level = "wire"'})
    repo.git("add", "shop/a.proto")
    assert (refused(repo), refused(repo, "--staged")) == ([], ["shop/a.proto"])


@pytest.mark.parametrize(
    "text",
    [
        'against = ["HEAD"]',
        'shipped = ["main"]',
        'fail_on = "warning"',
        'allow_removal = "deprecated"',
        'protected_options = ["a.b"]',
        "allow = []",
        'fixtures.dir = "golden"',
    ],
)
def test_a_key_of_the_whole_repository_is_refused(repo, text):
    repo.commit({"shop/a.proto": OLD, f"docs/{TOML}": text})
    assert repo.check().code == 0  # it speaks for no schema
    repo.write({f"shop/{TOML}": text})
    result = repo.check()
    assert result.code == 2 and f"shop/{TOML}: {text.split()[0].partition('.')[0]} can be set only at" in result.err
    repo.write({TOML: 'exclude = ["shop"]'})
    assert repo.check().code == 0


def test_each_project_imports_its_own_dependencies(repo):
    order = proto('import "money.proto";\nmessage Order { lib.Money price = 1; }')
    wide, narrow = (proto(f"message Money {{ {kind} cents = 1; }}", package="lib") for kind in ("int64", "int32"))
    settings = {f"a/{TOML}": 'include = ["../deps/1"]', f"b/{TOML}": 'include = ["../deps/2"]'}
    repo.commit({"a/o.proto": order, "b/o.proto": order, "deps/1/money.proto": wide, "deps/2/money.proto": narrow})
    repo.commit(settings)
    repo.write({f"a/{TOML}": settings[f"b/{TOML}"]})
    assert refused(repo) == ["a/o.proto"]


def test_a_lineage_starts_at_the_projects_folder(repo):
    repo.commit({"shop/v1/a.proto": OLD, f"shop/{TOML}": '[[lineage]]\nversions = ["v*"]'})
    repo.write({"shop/v2/a.proto": RENAMED})
    assert refused(repo) == ["shop/v2/a.proto"]


@pytest.mark.parametrize("key", ["exclude", "include"])
def test_a_project_moves_with_what_it_leaves_out(repo, key):
    repo.commit({"a/a.proto": OLD, "a/draft/d.proto": OLD, f"a/{TOML}": f'roots = ["."]\n{key} = ["draft"]'})
    repo.git("mv", "a", "c")
    assert repo.check()[::2] == (0, "")
