"""What protoc is given for a batch: each text as it is, or adapted so that it compiles with every position kept."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from proto_guard.schema.batches import Batch
from proto_guard.schema.imports import is_import_name
from proto_guard.schema.sources import Source, installed
from proto_guard.schema.text import Token, drop_options, offsets_in_code, rename_imports, without_comment_lines

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    from proto_guard.schema.outline import TypeUse

# Takes the place of a missing import.
_PLACEHOLDER = b'syntax = "proto2";'
# Options that descriptor.proto once had. None bears on bytes or JSON.
_REMOVED_OPTIONS = (b"php_generic_services", b"javanano_use_deprecated_package", b"experimental_map_key")
# An opaque type is declared as a message, although it may be an enum, which alone can have these.
_ENUM_OPTIONS = (b"default", b"packed", b"features.field_presence", b"features.repeated_field_encoding")
_ALLOW_LEGACY_NAMES = b"option deprecated_legacy_json_field_conflicts = true;"


class Gaps(NamedTuple):
    """What a file was compiled without."""

    imports: Sequence[str] = ()
    options: frozenset[str] = frozenset()
    enum_options: Mapping[tuple[str, str], str] = {}  # as `File.opaque_options`
    spellings: Mapping[str, Collection[str]] = {}  # as `File.opaque_spellings`


class Staging:
    """`legacy_enums` are the paths whose enum values differ only in case or underscores, as older compilers allow."""

    def __init__(self, batch: Batch, legacy_enums: Collection[str] = ()) -> None:
        self._batch = batch
        self._legacy_enums = legacy_enums
        self.contents: dict[str, bytes | FileDescriptorProto] = {}  # by import name
        self.gaps: dict[str, Gaps] = {}
        self._missing = {} if all(batch.sources.values()) else self._missing_imports()
        self._opaque: dict[str, dict[TypeUse, str]] = {}
        self._opaque_files: dict[str, list[str]] = {}
        if self._missing:
            self._declare_opaque_types()
        for name, source in batch.sources.items():
            if source:
                self.contents[name] = source.descriptor or self._text(name, source)
            elif is_import_name(name) and name.isprintable():
                self.contents[name] = _PLACEHOLDER

    def opaque_files(self, name: str) -> list[str]:
        """Those that were added to the file's imports."""
        return self._opaque_files.get(name, [])

    def _missing_imports(self) -> dict[str, list[str]]:
        texts = (name for name, source in self._batch.sources.items() if source and not source.descriptor)
        return {name: missing for name in texts if (missing := self._batch.missing_for(name))}

    def _visible(self, name: str) -> dict[str, Source]:
        """The file itself first."""
        names = self._batch.imports_of(name, public_only=True)
        return {visible: source for visible in names if (source := self._batch.sources[visible])}

    def _declare_opaque_types(self) -> None:
        from proto_guard.schema.opaque import declarations, declaring_file, opaque_uses

        for name, missing in self._missing.items():
            visible = list(self._visible(name).values())
            self._opaque[name] = opaque_uses(visible[0], visible, missing)
        declared = {full for uses in self._opaque.values() for full in uses.values()}
        self.contents.update(declarations(declared))
        for name, uses in self._opaque.items():
            self._opaque_files[name] = sorted({declaring_file(full, declared) for full in uses.values()})

    def _text(self, name: str, source: Source) -> bytes:
        text = source.text
        if source is installed(name) and not all(map(self._is_installed, source.header.imports)):
            # An older vendored copy of an option's definition may not know the values that this file uses.
            return drop_options(text, lambda _: False)[0]
        unwanted = _removed_options(text)
        if self._opaque and (name in self._missing or any(map(self._defines_opaque_options, self._visible(name)))):
            uses = self._opaque.get(name, {})
            unwanted += (option.start for use in uses for option, _ in _enum_options(use))
            text, dropped = drop_options(text, self._definitions(name, source), unwanted)
            values = {(use.field, option.text.decode()): value for use in uses for option, value in _enum_options(use)}
            self.gaps[name] = Gaps(self._missing.get(name, ()), dropped, values, _spellings(uses))
        elif unwanted:
            text, _ = drop_options(text, lambda _: True, unwanted)
        if source.path in self._legacy_enums:
            for end in reversed(source.outline.enum_ends):
                text = text[:end] + _ALLOW_LEGACY_NAMES + text[end:]
        if renamed := self._batch.renamed.get(source.path):
            text = rename_imports(text, renamed)
        text = without_comment_lines(text)
        return text + "".join(f'\nimport "{file}";' for file in self.opaque_files(name)).encode()

    def _is_installed(self, name: str) -> bool:
        return self._batch.sources[name] is installed(name)

    def _defines_opaque_options(self, name: str) -> bool:
        """Their values may then hold an opaque type, which protoc cannot fill."""
        source = self._batch.sources[name]
        return bool(self._opaque.get(name) and source and source.extension_names)

    def _definitions(self, name: str, source: Source) -> Callable[[str], bool]:
        known: set[str] = set()
        for visible, file in self._visible(name).items():
            if not self._defines_opaque_options(visible):
                known.update(file.extension_names)
        package = f"{source.header.package}."

        def is_defined(written: str) -> bool:
            scopes = (full.removesuffix(written) for full in known if f".{full}".endswith(f".{written}"))
            return any(package.startswith(scope) or scope.startswith(package) for scope in scopes)

        return is_defined


def _removed_options(text: bytes) -> list[int]:
    """descriptor.proto still has their names in comments and strings, and dropping options is slow."""
    return [offset for option in _REMOVED_OPTIONS if option in text for offset in offsets_in_code(option, text)]


def _enum_options(use: TypeUse) -> Iterator[tuple[Token, str]]:
    """Each name, with its value. A message can be required too, so protoc gets to see that."""
    tokens = use.options
    for before, name, _, value in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        if before.text in (b"[", b",") and name.text in _ENUM_OPTIONS and value.text != b"LEGACY_REQUIRED":
            yield name, value.text.decode(errors="replace")


def _spellings(uses: Mapping[TypeUse, str]) -> dict[str, set[str]]:
    spellings: dict[str, set[str]] = {}
    for use, declared in uses.items():
        spellings.setdefault(declared, set()).add(use.written)
    return spellings
