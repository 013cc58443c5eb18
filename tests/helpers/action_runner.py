"""Runs action.yml's steps as a runner does."""

import contextlib
import io
import os
import re
import shutil
import sys
from typing import NamedTuple
from unittest.mock import patch

import pytest
import yaml
from support import PROJECT, Result, run

from proto_guard.cli import action

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text(encoding="utf-8"))
BASH = shutil.which("bash")
MERGE = "refs/pull/1/merge"
TOKEN = "token-of-the-job"


class Outcome(NamedTuple):
    code: int
    log: str
    summary: str
    outputs: dict

    def annotations(self, kind):
        return re.findall(rf"^::{kind} .*", self.log, re.MULTILINE)


def _judge_in_this_process(workspace, env):
    log = io.TextIOWrapper(io.BytesIO())
    with patch.dict(os.environ, env), pytest.MonkeyPatch.context() as undone, contextlib.redirect_stdout(log):
        undone.chdir(workspace)
        code = action.main()
    return Result(code, log.buffer.getvalue().decode(), "")


def _runs(step, context, has_failed):
    """Knows only the form `!cancelled() && NAME != 'TEXT' && ...`."""
    if "if" not in step:
        return not has_failed
    return all(context.get(name, "") != text for name, text in re.findall(r"([\w.]+) != '(\w*)'", step["if"]))


def run_action(workspace, env, inputs=None, *, action_path=None, in_bash=False):
    """Without `action_path`, the slow first step is left out and this Python stands in for what it installs.

    The second step then runs in this process, which is quicker, unless `in_bash` is set.
    """
    temp = workspace.parent / "runner temp"
    temp.mkdir(exist_ok=True)
    summary, output, script = (temp / name for name in ("summary", "output", "step.sh"))
    summary.write_text("")
    context = {f"inputs.{name}": (inputs or {}).get(name, it["default"]) for name, it in ACTION["inputs"].items()}
    context["steps.install.outputs.python"] = "" if action_path else sys.executable
    context["inputs.token"] = (inputs or {}).get("token", TOKEN)

    def evaluate(expression):
        values = (it.strip("'") if it.startswith("'") else context.get(it) for it in expression.split(" || "))
        return next(filter(None, values), "")

    def expand(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: evaluate(found[1]), text)

    runner = {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": summary, "GITHUB_OUTPUT": output}
    runner["GITHUB_ACTION_PATH"] = action_path or PROJECT
    log, code = "", 0
    for step in ACTION["runs"]["steps"][0 if action_path else 1 :]:
        if not _runs(step, context, has_failed=bool(code)):
            continue
        output.write_text("")
        script.write_bytes(step["run"].encode())
        variables = {name: path.as_posix() for name, path in runner.items()}
        variables |= {name: expand(value) for name, value in step.get("env", {}).items()}
        if in_bash or action_path or step["id"] != "judge":
            result = run(workspace, BASH, "--noprofile", "--norc", "-eo", "pipefail", script, env=env | variables)
        else:
            result = _judge_in_this_process(workspace, env | variables)
        log += result.out + result.err
        for line in output.read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
        code = code or result.code
    outputs = {name: expand(it["value"]) for name, it in ACTION["outputs"].items()}
    return Outcome(code, log, summary.read_text(encoding="utf-8"), outputs)


def outputs(verdict, bump, approved=0, loosened=""):
    return {"verdict": verdict, "bump": bump, "approved": str(approved) if bump else "", "loosened": loosened}
