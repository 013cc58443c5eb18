"""The program that runs protoc. It is a process of its own because protoc holds the GIL and can abort."""

import sys

# It starts without `site`, `os` and the grpc_tools.protoc wrapper: each costs more than most compilations.
if sys.platform == "win32":
    from nt import _exit
else:
    from posix import _exit

if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    from grpc_tools import _protoc_compiler

    _exit(_protoc_compiler.run_main([b"protoc", *map(str.encode, sys.argv[2:])]))
