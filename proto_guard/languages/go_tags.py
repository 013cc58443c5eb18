"""The struct tags that gogoproto gives a field, with those that protoc-go-inject-tag takes from its comments."""

from __future__ import annotations

import re
from bisect import bisect_left

from proto_guard.languages.gogo import is_on, options_of
from proto_guard.memo import remembered
from proto_guard.schema.model import Field, File
from proto_guard.schema.option_statements import settings_by_element
from proto_guard.schema.text import comments, tokens

_INJECTION = rb"(?i)@(?:gotags?|inject_tags?):(.*)"
_MARK = "(proto_guard.injected)"


def tags_of(field: Field) -> dict[str, str]:
    """By key. Go reads the first of each, and the generator's own come first."""
    options = options_of(field)
    is_plain_list = field.repeated and not field.message and not options.get("customtype")
    implied = f"{field.name},omitempty" if is_on(options, "nullable") or is_plain_list else field.name
    injected = _injected(field.file).get(field.full_name.removeprefix(f"{field.file.package}."), "")
    more = _parsed(str(options.get("moretags", "")))
    return {**more, "json": str(options.get("jsontag", implied)), **_parsed(injected)}


def _parsed(tags: str) -> dict[str, str]:
    return dict(reversed(re.findall(r'([^\s:"]+):"((?:[^"\\]|\\.)*)"', tags)))


@remembered
def _injected(file: File) -> dict[str, str]:
    """By each field's name within the package. A comment is rewritten as an option, whose owner can be looked up."""
    text = file.text or b""
    if not re.search(_INJECTION, text):
        return {}
    ends = [token.start for token in tokens(text) if token.text == b";"]
    by_end: dict[int, bytes] = {}
    for comment in comments(text):
        index = bisect_left(ends, comment.start)
        index -= index > 0 and b"\n" not in text[ends[index - 1] : comment.start]  # it trails that statement
        if index < len(ends) and (found := re.search(_INJECTION, comment.text)):
            by_end[ends[index]] = by_end.get(ends[index], b"") + b" " + found[1]
    for end in sorted(by_end, reverse=True):
        text = text[:end] + f"[{_MARK} = {end}]".encode() + text[end:]
    marks = ((owner, it) for owner, settings in settings_by_element(text).items() for it in settings)
    return {owner: by_end[int(it.value[0])].decode(errors="replace") for owner, it in marks if it.name == _MARK}
