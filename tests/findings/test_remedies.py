"""A deliberate removal: `allow_removal`, and remedies whose steps get the commit through."""

import json
import re

import pytest
from support import proto

ALLOW = 'allow_removal = "deprecated"\n'
MARK, OPTION = " [deprecated = true]", "option deprecated = true;"
# What is removed, as it stands with its mark, and what must take its place.
REMOVALS = {
    "field": (f"message M {{ int32 a = 1{MARK}; }}", 'message M { reserved 1; reserved "a"; }'),
    "enum value": (f"enum E {{ NONE = 0; A = 1{MARK}; }}", 'enum E { NONE = 0; reserved 1; reserved "A"; }'),
    "RPC": (f"message M {{ }} service S {{ rpc A(M) returns (M) {{ {OPTION} }} }}", "message M { } service S { }"),
    "service": (f"message M {{ }} service S {{ {OPTION} rpc A(M) returns (M); }}", "message M { }"),
    "message": (f"message M {{ {OPTION} }}", ""),
    "file": (f"message M {{ {OPTION} }}", None),
}
FIELD, RESERVED = REMOVALS["field"]


def schema(body):
    return {"a.proto": None if body is None else proto(body)}


def unmarked(body):
    return body.replace(MARK, "").replace(OPTION, "")


@pytest.mark.parametrize(("before", "after"), REMOVALS.values(), ids=REMOVALS)
def test_what_shipped_as_deprecated_may_go(repo, before, after):
    repo.commit({**schema(unmarked(before)), "proto-guard.toml": ALLOW}, tag="v1")
    repo.commit(schema(before))
    repo.write(schema(after))
    result = repo.check()
    assert (result.code, result.findings[0]["waived"].partition(",")[0]) == (0, "deprecated in main")
    assert json.loads(repo.guard("diff", "--format", "json").out)["bump"] == "major"

    early = repo.check("--shipped", "tags:v*")
    assert (early.code, "until its deprecation has shipped, which v1 lacks" in early.findings[0]["fix"]) == (1, True)
    repo.write({"proto-guard.toml": ""})
    assert repo.check().code == 1


def test_a_branch_cannot_deprecate_and_remove_at_once(repo):
    repo.commit({**schema(unmarked(FIELD)), "proto-guard.toml": ALLOW})
    repo.git("switch", "-qc", "topic")
    repo.commit(schema(FIELD))
    repo.write(schema(RESERVED))
    assert repo.check().code == 1


def test_of_many_releases_the_last_one_counts(repo):
    repo.commit({**schema(unmarked(FIELD)), "proto-guard.toml": ALLOW}, tag="v1")
    repo.commit(schema(FIELD))
    repo.write(schema(RESERVED))
    assert repo.check("--against", "tags:v*", "--against", "HEAD").code == 1
    repo.git("tag", "v2")
    assert repo.check("--against", "tags:v*", "--against", "HEAD").code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"message M {{ optional int32 a = 1{MARK}; }}", "message M { reserved 1; }"),
        (f"message M {{ required int32 a = 1{MARK}; }}", RESERVED),
        (f"message M {{ optional int32 a = 1{MARK}; }}", "message M { optional bool a = 1; }"),
    ],
)
def test_deprecation_excuses_only_a_clean_removal(repo, before, after):
    repo.commit({"a.proto": proto(before, "proto2"), "proto-guard.toml": ALLOW})
    repo.write({"a.proto": proto(after, "proto2")})
    assert repo.check().code == 1


VALUE, RETIRED_VALUE = REMOVALS["enum value"]
STRICT = 'json_readers = "strict"\n'
BEHAVIOR, REQUIRED = 'import "google/api/field_behavior.proto";', "(google.api.field_behavior) = REQUIRED"
EXTENDED = "message M { extensions 9; }"


@pytest.mark.parametrize(
    ("before", "after", "settings", "code"),
    [
        (VALUE + "message M { required E e = 1; }", RETIRED_VALUE + "message M { required E e = 1; }", "", 1),
        (VALUE + "message M { optional E e = 1; }", RETIRED_VALUE + "message M { optional E e = 1; }", "", 0),
        (f"{BEHAVIOR} message M {{ optional int32 a = 1 [deprecated = true, {REQUIRED}]; }}", RESERVED, "", 1),
        (VALUE, RETIRED_VALUE, STRICT, 1),
        (VALUE, RETIRED_VALUE, STRICT + 'readers = "old"', 0),
        (f"message M {{ optional int32 a = 1{MARK}; }}", RESERVED, STRICT, 1),
        (f"{EXTENDED} extend M {{ optional int32 a = 9{MARK}; }}", EXTENDED, STRICT, 1),
        (f"{EXTENDED} extend M {{ optional int32 a = 9{MARK}; }}", EXTENDED, "", 0),
    ],
)
def test_a_deletion_after_which_messages_are_refused_is_not_waived(repo, before, after, settings, code):
    repo.commit({"a.proto": proto(before, "proto2"), "proto-guard.toml": ALLOW + settings})
    repo.write({"a.proto": proto(after, "proto2")})
    result = repo.check()
    assert (result.code, "messages are refused" in result.findings[0]["fix"]) == (code, bool(code))


@pytest.mark.parametrize("level", ["wire", "json", "source"])
@pytest.mark.parametrize("settings", ["", ALLOW])
@pytest.mark.parametrize("before", [FIELD, unmarked(FIELD)])
def test_the_remedys_steps_get_the_commit_through(repo, level, settings, before):
    settings += f'level = "{level}"\n'
    repo.commit({**schema(before), "proto-guard.toml": settings})
    repo.write(schema("message M { }"))
    [finding] = repo.check().findings
    assert ("mark it deprecated" in finding["fix"]) == (before != FIELD)
    steps = re.findall(r"proto-guard fix|proto-guard accept|allow_removal", finding["fix"])
    for step in steps:
        assert repo.check().code == 1, f"{step} is not needed"
        if step == "allow_removal":
            repo.write({"proto-guard.toml": settings + ALLOW})
        else:
            repo.guard(*(["fix"] if step.endswith("fix") else ["accept", "--reason", "agreed"]))
    assert repo.check().code == 0


def test_replay_is_offered_where_it_can_answer(repo):
    repo.commit(schema("message M { int64 narrowed = 1; int32 widened = 2; }"))
    repo.write(schema("message M { int32 narrowed = 1; int64 widened = 2; }"))
    assert ["proto-guard replay" in finding["fix"] for finding in repo.check().findings] == [True, False]
