"""Each runtime against the newest, which is the one that runs these tests."""

import json
import shutil
import subprocess
import sys

import pytest
from support import PROJECT, Repo, proto, run

SCALARS = "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string bytes"
WELL_KNOWN = {
    "any": "Any", "duration": "Duration", "empty": "Empty", "field_mask": "FieldMask",
    "struct": "Struct Value ListValue", "timestamp": "Timestamp", "wrappers": "FloatValue Int64Value BytesValue",
}  # fmt: skip
TYPES = [
    *SCALARS.split(),
    *(f"google.protobuf.{name}" for names in WELL_KNOWN.values() for name in names.split()),
    "google.type.Money",
    "Colour",
    "Lid",
]
IMPORTS = "".join(f'import "google/protobuf/{name}.proto";\n' for name in WELL_KNOWN)
FIELDS = "".join(
    f"{kind} one_{n} = {n}; repeated {kind} many_{n} = {n + 100}; map<string, {kind}> by_name_{n} = {n + 200};\n"
    for n, kind in enumerate(TYPES, 1)
)
CRATE = proto("message Crate { int64 weight = 1; string label = 2; }")
PROJECT_FILES = {
    "proto-guard.toml": '[fixtures]\ndir = "golden"\n',
    "crate.proto": CRATE,
    "wide.proto": proto(
        f'{IMPORTS}import "google/type/money.proto";\n'
        "enum Colour { COLOUR_NONE = 0; COLOUR_RED = 1; }\n"
        "message Lid { optional float width = 1; oneof seal { string tape = 2; Lid inner = 3; } }\n"
        f"message Wide {{\n{FIELDS}}}\nservice Depot {{ rpc Store(Wide) returns (Lid); }}"
    ),
    "legacy.proto": proto(
        'import "google/protobuf/descriptor.proto";\n'
        "message Legacy { required int32 id = 1; optional float ratio = 2 [default = 0.1];\n"
        '  optional bytes mark = 3 [default = "\\001é"]; optional group Part = 4 { optional int32 size = 5; }\n'
        "  repeated sint32 steps = 6 [packed = true]; extensions 100 to 199; }\n"
        "extend Legacy { optional string note = 100; }\n"
        "extend google.protobuf.FieldOptions { optional string unit = 50000; }",
        "proto2",
    ),
}
DECODER_TEST = """
from proto_guard.testing import golden
from {file}_pb2 import {message}

@golden("depot.{message}")
def test_decodes(fixture):
    fixture.check({message}.FromString(fixture.data))
"""
FIRST_MAJOR_OF_EDITION = {"2023": 5, "2024": 6}


def fixture_files(repository):
    files = (path for path in (repository.root / "golden").rglob("*") if path.is_file())
    return {path.relative_to(repository.root).as_posix(): path.read_bytes() for path in files}


def passes(result):
    assert result.code == 0, result.out + result.err
    return result


def run_decoder_tests(application, repository, **messages):
    """With code that the application's own protoc generates, from the files that `messages` names."""
    site = application.python(repository.root, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").out
    for file, message in messages.items():
        flags = ("-I.", f"-I{site.strip()}", "--python_out=.")
        passes(application.python(repository.root, "-m", "grpc_tools.protoc", *flags, f"{file}.proto"))
        repository.write({f"test_{file}.py": DECODER_TEST.format(file=file, message=message)})
    return application.python(repository.root, "-B", "-m", "pytest", "-q", *(f"test_{file}.py" for file in messages))


def test_fixtures_are_the_same_bytes_and_each_runtime_reads_the_other_s(application, repo, tmp_path):
    newest = Repo.create(tmp_path / "newest")
    for repository in (repo, newest):
        repository.commit(PROJECT_FILES)
    passes(application.guard(repo, "fixtures", "update"))
    passes(newest.guard("fixtures", "update"))
    assert "depot.Wide" in newest.guard("fixtures", "show").out
    assert fixture_files(repo) == fixture_files(newest)

    newest.commit()
    passes(repo.guard("fixtures", "verify"))
    passes(application.guard(newest, "fixtures", "verify"))
    passes(application.guard(newest, "fixtures", "update"))
    assert newest.git("status", "--porcelain") == ""
    passes(run_decoder_tests(application, newest, wide="Wide", legacy="Legacy"))


def test_golden_compiles_today_s_schema_to_look_up_a_waiver(application, repo):
    repo.commit({"proto-guard.toml": PROJECT_FILES["proto-guard.toml"], "crate.proto": CRATE})
    passes(repo.guard("fixtures", "update"))
    repo.commit()
    repo.write({"crate.proto": CRATE.replace("string label", "int32 label")})
    refused = run_decoder_tests(application, repo, crate="Crate")
    assert (refused.code, "label" in refused.out) == (1, True)

    passes(application.guard(repo, "accept", "--reason", "nobody reads it"))
    passes(application.guard(repo, "fixtures", "update"))
    passes(run_decoder_tests(application, repo, crate="Crate"))


def test_check_and_the_hook_give_the_newest_runtime_s_verdict(application, repo):
    repo.commit(PROJECT_FILES)
    passes(repo.guard("fixtures", "update"))
    repo.commit()
    repo.write({"crate.proto": CRATE.replace("int64", "int32"), "legacy.proto": None})
    repo.write({"wide.proto": PROJECT_FILES["wide.proto"].replace("float width", "double width")})
    arguments = ("check", "--level", "source", "--format", "json")
    findings = application.guard(repo, *arguments).findings
    assert "weight: 705032704" in json.dumps(findings)
    assert findings == repo.guard(*arguments).findings
    repo.git("add", "-A")
    assert application.guard(repo, "hook").code == 1

    repo.git("reset", "--hard")
    repo.write({"crate.proto": CRATE.replace("}", "bytes seal = 3; }")})
    repo.git("add", "-A")
    written = application.guard(repo, "hook")
    assert (written.code, "git add" in written.out + written.err) == (1, True)
    repo.git("add", "-A")
    passes(application.guard(repo, "hook"))


def test_a_second_custom_option_is_seen(application, repo):
    """Old runtimes call two descriptors equal when one only appends an option."""
    behavior = "(google.api.field_behavior)"
    body = f'import "google/api/field_behavior.proto"; message Crate {{ string id = 1 [{behavior} = IMMUTABLE]; }}'
    repo.commit({"crate.proto": proto(body)})
    repo.write({"crate.proto": proto(body.replace("]", f", {behavior} = REQUIRED]"))})
    assert application.guard(repo, "check", "--format", "json").rules == ["behavior-required-added"]


def test_a_server_is_judged_through_reflection(application, repo):
    schema = (PROJECT / "proto/message_v2.proto").read_text(encoding="utf-8")
    repo.write({"narrowed.proto": schema.replace("int64", "int32")})
    command = [sys.executable, PROJECT / "agent_v1.py", "--serve", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = f"grpc://{server.stdout.readline().split()[-1]}"
            result = application.guard(repo, "compare", address, "narrowed.proto", "--format", "json")
        finally:
            server.terminate()
    assert result.rules == ["field-type-changed"]


def refuses_the_edition(result):
    said = result.out + result.err
    return result.code == 2 and "edition" in said and "virtual environment of its own" in said


@pytest.mark.parametrize("year", FIRST_MAJOR_OF_EDITION)
def test_an_edition_is_judged_or_refused_and_never_passed_over(application, repo, year):
    schema = proto("message Crate { int64 weight = 1 [features.field_presence = IMPLICIT]; }", year)
    repo.commit({"proto-guard.toml": PROJECT_FILES["proto-guard.toml"], "crate.proto": schema})
    passes(repo.guard("fixtures", "update"))
    repo.commit()
    passes(run(repo.root, sys.executable, "-m", "grpc_tools.protoc", "-I.", "-oset.binpb", "crate.proto"))
    verified = application.guard(repo, "fixtures", "verify")
    repo.write({"crate.proto": proto("message Crate { int32 weight = 1; }")})  # only the baseline has the edition
    checked = application.guard(repo, "check")
    compared = application.guard(repo, "compare", "set.binpb", "crate.proto")
    decoded = run_decoder_tests(application, repo, crate="Crate")

    if application.major >= FIRST_MAJOR_OF_EDITION[year]:
        assert (verified.code, checked.code, compared.code) == (0, 1, 1)
        assert "was not decoded to its recorded values" in decoded.out
    else:
        for result in (verified, checked, compared):
            assert refuses_the_edition(result), result
        assert decoded.code != 0
        assert "virtual environment of its own" in decoded.out


def test_the_example_s_tests_pass(application, tmp_path):
    for name in ("examples", "generated", "messages", "proto"):
        shutil.copytree(PROJECT / name, tmp_path / name)
    for file in (*PROJECT.glob("agent_*.py"), PROJECT / "test_schema_evolution.py", PROJECT / "proto-guard.toml"):
        shutil.copy(file, tmp_path)
    passes(application.python(tmp_path, "-m", "pytest", "-q", "test_schema_evolution.py"))
