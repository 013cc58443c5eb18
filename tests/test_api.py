"""`proto_guard.check` and `compare`: the commands' judgement, with no trace left in the caller's process."""

import json
import pickle
import sys

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from real_runtime import descriptors
from support import PROJECT, Repo, proto, run, write

import proto_guard

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")


@pytest.fixture
def narrowed(repo):
    repo.commit({"api/depot.proto": WIDE}, tag="v1")
    repo.write({"api/depot.proto": NARROW})
    return repo


def test_attributes_are_the_json_keys(narrowed):
    verdict = proto_guard.check(narrowed.root, against=["latest:v*"])
    document = json.loads(narrowed.check("--against", "latest:v*").out)
    [finding], [expected] = verdict.findings, document["findings"]
    assert {key: getattr(finding.witness, key) for key in expected["witness"]} == expected.pop("witness")
    assert list(finding.baselines) == expected.pop("baselines") == verdict.baselines == ["v1"]
    assert {key: getattr(finding, key) for key in expected} == expected
    assert (verdict.ok, bool(verdict), verdict.bump) == (False, False, "major")


def test_keywords_are_the_flags(narrowed):
    narrowed.write({"loose.toml": 'rules.field-type-changed = "warning"', "other/a.proto": proto("")})
    assert proto_guard.check(narrowed.root, staged=True).ok
    assert proto_guard.check(narrowed.root, level="wire", readers="old").ok
    assert proto_guard.check(narrowed.root, config="loose.toml").ok
    assert not proto_guard.check(narrowed.root, config="loose.toml", fail_on="warning").ok
    assert proto_guard.check(narrowed.root, paths=["other"]).ok
    assert not proto_guard.check(narrowed.root / "api", paths="depot.proto", against="v1").ok


@pytest.mark.parametrize("forms", ["path path", "message message", "message path", "path message"])
def test_compare_takes_paths_and_messages(tmp_path, forms):
    write(tmp_path, {"old/depot.proto": WIDE, "new/depot.proto": NARROW})
    sides = [
        tmp_path / side if form == "path" else FileDescriptorSet(file=descriptors(tmp_path / side, ["depot.proto"]))
        for side, form in zip(("old", "new"), forms.split(), strict=True)
    ]
    before = list(map(str, sides))
    [finding] = proto_guard.compare(*sides, level="wire", readers="new").findings
    assert (finding.rule, finding.witness.payload) == ("field-type-changed", "0880e497d012")
    assert proto_guard.compare(*sides, level="wire", readers="old").ok
    assert list(map(str, sides)) == before


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda root: proto_guard.check(root, against=["v9"]), "unknown revision v9"),
        (lambda root: proto_guard.check(root, level="wires"), 'level cannot be "wires"'),
        (lambda root: proto_guard.check(root / "nowhere"), "is not a folder"),
        (lambda root: proto_guard.check(root.parent), "not a git repository"),
        (lambda root: proto_guard.compare(root / "nowhere", root), "does not exist"),
        (lambda root: proto_guard.compare(FileDescriptorSet(), FileDescriptorSet()), "neither old nor new"),
    ],
)
def test_exit_2_is_an_exception(narrowed, call, cause):
    with pytest.raises(proto_guard.CannotJudge, match=cause) as raised:
        call(narrowed.root)
    assert pickle.loads(pickle.dumps(raised.value)).remedy == raised.value.remedy != ""


def test_another_repositorys_hook_does_not_lend_its_index(narrowed, tmp_path, monkeypatch):
    other = Repo.create(tmp_path / "other")
    other.commit({"notes": ""})
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    assert proto_guard.check(narrowed.root, staged=True).findings == []


def test_importing_the_package_loads_nothing_else():
    script = "import sys; before = set(sys.modules); import proto_guard; print(*set(sys.modules) - before)"
    assert run(PROJECT, sys.executable, "-c", script).out.split() == ["proto_guard"]


TRACELESS = """
import gc, os, sys, warnings
import proto_guard

def calls():
    assert not proto_guard.check("repo", against=["HEAD", "tags:v*"]).ok
    assert not proto_guard.compare("old.proto", "repo/api/depot.proto").ok
    for against in ("v9", "v1"):
        try:
            proto_guard.check("repo", against=[against], paths=["nowhere"])
        except proto_guard.CannotJudge:
            pass

def state():
    return os.getcwd(), dict(os.environ), gc.isenabled(), gc.get_threshold(), list(warnings.filters)

def usage():
    gc.collect()
    return len(gc.get_objects()), len(os.listdir("/dev/fd"))

before, modules = state()[:4], dict(sys.modules)
for _ in range(6):  # until the bounded caches are full
    calls()
settled, warm = usage(), state()
gc.disable()  # so that no process ends only because its handle was collected
for _ in range(6):
    calls()
try:
    os.waitpid(-1, os.WNOHANG)
    sys.exit("a child process is left")
except ChildProcessError:
    gc.enable()
assert state()[:4] == before and state() == warm
assert all(sys.modules[name] is module for name, module in modules.items())
assert hasattr(sys.modules["git"], "Repo")
assert usage()[1] == settled[1] and usage()[0] < settled[0] * 1.02, (settled, usage())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="asks POSIX for child processes and open files")
def test_calls_leave_nothing_behind(narrowed, tmp_path):
    write(tmp_path, {"old.proto": WIDE})
    (tmp_path / "scratch").mkdir()
    result = run(tmp_path, sys.executable, "-c", TRACELESS, env={"TMPDIR": str(tmp_path / "scratch")})
    assert result == (0, "", "")
    assert list((tmp_path / "scratch").iterdir()) == []
