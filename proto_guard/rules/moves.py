"""Rules on files and definitions that moved, and which languages then no longer find them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.diff.files import definitions
from proto_guard.languages import java
from proto_guard.languages.known import KNOWN, titles
from proto_guard.rules.file_options import names_differ, option_harm
from proto_guard.rules.record import NAME, Claim, Context, Harm, code_in, rule
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service

BY_FILE = Harm("source", languages=tuple(it.name for it in KNOWN if it.imports_by_file))
_UNSERVED = [it for it in KNOWN if not it.follows_public_imports]
_PACKAGE_OPTIONS = (
    "go_package", "java_package", "csharp_namespace", "php_namespace", "ruby_package", "objc_class_prefix",
)  # fmt: skip


def stayed(pair: Kept[Any]) -> bool:
    """Whether it kept its name inside the file or message that its old parent became."""
    return bool(pair.parent and pair.parent.new is pair.new.parent and pair.old.name == pair.new.name)


def _outer_class(file: File) -> str:
    return f"{java.package(file)}.{java.outer_class(file)}".lstrip(".")


def _java_home(element: Element) -> str:
    return _outer_class(element.file) if java.is_nested(element) else java.package(element.file)


def outer_class_lost(gone: File, context: Context) -> list[Harm]:
    """Unless a file that took over its definitions has the same one."""
    heirs = filter(None, map(context.pairing.became, definitions(gone)))
    return [] if any(_outer_class(it.file) == _outer_class(gone) for it in heirs) else [code_in("java")]


@rule(
    "file-moved", Kept, File, level="package", relocates=True,
    why="The file's import name changed, and with it the generated module, header or import path (`source`). Java's "
    "outer class is named after the file (`package`). A new import root in the settings changes import names too. "
    "Moving a whole import root with its files changes none, and is not a break.",
    fix="Move it back. A file at the old path with an `import public` of the new one keeps Python and C++ working, "
    "and java_outer_classname keeps Java's.",
    before="message Crate { }",
    after="// file: yard.proto\nmessage Crate { }",
)  # fmt: skip
def file_moved(pair: Kept[File], context: Context) -> Iterator[Claim]:
    old, new, pairing = pair.old, pair.new, context.pairing
    if pairing.side_by_side or old.name == new.name:
        return
    if pairing.same_file(old, new):
        if old.path == new.path and None not in (old.root, new.root):
            change = f'"{old.name}" -> "{new.name}"'
            message = f'{old.path} is now imported as "{new.name}", not "{old.name}"'
            yield Claim(message, f"keep {old.root or '.'} as its import root", [BY_FILE], change)
        return
    harms = [BY_FILE]
    fix = f'leave a file at {old.path} with `import public "{new.name}";`, which serves Python and C++'
    is_managed = "java_outer_classname" in old.managed & new.managed
    is_named_by_option = not is_managed and any(file.proto.options.java_outer_classname for file in (old, new))
    if not is_named_by_option and java.outer_class(old) != java.outer_class(new):
        harms.append(code_in("java")._replace(note=f"Java: {_outer_class(old)} becomes {_outer_class(new)}"))
        if is_managed:
            fix += f"; for Java, override java_outer_classname with {java.outer_class(old)} in buf.gen.yaml"
        else:
            fix += f'; for Java, add `option java_outer_classname = "{java.outer_class(old)}";` to {new.path}'
    yield Claim(f"{old.path} moved to {new.path}", fix, harms, f"{old.path} -> {new.path}")


@rule(
    "definition-moved", Kept, Message, Enum, Service, Field, level="package", structural=False, relocates=True,
    why="Languages that import by file no longer find it (`source`). An `import public` in the old file serves Python, "
    f"C++ and Go, but not {titles(_UNSERVED)}. Java nests it in the file's outer class, unless it is a type in a file "
    "with java_multiple_files, and the new file may have another Go, Java or similar package (`package`).",
    fix=f"Move it back. Where {titles(_UNSERVED)} and Java do not matter, an `import public` in the old file will do.",
    before="message Crate { }\nmessage Lid { }",
    after='message Crate { }\n// file: lid.proto\noption go_package = "example.com/lid";\nmessage Lid { }',
)  # fmt: skip
def definition_moved(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    top_level_namesake = isinstance(old.parent, File) and old.full_name == new.full_name
    if not top_level_namesake or stayed(pair) or context.pairing.side_by_side:
        return
    former: File | None = pair.parent.new if pair.parent else None  # if it is gone, file-deleted reports that
    is_forwarded = bool(former and any(file.path == new.file.path for file in former.exported))
    harms = [*_import_harms(former, is_forwarded), *_package_harms(old.file, new.file, is_forwarded)]
    # gRPC's own generator puts a service's classes straight into the package.
    leaves_its_class = not isinstance(old, Service) and _java_home(old) != _java_home(new)
    if leaves_its_class and not names_differ(old.file, new.file, "java_package"):
        names = [f"{_java_home(side)}.{side.name}".lstrip(".") for side in (old, new)]
        harms.append(code_in("java")._replace(note=f"Java: {names[0]} becomes {names[1]}"))
    before, after = old.file.path, new.file.path
    unserved = titles(_UNSERVED) + " or Java" * leaves_its_class
    fix = "move it back"
    if not is_forwarded:
        fix += f', or, unless you generate {unserved}, add `import public "{new.file.name}";` to {before}'
    yield Claim(f"{old.noun} {NAME} moved from {before} to {after}", fix, harms, f"{before} -> {after}")


def _import_harms(former: File | None, is_forwarded: bool) -> list[Harm]:
    if not former:
        return []
    if is_forwarded:
        note = f"`import public` keeps Python and C++ imports working, but not {titles(_UNSERVED)}'s"
        return [code_in(it.name, level="source")._replace(note=note) for it in _UNSERVED]
    return [BY_FILE]


def _package_harms(old: File, new: File, is_forwarded: bool) -> Iterator[Harm]:
    for option in _PACKAGE_OPTIONS:
        is_written = any(getattr(file.proto.options, option) for file in (old, new))
        if is_written and names_differ(old, new, option):
            harm = option_harm(option)._replace(note=f"that file has another {option}")
            has_alias = is_forwarded and option == "go_package"
            if option in old.managed | new.managed:
                harm = harm._replace(counts="if still used")
            yield harm._replace(counts="unless named") if has_alias else harm
