"""An element's custom options as its file's text has them, where protoc never saw them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

from proto_guard.memo import remembered
from proto_guard.schema.constraint_options import CONSTRAINT_OPTIONS
from proto_guard.schema.constraint_types import constraint_typing
from proto_guard.schema.model import Element, File
from proto_guard.schema.option_literals import extensions_named, occurrences
from proto_guard.schema.option_statements import Setting, settings_by_element
from proto_guard.schema.option_types import Types, no_types, plain
from proto_guard.schema.text import full_names

Options = Mapping[str, list[Setting]]  # one element's settings, by the option's written name


@remembered
def written_by_element(file: File) -> dict[str, Options]:
    """By each element's name within the package."""
    found: dict[str, Options] = {}
    for owner, settings in settings_by_element(file.text or b"").items():
        options: dict[str, list[Setting]] = {}
        for setting in settings:
            if names := extensions_named(setting):
                # One element may spell an option in several ways.
                first_spelling = namesake(names[0], options, f"{file.package}.{owner}") or names[0]
                options.setdefault(first_spelling, []).append(setting)
        found[owner] = options
    return found


@remembered
def unread_by_element(file: File) -> dict[str, Options]:
    """Only the unread ones. An option that protoc saw in part is here whole."""
    if not file.unread_options:
        return {}

    def was_dropped(setting: Setting) -> bool:
        return any(name.lstrip(".") in file.unread_options for name in extensions_named(setting))

    found: dict[str, Options] = {}
    for owner, options in written_by_element(file).items():
        unread = {written: settings for written, settings in options.items() if any(map(was_dropped, settings))}
        if unread:
            found[owner] = unread
    return found


def namesake(written: str, others: Collection[str], scope: str) -> str | None:
    """Which of the other written names may stand for the same option."""
    if written in others:
        return written
    meanings = full_names(written, scope)
    return next((other for other in others if not meanings.isdisjoint(full_names(other, scope))), None)


def unread_settings(element: Element, name: str) -> list[Setting]:
    """Those of the option with this full name, in the order of the text."""
    return _settings(unread_by_element(element.file), element, name)


def written_settings(element: Element, name: str) -> list[Setting]:
    """The same, whether or not protoc saw them."""
    return _settings(written_by_element(element.file), element, name)


def _settings(by_element: Mapping[str, Options], element: Element, name: str) -> list[Setting]:
    file = element.file
    owner = "" if element is file else element.full_name.removeprefix(f"{file.package}.")
    found = []
    for settings in by_element.get(owner, {}).values():
        for setting in settings:
            if name in full_names(extensions_named(setting)[0], element.scope):
                found.append(setting)
    return found


def known_types(name: str) -> Types:
    """For an option whose definition is nowhere at hand."""
    is_constraint = any(name in options for options in CONSTRAINT_OPTIONS.values())
    return partial(constraint_typing, name) if is_constraint else no_types


def written_value(settings: Iterable[Setting], types: Types) -> Any:
    return plain(occurrences(settings), types)
