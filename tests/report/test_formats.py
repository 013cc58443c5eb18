"""Each output format against its specification, with plain and with awkward text."""

import html
import json
import os
import re
import subprocess
import sys
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from ci_events import crate
from support import Repo, proto

from proto_guard.findings.finding import Finding, SafeChange, Verdict
from proto_guard.report import FORMATS, github, markdown, render, sarif
from proto_guard.report.markup import code, escape

AWKWARD = "100% a,b:c\r\n::error::x ##[error]x \x1b[2J\x00\ufffe\udcff <b>&]]> [a](b) {0} @all #12 `|*_ caf\xe9"
PLAIN = Finding(
    "field-type-changed", "error", "wire", "new", "depot.Crate.qty", "int64 -> int32", "proto/depot.proto", 4, 3,
    ("HEAD",), "qty changed from int64 to int32", "keep it", end_column=8,
    headline="depot.Crate.qty changed from int64 to int32",
)  # fmt: skip
WARNING = PLAIN._replace(severity="warning", symbol="depot.Crate.hazard", headline="depot.Crate.hazard changed")
WAIVED = PLAIN._replace(waived="never above 1000", symbol="depot.Crate.agreed", headline="depot.Crate.agreed changed")
GONE = PLAIN._replace(
    rule="file-deleted", symbol="a b.proto", path="a b.proto", line=None, column=None, end_column=None
)
MIXED = Verdict([WAIVED, WARNING, PLAIN, GONE], baselines=["HEAD"])
ODD = PLAIN._replace(
    **dict.fromkeys(("symbol", "change", "path", "message", "headline", "fix", "source_line"), AWKWARD)
)
ALL_AWKWARD = Verdict(
    [ODD, ODD._replace(waived=AWKWARD, baselines=(AWKWARD,))],
    [SafeChange("added", "file", AWKWARD, AWKWARD, AWKWARD)],
    baselines=[AWKWARD],
    notices=[AWKWARD],
    hints=[AWKWARD],
)


def commands(text):
    """Read workflow commands as the runner does: (name, properties, message)."""
    for line in re.split(r"\r\n?|\n", text)[:-1]:
        name, listed, message = re.fullmatch(r"::(error|warning|notice) (.*?)::(.*)", line).groups()
        yield (
            name,
            {key: unquote(value) for key, value in (it.split("=", 1) for it in listed.split(","))},
            unquote(message),
        )


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_reports_a_real_break_and_a_clean_run(repo, format):
    repo.commit(crate())
    assert repo.guard("check", "--format", format).code == 0
    repo.write(crate("int32 qty = 1;"))
    result = repo.guard("check", "--format", format)
    assert (result.code, result.err) == (1, "")
    for expected in ("field-type-changed", "depot.Crate.qty", "depot.proto", "qty: "):
        assert expected in result.out


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_passes_on_control_characters(format):
    text = render(ALL_AWKWARD, format)
    assert text.encode().decode() == text
    assert not re.search("[\x00-\x08\x0b-\x1f]", text)
    if format != "github":
        assert not re.search(r"^\s*::", text, re.MULTILINE)


@pytest.mark.parametrize("format", ["json", "sarif", "gitlab"])
def test_json_formats_hold_no_lone_surrogate(format):
    assert "caf\xe9".encode() in json.dumps(json.loads(render(ALL_AWKWARD, format)), ensure_ascii=False).encode()


def test_json_keys():
    document = json.loads(render(MIXED, "json"))
    assert document.keys() >= {"version", "findings", "notices", "hints", "baselines"}
    assert " ".join(document["findings"][0]) == (
        "rule severity level readers symbol change path line column baselines message fix waived shipped languages "
        "witness"
    )


def test_github_puts_errors_first_and_waived_breaks_last():
    found = list(commands(render(MIXED._replace(notices=["no tag"]), "github")))
    assert [name for name, _, _ in found] == ["error", "error", "warning", "warning", "notice"]
    assert found[0][1] == {
        "file": "proto/depot.proto", "line": "4", "endLine": "4", "col": "3", "endColumn": "8", "title": PLAIN.rule,
    }  # fmt: skip
    assert found[1][1] == {"file": "a b.proto", "title": "file-deleted"}
    assert found[2][2] == "no tag"
    assert render(Verdict(), "github") == ""


def test_github_keeps_awkward_text_inside_its_command():
    text = render(ALL_AWKWARD, "github")
    found = list(commands(text))
    assert [name for name, _, _ in found] == ["error", "warning", "notice", "notice"]
    assert found[0][1]["file"].startswith("100% a,b:c\r\n::error::x")
    assert "##[" not in text


def test_sarif_structure():
    document = json.loads(render(MIXED, "sarif"))
    assert document["version"] == "2.1.0"
    (run,) = document["runs"]
    rules, (error, gone, warning, waived) = run["tool"]["driver"]["rules"], run["results"]
    for result in run["results"]:
        rule = rules[result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
    assert [result["level"] for result in (waived, warning, error)] == ["note", "warning", "error"]
    assert waived["suppressions"][0]["justification"] == "never above 1000"
    assert not error["suppressions"]
    assert error["locations"][0]["physicalLocation"]["region"] == {"startLine": 4, "startColumn": 3, "endColumn": 8}
    assert gone["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%20b.proto"},
        "region": {"startLine": 1},
    }
    assert json.loads(render(Verdict(), "sarif"))["runs"][0]["results"] == []


def test_sarif_keeps_the_gravest_results_and_counts_the_rest(monkeypatch):
    def report(most):
        monkeypatch.setattr(sarif, "MOST_RESULTS", most)
        (run,) = json.loads(render(MIXED, "sarif"))["runs"]
        return run["results"], run["invocations"][0]["toolExecutionNotifications"]

    assert sarif.omission(Verdict([PLAIN] * 25_000)) is None
    assert "25,000 most severe of 25,001 findings" in sarif.omission(Verdict([PLAIN] * 25_001))
    everything, notifications = report(4)
    assert len(everything) == 4 and not notifications
    results, (notification,) = report(2)
    assert results == everything[:2] and [result["level"] for result in results] == ["error", "error"]
    assert "left out: warnings: 1, waived: 1" in notification["message"]["text"]


@pytest.mark.parametrize("line", ["a problem", "  ::error::\U0001f4e6 ##[error]", "x" * 5000], ids=len)
@pytest.mark.parametrize("count", [1, 500])
def test_a_long_error_fits_its_annotation_and_is_whole_in_the_log(line, count):
    annotation, *log = github.error_in_full("title", "\n".join([line] * count)).splitlines()
    ((_, _, message),) = commands(annotation + "\n")
    assert len(message.encode("utf-16-le")) // 2 <= 4096
    assert message.endswith("have the rest") == (len(line) * count > 4096)
    assert len(log) == count and all(len(it) >= len(line) for it in log)
    assert not any(it.lstrip().startswith("::") or "##[" in it for it in log)


def test_sarif_messages_hold_no_placeholder_or_link():
    result = json.loads(render(ALL_AWKWARD, "sarif"))["runs"][0]["results"][0]
    assert r"\[a\](b) {{0}}" in result["message"]["text"]
    assert re.fullmatch(r"[\w%./~-]+", result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], re.ASCII)


def test_gitlab_issues_have_the_required_keys():
    issues = json.loads(render(MIXED, "gitlab"))
    assert all(issue.keys() == {"description", "check_name", "fingerprint", "severity", "location"} for issue in issues)
    assert [issue["severity"] for issue in issues] == ["info", "minor", "critical", "critical"]
    assert issues[3]["location"] == {"path": "a b.proto", "lines": {"begin": 1}}
    assert json.loads(render(Verdict(), "gitlab")) == []


def test_fingerprints_are_unique_and_survive_a_move_down_the_file():
    def fingerprints(*findings):
        return [issue["fingerprint"] for issue in json.loads(render(Verdict(findings), "gitlab"))]

    assert fingerprints(PLAIN) == fingerprints(PLAIN._replace(line=40, baselines=("v1",)))
    assert len(set(fingerprints(PLAIN, PLAIN, WARNING))) == 3


@pytest.mark.parametrize(("fail_on", "failures"), [("error", 2), ("warning", 3)])
def test_junit_fails_exactly_what_blocks(fail_on, failures):
    suite = ElementTree.fromstring(render(MIXED._replace(fail_on=fail_on), "junit").encode()).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", str(failures), "1"]
    assert [len(suite.findall(f"testcase{inner}")) for inner in ("", "/failure", "/skipped")] == [4, failures, 1]


def test_junit_is_never_empty_and_always_well_formed():
    assert len(ElementTree.fromstring(render(Verdict(), "junit").encode()).findall(".//testcase")) == 1
    root = ElementTree.fromstring(render(ALL_AWKWARD, "junit").encode())
    assert "<b>&]]>" in root.find(".//failure").text
    assert len({case.get("name") for case in root.iter("testcase")}) == 2


def test_markdown_sections():
    text = render(
        MIXED._replace(safe_changes=[SafeChange("added", "field", "a", "a.proto", "a_b was added")]), "markdown"
    )
    assert re.findall(r"^### (.*)", text, re.MULTILINE) == ["Breaking changes", "Warnings", "Waived", "Safe changes"]
    for expected in ("`proto/depot.proto:4:3`", "Fix: keep it", "Reason: never above 1000", "- a_b was added"):
        assert expected in text
    assert f"`{PLAIN.waiver_comment}`" in text


@pytest.mark.parametrize(
    "text",
    ["<img src=x>", "![a](b)", "**b** _i_ ~~s~~ `c` $m$", "a | b", "# title", "1. item", "> quote", "&lt; \\*",
     "@all #12 GH-3 :smile:", "https://example.com www.example.com a@example.com"],
)  # fmt: skip
def test_markdown_text_reads_the_same_and_does_nothing(text):
    escaped = escape(text)
    assert html.unescape(re.sub(r"\\(\W|_)", r"\1", escaped)).replace("\u200b", "") == text
    active = re.sub(r"\\.|&#8203;", " ", escaped)
    assert not re.search(r"[<\[\]*_~`$|]|@\w|#\d|://|www\.|:\w+:|GH-\d|^[#>]|^\d+\.", active)


def test_a_command_in_a_notice_can_be_pasted_from_markdown():
    text = render(Verdict([])._replace(hints=["on fix#1, run `git reset 'o/fix#1@a'`, not `<b>` `x"]), "markdown")
    assert "- on fix#&#8203;1, run `git reset 'o/fix#1@a'`, not &lt;b> \\`x\n" in text


def test_markdown_code_cannot_be_closed_early():
    assert code("a_b.proto") == "`a_b.proto`"
    assert code("a`<b>") == "a\\`&lt;b>"


def test_markdown_stays_within_a_limit_and_counts_what_it_leaves_out():
    text = markdown.document("title", markdown.sections(Verdict([WARNING] * 50 + [PLAIN] * 50)), 5000)
    assert 3000 < len(text.encode()) <= 5000
    left_out = [int(number) for number in re.findall(r"and (\d+) more", text)]
    assert text.count("Fix:") + sum(left_out) == 100
    assert left_out[0] < left_out[1]


def test_a_reason_and_a_comment_stay_text_in_the_terminal(repo):
    repo.commit(crate())
    allow = 'rule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"'
    repo.write(crate("int32 qty = 1; // \x1b[2J"))
    repo.write({"proto-guard.toml": f'[[allow]]\n{allow}\nreason = "ok\\n::error::x\\u001b[31m"\n'})
    result = repo.guard("check")
    assert result.code == 0
    assert "// \\x1b[2J" in result.out
    assert "waived: ok\\n::error::x\\x1b[31m" in result.out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal_unless_declined(tmp_path, env, coloured):
    repo = Repo.create(tmp_path)
    repo.commit({"a.proto": proto("message A {}")})
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "proto_guard", "check"]
    subprocess.run(command, cwd=repo.root, stdout=theirs, env={**os.environ, "TERM": "xterm", **env}, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"no breaking changes" in shown
    assert (b"\x1b[" in shown) == coloured
