"""proto-guard at work in a temporary repository: two commits, old code on the new bytes, and the two agents."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
# The newest version: a field added to an earlier one would be missing from those after it.
SCHEMA = max(PROJECT.glob("proto/message_v*.proto")).relative_to(PROJECT).as_posix()
_EXAMPLE = ("proto/*.proto", "messages/*.txtpb", "generated/*.py", "agent_*.py", "proto-guard.toml", ".gitattributes")
_GUARD = [Path(sys.executable).as_posix(), "-m", "proto_guard"]
_TEST = """\
from agent_v1 import deserialize_message_v1
from proto_guard.testing import golden


@golden("agent.communication.AgentMessage")
def test_v1_decodes(fixture):
    fixture.check(deserialize_message_v1(fixture.data))
"""
_LAST_FIELD = "  repeated int32 tags = 5;\n"


class Sandbox:
    """A new repository with the example's schemas, which neither the caller's git settings nor a CI job reach."""

    def __init__(self, root: Path) -> None:
        self.root = root
        ambient = ("GIT_", "GITHUB_", "GITLAB_", "CI", "PRE_COMMIT")
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(ambient)}
        self._environment.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        for file in (file for pattern in _EXAMPLE for file in PROJECT.glob(pattern)):
            copy = root / file.relative_to(PROJECT)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(file, copy)
        (root / "test_v1.py").write_text(_TEST, encoding="utf-8")

    def start(self) -> None:
        """Release the example with its first fixtures, then install the hook."""
        for command in (
            ["git", "init", "-q", "-b", "main"],
            ["git", "config", "user.name", "proto-guard demo"],
            ["git", "config", "user.email", "demo@example.com"],
            [*_GUARD, "fixtures", "update"],
            ["git", "add", "."],
            ["git", "commit", "-q", "-m", "Add the schemas"],
            ["git", "tag", "v1.0.0"],
        ):
            self.run(command, shown=False)
        hook = self.root / ".git/hooks/pre-commit"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\nexec {shlex.join([*_GUARD, 'hook'])}\n", newline="\n")
        hook.chmod(0o755)

    def edit(self, old: str, new: str) -> None:
        file = self.root / SCHEMA
        text = file.read_text(encoding="utf-8")
        if old not in text:
            sys.exit(f"error: the demo edits `{old.strip()}`, which {SCHEMA} no longer has")
        file.write_text(text.replace(old, new), encoding="utf-8", newline="\n")

    def run(self, command: list[str], *, passes: bool = True, shown: bool = True) -> str:
        """Stops the demo if the command does not end as the story says."""
        done = subprocess.run(
            command, cwd=self.root, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output = done.stdout.decode(errors="replace")
        as_told = (done.returncode == 0) == passes
        if shown or not as_told:
            text = f"$ {shlex.join(command)}\n{output}".replace(shlex.join(_GUARD), "proto-guard")
            print(text.replace(shlex.quote(sys.executable), "python"), end="")
        if not as_told:
            sys.exit(f"error: that should have {'passed' if passes else 'been refused'}")
        return output


def refused_change(sandbox: Sandbox) -> None:
    heading(f"1. A breaking change is rejected: int64 timestamp becomes int32 in {SCHEMA}")
    sandbox.edit("int64 timestamp", "int32 timestamp")
    sandbox.run(["git", "commit", "-am", "Shrink the timestamp"], passes=False)
    sandbox.run(["git", "restore", SCHEMA])


def accepted_change(sandbox: Sandbox) -> None:
    heading("2. A safe change is accepted, and gets new golden fixtures: string demo_note = 100 is added")
    sandbox.edit(_LAST_FIELD, f"{_LAST_FIELD}  string demo_note = 100;\n")
    sandbox.run(["git", "commit", "-am", "Add a note"], passes=False)
    sandbox.run(["git", "add", "messages"])
    sandbox.run(["git", "commit", "-qam", "Add a note"])
    sandbox.run(["git", "show", "--format=%s", "--shortstat"])


def old_code(sandbox: Sandbox) -> None:
    heading("3. The last release's own test decodes today's samples, which have demo_note")
    sandbox.run([*_GUARD, "fixtures", "crosscheck", "--", sys.executable, "-m", "pytest", "-q"])


def agents() -> None:
    heading("4. The v1 and v2 agents read each other")
    for sender, receiver in (("agent_v2.py", "agent_v1.py"), ("agent_v1.py", "agent_v2.py")):
        print(f"$ python {sender} --send | python {receiver} --receive", flush=True)
        message = subprocess.check_output([sys.executable, PROJECT / sender, "--send"])
        subprocess.run([sys.executable, PROJECT / receiver, "--receive"], input=message, check=True)


def heading(text: str) -> None:
    print(f"\n== {text}\n")


def main() -> None:
    if not shutil.which("git"):
        sys.exit("error: the demo needs git; install it and put it on PATH")
    with tempfile.TemporaryDirectory(prefix="proto-guard-demo-") as folder:
        sandbox = Sandbox(Path(folder))
        sandbox.start()
        refused_change(sandbox)
        accepted_change(sandbox)
        old_code(sandbox)
    agents()


if __name__ == "__main__":
    main()
