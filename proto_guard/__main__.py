"""The `proto-guard` program."""

import gc
import os
import sys


def run() -> None:
    # A run is short and frees little, so collecting cycles and tearing down would only add delay.
    gc.disable()
    try:
        from proto_guard.cli.main import main

        status = main(sys.argv[1:])
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        status = 130
    os._exit(status)


if __name__ == "__main__":
    run()
