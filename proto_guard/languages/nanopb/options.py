"""The options in force: an element inherits some, then takes each line that matches it, and last its own."""

from __future__ import annotations

from fnmatch import fnmatchcase

from proto_guard.languages.nanopb.options_file import UNREADABLE, Options, lines_of, understood
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, Enum, Field, File, Message, Oneof
from proto_guard.schema.options import may_hide, option_anywhere

_INLINE = {File: "nanopb_fileopt", Message: "nanopb_msgopt", Enum: "nanopb_enumopt", Field: "nanopb"}


def is_in_use(file: File) -> bool:
    return file.imports_nanopb or bool(lines_of(file.options_text or b""))


def are_known(old: Element, new: Element) -> bool:
    """Descriptors come without `.options` files, and so say nothing of what one side's file sets."""
    texts = old.file.options_text, new.file.options_text
    if None in texts and any(lines_of(text) for text in texts if text):
        return False
    return UNREADABLE not in options_of(old) and UNREADABLE not in options_of(new)


@remembered
def options_of(element: Element) -> Options:
    options = dict(_inherited(element))
    names = _names_matched(element)
    for line in lines_of(element.file.options_text or b""):
        if any(fnmatchcase(name, line.pattern) for name in names):
            options.update(line.options)
    return options | _inline(element.parent if isinstance(element, Oneof) else element)


def _inherited(element: Element) -> Options:
    if not element.parent:
        return {}
    # A message passes nothing on to the messages and extensions that are declared in it.
    skips_parent = isinstance(element, Message) or (isinstance(element, Field) and element.is_extension)
    return options_of(element.file if skips_parent else element.parent)


def _names_matched(element: Element) -> list[str]:
    if not isinstance(element, File):
        return [dotted_name(element, options_of(element.file))]
    parts = element.path.split("/")  # which folder nanopb is run in is not known
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _inline(element: Element) -> Options:
    name = _INLINE[type(element)]
    # Some copies of nanopb.proto have been given a package.
    written = option_anywhere(element, name) or option_anywhere(element, f"nanopb.{name}")
    if written is None:
        return {UNREADABLE: True} if element.file.imports_nanopb and may_hide(element, name) else {}
    return understood(written) if isinstance(written, dict) else {UNREADABLE: True}


def dotted_name(element: Element, file_options: Options) -> str:
    """What a pattern must match. With underscores for the dots, it is a type's name in C."""
    if isinstance(element, Oneof) or (isinstance(element, Field) and not element.is_extension):
        return f"{dotted_name(element.parent, file_options)}.{element.name}"
    package = element.file.package
    inner = element.full_name.removeprefix(f"{package}.")
    mangling = file_options.get("mangle_names")
    if mangling == "M_FLATTEN":
        return element.name
    if mangling == "M_STRIP_PACKAGE":
        return inner
    initials = "".join(part[:1] for part in package.split("."))
    prefix = initials if mangling == "M_PACKAGE_INITIALS" else file_options.get("package") or package
    return f"{prefix}.{inner}" if prefix else inner


def is_generated(element: Element) -> bool:
    """A skipped message takes its fields and enums with it, but not the messages in it."""
    options = options_of(element)
    if options.get("discard_deprecated") and isinstance(element, Message | Field) and element.proto.options.deprecated:
        return False
    if isinstance(element, Message):
        return not options.get("skip_message")
    if isinstance(element, Field):
        oneof = options_of(element.oneof) if element.oneof else {}
        if options.get("type") == "FT_IGNORE" or (oneof.get("type") == "FT_IGNORE" and not oneof.get("no_unions")):
            return False
        if element.is_extension:
            return not element.repeated
    return not isinstance(element.parent, Message) or is_generated(element.parent)
