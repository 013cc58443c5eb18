"""An audit as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from proto_guard.audit.audit import Audit
from proto_guard.audit.commits import CONFIGURED, DEFAULT, Replayed
from proto_guard.audit.due import Deprecated
from proto_guard.checker.removals import day_of
from proto_guard.config.settings import Settings
from proto_guard.console import printable
from proto_guard.levels import USES
from proto_guard.report.json import VERSION, dump, finding_data
from proto_guard.report.phrases import count, place

_EXAMPLES = 3
_LISTED = 10
_LONGEST = 180
_READERS = {DEFAULT: "anyone", **USES, CONFIGURED: "as configured"}


def table(tried: Mapping[str, Settings], replayed: Sequence[Replayed]) -> list[str]:
    """With nothing replayed, it only describes the uses."""
    rows = [("--for", "stopped" if replayed else "", "who reads the messages", "settings")]
    for name, settings in tried.items():
        stopped = f"{sum(it.is_stopped(name) for it in replayed)} of {len(replayed)}" if replayed else ""
        rows.append((name, stopped, _READERS[name], _in_brief(settings)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"  {a:<{widths[0]}}  {b:>{widths[1]}}  {c:<{widths[2]}}  {d}" for a, b, c, d in rows]
    if not replayed:
        return lines
    failed = sum(bool(it.failure) for it in replayed)
    also = [f"  each row includes {count(failed, 'commit')} that cannot be checked"] if failed else []
    return [f"what the hook would have stopped, of the last {count(len(replayed), 'schema commit')}:", *lines, *also]


def _in_brief(settings: Settings) -> str:
    level = f"level {settings.top.level or 'source'}" if settings.top.level or not settings.buf else "buf's level"
    readers = [f"readers {settings.top.readers}"] if settings.top.readers else []
    return ", ".join([level, *readers, f"guards {' '.join(settings.shipped) or 'default branch and releases'}"])


def text(audit: Audit) -> str:
    if not audit.workspace.head:
        return "there is no commit yet, so there is nothing to audit\n"
    if not audit.workspace.candidate.snapshot.ids and not audit.replayed:
        return "there are no .proto files, so there is nothing to audit\n"
    parts = [*_commits(audit), _unreleased(audit), _freed(audit), _deprecated(audit)]
    if audit.replayed:
        parts.append(["next: choose a row of the table; `proto-guard init --for NAME` writes its settings"])
    return "\n".join(filter(None, ("".join(f"{printable(line)}\n" for line in part) for part in parts)))


def _some(lines: Sequence[str], most: int = _LISTED) -> list[str]:
    more = [f"and {len(lines) - most} more, which `--format json` lists"] if len(lines) > most else []
    return [f"  {line}" for line in (*lines[:most], *more)]


def _shortened(headline: str) -> str:
    return headline if len(headline) <= _LONGEST else f"{headline[:_LONGEST].rpartition(' ')[0]} ..."


def _commits(audit: Audit) -> Iterator[list[str]]:
    if not audit.replayed:
        yield ["no past commit of a schema was checked"]
        return
    yield table(audit.tried, audit.replayed)
    for name in audit.tried:
        examples = []
        for it in audit.replayed:
            if findings := it.blocking.get(name):
                more = f", and {len(findings) - 1} more" if findings[1:] else ""
                examples.append(f"  {it.commit[:12]}  {_shortened(findings[0].headline)} [{findings[0].rule}]{more}")
        if examples:
            yield [f"stopped by {name}{', for example' * (len(examples) > _EXAMPLES)}:", *examples[:_EXAMPLES]]
    if failures := [f"{it.commit[:12]}  {it.failure}" for it in audit.replayed if it.failure]:
        yield ["cannot be checked, and so stopped under any settings:", *_some(failures, _EXAMPLES)]


def _unreleased(audit: Audit) -> Iterator[str]:
    if not audit.release:
        yield "no version tag comes before this commit, so there is no release to compare with"
    elif audit.unreleased is not None:
        breaks = [it for it in audit.unreleased.findings if it.severity == "error"]
        yield f"since {audit.release}: {count(len(breaks), 'break') if breaks else 'no breaks'}"
        yield from _some([f"{place(it)}: {it.headline} [{it.rule}]{' (waived)' * bool(it.waived)}" for it in breaks])


def _freed(audit: Audit) -> Iterator[str]:
    if audit.freed is not None:
        yield f"shipped numbers that are neither in use nor reserved: {len(audit.freed) or 'none found'}"
        yield from _some([f"{it.symbol} = {it.number} (in {it.where})" for it in audit.freed])
        yield from [f"  to reserve them: {audit.reserving}"] if audit.freed else ()


def _deprecated(audit: Audit) -> Iterator[str]:
    if audit.deprecated:
        yield f"deprecated: {len(audit.deprecated)}, of which {sum(not it.obstacle for it in audit.deprecated)} may go"
        ordered = sorted(audit.deprecated, key=lambda it: (bool(it.obstacle), not it.since, it.since and it.since.time))
        yield from _some([f"{it.symbol}, {_since(it)}: {it.obstacle or 'may go'}" for it in ordered])
    elif audit.deprecated is not None:
        yield "deprecated: none found"


def _since(it: Deprecated) -> str:
    return f"since {it.since.name} ({day_of(it.since.time)})" if it.since else "not yet shipped as deprecated"


def json(audit: Audit) -> str:
    findings = () if audit.unreleased is None else audit.unreleased.findings
    document = {
        "version": VERSION,
        "commits": len(audit.replayed),
        "stopped": {use: [it.commit for it in audit.replayed if it.is_stopped(use)] for use in USES},
        "unjudged": [{"commit": it.commit, "cause": it.failure} for it in audit.replayed if it.failure],
        "release": audit.release,
        "unreleased": list(map(finding_data, findings)),
        "freed": [{"symbol": it.symbol, "number": it.number} for it in audit.freed or ()],
        "fix": audit.reserving,
        "deprecated": list(map(_deprecation_data, audit.deprecated or ())),
        "notices": list(dict.fromkeys(audit.workspace.notices)),
    }
    return dump(document)


def _deprecation_data(it: Deprecated) -> dict[str, object]:
    since = it.since and (it.since.commit if it.since.name == it.since.commit[:12] else it.since.name)
    date = it.since and day_of(it.since.time)
    return {"symbol": it.symbol, "since": since, "date": date, "removable": not it.obstacle, "obstacle": it.obstacle}
