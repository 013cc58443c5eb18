"""What makes the command start quickly changes nothing that it does."""

import hashlib
import sys

import pytest
from support import proto, run

from proto_guard.sources.snapshot import content_id


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_a_content_id_is_gits(algorithm):
    assert content_id(b"tea", algorithm) == hashlib.new(algorithm, b"blob 3\0tea").hexdigest()


DEFERRING = """
from proto_guard.deferring import defer_unused_modules
defer_unused_modules()
import getpass, git.cmd
print("getuser" in vars(getpass), "Repo" in vars(git))
from getpass import getuser
print("getuser" in vars(getpass), git.Repo.__name__, hasattr(getpass, "nothing"))
"""


def test_a_deferred_module_runs_when_it_is_asked_for_something(tmp_path):
    assert run(tmp_path, sys.executable, "-c", DEFERRING).out == "False False\nTrue Repo False\n"


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.err.splitlines()}


def test_an_ordinary_refusal_loads_nothing_that_it_does_not_use(repo):
    repo.commit({"depot.proto": proto("message Crate { string label = 1; }")})
    repo.write({"depot.proto": proto("message Crate { sint32 label = 1; }")})
    result = run(repo.root, sys.executable, "-X", "importtime", "-m", "proto_guard", "check")
    assert 'old code writes label: "a"' in result.out
    # From Python 3.14, argparse itself loads dataclasses.
    bare_parser = run(repo.root, sys.executable, "-X", "importtime", "-c", "import argparse; argparse.ArgumentParser()")
    loaded = imported(result) - imported(bare_parser)
    assert "git.cmd" in loaded
    assert "proto_guard.checker.waivers.steps" not in loaded, "it searches every schema"
    assert loaded.isdisjoint({"git.objects", "google.protobuf.text_format", "grpc", "yaml", "dataclasses"})
