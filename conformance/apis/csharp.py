"""C#: protoc's own generator and gRPC's plugin, and what Roslyn makes of their declarations."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

from conformance import toolchains
from conformance.apis import Api

_ENVIRONMENT = os.environ | {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_CLI_TELEMETRY_OPTOUT": "1"}


@cache
def _lister():
    """The command. It is compiled without a project, which would ask NuGet."""
    root = toolchains.from_conda("dotnet", "lib/dotnet/dotnet", "dotnet-sdk=10") / "lib/dotnet"
    roslyn = max(root.glob("sdk/*/Roslyn/bincore"))
    framework = max(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*"))
    program = toolchains.HOME / "csharp/lister.dll"
    program.parent.mkdir(exist_ok=True)
    libraries = [roslyn / f"Microsoft.CodeAnalysis{part}.dll" for part in ("", ".CSharp")]
    for library in libraries:
        shutil.copy(library, program.parent)
    shutil.copy(roslyn / "csc.runtimeconfig.json", program.with_suffix(".runtimeconfig.json"))
    references = [f"-r:{it}" for it in (*libraries, *framework.glob("*.dll"))]
    source = Path(__file__).with_name("csharp_api.cs")
    toolchains.run(root / "dotnet", roslyn / "csc.dll", f"-out:{program}", *references, source, env=_ENVIRONMENT)
    return root / "dotnet", program, framework / "System.Runtime.dll"


def _generate(folder):
    """Returns the generator's errors. Each schema gets a folder, as in a project that Grpc.Tools builds."""
    roots = [f"-I{root}" for root in (folder, *toolchains.well_known_includes())]
    for number, schema in enumerate(sorted(folder.rglob("*.proto"))):
        output = folder / f"out{number}"
        output.mkdir()
        flags = [f"--csharp_out={output}"]
        if toolchains.has_services(folder):
            flags += toolchains.stub_flags(toolchains.grpc_prefix() / "bin/grpc_csharp_plugin", output)
        done = subprocess.run([toolchains.protoc(), *roots, *flags, schema], capture_output=True, text=True)
        if done.returncode:
            return [done.stderr.strip() or "protoc failed"]
    return []


def build(folders):
    refusals = list(map(_generate, folders))
    listed = map(json.loads, toolchains.run(*_lister(), *folders, env=_ENVIRONMENT).splitlines())
    return [Api(own or it["errors"], set(it["names"])) for own, it in zip(refusals, listed, strict=True)]
