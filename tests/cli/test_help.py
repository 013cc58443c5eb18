"""`proto-guard --help`."""

import re
import shlex
from argparse import PARSER, ArgumentParser

from support import guard

from proto_guard.cli.arguments import COMMANDS, parse


def test_every_command_is_listed_once_with_an_example_that_parses(tmp_path):
    shown = guard(tmp_path, "--help")
    choices = guard(tmp_path, "unknown").err.partition("choose from")[2].partition(")")[0]
    examples = [parse(shlex.split(line))[0] for line in re.findall(r"\$ proto-guard (.*)", shown.out)]
    assert shown.code == 0
    assert sorted(examples) == sorted(re.findall(r"\w+", choices))
    assert "\nGet past a refused commit:\n  explain " in shown.out


def test_every_flag_has_a_help_text():
    def undescribed(parser):
        for action in parser._actions:
            if action.nargs == PARSER:
                yield from (name for inner in action.choices.values() for name in undescribed(inner))
            elif not action.help:
                yield f"{parser.prog}: {action.dest}"

    for name, (_, groups) in COMMANDS.items():
        command = ArgumentParser(prog=name)
        for group in groups:
            group(command)
        assert not list(undescribed(command))


def test_a_command_has_its_own_help(tmp_path):
    assert guard(tmp_path, "init", "--help").out.startswith("usage: proto-guard init [-h] [--fixtures]")
