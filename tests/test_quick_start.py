"""What makes the command start quickly changes nothing that it does."""

import copy
import hashlib
import pickle
import re
import sys
import typing

import pytest
from support import proto, run

from proto_guard.quick import NamedTuple, regex
from proto_guard.sources.snapshot import content_id


def crate_class(base):
    class Crate(base):
        """Holds things."""

        label: str
        qty: int = 1

        @property
        def double(self):
            return 2 * self.qty

        def __str__(self):
            return self.label

    return Crate


class Lid(NamedTuple):
    colour: str


def traits(kind):
    crate = kind("tea")
    of_class = kind._fields, kind._field_defaults, kind.__doc__, kind.__module__, typing.get_type_hints(kind)
    return of_class, crate, repr(crate), str(crate), crate._replace(qty=4).double, hasattr(crate, "__dict__")


def test_a_named_tuple_is_like_the_standard_one():
    assert traits(crate_class(NamedTuple)) == traits(crate_class(typing.NamedTuple))
    assert type(pickle.loads(pickle.dumps(Lid("red")))) is type(copy.deepcopy(Lid("red"))) is Lid


def test_a_pattern_is_compiled_at_its_first_use():
    assert regex("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]
    unclosed = regex("(")
    with pytest.raises(re.error):
        unclosed.search("")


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
