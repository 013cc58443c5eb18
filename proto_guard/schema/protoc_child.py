"""The program that runs protoc. It is a process of its own because protoc holds the GIL and can abort."""

import os
import sys

if __name__ == "__main__":
    # Started without `site`, and without the grpc_tools.protoc wrapper: each costs more than most compilations.
    sys.path.append(os.path.dirname(sys.argv[1]))
    from grpc_tools import _protoc_compiler

    os._exit(_protoc_compiler.run_main([b"protoc", *map(os.fsencode, sys.argv[2:])]))
