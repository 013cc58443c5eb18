"""The `proto-guard` program. Its start-up shortcuts change the whole process, so the API takes none of them."""

import gc
import importlib.util
import os
import sys


def run() -> None:
    # A run is short and frees little, so collecting cycles and tearing down would only add delay.
    gc.disable()
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        _restart_in_utf8()
    try:
        # Only `git.cmd` is used, and these packages' __init__ would load GitPython's whole object model.
        _defer("git")
        _defer("gitdb")
        from proto_guard.cli.main import main

        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        status = 130
    os._exit(status)


def _restart_in_utf8() -> None:
    """git and protoc take names as UTF-8, and Python cannot be told to once it runs."""
    import contextlib

    os.environ.setdefault("PYTHONIOENCODING", sys.getfilesystemencoding())  # still what the terminal shows
    with contextlib.suppress(OSError):
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _defer(package_name: str) -> None:
    """Its modules can be imported, and its __init__ runs only if something asks for what that defines."""
    spec = importlib.util.find_spec(package_name)
    if not spec or not spec.loader:
        return
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def complete(name: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = complete
    sys.modules.setdefault(package_name, package)


if __name__ == "__main__":
    run()
