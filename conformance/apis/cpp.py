"""C++: g++ checks each header of protoc and gRPC, and the public API is read from the header's text."""

import re
import subprocess
from functools import cache

from conformance import toolchains
from conformance.apis import Api

_RUNTIME_HEADERS = (
    "message", "extension_set", "generated_enum_reflection", "generated_message_bases", "generated_message_reflection",
    "generated_message_tctable_decl", "map_entry", "map_field",
)  # fmt: skip
_GRPC_HEADERS = (
    "generic/async_generic_service", "impl/proto_utils", "impl/server_callback_handlers", "support/async_stream",
    "support/async_unary_call", "support/client_callback", "support/method_handler", "support/stub_options",
    "support/sync_stream",
)  # fmt: skip
_HEADERS_IN_A_RUN = 30  # starting g++ costs as much as ten headers, but each error wastes the reading of the rest
_COMMENT_OR_DIRECTIVE = re.compile(r"//.*|/\*(?s:.*?)\*/|^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_DECORATION = re.compile(
    r'\[\[.*?\]\]|\b(?:PROTOBUF|ABSL)_\w+|\b(?:inline|final|extern)\b|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\''
)
_INTERNAL = re.compile(
    r"Internal[A-Z]\w*\(|_(internal_data|class_data|globals)_|TypeInternal|_DoNotUse|kIndexIn| friend "
)
_NO_API = ("namespace", "template <>", "struct", "enum :", "using ::")
_NO_FUNCTION = re.compile(r"^(?:using|static constexpr \w+) (\w+)(?: =|$)")


def build(folders):
    refusals = {folder: _generate(folder) for folder in folders}
    headers = {folder: _headers(folder) for folder in folders if not refusals[folder]}
    errors = {folder: list(refusals[folder]) for folder in folders}
    # Two headers of one folder clash only for a user who includes both, so no run holds both.
    for index in range(max(map(len, headers.values()), default=0)):
        layer = [(folder, own[index]) for folder, own in headers.items() if index < len(own)]
        for folder, found in _compile(layer):
            errors[folder] += found
    return [Api(errors[it], set() if errors[it] else _public_names(it)) for it in folders]


def _headers(folder):
    """One for each schema. That of the stubs includes that of the messages."""
    stubs = toolchains.has_services(folder)
    return sorted(it.with_suffix(".grpc.pb.h" if stubs else ".pb.h") for it in folder.rglob("*.proto"))


def _generate(folder):
    roots = [f"-I{root}" for root in (folder, *toolchains.well_known_includes())]
    command = [toolchains.protoc(), *roots, f"--cpp_out={folder}", *sorted(folder.rglob("*.proto"))]
    if toolchains.has_services(folder):
        command += toolchains.stub_flags(toolchains.grpc_prefix() / "bin/grpc_cpp_plugin", folder)
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return done.stderr.splitlines() or ["protoc failed"]
    for header in folder.rglob("*.pb.h"):  # the features of Go and Java have no header in the C++ runtime
        header.write_text(re.sub(r'#include "google/protobuf/(go|java)_features.pb.h"', "", header.read_text()))
    return []


@cache
def _compiler():
    """The command, with the runtime's headers precompiled."""
    program = toolchains.require("g++", "install it, as with `apt-get install g++`")
    command = [program, "-std=gnu++17", "-w", "-isystem", toolchains.grpc_prefix() / "include"]
    runtime = toolchains.HOME / f"cpp-{toolchains.run(program, '-dumpfullversion').strip()}" / "runtime_and_grpc.h"
    compiled = runtime.with_suffix(".h.gch")
    if not compiled.exists():
        runtime.parent.mkdir(parents=True, exist_ok=True)
        headers = [*(f"google/protobuf/{it}" for it in _RUNTIME_HEADERS), *(f"grpcpp/{it}" for it in _GRPC_HEADERS)]
        runtime.write_text("".join(f'#include "{name}.h"\n' for name in headers))
        toolchains.run(*command, "-x", "c++-header", runtime, "-o", runtime.with_suffix(".part"))
        runtime.with_suffix(".part").rename(compiled)
    return [*command, "-include", runtime, "-fsyntax-only", "-fmax-errors=1", "-x", "c++", "-"]


def _errors_of(units):
    roots = [f"-I{folder}" for folder, _ in units]
    source = "".join(f'#include "{header}"\n' for _, header in units)
    done = subprocess.run([*_compiler(), *roots], input=source, capture_output=True, text=True)
    return done.stderr if done.returncode else None


def _compile(units):
    """Yields each broken folder with its error. A run stops at its first, as what follows one cannot be trusted."""
    while units:
        group = units[:_HEADERS_IN_A_RUN]
        output = _errors_of(group)
        if output is None:
            units = units[len(group) :]
            continue
        broken = next((index for index, (folder, _) in enumerate(group) if f"{folder}/" in output), None)
        if broken is None:
            raise SystemExit(f"g++ failed outside the generated code:\n{output[-2000:]}")
        yield group[broken][0], re.findall(r"error: (.*)", output) or [output]
        # The preprocessor runs over all before any is parsed, so its error says nothing of the earlier headers.
        unchecked = units[:broken] if re.search("error: (macro|unterminated|#error|.*No such file)", output) else []
        units = unchecked + units[broken + 1 :]


def _public_names(folder):
    """Of the messages. A stub's names change only with its service's or its RPC's own."""
    headers = [it.with_suffix(".pb.h") for it in folder.rglob("*.proto")]
    return {f"{header.relative_to(folder)}: {name}" for header in headers for name in _exported(folder, header)}


def _exported(folder, header):
    """With what `import public` passes on."""
    names = set(_with_inherited(list(_declarations(header.read_text()))))
    schema = header.with_suffix("").with_suffix(".proto").read_text()
    for stem in re.findall(r'import public "(.*?)\.proto"', schema):
        if (passed_on := folder / f"{stem}.pb.h").exists():
            names |= _exported(folder, passed_on)
    return names


def _with_inherited(declarations):
    """A message inherits the runtime's functions, unless it gives their name to something else."""
    inherited = _inherited_functions()
    hidden = {(scope, word) for scope, text in declarations for word in _NO_FUNCTION.findall(text)}
    for scope, text in declarations:
        function = re.search(r"(\w+)\(", text)
        if not (function and function[1] in inherited) and not _INTERNAL.search(f"{scope} {text}"):
            yield f"{scope}: {text}"
        if text.endswith("default_instance()"):
            yield from (f"{scope}: {name}()" for name in inherited if (scope, name) not in hidden)


@cache
def _inherited_functions():
    """Those that lite messages have too, and those that print."""
    include = toolchains.conda_prefix() / "include/google/protobuf"
    texts = [(include / name).read_text() for name in ("message_lite.h", "message.h")]
    bases = ("google::protobuf::MessageLite", "google::protobuf::Message")
    found = (
        re.search(r"(?<![~\w])([A-Z]\w+)\(", it)
        for text in texts
        for scope, it in _declarations(text)
        if scope in bases
    )
    return {it[1] for it in found if it} - {"GetDescriptor", "GetReflection", "GetMetadata", "Message", "MessageLite"}


def _declarations(text):
    """Yields the scope and the text of each public one, without its body or its value."""
    text = _DECORATION.sub(" ", _COMMENT_OR_DIRECTIVE.sub("", text))
    scopes, is_public = [], [True]  # a scope is None inside a body
    for head, end in re.findall(r"([^;{}]*)([;{}])", text):
        if None not in scopes:
            *labels, head = re.split(r"\b(public|private|protected):(?!:)", head)
            is_public[-1] = labels[-1] == "public" if labels else is_public[-1]
            head = " ".join(head.split())
            if all(is_public):
                yield from (("::".join(filter(None, scopes)), it) for it in _declared(head, end))
        if end == "{":
            opened = None if None in scopes else re.match(r"(namespace|class|enum)\b ?(\w*)", head)
            scopes.append(opened[2] if opened else None)
            is_public.append(not opened or opened[1] != "class")
        elif end == "}" and scopes:
            scopes.pop()
            is_public.pop()


def _declared(head, end):
    if end == "}":  # the enumerators
        return [it.strip() for it in head.split(",") if it.strip()]
    is_definition_of_member = re.search(r"(?<![:\w])\w+::\w+\(", head) and end == "{"
    if not head or is_definition_of_member or head.startswith(_NO_API):
        return []
    if head.startswith("class"):  # its base depends on whether it has fields
        return [" ".join(head.split()[:2])] if end == "{" else []
    return [head.partition(" = ")[0] if head.startswith(("constexpr", "static constexpr")) else head]
