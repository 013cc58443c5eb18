"""The rule on file options that name or shape generated code. Each is compared by its effect, not its spelling."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from proto_guard.diff.element_events import Kept
from proto_guard.languages import csharp, go, java
from proto_guard.languages.usage import language_of_option
from proto_guard.rules.advice import set_option
from proto_guard.rules.managed_options import minding_managed_mode
from proto_guard.rules.record import NAME, Claim, Context, Harm, rule
from proto_guard.schema.model import Element, File, as_text
from proto_guard.schema.runtime_versions import same_proto


def _pascal(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z]+\d*|\d+", text))


def _capitalised(text: str) -> str:
    """As Ruby and Swift do it: unlike in C# and Java, a digit starts no new word."""
    return "".join(word[:1].upper() + word[1:] for word in text.split("_"))


def _joined(file: File, separator: str, case: Callable[[str], str] = _pascal) -> str:
    return separator.join(map(case, file.package.split(".")))


def _go_package(value: str) -> str:
    path, _, name = value.partition(";")
    return path if name == posixpath.basename(path) else value


# Each option that names generated code, with the name that applies when it is unset.
_NAMING: dict[str, Callable[[File], str]] = {
    "java_package": lambda file: file.package,
    "java_outer_classname": java.outer_class,
    "go_package": lambda _: "",
    "csharp_namespace": csharp.default_namespace,
    "objc_class_prefix": lambda _: "",
    "php_namespace": lambda file: _joined(file, "\\", lambda word: word[:1].upper() + word[1:]),
    "php_class_prefix": lambda _: "",
    "php_metadata_namespace": lambda _: "",
    "ruby_package": lambda file: _joined(file, "::", _capitalised),
    "swift_prefix": lambda file: _joined(file, "_", _capitalised) + "_" if file.package else "",
}
_OPTIONS = 8  # a file's, in SourceCodeInfo
_SWITCHES = ("cc_generic_services", "java_generic_services", "py_generic_services")
_OPTIMIZE_FOR = ("", "SPEED", "CODE_SIZE", "LITE_RUNTIME")


class _Setting(NamedTuple):
    option: str
    before: object
    after: object
    harm: Harm  # if they differ


def changed(
    option: str, of: Element, before: object, after: object, harms: list[Harm], fix: str, shown_as: str = ""
) -> Claim:
    old, new = (str(value).lower() if isinstance(value, bool) else str(value) or "(none)" for value in (before, after))
    what = shown_as or option
    where = "" if isinstance(of, File) else f" of {NAME}"
    message = f"{what}{where} changed from {old} to {new}"
    return Claim(message, fix, harms, f"{what}: {old} -> {new}", option=option)


def names_differ(old: File, new: File, option: str) -> bool:
    """Whether an option that names generated code has another effect in the two files."""
    if option == "go_package":
        return (go.import_path(old), go.package_name(old)) != (go.import_path(new), go.package_name(new))
    return _named(old, option) != _named(new, option)


def _named(file: File, option: str) -> str:
    options = file.proto.options
    value: str = getattr(options, option) if options.HasField(option) else _NAMING[option](file)  # type: ignore[arg-type]
    return _go_package(as_text(value)) if option == "go_package" else as_text(value)


def option_harm(option: str) -> Harm:
    return Harm("package", languages=(language_of_option(option) or "",))


def _leaves_the_api(*languages: str) -> Harm:
    return Harm("source", languages=languages, counts="unless named")


@rule(
    "file-option-changed", Kept, File, level="package",
    why="The option decides the names or the API that one language generates. Spelling out a default is no change. "
    "Those that leave the API as it is (cc_enable_arenas, SPEED against CODE_SIZE) count only at `source`, and only "
    "while no language is named.",
    fix="Keep the option's value. After a change of edition, set it to what the old edition implied.",
    before='option go_package = "example.com/depot";',
    after='option go_package = "example.com/yard";',
)  # fmt: skip
@minding_managed_mode
def file_option_changed(pair: Kept[File], context: Context) -> Iterator[Claim]:
    if pair.old.edition == pair.new.edition and same_proto(pair.old.proto.options, pair.new.proto.options):
        return
    fields = pair.new.proto.options.DESCRIPTOR.fields_by_name
    names = [] if context.pairing.side_by_side else _naming_options(pair.old, pair.new)
    for option, before, after, harm in (*names, *_api_options(pair.old, pair.new)):
        if before != after:
            claim = changed(option, pair.old, before, after, [harm], _restoring(pair.new, option, before))
            yield claim._replace(part=(_OPTIONS, fields[option].number))


def _restoring(new: File, option: str, value: object) -> str:
    if option not in _NAMING:
        return set_option(new, option, value)
    if value == _NAMING[option](new) == "":
        return f"remove `option {option}` from {new.name}"
    return set_option(new, option, json.dumps(value, ensure_ascii=False))


def _naming_options(old: File, new: File) -> Iterator[_Setting]:
    schemes = {file.features["java.use_old_outer_classname_default"] for file in (old, new)}
    for option in _NAMING:
        # An unset option follows the package or the file's name, whose changes have their own rules.
        written = any(file.proto.options.HasField(option) for file in (old, new))  # type: ignore[arg-type]
        is_compared = written or (option == "java_outer_classname" and len(schemes) > 1)
        if is_compared and names_differ(old, new, option):
            yield _Setting(option, _named(old, option), _named(new, option), option_harm(option))


def _api_options(old: File, new: File) -> Iterator[_Setting]:
    before, after = old.proto.options, new.proto.options
    for option in _SWITCHES:
        was_on = getattr(before, option)
        harm = option_harm(option) if was_on else _leaves_the_api(language_of_option(option) or "")
        yield _Setting(option, was_on, getattr(after, option), harm)
    harm = Harm("package", languages=("java", "cpp")) if old.is_lite or new.is_lite else _leaves_the_api("java", "cpp")
    yield _Setting("optimize_for", _OPTIMIZE_FOR[before.optimize_for], _OPTIMIZE_FOR[after.optimize_for], harm)
    yield _Setting("cc_enable_arenas", before.cc_enable_arenas, after.cc_enable_arenas, _leaves_the_api("cpp"))
    if all(file.features["java.nest_in_file_class"] == "LEGACY" for file in (old, new)):
        option = "java_multiple_files"
        yield _Setting(option, before.java_multiple_files, after.java_multiple_files, option_harm(option))
