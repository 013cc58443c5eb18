"""`proto-guard accept`: records a waiver for each current error."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from proto_guard import shell
from proto_guard.checker.baselines import baselines_to_check
from proto_guard.checker.inlining import Inlining
from proto_guard.checker.options import Options
from proto_guard.checker.verdict import judge
from proto_guard.checker.workspace import Workspace, open_repository
from proto_guard.cli.reporting import warn
from proto_guard.config.load import check_rule, settings_on_disk, with_waiver_files
from proto_guard.console import ProgressLine, printable
from proto_guard.edits.writing import Edit, write_all
from proto_guard.errors import CannotJudge, suggestion
from proto_guard.files import OWN_FILE, inside
from proto_guard.findings.finding import Finding
from proto_guard.findings.groups import grouped
from proto_guard.report.phrases import count
from proto_guard.rules import RULES
from proto_guard.sources.snapshot import DiskSnapshot
from proto_guard.waivers.comments import can_be_comment
from proto_guard.waivers.folder import waiver_file
from proto_guard.waivers.reading import has_reason, is_placeholder, subject
from proto_guard.waivers.tables import add_allow_entries, entries_for, is_unicode


class _Entries(NamedTuple):
    """What goes to the configuration, or to the `waivers` folder."""

    file: Path
    fresh: list[Finding]  # those that it does not waive yet
    edits: list[Edit]


def run(
    options: Options,
    reason: str | None,
    inline: bool,
    prune: bool,
    rules: Sequence[str],
    symbols: Sequence[str],
    verbose: bool,
) -> int:
    rules = [check_rule(rule, "--rule") for rule in rules]
    if not prune:
        return _accept(options, _checked(reason, inline), inline, rules, symbols, verbose)
    if reason is not None:
        warn(["--prune records no waiver, so --reason is not used"])

    from proto_guard.cli import accept_prune  # which loads all of fixtures/

    return accept_prune.run(options, rules, symbols, verbose)


def _checked(given: str | None, inline: bool) -> str:
    reason = (given or "").strip()
    if not reason or is_placeholder(reason):
        raise CannotJudge("a waiver needs a reason", 'say why the break is acceptable: --reason "never above 1000"')
    if not is_unicode(reason):
        raise CannotJudge("the reason is not valid text", "type it in UTF-8")
    if inline and not can_be_comment(next(iter(RULES)), "Symbol", None, reason):
        raise CannotJudge(
            "a comment cannot hold this reason",
            "write it on one line, with no control character and no `*/` at its end, or leave out --inline",
        )
    return reason


def _accept(
    options: Options, reason: str, inline: bool, rules: Sequence[str], symbols: Sequence[str], verbose: bool
) -> int:
    with open_repository(options, ProgressLine()) as workspace:
        if inline and (folder := workspace.settings.waivers_folder):
            raise CannotJudge(f"comments waive nothing here, as waivers are kept in {folder}", "leave out --inline")
        baselines = baselines_to_check(workspace)
        verdict = judge(workspace, baselines)
        warn(verdict.notices, verdict.details if verbose else ())
        blocking = list(filter(verdict.blocks, verdict.findings))
        if not blocking:
            print("proto-guard: nothing to accept")
            return 0
        chosen = list(filter(verdict.blocks, _narrowed(verdict.findings, rules, symbols)))
        wanted = list({(subject(it), it.path): it for whole in chosen for it in (whole, *whole.inside)}.values())
        comments = Inlining(workspace, baselines, wanted, reason) if inline else None
    entries = _entries(workspace, comments.homeless if comments else wanted, reason)
    write_all([*(comments.edits if comments else ()), *entries.edits])

    fresh = [*(comments.fresh if comments else ()), *entries.fresh]
    for first, *others in grouped(fresh):
        print(printable(f"waived[{first.rule}]: {first.headline}" + (f", and {len(others)} more" if others else "")))
    if comments:
        for finding in entries.fresh:
            print(
                printable(f"no comment can hold the waiver for {finding.symbol}, so it went to {_shown(entries.file)}")
            )
    if any(finding.reservation and RULES[finding.rule].repair == "reserve" for finding in fresh):
        print("hint: run `proto-guard fix` too, so that what was deleted is never used again")
    if left := len(blocking) - len(chosen):
        print(f"{count(left, 'other finding')} still {'blocks' if left == 1 else 'block'}")
    result = "nothing new to accept"
    if fresh:
        written = [edit.file for edit in comments.edits] if comments else []
        written += [entries.file] if entries.fresh else []
        result = f"recorded {count(len(fresh), 'waiver')} in {', '.join(map(_shown, written))}"
    if chosen:
        result += f"; commit the waivers with the change: {_staging(workspace.root, entries.file, comments)}"
    print(printable(f"proto-guard: {result}"))
    return 0


def _staging(root: Path, configuration: Path, comments: Inlining | None) -> str:
    """The git commands. A plain `git add` would also stage the edits that the user has kept out of the index."""
    if not comments:
        return shell.command("git", "add", _pathspec(configuration))
    whole = [root / path for path in comments.holders if path not in comments.ahead]
    if comments.homeless:
        whole.append(configuration)
    commands = []
    if whole:
        commands.append(shell.command("git", "add", *map(_pathspec, whole)))
    if comments.ahead:
        commands.append(shell.command("git", "add", "-p", *(_pathspec(root / path) for path in comments.ahead)))
    return " && ".join(commands)


def _pathspec(file: Path) -> str:
    return shell.pathspec(_shown(file).replace(os.sep, "/"))


def _shown(file: Path) -> str:
    return os.path.relpath(file)


def _narrowed(findings: Sequence[Finding], rules: Sequence[str], symbols: Sequence[str]) -> list[Finding]:
    """A flag that names no finding is a mistake, which must not pass for a recorded waiver."""
    kept = list(findings)
    for flag, wanted in (("rule", rules), ("symbol", symbols)):
        present = dict.fromkeys(getattr(finding, flag) for finding in kept)
        if wanted and present.keys().isdisjoint(wanted):
            raise CannotJudge(
                f"no current finding has --{flag} {wanted[0]}, so nothing was accepted", suggestion(wanted[0], present)
            )
        warn(f"no current finding has --{flag} {name}" for name in wanted if name not in present)
        kept = [finding for finding in kept if not wanted or getattr(finding, flag) in wanted]
    return kept


def _entries(workspace: Workspace, findings: list[Finding], reason: str) -> _Entries:
    root, chosen = workspace.root, workspace.options.config
    # The files on disk may be ahead of the staged ones that gave the verdict.
    on_disk = with_waiver_files(settings_on_disk(root, chosen), DiskSnapshot(root))
    folder = on_disk.waivers_folder
    file = root / folder if folder else chosen or on_disk.file or root / OWN_FILE
    unstaged = Counter((subject(waiver), waiver.path) for waiver in filter(has_reason, on_disk.waivers))
    unstaged.subtract((subject(waiver), waiver.path) for waiver in filter(has_reason, workspace.settings.waivers))
    fresh = [it for it in findings if all(unstaged[subject(it), path] < 1 for path in (it.path, None))]
    if not fresh:
        return _Entries(file, [], [])
    if folder:
        edit = waiver_file(root, folder, reason, entries_for(fresh))
        return _Entries(edit.file, fresh, [edit])
    target = chosen or inside(root, file.name)
    data = target.read_bytes() if target.exists() else None
    return _Entries(
        file, fresh, [Edit(target, data, add_allow_entries(file.name, data or b"", entries_for(fresh, reason)))]
    )
