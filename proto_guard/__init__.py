"""Stops a breaking Protobuf change before it is committed.

The public Python names are those in `__all__` and in `proto_guard.testing`. All else is private.
"""

TYPE_CHECKING = False  # importing `typing` would cost more than all the rest
if TYPE_CHECKING:
    from proto_guard.api import check, compare
    from proto_guard.errors import CannotJudge
    from proto_guard.findings.finding import Finding, Verdict, Witness

__version__ = "0.2.0"
__all__ = ["CannotJudge", "Finding", "Verdict", "Witness", "__version__", "check", "compare"]

_HOMES = {
    "check": "api",
    "compare": "api",
    "CannotJudge": "errors",
    "Finding": "findings.finding",
    "Verdict": "findings.finding",
    "Witness": "findings.finding",
}

if not TYPE_CHECKING:  # so that a type checker still refuses a misspelt name

    def __getattr__(name):
        """Each is loaded when it is first used, because every pytest run imports this package for its plugin."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
