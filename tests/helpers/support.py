"""Real git repositories, and the command line run against them."""

import contextlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from protoc_here import compiling_here

from proto_guard.cli.main import main

PROJECT = Path(__file__).resolve().parents[2]
# For a process whose whole stderr is compared: on a busy machine it would also say how far it is.


def proto(body, syntax="proto3", package="depot"):
    """A whole file whose body starts on line 3. `syntax` is proto2, proto3 or an edition's year."""
    first = f'syntax = "{syntax}";' if syntax.startswith("proto") else f'edition = "{syntax}";'
    return f"{first}\n{f'package {package};' if package else ''}\n{body}\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def findings(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)["findings"]

    @property
    def rules(self):
        return [finding["rule"] for finding in self.findings]


def guard(folder, *arguments, env=None):
    """Run the command line and protoc in this process, which is several times quicker than `guard_process`."""
    out, err = io.StringIO(), io.StringIO()
    here, variables = Path.cwd(), dict(os.environ)
    os.chdir(folder)
    os.environ.update(env or {})
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), compiling_here():
            code = main([str(argument) for argument in arguments])
    finally:
        os.chdir(here)
        os.environ.clear()
        os.environ.update(variables)
    assert code != 3, err.getvalue()
    return Result(code, out.getvalue(), err.getvalue())


def guard_process(folder, *arguments, env=None):
    return run(folder, sys.executable, "-m", "proto_guard", *arguments, env=env)


def run(folder, *command, env=None):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return Result(done.returncode, done.stdout, done.stderr)


def write(folder, files):
    """Texts or bytes by path; None deletes."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Repo:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, *options):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "-q", "-b", "main", *options)
        return repo

    def clone(self, root, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), root)
        return Repo(root)

    def git(self, *arguments, env=None):
        result = run(self.root, "git", *arguments, env=env)
        assert result.code == 0, result.out + result.err
        return result.out.strip()

    def write(self, files):
        write(self.root, files)

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def commit(self, files=None, tag=None):
        """Commit everything, past any hook. Returns the commit."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "--no-verify", "-m", "change")
        if tag:
            self.git("tag", tag)
        return self.git("rev-parse", "HEAD")

    def guard(self, *arguments, env=None):
        return guard(self.root, *arguments, env=env)

    def check(self, *arguments, env=None):
        return self.guard("check", "--format", "json", *arguments, env=env)
