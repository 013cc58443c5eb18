"""Every mistake gets a clear line and exit 2, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time

import pytest
from support import guard, guard_process, proto, write

from proto_guard.sources.snapshot import MAX_FILE_BYTES

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def assert_refused(result, *words):
    assert (result.code, result.out) == (2, "")
    assert "Traceback" not in result.err
    assert "fix:" in result.err
    for word in words:
        assert word in result.err


@pytest.fixture
def changed(repo):
    repo.commit({"depot.proto": WIDE})
    repo.write({"depot.proto": NARROW})
    return repo


@pytest.fixture
def scratch(tmp_path):
    """A temporary folder for the program, which it must leave empty."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    yield folder
    assert list(folder.iterdir()) == []


def start(repo, scratch, **options):
    command = [sys.executable, "-m", "proto_guard", "check"]
    environment = {**os.environ, "TMPDIR": str(scratch)}
    return subprocess.Popen(command, cwd=repo.root, env=environment, stderr=subprocess.PIPE, text=True, **options)


def test_no_git(changed, tmp_path):
    assert_refused(guard_process(changed.root, "check", env={"PATH": str(tmp_path)}), "git is not installed")
    assert guard_process(changed.root, "compare", "depot.proto", "depot.proto", env={"PATH": str(tmp_path)}).code == 0


def test_not_a_repository(tmp_path):
    assert_refused(
        guard(tmp_path, "check", env={"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}), "not a git repository"
    )


@pytest.mark.parametrize("revision", ["v9", "HEAD~7", "@{upstream}", "HEAD:depot.proto", "a\nb", "", "merge-base:v9"])
def test_unknown_revision(changed, revision):
    assert_refused(changed.check("--against", revision), "unknown revision")


@pytest.mark.parametrize("spec", ["--output=pwned", "merge-base:--output=pwned", "$(touch pwned)"])
def test_a_configured_revision_is_never_an_option_or_a_command(changed, spec):
    changed.write({"proto-guard.toml": f'against = ["{spec}"]'})
    assert_refused(changed.check(), "unknown revision")
    assert not (changed.root / "pwned").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('levle = "wire"', ["unknown key levle", "did you mean level?"]),
        ('level = "strict"', ['level cannot be "strict"', "wire, json"]),
        ("level = 3", ["level must be a string"]),
        ("level = ", ["not valid TOML", "line 1"]),
        ("exclude = [1]", ["exclude must be a list"]),
        ('exclude = ["[z-a]"]', ["bad pattern"]),
        ('rules = "off"', ["rules must be a table"]),
        ('[rules]\nfield-delted = "off"', ["unknown rule field-delted", "did you mean field-deleted?"]),
        ('[rules]\nfield-deleted = "maybe"', ["error, warning, off"]),
        ('[[override]]\nlevel = "wire"', ["override[1].paths is required"]),
        ('[override]\npaths = ["a"]', ["[[override]]"]),
        ('[[lineage]]\nversions = ["a"]', ["two or more"]),
        ('roots = ["typo"]', ["roots names typo, which does not exist"]),
        ('[fixtures]\ndir = "../outside"', ["fixtures.dir", "outside"]),
        ('[fixtures]\ndir = ".git/hooks"', ["fixtures.dir", "outside"]),
        ('[fixtures]\ndir = "/tmp/golden"', ["fixtures.dir", "outside"]),
    ],
)
def test_bad_configuration(changed, text, words):
    changed.write({"proto-guard.toml": text + "\n"})
    assert_refused(changed.check(), *words)


def test_another_tools_mistake_in_pyproject_is_not_ours(changed):
    changed.write({"pyproject.toml": "[tool.other\n"})
    assert changed.check().code == 1


@pytest.mark.parametrize(
    "arguments",
    [(), ("chek",), ("check", "--level", "max"), ("check", "--config", "none.toml"), ("check", "-I", "none")],
)
def test_usage(changed, arguments):
    assert_refused(changed.guard(*arguments))


@pytest.mark.parametrize("data", [b"", b"\x0a\xff\xff", b"plain text", b"\x1f\x8bnot gzip", b"{ not json"])
def test_damaged_descriptor_set(changed, data):
    changed.write({"set.binpb": data})
    assert_refused(changed.guard("compare", "set.binpb", "depot.proto"), "set.binpb is damaged")
    assert_refused(changed.check("-I", "set.binpb"), "set.binpb is damaged")


def test_descriptor_set_that_makes_no_sense(tmp_path):
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    files = FileDescriptorSet()
    files.file.add(name="depot.proto").message_type.add(name="Crate").field.add(name="a", number=1, type_name=".Gone")
    write(tmp_path, {"set.binpb": files.SerializeToString(), "depot.proto": WIDE})
    assert_refused(guard(tmp_path, "compare", "set.binpb", "depot.proto"), "set.binpb", "Gone")


def test_size_limit(changed):
    changed.write({"depot.proto": WIDE + "// filler line\n" * 400_000})
    assert changed.check().code == 0
    os.truncate(changed.root / "depot.proto", MAX_FILE_BYTES + 1)
    assert_refused(changed.check(), "depot.proto", "64 MiB")


DEEP_OPTION = """import "google/protobuf/descriptor.proto";
message Deep { Deep d = 1; }
extend google.protobuf.FileOptions { Deep deep = 5000; }
option (deep) = %s;"""


@pytest.mark.parametrize(
    "body",
    ["message M {" * 5000 + "}" * 5000, DEEP_OPTION % ("{ d: " * 150 + "{}" + "}" * 150)],
    ids=["messages", "option"],
)
def test_nesting_limit(changed, scratch, body):
    changed.write({"deep.proto": proto(body)})
    assert_refused(guard_process(changed.root, "check", env={"TMPDIR": str(scratch)}), "deep.proto", "nest")


def test_brackets_in_comments_are_not_nesting(changed):
    changed.write({"depot.proto": WIDE + "// " + "{" * 200})
    assert changed.check().code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the stack limit is inherited only here")
def test_compiler_crash_names_the_file(changed, scratch):
    import resource

    chain = {f"link{n}.proto": proto(f'import "link{n + 1}.proto";' * (n < 1500)) for n in range(1501)}
    changed.commit({**chain, "depot.proto": WIDE})
    changed.write({"depot.proto": proto('import "link0.proto"; message Crate { int64 qty = 1; }')})
    process = start(changed, scratch, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (400_000, 400_000)))
    assert "the compiler crashed on depot.proto" in process.communicate()[1]
    assert process.returncode == 2


def test_error_in_a_map_has_a_line(changed):
    changed.write({"depot.proto": proto("message Crate {\n  map<string, Lid> lids = 1;\n}")})
    assert_refused(changed.check(), 'depot.proto:4:15: "Lid" is not defined')


def test_binary_junk(changed):
    changed.write({"depot.proto": bytes(range(256)) * 20})
    assert_refused(changed.check(), "depot.proto")


@posix_only
def test_full_disk(changed, scratch):
    import resource

    process = start(changed, scratch, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert "cannot write temporary files" in process.communicate()[1]
    assert process.returncode == 2


@posix_only
def test_closed_pipe(changed, scratch):
    process = start(changed, scratch, stdout=subprocess.PIPE)
    process.stdout.close()
    assert process.stderr.read() == "error: the output pipe was closed before the whole result was written\n"
    assert process.wait() == 2


@posix_only
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_interruption(changed, scratch, interruption):
    changed.write({"big.proto": proto("".join(f"message M{n} {{ int32 a = 1; }}\n" for n in range(60_000)))})
    process = start(changed, scratch, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while process.poll() is None and not list(scratch.glob("*/log")):
        time.sleep(0.005)
    process.send_signal(interruption)
    assert process.communicate()[1] == "error: interrupted\n"
    assert process.returncode == 130


def test_what_the_pure_python_runtime_cannot_read(changed):
    changed.write({"other.proto": proto('message M { optional string a = 1 [default = "\\377"]; }', "proto2")})
    assert changed.check().code == 1
    pure = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    assert_refused(guard_process(changed.root, "check", env=pure), "not UTF-8")
