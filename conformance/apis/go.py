"""Go: protoc-gen-go and protoc-gen-go-grpc, and the API that go/types finds in their output."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from conformance import toolchains
from conformance.apis import Api

RUNTIME, VERSION = "google.golang.org/protobuf", "v1.36.11"
_STUB_PLUGIN = "google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.6.2"
# For a machine without a module proxy: the two ready programs, and the folder of the runtime library.
_PLUGIN_VARIABLE, _STUB_PLUGIN_VARIABLE = "PROTO_GUARD_PROTOC_GEN_GO", "PROTO_GUARD_PROTOC_GEN_GO_GRPC"
_RUNTIME_VARIABLE = "PROTO_GUARD_GO_RUNTIME"
_HOME = toolchains.HOME / "go"
_ENVIRONMENT = os.environ | {
    "GOPATH": str(_HOME / "path"),
    "GOCACHE": str(_HOME / "cache"),
    "GOBIN": str(_HOME / "bin"),
    "GOTOOLCHAIN": "local",
    "GOWORK": "off",
    "CGO_ENABLED": "0",
    "GOFLAGS": "-modcacherw -buildvcs=false",
}
_IMPORTED = ("runtime/protoimpl", "reflect/protoreflect", "types/descriptorpb", "types/gofeaturespb", "types/known/...")


class Toolchain(NamedTuple):
    go: Path
    environment: dict  # for running `go`
    plugin: Path  # protoc-gen-go
    runtime: Path  # the source of RUNTIME

    def start_module(self, folder, name):
        """Writes a go.mod with which the folder builds against the runtime, without a network."""
        lines = [f"module {name}", "go 1.23", f"require {RUNTIME} {VERSION}", f'replace {RUNTIME} => "{self.runtime}"']
        (folder / "go.mod").write_text("\n".join([*lines, ""]))


@cache
def toolchain():
    """Installs what is missing."""
    plugin = toolchains.given(_PLUGIN_VARIABLE) or _installed(f"{RUNTIME}/cmd/protoc-gen-go@{VERSION}")
    source = toolchains.given(_RUNTIME_VARIABLE)
    source = source or json.loads(_from_proxy("mod", "download", "-json", f"{RUNTIME}@{VERSION}"))["Dir"]
    runtime = _HOME / f"protobuf-{toolchains.run(plugin, '--version').split()[-1]}"
    if not runtime.exists():
        shutil.copytree(source, runtime)
        (runtime / "go.mod").write_text(f"module {RUNTIME}\ngo 1.23\n")  # only its tests need other modules
    return Toolchain(_go(), _ENVIRONMENT, plugin, runtime)


def _go():
    return toolchains.conda_prefix() / "bin/go"


def _from_proxy(*arguments):
    try:
        return toolchains.run(_go(), *arguments, env=_ENVIRONMENT)
    except SystemExit as failure:
        variables = f"{_PLUGIN_VARIABLE}, {_STUB_PLUGIN_VARIABLE} and {_RUNTIME_VARIABLE}"
        raise SystemExit(f"{failure}Without a Go module proxy, set {variables}: see CONTRIBUTING.md.") from None


def _installed(package):
    _from_proxy("install", package)
    return _HOME / "bin" / Path(package.partition("@")[0]).name


@cache
def _stub_plugin():
    """With its flags. Before 1.5, the streams that are now the default had to be asked for."""
    plugin = toolchains.given(_STUB_PLUGIN_VARIABLE) or _installed(_STUB_PLUGIN)
    version = toolchains.run(plugin, "--version").split()[-1]
    is_older = tuple(map(int, version.split(".")[:2])) < (1, 5)
    return plugin, ["--stubs_opt=use_generic_streams_experimental=true"] * is_older


@cache
def _lister():
    """The command that lists APIs. It reads the runtime's types from the compiler's export files."""
    tools = toolchain()
    program, exports = _HOME / "lister", _HOME / "exports.txt"
    options = {"cwd": tools.runtime, "env": tools.environment}
    toolchains.run(tools.go, "build", "-o", program, Path(__file__).parent / "go_lister/main.go", **options)
    packages = ["context", *(f"{RUNTIME}/{path}" for path in _IMPORTED)]
    form = "{{.ImportPath}} {{.Export}}"
    exports.write_text(toolchains.run(tools.go, "list", "-export", "-deps", "-f", form, *packages, **options))
    return program, exports


def _generate(folder, output):
    """Returns the generator's complaints."""
    output.mkdir()
    roots = [f"-I{root}" for root in (folder, *toolchains.well_known_includes())]
    flags = [f"--plugin=protoc-gen-go={toolchain().plugin}", f"--go_out={output}"]
    # These have no go_package, so every Go project that imports them maps them.
    mappings = [f"Mgoogle/protobuf/{it}_features.proto={RUNTIME}/types/descriptorpb" for it in ("cpp", "java")]
    flags += (f"--go_opt={mapping}" for mapping in mappings)
    if toolchains.has_services(folder):
        plugin, own = _stub_plugin()
        flags += (*toolchains.stub_flags(plugin, output), *own, *(f"--stubs_opt={mapping}" for mapping in mappings))
    command = [toolchains.protoc(), *roots, *flags, *sorted(folder.rglob("*.proto"))]
    done = subprocess.run(command, capture_output=True, text=True)
    return [done.stderr.strip()] if done.returncode else []


def build(folders):
    """With the default build tags, so the hybrid API is not built as opaque."""
    outputs = [folder / "go_out" for folder in folders]
    complaints = list(map(_generate, folders, outputs))
    listed = map(json.loads, toolchains.run(*_lister(), *outputs).splitlines())
    return [Api(own or it["errors"], set(it["names"])) for own, it in zip(complaints, listed, strict=True)]
