"""Real gRPC servers on loopback that offer reflection, with nothing of proto-guard's."""

import contextlib
import functools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import descriptor_pool
from grpc_reflection.v1alpha import reflection, reflection_pb2
from real_runtime import descriptors

HEALTH = "grpc.health.v1.Health"
_HEALTH_FILE = """
syntax = "proto3";
package grpc.health.v1;
message HealthCheckRequest { string service = 1; }
message HealthCheckResponse {
  enum ServingStatus { UNKNOWN = 0; SERVING = 1; NOT_SERVING = 2; SERVICE_UNKNOWN = 3; }
  ServingStatus status = 1;
}
service Health {
  rpc Check(HealthCheckRequest) returns (HealthCheckResponse);
  rpc Watch(HealthCheckRequest) returns (stream HealthCheckResponse);
}
"""
_SERVING = b"\x08\x01"


@contextlib.contextmanager
def serving(
    descriptor_files,
    *,
    versions=("v1", "v1alpha"),
    services=None,
    metadata=None,
    credentials=None,
    host="127.0.0.1",
    edit=None,
):
    """Yields the address of a server that reports these FileDescriptorProtos, each given after its imports.

    `services` are the names to list, by default all that the files define. Health and reflection are always listed.
    `metadata` is a dict that a caller must send. With `credentials` the server speaks TLS.
    `edit(request, answer, context)` may change each answer in place, or return bytes to send instead.
    """
    files = {file.name: file for file in (_health_file(), *descriptor_files)}
    pool = descriptor_pool.DescriptorPool()
    for file in files.values():
        pool.Add(file)
    listed = {HEALTH, *(_services(files.values()) if services is None else services)}
    reflection_services = [f"grpc.reflection.{version}.ServerReflection" for version in versions]
    servicer = reflection.ReflectionServicer([*listed, *reflection_services], pool)

    def answers(requests, context):
        sent = dict(context.invocation_metadata())
        for key, value in (metadata or {}).items():
            if key not in sent:
                context.abort(grpc.StatusCode.UNAUTHENTICATED, f"no {key}")
            if sent[key] != value:
                context.abort(grpc.StatusCode.PERMISSION_DENIED, f"{sent[key]} is not allowed")
        for answer in servicer.ServerReflectionInfo(requests, context):
            instead = edit(answer.original_request, answer, context) if edit else None
            yield answer.SerializeToString() if instead is None else instead

    check = grpc.unary_unary_rpc_method_handler(lambda request, context: _SERVING)
    info = grpc.stream_stream_rpc_method_handler(answers, reflection_pb2.ServerReflectionRequest.FromString)
    handlers = [grpc.method_handlers_generic_handler(HEALTH, {"Check": check})]
    for name in reflection_services:
        handlers.append(grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": info}))

    with ThreadPoolExecutor(4) as threads:
        server = grpc.server(threads, handlers, options=[("grpc.so_reuseport", 0)])
        if credentials:
            address = f"grpcs://{host}:{server.add_secure_port(f'{host}:0', credentials)}"
        else:
            address = f"grpc://{host}:{server.add_insecure_port(f'{host}:0')}"
        server.start()
        try:
            yield address
        finally:
            server.stop(grace=None).wait()


def _services(files):
    for file in files:
        for service in file.service:
            yield f"{file.package}.{service.name}" if file.package else service.name


@functools.cache
def _health_file():
    name = "grpc/health/v1/health.proto"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).parent.mkdir(parents=True)
        Path(folder, name).write_text(_HEALTH_FILE)
        return descriptors(folder, [name])[0]
