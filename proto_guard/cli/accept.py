"""`proto-guard accept`: records a waiver for each current error."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from proto_guard.cli.reporting import warn
from proto_guard.config.load import check_rule, settings_on_disk
from proto_guard.console import ProgressLine, printable
from proto_guard.edits.allow_tables import add_allow_entries
from proto_guard.errors import CannotJudge, suggestion
from proto_guard.files import OWN_FILE, inside, write_atomically
from proto_guard.findings.finding import Finding
from proto_guard.judging.baselines import resolve_baselines
from proto_guard.judging.check import judge
from proto_guard.judging.options import Options
from proto_guard.judging.workspace import open_repository
from proto_guard.report.phrases import count
from proto_guard.rules import RULES


def run(options: Options, reason: str, rules: Sequence[str], symbols: Sequence[str], verbose: bool) -> int:
    reason = reason.strip()
    if not reason:
        raise CannotJudge("a waiver needs a reason", 'say why the break is acceptable: --reason "never above 1000"')
    if not _is_unicode(reason):
        raise CannotJudge("the reason is not valid text", "type it in UTF-8")
    rules = [check_rule(rule, "--rule") for rule in rules]
    with open_repository(options, ProgressLine()) as workspace:
        verdict = judge(workspace, resolve_baselines(workspace))
    warn(verdict.notices, verdict.details if verbose else ())
    blocking = list(filter(verdict.blocks, verdict.findings))
    if not blocking:
        print("proto-guard: nothing to accept")
        return 0
    chosen = list(filter(verdict.blocks, _narrowed(verdict.findings, rules, symbols)))
    file, fresh = _record(workspace.root, options.config, chosen, reason)

    for finding in fresh:
        print(printable(f"waived[{finding.rule}]: {finding.headline}"))
    if any(finding.reservation and RULES[finding.rule].repair == "reserve" for finding in fresh):
        print("hint: run `proto-guard fix` too, so that what was deleted is never used again")
    shown = os.path.relpath(file)
    result = f"recorded {count(len(fresh), 'waiver')} in {shown}" if fresh else "nothing new to accept"
    if chosen:
        result += f"; commit the waivers with the change: git add {shlex.quote(shown)}"
    if left := len(blocking) - len(chosen):
        print(f"{count(left, 'other finding')} still {'blocks' if left == 1 else 'block'}")
    print(printable(f"proto-guard: {result}"))
    return 0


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


def _record(root: Path, chosen: Path | None, findings: list[Finding], reason: str) -> tuple[Path, list[Finding]]:
    """Returns the configuration file, and the findings that it did not waive yet."""
    # The file on disk may be ahead of the staged one that gave the verdict.
    on_disk = settings_on_disk(root, chosen)
    file = chosen or on_disk.file or root / OWN_FILE
    known = {(waiver.rule, waiver.symbol, waiver.change, waiver.path) for waiver in on_disk.waivers}
    fresh = [it for it in findings if known.isdisjoint((it.rule, it.symbol, it.change, at) for at in (it.path, None))]
    if fresh:
        target = chosen or inside(root, file.name)
        data = target.read_bytes() if target.exists() else b""
        write_atomically(target, add_allow_entries(file.name, data, [_entry(finding, reason) for finding in fresh]))
    return file, fresh


def _entry(finding: Finding, reason: str) -> dict[str, str]:
    """With the path, so that the same change to a namesake in another file is not waived too."""
    if not _is_unicode(f"{finding.path}{finding.change}"):
        raise CannotJudge(f"{finding.path}: a name that is not UTF-8 cannot be written in TOML", "rename the file")
    keys = {
        "rule": finding.rule,
        "symbol": finding.symbol,
        "change": finding.change,
        "path": None if finding.path == finding.symbol else finding.path,
        "reason": reason,
    }
    return {key: value for key, value in keys.items() if value}


def _is_unicode(text: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in text)
