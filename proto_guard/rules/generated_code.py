"""Rules on the options and features that shape generated code. Each is compared by its effect, not its spelling."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from proto_guard.changes.events import Kept
from proto_guard.rules.record import CODE, NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.features import PROTO2
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service, as_text


def _pascal(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z]+\d*|\d+", text))


def _capitalised(text: str) -> str:
    """As Ruby and Swift do it: unlike in C# and Java, a digit starts no new word."""
    return "".join(word[:1].upper() + word[1:] for word in text.split("_"))


def _joined(file: File, separator: str, case: Callable[[str], str] = _pascal) -> str:
    return separator.join(map(case, file.package.split(".")))


def _outer_class(file: File) -> str:
    name = _pascal(posixpath.basename(file.name).removesuffix(".proto"))
    if file.features["java.use_old_outer_classname_default"] == "false":
        return f"{name}Proto"
    taken = any(element.name == name for element in file.symbols.values() if not isinstance(element, Field))
    return f"{name}OuterClass" if taken else name


def _go_package(value: str) -> str:
    path, _, name = value.partition(";")
    return path if name == posixpath.basename(path) else value


# Each option that names generated code, with the name that applies when it is unset.
_NAMING: dict[str, Callable[[File], str]] = {
    "java_package": lambda file: file.package,
    "java_outer_classname": _outer_class,
    "go_package": lambda _: "",
    "csharp_namespace": lambda file: _joined(file, "."),
    "objc_class_prefix": lambda _: "",
    "php_namespace": lambda file: _joined(file, "\\", lambda word: word[:1].upper() + word[1:]),
    "php_class_prefix": lambda _: "",
    "php_metadata_namespace": lambda _: "",
    "ruby_package": lambda file: _joined(file, "::", _capitalised),
    "swift_prefix": lambda file: _joined(file, "_", _capitalised) + "_" if file.package else "",
}
_JAVA_CHECK = "(pb.java).utf8_validation"
_SHOWN_AS = {_JAVA_CHECK: "Java's UTF-8 check"}  # several options decide it
_OPTIONS = 8  # a file's, in SourceCodeInfo
_SWITCHES = ("cc_generic_services", "java_generic_services", "py_generic_services")
_OPTIMIZE_FOR = ("", "SPEED", "CODE_SIZE", "LITE_RUNTIME")
_Setting = tuple[str, object, object, Harm]  # an option, its old and new value, and the harm if they differ


def _changed(option: str, of: Element, before: object, after: object, harms: list[Harm]) -> Claim:
    old, new = (str(value).lower() if isinstance(value, bool) else str(value) or "(none)" for value in (before, after))
    what = _SHOWN_AS.get(option, option)
    where = "" if isinstance(of, File) else f" of {NAME}"
    message = f"{what}{where} changed from {old} to {new}"
    return Claim(message, f"keep {what} as {old}", harms, f"{what}: {old} -> {new}", option=option)


def _named(file: File, option: str) -> str:
    options = file.proto.options
    value: str = getattr(options, option) if options.HasField(option) else _NAMING[option](file)  # type: ignore[arg-type]
    return _go_package(as_text(value)) if option == "go_package" else as_text(value)


def _nested_in_java(element: Element) -> bool:
    setting = element.features["java.nest_in_file_class"]
    return not element.file.proto.options.java_multiple_files if setting == "LEGACY" else setting == "YES"


@rule(
    "file-option-changed", Kept, File, level="package",
    why="The option decides the names or the API that one language generates. Spelling out a default is no change. "
    "Those that leave the API as it is (cc_enable_arenas, SPEED against CODE_SIZE) count only at `source`.",
    fix="Keep the option's value. After a change of edition, set it to what the old edition implied.",
    before='option go_package = "example.com/depot";',
    after='option go_package = "example.com/yard";',
)  # fmt: skip
def file_option_changed(pair: Kept[File], context: Context) -> Iterator[Claim]:
    fields = pair.new.proto.options.DESCRIPTOR.fields_by_name
    names = [] if context.pairing.side_by_side else _naming_options(pair.old, pair.new)
    for option, before, after, harm in (*names, *_api_options(pair.old, pair.new)):
        if before != after:
            yield _changed(option, pair.old, before, after, [harm])._replace(part=(_OPTIONS, fields[option].number))


def _naming_options(old: File, new: File) -> Iterator[_Setting]:
    schemes = {file.features["java.use_old_outer_classname_default"] for file in (old, new)}
    for option in _NAMING:
        # An unset option follows the package or the file's name, whose changes have their own rules.
        written = any(file.proto.options.HasField(option) for file in (old, new))  # type: ignore[arg-type]
        if written or (option == "java_outer_classname" and len(schemes) > 1):
            yield option, _named(old, option), _named(new, option), CODE


def _api_options(old: File, new: File) -> Iterator[_Setting]:
    before, after = old.proto.options, new.proto.options
    for option in _SWITCHES:
        was_on = getattr(before, option)
        yield option, was_on, getattr(after, option), CODE if was_on else Harm("source")
    harm = CODE if old.is_lite or new.is_lite else Harm("source")
    yield "optimize_for", _OPTIMIZE_FOR[before.optimize_for], _OPTIMIZE_FOR[after.optimize_for], harm
    yield "cc_enable_arenas", before.cc_enable_arenas, after.cc_enable_arenas, Harm("source")
    if all(file.features["java.nest_in_file_class"] == "LEGACY" for file in (old, new)):
        yield "java_multiple_files", before.java_multiple_files, after.java_multiple_files, CODE


def _feature(name: str) -> Callable[[Element], object]:
    return lambda element: element.features[name]


def _string_type(element: Element) -> str:
    if isinstance(element, Field) and element.proto.options.HasField("ctype"):
        return ("STRING", "CORD", "STRING_PIECE")[element.proto.options.ctype]
    return element.features["cpp.string_type"]


def _java_verifies(element: Element) -> bool:
    settings = (element.features["utf8_validation"], element.features["java.utf8_validation"])
    return "VERIFY" in settings or element.file.proto.options.java_string_check_utf8


def _jstype(element: Element) -> str:
    jstype = element.proto.options.jstype if isinstance(element, Field) else 0
    return ("JS_NORMAL", "JS_STRING", "JS_NUMBER")[jstype]


def _traits(pair: Kept[Any]) -> Iterator[tuple[str, Callable[[Element], object]]]:
    """What shapes this element's generated code, each with the way to read it."""
    old, new = pair.old, pair.new
    if isinstance(old, Field):
        if old.kind == new.kind:
            yield "jstype", _jstype
            if old.kind in ("string", "bytes"):
                yield "(pb.cpp).string_type", _string_type
            if old.kind == "string" and old.verifies_utf8 == new.verifies_utf8:
                yield _JAVA_CHECK, _java_verifies
            if old.enum and new.enum and not (old.enum.closed or new.enum.closed):
                yield "(pb.cpp).legacy_closed_enum", _feature("cpp.legacy_closed_enum")
                yield "(pb.java).legacy_closed_enum", _feature("java.legacy_closed_enum")
        if old.repeated and new.repeated:
            yield "(pb.cpp).repeated_type", _feature("cpp.repeated_type")
        return
    by_feature = any(side.features["java.nest_in_file_class"] != "LEGACY" for side in (old, new))
    if isinstance(old.parent, File) and isinstance(new.parent, File) and by_feature:
        yield "(pb.java).nest_in_file_class", _nested_in_java
    if isinstance(old, Message):
        yield "(pb.go).api_level", _feature("go.api_level")
        if new.proto.options.no_standard_descriptor_accessor:
            yield "no_standard_descriptor_accessor", _hides_descriptor
    elif isinstance(old, Enum):
        yield "(pb.cpp).enum_name_uses_string_view", _feature("cpp.enum_name_uses_string_view")
        yield "(pb.java).large_enum", _feature("java.large_enum")
        yield "(pb.go).strip_enum_prefix", _feature("go.strip_enum_prefix")


def _hides_descriptor(element: Element) -> bool:
    return isinstance(element, Message) and element.proto.options.no_standard_descriptor_accessor


# These add to the generated API and take nothing from it.
_ADDITIVE = {
    ("API_OPEN", "API_HYBRID"), ("API_OPAQUE", "API_HYBRID"), ("KEEP", "GENERATE_BOTH"), ("STRIP", "GENERATE_BOTH"),
}  # fmt: skip


def _files(pair: Kept[Any]) -> Kept[File]:
    return Kept(pair.old.file, pair.new.file)


@rule(
    "generated-api-changed", Kept, Field, Message, Enum, Service, level="package",
    why="An option or feature changes the accessors or types that one language generates: jstype, ctype, "
    "no_standard_descriptor_accessor, java_string_check_utf8, or a feature of C++, Java or Go. "
    "A change that comes from the file, or from its edition, is reported once for the file.",
    fix="Set the option or feature to its old value.",
    before="message Crate { int64 qty = 1; }",
    after="message Crate { int64 qty = 1 [jstype = JS_STRING]; }",
)  # fmt: skip
def generated_api_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    plain = not (old.proto.HasField("options") or new.proto.HasField("options"))
    if plain and old.features is new.features and not _java_check_changed(pair):
        return
    for name, read in _traits(pair):
        before, after = read(old), read(new)
        if before != after and (before, after) not in _ADDITIVE:
            if (read(old.file), read(new.file)) == (before, after):
                yield _changed(name, old.file, before, after, [CODE])._replace(subject=_files(pair))
            else:
                yield _changed(name, old, before, after, [CODE])


def _java_check_changed(pair: Kept[Any]) -> bool:
    old, new = pair.old.file.proto.options, pair.new.file.proto.options
    return bool(old.java_string_check_utf8 != new.java_string_check_utf8)


@rule(
    "json-support-dropped", Kept, Message, Enum, level="source",
    why="With json_format = LEGACY_BEST_EFFORT the compiler stops refusing JSON names that collide. No data changes "
    "yet, so below `source` it is a warning, as it is when it only follows from a move to proto2.",
    fix="Keep features.json_format = ALLOW.",
    before='edition = "2023";\nmessage Crate { }',
    after='edition = "2023";\nmessage Crate { option features.json_format = LEGACY_BEST_EFFORT; }',
)  # fmt: skip
def json_support_dropped(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    before, after = pair.old.features["json_format"], pair.new.features["json_format"]
    if before == "ALLOW" and after != before:
        harms = [hazard("json", "JSON names may now collide unnoticed")]
        if pair.new.file.edition != PROTO2:
            harms.append(Harm("source"))
        whole_file = pair.new.file.features["json_format"] == after
        claim = _changed("json_format", pair.old.file if whole_file else pair.old, before, after, harms)
        yield claim._replace(subject=_files(pair) if whole_file else None)
