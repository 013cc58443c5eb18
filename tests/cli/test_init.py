"""`proto-guard init`."""

import json
import sys
from fnmatch import fnmatch

import pytest
import yaml
from ci_events import crate
from support import PROJECT, Repo, proto, run, write

from proto_guard.config.load import settings_on_disk
from proto_guard.init.hook import with_entry

CONFIG, HOOKS, WORKFLOW = "proto-guard.toml", ".pre-commit-config.yaml", ".github/workflows/proto-guard.yml"
COMMIT = "1234567890" * 4  # all digits, which YAML would read as a number
ENTRY = "- repo: new\n  hooks:\n    - id: proto-guard\n"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Puts an installer's record of where proto-guard came from first on the path."""

    def install(**record):
        folder = tmp_path / "site" / "proto_guard-0.1.0.dist-info"
        write(folder, {"METADATA": "Name: proto-guard\nVersion: 0.1.0\n", "direct_url.json": json.dumps(record)})
        monkeypatch.syspath_prepend(folder.parent)

    install(url="file:///downloads/proto_guard-0.1.0-py3-none-any.whl", archive_info={})
    return install


def steps(repo):
    return yaml.safe_load(repo.read(WORKFLOW))["jobs"]["proto-guard"]["steps"]


def test_from_init_to_a_refused_merge(repo, installed):
    repo.commit(crate(name="proto/depot.proto"))
    result = Repo(repo.root / "proto").guard("init")
    assert result.code == 0
    assert "git add ../proto-guard.toml" in result.out
    assert "replace OWNER/proto-guard@REVISION" in result.err
    assert run(repo.root, sys.executable, "-m", "pre_commit", "install").code == 0
    assert (repo.root / ".git/hooks/pre-push").exists()
    fields = "int64 qty = 1;\n\n\n\nint64 size = 2;"
    repo.commit(crate(fields, "proto/depot.proto"))
    assert repo.guard("init").out.endswith("next: nothing\n")
    repo.git("checkout", "-qb", "topic")
    repo.commit(crate(f"bool ours = 3;\n{fields}", "proto/depot.proto"))
    repo.git("checkout", "-q", "main")
    repo.commit(crate(f"{fields}\nbool theirs = 3;", "proto/depot.proto"))
    refused = run(repo.root, "git", "merge", "topic")
    assert refused.code == 1
    assert "hook id: proto-guard" in refused.out + refused.err


@pytest.fixture(autouse=True)
def private_pre_commit_home(tmp_path, monkeypatch, plain_environment):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


def test_a_copy_from_github_is_pinned_in_both_files_without_its_credentials(repo, installed):
    installed(url="https://token@github.com/acme/guard.git", vcs_info={"vcs": "git", "commit_id": COMMIT})
    assert repo.guard("init").err == ""
    assert yaml.safe_load(repo.read(HOOKS))["repos"] == [
        {"repo": "https://github.com/acme/guard.git", "rev": COMMIT, "hooks": [{"id": "proto-guard"}]}
    ]
    assert steps(repo)[-1] == {"uses": f"acme/guard@{COMMIT}", "with": {"comment": True}}


def test_a_copy_from_another_host_is_cloned_by_the_workflow(repo, installed):
    installed(url="https://git.example.com/guard", vcs_info={"vcs": "git", "commit_id": COMMIT})
    repo.guard("init")
    _, clone, action = steps(repo)
    assert clone["env"] == {"URL": "https://git.example.com/guard", "COMMIT": COMMIT}
    assert action["uses"].removeprefix("./") in clone["run"]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_local_checkout_stands_for_its_remote_once_pushed(repo, installed, tmp_path, pushed):
    source = Repo.create(tmp_path / "my source")
    commit = source.commit({".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_bytes()})
    source.git("remote", "add", "origin", "git@github.com:acme/guard.git")
    if pushed:
        source.git("update-ref", "refs/remotes/origin/main", commit)
    installed(url=source.root.as_uri(), dir_info={"editable": True})
    result = repo.guard("init")
    (entry,) = yaml.safe_load(repo.read(HOOKS))["repos"]
    assert entry["rev"] == commit
    assert entry["repo"] == ("git@github.com:acme/guard.git" if pushed else source.root.as_posix())
    assert ("only this machine" in result.err) != pushed


def test_it_looks_at_the_repository(repo, installed):
    repo.git("checkout", "-q", "-b", "trunk")
    repo.commit({**crate(), **crate(name="src/third_party/x/x.proto")}, tag="api/v1.0.0")
    repo.guard("init")
    text = repo.read(CONFIG)
    assert 'exclude = ["src/third_party/**"]' in text
    push = yaml.safe_load(repo.read(WORKFLOW))[True]["push"]
    assert (push["branches"][0], push["tags"]) == ("trunk", ["api/v*"])
    for name in ("main", "develop", "release/1", "releases/a/b", "stable-2", "production", "v1.x", "1.2", "v3"):
        assert any(fnmatch(name, pattern) for pattern in push["branches"]), name
    repo.write({CONFIG: text.replace("# shipped", "shipped"), **crate("int32 qty = 1;")})
    assert repo.check().findings[0]["shipped"] == "api/v1.0.0"


def test_buf_yaml_keeps_deciding_the_level(repo, installed):
    repo.commit({**crate(), "buf.yaml": "version: v1\nbreaking:\n  use: [WIRE]\n"})
    repo.guard("init")
    repo.write(crate("int64 renamed = 1;"))
    assert repo.check().code == 0


def test_a_second_run_changes_nothing(repo, installed):
    repo.guard("init")
    repo.commit()
    assert repo.guard("init").out.count("kept") == 3
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "text", "absent"),
    [
        (CONFIG, "mine", None),
        (WORKFLOW, "mine", None),
        (HOOKS, "repos: [unclosed", None),
        ("pyproject.toml", '[tool.proto-guard]\nlevel = "wire"\n', CONFIG),
        (".github/workflows/ci.yaml", "      - uses: acme/proto-guard@v1\n", WORKFLOW),
        (".gitlab-ci.yml", "stages: [test]\n", WORKFLOW),
    ],
)
def test_nothing_is_overwritten_or_shadowed(repo, installed, name, text, absent):
    repo.write({name: text})
    result = repo.guard("init")
    assert result.code == 0
    assert f"{name}: kept" in result.out
    assert repo.read(name) == text
    assert [path for path in (CONFIG, HOOKS, WORKFLOW) if not (repo.root / path).exists()] == (
        [absent] if absent else []
    )


def test_the_hook_joins_an_existing_configuration_in_its_encoding(repo, installed):
    mine = "\ufeff# caf\xe9\r\nrepos:\r\n-   repo: meta  # why\r\n    hooks:\r\n    -   id: identity\r\n"
    repo.write({HOOKS: mine})
    repo.guard("init")
    assert repo.read(HOOKS).startswith(f"{mine}- repo: local\r\n")
    assert run(repo.root, sys.executable, "-m", "pre_commit", "validate-config", HOOKS).code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# only a comment", "# only a comment\nrepos:\n{2}"),
        ("repos: []  # none\nfail_fast: true\n", "repos:  # none\n{2}fail_fast: true\n"),
        ("repos:\n", "repos:\n{2}"),
        ("repos:\n- repo: a", "repos:\n- repo: a\n{0}"),
        ("repos:\n- repo: a\n\n# about ci\nci: 1\n", "repos:\n- repo: a\n{0}\n# about ci\nci: 1\n"),
        ("---\nrepos:\n  - repo: |\n      a\n...\n", "---\nrepos:\n  - repo: |\n      a\n{2}...\n"),
        ("repos: [{repo: a}]\n", None),
        ("just text\n", None),
    ],
)
def test_where_the_entry_goes(before, after):
    indented = ["".join(" " * width + line for line in ENTRY.splitlines(keepends=True)) for width in range(3)]
    assert with_entry(before, ENTRY) == (after and after.format(*indented))


def test_outside_a_repository_nothing_is_written(tmp_path):
    result = Repo(tmp_path).guard("init")
    assert result.code == 2
    assert "not a git repository" in result.err
    assert not list(tmp_path.iterdir())


def schema(package, body="", imports=None):
    return proto(f"{f'import {json.dumps(imports)};' if imports else ''} message M {{ {body} }}", package=package)


def test_it_leaves_out_examples_tests_and_vendors_but_no_product_and_nothing_embedded_in_silence(repo, installed):
    left_out = {
        "examples/hello.proto": schema("acme.examples.hello"),
        "svc/testdata/bad.proto": "not a schema",
        "tests/t.proto": schema("tests"),
        "vendor/mint/coin.proto": schema("mint"),
    }
    judged = {
        "api/a.proto": schema("a", "mint.M coin = 1;", "mint/coin.proto") + 'option go_package = "x/a";',
        "api/b.proto": schema("b", "shared.M it = 1;", "demo/shared.proto") + '// option java_package = "b";',
        "demo/shared.proto": schema("shared", "deep.M it = 1;", "test/deep.proto"),
        "test/deep.proto": schema("deep"),
        "google/example/library.proto": schema("google.example.library"),
        "java/com/example/c.proto": schema("c"),
        "proto/testing/lab.proto": schema("acme.testing"),
        "shop/vendor/v1/v.proto": schema("shop.vendors.v1"),
        "contests/c.proto": schema("contests"),
    }
    repo.commit({**left_out, **judged, "buf.gen.yaml": "plugins:\n  - remote: buf.build/bufbuild/es\n"}, tag="v1.2.0")
    said = repo.guard("init").out
    settings = settings_on_disk(repo.root)
    assert sorted(filter(settings.judges, {**left_out, **judged})) == sorted(judged)
    assert not settings.top.languages
    for words in (
        "9 checked; all compile",
        "vendor/ (vendored, 1 file); api/a.proto imports from it",
        "test/, despite its name: demo/shared.proto imports from it",
        "main; 1 version tag, up to v1.2.0",
        "typescript (from buf.gen.yaml); go (from file options);",
    ):
        assert words in said
    repo.commit({"vendor/mint/coin.proto": schema("mint", "int64 cents = 1;")})
    repo.write({"vendor/mint/coin.proto": schema("mint", "string cents = 1;")})
    assert repo.check().code == 1


def test_it_never_leaves_out_every_schema_and_names_those_that_do_not_compile(repo, installed):
    repo.commit({"examples/a.proto": schema("a"), "tests/b.proto": schema("b", "int32 x = 1; int32 y = 1;")})
    refused = repo.guard("init", "--fixtures")
    assert (refused.code, "tests/b.proto" in refused.err, repo.git("status", "--porcelain")) == (2, True, "")
    result = repo.guard("init")
    assert not settings_on_disk(repo.root).exclude.patterns
    assert "2 checked; 1 cannot be compiled" in result.out
    assert "a commit that changes tests/b.proto is refused" in result.err
    repo.write({"tests/b.proto": schema("b", "int32 x = 1; int32 z = 1;")})
    assert repo.check().code == 2


def test_of_many_schemas_a_sample_is_compiled_and_fixtures_need_a_choice(repo, installed, monkeypatch):
    monkeypatch.setattr("proto_guard.init.survey._MOST_COMPILED", 3)
    monkeypatch.setattr("proto_guard.init.fixtures._MOST_SCHEMAS", 4)
    repo.write({f"p{number}.proto": schema(f"p{number}") for number in range(5)})
    assert "messages = " in repo.guard("init", "--fixtures").err
    assert not (repo.root / CONFIG).exists()
    assert "5 checked; of 3 tried, all compile" in repo.guard("init").out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CONFIG, '# mine\r\n[rules]\r\nfield-renamed = "off"'),
        ("pyproject.toml", '[tool.proto-guard]\nlevel = "wire"\n'),
    ],
)
def test_fixtures_join_a_repository_that_is_set_up(repo, installed, name, text):
    repo.commit({**crate(), name: text, "tests/golden/mine.json": "{}", ".gitignore": "*.fixtures\n"})
    said = repo.guard("init", "--fixtures").out
    assert repo.read(name).startswith(text)
    assert f"git add -f {name} {HOOKS} {WORKFLOW} tests/golden-proto &&" in said
    assert "exclude" not in yaml.safe_load(repo.read(HOOKS))
    repo.write({"test_golden.py": said.split("run with pytest:\n\n")[1].split("\n\nnext:")[0]})
    assert " passed" in run(repo.root, sys.executable, "-m", "pytest", "-q").out.splitlines()[-1]
    assert repo.guard("fixtures", "verify").code == 0
    assert "git add" not in repo.guard("init", "--fixtures").out


def test_an_inline_table_is_not_extended(repo, installed):
    repo.commit({"pyproject.toml": '[tool]\nproto-guard = { level = "wire" }\n'})
    result = repo.guard("init", "--fixtures")
    assert (result.code, "cannot be extended" in result.err, repo.git("status", "--porcelain")) == (2, True, "")


OTHERS = "repos:\n- repo: local\n  hooks:\n  - {id: lint}\n  - {id: slow, stages: [commit]}\n"


@pytest.mark.parametrize(
    ("first", "types", "install", "joins"),
    [
        ("", ["pre-commit", "pre-merge-commit"], "install", True),
        ("default_stages: [pre-commit]\n", ["pre-commit", "pre-merge-commit"], "install", False),
        ("default_install_hook_types: [pre-commit]\n", ["pre-commit"], "-t pre-commit -t pre-merge-commit", True),
    ],
)
def test_other_hooks_join_merges_only_with_a_word_and_never_pushes(repo, installed, first, types, install, joins):
    repo.write({HOOKS: first + OTHERS})
    result = repo.guard("init")
    assert yaml.safe_load(repo.read(HOOKS))["default_install_hook_types"] == types
    assert result.out.endswith(f" {install}\n")
    assert ("will run on merges too, unless their `stages` say otherwise: lint\n" in result.err) == joins
    assert "pushes are not guarded" in result.err


def test_it_says_what_would_keep_the_hook_from_running(repo, installed):
    repo.write({HOOKS: "repos:\n- repo: x\n  hooks:\n  - {id: proto-guard, stages: [pre-commit, pre-push]}\n"})
    repo.git("config", "core.hooksPath", ".husky")
    result = repo.guard("init")
    assert "`stages` leave out pre-merge-commit;" in result.err
    assert "core.hooksPath" in result.err
    assert "pre-commit install" not in result.out


def test_aliases_are_not_expanded_without_end(repo, installed):
    text = "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
    repo.write({HOOKS: text})
    assert "with its aliases expanded" in repo.guard("init").err
    assert repo.read(HOOKS) == text


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("git+https://bot:SE@CRET@example.com/guard?token=CRET#CRET", "https://example.com/guard"),
        ("ssh://bot:SE%40CRET@example.com/guard", "ssh://example.com/guard"),
        ("SECRET@example.com:acme/guard", "example.com:acme/guard"),
    ],
)
def test_no_form_of_url_brings_its_credentials(repo, installed, url, written):
    installed(url=url, vcs_info={"vcs": "git", "commit_id": COMMIT})
    result = repo.guard("init")
    assert yaml.safe_load(repo.read(HOOKS))["repos"][0]["repo"] == steps(repo)[1]["env"]["URL"] == written
    assert "CRET" not in result.out + result.err + repo.read(HOOKS) + repo.read(WORKFLOW)
