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

_FORMAT_HELP = "the output format (default: %(default)s)"
_BASELINE_HELP = (
    "the baseline, which is the version to compare with: a git revision, merge-base:BRANCH, latest:PATTERN (the "
    "highest matching tag), tags:PATTERN (every matching tag), ci (the base of this CI build), a descriptor set, "
    "a folder, a zip or tar archive, or grpc[s]://HOST:PORT; repeatable"
)
_OLD_CODE_HELP = (
    "the version whose code is run: a git revision, latest:PATTERN or tags:PATTERN; repeatable "
    "(default: the last release, else the default branch)"
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CannotJudge(message, f"see `{self.prog} --help`")


class _TopParser(_Parser):
    def format_help(self) -> str:
        from proto_guard.cli.overview import overview

        return overview({name: summary for name, (summary, _) in COMMANDS.items()})


def _settings(command: ArgumentParser) -> None:
    command.add_argument(
        "--level",
        choices=LEVELS,
        help="what must keep working: binary data and calls (wire), also JSON (json), also each package's generated "
        "code (package), or also each file's (source) (default: source)",
    )
    command.add_argument(
        "--readers",
        choices=READERS,
        help="which code must keep working: new code that reads old data, old code that reads new data, or both "
        "(default: both)",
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
        "--json-readers",
        choices=JSON_READERS,
        help="whether your JSON parsers skip unknown keys and enum names (lenient) or refuse them (strict) "
        "(default: lenient)",
    )


def _sources(command: ArgumentParser) -> None:
    command.add_argument(
        "--config", type=Path, metavar="FILE", help="read the settings from this file instead of proto-guard.toml"
    )
    command.add_argument(
        "-I",
        dest="imports",
        action="append",
        type=Path,
        metavar="DIR",
        help="a folder or a descriptor set in which to look for imports; repeatable",
    )
    command.add_argument("-v", "--verbose", action="store_true", help="show the import roots and files used")


def _against(command: ArgumentParser) -> None:
    default = "the version tags" if command.prog.endswith("matrix") else "HEAD"
    words = _OLD_CODE_HELP if command.prog.endswith("crosscheck") else f"{_BASELINE_HELP} (default: {default})"
    command.add_argument("--against", action="append", metavar="SPEC", help=words)
    _servers(command)


def _shipped(command: ArgumentParser) -> None:
    command.add_argument(
        "--shipped",
        action="append",
        metavar="SPEC",
        help="the branches or tags whose schemas must not break: a branch pattern or tags:PATTERN; repeatable "
        "(default: the default branch, release branches and version tags)",
    )


def _servers(command: ArgumentParser) -> None:
    command.add_argument(
        "--header",
        dest="headers",
        action="append",
        metavar="'KEY: VALUE'",
        help="gRPC metadata to send to a grpc[s]:// server, such as credentials; repeatable",
    )
    command.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"how long to wait for a grpc[s]:// server (default: {DEFAULT_TIMEOUT:g})",
    )


def _verdict(command: ArgumentParser) -> None:
    command.add_argument("--format", choices=FORMATS, default="text", help=_FORMAT_HELP)
    command.add_argument(
        "--fail-on", choices=SEVERITIES, help="the lowest severity of a finding that gives exit code 1 (default: error)"
    )


def _paths(command: ArgumentParser) -> None:
    command.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="look only at the schemas in these files and folders"
    )


def _messages(command: ArgumentParser) -> None:
    from proto_guard.replay.framings import FRAMINGS

    command.add_argument(
        "inputs",
        nargs="+",
        metavar="FILE",
        help="the messages: a file, a folder, or - for stdin. A file holds one binary message, unless its name ends in "
        ".json, .jsonl or .txtpb or --framing is given. A .gz file is decompressed",
    )
    command.add_argument("--message", required=True, metavar="NAME", help="the messages' type, with its package")
    command.add_argument(
        "--file", type=Path, metavar="PATH", help="the .proto file that defines the message type, if several do"
    )
    framing = command.add_mutually_exclusive_group()
    framing.add_argument("--framing", choices=FRAMINGS, help="how the messages in each file are separated or encoded")
    framing.add_argument(
        "--delimited",
        dest="framing",
        action="store_const",
        const="delimited",
        help="each message follows its length as a varint; short for --framing delimited",
    )
    command.add_argument(
        "--confluent",
        action="store_true",
        help="each binary message starts with the Confluent Schema Registry's header",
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
        help="also write fixtures for past releases, such as 'tags:v*'; repeatable",
    )
    _messages(add("add", "store your own captured messages, byte for byte, in the fixtures"))
    add("verify", "check that the fixtures are up to date and unedited, and that every sample still decodes")
    show = add("show", "print the stored samples as text")
    show.add_argument(
        "names", nargs="*", metavar="FILE|NAME", help="print only the samples of these fixture files or message types"
    )
    crosscheck = add("crosscheck", "run a command in a checkout of the last release, on today's samples")
    crosscheck.usage = "%(prog)s [--against SPEC] -- COMMAND..."
    crosscheck.add_argument(
        "words", nargs="+", metavar="COMMAND", help="the command that runs the old tests, such as `pytest -m golden`"
    )
    add("migrate", "convert fixtures that an earlier proto-guard wrote to the current format")
    export = add("export", "write JSON Lines that tell tests in other languages what each sample must decode to")
    export.add_argument("--out", type=Path, metavar="FILE", help="write to this file instead of standard output")
    retire = add("retire", "accept the breaks and lost files that `fixtures verify` reports, and record why")
    retire.add_argument("--reason", required=True, metavar="TEXT", help="why the old data no longer matters")
    prune = add("prune", "delete the samples of past versions")
    prune.add_argument(
        "--keep", type=int, default=0, metavar="N", help="how many past versions of each type to keep (default: 0)"
    )
    prune.add_argument(
        "--reason",
        metavar="TEXT",
        help="why the old data no longer matters; required if `fixtures verify` reports a break in it",
    )
    prune.add_argument("--dry-run", action="store_true", help="list what would be deleted, and delete nothing")
    for action in (retire, prune):
        action.add_argument(
            "names", nargs="*", metavar="NAME", help="only the message types with these full names; * matches any text"
        )


def _check(check: ArgumentParser) -> None:
    check.add_argument("--staged", action="store_true", help="check what is staged instead of the work tree")
    check.add_argument(
        "--all",
        dest="all_files",
        action="store_true",
        help="compile every file, not only those that the change can affect",
    )


def _compare(compare: ArgumentParser) -> None:
    kinds = "a .proto file, a folder, a zip or tar archive, a descriptor set or grpc[s]://HOST:PORT"
    compare.add_argument("old", metavar="OLD", help=f"the earlier version: {kinds}")
    compare.add_argument("new", metavar="NEW", help=f"the later version: {kinds}")


def _hook(hook: ArgumentParser) -> None:
    hook.add_argument("--no-write", action="store_true", help="only check the schemas, and do not update the fixtures")
    hook.add_argument(
        "remote", nargs="?", metavar="REMOTE", help="the remote's name, as git gives it to a pre-push hook"
    )
    hook.add_argument(
        "url",
        nargs="?",
        metavar="URL",
        help="the remote's URL, as git gives it to a pre-push hook; the pushed refs are read from stdin",
    )


def _accept(accept: ArgumentParser) -> None:
    accept.add_argument("--reason", metavar="TEXT", help="why the break is acceptable; required without --prune")
    job = accept.add_mutually_exclusive_group()
    job.add_argument("--inline", action="store_true", help="write each waiver as a comment in the .proto file")
    job.add_argument("--prune", action="store_true", help="remove unused waivers, and record none")
    accept.add_argument(
        "--rule",
        dest="rules",
        metavar="RULE",
        action="append",
        default=[],
        help="waive only the findings of this rule; repeatable",
    )
    accept.add_argument(
        "--symbol",
        dest="symbols",
        metavar="SYMBOL",
        action="append",
        default=[],
        help="waive only the findings about this full name, such as shop.Cart.coupon; repeatable",
    )
    accept.add_argument(
        "--staged", action="store_true", help="waive the errors in what is staged instead of the work tree"
    )
    accept.add_argument(
        "--fail-on", choices=SEVERITIES, help="the lowest severity of a finding to waive (default: error)"
    )


def _fix(fix: ArgumentParser) -> None:
    fix.add_argument("--dry-run", action="store_true", help="show the edits as a diff, and write nothing")
    fix.add_argument(
        "--all",
        dest="every_freed",
        action="store_true",
        help="also reserve shipped numbers that earlier commits deleted without reserving them",
    )


def _diff(diff: ArgumentParser) -> None:
    diff.add_argument("--format", choices=("markdown", "json", "text"), default="markdown", help=_FORMAT_HELP)
    diff.add_argument("--staged", action="store_true", help="use the schemas that are staged instead of the work tree")
    diff.add_argument(
        "--lineage",
        action="store_true",
        help="compare the last two versions of each [[lineage]] in the settings, such as foo/v1 and foo/v2",
    )
    diff.add_argument(
        "--title", metavar="TEXT", help="the changelog entry's heading (default: the release, or Unreleased)"
    )
    diff.add_argument(
        "--release",
        metavar="VERSION",
        help="the tag that you mean to make; exit 1 if its CI check would fail, or the version bump is too small",
    )
    diff.add_argument("--changelog", type=Path, metavar="FILE", help="also put the entry at the top of this changelog")


def _matrix(matrix: ArgumentParser) -> None:
    matrix.add_argument("--format", choices=("text", "markdown", "json"), default="text", help=_FORMAT_HELP)
    matrix.add_argument(
        "--lineage",
        action="store_true",
        help="compare the versions of each [[lineage]] in the settings instead of releases",
    )


def _replay(replay: ArgumentParser) -> None:
    replay.add_argument(
        "--payload",
        action="append",
        default=[],
        metavar="NAME",
        help="the message type inside a bytes field, where [payloads] in the settings lists several; repeatable",
    )
    replay.add_argument("--format", choices=("text", "json"), default="text", help=_FORMAT_HELP)
    replay.add_argument(
        "--staged", action="store_true", help="use the schemas that are staged instead of the work tree"
    )


def _init(init: ArgumentParser) -> None:
    init.add_argument(
        "--fixtures",
        action="store_true",
        help="also set up fixtures: stored messages of every schema version, for your tests",
    )
    init.add_argument(
        "--owners",
        action="append",
        metavar="@TEAM",
        help="add this team or user to CODEOWNERS, to approve waivers and changes to the settings; repeatable",
    )
    readers = "; ".join(f"{use}: {who}" for use, who in USES.items())
    init.add_argument(
        "--for", dest="use", choices=USES, help=f"write settings that suit who reads your messages ({readers})"
    )


def _audit(audit: ArgumentParser) -> None:
    audit.add_argument(
        "--commits",
        type=int,
        default=50,
        metavar="N",
        help="how many past commits of the schemas to check (default: 50)",
    )
    audit.add_argument("--format", choices=("text", "json"), default="text", help=_FORMAT_HELP)


def _rules(rules: ArgumentParser) -> None:
    rules.add_argument("--format", choices=("text", "json", "markdown"), default="text", help=_FORMAT_HELP)


def _explain(explain: ArgumentParser) -> None:
    explain.add_argument(
        "rule", metavar="RULE", help="a rule's id, such as field-deleted; `proto-guard rules` lists them"
    )


_IN_GIT = (_paths, _against, _settings)
# Each is run by the module of its name.
COMMANDS: dict[str, tuple[str, Sequence[Callable[[ArgumentParser], None]]]] = {
    "check": ("check the work tree for breaking changes", (*_IN_GIT, _shipped, _verdict, _check)),
    "compare": (
        "compare two files, folders, archives, descriptor sets or servers, without git",
        (_settings, _servers, _verdict, _compare),
    ),
    "hook": (
        "check what is being committed or pushed, then update the fixtures",
        (_against, _shipped, _settings, _verdict, _hook),
    ),
    "fixtures": ("write and verify fixtures: stored messages of every schema version", (_fixtures,)),
    "accept": ("approve the current breaking changes, by recording a waiver for each", (*_IN_GIT, _shipped, _accept)),
    "fix": ("reserve deleted numbers and names, and restore dropped reservations", (*_IN_GIT, _shipped, _fix)),
    "diff": ("list all changes as a changelog entry, with the version bump", (*_IN_GIT, _diff)),
    "matrix": ("show which releases can read each other's data", (*_IN_GIT, _matrix)),
    "replay": (
        "show which of your real messages the changed schema refuses or misreads",
        (_messages, _against, _json_readers, _sources, _replay),
    ),
    "audit": ("show which past commits would have been refused, and what to clean up", (_audit,)),
    "init": ("write the settings, the pre-commit hook and a GitHub workflow", (_init,)),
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
    named = argv and argv[0] in COMMANDS  # declaring the others would cost each commit several milliseconds
    for name in argv[:1] if named else COMMANDS:
        summary, groups = COMMANDS[name]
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
