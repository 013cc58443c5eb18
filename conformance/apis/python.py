"""Python: `--python_out` and gRPC's plugin, imported with the installed runtime."""

import importlib
import inspect
import multiprocessing
import subprocess
import sys

from conformance import toolchains
from conformance.apis import Api


def build(folders):
    complaints = list(map(_generate, folders))
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # imports fill the runtime's one descriptor pool
        return [Api(own, set()) if own else api for own, api in zip(complaints, pool.map(_load, folders), strict=True)]


def _generate(folder):
    roots = [f"-I{root}" for root in (folder, *toolchains.well_known_includes())]
    schemas = sorted(folder.rglob("*.proto"))
    # The runtime has no module for the features of other languages.
    features = sorted({path for schema in schemas for path in _feature_files(schema.read_text())})
    flags = [f"--python_out={folder}"]
    if toolchains.has_services(folder):
        flags += toolchains.stub_flags(toolchains.grpc_prefix() / "bin/grpc_python_plugin", folder)
    done = subprocess.run([toolchains.protoc(), *roots, *flags, *schemas, *features], capture_output=True, text=True)
    return [done.stderr.strip()] if done.returncode else []


def _feature_files(text):
    return [path for path in text.split('"') if path.startswith("google/") and path.endswith("_features.proto")]


def _load(folder):
    from google import protobuf

    sys.path.insert(0, str(folder))
    protobuf.__path__.append(str(folder / "google/protobuf"))
    names = set()
    try:
        for schema in folder.rglob("*.proto"):
            module = importlib.import_module(".".join(schema.relative_to(folder).with_suffix("").parts) + "_pb2")
            names.update(_listed(module, module.__name__, vars(module)))
            if toolchains.has_services(folder):
                names.update(_stubs(importlib.import_module(f"{module.__name__}_grpc")))
    except Exception as error:
        return Api([repr(error)], set())
    finally:
        sys.path.remove(str(folder))
    return Api([], names)


def _stubs(module):
    """Each class with the RPCs that its functions name, so that one which another hides counts as lost."""
    for name, value in vars(module).items():
        if inspect.isfunction(value):
            yield f"{module.__name__}.{name}"
        for member in vars(value) if inspect.isclass(value) else ():
            if function := getattr(getattr(value, member, None), "__code__", None):
                paths = [it for it in function.co_consts if isinstance(it, str) and it.startswith("/")]
                yield from (f"{module.__name__}.{name}.{member} {path}" for path in paths or [""])


def _listed(holder, prefix, attributes):
    """Each attribute with what it stands for, as a module or an instance gives it."""
    from google.protobuf.message import Message

    for name in attributes:
        if name.startswith("_") or name.endswith("__pb2") or not hasattr(holder, name):
            continue
        value = getattr(holder, name)
        if isinstance(value, type) and issubclass(value, Message):
            if not value.DESCRIPTOR.GetOptions().map_entry:
                yield f"{prefix}.{name} class {value.DESCRIPTOR.full_name}"
                yield from _listed(value(), f"{prefix}.{name}", _candidates(value))
        else:
            yield f"{prefix}.{name} {value if isinstance(value, int) else type(value).__name__}"


def _candidates(message_class):
    """`dir` lacks what the runtime looks up on demand."""
    descriptor = message_class.DESCRIPTOR
    fields = [field.name for field in (*descriptor.fields, *descriptor.extensions)]
    constants = [f"{name.upper()}_FIELD_NUMBER" for name in fields]
    enums = [*descriptor.enum_types_by_name, *descriptor.enum_values_by_name]
    return {*dir(message_class), "Extensions", *fields, *constants, *enums}
