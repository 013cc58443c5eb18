"""Each side is read with its own settings, so a change to them alone can change the schemas."""

import pytest
from support import guard, proto, write

TOML, BUF = "proto-guard.toml", "buf.yaml"
STAGED = {"GIT_INDEX_FILE": ".git/index"}
WIDE, NARROW = (proto(f"message Money {{ {kind} cents = 1; }}", package="lib") for kind in ("int64", "int32"))
FILES = {
    "app/order.proto": proto('import "money.proto";\nmessage Order { lib.Money price = 1; }'),
    "v1/money.proto": WIDE,
    "copy/money.proto": WIDE,
    "v2/money.proto": NARROW,
}


def stage(repo, file, text, folder):
    repo.write({file: text.replace("@", folder)})
    repo.git("add", "-A")
    return repo.guard("hook", env=STAGED)


@pytest.mark.parametrize("file", [TOML, "pyproject.toml"])
def test_the_importers_are_judged(repo, file):
    text = '[tool.proto-guard]\nroots = ["@"]'.removeprefix("[tool.proto-guard]\n" if file == TOML else "")
    repo.commit({**FILES, file: text.replace("@", "v1")})
    harmless = stage(repo, file, text, "copy")
    assert (harmless.code, harmless.err) == (0, "")
    result = stage(repo, file, text, "v2")
    assert (result.code, result.err) == (1, "") and "depot.Order.price" in result.out
    assert repo.check().findings == repo.check("--all").findings
    repo.commit()
    assert repo.check("--against", "HEAD~1").code == 1


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (TOML, 'roots = ["app", "@"]'),
        (TOML, 'include = ["@"]'),
        (BUF, "version: v2\nmodules: [{path: app}, {path: @}]"),
    ],
)
def test_another_version_of_a_dependency_is_a_change_to_what_holds_its_types(repo, file, text):
    repo.commit({**FILES, file: text.replace("@", "v1")})
    if file == TOML:
        assert stage(repo, file, text, "copy").code == 0
    result = stage(repo, file, text, "v2")
    assert result.code == 1 and "depot.Order.price" in result.out
    repo.commit()
    assert repo.check().code == 0


def test_a_dependency_that_is_new_here_is_not_lent_to_the_baseline(repo):
    repo.commit({"app/order.proto": FILES["app/order.proto"], "v1/money.proto": WIDE})
    repo.write({"v2/money.proto": NARROW, TOML: 'include = ["v2"]'})
    assert [it["symbol"] for it in repo.check().findings] == ["depot.Order.price"]


def test_settling_a_tie_is_no_change(repo):
    repo.commit(FILES)
    repo.write({TOML: 'roots = ["v2"]'})
    assert repo.check()[::2] == (0, "")


ONE_MODULE = "version: v2\nmodules:\n- path: other"
CART = {"proto/shop/cart.proto": proto("message Cart { int64 cents = 1; }", package="shop")}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (TOML, 'roots = ["@"]'),
        (BUF, "version: v2\nmodules: [{path: @}]"),
        (BUF, "version: v1beta1\nbuild: {roots: [@]}"),
        ("buf.work.yaml", "version: v1\ndirectories: [@]"),
    ],
)
def test_a_new_root_changes_import_names(repo, file, text):
    repo.commit(CART)
    assert stage(repo, file, text, "proto/shop").code == 0  # what was inferred before was only a guess
    repo.commit()
    repo.git("switch", "-qc", "topic")
    assert stage(repo, file, text, "proto").code == 1
    [finding] = repo.check().findings
    assert (finding["rule"], finding["change"]) == ("file-moved", '"cart.proto" -> "shop/cart.proto"')
    assert repo.check("--level", "package").code == 0
    repo.guard("accept", "--reason", "nobody imports it")
    assert repo.check().code == 0


def test_a_root_that_moves_with_its_files_or_is_no_longer_named_changes_nothing(repo):
    repo.commit({**CART, BUF: "version: v2\nmodules: [{path: proto/shop}]"})
    repo.write({BUF: None})
    assert repo.check()[::2] == (0, "")
    repo.git("mv", "proto", "api")
    repo.write({BUF: "version: v2\nmodules: [{path: api/shop}]"})
    assert (repo.check().findings, repo.check().err) == ([], "")


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("version: v1", "version: v1\nbuild: {excludes: [proto/shop]}", ["file-deleted"]),
        ("version: v2", "version: v2\nmodules: [{path: ., includes: [other]}]", ["file-deleted"]),
        (f"{ONE_MODULE}\n- path: proto", ONE_MODULE, ["file-deleted"]),
        ("version: v1", "version: v1\nbreaking: {ignore: [proto/shop]}", []),
        (None, "version: v1\nbuild: {excludes: [proto/shop]}", []),
    ],
)
def test_a_file_that_buf_no_longer_builds_is_deleted(repo, before, after, rules):
    repo.commit({**CART, "other/a.proto": proto("")} | ({BUF: before} if before else {}))
    repo.write({BUF: after})
    assert repo.check().rules == repo.check("--all").rules == rules
    repo.write({TOML: 'exclude = ["proto"]'})
    assert repo.check().rules == []


def test_compare_reads_each_folder_with_its_own_settings(tmp_path):
    for side, version in (("old", "v1"), ("new", "v2")):
        write(tmp_path / side, {**FILES, TOML: f'include = ["{version}"]'})
    assert guard(tmp_path, "compare", "old", "new").code == 1
    assert guard(tmp_path, "compare", "new", "new").code == 0
