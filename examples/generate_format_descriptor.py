"""Compiles the schema of fixture files into the module that reads them: `make generate`."""

import textwrap

from generate_agent_code import PROJECT, compile_schema

FOLDER = PROJECT / "proto_guard" / "fixtures"


def module() -> str:
    files, _ = compile_schema(FOLDER / "format.proto")
    lines = textwrap.wrap(files.file[0].SerializeToString().hex(), 112)
    text = "".join(f'    "{line}"\n' for line in lines)
    return (
        f'"""Generated from format.proto by `make generate`. Do not edit."""\n\nDESCRIPTOR = bytes.fromhex(\n{text})\n'
    )


if __name__ == "__main__":
    (FOLDER / "format_descriptor.py").write_text(module(), encoding="utf-8", newline="\n")
