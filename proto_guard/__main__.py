"""The `proto-guard` program. Its start-up shortcuts change the whole process, so the API takes none of them."""

import gc
import importlib.util
import os
import sys


def run() -> None:
    # A run is short and frees little, so collecting cycles and tearing down would only add delay.
    gc.disable()
    try:
        _defer_gitpython()
        from proto_guard.cli.main import main

        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        status = 130
    os._exit(status)


def _defer_gitpython() -> None:
    """Only `git.cmd` is used. The package's __init__ loads the object model, so it runs only if something asks."""
    spec = importlib.util.find_spec("git")
    if not spec or not spec.loader:
        return
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def complete(name: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = complete
    sys.modules.setdefault("git", package)


if __name__ == "__main__":
    run()
