"""Prints docs/reference/commands.md, from the flags' own help and action.yml."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import yaml

from proto_guard.cli.arguments import COMMANDS

INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from the help texts and action.yml. Edit those, not this page. -->

`python -m proto_guard` is the same program. [Output](output.md) has the exit codes and formats.
"""
MOST_USERS = 3  # a flag that more commands share is described once


def commands() -> Iterator[tuple[str, argparse.ArgumentParser]]:
    for name, (summary, groups) in COMMANDS.items():
        parser = argparse.ArgumentParser(description=summary)
        for group in groups:
            group(parser)
        choices = [it.choices for it in parser._actions if isinstance(it, argparse._SubParsersAction)]
        yield from ((f"{name} {it}", inner) for it, inner in choices[0].items()) if choices else [(name, parser)]


def flags(parser: argparse.ArgumentParser) -> Iterator[tuple[str, str]]:
    for action in parser._actions:
        if action.dest != "help":
            value = action.metavar or "|".join(action.choices or ())
            spelled = " ".join([*action.option_strings[-1:], *([value] if action.nargs != 0 else [])])
            yield spelled, (action.help or "") % vars(action)


def table(heading: str, rows: list[tuple[str, str]]) -> str:
    lines = [f"`{name}` | {text}".replace("|", "\\|").replace("` \\| ", "` | ", 1) for name, text in rows]
    return "\n".join([f"| {heading} | meaning |", "|---|---|", *(f"| {line} |" for line in lines), ""])


def page() -> Iterator[str]:
    parsers = dict(commands())
    everyones = [row for parser in parsers.values() for row in flags(parser)]
    shared = [row for row in dict.fromkeys(everyones) if everyones.count(row) > MOST_USERS]
    yield INTRODUCTION
    yield f"## Shared flags\n\n{table('flag', shared)}"
    for name, parser in parsers.items():
        summary, rows = parser.description, list(flags(parser))
        yield f"## {name}\n\n{summary[0].upper()}{summary[1:]}.\n"
        if own := [row for row in rows if row not in shared]:
            yield table("argument", own)
        if also := [f"`{row[0].split()[0]}`" for row in rows if row in shared]:
            yield f"Shared: {', '.join(also)}.\n"
    action = yaml.safe_load((Path(__file__).parents[1] / "action.yml").read_text(encoding="utf-8"))
    yield "## The Action\n"
    for kind in ("input", "output"):
        yield table(kind, [(name, it["description"]) for name, it in action[f"{kind}s"].items()])


if __name__ == "__main__":
    print("\n".join(page()), end="")
