"""The commands and their flags."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from proto_guard import __version__
from proto_guard.checker.options import DEFAULT_TIMEOUT, Options
from proto_guard.errors import CannotJudge
from proto_guard.languages.known import LANGUAGES
from proto_guard.levels import JSON_READERS, LEVELS, READERS, SEVERITIES, USES
from proto_guard.report import FORMATS
from proto_guard.urls import without_credentials


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CannotJudge(message, f"see `{self.prog} --help`")


class _TopParser(_Parser):
    def format_help(self) -> str:
        from proto_guard.cli.overview import overview

        return overview({name: summary for name, (summary, _) in _COMMANDS.items()})


def _settings(command: ArgumentParser) -> None:
    command.add_argument("--level", choices=LEVELS, help="what must keep working (default: source)")
    command.add_argument(
        "--readers", choices=READERS, help="whose reading matters: new code's, old code's (default: both)"
    )
    command.add_argument(
        "--language",
        dest="languages",
        action="append",
        choices=LANGUAGES,
        metavar="NAME",
        help=f"a language whose generated code must keep compiling: {', '.join(LANGUAGES)}; repeatable (default: any)",
    )
    _json_readers(command)
    _sources(command)


def _json_readers(command: ArgumentParser) -> None:
    command.add_argument(
        "--json-readers", choices=JSON_READERS, help="whether they refuse unknown keys and names (default: lenient)"
    )


def _sources(command: ArgumentParser) -> None:
    command.add_argument("--config", type=Path, metavar="FILE", help="read this in place of proto-guard.toml")
    command.add_argument(
        "-I",
        dest="imports",
        action="append",
        type=Path,
        metavar="DIR",
        help="an import root or descriptor set; repeatable",
    )
    command.add_argument("-v", "--verbose", action="store_true", help="show the import roots and files used")


def _against(command: ArgumentParser) -> None:
    command.add_argument(
        "--against",
        action="append",
        metavar="SPEC",
        help="a git revision, merge-base:BRANCH, latest:PATTERN, tags:PATTERN, ci, a descriptor set, a folder or "
        "grpc[s]://HOST:PORT; repeatable (default: HEAD)",
    )
    _servers(command)


def _shipped(command: ArgumentParser) -> None:
    command.add_argument(
        "--shipped",
        action="append",
        metavar="SPEC",
        help="what must not break: a branch pattern or tags:PATTERN; repeatable "
        "(default: the trunk, release branches and version tags)",
    )


def _servers(command: ArgumentParser) -> None:
    command.add_argument(
        "--header", dest="headers", action="append", metavar="'KEY: VALUE'", help="metadata for a server; repeatable"
    )
    command.add_argument(
        "--timeout", type=float, metavar="SECONDS", help=f"a server's deadline (default: {DEFAULT_TIMEOUT:g})"
    )


def _verdict(command: ArgumentParser) -> None:
    command.add_argument("--format", choices=FORMATS, default="text")
    command.add_argument("--fail-on", choices=SEVERITIES, help="the least severity that blocks (default: error)")


def _paths(command: ArgumentParser) -> None:
    command.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="only these files and folders")


def _messages(command: ArgumentParser) -> None:
    from proto_guard.replay.framings import FRAMINGS

    command.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="a file, a folder or - for stdin: one binary message, or by suffix .json, .jsonl or .txtpb; .gz too",
    )
    command.add_argument("--message", required=True, metavar="NAME", help="the messages' type, with its package")
    command.add_argument("--file", type=Path, metavar="PATH", help="the .proto file, if several define that name")
    framing = command.add_mutually_exclusive_group()
    framing.add_argument("--framing", choices=FRAMINGS, help="how each file holds its messages")
    framing.add_argument(
        "--delimited", dest="framing", action="store_const", const="delimited", help="each follows its varint length"
    )
    command.add_argument(
        "--confluent", action="store_true", help="each binary message starts with the Schema Registry's header"
    )
    command.add_argument(
        "--at", metavar="KEY.KEY", help="in each JSON record, the message is at this key, as an object or in base64"
    )


def _fixtures(fixtures: ArgumentParser) -> None:
    actions = fixtures.add_subparsers(dest="action", required=True, metavar="ACTION")

    def add(name: str, summary: str) -> ArgumentParser:
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _against(action)
        _shipped(action)
        _settings(action)
        return action

    update = add("update", "write the samples that today's schemas lack")
    update.add_argument(
        "--backfill",
        action="append",
        default=[],
        metavar="SPEC",
        help="also write the generations of past releases, such as 'tags:v*'; repeatable",
    )
    _messages(add("add", "keep captured messages, byte for byte, as fixtures"))
    add("verify", "prove that the fixtures are current and untouched, and that every sample still decodes")
    show = add("show", "print stored samples")
    show.add_argument("names", nargs="*", metavar="FILE|NAME", help="only those of these files or messages")
    crosscheck = add("crosscheck", "run a command in a checkout of the last release, on today's samples")
    crosscheck.usage = "%(prog)s [--against SPEC] -- COMMAND..."
    crosscheck.add_argument("words", nargs="+", metavar="COMMAND", help="such as `pytest -m golden`")
    add("migrate", "rewrite fixtures of an earlier format")
    export = add("export", "write JSON Lines that tell tests in other languages what each fixture must decode to")
    export.add_argument("--out", type=Path, metavar="FILE", help="write here instead of to standard output")
    retire = add("retire", "accept the breaks and losses that verify reports, with a recorded reason")
    retire.add_argument("--reason", required=True, metavar="TEXT", help="why the old data no longer matters")
    prune = add("prune", "delete past generations")
    prune.add_argument("--keep", type=int, default=0, metavar="N", help="past generations to keep (default: 0)")
    prune.add_argument("--reason", metavar="TEXT", help="recorded beside what is left")
    prune.add_argument("--dry-run", action="store_true", help="list them, and delete nothing")
    for action in (retire, prune):
        action.add_argument("names", nargs="*", metavar="NAME", help="only these types; * matches any text")


def _check(check: ArgumentParser) -> None:
    check.add_argument("--staged", action="store_true", help="judge the index instead")
    check.add_argument(
        "--all", dest="all_files", action="store_true", help="compile every file, not only what the change can reach"
    )


def _compare(compare: ArgumentParser) -> None:
    compare.add_argument("old", metavar="OLD")
    compare.add_argument("new", metavar="NEW")


def _hook(hook: ArgumentParser) -> None:
    hook.add_argument("--no-write", action="store_true", help="never write: only judge the schemas")
    hook.add_argument("remote", nargs="?", metavar="REMOTE", help="as git gives it to a pre-push hook")
    hook.add_argument("url", nargs="?", metavar="URL", help="likewise; the pushed refs are read from stdin")


def _accept(accept: ArgumentParser) -> None:
    accept.add_argument("--reason", metavar="TEXT", help="why the break is acceptable; required unless --prune")
    job = accept.add_mutually_exclusive_group()
    job.add_argument("--inline", action="store_true", help="write each waiver as a comment beside its change")
    job.add_argument("--prune", action="store_true", help="remove the waivers that nothing needs any more")
    accept.add_argument(
        "--rule", dest="rules", metavar="RULE", action="append", default=[], help="only this rule; repeatable"
    )
    accept.add_argument(
        "--symbol", dest="symbols", metavar="SYMBOL", action="append", default=[], help="only this symbol; repeatable"
    )
    accept.add_argument("--staged", action="store_true", help="the errors of the index")
    accept.add_argument("--fail-on", choices=SEVERITIES, help="with `warning`, waive warnings too")


def _fix(fix: ArgumentParser) -> None:
    fix.add_argument("--dry-run", action="store_true", help="show the edits as a diff, and write nothing")
    fix.add_argument(
        "--all", dest="every_freed", action="store_true", help="also reserve each shipped number that was freed earlier"
    )


def _diff(diff: ArgumentParser) -> None:
    diff.add_argument("--format", choices=("markdown", "json", "text"), default="markdown")
    diff.add_argument("--staged", action="store_true", help="the index instead of the work tree")
    diff.add_argument("--lineage", action="store_true", help="each lineage's last version against the one before it")
    diff.add_argument("--title", metavar="TEXT", help="the entry's heading; by default the release, or Unreleased")
    diff.add_argument(
        "--release", metavar="VERSION", help="before tagging: exit 1 if that tag's build would fail, or it is too low"
    )
    diff.add_argument("--changelog", type=Path, metavar="FILE", help="also put the entry at the top of this changelog")


def _matrix(matrix: ArgumentParser) -> None:
    matrix.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    matrix.add_argument("--lineage", action="store_true", help="the versions of each lineage instead of releases")


def _replay(replay: ArgumentParser) -> None:
    replay.add_argument(
        "--payload", action="append", default=[], metavar="NAME", help="which of its [payloads] a bytes field carries"
    )
    replay.add_argument("--format", choices=("text", "json"), default="text")
    replay.add_argument("--staged", action="store_true", help="the index instead of the work tree")


def _init(init: ArgumentParser) -> None:
    init.add_argument(
        "--fixtures", action="store_true", help="also switch golden fixtures on, and write their first generations"
    )
    init.add_argument(
        "--owners", action="append", metavar="@TEAM", help="who must approve each waiver and setting, by CODEOWNERS"
    )
    readers = "; ".join(f"{use}: {who}" for use, who in USES.items())
    init.add_argument(
        "--for", dest="use", choices=USES, help=f"write the settings for who reads the messages ({readers})"
    )


def _audit(audit: ArgumentParser) -> None:
    audit.add_argument("--commits", type=int, default=50, metavar="N", help="how many to replay (default: 50)")
    audit.add_argument("--format", choices=("text", "json"), default="text")


def _rules(rules: ArgumentParser) -> None:
    rules.add_argument("--format", choices=("text", "json", "markdown"), default="text")


def _explain(explain: ArgumentParser) -> None:
    explain.add_argument("rule", metavar="RULE")


_IN_GIT = (_paths, _against, _settings)
# Each is run by the module of its name.
_COMMANDS: dict[str, tuple[str, Sequence[Callable[[ArgumentParser], None]]]] = {
    "check": ("judge the work tree against each baseline", (*_IN_GIT, _shipped, _verdict, _check)),
    "compare": (
        "judge two files, folders, archives, descriptor sets or servers, without git",
        (_settings, _servers, _verdict, _compare),
    ),
    "hook": (
        "judge what is being committed or pushed, then update the fixtures",
        (_against, _shipped, _settings, _verdict, _hook),
    ),
    "fixtures": ("write and verify the golden fixtures", (_fixtures,)),
    "accept": ("record a waiver for each current error", (*_IN_GIT, _shipped, _accept)),
    "fix": ("reserve what was deleted, and restore dropped reservations", (*_IN_GIT, _shipped, _fix)),
    "diff": ("list all changes as a changelog entry, with the version bump", (*_IN_GIT, _diff)),
    "matrix": ("show which releases can read which", (*_IN_GIT, _matrix)),
    "replay": (
        "show which real messages a change refuses, or reads as other values",
        (_messages, _against, _json_readers, _sources, _replay),
    ),
    "audit": ("show what each use would have stopped, and what is wrong or due", (_audit,)),
    "init": ("look at the repository, then set up the hook and a workflow", (_init,)),
    "rules": ("list the rules", (_rules,)),
    "explain": ("show one rule with an example", (_explain,)),
}


def _check_headers(argv: Sequence[str]) -> None:
    """Otherwise the secret is taken for a command or a path, and an error names it."""
    is_first = bool(argv) and argv[0].startswith("--header")
    triples = zip(argv, argv[1:], argv[2:], strict=False)
    is_split = any(flag == "--header" and key.endswith(":") and rest[:1] != "-" for flag, key, rest in triples)
    if is_first or is_split:
        raise CannotJudge("--header goes after the command, and takes one word", "quote it: --header 'KEY: VALUE'")


def parse(argv: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command, and the arguments for its module's `run`. The flags that commands share become `options`."""
    top = _TopParser(prog="proto-guard", allow_abbrev=False)
    top.add_argument("--version", action="version", version=f"proto-guard {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND", parser_class=_Parser)
    named = argv and argv[0] in _COMMANDS  # declaring the others would cost each commit several milliseconds
    for name in argv[:1] if named else _COMMANDS:
        summary, groups = _COMMANDS[name]
        command = commands.add_parser(name, description=summary, allow_abbrev=False)
        for group in groups:
            group(command)
    _check_headers(argv)
    known, unknown = top.parse_known_args(argv)
    if unknown:  # what follows may be the value of a mistyped --header
        name = without_credentials(unknown[0]).partition("=")[0].partition(": ")[0]
        top.error(f"unrecognized arguments: {name}")
    arguments = vars(known)
    if shared := {name: arguments.pop(name) for name in Options._fields if name in arguments}:
        arguments["options"] = Options(**{name: value for name, value in shared.items() if value is not None})
    return arguments.pop("command"), arguments
