"""The gRPC reflection client, a process of its own. It reads a `Job` and writes its answer, both as JSON."""

from __future__ import annotations

import base64
import graphlib
import ipaddress
import json
import os
import queue
import re
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import grpc
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError

# The package has no v1, whose messages are the same on the wire.
from grpc_reflection.v1alpha.reflection_pb2 import ExtensionRequest, ServerReflectionRequest, ServerReflectionResponse

from proto_guard.errors import CannotJudge
from proto_guard.sources.reflection import MAX_BYTES, MAX_REQUESTS, Job, Reported, binary_value, too_slow

_VERSIONS = ("v1", "v1alpha")
_OWN_SERVICES = ("grpc.reflection.", "grpc.health.", "grpc.channelz.")
_ROOTS_VARIABLES = ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "SSL_CERT_FILE")
_STATUS_NAMES = {status.value[0]: status.name for status in grpc.StatusCode}
_DENIALS = ("UNAUTHENTICATED", "PERMISSION_DENIED")
_USE_A_FILE = "give --against a descriptor set of what the server runs"
_NODE_DECLINING = "Proto file not found: "  # as @grpc/reflection does
_QUOTED_CHARACTERS = 300
_CONNECTION_PREAMBLE = re.compile(r"^.*?last error: (?:[A-Z_]+: )?(?:ipv[46]:\S+: )?")


class _Declined(Exception):
    """The server has no answer to one request, but may have to the next."""

    def __init__(self, status: str, details: str) -> None:
        super().__init__(status)
        self.status = status
        self.details = details


class _Conversation:
    """Requests and their answers, within the limits. All share a stream, so that one replica of a server answers."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._deadline = time.monotonic() + job.timeout
        self._channel = _channel(job)
        self._version = _VERSIONS[0]
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._answers: Iterator[bytes] | None = None
        self._asked = 0

    def list_services(self) -> list[str]:
        """The first request, which also settles the version."""
        failures: list[CannotJudge] = []
        for version in _VERSIONS:
            self._version = version
            self._answers = None
            try:
                listing = self.ask("list_services_response", list_services="*")
            except _Declined as declined:
                if declined.status != "UNIMPLEMENTED":
                    failures.append(_failure(self.job, declined.status, declined.details))
            except CannotJudge as failure:  # a gateway may deny a path that it does not know
                failures.append(failure)
            else:
                return sorted({service.name for service in listing.service})
        if failures:
            raise failures[0]
        raise CannotJudge(
            f"{self.job.address} does not offer gRPC reflection, in v1 or v1alpha",
            f"turn reflection on in the server, or {_USE_A_FILE}",
        )

    def ask(self, expected: str, **request: object) -> Any:
        """The field `expected` of the answer."""
        self._asked += 1
        if self._asked > MAX_REQUESTS:
            raise CannotJudge(
                f"the schema of {self.job.address} needs more than the limit of {MAX_REQUESTS} requests", _USE_A_FILE
            )
        data = self._exchange(ServerReflectionRequest(**request).SerializeToString())
        try:
            answer = ServerReflectionResponse.FromString(data)
        except (DecodeError, UnicodeDecodeError):
            raise _damaged(self.job, "an answer that cannot be decoded") from None
        if answer.HasField("error_response"):
            status = _STATUS_NAMES.get(answer.error_response.error_code, "UNKNOWN")
            if status in _DENIALS:
                raise _failure(self.job, status, answer.error_response.error_message)
            raise _Declined(status, answer.error_response.error_message)
        if not answer.HasField(expected):
            raise _damaged(self.job, "an answer that does not fit the request")
        return getattr(answer, expected)

    def _exchange(self, request: bytes) -> bytes:
        if self._answers is None:
            self._answers = self._open_stream()
        self._requests.put(request)
        try:
            return next(self._answers)
        except StopIteration:
            raise CannotJudge(
                f"{self.job.address} closed the stream without an answer", f"try again, or {_USE_A_FILE}"
            ) from None
        except grpc.RpcError as error:
            self._answers = None
            status = error.code().name
            details = error.details() or ""
        # Some servers decline a request by ending the stream. The next request opens another.
        if status in ("NOT_FOUND", "UNIMPLEMENTED"):
            raise _Declined(status, details)
        # The server keeps the deadline too, and may be the first to cancel.
        if time.monotonic() >= self._deadline:
            raise too_slow(self.job)
        raise _failure(self.job, status, details)

    def _open_stream(self) -> Iterator[bytes]:
        metadata = [(key, binary_value(value) if key.endswith("-bin") else value) for key, value in self.job.headers]
        method = self._channel.stream_stream(f"/grpc.reflection.{self._version}.ServerReflection/ServerReflectionInfo")
        self._requests = queue.SimpleQueue()
        remaining = self._deadline - time.monotonic()
        answers: Iterator[bytes] = method(iter(self._requests.get, None), timeout=remaining, metadata=metadata)
        return answers


class _Collector:
    """Gathers the files of a server's services, asking only for what earlier answers did not hold."""

    def __init__(self, conversation: _Conversation) -> None:
        self._conversation = conversation
        self._job = conversation.job
        self._notices: list[str] = []
        self._received: set[bytes] = set()
        self._size = 0
        self._files: dict[str, FileDescriptorProto] = {}
        self._ambiguous: set[str] = set()
        self._service_files: dict[str, str] = {}
        self._extension_files: dict[tuple[str, int], str] = {}

    def collect(self) -> Reported:
        listed = [name for name in self._conversation.list_services() if not name.startswith(_OWN_SERVICES)]
        if not listed:
            raise CannotJudge(
                f"{self._job.address} lists no services, apart from gRPC's own",
                f"register the server's services with its reflection service, or {_USE_A_FILE}",
            )
        services = [name for name in listed if self._find_service(name)]
        for file in list(self._files.values()):
            if file.service and self._is_rebuilt(file):
                raise _rebuilt(self._job, file)
        if not services:
            raise CannotJudge(
                f"{self._notices[0]}; it describes none of the services that it lists",
                f"give the server's reflection service the descriptors of its services, or {_USE_A_FILE}",
            )
        files = self._closure(self._service_files[name] for name in services)
        for file in files:
            if file.name in self._ambiguous:
                self._notice(f"has different files named {self._quote(file.name)}; the first that it sent is used")
        return Reported(files, services, self._notices)

    def _is_rebuilt(self, file: FileDescriptorProto) -> bool:
        """Node's loader makes up one file for each package, without imports, JSON names or full type names."""
        if file.dependency or file.name != str(file.package or "root").replace(".", "_") + ".proto":
            return False
        fields = [field for _, message in _messages(file.package, file.message_type) for field in message.field]
        if types := [str(field.type_name) for field in fields if field.type_name]:
            return not all(name.startswith(".") for name in types)
        if any(field.json_name for field in fields):
            return False
        # A real `shop.proto` of package `shop` can have the very same bytes. Then only the server's words tell.
        return "." in file.package or _NODE_DECLINING in self._fetch(file_by_filename="absent.proto")

    def _find_service(self, name: str) -> bool:
        if name in self._service_files:
            return True
        reason = self._fetch(file_containing_symbol=name)
        if name not in self._service_files:
            self._notice(f"lists the service {self._quote(name)}, but cannot describe it ({reason})")
        return name in self._service_files

    def _closure(self, roots: Iterable[str]) -> list[FileDescriptorProto]:
        """With all that they import, and all that extends their messages. Each is after its imports."""
        imports: dict[str, list[str]] = {}
        lacking: set[str] = set()
        waiting = deque(roots)
        while waiting:
            file = self._files[waiting.popleft()]
            if file.name in imports:
                continue
            imports[file.name] = []
            for name in file.dependency:
                if name not in lacking and self._find_import(name, file):
                    imports[file.name].append(name)
                else:
                    lacking.add(name)
            waiting.extend(imports[file.name])
            waiting.extend(self._extending_files(file))
        try:
            return [self._files[name] for name in graphlib.TopologicalSorter(imports).static_order()]
        except graphlib.CycleError as error:
            cycle = self._quote(", ".join(error.args[1][1:]))
            raise _damaged(self._job, f"files that import each other ({cycle})") from None

    def _find_import(self, name: str, importer: FileDescriptorProto) -> bool:
        if name in self._files:
            return True
        reason = self._fetch(file_by_filename=name)
        if name not in self._files:
            self._notice(f"lacks {self._quote(name)}, which {self._quote(importer.name)} imports ({reason})")
        return name in self._files

    def _extending_files(self, file: FileDescriptorProto) -> Iterator[str]:
        # What extends this file is every custom option in the server's program, used by its services or not.
        if file.name == "google/protobuf/descriptor.proto":
            return
        for name, message in _messages(file.package, file.message_type):
            if not message.extension_range:
                continue
            for number in self._extension_numbers(name):
                if self._find_extension(name, number):
                    yield self._extension_files[name, number]

    def _extension_numbers(self, name: str) -> list[int]:
        try:
            answer = self._conversation.ask("all_extension_numbers_response", all_extension_numbers_of_type=name)
        except _Declined as declined:
            reason = _status(self._job, declined.status, declined.details)
            self._notice(f"cannot list the extensions of {self._quote(name)} ({reason})")
            return []
        return sorted(set(answer.extension_number))

    def _find_extension(self, name: str, number: int) -> bool:
        if (name, number) in self._extension_files:
            return True
        reason = self._fetch(file_containing_extension=ExtensionRequest(containing_type=name, extension_number=number))
        if (name, number) not in self._extension_files:
            self._notice(f"lists extension {number} of {self._quote(name)}, but cannot describe it ({reason})")
        return (name, number) in self._extension_files

    def _fetch(self, **request: object) -> str:
        """Keep the files of the answer. Returns the reason to give if the wanted one is not among them."""
        try:
            answer = self._conversation.ask("file_descriptor_response", **request)
        except _Declined as declined:
            return _status(self._job, declined.status, declined.details)
        for data in answer.file_descriptor_proto:
            self._keep(data)
        return "its answer holds something else"

    def _keep(self, data: bytes) -> None:
        # Many servers repeat every import in every answer, so a file counts once.
        if data in self._received:
            return
        self._received.add(data)
        self._size += len(data)
        if self._size > MAX_BYTES:
            raise _too_large(self._job)
        file = self._decode(data)
        if file.name not in self._files:
            self._index(file)
        elif file != self._files[file.name]:
            self._ambiguous.add(file.name)

    def _decode(self, data: bytes) -> FileDescriptorProto:
        try:
            file = FileDescriptorProto.FromString(data)
        except (DecodeError, UnicodeDecodeError):
            raise _damaged(self._job, "a file descriptor that cannot be decoded") from None
        for name in (file.name, *file.dependency):
            # The runtime gives bytes for a string that is not UTF-8.
            if not name or not isinstance(name, str):
                raise _damaged(self._job, "a file descriptor in which a file's name is empty or not UTF-8")
        return file

    def _index(self, file: FileDescriptorProto) -> None:
        self._files[file.name] = file
        for service in file.service:
            self._service_files.setdefault(_full_name(file.package, service.name), file.name)
        extensions = list(file.extension)
        for _, message in _messages(file.package, file.message_type):
            extensions.extend(message.extension)
        for extension in extensions:
            extendee = str(extension.extendee).removeprefix(".")
            self._extension_files.setdefault((extendee, extension.number), file.name)

    def _notice(self, predicate: str) -> None:
        self._notices.append(f"{self._job.address} {predicate}")

    def _quote(self, text: str) -> str:
        return _quote(self._job, text)


def _messages(scope: str, messages: Iterable[DescriptorProto]) -> Iterator[tuple[str, DescriptorProto]]:
    for message in messages:
        name = _full_name(scope, message.name)
        yield name, message
        yield from _messages(name, message.nested_type)


def _full_name(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else str(name)


def _channel(job: Job) -> Any:
    # Without the scheme, gRPC would take a host named `unix` or `xds` for one.
    target = f"dns:///{job.host}:{job.port}"
    options = [("grpc.max_receive_message_length", MAX_BYTES)]
    if _is_loopback(job.host):  # a proxy's loopback is not this machine's
        options.append(("grpc.enable_http_proxy", 0))
    if job.tls:
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(_trusted_roots()), options)
    return grpc.insecure_channel(target, options)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _trusted_roots() -> bytes | None:
    """None leaves gRPC its own. The file is read here, as gRPC passes over one that it cannot read."""
    for variable in _ROOTS_VARIABLES:
        path = os.environ.get(variable)
        if not path:
            continue
        remedy = f"point {variable} at a PEM file of CA certificates, or unset it"
        try:
            with open(path, "rb") as file:
                roots = file.read(MAX_BYTES)
        except OSError as error:
            raise CannotJudge(f"cannot read {path}, which {variable} names: {error.strerror}", remedy) from None
        if b"CERTIFICATE-----" not in roots:
            raise CannotJudge(f"{path}, which {variable} names, holds no PEM certificate", remedy)
        return roots
    return None


def _failure(job: Job, status: str, details: str) -> CannotJudge:
    said = _status(job, status, details)
    if status == "DEADLINE_EXCEEDED":
        return too_slow(job)
    if status == "RESOURCE_EXHAUSTED" and str(MAX_BYTES) in details:
        return _too_large(job)
    if status in _DENIALS and job.headers:
        return CannotJudge(
            f"{job.address} refused the request ({said})",
            "check that --header gives credentials that are current and may use reflection",
        )
    if status in _DENIALS:
        return CannotJudge(
            f"{job.address} refused the request ({said})",
            "send its credentials, as in --header 'authorization: Bearer TOKEN'",
        )
    if status == "UNAVAILABLE" and re.search("failed to connect|resolv|DNS", details):
        return _no_connection(job, details)
    return CannotJudge(
        f"the reflection request to {job.address} failed ({said})",
        f"check the server's log, and that this is its gRPC port; or {_USE_A_FILE}",
    )


def _no_connection(job: Job, details: str) -> CannotJudge:
    """gRPC has one status for all of these, and only its text tells them apart."""
    endpoint = f"{job.host}:{job.port}"
    said = _quote(job, _CONNECTION_PREAMBLE.sub("", details))
    if re.search("hostname verification|not in peer certificate", details, re.IGNORECASE):
        return CannotJudge(
            f"the certificate of {job.address} is not for {job.host}",
            "name the server by a host that its certificate lists",
        )
    if "CERTIFICATE_VERIFY_FAILED" in details:
        return CannotJudge(
            f"the certificate of {job.address} is not trusted ({said})",
            "for a private CA, point GRPC_DEFAULT_SSL_ROOTS_FILE_PATH at its PEM file; renew an expired certificate",
        )
    if "WRONG_VERSION_NUMBER" in details:
        return CannotJudge(f"{job.address} does not speak TLS", f"use grpc://{endpoint} for a plaintext server")
    hung_up = re.search("closed|reset by peer|broken pipe|end of TCP|handshake|HTTP/?2", details, re.IGNORECASE)
    if hung_up and job.tls:
        return CannotJudge(
            f"no TLS connection to {job.address} could be made ({said})",
            f"use grpc://{endpoint} for a plaintext server; for one that wants a client certificate, {_USE_A_FILE}",
        )
    if hung_up:
        return CannotJudge(
            f"{job.address} took the connection, but does not speak plaintext gRPC ({said})",
            f"use grpcs://{endpoint} if it speaks TLS, and check that this is its gRPC port",
        )
    return CannotJudge(
        f"cannot reach {job.address} ({said})", "check the host and the port, and that the server is running"
    )


def _too_large(job: Job) -> CannotJudge:
    return CannotJudge(
        f"the schema of {job.address} is over the size limit of {MAX_BYTES // 2**20} MiB",
        "give --against a folder with the .proto files that the server runs",
    )


def _rebuilt(job: Job, file: FileDescriptorProto) -> CannotJudge:
    return CannotJudge(
        f"{job.address} does not report its real schema: {_quote(job, file.name)} is made up from a package, as by "
        "Node's @grpc/proto-loader, which changes file and field names and drops `required` and json_name",
        "give --against the git revision, the folder or a descriptor set of the .proto files that the server runs",
    )


def _damaged(job: Job, what: str) -> CannotJudge:
    return CannotJudge(f"{job.address} sent {what}", f"fix the server's reflection service, or {_USE_A_FILE}")


def _status(job: Job, status: str, details: str) -> str:
    return f"{status}: {_quote(job, details)}" if details else status


def _quote(job: Job, text: str) -> str:
    """The server's words, as one short line that is safe to print."""
    secrets = []
    for _, value in job.headers:
        # A server that refuses a token may repeat it, with or without its "Bearer".
        secrets.extend(value.split())
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 8:
            text = text.replace(secret, "***")
        else:  # a short value is a part of many words by chance
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    line = "".join(character if character.isprintable() else " " for character in text[:_QUOTED_CHARACTERS])
    return line + "..." if len(text) > _QUOTED_CHARACTERS else line


def main() -> None:
    job = Job(**json.load(sys.stdin))
    answer: dict[str, object]
    try:
        reported = _Collector(_Conversation(job)).collect()
    except CannotJudge as failure:
        answer = {"cause": failure.cause, "remedy": failure.remedy}
    else:
        files = [base64.b64encode(file.SerializePartialToString()).decode() for file in reported.files]
        answer = {"files": files, "services": reported.services, "notices": reported.notices}
    json.dump(answer, sys.stdout)
    sys.stdout.flush()
    os._exit(0)  # gRPC's threads still wait for a next request
