"""Every rule's record: its example is run, and the pages made from it are current."""

import json
import re

import pytest
from real_runtime import replays
from support import PROJECT, guard, write
from verdicts import pools_of

from proto_guard.levels import RANK
from proto_guard.rules import RULES
from proto_guard.rules.example import example_files, example_releases, example_trunk
from proto_guard.rules.record import FULL_NAME, NAME

RELEASES = ("--against", "tags:v*", "--shipped", "tags:v*")
CONFIG = {"proto-guard.toml": 'protected_options = ["depot.column"]\n'}


def is_strict(rule):
    return 'json_readers = "strict"' in rule.why


def flags_for(rule):
    """A deleted message or field also breaks code, which another rule reports."""
    if rule.id == "constraint-field-lost":
        return (*RELEASES, "--level", "json")
    return (*RELEASES, "--json-readers", "strict", "--level", "json") if is_strict(rule) else RELEASES


def release_and_edit(repo, rule):
    releases, after = example_releases(rule.before), example_files(rule.after)
    for number, files in enumerate(releases):
        repo.commit(files | CONFIG, tag=f"v{number}")
    if trunk := example_trunk(rule.before):
        repo.commit(trunk)
        repo.git("switch", "-qc", "topic", "HEAD~")
    repo.write(dict.fromkeys(releases[-1]) | after)
    return releases, after


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_an_example_gives_its_own_rule_and_no_other(repo, tmp_path, rule):
    releases, after = release_and_edit(repo, rule)

    result = repo.check(*flags_for(rule))

    assert set(result.rules) == {rule.id}
    assert result.code == rule.blocks
    assert all(RANK[finding["level"]] >= RANK[rule.level] and finding["fix"] for finding in result.findings)
    sides = {"old": releases[0], "new": after}
    for side, files in sides.items():
        write(tmp_path / side, files)
    witnesses = [finding["witness"] for finding in result.findings if finding["witness"]]
    assert all(replays(witness, pools_of(tmp_path, sides), is_strict(rule)) for witness in witnesses)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_an_example_compared_with_itself_gives_nothing(tmp_path, rule):
    """A new import keeps equal definitions from being skipped, so every rule sees every element."""
    files = example_files(rule.after)
    write(tmp_path / "old", files)
    added = 'import "google/protobuf/empty.proto";'
    write(tmp_path / "new", {name: text + added * name.endswith(".proto") for name, text in files.items()})
    write(tmp_path, CONFIG)
    assert guard(tmp_path, "compare", "old", "new", "--format", "json", "--json-readers", "strict").findings == []


def headlines(repo, *flags):
    return re.findall(r"^(?:error|warning)\[[\w-]+\]: (.*)", repo.guard("check", *flags).out, re.MULTILINE)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_headline_names_its_symbol_in_full_and_shows_no_marker(repo, rule):
    release_and_edit(repo, rule)
    findings = repo.check(*flags_for(rule)).findings
    for finding, headline in zip(findings, headlines(repo, *flags_for(rule)), strict=True):
        about_a_file = finding["symbol"].endswith(".proto")  # the line below the headline names that
        assert about_a_file or finding["symbol"] in headline
        # A terminal is shown a marker as its escape.
        shown = ascii([headline, finding])
        assert not any(ascii(marker).strip("'") in shown for marker in (NAME, FULL_NAME))


@pytest.mark.parametrize("name", ["name", "the", "of", "changed"])
def test_a_name_that_is_also_a_word_of_the_message_stays_in_its_place(repo, name):
    repo.commit(example_files(f"message Crate {{ string {name} = 1; }}"))
    repo.write(example_files(f'message Crate {{ string {name} = 1 [json_name = "title"]; }}'))
    assert headlines(repo) == [f'the JSON name of depot.Crate.{name} changed from "{name}" to "title"']


def test_the_rules_page_is_current(tmp_path):
    page = (PROJECT / "docs/reference/rules.md").read_text(encoding="utf-8")
    assert page == guard(tmp_path, "rules", "--format", "markdown").out, "run `make docs`"


def test_rules_lists_every_record(tmp_path):
    assert [line.split()[0] for line in guard(tmp_path, "rules").out.splitlines()] == sorted(RULES)
    records = json.loads(guard(tmp_path, "rules", "--format", "json").out)["rules"]
    assert [record["id"] for record in records] == sorted(RULES)
    assert all(all(record.values()) for record in records)


def test_explain_shows_the_reason_the_example_and_the_remedy(tmp_path):
    rule = RULES["field-type-changed"]
    shown = " ".join(guard(tmp_path, "explain", rule.id).out.split())
    assert all(part in shown for part in (rule.why, rule.before, rule.after, rule.fix))


def test_explain_suggests_the_nearest_rule(tmp_path):
    result = guard(tmp_path, "explain", "field-type-change")
    assert result.code == 2
    assert "field-type-changed" in result.err
