"""`proto-guard --help`: the commands, by what people come to do."""

from collections.abc import Mapping

# Each example starts with its command.
EXAMPLES = {
    "Set up": ("audit", "init"),
    "Find out whether a change breaks anything": (
        "check --against 'latest:v*'",
        "compare old.proto new.proto",
        "hook --no-write",
    ),
    "Get past a refused commit": (
        "explain field-deleted",
        "fix --dry-run",
        'accept --inline --reason "no client reads it"',
    ),
    "Release": ("diff --against 'latest:v*' --changelog CHANGELOG.md", "matrix --against 'tags:v*'"),
    "Test with real bytes": ("fixtures verify", "replay captures/ --message shop.Cart"),
    "Look things up": ("rules --format markdown",),
}


def overview(summaries: Mapping[str, str]) -> str:
    lines = [
        "usage: proto-guard [-h] [--version] COMMAND ...",
        "",
        "Stops a breaking Protobuf change before it is committed.",
    ]
    for purpose, examples in EXAMPLES.items():
        lines += ["", f"{purpose}:"]
        for example in examples:
            command = example.split()[0]
            lines += [f"  {command:<10}{summaries[command]}", f"{'':14}$ proto-guard {example}"]
    lines += [
        "",
        "`proto-guard COMMAND --help` lists a command's flags.",
        "Exit codes: 0 passed, 1 refused, 2 could not check, 3 a bug in proto-guard.",
    ]
    return "\n".join(lines) + "\n"
