"""The comment on a pull request, against a mock of GitHub's API on loopback."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from action_runner import ACTION, BASH, MERGE, TOKEN, outputs, run_action
from ci_events import Server, crate
from mock_github import BOT, mock_github
from support import PROJECT, proto

from proto_guard.cli import action_comment
from proto_guard.report.markup import escape

NARROWED = crate("int32 qty = 1;")
READ_ONLY = (403, {"x-ratelimit-remaining": 999}, {"message": "Resource not accessible by integration"})
SLOW_DOWN = {"message": "You have exceeded a secondary rate limit"}

pytestmark = pytest.mark.skipif(not BASH, reason="bash is not installed")


@pytest.fixture
def github():
    with mock_github(TOKEN) as github:
        yield github


@pytest.fixture
def server(tmp_path):
    server = Server.create(tmp_path / "server")
    server.commit(crate())
    return server


@pytest.fixture
def push(server, github):
    """Replaces the pull request's commits with one, and runs the whole Action."""

    def push(files, action_path=None, **inputs):
        server.git("update-ref", "-d", "refs/heads/topic")
        env = server.pull_request(files)
        file = Path(env["GITHUB_EVENT_PATH"])
        event = json.loads(file.read_text())
        event["pull_request"]["number"] = 1
        file.write_text(json.dumps(event))
        github.head = event["pull_request"]["head"]["sha"]
        job = server.checkout(MERGE, depth=0, into=github.head)
        return run_action(job.root, env | github.env, {"comment": "true"} | inputs, action_path=action_path)

    return push


@pytest.fixture
def post(github, tmp_path, monkeypatch, capsys):
    """Runs only the last step, in this process. Returns its log."""
    github.head = "a" * 40
    event, report = tmp_path / "event.json", tmp_path / "report.md"
    event.write_text(json.dumps({"pull_request": {"number": 1, "head": {"sha": github.head}}}))
    usual = github.env | {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(event)}
    inputs = {"COMMENT": "true", "TOKEN": TOKEN, "IS_NEWS": "true", "REPORT": str(report), "PATH": "", "CONFIG": ""}
    usual |= {f"PROTO_GUARD_{name}": value for name, value in inputs.items()}

    def post(text="report", **env):
        report.write_text(f"{text}\n")
        for name, value in (usual | env).items():
            monkeypatch.setenv(name, value)
        action_comment.main()
        log = capsys.readouterr()
        assert not log.err and TOKEN not in log.out
        return log.out

    return post


def texts(github):
    return [body.partition("\n")[2] for body in github.bodies]


def test_one_comment_follows_the_pull_request(push, github):
    assert push({"note.txt": "no schema"}).code == 0
    assert not github.comments
    outcome = push(NARROWED)
    assert (outcome.code, outcome.outputs) == (1, outputs("fail", "major"))
    assert texts(github) == [outcome.summary.strip()]
    assert TOKEN not in outcome.log
    assert push(NARROWED, level="nonesuch").code == 2
    assert "could not check" in github.bodies[0] and "nonesuch" in github.bodies[0]
    assert push({"note.txt": "no schema any more"}).code == 0
    assert "no breaking changes (0 changed files" in github.bodies[0]
    assert github.writes == ["POST", "PATCH", "PATCH"]


def test_other_peoples_changes_since_a_release_start_no_comment(push, server, github):
    server.git("tag", "v1.0.0")
    server.commit(crate("int64 qty = 1; string label = 2;"))
    assert "1 changed file" in push({"note.txt": "no schema"}, against="v1.0.0").summary
    assert not github.comments
    push(crate("int64 qty = 1; string label = 2; bool wet = 3;"), against="v1.0.0")
    assert "wet was added" in github.bodies[0]


def test_a_waiver_alone_starts_a_comment(push, github):
    allow = 'rule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"\nreason = "soon"'
    assert push({"proto-guard.toml": f"[[allow]]\n{allow}\n"}).code == 0
    assert "New waivers that cover no finding" in github.bodies[0]


def test_a_failure_to_judge_starts_a_comment_only_for_a_schema(push, github):
    assert push({"note.txt": "no schema"}, level="nonesuch").code == 2
    assert not github.comments
    assert push(crate("int64 qty = ;")).code == 2
    assert "depot.proto:4" in github.bodies[0]


def test_a_failed_install_corrects_the_comment(push, github, tmp_path):
    push(NARROWED)
    folder = tmp_path / "holds no installer/proto_guard/cli"
    folder.mkdir(parents=True)
    shutil.copy(PROJECT / "proto_guard/cli/action_comment.py", folder)
    assert push(NARROWED, action_path=folder.parents[1]).code == 2
    (body,) = github.bodies
    assert "could not check" in body


def test_a_read_only_token_changes_no_result(push, github):
    github.scripted = [("POST", READ_ONLY)]
    outcome = push(crate("int64 qty = 1; string label = 2;"))
    assert (outcome.code, outcome.outputs) == (0, outputs("pass", "minor"))
    (notice,) = outcome.annotations("notice")
    assert "403" in notice and "fork" in notice


def test_a_reason_stays_text_and_the_heading_names_the_path(push, server, github):
    server.commit({"api/a.proto": proto("message A { int64 n = 1; }", package="api")})
    waiver = "// proto-guard: allow field-type-changed api.A.n int64 -> int32 -- @all #7 <!-- ![](x)"
    push({"api/a.proto": proto(f"message A {{\n{waiver}\nint32 n = 1; }}", package="api")}, path="api")
    assert "## proto-guard: api: 1 approved break" in github.bodies[0]
    assert r"@&#8203;all #&#8203;7 &lt;!-- !\[\](x)" in github.bodies[0]


@pytest.mark.parametrize("text", ["_www.example.com", "_GH-3", "a@-b.com", "a@_b.com", ":100:"])
def test_what_github_would_link_is_broken_up(text):
    assert "&#8203;" in escape(text)


def test_a_huge_report_is_cut_between_items(push, server, github):
    name = "field_" + "x" * 400
    server.commit(crate("\n".join(f"int32 {name}{it} = {it};" for it in range(1, 60))))
    outcome = push(crate("\n".join(f"int32 {name}{it} = {it + 100};" for it in range(1, 60))))
    assert len(outcome.summary) > 65_536
    *lines, last = texts(github)[0].splitlines()
    assert "more, for which there is no room" in last
    assert set(lines) <= set(outcome.summary.splitlines())


def test_off_by_default(push, github):
    assert push(NARROWED, comment=ACTION["inputs"]["comment"]["default"]).code == 1
    assert not github.requests


def test_only_the_last_step_has_the_token():
    assert [step["id"] for step in ACTION["runs"]["steps"] if "token" in json.dumps(step).lower()] == ["comment"]


def test_ours_is_found_on_a_late_page_among_imitations(post, github):
    post("first")
    body = github.comments.pop()["body"]
    for login in ("mallory", "another[bot]", None):
        github.add(login, body)
    github.add(BOT, f"> {body}")
    for number in range(250):
        github.add("ann", f"remark {number}")
    others = github.bodies
    assert post("second") == post("third") == post("third") == ""
    assert github.bodies == [*others, body.replace("first", "third")]
    assert github.writes == ["POST", "POST", "PATCH"]


def test_a_persons_token_on_enterprise_server(post):
    with mock_github(TOKEN, "/api/v3") as github:
        github.head, github.logins[TOKEN] = "a" * 40, "ann"
        assert post("first", **github.env) == post("second", **github.env) == ""
        assert texts(github) == ["second"]


def test_without_graphql_the_jobs_own_comment_is_found(post, github):
    post("first")
    github.scripted = [("POST", (404, {}, b""))]
    assert post("second") == ""
    assert texts(github) == ["second"]


def test_twins_are_both_corrected(post, github):
    post("first")
    github.add(BOT, github.bodies[0])
    post("second")
    assert texts(github) == ["second", "second"]


def test_each_path_and_configuration_has_its_own(post, github):
    post("whole")
    post("api", PROTO_GUARD_PATH="api")
    post("strict", PROTO_GUARD_CONFIG="api")
    post("api again", PROTO_GUARD_PATH="./api/")
    assert texts(github) == ["whole", "api again", "strict"]


def test_a_run_for_an_older_commit_leaves_it(post, github):
    post("newer")
    github.head = "b" * 40
    assert "newer commit" in post("older")
    assert texts(github) == ["newer"]


@pytest.mark.parametrize(
    ("env", "why"),
    [
        ({"GITHUB_EVENT_NAME": "push"}, ""),
        ({"GITHUB_EVENT_NAME": "merge_group"}, ""),
        ({"GITHUB_API_URL": ""}, "GITHUB_API_URL"),
        ({"PROTO_GUARD_TOKEN": ""}, "`token`"),
        ({"PROTO_GUARD_TOKEN": f"{TOKEN}\nmore"}, "`token`"),
        ({"PROTO_GUARD_COMMENT": "yes"}, "true or false"),
        ({"GITHUB_EVENT_PATH": os.devnull}, "event"),
    ],
)
def test_nothing_is_asked(post, github, env, why):
    log = post(**env)
    assert why in log and bool(log) == bool(why)
    assert not github.requests


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (READ_ONLY, "pull-requests: write"),
        ((404, {}, {"message": "Not Found"}), "404"),
        ((502, {}, b"<html>"), "502"),
        ((401, {}, {"message": f"{TOKEN}\n::error::é"}), "401 (*** ::error:: )"),
        ((200, {}, b"\xff<html>"), "not as documented"),
        ((200, {"Content-Length": 99}, b"[]"), "not as documented"),
        ((429, {"retry-after": 3600}, SLOW_DOWN), "rate limit"),
        ((403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 2**40}, {}), "rate limit"),
    ],
)
def test_a_failure_is_one_notice(post, github, method, answer, why):
    github.scripted = [(method, answer)]
    (notice,) = post().splitlines()
    assert notice.startswith("::notice ") and why in notice
    assert not github.comments


def test_a_closed_port_is_one_notice(post, closed_port):
    assert "could not be reached" in post(GITHUB_API_URL=f"http://127.0.0.1:{closed_port}")


def test_silence_is_one_notice(post, github, monkeypatch):
    monkeypatch.setattr(action_comment, "_SECONDS", 0.2)
    github.scripted = [("GET", None)]
    (notice,) = post().splitlines()
    assert "did not answer" in notice or "timed out" in notice


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [({"retry-after": 7}, 7), ({"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1}, 1), ({}, 60)],
)
def test_a_short_rate_limit_is_waited_for(post, github, monkeypatch, headers, seconds):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    github.scripted = [("POST", (403, headers, SLOW_DOWN))]
    assert post() == ""
    assert (waits, texts(github)) == ([seconds], ["report"])


def test_a_lasting_rate_limit_is_given_up_on(post, github):
    github.scripted = [("GET", (429, {"retry-after": 0}, SLOW_DOWN))] * 10
    assert "rate limit" in post()
    assert len(github.requests) == 3


def test_the_token_follows_no_link_or_redirect_to_another_server(post, github):
    with mock_github(TOKEN) as other:
        github.scripted = [("GET", (200, {"Link": f'<{other.url}/page>; rel="next"'}, []))]
        assert "not under GITHUB_API_URL" in post()
        github.scripted = [("GET", (302, {"Location": f"{other.url}/page"}, b""))]
        assert "302" in post()
    assert not other.requests and not github.comments
