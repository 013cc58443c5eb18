"""The command line that the agents share. It knows no schema: each agent brings its own."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet


def run(
    name: str, sample: Mapping[str, Any], serialize: Callable[..., bytes], deserialize: Callable[[bytes], Message]
) -> int:
    """`sample` holds what --send writes by default; each of its fields becomes a flag."""
    parser = _parser(name, sample)
    arguments = parser.parse_args()
    if arguments.send == (arguments.receive or arguments.file is not None):
        parser.error("give either --send, or --receive or --file PATH")
    try:
        if arguments.send:
            sys.stdout.buffer.write(serialize(**{field: getattr(arguments, field) for field in sample}))
        else:
            data = arguments.file.read_bytes() if arguments.file else sys.stdin.buffer.read()
            description = _describe(name, deserialize(data))
            sys.stdout.buffer.write(description.encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.buffer.flush()
    except (DecodeError, UnicodeDecodeError):
        return _fail(name, f"{arguments.file or 'the input'} is not a valid AgentMessage: cut short, or another format")
    except ValueError as error:
        return _fail(name, f"cannot send that message: {error}")
    except OSError as error:
        return _fail(name, f"{error.filename or 'the pipe'}: {error.strerror}")
    return 0


def _parser(name: str, sample: Mapping[str, Any]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=f"{name}: sends or receives one AgentMessage.")
    parser.add_argument("--send", action="store_true", help="write a message to stdout")
    parser.add_argument("--receive", action="store_true", help="read a message from stdin, and show it")
    parser.add_argument("--file", type=Path, metavar="PATH", help="read a message from this file, and show it")
    fields = parser.add_argument_group("what --send writes")
    for field, value in sample.items():
        if isinstance(value, list):
            fields.add_argument(f"--{field}", type=int, nargs="*", default=value, help="default: %(default)s")
        else:
            fields.add_argument(f"--{field}", type=type(value), default=value, help="default: %(default)s")
    return parser


def _describe(name: str, message: Message) -> str:
    lines = [f"{name} received {message.DESCRIPTOR.full_name}"]
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        shown = json.dumps(value, ensure_ascii=False, default=list)
        unset = field.has_presence and not message.HasField(field.name)
        lines.append(f"  {field.name}: {shown}{' (not set)' * unset}")
    if unknown := sorted({field.field_number for field in UnknownFieldSet(message)}):
        lines.append(f"  skipped fields that this version does not know: {', '.join(map(str, unknown))}")
    return "\n".join(lines) + "\n"


def _fail(name: str, cause: str) -> int:
    print(f"{name}: error: {cause}", file=sys.stderr)
    return 1
