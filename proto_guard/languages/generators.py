"""The generators whose names are modelled."""

from importlib import import_module

from proto_guard.languages.known import KNOWN
from proto_guard.languages.names import Generator

GENERATORS: tuple[Generator, ...] = tuple(
    import_module(f"proto_guard.languages.{model}").GENERATOR for language in KNOWN for model in language.models
)
