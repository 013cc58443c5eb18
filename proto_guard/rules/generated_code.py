"""Rules on the options and features that shape an element's code. Each is compared by its effect, not its spelling."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple

from proto_guard.diff.element_events import Kept
from proto_guard.diff.usage import element_fields
from proto_guard.languages.usage import language_of_option
from proto_guard.rules.advice import set_feature, set_java_check, set_java_nesting, set_option, set_string_type
from proto_guard.rules.file_options import changed
from proto_guard.rules.managed_options import minding_managed_mode
from proto_guard.rules.record import Claim, Context, Harm, hazard, rule
from proto_guard.rules.runtime_quirks import data_harms
from proto_guard.schema.features import PROTO2
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service

_JAVA_CHECK = "(pb.java).utf8_validation"
_SHOWN_AS = {_JAVA_CHECK: "Java's UTF-8 check"}  # several options decide it
_SPELT_SEVERAL_WAYS: dict[str, Callable[[Element, Element, object], str]] = {
    _JAVA_CHECK: set_java_check,
    "(pb.cpp).string_type": set_string_type,
    "(pb.java).nest_in_file_class": set_java_nesting,
}


class _Trait(NamedTuple):
    """Something that shapes the code for an element."""

    option: str
    languages: tuple[str, ...]
    read: Callable[[Element], object]
    # Whether a change between these values takes something from the generator that is modelled.
    takes_away: Callable[[object, object], bool] = lambda before, after: True


def _never(before: object, after: object) -> bool:
    return False


def _feature(name: str) -> Callable[[Element], object]:
    return lambda element: element.features[name]


def string_type(element: Element) -> str:
    if isinstance(element, Field) and element.proto.options.HasField("ctype"):
        return ("STRING", "CORD", "STRING_PIECE")[element.proto.options.ctype]
    return element.features["cpp.string_type"]


def java_verifies(element: Element) -> bool:
    settings = (element.features["utf8_validation"], element.features["java.utf8_validation"])
    return "VERIFY" in settings or element.file.proto.options.java_string_check_utf8


def _jstype(element: Element) -> str:
    jstype = element.proto.options.jstype if isinstance(element, Field) else 0
    return ("JS_NORMAL", "JS_STRING", "JS_NUMBER")[jstype]


def _nested_in_java(element: Element) -> bool:
    setting = element.features["java.nest_in_file_class"]
    return not element.file.proto.options.java_multiple_files if setting == "LEGACY" else setting == "YES"


def _field_traits(pair: Kept[Field]) -> Iterator[_Trait]:
    old, new = pair.old, pair.new
    if old.kind == new.kind:
        yield _Trait("jstype", (str(language_of_option("jstype")),), _jstype, lambda *values: "JS_STRING" in values)
        if old.kind in ("string", "bytes"):
            yield _Trait("(pb.cpp).string_type", ("cpp",), string_type, partial(_changes_cpp_strings, old))
        if old.kind == "string" and old.verifies_utf8 == new.verifies_utf8:
            yield _Trait(_JAVA_CHECK, ("java",), java_verifies, _never)
        if all(held.enum and not held.enum.closed for held in element_fields(pair)):
            yield _Trait("(pb.cpp).legacy_closed_enum", ("cpp",), _feature("cpp.legacy_closed_enum"), _never)
            closing = _feature("java.legacy_closed_enum")  # which takes the accessors of the enum's number
            yield _Trait("(pb.java).legacy_closed_enum", ("java",), closing, lambda _, after: after == "true")
    if old.repeated and new.repeated:
        yield _Trait("(pb.cpp).repeated_type", ("cpp",), _feature("cpp.repeated_type"))


def _changes_cpp_strings(field: Field, before: object, after: object) -> bool:
    """An extension's accessors ignore the type. Those of a Cord are private, unless it is one `bytes` value."""
    old, new = ("STRING" if it == "STRING_PIECE" else it for it in (before, after))
    was_private = old == "CORD" and (field.repeated or field.kind == "string")
    return old != new and not field.is_extension and not field.in_map and not was_private


def _traits(pair: Kept[Any]) -> Iterator[_Trait]:
    old, new = pair.old, pair.new
    if isinstance(old, Field):
        yield from _field_traits(pair)
        return
    by_feature = any(side.features["java.nest_in_file_class"] != "LEGACY" for side in (old, new))
    if isinstance(old.parent, File) and isinstance(new.parent, File) and by_feature:
        is_generated = not isinstance(old, Service) or old.file.proto.options.java_generic_services
        yield _Trait("(pb.java).nest_in_file_class", ("java",), _nested_in_java, lambda *_: is_generated)
    if isinstance(old, Message):
        yield _Trait("(pb.go).api_level", ("go",), _feature("go.api_level"))
        if new.proto.options.no_standard_descriptor_accessor:
            yield _Trait("no_standard_descriptor_accessor", ("java", "cpp"), _hides_descriptor)
    elif isinstance(old, Enum):
        yield _Trait("(pb.cpp).enum_name_uses_string_view", ("cpp",), _feature("cpp.enum_name_uses_string_view"))
        yield _Trait("(pb.java).large_enum", ("java",), _feature("java.large_enum"))
        yield _Trait("(pb.go).strip_enum_prefix", ("go",), _feature("go.strip_enum_prefix"))


def _hides_descriptor(element: Element) -> bool:
    return isinstance(element, Message) and element.proto.options.no_standard_descriptor_accessor


# These add to the generated API and take nothing from it.
_ADDITIVE = {
    ("API_OPEN", "API_HYBRID"), ("API_OPAQUE", "API_HYBRID"), ("KEEP", "GENERATE_BOTH"), ("STRIP", "GENERATE_BOTH"),
    ("STRING_PIECE", "STRING"),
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
@minding_managed_mode
def generated_api_changed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    old, new = pair.old, pair.new
    plain = not (old.proto.HasField("options") or new.proto.HasField("options"))
    if plain and old.features is new.features and not _java_check_changed(pair):
        return
    for option, languages, read, takes_away in _traits(pair):
        before, after = read(old), read(new)
        if before == after or (before, after) in _ADDITIVE:
            continue
        counts: Literal["always", "unless named"] = "always" if takes_away(before, after) else "unless named"
        harms = [Harm("package", languages=languages, counts=counts), *data_harms(option, pair)]
        is_of_file = (read(old.file), read(new.file)) == (before, after)
        subject = _files(pair) if is_of_file else pair
        fix = _restoring(subject, option, before)
        claim = changed(option, subject.old, before, after, harms, fix, _SHOWN_AS.get(option, ""))
        yield claim._replace(subject=subject)


def _restoring(pair: Kept[Any], option: str, value: object) -> str:
    if option in _SPELT_SEVERAL_WAYS:
        return _SPELT_SEVERAL_WAYS[option](pair.old, pair.new, value)
    if option.startswith("(pb."):
        return set_feature(pair.old, pair.new, option, value)
    return set_option(pair.new, option, value)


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
        subject = _files(pair) if whole_file else pair
        fix = set_feature(subject.old, subject.new, "json_format", before)
        yield changed("json_format", subject.old, before, after, harms, fix)._replace(subject=subject)
