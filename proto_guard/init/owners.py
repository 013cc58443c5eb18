"""`proto-guard init --owners`: every approval becomes a change to a path that CODEOWNERS guards."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from proto_guard.checker.pruning import removals
from proto_guard.checker.waivers_in_force import waivers_mentioning
from proto_guard.checker.workspace import Workspace
from proto_guard.config.settings import Waiver
from proto_guard.edits.lines import line_end_of
from proto_guard.edits.settings import with_keys
from proto_guard.errors import CannotJudge
from proto_guard.files import BUF_FILES, OWN_FILE, decode_text, encode_like, inside, read_if_present
from proto_guard.init.step import Step
from proto_guard.report.phrases import count
from proto_guard.waivers.folder import waiver_file
from proto_guard.waivers.table_removals import remove_allow_entries
from proto_guard.waivers.tables import entries_for

FOLDER = "proto-waivers"
PROTECTION = """\
nothing is enforced until you protect each branch that ships:
  GitHub: require a pull request, review from Code Owners and the check proto-guard; dismiss stale approvals
  GitLab: require code owner approval and a passing pipeline; remove approvals when commits are added"""
# Each host reads the first that exists.
_ON_GITHUB = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_ON_GITLAB = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_HEADING = "# proto-guard: who approves breaking changes. Keep these last, as a later line wins."
_OWNER = r"@[\w.-]+(/[\w.-]+)*|[\w.+-]+@[\w-]+(\.[\w-]+)+"


def checked_owners(given: Sequence[str]) -> list[str]:
    owners = [owner for text in given for owner in text.replace(",", " ").split() or [""]]
    if wrong := [owner for owner in owners if not re.fullmatch(_OWNER, owner, re.ASCII)]:
        raise CannotJudge(
            f'"{wrong[0]}" is not a valid owner for CODEOWNERS', "write @org/team, @user or an email address"
        )
    return owners


def with_waivers_moved(workspace: Workspace, configuration: Step) -> tuple[Step, list[Step]]:
    """The configuration with `waivers` set, then the folder's new files and the schemas that lose a comment."""
    root, settings = workspace.root, workspace.settings
    folder = settings.waivers_folder or FOLDER
    listed = [waiver for waiver in settings.waivers if not waiver.stored_in]
    commented = waivers_mentioning(workspace, "proto-guard")
    data = before = configuration.data or read_if_present(root, configuration.path) or b""
    if not settings.waivers_folder:
        data = with_keys(configuration.path, data, {"waivers": folder})
    if listed:
        data = remove_allow_entries(configuration.path, data, range(len({waiver.origin for waiver in listed})))
    if data != before:
        configuration = configuration.edited(f"waivers are kept in {folder}/", data)
    steps = list(_waiver_files(root, folder, [*listed, *commented]))
    for edit in removals(workspace, commented):
        steps.append(Step(edit.file.relative_to(root).as_posix(), f"its waivers went to {folder}/", edit.after))
    return configuration, steps


def _waiver_files(root: Path, folder: str, waivers: Sequence[Waiver]) -> Iterator[Step]:
    by_reason = defaultdict(list)
    for waiver in waivers:
        # The comment for a deleted file stood in another.
        is_elsewhere = waiver.line and waiver.rule == "file-deleted"
        by_reason[waiver.reason].append(waiver._replace(path=None) if is_elsewhere else waiver)
    taken: set[Path] = set()
    for reason, own in by_reason.items():
        edit = waiver_file(root, folder, reason, entries_for(own), taken)
        taken.add(edit.file)
        yield Step(f"{folder}/{edit.file.name}", f"written, with {count(len(own), 'waiver')}", edit.after)


def code_owners(workspace: Workspace, owners: Sequence[str], also: Sequence[str]) -> Iterator[Step]:
    """`also` are the configuration and the file that runs the check in CI."""
    root = workspace.root
    read = (next((path for path in paths if (root / path).exists()), None) for paths in (_ON_GITHUB, _ON_GITLAB))
    rules = [f"{pattern} {' '.join(owners)}" for pattern in dict.fromkeys(_guarded(workspace, also))]
    for path in dict.fromkeys(filter(None, read)) or ["CODEOWNERS"]:
        before = read_if_present(inside(root, path).parent, "CODEOWNERS") or b""
        after = encode_like(path, _with_rules(decode_text(before), rules), before)
        step = Step(path, "kept, as it already names the owners")
        yield step if after == before else step.edited(f"{' '.join(owners)} must approve waivers and settings", after)


def _guarded(workspace: Workspace, also: Sequence[str]) -> Iterator[str]:
    """A name without a slash matches in every folder, so that a new such file needs approval too."""
    settings = workspace.settings
    yield f"/{_escaped(settings.waivers_folder or FOLDER)}/"
    yield from (OWN_FILE, *BUF_FILES, "buf.gen*.yaml", "CODEOWNERS")
    yield from (f"/{_escaped(path)}" for path in also if path != OWN_FILE)
    if settings.fixtures:
        yield from (f"/{_escaped(settings.fixtures.dir)}/{note}*" for note in ("retired", "pruned"))


def _escaped(path: str) -> str:
    return path.replace(" ", "\\ ")


def _with_rules(text: str, rules: Sequence[str]) -> str:
    """They replace those of an earlier run."""
    end = line_end_of(text)
    section = re.search(r"(?m)^\^?\[", text)  # GitLab's, whose last one may be optional
    ours = rf"(?m)^{re.escape(_HEADING)}{end}(?:.*\S.*{end})*?# end of proto-guard(?:{end}|\Z)"
    others = re.sub(ours, "", text).rstrip("\r\n")
    lines = [_HEADING, *(["[proto-guard]"] if section else []), *rules, "# end of proto-guard", ""]
    return end.join([others, "", *lines] if others else lines)
