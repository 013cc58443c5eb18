"""Stops a breaking Protobuf change before it is committed.

The public Python names are `__version__` and those in `proto_guard.testing`. All else is private.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
