"""The Action, this repository's workflows and those that `init` writes, under their linters."""

import shutil

import pytest
import yaml
from support import PROJECT, run

from proto_guard.init.origin import Origin
from proto_guard.init.texts import Survey, workflow

ORIGINS = [Origin(f"https://{host}/acme/proto-guard.git", "a" * 40) for host in ("github.com", "git.example.com")]
LINTERS = [("actionlint",), ("zizmor", "--offline", ".")]


def load(name):
    return yaml.safe_load((PROJECT / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("linter", LINTERS, ids=lambda linter: linter[0])
def test_linters_pass(repo, linter):
    if not shutil.which(linter[0]):
        pytest.skip(f"{linter[0]} is not on PATH")
    shutil.copytree(PROJECT / ".github", repo.root / ".github")
    shutil.copy(PROJECT / "action.yml", repo.root)
    survey = Survey(1, False, [], ["main", "release**", "[0-9]*.*"], "[0-9]*")
    for number, origin in enumerate([*ORIGINS, Origin("/a/checkout", "a" * 40)]):
        repo.write({f".github/workflows/init{number}.yml": workflow(survey, origin)})
    result = run(repo.root, *linter)
    assert result.code == 0, result.out + result.err


def test_inputs_reach_the_shell_only_through_the_environment():
    action = load("action.yml")
    steps = action["runs"]["steps"]
    assert not any("${{" in step["run"] for step in steps)
    passed = {value for step in steps for value in step.get("env", {}).values()}
    assert passed >= {f"${{{{ inputs.{name} }}}}" for name in action["inputs"]}


def test_this_repository_uses_its_own_action():
    assert load(".github/workflows/proto-guard.yml")["jobs"]["proto-guard"]["steps"][-1]["uses"] == "./"
