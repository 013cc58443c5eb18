"""Whatever buf blocks under a buf.yaml, we block. buf is run as a black box on the same edits."""

import json
import re
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from buf_edits import EDITS
from support import guard, run, write
from verdicts import file, write_sides

from proto_guard.checker.breaches import breaches_of
from proto_guard.checker.options import Options
from proto_guard.checker.plan import plan
from proto_guard.checker.versions import open_version
from proto_guard.checker.workspace import without_repository
from proto_guard.config.buf import BufWorkspace
from proto_guard.config.buf_rules import CATEGORIES, COUNTERPARTS, expand
from proto_guard.findings.weighing import weigh_in_both_homes
from proto_guard.rules import RULES
from proto_guard.sources.snapshot import MemorySnapshot

BUF = shutil.which("buf", path=str(Path(sys.executable).parent)) or shutil.which("buf")
pytestmark = pytest.mark.skipif(not BUF, reason="buf is not installed")

ENVOY = [
    "FIELD_SAME_ONEOF",
    "FIELD_SAME_JSON_NAME",
    "FIELD_SAME_NAME",
    "FIELD_SAME_TYPE",
    "FIELD_SAME_LABEL",
    "FILE_SAME_PACKAGE",
    "FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED",
    "FIELD_NO_DELETE_UNLESS_NAME_RESERVED",
]
NAMES = list(EDITS)
# By its first words, each row of the docs' table of what only buf blocks, with the edits that it speaks of.
DELIBERATE = {
    "a field or RPC gets": [
        "message renamed", "enum renamed", "map's value renamed", "map renamed", "group renamed", "N to P",
        "request renamed", "response renamed", "request swapped for its like", "package changed, used elsewhere",
        "int32 to E", "E to int32",
    ],
    "a syntax or edition line": ["harmless syntax", "required respelt"],
    "an option is set": ["implied option"],
    "the last import": ["last import of a well-known type"],
    "a definition moves": ["moved behind import public"],
    "a stronger": ["stronger idempotency"],
    "a required field's default": ["required field's default"],
    "a file moves to proto2": ["proto3 to proto2"],
}  # fmt: skip
# What a single rule blocks only here. Each is a break of the kind that the rule is about.
STRICTER = {
    "FIELD_WIRE_COMPATIBLE_TYPE": {"int32 to int64", "string to bytes"},
    "FIELD_WIRE_COMPATIBLE_CARDINALITY": {"repeated N to map<bool, bool>", "map to its entries"},
    "FIELD_SAME_NAME": {"package left", "extension to field"},  # an extension's full name
    "EXTENSION_NO_DELETE": {"package left"},
    "PACKAGE_EXTENSION_NO_DELETE": {"extension to field"},  # buf misses a package's last one
    "PACKAGE_MESSAGE_NO_DELETE": {"file moved to another package"},  # likewise
    "FILE_SAME_JAVA_OUTER_CLASSNAME": {"edition 2024"},
}


def edit_in(text):
    tag = re.search(r"edit(\d+)x", text)
    assert tag or "google/protobuf/empty.proto" in text or "google.protobuf" in text, text
    return NAMES[int(tag[1])] if tag else "last import of a well-known type"


def path_of(edit):
    return f"edit{NAMES.index(edit)}x.proto"


def configuration(version, **breaking):
    return json.dumps({"version": version, "breaking": {key.strip("_"): value for key, value in breaking.items()}})


@cache
def documented():
    """For each row of that table, a pattern of the rule ids that it names."""
    page = (Path(__file__).parents[2] / "docs/buf.md").read_text(encoding="utf-8")
    section = page.partition("## What blocks in buf and passes here")[2].partition("\n## ")[0]
    rows = [line.split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]
    assert len(rows) == len(DELIBERATE)
    patterns = {}
    for words in DELIBERATE:
        [ids] = [ids for change, ids, _ in rows if change.startswith(f"| {words}")]
        patterns[words] = "|".join(re.findall(r"`(.+?)`", ids)).replace("*", r"\w+")
    return patterns


def missed(theirs, ours):
    """buf's reports on the edits that we pass, but for those that the docs list."""
    allowed = {edit: documented()[words] for words, edits in DELIBERATE.items() for edit in edits}
    return {(edit, id) for edit, id in theirs if edit not in ours and not re.fullmatch(allowed.get(edit, ""), id)}


class Sides:
    """All the edits in one module, compiled once by each tool."""

    def __init__(self, folder):
        self.folder = folder
        for number, edit in enumerate(EDITS.values()):
            write_sides(folder, (file("@.proto") + edit).replace("@", f"edit{number}x"))
            for path in folder.glob(f"*/edit{number}x*"):
                path.write_text(path.read_text().replace("package depot;", f"package edit{number}x;"))
        for side in ("old", "new"):
            built = self.buf("build", side, "--exclude-source-info", "-o", f"{side}.binpb")
            assert built.code == 0, built.out + built.err
        options = Options(folder=folder)
        old, self.new = (open_version(side, options, []) for side in ("old", "new"))
        workspace = without_repository(options, self.new)
        self.settings = workspace.settings
        self.breaches = [it for _, breaches in breaches_of(workspace, plan(workspace, [old])) for it in breaches]

    def buf(self, *words):
        return run(self.folder, BUF, *words, env={"BUF_CACHE_DIR": str(self.folder / "cache")})

    def listed(self, version):
        flags = "--version", version, "--include-deprecated", "--format", "json"
        return list(map(json.loads, self.buf("config", "ls-breaking-rules", *flags).out.splitlines()))

    @cache  # noqa: B019
    def theirs(self, config):
        """Each edit that buf blocks, with the rule id."""
        flags = "--against", "old.binpb", "--config", config, "--error-format", "json"
        result = self.buf("breaking", "new.binpb", *flags)
        assert result.code in (0, 100), result.err
        return {(edit_in(line), json.loads(line)["type"]) for line in result.out.splitlines()}

    def ours(self, config):
        snapshot = MemorySnapshot(self.new.snapshot, {"buf.yaml": config.encode()})
        settings = self.settings._replace(buf=BufWorkspace(snapshot, ["buf.yaml"]))
        weighed = ((breach, weigh_in_both_homes(breach, settings)) for breach in self.breaches)
        return {edit_in(breach.path) for breach, weight in weighed if weight and weight.severity == "error"}


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    return Sides(tmp_path_factory.mktemp("sides"))


VERSIONS = ("v1beta1", "v1", "v2")
EVERY_CATEGORY = [(version, name) for version in VERSIONS for name in CATEGORIES if name != "CSR" or version == "v2"]


@pytest.mark.parametrize("version", VERSIONS)
def test_we_know_bufs_rules_and_categories(sides, version):
    listed = sides.listed(version)
    for rule in listed:
        assert expand([rule["id"]], version) == set(rule.get("replacements") or [rule["id"]])
    for category in (name for its_version, name in EVERY_CATEGORY if its_version == version):
        assert expand([category], version) == {rule["id"] for rule in listed if category in (rule["categories"] or ())}
    assert {rule for selectors in COUNTERPARTS.values() for rule, _ in selectors} <= RULES.keys()


def test_each_rule_alone_blocks_the_same_edits(sides):
    for id in (rule["id"] for rule in sides.listed("v2") if not rule["deprecated"]):
        config = configuration("v2", use=[id])
        theirs, ours = sides.theirs(config), sides.ours(config)
        assert theirs, f"no edit breaks {id}"
        assert missed(theirs, ours) == set()
        assert ours - {edit for edit, _ in theirs} == STRICTER.get(id, set()), id


@pytest.mark.parametrize(("version", "category"), EVERY_CATEGORY)
def test_a_category_whole_and_less_each_rule(sides, version, category):
    config = configuration(version, use=[category])
    theirs, ours = sides.theirs(config), sides.ours(config)
    assert missed(theirs, ours) == set()
    assert "nothing but additions" not in ours
    if version == "v2" or (version == "v1beta1" and "WIRE" in category):  # the others hold no other rules
        for id in {id for _, id in theirs}:
            left = {report for report in theirs if report[1] != id}  # the next test shows that buf does so
            assert missed(left, sides.ours(configuration(version, use=[category], except_=[id]))) == set(), id


@pytest.mark.parametrize(
    ("category", "ids", "freed", "still_blocked"),
    [
        ("FILE", "FIELD_SAME_NAME", "field renamed, JSON name kept", "field renamed"),
        ("FILE", "FIELD_SAME_NAME FIELD_SAME_JSON_NAME", "field renamed", "numbers swapped"),
        ("FILE", "MESSAGE_NO_DELETE", "message deleted", "message renamed"),
        ("FILE", "FIELD_NO_DELETE", "field retired", "oneof retired"),
        ("FILE", "RPC_SAME_CLIENT_STREAMING", "client streaming", "server streaming"),
        ("PACKAGE", "PACKAGE_NO_DELETE", "package deleted", "file deleted"),
        ("PACKAGE", "FILE_SAME_PACKAGE PACKAGE_NO_DELETE", "package changed", "package changed, used elsewhere"),
        ("WIRE", "RESERVED_ENUM_NO_DELETE", "enum's reserved number dropped", "reserved number dropped"),
    ],
)
def test_except_frees_an_edit_that_breaks_no_other_rule(sides, category, ids, freed, still_blocked):
    config = configuration("v2", use=[category], except_=ids.split())
    theirs, ours = sides.theirs(config), sides.ours(config)
    whole = sides.theirs(configuration("v2", use=[category]))
    assert theirs == {(edit, id) for edit, id in whole if id not in ids.split()}
    assert missed(theirs, ours) == set()
    assert freed not in ours
    assert still_blocked in ours


def test_each_deliberate_difference_is_one(sides):
    configs = [configuration("v2", use=[name]) for name in ("FILE", "WIRE", "FIELD_WIRE_COMPATIBLE_TYPE")]
    configs.append(configuration("v2", use=["MESSAGE_SAME_JSON_FORMAT"]))
    differing = set()
    for config in configs:
        differing |= {edit for edit, _ in sides.theirs(config)} - sides.ours(config)
    assert differing == {edit for edits in DELIBERATE.values() for edit in edits}


USED_ELSEWHERE = path_of("package changed, used elsewhere")
RENAMED = path_of("field renamed")


@pytest.mark.parametrize(
    ("config", "freed"),
    [
        (configuration("v1beta1", use=ENVOY), "field retired"),
        (configuration("v1", use=["FIELD_SAME_CTYPE", "FILE_SAME_JAVA_STRING_CHECK_UTF8"]), "jstype"),
        (configuration("v2", ignore=[USED_ELSEWHERE, RENAMED]), "field renamed"),
        (configuration("v2", ignore_only={"FILE": [USED_ELSEWHERE, RENAMED]}), "field renamed"),
        (
            configuration(
                "v1", ignore_only={"FIELD_SAME_NAME": [RENAMED], "FIELD_SAME_LABEL": [path_of("bool to repeated bool")]}
            ),
            "bool to repeated bool",
        ),
    ],
    ids=["Envoy's", "former ids", "ignore", "ignore_only a category", "ignore_only rules"],
)
def test_the_command_under_a_whole_file(sides, config, freed):
    write(sides.folder, {"new/buf.yaml": config, "old/buf.yaml": config})
    result = guard(sides.folder, "compare", "old", "new", "--format", "json")
    ours = {edit_in(finding["path"]) for finding in result.findings if finding["severity"] == "error"}
    assert result.code == 1
    assert missed(sides.theirs(config), ours) == set()
    assert freed not in ours
