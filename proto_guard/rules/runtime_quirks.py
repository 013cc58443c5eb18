"""Where Java and C++ read data more strictly than the schema says. Python cannot show that, so no harm has a probe."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.diff.element_events import Kept
from proto_guard.diff.usage import element_fields
from proto_guard.levels import Side
from proto_guard.rules.record import Harm, directions
from proto_guard.schema.model import Field

_SPELT = {"java": "Java", "cpp": "C++"}
_CLOSING_OPTIONS = {f"(pb.{language}).legacy_closed_enum": language for language in _SPELT}
_JAVA_CHECK = "(pb.java).utf8_validation"


def closing_languages(field: Field) -> tuple[str, ...]:
    """Those in which the field treats its open enum as closed, as every field of a proto2 file does in both."""
    if not field.enum or field.enum.closed:
        return ()
    return tuple(language for language in _SPELT if field.features[f"{language}.legacy_closed_enum"] == "true")


def java_verifies(field: Field) -> bool:
    """It always does in a map."""
    asked = field.features["java.utf8_validation"] == "VERIFY" or field.file.proto.options.java_string_check_utf8
    return field.kind == "string" and (field.verifies_utf8 or asked or field.in_map)


def spelt(languages: Sequence[str]) -> str:
    return " and ".join(_SPELT[language] for language in languages)


def harm_in(languages: tuple[str, ...], side: Side, what: str, *, blocks: bool = True) -> Harm:
    note = f"{side} {spelt(languages)} code {what}"
    return Harm("wire", side, blocks=blocks, note=note, languages=languages, counts="if used")


def unnamed_numbers_lost(languages: tuple[str, ...], side: Side) -> Harm:
    return harm_in(languages, side, "drops a number that the enum does not name")


def bad_text_refused(side: Side) -> Harm:
    return harm_in(("java",), side, "refuses a message in which a string is not valid UTF-8")


def data_harms(option: str, pair: Kept[Field]) -> list[Harm]:
    """What a change of a language's option does to a field's data, or to a map's. Most options do nothing to it."""
    if not isinstance(pair.old, Field):
        return []
    if option == _JAVA_CHECK:
        return _text_harms(pair)
    if option in _CLOSING_OPTIONS:
        return _enum_harms(_CLOSING_OPTIONS[option], Kept(*element_fields(pair)))
    return []


def _text_harms(pair: Kept[Field]) -> list[Harm]:
    for writer, reader, side in directions(pair):
        for_java_alone = writer.kind == "string" and not reader.verifies_utf8
        if for_java_alone and java_verifies(reader) and not java_verifies(writer):
            return [bad_text_refused(side)]
    return []


def _enum_harms(language: str, pair: Kept[Field]) -> list[Harm]:
    harms = []
    for writer, reader, side in directions(pair):
        writes_any_number = writer.enum and not writer.enum.closed and language not in closing_languages(writer)
        if writes_any_number and language in closing_languages(reader):
            harms.append(unnamed_numbers_lost((language,), side))
    return harms
