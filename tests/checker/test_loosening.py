"""A change that gets past the check by loosening the settings is told so, by the setting's name."""

import re
import sys

import pytest
from ci_events import Server
from support import proto, run

TOML, BUF = "proto-guard.toml", "buf.yaml"
OLD = proto("message Crate { int64 qty = 1; }")
RENAMED, WIDER = OLD.replace("qty", "count"), proto("message Crate { int64 qty = 1; bool more = 2; }")
HIDING = {"api/a.proto": RENAMED, TOML: 'level = "wire"\n'}


def loosened(result):
    assert result.code == 0, result.out + result.err
    return sorted(re.findall(r"(\S+): this change loosens `(.*?)`", result.err))


@pytest.mark.parametrize(
    ("file", "before", "after", "named"),
    [
        (TOML, "", 'exclude = ["api/**"]', ["exclude"]),
        (TOML, "", 'include = ["api"]', ["include"]),
        (TOML, None, 'level = "wire"', ["level"]),
        (TOML, "", '[rules]\nfield-renamed = "warning"\nrpc-deleted = "off"', ["rules.field-renamed"]),
        (TOML, "", 'readers = "new"\n[[override]]\npaths = ["api"]\nlevel = "wire"', ["override"]),
        (TOML, "", 'level = "wire"\nexclude = ["api"]', ["exclude", "level"]),
        (
            TOML,
            'fail_on = "warning"\n[rules]\nfield-renamed = "warning"',
            "rules.field-renamed = 'warning'",
            ["fail_on"],
        ),
        (TOML, "", 'against = ["latest:none*"]', ["against"]),
        (TOML, "", 'shipped = ["tags:v*"]', ["shipped"]),
        ("pyproject.toml", "[tool.other]", '[tool.proto-guard]\nlevel = "wire"', ["level"]),
        (BUF, "version: v2", "version: v2\nbreaking: {use: [WIRE], except: [FILE_NO_DELETE]}", ["breaking.use"]),
        (BUF, "version: v1", "version: v1\nbreaking: {ignore: [api]}", ["breaking.ignore"]),
        (BUF, None, "version: v2\nmodules: [{path: other}]", ["modules"]),
        ("api/buf.yaml", None, "version: v1\nbreaking: {use: [WIRE]}", ["breaking.use"]),
        (f"api/{TOML}", None, 'level = "wire"', ["level"]),
        (f"api/{TOML}", 'readers = "new"', 'readers = "new"\nexclude = ["a.proto"]', ["exclude"]),
    ],
)
def test_it_names_the_setting_and_its_file(repo, file, before, after, named):
    repo.commit({"other/b.proto": proto("")}, tag="v1")
    repo.commit({"api/a.proto": OLD} | ({} if before is None else {file: before}))
    repo.write({"api/a.proto": WIDER, file: after})
    assert loosened(repo.check()) == []
    repo.write({"api/a.proto": RENAMED})
    assert loosened(repo.check()) == [(file, name) for name in named]
    repo.git("add", "-A")
    assert loosened(repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"})) == [(file, name) for name in named]


def test_a_deleted_configuration(repo):
    repo.commit({"api/a.proto": OLD, TOML: 'level = "source"', BUF: "version: v2\nbreaking: {use: [WIRE]}"})
    repo.write({"api/a.proto": RENAMED, TOML: None})
    assert "proto-guard.toml: this change loosens `level` by deleting" in repo.check().err


def test_settings_that_hide_a_break_only_together(repo):
    repo.commit({"api/a.proto": OLD, TOML: 'fail_on = "warning"'})
    repo.write({"api/a.proto": RENAMED, TOML: 'exclude = ["x"]\n[rules]\nfield-renamed = "warning"'})
    assert loosened(repo.check()) == [(TOML, "fail_on"), (TOML, "rules.field-renamed")]


OPTION = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { bool secret = 50000; }'


@pytest.mark.parametrize(
    ("old", "new", "before", "after", "named"),
    [
        (
            "int64 a = 1 [deprecated = true];",
            'reserved 1; reserved "a";',
            "",
            'allow_removal = "deprecated"',
            "allow_removal",
        ),
        ("int32 a = 1;", "int64 a = 1;", 'level = "wire"', 'level = "wire"\nreaders = "new"', "readers"),
        (
            "bool a = 1 [(secret) = true];",
            "bool a = 1;",
            'protected_options = ["depot.secret"]',
            "",
            "protected_options",
        ),
    ],
)
def test_settings_that_need_their_own_kind_of_break(repo, old, new, before, after, named):
    repo.commit({"a.proto": proto(f"{OPTION} message A {{ {old} }}"), TOML: before})
    repo.write({"a.proto": proto(f"{OPTION} message A {{ {new} }}"), TOML: after})
    assert loosened(repo.check()) == [(TOML, named)]


def test_a_dropped_lineage(repo):
    repo.commit({"v1/a.proto": WIDER, "v2/a.proto": WIDER, TOML: '[[lineage]]\nversions = ["v1", "v2"]'})
    repo.write({TOML: ""})
    assert repo.check().err == ""
    repo.write({"v1/a.proto": WIDER.replace("}", "bool x = 3; }"), "v2/a.proto": WIDER.replace("}", "bytes x = 3; }")})
    assert loosened(repo.check()) == [(TOML, "lineage")]


def test_a_flag_or_a_waiver_is_no_loosening(repo):
    repo.commit({"api/a.proto": OLD})
    repo.write(HIDING)
    assert loosened(repo.check("--level", "wire")) == []
    repo.guard("accept", "--reason", "meant", "--level", "source")
    assert loosened(repo.check()) == []


def test_a_chosen_configuration(repo):
    repo.commit({"api/a.proto": OLD, "ci/guard.toml": ""})
    repo.write({"api/a.proto": RENAMED, "ci/guard.toml": 'level = "wire"'})
    assert loosened(repo.check("--config", "ci/guard.toml")) == [("ci/guard.toml", "level")]


def test_earlier_settings_that_cannot_be_read(repo):
    repo.commit({"api/a.proto": OLD, TOML: "level = "})
    repo.write({TOML: 'level = "wire"'})
    assert repo.check().err == ""
    repo.write(HIDING)
    assert "whether that hides a break is unknown" in repo.check().err


@pytest.mark.parametrize(("setting", "named"), [('level = "wire"', "level"), ('against = ["latest:v*"]', "against")])
def test_a_push_and_a_pull_request(tmp_path, setting, named):
    server = Server.create(tmp_path / "server")
    server.commit({"other.proto": proto("")}, tag="v1")
    start = server.commit({"api/a.proto": OLD})
    commits = [{TOML: setting}, {"api/a.proto": RENAMED}]
    clone = server.clone(tmp_path / "clone")
    tip = [clone.commit(files) for files in commits][-1]
    pushed = {"PRE_COMMIT_FROM_REF": start, "PRE_COMMIT_TO_REF": tip, "PRE_COMMIT_REMOTE_BRANCH": "refs/heads/main"}
    assert loosened(clone.guard("hook", env=pushed)) == [(TOML, named)]

    event = server.pull_request(*commits)
    job = server.checkout("refs/pull/1/merge", depth=0 if named == "against" else 1)
    assert loosened(job.guard("hook", env=event)) == [(TOML, named)]
    summary = tmp_path / "summary"
    action = run(job.root, sys.executable, "-m", "proto_guard.cli.action", env=event | {"GITHUB_STEP_SUMMARY": summary})
    assert action.code == 0
    assert "this change loosens" in summary.read_text()


def test_a_merge_answers_only_for_its_own_settings(repo):
    repo.commit({"api/a.proto": OLD, "b.proto": OLD, TOML: 'exclude = [\n"x",\n"y",\n"z",\n]\n'})
    repo.git("switch", "-qc", "topic")
    repo.commit({TOML: 'exclude = [\n"api",\n"x",\n"y",\n"z",\n]\n'})
    repo.git("switch", "-q", "main")
    repo.commit({TOML: 'exclude = [\n"x",\n"y",\n"z",\n"ours",\n]\n'})
    repo.git("merge", "-q", "--no-commit", "topic")
    repo.write({"api/a.proto": RENAMED})
    assert loosened(repo.check()) == []
    repo.write({"b.proto": RENAMED, TOML: repo.read(TOML) + 'level = "wire"'})
    assert loosened(repo.check()) == [(TOML, "level")]


def test_a_baseline_that_has_since_tightened_blames_nobody(repo):
    repo.commit({"api/a.proto": OLD, TOML: 'level = "wire"'})
    repo.git("branch", "topic")
    repo.commit({TOML: ""})
    repo.git("switch", "-q", "topic")
    repo.write({"api/a.proto": RENAMED})
    assert loosened(repo.check("--against", "main")) == []
