"""Java: protoc's own generator and gRPC's, the full runtime, and javac's element model."""

import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from conformance import toolchains
from conformance.apis import Api

_ARTIFACTS = (
    "com.google.protobuf:protobuf-java:4.35.1",
    "com.google.protobuf:protobuf-java-util:4.35.1",
    "com.google.code.gson:gson:2.13.2",
)
# For a machine without that runtime: another one's jar, and the protoc that goes with it.
_RUNTIME_VARIABLE, _PROTOC_VARIABLE = "PROTO_GUARD_JAVA_RUNTIME", "PROTO_GUARD_JAVA_PROTOC"
_DEBIAN_JARS = Path("/usr/share/java")
_GRPC_JARS = ("grpc-api", "grpc-stub", "grpc-protobuf", "guava", "geronimo-annotation-1.3-spec")


@cache
def runtime_jars():
    """protobuf-java, protobuf-java-util and gson. Maven is asked only for those that are not in the folder yet."""
    toolchains.require("javac", "install a JDK, version 17 or later")
    folder = toolchains.HOME / "java"
    jars = []
    for artifact in _ARTIFACTS:
        _, name, version = artifact.split(":")
        jar = folder / f"{name}-{version}.jar"
        if not jar.exists():
            maven = toolchains.require("mvn", f"install Maven, or put {jar.name} in {folder}")
            toolchains.run(
                maven, "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}"
            )
        jars.append(jar)
    return jars


def _protoc(output, *roots):
    output.mkdir()
    includes = [f"-I{root}" for root in (*roots, *toolchains.well_known_includes())]
    return [toolchains.given(_PROTOC_VARIABLE) or toolchains.protoc(), *includes, f"--java_out={output}"]


def _class_path(scratch):
    """With classes for the features of Go and C++, which a schema may import and the runtime lacks."""
    features = scratch / "features"
    toolchains.run(*_protoc(features), "google/protobuf/go_features.proto", "google/protobuf/cpp_features.proto")
    runtime = toolchains.given(_RUNTIME_VARIABLE) or runtime_jars()[0]
    class_path = os.pathsep.join(map(str, (runtime, features, *(_DEBIAN_JARS / f"{it}.jar" for it in _GRPC_JARS))))
    toolchains.run("javac", "-classpath", class_path, *features.rglob("*.java"))
    return class_path


def _generate(folder, output):
    """Returns the generator's errors."""
    command = [*_protoc(output, folder), *sorted(folder.rglob("*.proto"))]
    if toolchains.has_services(folder):
        remedy = "install Debian's protobuf-compiler-grpc-java-plugin and libgrpc-java"
        command += toolchains.stub_flags(toolchains.require("grpc_java_plugin", remedy), output)
    done = subprocess.run(command, capture_output=True, text=True)
    return [done.stderr.strip() or "protoc failed"] if done.returncode else []


def _listed(output):
    errors, names = ((output / name).read_text().splitlines() for name in ("errors.txt", "names.txt"))
    return Api(errors, set(names))


def build(folders):
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, str(number)) for number in range(len(folders))]
        refusals = {output: _generate(folder, output) for folder, output in zip(folders, outputs, strict=True)}
        class_path = _class_path(Path(scratch))
        generated = [output for output in outputs if not refusals[output]]
        frugal = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
        toolchains.run("java", *frugal, Path(__file__).with_name("java_api.java"), class_path, *generated)
        return [Api(refusals[output], set()) if refusals[output] else _listed(output) for output in outputs]
