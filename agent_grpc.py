"""The agents' gRPC transport. It knows no schema: each agent decodes and encodes with its own."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # failures are reported here, in one line

import grpc
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message import DecodeError, Message
from grpc_reflection.v1alpha import reflection, reflection_pb2

SERVICE, METHOD = "agent.communication.Agent", "Echo"


def serve(
    address: str,
    schema: FileDescriptor,
    deserialize: Callable[[bytes], Message],
    received: Callable[[Message], None],
    ready: Callable[[str], None],
) -> None:
    """Answer each message with itself, decoded and encoded again by this agent's version. Runs until interrupted."""

    def echo(request: bytes, context: grpc.ServicerContext) -> bytes:
        try:
            message = deserialize(request)
        except (DecodeError, UnicodeDecodeError):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "the request is not a valid AgentMessage")
        received(message)
        return message.SerializeToString()

    handler = grpc.method_handlers_generic_handler(SERVICE, {METHOD: grpc.unary_unary_rpc_method_handler(echo)})
    # By default gRPC would share a port that another server already has.
    server = grpc.server(ThreadPoolExecutor(4), [handler, *_reflection(schema)], options=[("grpc.so_reuseport", 0)])
    try:
        port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise ConnectionError(f"cannot listen on {address}: the port is in use, or the address is wrong") from error
    server.start()
    try:
        ready(f"{address.rpartition(':')[0]}:{port}")
        server.wait_for_termination()
    finally:
        server.stop(grace=1).wait()


def _reflection(schema: FileDescriptor) -> list[grpc.GenericRpcHandler]:
    """Reports this agent's own version, which is in a pool of its own."""
    servicer = reflection.ReflectionServicer([SERVICE], schema.pool)
    method = grpc.stream_stream_rpc_method_handler(
        servicer.ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    # The package registers only v1alpha. The messages of v1 are the same on the wire.
    names = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")
    return [grpc.method_handlers_generic_handler(name, {"ServerReflectionInfo": method}) for name in names]


def call(address: str, request: bytes, seconds: float) -> bytes:
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        try:
            return channel.unary_unary(f"/{SERVICE}/{METHOD}")(request, timeout=seconds)
        except grpc.RpcError as error:
            causes = {
                grpc.StatusCode.UNAVAILABLE: f"no agent is listening at {address}; start one with --serve",
                grpc.StatusCode.DEADLINE_EXCEEDED: f"{address} did not answer within the deadline of {seconds:g} s",
            }
            refusal = f"{address} refused the call: {error.code().name}: {error.details()}"
            raise ConnectionError(causes.get(error.code(), refusal)) from error
