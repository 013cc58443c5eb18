"""The one list of languages. To add one, write its module of names and give it a row here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple


class Language(NamedTuple):
    name: str  # as `languages` names it
    title: str
    models: Sequence[str] = ()  # the modules beside this one that each have a `GENERATOR`
    option_prefix: str = ""  # of the options that only it reads
    aliases: Sequence[str] = ()  # other languages that use its generated code
    plugins: Sequence[str] = ()  # a word of the plugin's name. Others, such as go-grpc, build on one of these
    sources: Sequence[str] = ()  # how the paths of its source files end
    generated: Sequence[str] = ()  # how the paths of its generated files end
    manifests: Sequence[str] = ()  # how the paths of the files that list its dependencies end
    dependency: str = ""  # a pattern for its Protobuf runtime or generator there
    imports_by_file: bool = False  # so a definition that moves to another file is lost
    follows_public_imports: bool = True
    optional_has_own_type: bool = False  # so a scalar that gains proto3's `optional` changes type


_BAZEL = ("BUILD", "BUILD.bazel")
KNOWN: Final = (
    Language(
        "go", "Go", ["go_or_gogo"], "go_",
        sources=[".go"], plugins=["go"], generated=[".pb.go"],
        manifests=["go.mod", *_BAZEL], dependency=r"(golang\.org|/golang|/gogo)/protobuf|/gogoproto|\bgo_proto_library",
    ),
    Language(
        "java", "Java", ["java"], "java_", aliases=["kotlin"],
        sources=[".java", ".kt", ".scala"], plugins=["java", "kotlin"],
        generated=["OrBuilder.java", "OuterClass.java", "Grpc.java"],
        manifests=["pom.xml", ".gradle", ".gradle.kts", "libs.versions.toml", *_BAZEL],
        dependency=r"protobuf-(java|kotlin)|grpc-protobuf|['\"]com\.google\.protobuf['\"]|\bjava_(lite_)?proto_library",
    ),
    Language(
        "cpp", "C++", ["cpp"], "cc_", imports_by_file=True,
        sources=[".cc", ".cpp", ".cxx"], plugins=["cpp"], generated=[".pb.cc"],
        manifests=["CMakeLists.txt", "BUILD.gn", *_BAZEL],
        dependency=r"(?i)protobuf_generate|find_package\(\s*protobuf|--cpp_out|\bcc_proto_library|proto_library\.gni",
    ),
    Language(
        "typescript", "TypeScript", ["typescript"], "jstype",
        imports_by_file=True, follows_public_imports=False, optional_has_own_type=True,
        sources=[".ts", ".tsx", ".js"], plugins=["es"], generated=["_pb.ts"],
        manifests=["package.json"], dependency=r'"@bufbuild/proto(buf|c-gen-es)"',
    ),
    Language(
        "python", "Python", ["python"], "py_", imports_by_file=True,
        sources=[".py"], plugins=["python", "pyi"], generated=["_pb2.py"],
        manifests=["pyproject.toml", "setup.py", "requirements.txt", *_BAZEL],
        dependency=r"""(?m)(^|['"])(protobuf|grpcio.tools)\s*($|[<>=~!,;]|['"][\s,\]])|\bpy_proto_library""",
    ),
    Language(
        "csharp", "C#", ["csharp"], "csharp_",
        sources=[".cs"], plugins=["csharp"], generated=["Grpc.cs"],
        manifests=[".csproj", "Directory.Packages.props"], dependency=r"Google\.Protobuf|Grpc\.Tools|<Protobuf\s",
    ),
    Language(
        "objc", "Objective-C", [], "objc_", imports_by_file=True,
        sources=[".m", ".mm"], plugins=["objc"], generated=[".pbobjc.h"],
    ),
    Language(
        "php", "PHP", [], "php_",
        sources=[".php"], plugins=["php"], manifests=["composer.json"], dependency='"google/protobuf"',
    ),
    Language(
        "ruby", "Ruby", [], "ruby_", imports_by_file=True,
        sources=[".rb"], plugins=["ruby"], generated=["_pb.rb"],
    ),
    Language(
        "swift", "Swift", [], "swift_",
        sources=[".swift"], plugins=["swift"], generated=[".pb.swift"],
    ),
)  # fmt: skip
# Generators of which nothing is modelled. They still show which languages a repository is for.
OTHER: Final = Language(
    "other", "another generator",
    sources=[".rs", ".dart", ".c"], generated=[".pb.c", ".pb.dart", "_pb.js", ".pb.ex"],
    manifests=["Cargo.toml", "package.json"],
    dependency=r'(?m)^(prost|tonic)\b|"(ts-proto|protobufjs|google-protobuf)"',
)  # fmt: skip

LANGUAGES: Final = tuple(name for language in KNOWN for name in (language.name, *language.aliases))
_BY_ALIAS = {alias: language.name for language in KNOWN for alias in language.aliases}


def without_aliases(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_BY_ALIAS.get(name, name) for name in names))


def titles(languages: Sequence[Language]) -> str:
    return " or ".join(language.title for language in languages)
