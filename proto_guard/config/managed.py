"""buf's managed mode: the options that generators are handed in place of the written ones."""

from __future__ import annotations

import contextlib
import copy
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from proto_guard.config.buf import TRUE, BufWorkspace
from proto_guard.config.buf_gen import Rule, Template, read_template
from proto_guard.config.globs import is_within
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.languages.usage import language_of_option
from proto_guard.schema.features import EDITION_2024
from proto_guard.schema.model import File

_OPTIONS = (
    "cc_enable_arenas", "csharp_namespace", "go_package", "java_multiple_files", "java_outer_classname", "java_package",
    "java_string_check_utf8", "jstype", "objc_class_prefix", "optimize_for", "php_metadata_namespace", "php_namespace",
    "ruby_package", "swift_prefix",
)  # fmt: skip
_SWITCHES = {"cc_enable_arenas": True, "java_multiple_files": True, "java_string_check_utf8": False}
_OPTIMIZE_FOR = {"SPEED": 1, "CODE_SIZE": 2, "LITE_RUNTIME": 3}
_JSTYPES = {"JS_NORMAL": 0, "JS_STRING": 1, "JS_NUMBER": 2}
_VERSION = re.compile(r"v0*[1-9]\d*(test.*|(p0*[1-9]\d*)?(alpha|beta)(0*[1-9]\d*)?)?")
_PHP_WORDS = re.compile(
    "abstract|and|array|as|bool|break|callable|case|catch|class|clone|const|continue|declare|default|die|do|echo|else"
    "|elseif|empty|enddeclare|endfor|endforeach|endif|endswitch|endwhile|eval|exit|extends|false|final|finally|float"
    "|fn|for|foreach|function|global|goto|if|implements|include|include_once|instanceof|insteadof|int|interface|isset"
    "|iterable|list|match|namespace|new|null|or|print|private|protected|public|require|require_once|return|static"
    "|string|switch|throw|trait|true|try|unset|use|var|void|while|xor|yield|arithmeticerror|assertionerror|closure"
    "|directory|divisionbyzeroerror|error|errorexception|exception|generator|parseerror|throwable|typeerror"
)


class Setting(NamedTuple):
    """What a template says of one option in one file."""

    name: str  # the file's, as buf imports it
    rules: Sequence[Rule]


class ManagedMode:
    """Of one side. `templates` holds the text of each buf.gen.yaml, by its path."""

    def __init__(self, templates: Mapping[str, bytes], buf: BufWorkspace | None, judged: Callable[[str], bool]) -> None:
        self._buf = buf
        self.templates: list[Template] = []
        for path in sorted(templates, key=lambda path: (-path.count("/"), len(path), path)):  # the nearest first
            try:
                self.templates.append(read_template(path, templates[path]))
            except CannotJudge as error:
                if isinstance(error, Unreadable) or judged(posixpath.dirname(path) or "."):
                    raise

    def settings_for(self, path: str) -> dict[str, Setting]:
        """By option, without those that are left as they are written."""
        return {option: setting for option in _OPTIONS if (setting := self._setting(path, option))}

    def _setting(self, path: str, option: str) -> Setting | None:
        holding = {it.file: (it, place.folder) for it in self.templates for place in it.inputs if place.holds(path)}
        template, root = next((it for it in _serving(list(holding.values()), option)), (None, ""))
        if not template or template.rules is None:
            return None
        module = self._buf and self._buf.module_of(path)
        name = path.removeprefix(f"{module.root if module else root}/")
        rules = [
            rule._replace(module="", path="")
            for rule in template.rules
            if _concerns(rule, option)
            and rule.module in ("", module and module.name)
            and is_within(name, rule.path or ".")
        ]
        disabling = (rule for rule in rules if rule.value is None and rule.option in ("", option))
        is_disabled = any(option != "jstype" or not rule.field for rule in disabling)
        return None if is_disabled or name.startswith("google/protobuf/") else Setting(name, rules)

    def go_package(self, path: str, package: str) -> str:
        """Empty where the written one stays."""
        setting = self._setting(path, "go_package")
        return _text("go_package", setting, package) if setting else ""

    def outer_classes(self, paths: Iterable[str]) -> dict[str, str]:
        """Java's, by path. Empty where they all follow from their files' names."""
        option = "java_outer_classname"
        if not any(rule.option == option for it in self.templates for rule in it.rules or ()):
            return {}
        return {path: _text(option, setting, "") for path in paths if (setting := self._setting(path, option))}

    def apply(self, file: File) -> None:
        """Before anything has read the file's options."""
        if not (settings := self.settings_for(file.path)):
            return
        file.as_written = File(file.path, copy.deepcopy(file.proto), file.imports)
        file.managed = frozenset(option for option, setting in settings.items() if _set(file, option, setting))


def _serving(templates: list[tuple[Template, str]], option: str) -> Iterator[tuple[Template, str]]:
    """A language that no template generates is built in another way, from the written options."""
    languages = {"cpp", "java"} if option == "optimize_for" else {language_of_option(option)}
    yield from (it for it in templates if not languages.isdisjoint(it[0].languages))
    # A plugin's name need not tell its language.
    yield from (it for it in templates if any(rule.value and _concerns(rule, option) for rule in it[0].rules or ()))
    yield from (it for it in templates if not it[0].languages)


def _concerns(rule: Rule, option: str) -> bool:
    return rule.option in ("", option, f"{option}_prefix", f"{option}_suffix")


def _set(file: File, option: str, setting: Setting) -> bool:
    """Whether managed mode decides the option."""
    options: Any = file.proto.options
    given = next((rule.value for rule in reversed(setting.rules) if rule.value), None)
    value: object
    if option == "jstype":
        _set_jstypes(file, setting.rules)
        return bool(given)
    if option == "java_multiple_files" and file.edition >= EDITION_2024:
        return False
    if option in _SWITCHES:
        value = given.lower() in TRUE if given else _SWITCHES[option]
    elif option == "optimize_for":
        value = _OPTIMIZE_FOR.get(given or "", 1)
    elif not (value := _text(option, setting, file.package)):
        return False
    if getattr(options, option) != value:
        with contextlib.suppress(UnicodeError):  # buf refuses a path that is not UTF-8
            setattr(options, option, value)
    return True


def _set_jstypes(file: File, rules: Sequence[Rule]) -> None:
    fields = (*(field for message in file.all_messages for field in message.fields), *file.all_extensions)
    for field in fields if rules else ():
        values = [rule.value for rule in rules if rule.field in ("", field.full_name)]
        if values and None not in values and field.kind.endswith("64") and not field.in_map:
            field.proto.options.jstype = _JSTYPES.get(values[-1] or "", 0)  # type: ignore[assignment]


def _text(option: str, setting: Setting, package: str) -> str:
    """The last rule wins, but a prefix and a suffix add up."""
    disabled = {rule.option for rule in setting.rules if rule.value is None}
    whole = prefix = suffix = ""
    if option == "java_package" and "java_package_prefix" not in disabled:
        prefix = "com"
    for rule in setting.rules:
        if rule.value is None or rule.option in disabled:
            continue
        if rule.option == option:
            whole, prefix, suffix = rule.value, "", ""
        elif rule.option.endswith("_prefix"):
            whole, prefix = "", rule.value
        else:
            whole, suffix = "", rule.value
    return whole or _derived(option, setting.name, package, prefix, suffix)


def _derived(option: str, name: str, package: str, prefix: str, suffix: str) -> str:
    parts = package.split(".")
    is_versioned = len(parts) > 1 and _VERSION.fullmatch(parts[-1])
    if option == "java_outer_classname":
        return _pascal(posixpath.basename(name))
    if option == "go_package" and prefix:
        path = posixpath.normpath(f"{prefix}/{posixpath.dirname(name)}")
        return f"{path};{parts[-2]}{parts[-1]}" if is_versioned else path
    if not package or option in ("go_package", "swift_prefix"):
        return ""
    if option == "objc_class_prefix":
        initials = "".join(part[0] for part in (parts[:-1] if is_versioned else parts)).upper().ljust(3, "X")
        return "GPX" if initials == "GPB" else initials
    if option == "java_package":
        return ".".join(filter(None, (prefix, package, suffix))) if prefix or suffix else ""
    if option.startswith("php_"):
        words = [_pascal(part) + "_" * bool(_PHP_WORDS.fullmatch(part.lower())) for part in parts]
        return "\\".join(words if option == "php_namespace" else [*words, suffix or "GPBMetadata"])
    separator = "::" if option == "ruby_package" else "."
    return separator.join([*filter(None, [prefix]), *map(_pascal, parts), *filter(None, [suffix])])


def _pascal(text: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-._\s]", text))
