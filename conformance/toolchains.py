"""Finds or installs what the conformance run needs. Everything lands in one folder, which git ignores."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

HOME = Path(os.environ.get("PROTO_GUARD_TOOLCHAINS", Path(__file__).parent / ".toolchains")).absolute()
CONDA_PACKAGES = ("libprotobuf=7.35.1", "go-nocgo")


def run(*command, **options):
    """Returns what it printed, and stops the run if it fails."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def require(program, remedy):
    if not (path := shutil.which(program)):
        raise SystemExit(f"the conformance run needs {program}: {remedy}")
    return path


@cache
def from_conda(folder, program, *packages):
    """The prefix that holds these packages. They are installed unless it has the program."""
    prefix = HOME / folder
    if not (prefix / program).exists():
        installer = shutil.which("micromamba") or require("conda", "install micromamba or conda")
        run(installer, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", *packages)
    return prefix


def conda_prefix():
    """With protoc, its own generators, the C++ runtime and Go."""
    return from_conda("conda", "bin/protoc", *CONDA_PACKAGES)


def grpc_prefix():
    """With gRPC's headers, and its plugins for C++, C# and Python."""
    return from_conda("grpc", "bin/grpc_cpp_plugin", "libgrpc=1.83.1", CONDA_PACKAGES[0])


def given(variable):
    """The ready program or library that a variable names, or None."""
    if not (value := os.environ.get(variable)):
        return None
    if not Path(value).exists():
        raise SystemExit(f"{variable} names {value}, which does not exist")
    return Path(value).absolute()


def has_services(folder):
    return any("\nservice " in schema.read_text() for schema in folder.rglob("*.proto"))


def stub_flags(plugin, output):
    return [f"--plugin=protoc-gen-stubs={plugin}", f"--stubs_out={output}"]


def protoc():
    return conda_prefix() / "bin/protoc"


def well_known_includes():
    """The import roots of google/protobuf/*.proto, the features of Go and Java among them."""
    import grpc_tools

    return [conda_prefix() / "include", Path(grpc_tools.__file__).parent / "_proto"]
