"""The reflection client, against real gRPC servers on loopback."""

import contextlib
import http.server
import os
import socket
import sys
import threading
import time

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from real_runtime import descriptors
from servers import serving
from support import PROJECT, run, write

from proto_guard.errors import CannotJudge
from proto_guard.sources.reflection import MAX_BYTES, MAX_REQUESTS, reflect

SHOP = {
    "money.proto": 'syntax = "proto3"; package shop; message Money { int64 cents = 1; }',
    "order.proto": """syntax = "proto3"; package shop; import "money.proto";
        message Order { Money unit_price = 1; }""",
    "orders.proto": """syntax = "proto3"; package shop; import "order.proto";
        service Orders { rpc Put(Order) returns (Order); }""",
    "till.proto": """syntax = "proto3"; package shop; import "money.proto";
        service Till { rpc Pay(Money) returns (Money); } service Safe {}""",
    "unused.proto": 'syntax = "proto3"; package shop; message Unused {}',
}
SERVICES = ["shop.Orders", "shop.Safe", "shop.Till"]
NEEDED = ["money.proto", "order.proto", "orders.proto", "till.proto"]
EXTENDED = {
    "base.proto": """syntax = "proto2"; import "google/protobuf/descriptor.proto";
        message Outer { message Base { extensions 10 to 20; } } service Plain { rpc Get(Outer) returns (Outer); }""",
    "note.proto": 'syntax = "proto2"; message Note { extensions 1; }',
    "more.proto": """syntax = "proto2"; import "base.proto"; import "note.proto";
        message Holder { extend Outer.Base { optional Note note = 10; } }""",
    "most.proto": 'syntax = "proto2"; import "note.proto"; extend Note { optional int32 rank = 1; }',
    "option.proto": """syntax = "proto2"; import "google/protobuf/descriptor.proto";
        extend google.protobuf.FieldOptions { optional bool secret = 50000; }""",
}
ROOTS = ("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "SSL_CERT_FILE")
TOKEN = "s3cret-t0ken"


def compiled(folder, texts):
    write(folder, texts)
    return descriptors(folder, list(texts))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("shop"), SHOP)


def names(reported):
    return sorted(file.name for file in reported.files)


def failure(*arguments, **options):
    with pytest.raises(CannotJudge) as caught:
        reflect(*arguments, **options)
    return caught.value


def sent_files(answer):
    return answer.file_descriptor_response.file_descriptor_proto


def without_imports(request, answer, context):
    if answer.HasField("file_descriptor_response"):
        del sent_files(answer)[1:]


def decline(answer, status):
    answer.error_response.error_code = status.value[0]


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_the_files_of_the_services_come_once_and_after_their_imports(shop, version):
    with serving(shop, versions=[version]) as address:
        reported = reflect(address)
    assert (names(reported), reported.services, reported.notices) == (NEEDED, SERVICES, [])
    seen = set()
    for file in reported.files:
        assert file in shop
        assert seen.issuperset(file.dependency)
        seen.add(file.name)


def test_v1alpha_is_tried_when_a_gateway_denies_v1(shop):
    denied = []

    def deny_once(request, answer, context):
        if not denied:
            denied.append(request)
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "unknown path")

    with serving(shop, edit=deny_once) as address:
        assert reflect(address).services == SERVICES


def as_node_names_types(request, answer, context):
    for index, data in enumerate(sent_files(answer)):
        file = FileDescriptorProto.FromString(data)
        file.message_type[0].field[0].type_name = "Cart"
        sent_files(answer)[index] = file.SerializeToString()


def as_node_declines(request, answer, context):
    if answer.HasField("error_response"):
        answer.error_response.error_message = f"Proto file not found: {request.file_by_filename}"


@pytest.mark.parametrize(
    ("package", "field", "edit", "is_made_up"),
    [
        ("shop.v1", {"type": "TYPE_INT32"}, None, True),
        ("shop.v1", {"type": "TYPE_INT32", "json_name": "a"}, None, False),
        ("shop", {"type": "TYPE_MESSAGE", "type_name": ".shop.Cart"}, as_node_names_types, True),
        ("shop", {"type": "TYPE_MESSAGE", "type_name": ".shop.Cart"}, None, False),
        ("shop", {"type": "TYPE_INT32"}, as_node_declines, True),
        ("shop", {"type": "TYPE_INT32"}, None, False),
    ],
)
def test_a_file_that_is_made_up_from_a_package_is_refused(package, field, edit, is_made_up):
    file = FileDescriptorProto(name=package.replace(".", "_") + ".proto", package=package, syntax="proto3")
    file.message_type.add(name="Cart").field.add(name="a", number=1, label="LABEL_OPTIONAL", **field)
    file.service.add(name="Till")
    with serving([file], edit=edit) as address:
        if is_made_up:
            assert f"{file.name} is made up from a package" in failure(address).cause
        else:
            assert reflect(address).files == [file]


def test_an_ipv6_literal(shop):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 loopback")
    with serving(shop, host="[::1]") as address:
        assert reflect(address).services == SERVICES


def test_loopback_is_not_sent_to_a_proxy(shop, closed_port, monkeypatch):
    with serving(shop) as address:
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{closed_port}")
        monkeypatch.setenv("no_grpc_proxy", "")
        assert reflect(address).services == SERVICES


def test_only_what_was_not_sent_is_asked_for(shop):
    asked = []

    def record(request, answer, context):
        asked.append(request.file_by_filename or request.file_containing_symbol)
        without_imports(request, answer, context)

    with serving(shop, edit=record) as address:
        assert names(reflect(address)) == NEEDED
    assert asked == ["", "shop.Orders", "shop.Safe", "order.proto", "money.proto"]


@pytest.mark.parametrize("way", ["in the answer", "by ending the stream", "under another name"])
def test_a_missing_import_is_one_notice(shop, way):
    def lack_money(request, answer, context):
        without_imports(request, answer, context)
        if request.file_by_filename != "money.proto":
            return
        if way == "in the answer":
            decline(answer, grpc.StatusCode.NOT_FOUND)
        elif way == "by ending the stream":
            context.abort(grpc.StatusCode.NOT_FOUND, "no such file")
        else:
            sent_files(answer)[0] = FileDescriptorProto(name="vendor/money.proto").SerializeToString()

    with serving(shop, edit=lack_money) as address:
        reported = reflect(address)
    assert names(reported) == NEEDED[1:]
    [notice] = reported.notices
    assert "lacks money.proto, which till.proto imports" in notice


def test_the_conversation_goes_on_after_the_server_ends_a_stream(shop):
    def end_stream(request, answer, context):
        if answer.HasField("error_response"):
            context.abort(grpc.StatusCode.NOT_FOUND, "no\nsuch \x1b[0msymbol")

    with serving(shop, services=["a.Ghost", *SERVICES], edit=end_stream) as address:
        reported = reflect(address)
    assert reported.services == SERVICES
    assert reported.notices == [
        f"{address} lists the service a.Ghost, but cannot describe it (NOT_FOUND: no such  [0msymbol)"
    ]


def test_two_files_of_one_name_are_a_notice(shop):
    def second_money(request, answer, context):
        if request.file_containing_symbol == "shop.Safe":
            sent_files(answer)[1] = FileDescriptorProto(name="money.proto").SerializeToString()

    with serving(shop, edit=second_money) as address:
        reported = reflect(address)
    assert all(file in shop for file in reported.files)
    [notice] = reported.notices
    assert "different files named money.proto" in notice


def test_extensions_are_followed_but_not_custom_options(tmp_path):
    with serving(compiled(tmp_path, EXTENDED)) as address:
        reported = reflect(address)
    expected = ["base.proto", "google/protobuf/descriptor.proto", "more.proto", "most.proto", "note.proto"]
    assert (names(reported), reported.services, reported.notices) == (expected, ["Plain"], [])


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("all_extension_numbers_of_type", "cannot list the extensions of Outer.Base (UNIMPLEMENTED)"),
        ("file_containing_extension", "lists extension 10 of Outer.Base, but cannot describe it (UNIMPLEMENTED)"),
    ],
)
def test_extensions_that_cannot_be_had_are_a_notice(tmp_path, kind, said):
    def unimplemented(request, answer, context):
        if request.HasField(kind):
            decline(answer, grpc.StatusCode.UNIMPLEMENTED)

    with serving(compiled(tmp_path, EXTENDED), edit=unimplemented) as address:
        assert reflect(address).notices == [f"{address} {said}"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"versions": []}, "does not offer gRPC reflection"),
        ({"services": []}, "lists no services"),
        ({"services": ["a.Ghost"]}, "describes none of the services"),
    ],
)
def test_a_server_with_nothing_to_report(shop, options, said):
    with serving(shop, **options) as address:
        assert said in failure(address).cause


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"\x0a\x09cut", "cannot be decoded"),
        (b"", "empty or not UTF-8"),
        (b"\x0a\x01\xff", "a file descriptor"),
        (FileDescriptorProto(name="order.proto", dependency=["orders.proto"]).SerializeToString(), "import each other"),
    ],
)
def test_a_damaged_descriptor(shop, data, said):
    def damage(request, answer, context):
        if request.file_containing_symbol == "shop.Orders":
            sent_files(answer)[1] = data

    with serving(shop, edit=damage) as address:
        assert said in failure(address).cause


@pytest.mark.parametrize(("data", "said"), [(b"\xff", "cannot be decoded"), (b"", "does not fit the request")])
def test_a_damaged_answer(shop, data, said):
    with serving(shop, edit=lambda request, answer, context: data) as address:
        assert said in failure(address).cause


@pytest.mark.parametrize("status", [grpc.StatusCode.INTERNAL, grpc.StatusCode.UNAVAILABLE])
def test_a_failure_half_way_gives_no_partial_schema(shop, status):
    def fail(request, answer, context):
        if request.file_containing_symbol == "shop.Safe":
            context.abort(status, "going down")

    with serving(shop, edit=fail) as address:
        assert f"{status.name}: going down" in failure(address).cause


def test_a_denied_service_is_no_mere_notice(shop):
    def deny(request, answer, context):
        if request.file_containing_symbol == "shop.Safe":
            decline(answer, grpc.StatusCode.PERMISSION_DENIED)

    with serving(shop, edit=deny) as address:
        assert "PERMISSION_DENIED" in failure(address).cause


def test_headers_are_sent_and_never_shown(shop):
    with serving(shop, metadata={"authorization": "Bearer a:b", "trace-bin": b"\x00\xff"}) as address:
        assert reflect(address, ["Authorization:  Bearer a:b ", "trace-bin: AP8"]).services == SERVICES
        absent = failure(address)
        wrong = failure(address, [f"authorization: Bearer {TOKEN}"])
    assert "UNAUTHENTICATED" in absent.cause
    assert "--header" in absent.remedy
    assert "PERMISSION_DENIED: *** *** is not allowed" in wrong.cause
    assert TOKEN not in str(wrong)


@pytest.mark.parametrize(
    "header",
    ["{}", "Bearer {}: x", ": {}", "key: {}\nother: x", "key: é{}", "key-bin: {}", "grpc-timeout: {}", "TE: {}"],
)
def test_a_bad_header_is_named_by_its_position(closed_port, header):
    error = failure(f"grpc://127.0.0.1:{closed_port}", ["fine: yes", header.format(TOKEN)])
    assert "header 2" in error.cause
    assert TOKEN not in str(error)


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1:{port}",
        "http://127.0.0.1:{port}",
        "grpc://127.0.0.1",
        "grpc://:{port}",
        "grpc://127.0.0.1:0",
        "grpc://127.0.0.1:65536",
        "grpc://::1:{port}",
        "grpc://[:::1]:{port}",
        "grpc://127.0.0.1:{port}/shop.Orders",
        "grpc://me:{token}@127.0.0.1:{port}",
        "grpc://127.0.0.1:{port}?token={token}",
    ],
)
def test_a_bad_address(closed_port, address):
    error = failure(address.format(port=closed_port, token=TOKEN))
    assert "grpcs://HOST:PORT" in error.remedy
    assert TOKEN not in str(error)


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf")])
def test_a_bad_timeout(closed_port, timeout):
    assert "out of range" in failure(f"grpc://127.0.0.1:{closed_port}", timeout=timeout).cause


@pytest.mark.parametrize("scheme", ["grpc", "grpcs"])
def test_a_closed_port(closed_port, scheme):
    cause = failure(f"{scheme}://127.0.0.1:{closed_port}").cause
    assert "cannot reach" in cause
    assert "refused" in cause


def test_a_web_server():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            assert "gRPC port" in failure(f"grpc://127.0.0.1:{server.server_port}").remedy
        finally:
            server.shutdown()
            thread.join()


def test_one_deadline_covers_all_requests(shop):
    with serving(shop, edit=lambda request, answer, context: time.sleep(0.3)) as address:
        error = failure(address, timeout=0.7)
        assert reflect(address).services == SERVICES
    assert "deadline of 0.7 s" in error.cause
    assert "--timeout" in error.remedy


def test_a_peer_that_never_speaks():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "deadline of 0.3 s" in failure(f"grpc://127.0.0.1:{silent.getsockname()[1]}", timeout=0.3).cause


def padding(name, size):
    return FileDescriptorProto(name=name, package="p" * size).SerializeToString()


@pytest.mark.parametrize(("size", "answers"), [(MAX_BYTES, 1), (MAX_BYTES // 2, 2)])
def test_the_size_limit_holds_for_one_answer_and_for_their_sum(shop, size, answers):
    padded = []

    def pad(request, answer, context):
        without_imports(request, answer, context)
        if answer.HasField("file_descriptor_response"):
            padded.append(request)
            sent_files(answer).append(padding(f"{len(padded)}.proto", size))

    with serving(shop, edit=pad) as address:
        assert "size limit of 64 MiB" in failure(address, timeout=60).cause
    assert len(padded) == answers


def test_a_repeated_file_counts_once(shop):
    def pad(request, answer, context):
        if request.file_containing_symbol:
            sent_files(answer).append(padding("same.proto", MAX_BYTES // 2))

    with serving(shop, edit=pad) as address:
        assert names(reflect(address, timeout=60)) == NEEDED


def test_the_request_limit(shop):
    with serving(shop, services=[f"a.Ghost{number}" for number in range(MAX_REQUESTS)]) as address:
        assert "limit of 10000 requests" in failure(address, timeout=300).cause


@pytest.fixture
def tls_server(shop, tmp_path, monkeypatch):
    """Starts a server whose certificate, signed by itself, is at `tmp_path / "cert.pem"`."""
    for variable in ROOTS:
        monkeypatch.delenv(variable, raising=False)

    with contextlib.ExitStack() as servers:

        def start(name="IP:127.0.0.1", *, mutual=False):
            key = "-newkey rsa:2048 -nodes -keyout key.pem"
            certificate = f"-x509 -days 1 -subj /CN=test -addext subjectAltName={name} -out cert.pem"
            made = run(tmp_path, "openssl", "req", *key.split(), *certificate.split())
            assert made.code == 0, made.err
            public = (tmp_path / "cert.pem").read_bytes()
            pairs = [((tmp_path / "key.pem").read_bytes(), public)]
            credentials = grpc.ssl_server_credentials(pairs, public if mutual else None, require_client_auth=mutual)
            return servers.enter_context(serving(shop, credentials=credentials))

        yield start


@pytest.mark.parametrize("variable", ROOTS)
def test_a_private_ca_is_trusted_once_it_is_named(tls_server, tmp_path, monkeypatch, variable):
    address = tls_server()
    error = failure(address)
    assert "is not trusted" in error.cause
    assert ROOTS[0] in error.remedy
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "overruled.pem"))
    monkeypatch.setenv(variable, str(tmp_path / "cert.pem"))
    assert reflect(address).services == SERVICES


@pytest.mark.parametrize(("name", "said"), [("absent.pem", "cannot read"), ("key.pem", "holds no PEM certificate")])
def test_a_bad_file_of_roots(tls_server, tmp_path, monkeypatch, name, said):
    address = tls_server()
    monkeypatch.setenv(ROOTS[0], str(tmp_path / name))
    assert said in failure(address).cause


def test_a_certificate_for_another_host(tls_server, tmp_path, monkeypatch):
    address = tls_server("DNS:other.test")
    monkeypatch.setenv(ROOTS[0], str(tmp_path / "cert.pem"))
    assert "is not for 127.0.0.1" in failure(address).cause


def test_a_server_that_wants_a_client_certificate(tls_server, tmp_path, monkeypatch):
    address = tls_server(mutual=True)
    monkeypatch.setenv(ROOTS[0], str(tmp_path / "cert.pem"))
    assert "client certificate" in failure(address).remedy


def test_the_wrong_scheme_is_told_the_right_one(shop, tls_server):
    secure = tls_server()
    assert f"use {secure} " in failure(secure.replace("grpcs:", "grpc:")).remedy
    with serving(shop) as plain:
        assert f"use {plain} " in failure(plain.replace("grpc:", "grpcs:")).remedy


def test_a_broken_installation(closed_port, tmp_path, monkeypatch):
    write(tmp_path, {"grpc_reflection/__init__.py": ""})
    monkeypatch.syspath_prepend(tmp_path)
    error = failure(f"grpc://127.0.0.1:{closed_port}")
    assert "No module named 'grpc_reflection.v1alpha'" in error.cause
    assert "reinstall" in error.remedy


CALLER = """
import os, sys, threading
from proto_guard.errors import CannotJudge
from proto_guard.sources.reflection import reflect

assert "google.protobuf" not in sys.modules
environment = dict(os.environ)
assert reflect(sys.argv[1]).services
try:
    reflect(sys.argv[1].replace("grpc:", "grpcs:"))
except CannotJudge:
    pass
assert "grpc" not in sys.modules
assert os.environ == environment
assert threading.active_count() == 1
try:
    os.waitpid(-1, os.WNOHANG)
    sys.exit("a child is left")
except ChildProcessError:
    pass
"""


@pytest.mark.skipif(os.name != "posix", reason="waits for any child")
def test_a_call_prints_nothing_and_leaves_nothing(shop, tmp_path):
    with serving(shop) as address:
        noisy = {"GRPC_VERBOSITY": "DEBUG", "GRPC_TRACE": "http", "TMPDIR": str(tmp_path)}
        result = run(PROJECT, sys.executable, "-c", CALLER, address, env=noisy)
    assert (result.code, result.out, result.err) == (0, "", "")
    assert not list(tmp_path.iterdir())
