"""A renaming among a change's commits hides no break inside the type."""

import pytest
from support import proto

WIRE = 'level = "wire"\n'


def schema(name, fields="int64 qty = 1;"):
    return {"a.proto": proto(f"message {name} {{ {fields} }}")}


@pytest.fixture
def renamed(repo):
    repo.commit({**schema("Crate", "int64 qty = 1; bool wet = 2;"), "proto-guard.toml": WIRE}, tag="v1")
    repo.commit(schema("Crate"))
    repo.git("switch", "-qc", "topic")
    repo.commit(schema("Box"))
    return repo


@pytest.mark.parametrize(
    ("fields", "rule"), [("string qty = 1;", "field-type-changed"), ("int64 qty = 1; string tag = 2;", "number-reused")]
)
def test_the_branch_gets_the_verdict_of_its_commit(renamed, fields, rule):
    renamed.write(schema("Box", fields))
    step = renamed.check()
    renamed.commit()
    whole = renamed.check("--against", "main")
    assert (step.code, whole.code) == (1, 1)
    assert rule in step.rules and rule in whole.rules


def test_a_waiver_may_use_a_name_that_neither_end_has(renamed):
    renamed.write(schema("Box", "string qty = 1;"))
    assert "recorded" in renamed.guard("accept", "--reason", "meant").out
    renamed.commit()
    renamed.commit(schema("Tub", "string qty = 1;"))
    result = renamed.check("--against", "main")
    assert (result.code, "field-type-changed" in result.rules) == (0, True)


@pytest.mark.parametrize("flags", [("--level", "package"), ("--fail-on", "warning")])
def test_a_deletion_that_blocks_keeps_the_rule_that_its_commit_had(renamed, flags):
    assert renamed.check("--against", "main", *flags).rules == ["message-deleted"]
