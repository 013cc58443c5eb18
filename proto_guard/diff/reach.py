"""Which unchanged files a change can reach: those that may stop compiling, change meaning, or bear on a verdict.

The answer may hold too many files, never too few. `check --all` is the reference it is tested against.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from proto_guard.diff.files import definitions
from proto_guard.diff.importers import ImportIndex
from proto_guard.errors import CannotJudge
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Element, Enum, Field, File, Message
from proto_guard.schema.runtime_versions import same_proto, visibility
from proto_guard.schema.text import tidy

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OPEN_BY_DEFAULT = re.compile(rb"""\s*(?:syntax\s*=\s*["']proto3["']|edition\s*=)""")


class Ripple(NamedTuple):
    """How one file's change can matter to other files."""

    path: str
    to_all: bool = False  # to every file that depends on it
    to_importers: bool = False  # to every file that can use its names
    names: Collection[str] = ()  # to those of them that mention one of these
    new_names: Collection[tuple[File, set[str]]] = ()  # which another of an importer's imports may define too
    option_words: Collection[str] = ()  # to option values, which name fields of files that they need not import
    grown_enums: Collection[str] = ()  # open ones that only gained values, which few of their users feel


def reached_by(
    paths: Collection[str],
    old: Compiler,
    new: Compiler,
    index: ImportIndex,
    wanted: Callable[[str], bool],
    strict_json: Callable[[str], bool] = lambda path: False,
) -> set[str]:
    """The files that the changes in `paths`, already compiled, can reach directly."""
    come_or_gone = [path for path in paths if (path in old.snapshot.ids) != (path in new.snapshot.ids)]
    ripples = [_ripple(path, old.files.get(path), new.files.get(path)) for path in set(paths).difference(come_or_gone)]
    found: set[str] = set()
    for ripple in ripples:
        if ripple.to_all or ripple.to_importers:
            found |= index.importers([ripple.path], transitive=ripple.to_all)
        if ripple.option_words and (option_files := index.option_files_using(ripple.path)):
            found |= index.mentioning(filter(wanted, index.importers(option_files)), ripple.option_words)

    found |= _users_of_grown_enums(ripples, new, index, wanted, strict_json)

    words = {posixpath.basename(path) for path in come_or_gone}
    for ripple in ripples:
        words.update(ripple.names, *(names for _, names in ripple.new_names))
    # With several files, one may define again what another gained, and a third import both.
    may_clash = len(paths) > 1 and any(ripple.new_names for ripple in ripples)
    if words and index.anyone_mentions(words, apart_from=() if may_clash else paths):
        for path in come_or_gone:
            importers = index.importing_name_of(path)
            found.update(file for file, name, _ in importers if wanted(file) and _resolves_anew(file, name, old, new))
        for ripple in ripples:
            found.update(_reached_by_name(ripple, index, wanted))
    return set(filter(wanted, found))


def _users_of_grown_enums(
    ripples: list[Ripple],
    new: Compiler,
    index: ImportIndex,
    wanted: Callable[[str], bool],
    strict: Callable[[str], bool],
) -> set[str]:
    """Those that may treat one as closed decide the verdict. With strict JSON readers, any may carry the witness."""
    grown = [ripple for ripple in ripples if ripple.grown_enums]
    if not grown:
        return set()
    suspects = new.snapshot.search({name for ripple in grown for name in ripple.grown_enums})
    found: set[str] = set()
    for ripple in grown:
        candidates = filter(wanted, index.importers([ripple.path]) if suspects is None else suspects)
        if not strict(ripple.path):
            candidates = filter(lambda path: _may_close_enums(new.snapshot.skim(path)), candidates)
        if users := index.mentioning(candidates, ripple.grown_enums):  # else no import need be read
            found |= users & index.importers([ripple.path])
    return found


def _may_close_enums(text: bytes) -> bool:
    """Whether the file may be proto2, or set the feature with which Java and C++ act as they do there."""
    text = tidy(text)
    return b"legacy_closed_enum" in text or not _OPEN_BY_DEFAULT.match(_COMMENT.sub(b" ", text))


def _resolves_anew(importer: str, name: str, *sides: Compiler) -> bool:
    try:
        meanings = [side.resolver.resolve(side.resolver.source(importer), name) for side in sides]
    except CannotJudge:
        return True
    return len({source and source.path for source in meanings}) > 1


def _reached_by_name(ripple: Ripple, index: ImportIndex, wanted: Callable[[str], bool]) -> Iterable[str]:
    if ripple.names:
        yield from index.mentioning(filter(wanted, index.importers([ripple.path])), ripple.names)
    if not ripple.new_names:
        return
    dependants = set(filter(wanted, index.importers([ripple.path], transitive=True)))
    if not dependants:
        return
    for file, names in ripple.new_names:
        rivals = index.mentioning(index.in_package(file.package, names) - {file.path}, names)
        yield from dependants & (rivals | index.importers(rivals, transitive=True))


def _ripple(path: str, old: File | None, new: File | None) -> Ripple:
    if not old or not new:
        return Ripple(path, to_all=True)
    same_imports = [file.path for file in old.imports] == [file.path for file in new.imports]
    if same_imports and same_proto(old.proto, new.proto):
        return Ripple(path)
    if _extensions(old) != _extensions(new) or old.package != new.package:  # a number or name may now be taken twice
        return Ripple(path, to_all=True)
    before, after = _definitions(old), _definitions(new)
    differing = (name for name in before.keys() | after.keys() if _differs(before.get(name), after.get(name)))
    new_names = [(new, _top_names(new) - _top_names(old))]
    if not same_imports:
        known = {file.path for file in old.closure()}
        new_names += ((file, _top_names(file)) for file in new.closure() if file.path not in known)
    return Ripple(
        path,
        to_importers=_outline(old) != _outline(new),
        names={name.rpartition(".")[2] for name in differing},
        new_names=[(file, names) for file, names in new_names if names],
        option_words=_lost_option_words(old, new),
        grown_enums={enum.name for enum in new.all_enums if _has_grown(before.get(enum.full_name), enum)},
    )


def _outline(file: File) -> object:
    """What matters to every importer."""
    return {exported.path for exported in file.exported}, file.is_lite, file.features["default_symbol_visibility"]


def _extensions(file: File) -> set[tuple[str, bytes]]:
    return {(field.full_name, field.proto.SerializePartialToString()) for field in file.all_extensions}


def _definitions(file: File) -> dict[str, Element]:
    """Enum values are named in their enum's scope, where they can shadow too."""
    enums = ((enum.parent.scope, enum) for enum in file.all_enums if enum.parent)
    values = {f"{scope}.{value.name}": value for scope, enum in enums for value in enum.values}
    return {**values, **file.symbols}


def _top_names(file: File) -> set[str]:
    values = [value for enum in file.enums for value in enum.values]
    return {element.name for element in (*definitions(file), *values)}


def _differs(old: Element | None, new: Element | None) -> bool:
    if isinstance(old, Enum) and isinstance(new, Enum):
        # Its users decide the verdict and carry the witness, but see `grown_enums`.
        before, after = ([(value.name, value.number) for value in enum.values] for enum in (old, new))
        harmless = before == after or (not new.closed and after[: len(before)] == before)
        return not harmless or old.closed != new.closed or visibility(old.proto) != visibility(new.proto)
    if isinstance(old, Message) and isinstance(new, Message):
        return _message_outline(old) != _message_outline(new)
    return type(old) is not type(new)


def _has_grown(old: Element | None, new: Enum) -> bool:
    return isinstance(old, Enum) and len(new.values) > len(old.values) and not _differs(old, new)


def _message_outline(message: Message) -> object:
    ranges = [span.SerializePartialToString() for span in message.proto.extension_range]
    return ranges, message.is_map_entry, visibility(message.proto), message.proto.options.message_set_wire_format


def _lost_option_words(old: File, new: File) -> set[str]:
    """The members that an option value may name and that changed. A deleted type is named only through such a one."""
    kept = ((before, new.symbols[name]) for name, before in old.symbols.items() if name in new.symbols)
    edited = (
        (before, after)
        for before, after in kept
        if type(before) is type(after) and not same_proto(before.proto, after.proto)
    )
    return {word for before, after in edited for word, _ in _members(before) - _members(after)}


def _members(element: Element) -> set[tuple[str, object]]:
    if isinstance(element, Message):
        return {(field.name, _field_form(field)) for field in element.fields}
    return {(value.name, None) for value in element.values} if isinstance(element, Enum) else set()


def _field_form(field: Field) -> object:
    return field.proto.type, field.type_text, field.proto.label, field.oneof and field.oneof.name
