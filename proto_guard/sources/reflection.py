"""The schema that a running server reports through gRPC reflection.

The client runs in a child process, because gRPC's core logs to the process's stderr and keeps threads of its own.
"""

from __future__ import annotations

import base64
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from proto_guard.errors import CannotJudge

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

MAX_BYTES = 64 * 2**20
MAX_REQUESTS = 10_000
MAX_TIMEOUT = 86_400

# The child keeps the deadline itself. This allows for its start, and then it is killed.
_GRACE_SECONDS = 5
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from proto_guard.sources.reflection_child import main; main()"
_PACKAGE_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_ADDRESS = re.compile(r"(?P<scheme>grpcs?)://(?P<host>[\w.-]+|\[[\da-fA-F:.]+\]):(?P<port>\d{1,5})/?", re.ASCII)
_TRANSPORT_KEYS = ("connection", "content-length", "content-type", "host", "te", "transfer-encoding", "user-agent")


class Reported(NamedTuple):
    files: list[FileDescriptorProto]  # those that define the services, and all that they import; each after its imports
    services: list[str]  # the full names of those that `files` define, without the server's own
    notices: list[str]  # what could not be had, with the cause


class Job(NamedTuple):
    """What the child is told. It goes over stdin, as anyone on the machine can read a command line."""

    address: str
    host: str  # an IPv6 literal keeps its brackets
    port: int
    tls: bool
    headers: list[tuple[str, str]]
    timeout: float


def reflect(address: str, headers: Sequence[str] = (), timeout: float = 10.0) -> Reported:
    """Ask `grpc://HOST:PORT` or `grpcs://HOST:PORT`. `headers` are 'KEY: VALUE', and `timeout` covers all requests."""
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    answer = _run_child(_job(address, headers, timeout))
    if "cause" in answer:
        raise CannotJudge(answer["cause"], answer["remedy"])
    files = [FileDescriptorProto.FromString(base64.b64decode(file)) for file in answer["files"]]
    return Reported(files, answer["services"], answer["notices"])


def too_slow(job: Job) -> CannotJudge:
    return CannotJudge(
        f"{job.address} did not report its schema within the deadline of {job.timeout:g} s",
        "check that the server can be reached from here, or allow more time with --timeout SECONDS",
    )


def _job(address: str, headers: Sequence[str], timeout: float) -> Job:
    if "@" in address or "?" in address:  # not shown, as either may carry a secret
        raise CannotJudge(
            "a server's address cannot hold a user, a password or a query",
            "write grpc://HOST:PORT or grpcs://HOST:PORT, and send credentials with --header 'KEY: VALUE'",
        )
    parts = _ADDRESS.fullmatch(address)
    if not parts or not _is_host(parts["host"]) or not 0 < int(parts["port"]) < 2**16:
        raise CannotJudge(
            f"{address!r} is not a server's address",
            "write grpc://HOST:PORT, or grpcs://HOST:PORT for TLS, with an IPv6 host in brackets",
        )
    if not 0 < timeout <= MAX_TIMEOUT:
        raise CannotJudge(
            f"a timeout of {timeout:g} s is out of range", f"give --timeout more than 0 and at most {MAX_TIMEOUT}"
        )
    return Job(
        address=address,
        host=parts["host"],
        port=int(parts["port"]),
        tls=parts["scheme"] == "grpcs",
        headers=[_header(text, position) for position, text in enumerate(headers, 1)],
        timeout=timeout,
    )


def _is_host(host: str) -> bool:
    import ipaddress

    if host.startswith("["):
        try:
            ipaddress.IPv6Address(host[1:-1])
        except ValueError:
            return False
    return True


def _header(text: str, position: int) -> tuple[str, str]:
    """A bad header is named by its position, since any part of a mistyped one may be the secret."""
    key, colon, value = text.partition(":")
    key = key.strip().lower()
    value = value.strip()
    if not colon or not re.fullmatch(r"[a-z0-9_.-]+", key):
        raise CannotJudge(
            f"header {position} is not 'KEY: VALUE'",
            "write it as --header 'authorization: Bearer TOKEN', with only letters, digits, _, . and - in the key",
        )
    if key.startswith("grpc-") or key in _TRANSPORT_KEYS:
        raise CannotJudge(f"header {position} sets {key}, which gRPC keeps for itself", "leave that header out")
    if not value.isascii() or not value.isprintable():
        raise CannotJudge(
            f"the value of header {position} is not printable ASCII",
            "remove line breaks and other such characters, or send bytes as base64 under a key that ends in -bin",
        )
    if key.endswith("-bin"):
        try:
            binary_value(value)
        except ValueError:
            raise CannotJudge(
                f"the value of header {position} is not base64", "encode it: a key that ends in -bin carries bytes"
            ) from None
    return key, value


def binary_value(text: str) -> bytes:
    """gRPC writes base64 with or without its padding."""
    return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)


def _run_child(job: Job) -> dict[str, Any]:
    # The child finds its modules where this process would.
    command = [sys.executable, "-I", "-c", _CHILD, *map(str, sys.path), _PACKAGE_HOME]
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        raise CannotJudge(
            f"the gRPC client cannot start: {error.strerror}", f"check that {sys.executable} can be run"
        ) from error
    with child:
        try:
            output, log = child.communicate(json.dumps(job._asdict()).encode(), job.timeout + _GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            raise too_slow(job) from None
        finally:
            child.kill()
            child.wait()
    if child.returncode != 0:
        raise _crash(job, child.returncode, log.decode(errors="replace"))
    answer: dict[str, Any] = json.loads(output)
    return answer


def _crash(job: Job, status: int, log: str) -> CannotJudge:
    """The rest of the log is not shown: under GRPC_TRACE it holds the headers."""
    if failed_import := re.search(r"^[\w.]*(?:Import|ModuleNotFound|Version)Error: (.*)", log, re.MULTILINE):
        return CannotJudge(
            f"the gRPC client cannot start: {failed_import[1].strip()}",
            "reinstall the grpcio and grpcio-reflection packages, or give proto-guard its own virtual environment",
        )
    return CannotJudge(
        f"the gRPC client ended with exit status {status} while it asked {job.address}",
        "try again, or give --against a descriptor set of what the server runs",
    )
