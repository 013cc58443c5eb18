"""The real protoc, in this process. Starting one for it costs several times what a test's schemas take to compile."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import grpc_tools
import pytest
from grpc_tools import _protoc_compiler

WELL_KNOWN = Path(grpc_tools.__file__).parent / "_proto"


class Ended(NamedTuple):
    """What is left of a process once it has run."""

    status: int

    def wait(self, timeout=None):
        return self.status

    def kill(self):
        pass


def _run(folder, arguments, log):
    here, errors = os.getcwd(), os.dup(2)
    try:
        os.chdir(folder)
        os.dup2(log.fileno(), 2)
        return Ended(_protoc_compiler.run_main([b"protoc", *map(os.fsencode, arguments)]))
    finally:
        os.dup2(errors, 2)
        os.close(errors)
        os.chdir(here)


@contextlib.contextmanager
def compiling_here():
    """For proto-guard's own runs of protoc. One that aborts would end the tests, so that needs `guard_process`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("proto_guard.schema.protoc._launch", _run)
        yield


def protoc(folder, *arguments):
    """It must succeed."""
    with tempfile.TemporaryFile() as log:
        ended = _run(folder, [*arguments, f"-I{WELL_KNOWN}"], log)
        log.seek(0)
        assert ended.status == 0, log.read()
