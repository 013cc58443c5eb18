"""The GitHub Action's main step: one judgement gives annotations, the job summary, SARIF and the outputs.

Private: action.yml runs it with `python -m`, and passes its inputs in environment variables.
"""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from proto_guard.checker.baselines import bases, compares_with_base
from proto_guard.checker.check import check
from proto_guard.checker.options import Options
from proto_guard.checker.verdict import judge
from proto_guard.checker.workspace import Workspace, in_repository
from proto_guard.cli.arguments import parse
from proto_guard.cli.failures import BUG, CANNOT_JUDGE, guarded
from proto_guard.console import printable
from proto_guard.errors import CannotJudge, sparing_the_verdict
from proto_guard.events.detection import detect
from proto_guard.files import write_atomically
from proto_guard.findings.finding import Verdict
from proto_guard.report import github, markdown, render, sarif
from proto_guard.report.markup import with_commands
from proto_guard.report.phrases import summary
from proto_guard.sources.git import Repository

_SUMMARY_BYTES = 1_000_000  # GitHub drops a summary over 1 MiB whole
_COMMENT_BYTES = 65_000  # GitHub refuses a comment over 65,536 characters, and the marker needs a few
_SARIF_SWITCHES = {"true": "proto-guard.sarif", "false": ""}


class Fixtures(NamedTuple):
    status: int  # of `fixtures verify`
    output: str


def _input(name: str) -> str:
    return os.environ.get(f"PROTO_GUARD_{name.upper().replace('-', '_')}", "").strip()


def _flags(*inputs: str) -> list[str]:
    return [f"--{name}={_input(name)}" for name in inputs if _input(name)]


def _policy_flags() -> list[str]:
    languages = _input("languages").replace(",", " ").split()
    return [*_flags("level", "readers", "json-readers"), *(f"--language={name}" for name in languages)]


def _run() -> int:
    path = Path(_input("path") or ".").absolute()
    options = _options()
    with _open_checkout(path) as repository:
        is_whole = path.resolve() == repository.root.resolve()
        workspace = in_repository(options._replace(paths=[] if is_whole else [path]), repository, detect(repository))
        verdict = check(workspace)
        is_news = _wants_comment() and _is_news(workspace, verdict)
    against_ci = compares_with_base(workspace)
    fixtures = _verify_fixtures(workspace.root, against_ci=against_ci) if workspace.settings.fixtures else None
    title, sections = summary(verdict), markdown.sections(verdict)
    if fixtures:
        title += "; the fixtures did not verify" if fixtures.status else "; fixtures verified"
    if fixtures and fixtures.status:
        # First, so that many findings cannot crowd it out.
        _log(github.error_in_full("proto-guard fixtures", fixtures.output))
        sections.insert(0, ("Fixtures", _items(fixtures.output)))
    elif fixtures:
        _log(github.log_lines(fixtures.output))
    _log(render(verdict, "github") + render(verdict, "text"))
    if report := _SARIF_SWITCHES.get(_input("sarif").lower(), _input("sarif")):
        write_atomically(Path(report), sarif.render(verdict).encode())
        if omission := sarif.omission(verdict):
            _log(github.command("warning", omission, title="proto-guard"))
    status = max(int(not verdict.ok), fixtures.status if fixtures else 0)
    _append("GITHUB_STEP_SUMMARY", markdown.document(title, sections, _SUMMARY_BYTES))
    _draft_comment(title, sections, is_news=is_news)
    outputs = {
        "verdict": ("pass", "fail", "error")[min(status, CANNOT_JUDGE)],
        "bump": verdict.bump,
        "approved": verdict.approved,
        "loosened": printable(" ".join(verdict.loosened)),
    }
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    return status


def _wants_comment() -> bool:
    return _input("comment").lower() == "true"


def _is_news(workspace: Workspace, verdict: Verdict) -> bool:
    """Whether the change itself touches a schema, or approves or loosens something."""
    if verdict.approved or verdict.new_waivers or verdict.loosened:
        return True
    if verdict.changed_files and not set(workspace.settings.against) <= {"HEAD", "ci"}:
        # Against a release or a server, other people's changes count as changed files too.
        with sparing_the_verdict():
            return bool(judge(workspace, bases(workspace)).changed_files)
    return bool(verdict.changed_files)


def _draft_comment(title: str, sections: list[markdown.Section], *, is_news: bool) -> None:
    """For the next step, action_comment.py. What is no news corrects an old comment, but starts none."""
    if not _wants_comment():
        return
    if subject := ", ".join(filter(None, (_input("path"), _input("config")))):
        title = f"{subject}: {title}"
    with contextlib.suppress(OSError):  # the job's result does not depend on the comment
        descriptor, report = tempfile.mkstemp(".md", "proto-guard.", os.environ.get("RUNNER_TEMP"))
        with open(descriptor, "wb") as file:
            file.write(markdown.document(title, sections, _COMMENT_BYTES).encode())
        _append("GITHUB_OUTPUT", f"report={report}\nis-news={str(is_news).lower()}\n")


def _open_checkout(path: Path) -> Repository:
    # The repository may be checked out below the workspace, and the change may have deleted the folder.
    folder = next(folder for folder in (path, *path.parents) if folder.is_dir()).resolve()
    try:
        return Repository.discover(folder)
    except CannotJudge as failure:
        root = next((it for it in (folder, *folder.parents) if (it / ".git").exists()), None)
        is_in_workspace = root and root.is_relative_to(Path.cwd().resolve())
        if not root or not is_in_workspace or "safe.directory" not in failure.cause:
            raise
    _trust(root)
    return Repository.discover(folder)


def _trust(root: Path) -> None:
    """In a `container:` job the checkout belongs to another user. This lasts for this process and its children."""
    # No version of git asks who owns a repository that is named outright.
    os.environ.update(GIT_DIR=str(root / ".git"), GIT_WORK_TREE=str(root))
    # Its submodules are still searched for. git 2.38 and later take this setting from the environment.
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    os.environ[f"GIT_CONFIG_KEY_{count}"] = "safe.directory"
    os.environ[f"GIT_CONFIG_VALUE_{count}"] = "*"
    os.environ["GIT_CONFIG_COUNT"] = str(count + 1)


def _options() -> Options:
    words = [*_policy_flags(), *_flags("fail-on", "config", "timeout")]
    words += (f"--against={spec}" for spec in _input("against").split())
    words += (f"--shipped={spec}" for spec in _input("shipped").split())
    words += (f"--header={line.strip()}" for line in _input("headers").splitlines() if line.strip())
    try:
        options: Options = parse(["check", *words])[1]["options"]
    except CannotJudge as failure:
        raise CannotJudge(failure.cause.replace("argument --", "input "), "correct it under `with:`") from failure
    return options


def _verify_fixtures(root: Path, *, against_ci: bool) -> Fixtures:
    """In a child process, because decoding a damaged fixture must not cost the findings."""
    flags = _policy_flags() + (["--against=ci"] if against_ci and _input("against") else [])
    flags += (f"--shipped={spec}" for spec in _input("shipped").split())
    flags += [f"--config={Path(_input('config')).absolute()}"] if _input("config") else []
    done = subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-m", "proto_guard", "fixtures", "verify", *flags],
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    status = done.returncode if 0 <= done.returncode <= BUG else BUG
    return Fixtures(status, done.stdout.strip() or f"`proto-guard fixtures verify` ended with {done.returncode}")


def _give_up(message: str) -> None:
    """No SARIF is written: an empty report would close the repository's open alerts."""
    _log(github.error_in_full("proto-guard could not check", message))
    title = "could not check"
    sections: list[markdown.Section] = [("Cause", _items(message))]
    _append("GITHUB_STEP_SUMMARY", markdown.document(title, sections, _SUMMARY_BYTES))
    # What the change touches is not known. A wrong input must not put a comment on every pull request.
    _draft_comment(title, sections, is_news=bool(re.search(r"\w\.proto\b", message)))
    _append("GITHUB_OUTPUT", "verdict=error\nbump=\napproved=\nloosened=\n")


def _items(text: str) -> list[str]:
    """A line that is indented goes under the one that it explains."""
    items: list[str] = []
    for line in filter(str.strip, text.split("\n")):
        if items and line.startswith(" "):
            items[-1] += "\n  - " + with_commands(line.lstrip().removeprefix("--> ").removeprefix("= "))
        else:
            items.append(with_commands(line))
    return items


def _log(text: str) -> None:
    """The runner reads UTF-8, whatever the locale says."""
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "ab") as file:
            file.write(text.encode())


def main() -> int:
    return guarded(_run, _give_up)


if __name__ == "__main__":
    sys.exit(main())
